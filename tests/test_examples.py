import re
import runpy
from pathlib import Path

import pytest

EXAMPLES = Path(__file__).parents[1] / "examples"

EXPECTED = {
    "regression.py": (["PASS", "PASS"], "log evidence"),
    "wrong_derivation.py": (["FAIL"], "scale is 6, should be 1/6: a rate passed as a scale"),
    "lucky_derivation.py": (["PASS", "FAIL"], "The smallest has N = 1"),
    "gibbs_sampler.py": (["PASS", "PASS"], "conditionals only"),
    "metropolis_sampler.py": (["PASS", "FAIL"], "the supplied draws are at fault"),
}


@pytest.mark.parametrize("name", EXPECTED)
def test_an_example_shows_what_it_says(name, capsys):
    verdicts, words = EXPECTED[name]
    runpy.run_path(str(EXAMPLES / name), run_name="__main__")
    output = capsys.readouterr().out
    assert re.findall(r"^([A-Z]+):", output, re.MULTILINE) == verdicts
    assert words in output


def test_no_example_goes_unrun():
    """pytest collects test_derivation.py itself."""
    assert {path.name for path in EXAMPLES.glob("*.py")} == {*EXPECTED, "test_derivation.py"}
