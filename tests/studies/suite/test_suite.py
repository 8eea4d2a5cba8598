import json
from dataclasses import replace

import numpy as np
import pytest
from scipy import stats

import conjugacy
from conjugacy import InputError, catalog, suite
from conjugacy.studies.suite.sampler_trials import SamplerTrial, standings

POISSON = catalog.PAIRS["poisson"]
REGRESSION = "known-noise-regression"
CRASHING = replace(POISSON, name="crashing", title="<b>Crashing</b>", case=lambda *_, **__: 1 / 0)


def _wrong_case(*data, **options):
    return replace(POISSON.case(*data, **options), claim={"rate": stats.gamma(50, scale=0.03)})


WRONG = replace(POISSON, name="wrong", case=_wrong_case)


def test_named_pairs_are_checked_in_order_and_alike_in_any_company():
    found = suite([REGRESSION, "poisson", "poisson"], seed=1)
    pairs = json.loads(conjugacy.report(found).json())["pairs"]
    both = {"exact": "pass", "sampled": "pass"}
    assert [(p["name"], p["verdict"], p["checks"]) for p in pairs] == [
        (REGRESSION, "pass", both),
        ("poisson", "pass", both),
    ]
    assert (found.verdict, found.exit_code) == ("pass", 0)
    assert suite("poisson", seed=1).pairs[0].result.entries == found.pairs[1].result.entries


def test_a_crash_is_reported_and_the_rest_go_on():
    found = suite([CRASHING, "poisson"], seed=1)
    assert [pair.verdict for pair in found.pairs] == ["inconclusive", "pass"]
    assert (found.verdict, found.exit_code) == ("inconclusive", 4)
    assert found.to_dict()["pairs"][0]["crash"]["kind"] == "ZeroDivisionError"
    page = conjugacy.report(found).html()
    assert "ZeroDivisionError" in page and "<b>" not in page
    for name in ("crashing", "poisson"):
        assert f'href="#pair-{name}"' in page and f'id="pair-{name}"' in page
    assert page.count("<img") == 1


def test_a_crash_does_not_hide_a_failure_and_no_sampler_is_held_to_a_wrong_answer():
    found = suite([CRASHING, WRONG], samplers="nutpie", seed=1)
    assert (found.verdict, found.blame, found.exit_code) == ("fail", "claim", 1)
    assert "Wrong: wrong." in found.summary and "Crashed: crashing." in str(found)
    assert not found.trials


@pytest.mark.slow
def test_advi_is_too_narrow_and_takes_the_blame():
    found = suite(REGRESSION, samplers=["advi", "nutpie"], seed=1)
    advi, nuts = found.trials
    assert (advi.verdict, advi.blame, found.blame) == ("fail", "sampler", "sampler")
    assert found.pairs[0].verdict == "pass" and nuts.verdict != "fail"
    assert advi.narrowest < 0.7 and advi.mean_error < 0.2 and nuts.error < 0.15
    assert [(s.sampler, s.error_rank) for s in found.samplers] == [("nutpie", 1), ("advi", 2)]
    assert "Samplers against the truth" in conjugacy.report(found).markdown()
    assert "one sampler on one pair" in conjugacy.report(found).html()


def test_a_users_function_is_measured_against_the_exact_posterior():
    def stretched(by):
        def sampler(model, seed, y, exposure, prior_shape, prior_rate):
            exact = stats.gamma(prior_shape + y.sum(), scale=1 / (prior_rate + exposure.sum()))
            draws = exact.rvs((4, 5000), random_state=seed)
            return {"rate": exact.mean() + by * (draws - exact.mean())}

        return sampler

    samplers = {"broken": lambda model, seed: 1 / 0, "tight": stretched(0.8), "iid": stretched(1)}
    found = suite("poisson", samplers=samplers, seed=1)
    broken, tight, iid = found.trials
    assert [t.verdict for t in found.trials] == ["inconclusive", "fail", "pass"]
    assert broken.crash.kind == "ZeroDivisionError"
    assert tight.error == pytest.approx(0.2, abs=0.02)
    assert iid.effective_draws == pytest.approx(20_000, rel=0.2)
    assert [s.sampler for s in found.samplers] == ["iid", "tight", "broken"]
    assert json.loads(conjugacy.report(found).json())["samplers"][2]["error"] is None


def test_the_error_of_an_angle_is_not_swamped_by_the_cut():
    trials = [suite("von-mises", samplers="nutpie", seed=seed).trials[0] for seed in range(8)]
    assert all(t.error < 5 / np.sqrt(t.effective_draws) for t in trials)


def test_gradient_samplers_skip_a_discrete_pair():
    found = suite("hypergeometric", samplers=["pymc", "advi"], seed=1)
    assert [t.verdict for t in found.trials] == ["skipped", "skipped"]
    assert found.verdict == "pass"
    assert "skipped" in conjugacy.report(found).html()


def test_speed_ranks_the_sound_and_error_the_rest():
    def trial(name, verdict, error, seconds):
        return SamplerTrial(
            name, verdict, "", mean_error=error, effective_draws=1000, seconds=seconds
        )

    ranked = standings(
        [
            trial("far off", "fail", 0.9, 0.001),
            trial("slow", "pass", 0.01, 10),
            trial("a little off", "fail", 0.2, 5),
            trial("quick", "pass", 0.02, 1),
        ]
    )
    assert [(s.sampler, s.error_rank, s.speed_rank) for s in ranked] == [
        ("quick", 2, 2),
        ("slow", 1, 4),
        ("a little off", 3, 3),
        ("far off", 4, 1),
    ]
    np.testing.assert_allclose(ranked[0].draws_per_second, 1000)


@pytest.mark.parametrize(
    ("arguments", "reason"),
    [
        ({"pairs": "poison"}, "Did you mean 'poisson'"),
        ({"pairs": []}, "nothing would be checked"),
        ({"samplers": ["advi", "advi"]}, "Two samplers are named advi"),
        ({"samplers": "gibbs"}, "no sampler"),
        ({"settings": 1000}, "conjugacy.Sampler"),
        ({"rows": 0}, "1 or more"),
        ({"rows": 10**9}, "past the limit"),
    ],
)
def test_bad_arguments_are_refused(arguments, reason):
    with pytest.raises(InputError, match=reason):
        suite(**arguments)
