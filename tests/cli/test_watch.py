"""`conjugacy check --watch`."""

import json
import sys

import pytest

from conjugacy.cli import watch

MODEL = """
import numpy as np
from scipy import stats
import conjugacy
from watched_neighbour import shape

model = conjugacy.LogDensity(lambda s: 7 * np.log(s) - s, {"s": 1.0}, {"s": (0, None)})
"""
CLAIM = "claim = {'s': stats.gamma(shape)}"


def test_each_save_is_checked_until_ctrl_c(run, tmp_path, monkeypatch):
    file, neighbour = tmp_path / "derivation.py", tmp_path / "watched_neighbour.py"
    file.write_text(MODEL + CLAIM)
    neighbour.write_text("shape = 7")
    saves = iter(
        [
            lambda: neighbour.write_text("shape = 8"),
            lambda: file.write_text(MODEL + CLAIM[:-5]),
            file.unlink,
            lambda: file.write_text(MODEL + CLAIM.replace("shape", "shape, scale=2")),
            lambda: neighbour.write_text("shape = ("),
            lambda: neighbour.write_text("shape = 9"),
        ]
    )
    await_change = watch._await_change

    def edit_and_wait(seen):
        if (save := next(saves, None)) is None:
            raise KeyboardInterrupt
        save()
        assert watch._stamps(seen) != seen
        await_change(seen)

    monkeypatch.setattr(watch, "_await_change", edit_and_wait)
    monkeypatch.setattr(sys, "dont_write_bytecode", sys.dont_write_bytecode)
    done = run("check", file, "--watch", "--json")
    results = json.loads("[" + done.out.replace("}\n{", "},{") + "]")
    assert [result["verdict"] for result in results] == ["fail", "pass", "fail", "fail"]
    assert done.err.count("SyntaxError") == 2 and "There is no file" in done.err
    assert done.code == 130 and "Traceback" not in done.err


@pytest.mark.parametrize("words", [["absent.py"], ["here.py", "--out", "report.xyz"]])
def test_what_no_save_could_mend_is_refused_at_once(run, tmp_path, words):
    (tmp_path / "here.py").write_text("")
    run("check", *words, "--watch").assert_refused()
