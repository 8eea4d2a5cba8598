import numpy as np
import pytest

from benchmarks.mistakes import MISTAKES
from conjugacy import check


@pytest.mark.parametrize("rows", [3, 30, 2000])
@pytest.mark.parametrize("name", MISTAKES)
def test_the_wrong_claim_fails_by_name_and_the_right_one_passes(name, rows):
    right, wrong, words = MISTAKES[name](np.random.default_rng(rows), rows)
    good = check(**right, sample=False, seed=rows)
    bad = check(**right | wrong, sample=False, seed=rows)

    assert good.verdict == "pass", good
    assert (bad.verdict, bad.blame) == ("fail", "claim"), bad
    assert words in str(bad)
