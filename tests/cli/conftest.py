import json
from dataclasses import dataclass

import pytest

from conjugacy.cli import main


@dataclass
class Run:
    code: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)

    def assert_refused(self, *phrases):
        """Bad input is one line on standard error, exit code 2, and no result."""
        assert (self.code, self.out, self.err.count("\n")) == (2, "", 1), self.err
        for phrase in phrases:
            assert phrase in self.err


@pytest.fixture
def run(capsys, tmp_path, monkeypatch):
    """Run a command in this process, in the test's own folder."""
    monkeypatch.chdir(tmp_path)

    def run(*words):
        code = main([str(word) for word in words])
        return Run(code, *capsys.readouterr())

    return run


@pytest.fixture
def files(tmp_path):
    """List the test's folder."""
    return lambda: sorted(path.name for path in tmp_path.iterdir())
