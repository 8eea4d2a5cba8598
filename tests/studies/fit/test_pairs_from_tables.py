"""Every pair of the catalog can be fitted to a table, and its groups are compared rightly."""

import json
from dataclasses import replace
from unittest import mock

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import integrate, special, stats

import conjugacy
from conjugacy import InputError, analytic, catalog
from conjugacy.studies.fit import fit_pair
from conjugacy.studies.fit.contrasts import ScalarPosterior, chances_largest, difference_interval
from conjugacy.tables import groups
from conjugacy.tables.reading import delimited

PAIRS = [name for name, pair in catalog.PAIRS.items() if not pair.is_regression]
AB = {"arm": ["A", "B"], "won": [30, 45], "shown": [1000, 1000]}


def as_table(name, rows=60):
    """The pair's own problem in two groups: it, its frame, and the other arguments of `fit`."""
    pair = catalog.PAIRS[name]
    problem = pair.problem(np.random.default_rng(0), rows)
    frame = pd.DataFrame(problem.data[0]).add_prefix("y")
    arguments = {"formula": f"{' + '.join(frame)} ~ g", "model": name}
    arguments["prior"] = {key: problem.prior.hyperparameters[key] for key in pair.table.known}
    for role, column in problem.options.items():
        frame[role] = column
        arguments["trials" if role == "draws" else role] = role
    return problem, frame.assign(g=np.resize(["b", "a"], rows)), arguments


@pytest.mark.parametrize("name", PAIRS)
def test_each_group_gets_the_closed_form_of_its_rows(name, tmp_path):
    problem, frame, arguments = as_table(name)
    frame.to_csv(path := tmp_path / "data.csv", index=False)
    with (
        mock.patch.object(delimited, "BLOCK_CHARACTERS", 150),
        mock.patch.object(groups, "_BLOCK_ROWS", 10),
    ):
        fit = conjugacy.fit(path, **arguments | {"prior": problem.prior})
    for group, rows in {"a": slice(1, None, 2), "b": slice(0, None, 2)}.items():
        options = {role: column[rows] for role, column in problem.options.items()}
        whole = problem.prior.update(problem.data[0][rows], **options)
        for key, value in whole.hyperparameters.items():
            assert_allclose(fit.posteriors[group].hyperparameters[key], value, rtol=1e-9)


@pytest.mark.parametrize("name", PAIRS)
def test_under_its_default_prior_a_pair_gives_estimates_that_its_draws_bear_out(name):
    _, frame, arguments = as_table(name)
    fit = conjugacy.fit(frame, **arguments, seed=1)
    result = json.loads(json.dumps(fit.to_dict(), allow_nan=False))
    assert list(result["groups"]) == ["a", "b"]
    assert "by default" in repr(fit)
    for scalar, contrast in fit.parameters.items():
        variable, _, label = scalar.removesuffix("]").partition("[")
        drawn = fit.idata["posterior"]
        if variable in drawn:
            places = zip(["component", "other_component"], label.split(" → "), strict=False)
            values = drawn[variable].sel(dict(places) if label else {}).values.reshape(-1, 2)
        else:  # a variance, of which the precision was drawn
            j = fit.rows.responses.index(label)
            values = np.linalg.inv(drawn["precision"].values)[..., j, j].reshape(-1, 2)
        if name == "von-mises":
            assert contrast.groups["a"].largest is None and not contrast.differences
            continue
        a, [difference] = contrast.groups["a"], contrast.differences
        assert abs(values[:, 0].mean() - a.mean) < 5 * a.sd / np.sqrt(len(values))
        gap = values[:, 1] - values[:, 0]
        assert abs(np.mean(1 + np.sign(gap)) / 2 - difference.positive) < 0.04  # 5 MCSE at most
        assert 0.93 < np.mean((gap >= difference.lower) & (gap <= difference.upper)) < 0.97
    if catalog.PAIRS[name].table.response in ("number", "binary"):
        assert len(fit.predict(frame[:3])) == 3


@pytest.mark.parametrize(
    ("name", "powers", "power"),
    [
        ("poisson", {"exposure": 1}, -1),
        ("exponential", {"y0": 1}, -1),
        ("gamma", {"y0": 1}, -1),
        ("inverse-gamma", {"y0": 1}, 1),
        ("pareto", {"y0": 1, "minimum": 1}, 0),
        ("normal-known-mean", {"y0": 1, "known_mean": 1}, 2),
        ("laplace", {"y0": 1, "location": 1}, 1),
        ("rayleigh", {"y0": 1}, 2),
        ("normal-known-variance", {"y0": 1, "noise_sd": 1}, 1),
        ("normal", {"y0": 1}, 1),
        ("uniform", {"y0": 1}, 1),
        ("mvnormal", {"y0": 1, "y1": -1}, 1),
    ],
)
def test_the_default_prior_does_not_depend_on_units(name, powers, power):
    _, frame, arguments = as_table(name)
    before = conjugacy.fit(frame, **arguments).groups["a"]
    for key, own in powers.items():
        (frame if key in frame else arguments["prior"])[key] *= 1e6**own
    after = conjugacy.fit(frame, **arguments).groups["a"]
    assert_allclose([after.mean, after.sd], np.array([before.mean, before.sd]) * 1e6**power, 1e-9)
    assert after.largest == pytest.approx(before.largest, abs=1e-8)


