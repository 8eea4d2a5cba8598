import numpy as np
import pytest

from conjugacy import check
from tests.harness.mistakes import MISTAKES


@pytest.mark.parametrize("rows", [3, 30, 2000])
@pytest.mark.parametrize("name", MISTAKES)
def test_the_wrong_claim_fails_by_name_and_the_right_one_passes(name, rows):
    right, wrong, words = MISTAKES[name](np.random.default_rng(rows), rows)
    good = check(**right, sample=False, seed=rows)
    bad = check(**right | wrong, sample=False, seed=rows)

    assert good.verdict == "pass", good
    assert (bad.verdict, bad.blame) == ("fail", "claim"), bad
    assert words in str(bad)


def test_a_claim_ten_thousand_times_too_wide_is_named_on_any_data():
    for run in range(12):
        right, wrong, words = MISTAKES["precision as covariance"](np.random.default_rng(run), 2000)
        assert words in str(check(**right | wrong, seed=run))
