"""Each derivation of the gallery passes, and its mutants do not."""

import itertools
import runpy
import warnings
from pathlib import Path

import pytest

import conjugacy
from tests.gallery.cases import FOLDER, NAMES, SIGNALS, Case, sizes


def verdict(case, source=None):
    with warnings.catch_warnings(action="ignore"):
        try:
            return conjugacy.check(case.model, case.claim(source), sample=False, seed=1).verdict
        except conjugacy.InputError:
            if source is None:
                raise
            return "refused"


@pytest.mark.parametrize("name", NAMES)
def test_a_derivation_passes_and_its_mutants_do_not(name):
    case = Case(name, sizes(name)[0], SIGNALS[1])
    assert case.error(case.source) < 1e-8
    assert verdict(case) == "pass"
    wrong = [mutant for _, mutant, _ in itertools.islice(case.wrong_mutants(), 2)]
    assert len(wrong) == 2
    assert [str(m) for m in wrong if verdict(case, m.source) not in ("fail", "refused")] == []


@pytest.mark.parametrize("name", NAMES)
def test_a_file_defines_what_the_command_needs(name):
    assert {"model", "claim"} <= set(runpy.run_path(str(FOLDER / f"{name}.py")))


@pytest.mark.slow
@pytest.mark.parametrize(
    "old, new", [("WORDS * beta", "TOPICS * beta"), ("member[i] = 0", "pass")], ids=["Kβ", "token"]
)
def test_the_usual_slips_of_collapsed_lda_fail_at_a_thousand_tokens(old, new):
    case = Case("collapsed_lda", 1000, 1.0)
    assert verdict(case, case.source.replace(old, new)) == "fail"


def test_a_variational_shape_that_lacks_a_half_fails_at_a_thousand_rows():
    case = Case("variational_normal", 1000, 1.0)
    assert verdict(case) == "pass"
    assert verdict(case, case.source.replace("a + 1 / 2 +", "a +")) == "fail"


def test_the_manual_shows_every_file():
    pages = (Path(__file__).parents[2] / "docs" / "gallery").glob("*.md")
    text = "".join(page.read_text() for page in pages)
    assert [name for name in NAMES if f'--8<-- "examples/gallery/{name}.py"' not in text] == []
