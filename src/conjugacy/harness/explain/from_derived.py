"""What is wrong with a marginal, a moment or a predictive, given the one that was derived."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np
from scipy import optimize, stats

from conjugacy.arrays import Array
from conjugacy.harness.claims import (
    Predictive,
    call,
    is_frozen,
    laws,
    number,
    parameters,
    spoken,
    told_apart,
)
from conjugacy.harness.density import indexed
from conjugacy.harness.derive import (
    Effort,
    Held,
    Integration,
    Mixture,
    OutOfReach,
    marginal_of,
    predictive_of,
)
from conjugacy.harness.exact import AgainstDerived
from conjugacy.harness.explain.differences import Pairing, differences
from conjugacy.harness.explain.from_draws import variance_finding
from conjugacy.harness.explain.relations import landmarks_of, slip
from conjugacy.harness.findings import Finding
from conjugacy.harness.judgement import Explanation

_MOST_FACTORS = 6  # that are each left out in turn
_EFFORT = 3e7
_SAME = 1e-7  # in the log density, for a fitted family to be the derived distribution


def explain_derived(
    miss: AgainstDerived, given: Mapping[str, Any], predictive: Predictive | None = None
) -> Explanation:
    miss.truth.whole.effort.spent = 0.0
    why = _Diagnosis(miss, given, predictive)
    found = why.explanation()
    findings = [*why.left_out(), *found.findings]
    if given:
        where = ", ".join(f"{name} = {number(value)}" for name, value in given.items())
        findings[0] = replace(findings[0], text=f"at {where}, {findings[0].text}")
    return replace(found, findings=tuple(findings))


class _Diagnosis:
    def __init__(
        self, miss: AgainstDerived, given: Mapping[str, Any], predictive: Predictive | None
    ) -> None:
        self.miss, self.law, self.truth, self.predictive = miss, miss.law, miss.truth, predictive
        self.model, truth = miss.truth.whole.model, miss.truth
        self.landmarks = landmarks_of(self.model, given)
        every = indexed(truth.name, [range(n) for n in truth.shape])
        self.labels = every if predictive else self.model.labels(truth.name)
        self.found = miss.differences(np.inf if truth.size <= 50 else 0.0)[0]
        self.worst = max(self.found, key=lambda d: d.excess)

    def left_out(self) -> Iterator[Finding]:
        """The claim may be the right answer for a model that lacks some of its factors."""
        model, name = self.model, self.truth.name
        data = [f for f in model.scopes if f in model.observed]
        text = "this is the prior" + " predictive" * bool(self.predictive)
        options = {f"{text}: the data are left out": data} if data else {}
        for f in list(model.scopes)[:_MOST_FACTORS]:
            what = f"the prior of {f}" if f in model.free else f"the term from {f}"
            options |= {} if [f] == data else {f"{what} is left out": [f]}
        for text, factors in options.items() if self.predictive or name in model.free else ():
            with suppress(OutOfReach):
                whole = Integration(Held(model, {}, factors), Effort(_EFFORT))
                other = AgainstDerived(
                    self.law, self._of(whole), np.random.default_rng(0), self.miss.by_rows
                )
                found, complete = other.differences(0.0)
                limit = min(1e-6, 1e-3 * self.worst.excess)
                if complete and max(d.excess + d.error / 100 for d in found) < limit:
                    yield Finding("factor", text, factor=factors[0], relation="left out")
                    return

    def _of(self, whole: Integration) -> Mixture:
        if claim := self.predictive:
            return predictive_of(whole, claim.name, claim.row_likelihood, claim.new_rows)
        return marginal_of(whole, self.truth.name)

    def explanation(self) -> Explanation:
        for attempt in (self._of_noise, self._of_parameters, self._of_elliptical, self._of_moments):
            with suppress(OutOfReach):
                if (found := attempt()) and found.findings:
                    return found
        return Explanation((self._of_density(),))

    @property
    def _component(self) -> int:
        """The flat index of the one that is most off, for a law with one marginal for each."""
        excess = np.nan_to_num(self.worst.sizes - self.worst.errors, nan=0.0)
        return int(np.unravel_index(excess.argmax(), excess.shape)[-1])

    def _marginal(self, i: int) -> tuple[Any, Array]:
        """Values of one component around its centre, and its right log density at them."""
        try:
            centre, width = self.truth.moments.centre, self.truth.moments.width
            x = centre + width * np.sinh(np.linspace(-2.2, 2.2, 11))[:, None]
            x = np.round(x) if self.law.discrete else x
            right = self.truth.component_log_density(x.reshape(-1, *self.truth.shape))
        except OutOfReach:
            if not self.law.separate:
                raise
            x, right = self.miss.probes[0], self.miss.log_densities[1]
        known = np.isfinite(right.value[:, i]) & (right.error[:, i] < 30 * _SAME)
        return x.reshape(len(x), -1)[known, i], right.value[known, i]

    def _as_student(self, i: int) -> dict[str, float] | None:
        """One component's df, loc and scale, if it is a t; df is infinite for a normal."""
        if self.law.discrete:
            return None
        moments, (x, right) = self.truth.moments, self._marginal(i)
        start = {"loc": moments.centre[i], "scale": 1.5 * moments.width[i]}
        if normal := _refitted(stats.norm, start, list(start), x, right):
            return {"df": np.inf} | normal
        return _refitted(stats.t, {"df": 10.0} | start, ["df", *start], x, right)

    def _of_noise(self) -> Explanation | None:
        """A predictive variance is the noise plus the parameters' uncertainty."""
        if not (self.predictive and self.law.separate):
            return None
        i, dist = self._component, self.law.dist
        claimed, right = self.law.moments()[1][i], self.truth.moments.var.value[i]
        if not abs(claimed / right - 1) > 1e-5:
            return None
        is_t = is_frozen(dist) and dist.dist.name == "t"
        df = np.broadcast_to(parameters(dist)["df"], self.law.shape).flat[i] if is_t else np.inf
        noise = self.truth.noise[i]
        is_normal = np.isinf(df) or np.isinf((self._as_student(i) or {"df": 0.0})["df"])
        parts = noise, right - noise, df, 1e-6 * right, bool(is_normal)
        found = variance_finding(self.labels[i], claimed, *parts)
        if found.relation is None:
            return None
        repair = self._of_parameters() or Explanation()
        return replace(repair, findings=(replace(found, text=found.text.replace("about ", "")),))

    def _of_parameters(self) -> Explanation | None:
        """Refit a SciPy family to one component: one parameter if that will do, or else all."""
        if not is_frozen(self.law.dist):
            return None
        i, label = self._component, self.labels[self._component]
        one: Any = self.law.component(np.unravel_index(i, self.law.shape))
        family, (x, right) = one.dist.dist, self._marginal(i)
        claimed = {name: float(value) for name, value in parameters(one.dist).items()}
        if family.name in ("norm", "t"):
            claimed = claimed | {
                k: v for k, v in (("loc", 0.0), ("scale", 1.0)) if k not in claimed
            }
        choices = [*([name] for name in claimed), list(claimed)]
        fits = (_refitted(family, claimed, names, x, right) for names in choices)
        prefix, where = (f"{label}: ", label) if self.law.shape else ("", "")
        t = self._as_student(i) if (fit := next(filter(None, fits), None)) is None else None
        if t and family.name == ("norm" if np.isinf(t["df"]) else "t"):
            fit = {name: t[name] for name in claimed}
        if fit is not None:
            pair = [{spoken(family.name, k): v for k, v in each.items()} for each in (claimed, fit)]
            roles = {"scale": "sd" if family.name in ("norm", "t") else "scale"}
            found = differences(Pairing(pair[0], pair[1], roles, self.landmarks), [], None, False)
            central = (
                f"the mean of {label} is" if family.name in ("norm", "t") else prefix + "loc is"
            )
            texts = [(prefix + f.text).replace(prefix + "loc is", central) for f in found]
            findings = tuple(replace(f, text=t) for f, t in zip(found, texts, strict=True))
            return Explanation(findings, one.like(family(**fit)), one, where)
        if t is None:
            return None
        dist = stats.t(**t) if t["df"] < np.inf else stats.norm(t["loc"], t["scale"])
        words = call(dist.dist.name, parameters(dist))
        text = f"wrong family: {_instead(family.name, t['df'])}; {label} is {words}"
        return Explanation((Finding("family", text),), one.like(dist), one, where)

    def _of_elliptical(self) -> Explanation | None:
        law = self.law
        if not isinstance(law, laws.Elliptical) or self.miss.by_rows:
            return None
        t = self._as_student(0)
        if t is None or t["df"] <= 2:
            return None
        df, (centre, scale), findings = t["df"], law.parts(), []
        cov = self.truth.cov()
        if np.isinf(law.df) != np.isinf(df):
            text = f"wrong family: {_instead('norm' if np.isinf(law.df) else 't', df)}"
            findings.append(Finding("family", text, "df", law.df, df))
        elif abs(law.df / df - 1) > 1e-6 * max(1, df / 100):
            findings.append(slip("df", law.df, df, self.landmarks, 1e-6 * df * max(1, df / 100)))
        right = cov * (1 - 2 / df)
        if findings and any(
            np.allclose(m, cov, 1e-6, 0) for m in (scale, law.cov()) if m is not None
        ):
            right = scale
        off = self._arrays(
            {"mean": centre, "cov": scale}, {"mean": self.truth.mean().ravel(), "cov": right}
        )
        if law.df < np.inf:
            off = [replace(f, text=f.text.replace("cov ", "scale matrix ")) for f in off]
        return Explanation((*findings, *off))

    def _arrays(self, claimed: dict[str, Array], right: dict[str, Array]) -> list[Finding]:
        pairing = Pairing(claimed, right, {"cov": "variance"}, self.landmarks)
        least = 1e-7 if self.worst.of == "density" else min(1e-7, self.worst.excess / 2)
        off = {name for name in right if pairing.size(name).max() > least}
        found = differences(pairing, self.labels, None, False) if off else []
        return [f for f in found if f.parameter in off]

    def _of_moments(self) -> Explanation | None:
        law, right = self.law, self.truth.moments
        exact = self.miss.is_stated or isinstance(law, laws.Elliptical) or is_frozen(law.dist)
        if not exact or law.circular or self.miss.by_rows:
            return None
        (mean, var), cov = law.moments(), law.cov()
        if cov is not None and law.size > 1 and np.isfinite(right.var.value).all():
            mean = np.where(np.isnan(mean), right.mean.value, mean)
            pair = {"mean": mean, "cov": cov}, {"mean": right.mean.value, "cov": self.truth.cov()}
            return Explanation(tuple(self._arrays(*pair)))
        sd, findings = np.sqrt(right.var.value), []
        unit = np.where(np.isfinite(sd) & (sd > 0), sd, right.width + 1e-300)
        squared = self.miss.is_stated and law.dist.sd is None
        spread = ("variance", var, sd**2, unit**2) if squared else ("sd", np.sqrt(var), sd, unit)
        for name, claimed, true, size in (("mean", mean, right.mean.value, unit), spread):
            off = np.nan_to_num(np.abs(claimed - true) / size, nan=0.0)
            if off.max() > min(1e-6, self.worst.excess) / 2:
                i, role = int(off.argmax()), name * (name != "mean")
                subject = f"the {name} of {self.labels[i]}"
                if np.isinf(true[i]) or np.isinf(claimed[i]):
                    text = f"{subject} is {number(claimed[i])}, should be {number(true[i])}"
                    findings.append(Finding("moment", text, name, claimed[i], true[i]))
                    continue
                found = slip(subject, claimed[i], true[i], self.landmarks, 1e-7 * size[i], role)
                findings.append(replace(found, kind="moment", parameter=name))
        return Explanation(tuple(findings))

    def _of_density(self) -> Finding:
        if self.worst.of != "density":
            return Finding("moment", f"its {self.worst.of} is off by {self.worst.excess:.2g} sd")
        excess = np.nan_to_num(self.worst.sizes - self.worst.errors, nan=0.0)
        probe, column = np.unravel_index(excess.argmax(), excess.shape)
        claimed, right = self.miss.log_densities[0], self.miss.log_densities[1].value
        x = self.miss.probes[0][probe].reshape(claimed.shape[1], -1)[column].squeeze()
        label = self.labels[column] if claimed.shape[1] == len(self.labels) else self.truth.name
        pair, at = (claimed[probe, column], right[probe, column]), f"{label} = {number(x)}"
        if -np.inf in pair:
            who = (
                "rules out {}, which is possible"
                if pair[1] > pair[0]
                else "allows {}, which is not possible"
            )
            return Finding("support", f"wrong support: the claim {who.format(at)}")
        is_, should = told_apart(*np.exp(pair) if self.law.discrete else pair)
        what = "probability" if self.law.discrete else "log density"
        return Finding(
            "family", f"wrong family or shape: the {what} at {at} is {is_}, should be {should}"
        )


def _instead(family: str, df: float) -> str:
    right = "a normal" if np.isinf(df) else f"a t with ν = {number(df)}"
    return f"a {'normal' if family == 'norm' else family} in place of {right}"


def _refitted(
    family: Any, start: Mapping[str, float], names: list[str], x: Array, right: Array
) -> dict[str, float] | None:
    """The family's parameters, if changing those in `names` gives these log densities."""
    if len(np.unique(x)) <= len(names):
        return None
    log_density = family.logpmf if isinstance(family, stats.rv_discrete) else family.logpdf

    def moved(steps: Array) -> dict[str, float]:
        return dict(start) | {
            k: start[k] + step * np.ptp(x) if k == "loc" else start[k] * np.exp(step)
            for k, step in zip(names, steps, strict=True)
        }

    def misses(steps: Array) -> Array:
        return np.arcsinh(np.nan_to_num(log_density(x, **moved(steps)) - right, nan=1e9))

    origin = np.array([(np.median(x) - start[k]) / np.ptp(x) * (k == "loc") for k in names])
    found = optimize.least_squares(misses, origin, "3-point", xtol=1e-14, gtol=None, max_nfev=60)
    return moved(found.x) if np.abs(found.fun).max() < _SAME else None