def test_the_default_prior_is_weak_for_groups_of_any_scale():
    data = {"g": ["a", "b"], "n": [1000, 10], "t": [1, 1e6]}
    fit = conjugacy.fit(data, "n ~ g", model="poisson", exposure="t")
    assert_allclose([fit.groups["a"].mean, fit.groups["b"].mean], [1000.5, 10.5e-6], rtol=0.011)
    assert fit.log_evidence is None


def test_the_default_for_a_normal_mean_gives_the_t_interval():
    y = [4.1, 5.3, 2.2, 6.8, 4.4]
    own = conjugacy.fit({"y": y}, "y ~ 1", model="normal").groups["all"]
    assert_allclose([own.lower, own.upper], stats.ttest_1samp(y, 0).confidence_interval())


@pytest.mark.parametrize(
    "frozen",
    [
        [stats.beta(31, 971), stats.beta(46, 956), stats.beta(1, 30)],
        [stats.gamma(0.5), stats.gamma(1e7, scale=1e-7)],
        [stats.t(1.5, 1, 3), stats.norm(2, 0.01), stats.t(3, 0, 1)],
        [stats.pareto(5, scale=2), stats.pareto(40, scale=2.2)],
    ],
)
@pytest.mark.filterwarnings("ignore::scipy.integrate.IntegrationWarning")
def test_the_chance_of_being_largest_is_its_integral(frozen):
    found = chances_largest([ScalarPosterior.of(each) for each in frozen])
    for own, chance in zip(frozen, found, strict=True):
        others = [each for each in frozen if each is not own]
        steps = own.cdf(np.concatenate([each.ppf([1e-9, 0.5, 1 - 1e-9]) for each in others]))

        def integrand(u, own=own, others=others):
            return np.prod([each.cdf(own.ppf(u)) for each in others])

        assert chance == pytest.approx(integrate.quad(integrand, 0, 1, points=steps)[0], abs=1e-6)


def test_differences_with_known_distributions():
    wide, narrow = (ScalarPosterior.of(stats.norm(*p)) for p in [(3, 40), (1, 0.3)])
    expected = stats.norm(-2, np.hypot(40, 0.3)).interval(0.9)
    assert_allclose(difference_interval(narrow, wide, 0.9), expected, rtol=1e-8)
    unit = ScalarPosterior.of(stats.expon())
    assert_allclose(difference_interval(unit, unit, 0.95), stats.laplace.interval(0.95), rtol=1e-5)
    first, second = (ScalarPosterior.of(stats.poisson(mean)) for mean in (9, 4))
    skellam = stats.skellam(9, 4)
    assert difference_interval(first, second, 0.95) == skellam.interval(0.95)
    ties_split = skellam.sf(0) + skellam.pmf(0) / 2
    assert chances_largest([first, second])[0] == pytest.approx(ties_split, abs=1e-5)


def test_many_groups_share_the_chance_of_being_largest():
    assert_allclose(chances_largest([ScalarPosterior.of(stats.beta(3, 9))] * 300), 1 / 300)


def test_text_outcomes_and_two_columns_of_groups():
    data = {"won": ["yes", "no", "yes", "yes"], "a": [2, 10, 2, 2], "b": ["u", "u", "v", "u"]}
    fit = conjugacy.fit(data, "won ~ a:b", model="bernoulli")
    assert fit.summary()["mean"].to_dict() == {"2:u": 3 / 4, "2:v": 2 / 3, "10:u": 1 / 3}
    assert fit.notes == ("The response is 1 for yes.",)
    computed = conjugacy.fit(data, "I(won == 'no') ~ 1", model="bernoulli")
    assert computed.groups["all"].mean == 2 / 6


def test_a_prediction_uses_its_rows_group_and_trials():
    fit = conjugacy.fit(AB, "won ~ arm", model="binomial", trials="shown")
    new = fit.predict({"arm": ["B", "A"], "shown": [10, 200]})
    assert_allclose(new["mean"], [10 * 46 / 1002, 200 * 31 / 1002])
    assert (new.lower[2], new.upper[2]) == stats.betabinom(200, 31, 971).interval(0.95)


def test_a_pair_that_says_nothing_of_tables_needs_only_its_hyperparameters():
    plain = replace(catalog.PAIRS["poisson"], table=catalog.TableUse())
    assert fit_pair(AB, "won ~ 1", plain, {"shape": 1, "rate": 2}, {}).groups["all"].mean == 19
    with pytest.raises(InputError, match="no default for its rate"):
        fit_pair(AB, "won ~ 1", plain, {"shape": 1}, {})


