"""How often a verdict is wrong. Takes about ten minutes; give a smaller number of runs to hurry.

python benchmarks/verdicts.py [RUNS] [SECTION ...]
"""

import sys
from collections import Counter

import numpy as np
from problems import MISTAKES, zoo
from scipy import stats

from conjugacy import check
from conjugacy.distributions import MultivariateNormal

SIZES = (1, 2, 3, 5, 10, 30, 100, 300, 2000)


def problems(models, runs, section, decades=0):
    """Each run has a seed of its own, from its number."""
    for run in range(runs):
        rng = np.random.default_rng([section, run])
        unit = 10 ** rng.uniform(-decades, decades) if run % 2 else 1.0
        model, n = models[run % len(models)], int(rng.choice(SIZES))
        yield f"{model.__name__}, N = {n}, run {run}", model(rng, n, unit) | {"seed": run}


def row(what, counts):
    print(f"| {what} | {', '.join(f'{n:,} {k}' for k, n in sorted(counts.items()))} |", flush=True)


def tally(what, runs, outcome=lambda result: result.verdict, usual="pass", **options):
    counts = Counter()
    for name, arguments in runs:
        result = check(**arguments | options)
        counts[outcome(result)] += 1
        if usual not in (None, outcome(result)):
            print(f"  {name}: {result.summary}", file=sys.stderr)
    row(what, counts)


def sampling(runs):
    right = problems(zoo.SAMPLEABLE, runs, 1)
    tally("right claims, by sampling alone", right, exact=False, log_evidence=None)


def exact(runs):
    def outcome(result):
        notes = " ".join(note for entry in result.entries for note in entry.notes)
        lost = "digits lost" in notes and result.checks["exact"] != "fail"
        return "digits lost" if lost else result.checks["exact"]

    right = problems(zoo.EXACT, runs, 2, decades=6)
    tally("right claims, exact check, half in units up to 10^±6", right, outcome, sample=False)


def mistakes(runs):
    counts = Counter()
    for name, make in MISTAKES.items():
        for n in (3, 30, 2000):
            for run in range(max(1, runs // 400)):
                right, wrong, words = make(np.random.default_rng([3, n, run]), n)
                good, bad = check(**right, seed=run), check(**right | wrong, seed=run)
                counts.update([f"right {good.verdict}", f"wrong {bad.verdict}"])
                counts["named"] += words in str(bad)
                if (good.verdict, bad.verdict, words in str(bad)) != ("pass", "fail", True):
                    print(f"  {name}, N = {n}: {good.summary} / {bad.summary}", file=sys.stderr)
    row(f"{len(MISTAKES)} kinds of mistake at N = 3, 30 and 2,000", counts)


def moved(arguments, shift=0.0, spread=0.0):
    """The first entry, with its mean moved by `shift` sds and its sd by the fraction `spread`."""
    name, right = next(iter(arguments["claim"].items()))
    if isinstance(right, MultivariateNormal):
        mean = right.mean + shift * right.sd * np.eye(right.mean.size)[1]
        wrong = MultivariateNormal.from_root(mean, right.root, 1 + spread)
    else:
        mean, sd = right.mean(), right.std()
        loc = mean + shift * sd - (1 + spread) * mean
        wrong = right.dist(*right.args, loc=loc, scale=right.kwds.get("scale", 1) * (1 + spread))
    return {"model": arguments["model"], "claim": arguments["claim"] | {name: wrong}}


def small(runs):
    right = problems([zoo.known_noise], runs // 20, 4)
    wrong = ((name, moved(a, spread=np.sqrt(1 + 1e-6) - 1) | {"seed": 0}) for name, a in right)
    tally("Σ off by one part in a million", wrong, usual="fail")
    bounds = [lambda rng, n, unit, b=b: zoo.uniform(rng, n, unit, b) for b in (0.95, 1.05)]
    tally("a support bound off by 5%", problems(bounds, runs // 20, 5), usual="fail", sample=False)


def ruled_out(runs):
    def errors(models, **options):
        for run, (name, right) in enumerate(problems(models, runs // 10, 6)):
            size = check(**moved(right), seed=run, **options).rules_out
            if size:
                sign = (-1) ** (run // 2)
                error = {"shift": size.shift} if run % 2 else {"spread": size.spread}
                wrong = moved(right, **{k: sign * v for k, v in error.items()})
                yield name, wrong | {"seed": run + runs}

    models = [zoo.known_noise, zoo.poisson, zoo.bernoulli, zoo.normal_chain, zoo.unknown_noise]
    for by, options in (("sampling", {"exact": False}), ("the exact check", {"sample": False})):
        wrong = errors(models, **options)
        tally(f"an error of the size that a pass by {by} rules out", wrong, usual=None, **options)


def ruled_out_in_a_predictive(runs):
    def errors():
        for run, (name, right) in enumerate(problems([zoo.known_noise], runs // 20, 7)):
            size, y = check(**right).entries[-1].rules_out, right["predictive"]["y"]
            shift, spread = (size.shift, 0) if run % 2 else (0, size.spread)
            wrong = stats.norm(y.mean() + shift * y.std(), (1 + spread) * y.std())
            yield name, right | {"predictive": {"y": wrong}, "seed": run + runs}

    tally("the same, in a predictive", errors(), usual=None)


def hard(runs):
    right = problems([zoo.funnel, zoo.two_modes], runs // 20, 8)
    tally("right claims about a funnel and two far modes", right, usual=None)


if __name__ == "__main__":
    sections = (sampling, exact, mistakes, small, ruled_out, ruled_out_in_a_predictive, hard)
    for section in sections:
        if section.__name__ in sys.argv[2:] or not sys.argv[2:]:
            section(int(sys.argv[1]) if sys.argv[1:] else 2000)
