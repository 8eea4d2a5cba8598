import io
import sys

from conjugacy import progress


class Terminal(io.StringIO):
    def isatty(self):
        return True


def test_what_the_program_prints_under_a_bar_stays_on_standard_output(monkeypatch, capsys):
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setattr(sys, "stderr", terminal := Terminal())
    monkeypatch.setattr(progress, "_BAR_AFTER_SECONDS", -1)
    with progress.progress("Sampling", 2) as update:
        update(1)
        print("my own result")
    assert capsys.readouterr().out == "my own result\n"
    assert "Sampling" in terminal.getvalue()
    assert "my own result" not in terminal.getvalue()
