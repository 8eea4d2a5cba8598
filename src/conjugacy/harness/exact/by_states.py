"""A finite discrete variable against the model, site by site and state by state."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from conjugacy.arrays import Array
from conjugacy.errors import InputError
from conjugacy.harness.claims import Law, Site, told_apart
from conjugacy.harness.exact.gaps import Gap
from conjugacy.harness.exact.probes import Probes
from conjugacy.harness.exact.question import REMOTE_SLACK, Answer, Miss, Question, failed
from conjugacy.harness.exact.settings import Setting
from conjugacy.harness.exact.site_odds import SiteOdds
from conjugacy.harness.exact.ties import tied_to
from conjugacy.harness.exact.tolerance import COARSEST, HARMLESS
from conjugacy.harness.findings import Finding, Resolution
from conjugacy.harness.judgement import Judgement

_MOST_STATES = 5000
_MOST_ENTRIES = 2_000_000  # sites × states
_ROUNDED = 2e-15  # a probability such as 1 − p is known no better
_LEGIBLE = np.log(1e-4)
_SEARCHES = 4
_AT_ONCE = 64


@dataclass(frozen=True)
class ClaimedOdds:
    """The claim's log probabilities at one setting: a row for each of the flat `sites`."""

    setting: Setting
    law: Law
    sites: Any
    logq: Array


def states_of(question: Question) -> Any:
    """The variable's states, if the statement gives each site's probabilities of them."""
    statement, density = question.statement, question.density
    law, (low, high) = statement.example, density.ranges.get(statement.name, (0, np.inf))
    if not law.normalised or high - low >= min(_MOST_STATES, _MOST_ENTRIES / law.size):
        return None
    states = np.arange(low, high + 1)
    by_rows = len(statement.sites) > 1 and law.size > 1
    return None if by_rows or law.table(states[:1]) is None else states