@pytest.mark.parametrize(
    ("changes", "formula", "options", "message"),
    [
        ({"won": [30, 1045]}, "won ~ arm", {}, "row 2: y must be at most its trials, but it is"),
        ({}, "won ~ arm", {"trials": None}, "needs each row's trials"),
        ({}, "won ~ arm", {"exposure": "shown"}, "only to poisson"),
        ({}, "won ~ arm", {"prior": {"alpha": 1}}, "no hyperparameter 'alpha', only a, b"),
        ({}, "won ~ arm", {"prior": {"a": [1, 2]}}, "a must be one number"),
        ({}, "won ~ arm", {"prior": analytic.GammaPoisson(shape=1, rate=1)}, "of the poisson"),
        ({}, "won ~ arm + shown", {}, "write 'y ~ a:b'"),
        ({"arm": [0.5, 1.5]}, "won ~ arm", {}, r"no slope.*C\(arm\)"),
        ({"arm": ["A", "a"]}, "won ~ arm", {}, "only in how it is typed"),
        ({}, "arm ~ 1", {}, "holds text"),
        ({}, "won + shown ~ arm", {}, "one response, not 2"),
        ({}, "won ~ arm", {"model": "normal", "trials": None}, "group 'A' has too few"),
        ({}, "won ~ arm", {"model": "gamma", "trials": None}, "--prior known_shape="),
    ],
)
def test_what_cannot_be_fitted_is_refused(changes, formula, options, message):
    with pytest.raises(InputError, match=message):
        conjugacy.fit(AB | changes, formula, **{"model": "binomial", "trials": "shown"} | options)


def test_a_chain_is_not_spliced_across_a_missing_state():
    with pytest.raises(InputError, match="row 3: a value is missing"):
        conjugacy.fit({"sky": ["sun", "rain", None, "sun"]}, "sky ~ 1", model="markov")


@pytest.mark.parametrize("name", PAIRS)
def test_the_draws_give_each_row_its_likelihood(name):
    problem, frame, arguments = as_table(name, rows=40)
    use = catalog.PAIRS[name].table
    tree = conjugacy.fit(frame, **arguments | {"prior": problem.prior}, seed=1).idata
    if use.response not in ("number", "binary") or name == "hypergeometric":
        assert "log_likelihood" not in tree
        return
    # E[p(y | θ)] under the posterior is the predictive probability of a second such row.
    likelihoods = np.exp(tree["log_likelihood"]["y"].sel(row=3).values)
    options = {role: frame[role].to_numpy() for role in problem.options}
    y, own = frame["y0"].to_numpy(), frame["g"].to_numpy() == "b"
    before = problem.prior.update(y[own], **{role: v[own] for role, v in options.items()})
    after = before.update(y[2:3], **{role: v[2:3] for role, v in options.items()})
    error = likelihoods.std() / np.sqrt(likelihoods.size)
    assert abs(likelihoods.mean() - np.exp(after.log_evidence - before.log_evidence)) < 4 * error


def test_the_log_likelihood_is_the_binomial_one_and_loo_takes_it():
    import arviz as az

    table = {"arm": list("BABAB"), "won": [3, 9, 0, 4, 3], "shown": [20, 31, 7, 25, 20]}
    tree = conjugacy.fit(table, "won ~ arm", model="binomial", trials="shown", seed=1).idata
    p = tree["posterior"]["p"].sel(group=table["arm"]).values
    assert_allclose(
        tree["log_likelihood"]["y"], stats.binom.logpmf(table["won"], table["shown"], p)
    )
    assert np.isfinite(az.loo(tree).elpd)


def test_the_evidence_of_many_small_counts_is_the_textbook_one():
    rng = np.random.default_rng(3)
    shown = rng.integers(1, 90, 5_000)
    won = rng.binomial(shown, 0.2)
    fit = conjugacy.fit({"y": won, "n": shown}, "y ~ 1", model="binomial", trials="n")
    ways = np.log(special.comb(shown, won)).sum()
    expected = ways + special.betaln(1 + won.sum(), 1 + (shown - won).sum())
    assert_allclose(fit.log_evidence, expected, rtol=1e-12)


def test_yes_and_no_say_which_waits_were_censored():
    table = {"hours": [3.5, 9.1, 4.2, 7.7], "running": ["No", "Yes", "No", "No"]}
    prior = {"shape": 2, "rate": 1}
    fit = conjugacy.fit(table, "hours ~ 1", prior, model="exponential", censored="running")
    assert fit.groups["all"].mean == pytest.approx((2 + 3) / (1 + 24.5))


def test_an_improper_prior_leaves_the_log_likelihood_defined():
    y = [4.1, 5.3, 2.2, 6.8, 5.0]
    tree = conjugacy.fit({"y": y}, "y ~ 1", model="normal", seed=1).idata
    mu, s2 = (tree["posterior"][name].values for name in ("mu", "s2"))
    assert_allclose(tree["log_likelihood"]["y"], stats.norm.logpdf(y, mu, np.sqrt(s2)))
