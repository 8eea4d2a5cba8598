"""Verdicts on the gallery's derivations and on mutants of their source, and the time they take.

    python benchmarks/gallery.py mutants   no wrong mutant passes (20 for each model, size, signal)
    python benchmarks/gallery.py right     no right derivation fails (20 seeds for each)
    python benchmarks/gallery.py rare      a conditional wrong on 5% of the posterior (100 runs)
    python benchmarks/gallery.py factors   a failure names the factor whose term is wrong
    python benchmarks/gallery.py speed     a default check beside `pm.sample`
    python benchmarks/gallery.py sites     a list of up to 2,000 distributions, one for each site

Each offender is printed with the command that replays it.
"""

import argparse
import itertools
import math
import multiprocessing
import re
import signal
import time
import traceback
import warnings
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from functools import partial

import numpy as np
import pymc as pm
from problems import cases
from timing import once, seconds, versus

import conjugacy

SLOW, HUNG = 60, 120  # seconds

# For each model: a conditional, the number that decides whether it is wrong, and what is doubled.
RARE = {
    "hierarchical_normal": ("s2_given", "theta[0]", "b"),
    "bayesian_lasso": ("s2_given", "beta[0]", "b"),
    "spike_and_slab": ("s2_given", "beta[2]", "a"),
    "local_level": ("r_given", "level[3]", "b"),
    "student_t": ("mu_given", "s2", "m0"),
    "probit": ("beta_given", "z[0]", "m0"),
    "bvar": ("Omega_given", "beta[2]", "S"),
    "change_point": ("k_given", "early", "late"),
    "poisson_mixture": ("z_given", "weights[0]", "exposure"),
    "horseshoe": ("lam2_given", "s2", "nu"),
}


class Hung(BaseException):
    """Not an Exception, so that `check` cannot take it for the claim's."""


def give_up(*_):
    raise Hung


def judge(case, source, seed, tally, replay, *, sample=False):
    """Count one check's outcome, and return its result if it has one."""
    start, result = time.perf_counter(), None
    signal.signal(signal.SIGALRM, give_up)
    signal.alarm(HUNG)
    try:
        with warnings.catch_warnings(action="ignore"):
            check = partial(conjugacy.check, case.model, case.claim(source), seed=seed)
            result = check() if sample else check(sample=False)
            if result.verdict == "inconclusive" and not sample:
                tally["needed draws"] += 1
                result = check()
        tally[result.verdict] += 1
    except conjugacy.InputError as error:
        tally["refused"] += 1
        if source is None:
            offend(f"refused: {error}", replay)
    except Exception:
        tally["crashed"] += 1
        offend(f"crashed: {traceback.format_exc().splitlines()[-1]}", replay)
    except Hung:
        pass
    finally:
        signal.alarm(0)
    tally["runs"] += 1
    if (took := time.perf_counter() - start) > SLOW:
        tally["over 60 s"] += 1
        offend(f"took {took:.0f} s", replay)
    return result


def offend(what, replay):
    print(f"{what}\n    python benchmarks/gallery.py replay {replay}", flush=True)


def address(case, seed):
    return (
        f"--models {case.name} --n {case.n} --signal {case.signal} --seed {case.seed} "
        f"--check-seed {seed}"
    )


def mutants(case, limit):
    tally = Counter()
    for number, mutant, error in itertools.islice(case.wrong_mutants(), limit):
        replay = f"{address(case, number)} --mutant {number}"
        result = judge(case, mutant.source, number, tally, replay)
        if result and result.verdict == "pass":
            exact = all(entry.settled_by == "exact" for entry in result.entries)
            # An sd that is off by a fraction ε is √2 ε sds away.
            stated = np.fmax(result.rules_out.shift, math.sqrt(2) * result.rules_out.spread)
            tally["passed exactly"] += exact
            tally["passed above what it rules out"] += bool(error > stated)
            offend(f"passed {error:.2g} sd off, ruling out {stated:.2g}: {mutant}", replay)
        elif result and result.verdict != "fail":
            offend(f"{result.verdict}, {error:.2g} sd off: {mutant}", replay)
    return tally


def right(case, limit):
    tally = Counter()
    for seed in range(limit):
        # One seed in ten gets the default check, which also draws.
        sample = seed % 10 == 9
        replay = address(case, seed) + " --sample" * sample
        result = judge(case, None, seed, tally, replay, sample=sample)
        if result and result.verdict != "pass":
            offend(f"{result.verdict}: {result.summary}", replay)
    return tally


def factors(case, limit):
    tally = Counter()
    for number, mutant, _ in itertools.islice(case.wrong_mutants(lambda m: m.factor), limit):
        replay = f"{address(case, number)} --mutant {number}"
        result = judge(case, mutant.source, number, tally, replay)
        findings = [f for entry in result.entries for f in entry.findings] if result else []
        named = {f.factor for f in findings if f.kind == "factor"}
        outcome = "it" if named == {mutant.factor} else "another" if named else "none"
        tally[f"named {outcome}"] += 1
        if outcome != "it":
            offend(f"named {', '.join(named) or 'nothing'}, not {mutant.factor}: {mutant}", replay)
    return tally


