import importlib
import sys

import pytest

from conjugacy.harness.chains.deferred_import import deferring


@pytest.fixture
def heavy(tmp_path, monkeypatch):
    """The file that appears once the module `heavy` has really been loaded."""
    mark = tmp_path / "loaded"
    (tmp_path / "heavy.py").write_text(f"open({str(mark)!r}, 'w').close()\nanswer = 42\n")
    monkeypatch.syspath_prepend(tmp_path)
    yield mark
    sys.modules.pop("heavy", None)


def test_a_deferred_module_loads_on_first_use(heavy):
    with deferring("heavy"):
        module = importlib.import_module("heavy")
    assert not heavy.exists() and "heavy" not in sys.modules
    assert module.answer == 42 and heavy.exists()


def test_use_within_the_block_loads_the_real_module_and_keeps_it(heavy):
    with deferring("heavy"):
        assert importlib.import_module("heavy").answer == 42
    assert "answer" in vars(sys.modules["heavy"])


def test_a_module_already_loaded_is_left_alone(heavy):
    real = importlib.import_module("heavy")
    with deferring("heavy"):
        assert importlib.import_module("heavy") is real
    assert sys.modules["heavy"] is real