class StateComparison:
    def __init__(self, question: Question, states: Any) -> None:
        self.question, self.states, self.name = question, states, question.statement.name
        self.shape = question.density.shapes[self.name]
        self.slack = question.slack + question.excuses.for_data(self.name)
        self._odds = SiteOdds(question, states)
        self._tables: list[ClaimedOdds] = []
        # The sites at which the odds between two states have been compared with digits to spare.
        self._told = np.zeros(int(np.prod(self.shape)), bool)
        self._spread = self._rounding = 0.0

    def answer(self) -> Answer:
        question = self.question
        visits = list(question.visits(question.settings(own=len(self._told) > 1)))
        batches = [visits[:1], *(visits[i : i + _AT_ONCE] for i in range(1, len(visits), _AT_ONCE))]
        for batch in batches:
            if answer := self._compare(batch):
                return answer
        for visit in self._legible_settings():
            if answer := self._compare([visit]):
                return answer
        if answer := question.breakdown():
            return answer
        tolerance = HARMLESS + self.slack + self._rounding
        if not self._told.any() or self._rounding > COARSEST:
            note = "every probability rounds to 0 or 1, so no odds could be compared"
            return Answer(Judgement("inconclusive", note=note))
        size = Resolution(10 * tolerance, 10 * tolerance)
        judgement = Judgement("pass", self._spread, tolerance, rules_out=lambda: size)
        return Answer(judgement, lost=0.0, rounding=self._rounding)

    def _table(self, setting: Setting, site: Site) -> ClaimedOdds | None:
        def tabulated(law: Law) -> ClaimedOdds:
            logq = law.table(self.states)
            if logq is None or np.isnan(logq).any():
                raise InputError("has NaN among its probabilities")
            sites = [np.ravel_multi_index(site, self.shape)] if site else np.arange(len(logq))
            return ClaimedOdds(setting, law, np.asarray(sites), logq)

        return self.question.attempt(setting, site, tabulated)

    def _compare(self, visits: Sequence[tuple[Setting, Site]]) -> Answer | None:
        tables = [table for visit in visits if (table := self._table(*visit))]
        self._tables += tables
        read = self._odds.read([(table.setting, table.sites) for table in tables])
        for table, (f, tolerance) in zip(tables, read, strict=True):
            off = self._misses(table.logq, f, tolerance, table.setting)
            for row in np.flatnonzero(off.any(axis=1))[:4]:
                if answer := self._closer(table, row, int(off.any(axis=1).sum())):
                    return answer
            logp = _normalised(f)
            second = (np.arange(len(f)), np.argsort(np.nan_to_num(logp), axis=1)[:, -2:][:, 0])
            agree = np.abs(table.logq - logp)[second] < 1e-3 + 10 * self.slack
            certain = (logp[second] == -np.inf) & (table.logq[second] == -np.inf)
            self._told[table.sites[agree | certain]] = True
            if not table.setting.remote and (known := np.isfinite(logp) & (logp > _LEGIBLE)).any():
                self._spread = max(self._spread, np.abs(table.logq - logp)[known].max())
                self._rounding = self._rounding or float(np.median(tolerance[known]))
        return None

    def _misses(self, logq: Array, f: Array, tolerance: Array, setting: Setting) -> Any:
        """Where |q − p| is more than rounding and a harmless share of √(p(1 − p)) explain."""
        p, q = np.exp(_normalised(f)), np.exp(logq)
        variance = np.fmin(p, q) * (1 - np.fmin(p, q)) + np.abs(p - q)
        rounding = np.where(p > 1e-30, tolerance, 0).max(axis=1, keepdims=True)
        depth = 1 + np.minimum(-np.log(variance), 40)
        relative = 2 * rounding + (self.slack + REMOTE_SLACK * setting.remote) * depth
        allowed = (HARMLESS + self.question.slack) * np.sqrt(variance) + relative * variance
        allowed += HARMLESS * (p > 0.5)  # the other states say more sharply what is left for it
        epsilon = self.question.density.data_epsilon if self.slack > self.question.slack else 0.0
        return np.abs(q - p) > allowed + _ROUNDED * len(self.states) + 4 * epsilon

    def _closer(self, table: ClaimedOdds, row: int, wrong: int) -> Answer | None:
        """One site that seems to miss, read again from the whole density, with its tolerance."""
        question, logq = self.question, table.logq[row]
        site = tuple(map(int, np.unravel_index(table.sites[row], self.shape)))
        along = question.along(table.setting, site)
        f, tolerance = along(self.states)
        off = self._misses(logq[None], f[None], tolerance[None], table.setting)[0]
        if not off.any():
            return None
        p, q = np.exp(_normalised(f[None])[0]), np.exp(logq)
        order = np.argsort(-q)
        gap = Gap(Probes(self.states[order], 1), f[order], logq[order], tolerance[order])
        miss = Miss(
            along, table.law.component(site) or table.law if table.law.shape else table.law, gap
        )
        if answer := question.through_a_tie(miss):
            return answer
        if len(table.sites) > 1 and tied_to(along, self.states[:16], [self.name], question.pool):
            return question.with_tied_components(miss)
        size = gap.spread, HARMLESS + self.slack + float(np.nanmedian(tolerance))
        if not self.shape and len(self.states) > 2 and table.law.mapped:
            return Answer(Judgement("fail", *size), miss)  # a family, whose parameter can be named
        k = int(np.argmax(off * np.abs(q - p) / np.sqrt(np.fmin(p + q, 2 - p - q) + 1e-300)))
        k = 1 if len(p) == 2 and (min(p) > 1e-6 or p[1] < p[0]) else k
        if len(p) > 2 and p[k] > 0.999 and off.sum() > 1:
            k = int(np.argmax(off * np.abs(q - p) * (np.arange(len(p)) != k)))
        is_, should = told_apart(q[k], p[k], 4)
        text = f"P({along.label} = {self.states[k]}) is {is_}, should be {should}"
        others = f" ({wrong} of {len(table.sites)} sites are off)" if wrong > 1 else ""
        where = question.where(table.setting)
        finding = Finding("parameter", where + text + others, along.label, q, p)
        return failed(finding, miss=miss, size=size)

    def _legible_settings(self) -> Iterator[tuple[Setting, Site]]:
        """Between two settings at which a site is sure of different states, it must be unsure."""
        question, by_site = self.question, len(self.question.statement.sites) > 1
        smooth = question.statement.depends - question.density.discrete
        for _ in range(_SEARCHES if smooth else 0):
            for flat in question.rng.permutation(np.flatnonzero(~self._told))[:16]:
                modes = {
                    int(t.logq[row].argmax()): t.setting
                    for t in reversed(self._tables)
                    for row in np.flatnonzero(t.sites == flat)
                }
                if len(modes) > 1:
                    site = tuple(map(int, np.unravel_index(flat, self.shape))) if by_site else ()
                    (mode, a), (_, b), *_ = modes.items()
                    between = partial(_between, a, b, smooth)
                    yield self._bisect(between, site, 0 if by_site else flat, mode), site
                    break

    def _bisect(self, between: Any, site: Site, row: int, mode: int) -> Setting:
        low, high = 0.0, 1.0
        for _ in range(40):
            table = self._table(setting := between((low + high) / 2), site)
            if table is None or np.sort(table.logq[row])[-2] > _LEGIBLE:
                break
            same = table.logq[row].argmax() == mode
            low, high = ((low + high) / 2, high) if same else (low, (low + high) / 2)
        return setting


def _between(a: Setting, b: Setting, names: frozenset[str], t: float) -> Setting:
    return Setting(a.point | {n: (1 - t) * a.point[n] + t * b.point[n] for n in names}, remote=True)


def _normalised(f: Array) -> Array:
    """NaN for a site that was not read, or at which no state is possible."""
    f = f - f.max(axis=1, keepdims=True)
    return f - np.log(np.exp(f).sum(axis=1, keepdims=True))