def rarely_wrong(case):
    """A function from a seed to a source that is wrong in a tail, or in a band anywhere."""
    function, watched, doubled = RARE[case.name]
    chain = case.chain(case.posterior[0], np.random.default_rng(case.seed))
    values = [eval(watched, state) for state in itertools.islice(chain, 200, 4200)]

    def source(seed):
        start = (0, 0.95, np.random.default_rng(seed).uniform(0.05, 0.9))[seed % 3]
        low, high = np.quantile(values, [start, start + 0.05])
        test = (f"{watched} < {high}", f"{watched} > {low}", f"{low} < {watched} < {high}")[
            seed % 3
        ]
        line = f"    {doubled} = 2 * {doubled} if {test} else {doubled}\n"
        return re.sub(rf"def {function}\(.*\n", lambda match: match[0] + line, case.source)

    return source


def rare(case, limit):
    tally, source = Counter(), rarely_wrong(case)
    first = limit * list(RARE).index(case.name)
    for seed in range(first, first + limit):
        replay = f"{address(case, seed)} --rare"
        result = judge(case, source(seed), seed, tally, replay)
        if result and result.verdict != "fail":
            where = "a band" if seed % 3 == 2 else "a tail"
            tally[f"missed in {where}"] += 1
            offend(f"{result.verdict}, though wrong in {where}", replay)
    return tally


def speed(case, limit):
    """`pm.sample` gets its default sampler, and `limit` draws in each of 4 chains."""

    def sample(draws):
        with warnings.catch_warnings(action="ignore"):
            quick = {"tune": 5} if draws < limit else {}
            pm.sample(draws, chains=4, random_seed=1, quiet=True, model=case.model, **quick)

    sample(5)  # warms its caches
    theirs = once(partial(sample, limit))
    claims = {"right": case.claim()}
    if not case.model.discrete_value_vars:
        finite = (m for _, m, error in case.wrong_mutants() if error < 10)
        claims["wrong"] = case.claim(next(finite).source)
    for label, claim in claims.items():
        check = partial(conjugacy.check, case.model, claim, seed=1)
        work = f"`check`, {case.name}, {label} claim ({check().verdict})"
        faster = 10 if case.model.discrete_value_vars else 2
        versus(
            work, float(np.median([once(check) for _ in range(3)])), "`pm.sample`", theirs, faster
        )


def sites(options):
    vectorised, listed = "Categorical(logits=logits)", "[Categorical(logits=row) for row in logits]"
    for n in [n for n in (100, 200, 500, 1000, 2000) if n <= (options.limit or n)]:
        case = cases.Case("poisson_mixture", n, 1.0, options.seed)
        claim = case.claim(case.source.replace(vectorised, listed))
        check = partial(conjugacy.check, case.model, claim, seed=1)
        took = seconds(check, repeats=1)
        print(f"| a list of {n} distributions | {took:.3g} s | {1e3 * took / n:.3g} ms each |")


def replay(options):
    case = cases.Case(options.models[0], options.n, options.signal, options.seed)
    source = rarely_wrong(case)(options.check_seed) if options.rare else None
    if options.mutant is not None:
        mutant = case.mutants[options.mutant]
        source = mutant.source
        print(f"{mutant}\nIts error is {case.error(source)} sd.\n")
    check = partial(conjugacy.check, case.model, case.claim(source), seed=options.check_seed)
    result = check() if options.sample else check(sample=False)
    print(check() if result.verdict == "inconclusive" and not options.sample else result)


# Each study of many cases, and its default limit.
STUDIES = {
    "mutants": (mutants, 20),
    "right": (right, 20),
    "rare": (rare, 10),
    "factors": (factors, 5),
    "speed": (speed, 1000),
}


def run(name, options):
    """One model's cases stay in one process, where they share compiled code."""
    study, limit = STUDIES[options.study]
    sizes, signals = cases.sizes(name), cases.SIGNALS
    if study in (rare, speed):
        sizes, signals = sizes[1:2], [1.0]
    tally = Counter()
    for n in [options.n] if options.n else sizes:
        for strength in [options.signal] if options.signal else signals:
            tally.update(study(cases.Case(name, n, strength, options.seed), options.limit or limit))
    if tally:
        print(row(name, tally), flush=True)
    return tally


def row(label, tally):
    return f"| {label} | {', '.join(f'{what}: {n}' for what, n in sorted(tally.items()) if n)} |"


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("study", choices=[*STUDIES, "sites", "replay"])
    parser.add_argument("--models", nargs="+", choices=cases.NAMES, metavar="NAME")
    parser.add_argument("--limit", type=int, help="runs for each case; or draws; or sites")
    parser.add_argument("--n", type=int, help="one size of data, in place of the three")
    parser.add_argument("--signal", type=float, help="one strength, in place of 0.3 and 3")
    parser.add_argument("--seed", type=int, default=0, help="of the data and the mutants' order")
    parser.add_argument("--jobs", type=int, default=1, help="processes to share the models among")
    again = parser.add_argument_group("replay")
    again.add_argument("--check-seed", type=int, default=0)
    again.add_argument("--mutant", type=int)
    again.add_argument("--rare", action="store_true")
    again.add_argument("--sample", action="store_true")
    options = parser.parse_args()
    if options.study not in STUDIES:
        return {"sites": sites, "replay": replay}[options.study](options)
    names = [n for n in options.models or cases.NAMES if options.study != "rare" or n in RARE]
    work = partial(run, options=options)
    if options.jobs == 1:
        tallies = list(map(work, names))
    else:
        with ProcessPoolExecutor(options.jobs, multiprocessing.get_context("spawn")) as pool:
            tallies = list(pool.map(work, names))
    if total := sum(tallies, Counter()):
        print(row("all", total))


if __name__ == "__main__":
    main()
