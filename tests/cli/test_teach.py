import socket
import subprocess
import sys
import threading
import webbrowser
from contextlib import contextmanager
from pathlib import Path
from types import SimpleNamespace

import pytest

from conjugacy.cli import main
from conjugacy.lessons import LESSONS, pages, server


@pytest.fixture(autouse=True)
def elsewhere(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def opened(monkeypatch):
    """The addresses opened in a browser, with a server that stops once one is."""
    urls, done = [], threading.Event()

    @contextmanager
    def serving(folder, port):
        done.clear()
        yield server.Server(SimpleNamespace(wait=lambda: not done.wait(30)), 1234, "secret")

    monkeypatch.setattr(server, "serving", serving)
    monkeypatch.setattr(webbrowser, "open", lambda url: (urls.append(url), done.set()))
    return urls


def test_listing_writes_nothing_and_loads_nothing_heavy():
    script = (
        "import sys; from conjugacy.cli import main; assert main(['teach', '--list']) == 0; "
        "assert not {'marimo', 'pymc', 'matplotlib'} & set(sys.modules)"
    )
    listed = subprocess.check_output([sys.executable, "-X", "utf8", "-c", script], encoding="utf-8")
    assert [line.split()[:2] for line in listed.splitlines()] == [
        [str(lesson.number), lesson.name] for lesson in LESSONS
    ]
    assert list(Path().iterdir()) == []


def test_alone_it_lists_and_opens_the_first(opened, capsys):
    assert main(["teach"]) == 0
    assert opened == ["http://127.0.0.1:1234/?file=1_coin.py&access_token=secret"]
    assert "Find the bug" in capsys.readouterr().out
    assert len(list(Path("conjugacy-lessons").iterdir())) == len(LESSONS)


@pytest.mark.parametrize("word", ["3", "square", "3_square.py"])
def test_a_lesson_opens_by_number_or_name(opened, word):
    assert main(["teach", word]) == 0
    assert "file=3_square.py" in opened[0]


def test_a_second_run_keeps_answers_and_restores_what_was_deleted(opened):
    main(["teach", "--folder", "course/mine"])
    Path("course/mine/1_coin.py").write_text("my answers")
    Path("course/mine/2_ridge.py").unlink()
    assert main(["teach", "--folder", "course/mine"]) == 0
    assert Path("course/mine/1_coin.py").read_text() == "my answers"
    assert Path("course/mine/2_ridge.py").read_bytes() == LESSONS[1].path.read_bytes()


def test_a_second_export_renews_its_own_pages_and_keeps_all_else(monkeypatch, capsys):
    monkeypatch.setattr(pages, "page", lambda lesson, exported: pages.OPENING + "first")
    assert main(["teach", "coin", "--export", "out"]) == 0
    assert {p.name for p in Path("out").iterdir()} == {"1_coin.ipynb", "1_coin.html", "index.html"}
    assert "2_ridge" not in Path("out/index.html").read_text(encoding="utf-8")
    mine = [Path("out", name) for name in ("1_coin.ipynb", "2_ridge.html", "index.html")]
    for path in mine:
        path.write_text("mine")
    monkeypatch.setattr(pages, "page", lambda lesson, exported: pages.OPENING + "second")
    assert main(["teach", "--export", "out"]) == 0
    said = capsys.readouterr().out
    assert all(path.read_text() == "mine" and f"Kept {path}" in said for path in mine)
    assert Path("out/1_coin.html").read_text().endswith("second")


@pytest.mark.parametrize(("module", "words"), [("marimo", []), ("nbformat", ["--export", "out"])])
def test_without_the_extra_it_says_how_to_install_it(monkeypatch, capsys, module, words):
    monkeypatch.setitem(sys.modules, module, None)
    assert main(["teach", *words]) == 2
    assert 'pip install ".[lessons]"' in capsys.readouterr().err
    assert list(Path().iterdir()) == []


@pytest.mark.parametrize(
    ("words", "said"),
    [
        (["12"], "There is no lesson '12'. Give 1 to 11, or one of coin, ridge"),
        (["--folder", "file"], "a file has that name"),
        (["--export", "file/inside"], "Cannot make the folder"),
        (["--port", "70000"], "Give another --port"),
    ],
)
def test_bad_input_is_named(capsys, words, said):
    Path("file").touch()
    assert main(["teach", *words]) == 2
    assert said in capsys.readouterr().err


def test_a_busy_port_is_refused(capsys):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert main(["teach", "--port", str(taken.getsockname()[1])]) == 2
    assert "is not free" in capsys.readouterr().err
