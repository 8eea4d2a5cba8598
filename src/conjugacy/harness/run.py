"""The two checks of one claim, and the result that they add up to."""

from collections.abc import Mapping, Sequence
from contextlib import nullcontext, suppress
from dataclasses import replace
from functools import partial

import numpy as np

from conjugacy.errors import InputError
from conjugacy.harness import wording
from conjugacy.harness.approximation import distance_in_words
from conjugacy.harness.chains import Draws
from conjugacy.harness.claims import scope_of
from conjugacy.harness.density import Density
from conjugacy.harness.detail import OnDemand
from conjugacy.harness.entries import Claimed, Inquiry
from conjugacy.harness.exact import listed
from conjugacy.harness.judgement import Judgement, entry_for, explained, refuted
from conjugacy.harness.package_versions import versions
from conjugacy.harness.result import Result
from conjugacy.harness.sampled import Testimony, Witness
from conjugacy.harness.verdict import decide, overall

_DRIFTING = 1.1  # an R-hat that mere slowness seldom gives


def run(
    model: Density,
    about: Density,
    claimed: Sequence[Claimed],
    witness: Witness,
    *,
    exact: bool,
    approximate: bool,
    slack: float,
    seed: int,
) -> Result:
    """`about` is the model's density, with whatever the claim collapses integrated out."""
    # The witness has a stream of its own, so that no claim can move the sampler.
    probing, scoring = np.random.default_rng(seed).spawn(3)[1:]
    valid = [c for c in claimed if not c.invalid]
    statements = [c.statement for c in valid if c.statement]
    inquiry = Inquiry(about, statements, witness.first_draws(), slack, probing, exact)
    by_exact = {c: refuted(c.invalid) if c.invalid else Judgement() for c in claimed}
    by_exact |= {c: c.judge_exactly(inquiry) for c in valid if exact}
    forgetful = _forgetful(by_exact, inquiry) if exact else {}
    by_exact |= forgetful
    alone = {c: c.judge_alone(inquiry, by_exact[c], scoring) for c in valid if not approximate}
    alone = {c: judgement for c, judgement in alone.items() if judgement.outcome != "skipped"}

    drawable = {c: by_exact[c] for c in valid if c.reads and c not in alone}
    heard = witness.testify(
        partial(_against_draws, {} if approximate else drawable, scoring),
        refuted=[c for c, j in [*by_exact.items(), *alone.items()] if j.outcome == "fail"],
        needed=any(
            (j.outcome != "pass" or c.needs_draws) and c not in forgetful
            for c, j in drawable.items()
        ),
    )
    judged = {c: (by_exact[c], _drawn(c, heard) if c in drawable else Judgement()) for c in claimed}
    judged |= {c: (by_exact[c], judgement) for c, judgement in alone.items()}
    for c in forgetful:  # draws too coarse to see the missing variable must not clear the entry
        if judged[c][1].outcome == "pass":
            judged[c] = by_exact[c], replace(judged[c][1], outcome="inconclusive")
    why = {c: explanation for c in claimed if (explanation := explained(*judged[c]))}
    entries = tuple(entry_for(c, *judged[c], why.get(c), c in alone) for c in claimed)
    whole = inquiry.exact.chain if exact and statements else None
    doubt = None if whole or not model.improper else _doubt_of_a_posterior(inquiry, heard)
    unclaimed = any(c.needs_draws for c in claimed) and heard.health is not None
    verdict, blame, deciding = decide(
        entries, heard.health, heard.supplied, approximate, doubt, unclaimed
    )
    constant = inquiry.exact.constant if whole else None
    if not constant and exact and any(c.kind == "evidence" for c in claimed):
        constant = inquiry.derived.log_normaliser
    normalised = not (model.improper or model.unnormalised)
    posterior = [c for c in claimed if c.kind == "posterior"]
    stated = [c.statement for c in posterior if c.statement]
    scope = next((c.scope for c in posterior if c.scope), None)
    scope = scope or ("joint" if whole else scope_of(stated, about))
    summary = wording.summary(verdict, blame, deciding, entries, heard.health, doubt, scope)
    factors = [c.approximation for c in valid if c.approximation]
    plotted = [s for s in statements if s.is_distribution and not s.invalid] + factors
    if verdict == "approximate" or (verdict == "pass" and factors):
        healthy = heard.draws if heard.health and heard.health.healthy else None
        summary = f"{summary} {distance_in_words(plotted, about, healthy, scoring) or ''}".rstrip()
    return Result(
        verdict=verdict,
        blame=blame,
        summary=summary,
        checks={
            "exact": overall(e.exact for e in entries),
            "sampled": overall(e.sampled for e in entries),
        },
        scope=scope,
        unclaimed=tuple(n for n in about.free if n not in {c.name for c in posterior}),
        entries=entries,
        health=heard.health,
        log_evidence=constant[0] if constant and normalised else None,
        log_normaliser=constant[0] if constant else None,
        seed=seed,
        versions=versions(),
        samples=heard.draws.values if heard.draws else {},
        exhibits=OnDemand(
            model,
            plotted,
            [c.predictive for c in valid if c.predictive],
            heard.draws,
            {shown: e for c, e in why.items() if (shown := c.statement or c.predictive)},
            {c.statement or c.predictive for c in why if by_exact[c].outcome != "pass"},
            seed,
        ),
    )


def _forgetful(by_exact: Mapping[Claimed, Judgement], inquiry: Inquiry) -> dict[Claimed, Judgement]:
    """The entries of a claim with a cycle that leave out a variable, and are not confirmed."""
    found = {}
    for c, judgement in by_exact.items():
        names = inquiry.exact.forgotten(c.statement) if c.statement else ()
        if names and judgement.outcome != "pass":
            note = (
                f"{c.name} also depends on {listed(names)}, which its entry leaves out. If the "
                "entries are full conditionals, say so with conjugacy.Gibbs"
            )
            outcome = "fail" if judgement.outcome == "fail" else "inconclusive"
            found[c] = replace(judgement, outcome=outcome, note=note)  # type: ignore[arg-type]
    return found


def _doubt_of_a_posterior(inquiry: Inquiry, heard: Testimony) -> str | None:
    """Under an improper prior, conditionals can be right although no posterior exists."""
    health = heard.health
    if inquiry.is_exact and (inquiry.derived.divergence or inquiry.derived.is_finite):
        return inquiry.derived.divergence
    if health and not heard.supplied and health.rhat > _DRIFTING:
        return f"the chains drift apart (R-hat is {health.rhat:.3g})"
    return None


def _against_draws(
    entries: Mapping[Claimed, Judgement], rng: np.random.Generator, draws: Draws, alpha: float
) -> dict[Claimed, Judgement]:
    judged = {}
    for entry, exact in entries.items():
        # An entry that is refuted may be no distribution at some of the draws.
        with suppress(InputError) if exact.outcome == "fail" else nullcontext():
            judged[entry] = Judgement()
            judged[entry] = entry.judge_draws(draws, alpha / len(entries), exact, rng)
    return judged


def _drawn(entry: Claimed, heard: Testimony) -> Judgement:
    if entry in heard.judgements:
        return heard.judgements[entry]
    if heard.health is None:
        return Judgement()
    return Judgement("approximate" if heard.health.healthy else "inconclusive")
