import pytest

MODEL = """
import pymc as pm
from scipy import stats
from conjugacy import Moments

print("the user's own chatter")
with pm.Model() as model:
    pm.Poisson("y", pm.Gamma("rate", 2, 3), observed=[4, 6, 11])
"""


@pytest.fixture
def file(tmp_path):
    def write(text):
        (path := tmp_path / "derivation.py").write_text(MODEL + text)
        return path

    return write


@pytest.mark.parametrize(
    ("claim", "flags", "verdict", "code"),
    [
        ("stats.gamma(23, scale=1 / 6)", [], "pass", 0),
        ("stats.gamma(23, scale=6)", [], "fail", 1),
        ("Moments(mean=23 / 6)", ["--no-sample"], "pass", 0),
    ],
)
def test_verdicts_and_exit_codes(run, file, claim, flags, verdict, code):
    done = run("check", file(f"claim = {{'rate': {claim}}}"), "--json", "--seed", "0", *flags)
    assert (done.json["verdict"], done.code) == (verdict, code)
    assert set(done.json["checks"]) == {"exact", "sampled"}
    assert (done.json["draws"] >= 4000) == (not flags)


def test_an_open_claim_exits_with_3(run, file):
    text = (
        "with model:\n    pm.StudentT('t', 4, mu=model.rate, shape=3)\nclaim = {'t': stats.norm()}"
    )
    done = run("check", file(text), "--json", "--no-sample")
    assert (done.json["verdict"], done.code) == ("inconclusive", 3)


def test_the_report_and_the_optional_names(run, file, tmp_path):
    text = (
        "claim = {'rate': stats.gamma(23, scale=1 / 6)}\npredictive = {'y': stats.poisson(23 / 6)}"
    )
    done = run("check", file(text), "--out", tmp_path / "report.html")
    assert done.code == 1
    assert "uncertainty" in (tmp_path / "report.html").read_text()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "does not define 'claim'"),
        ("claim = {'rate': 1 / 0}", "line 9, raises ZeroDivisionError"),
        ("claim = {'rate': lambda: 1 / 0}", "claim for 'rate' raises ZeroDivisionError"),
        ("claim = {'rate': stats.gamma([1, 2])}", "'rate' describes values of shape (2,)"),
        ("claim = {'rat': stats.gamma(1)}", "Did you mean 'rate'?"),
        ("claim = (", "SyntaxError"),
        ("raise SystemExit(1)", "SystemExit"),
    ],
)
def test_bad_files_exit_with_2(run, file, text, message):
    done = run("check", file(text), "--json")
    assert (done.code, done.out) == (2, "")
    assert message in done.err
