"""From judged entries to one verdict."""

from collections.abc import Iterable, Sequence

from conjugacy.harness.findings import Blame, Entry, Health, Outcome, Verdict


def decide(
    entries: Sequence[Entry],
    health: Health | None,
    supplied: bool,
    approximate: bool,
    doubt: str | None = None,
    unclaimed: bool = False,
) -> tuple[Verdict, Blame, Entry | None]:
    """The first rule that matches wins. Also returns the entry that decided.

    `doubt` is a sign that the model has no posterior at all. If `unclaimed`, the entries were
    derived from the model, and comparing them with draws is the whole point.
    """
    healthy = health is not None and health.healthy
    if approximate:
        return ("approximate", None, None) if healthy else ("inconclusive", None, None)
    for entry in entries:
        if entry.exact == "fail" or (entry.sampled == "fail" and entry.own_draws):
            return "fail", "claim", entry
    if doubt:
        return "inconclusive", None, None
    disputed = [entry for entry in entries if entry.sampled == "fail"]
    confirmed = [entry for entry in disputed if entry.exact == "pass"]
    if disputed and supplied:
        return ("fail", "sampler", confirmed[0]) if confirmed else ("fail", None, disputed[0])
    if confirmed:
        return "inconclusive", "sampler", confirmed[0]
    if disputed:
        return "fail", "claim", disputed[0]
    for entry in entries:
        if entry.settled_by is None and entry.kind != "marginal":
            return "inconclusive", None, entry
    if not any(entry.settled_by for entry in entries):
        return "inconclusive", None, entries[0]
    if (supplied or unclaimed) and not healthy:  # the draws were what was to be checked
        return "inconclusive", "sampler", None
    return "pass", None, None


def overall(outcomes: Iterable[Outcome]) -> Outcome:
    """One check's verdict on the entries that it could reach."""
    seen = set(outcomes)
    order: tuple[Outcome, ...] = ("fail", "inconclusive", "approximate", "pass")
    return next((outcome for outcome in order if outcome in seen), "skipped")
