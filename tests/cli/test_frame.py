"""Exit codes, outputs and faults, which every command shares."""

import errno
import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from conjugacy import cli, tables
from conjugacy.cli import fit

COMMAND = [sys.executable, "-m", "conjugacy"]
posix = pytest.mark.skipif(os.name != "posix", reason="needs signals, pipes and resource limits")


def loaded_by(*words):
    script = f"import sys, conjugacy.cli as c; assert not c.main({words!r}); print(*sys.modules)"
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, check=True)
    return set(done.stdout.decode().splitlines()[-1].split())


@pytest.mark.parametrize("command", cli.COMMANDS)
def test_help_loads_nothing_heavy(command):
    assert not loaded_by(command, "--help") & {"scipy", "pandas", "pymc", "matplotlib"}


def test_fit_loads_neither_pymc_nor_matplotlib():
    assert not loaded_by("fit") & {"pymc", "pytensor", "arviz", "matplotlib", "scipy.stats"}


def test_a_verdict_without_a_report_loads_no_matplotlib():
    loaded = loaded_by("compare", "--json")
    assert "nutpie._lib" in loaded and not loaded & {"arviz", "matplotlib"}


def test_the_overview_lists_every_command(run):
    result = run("--help")
    assert result.code == 0 and all(name in result.out for name in cli.COMMANDS)
    assert run("--version").out.startswith("conjugacy 0.")
    run("fot").assert_refused("invalid choice")
    run("fit", "--nonesuch").assert_refused("--nonesuch", "conjugacy fit --help")


@pytest.mark.parametrize(
    ("fault", "code"),
    [(ZeroDivisionError(), 4), (SystemExit(1), 4), (MemoryError(), 4), (KeyboardInterrupt(), 130)],
)
def test_no_fault_passes_for_a_verdict(run, monkeypatch, fault, code):
    def broken(args):
        raise fault

    monkeypatch.setattr(fit, "run", broken)
    result = run("fit")
    assert (result.code, result.out) == (code, "")


def test_stray_printing_stays_out_of_the_json(run, monkeypatch):
    batches = tables.batches
    monkeypatch.setattr(tables, "batches", lambda *a, **k: print("hello") or batches(*a, **k))
    result = run("fit", "--json", "--out", "fit.json")
    assert (result.json["rows"], result.err) == (342, "hello\n")
    assert Path("fit.json").read_text() == result.out


@pytest.mark.parametrize(
    ("option", "path", "phrase"),
    [
        ("--out", "absent/report.html", "no such folder"),
        ("--out", "rows.csv/report.html", "Cannot write"),
        ("--out", ".", "not a file"),
        ("--out", "report.pdf", "must end in"),
        ("--save-draws", "draws.csv", "must end in .nc"),
        ("--out", "./rows.csv", "overwrite an input"),
        ("--out", "link.html", "overwrite an input"),
        ("--out", "new.csv", "overwrite an input"),
    ],
)
def test_a_bad_output_is_refused_before_the_data_are_read(run, files, option, path, phrase):
    for name in ("rows.csv", "new.csv"):
        Path(name).write_text("not a table")
    os.link("rows.csv", "link.html")
    words = ["rows.csv", "y ~ x", "--predict", "new.csv", option, path]
    run("compare", *words).assert_refused(phrase)
    assert files() == ["link.html", "new.csv", "rows.csv"]
    assert Path("rows.csv").read_text() == "not a table"


@pytest.mark.parametrize(
    ("fault", "code"), [(OSError(errno.ENOSPC, "No space left"), 2), (KeyboardInterrupt(), 130)]
)
def test_an_old_report_gives_way_only_to_a_finished_one(run, files, monkeypatch, fault, code):
    Path("report.md").write_text("old")

    def halfway(path, text, **options):
        path.write_bytes(text[:20].encode())
        raise fault

    monkeypatch.setattr(Path, "write_text", halfway)
    result = run("fit", "--out", "report.md")
    assert (result.code, files(), Path("report.md").read_text()) == (
        code,
        ["report.md"],
        "old",
    )
    assert ("Intercept" in result.out) == (code == 2)


@posix
def test_a_closed_pipe_is_quiet_and_the_report_is_still_written(tmp_path):
    reader, writer = os.pipe()
    os.close(reader)
    words = [*COMMAND, "fit", "--out", tmp_path / "fit.md"]
    done = subprocess.run(words, stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert (done.returncode, done.stderr) == (141, b"")
    assert "Intercept" in (tmp_path / "fit.md").read_text("utf-8")


@posix
def test_a_pipe_as_the_file_and_a_terminal_without_unicode():
    done = subprocess.run(
        [*COMMAND, "fit", "/dev/stdin", "y ~ g"],
        input="y,g\n1,a\n2,é\n4,é\n7,a\n".encode(),
        capture_output=True,
        env=os.environ | {"PYTHONIOENCODING": "ascii"},
    )
    assert done.returncode == 0 and rb"g[T.\xe9]" in done.stdout


@posix
def test_ctrl_c_while_reading_gives_no_result(tmp_path):
    os.mkfifo(path := tmp_path / "slow.csv")
    words = [*COMMAND, "fit", path, "y ~ x", "--json"]
    with (
        subprocess.Popen(words, stdout=subprocess.PIPE) as process,
        path.open("w"),  # returns once the command is reading
    ):
        process.send_signal(signal.SIGINT)
        assert (process.communicate(timeout=30)[0], process.returncode) == (b"", 130)
