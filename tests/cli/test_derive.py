"""`conjugacy derive`, and the page that it writes."""

import json

import pymc as pm
import pytest

import conjugacy
from conjugacy.cli import main

SOURCE = """
import pymc as pm
print("building")
with pm.Model() as model:
    pm.Poisson("y", pm.Gamma("arrival_rate", 2, 3), observed=[4, 6, 11])
"""


@pytest.fixture
def file(tmp_path):
    (tmp_path / "counts.py").write_text(SOURCE)
    return str(tmp_path / "counts.py")


def test_the_terminal_shows_the_formulas_and_the_posterior(file, capsys):
    assert main(["derive", file]) == 0
    out = capsys.readouterr().out
    assert "shape = 2 + Σ y     from arrival_rate, y" in out
    assert "3.833" in out  # 23/6


def test_json_holds_the_numbers_and_the_formulas(file, capsys):
    assert main(["derive", file, "--json"]) == 0
    found = json.loads(capsys.readouterr().out)
    conditional = found["conditionals"]["arrival_rate"]
    assert conditional["parameters"] == pytest.approx({"shape": 23, "rate": 6})
    assert conditional["formula"]["equations"][0]["terms"][1]["text"] == "Σ y"
    assert found["posterior"]["arrival_rate"]["mean"] == pytest.approx(23 / 6)


@pytest.mark.parametrize(("suffix", "sign"), [("html", "<math"), ("md", "shape = 2 + Σ y")])
def test_a_report_is_written(file, tmp_path, suffix, sign):
    assert main(["derive", file, "--out", str(tmp_path / f"out.{suffix}")]) == 0
    assert sign in (tmp_path / f"out.{suffix}").read_text()


@pytest.mark.parametrize(("source", "cause"), [("x = 1", "'model'"), ("model = 1", "int")])
def test_a_file_without_a_model_is_refused(tmp_path, capsys, source, cause):
    (tmp_path / "other.py").write_text(source)
    assert main(["derive", str(tmp_path / "other.py")]) == 2
    assert cause in capsys.readouterr().err


def test_names_stay_text():
    name = "<b>$\\href{x}\x1b[31m"
    with pm.Model() as model:
        tau = pm.Gamma("my_tau", 2, 3)
        pm.Normal("y", pm.Normal(name), tau=tau, observed=[1.0, 2.0])
    derived = conjugacy.derive(model)
    page = derived._repr_html_()
    assert "<b>" not in page
    assert "<code>rate = 3 + Σ (y − &lt;b&gt;$\\href{x}" in page
    assert "\\_" not in page
    assert "\x1b" not in page + str(derived)
