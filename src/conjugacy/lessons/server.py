"""marimo's editor, on the loopback address and with everything that reaches the network off."""

import json
import os
import secrets
import signal
import socket
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlencode

from conjugacy.errors import InputError
from conjugacy.lessons import Lesson

HOST = "127.0.0.1"
_START_SECONDS = 120
_STOP_SECONDS = 10

# These outrank the reader's own marimo settings, for this run only.
_SETTINGS = (
    "ai.enabled=false",
    "completion.copilot=false",
    "mcp.presets=[]",
    "sharing.html=false",
    "sharing.wasm=false",
    "sharing.molab=false",
    "display.theme=light",
    "display.cell_output=below",
    f"display.custom_css={json.dumps([str(Path(__file__).with_name('editor.css'))])}",
    "runtime.auto_instantiate=true",
    "runtime.on_cell_change=autorun",
    "save.autosave=after_delay",
)


@dataclass(frozen=True)
class Server:
    process: subprocess.Popen[bytes]
    port: int
    token: str
    base: str = ""  # the path under which this run serves

    def url(self, lesson: Lesson) -> str:
        """The editor runs any code, so only a browser that brings the token gets in."""
        query = urlencode({"file": lesson.path.name, "access_token": self.token})
        return f"http://{HOST}:{self.port}{self.base}/?{query}"


@contextmanager
def serving(folder: Path, port: int = 0) -> Iterator[Server]:
    """Serve the notebooks in `folder` for the length of the block; on a free port by default."""
    port, token = _free(port), secrets.token_urlsafe(16)
    # A tab left from an earlier run on this port could connect, but could not save. With a new
    # path it stays disconnected, and editor.css tells the reader so.
    base = f"/{secrets.token_hex(3)}"
    command = [
        *(sys.executable, "-P", "-m", "marimo", "--quiet", "--yes", "--log-level", "error"),
        *("edit", str(folder.resolve())),
        *("--host", HOST, "--port", str(port), "--token", "--token-password-file", "-"),
        *("--base-url", base, "--headless", "--skip-update-check", "--no-sandbox"),
        *(word for setting in _SETTINGS for word in ("--config", setting)),
    ]
    # marimo watches this process, and stops if it is killed.
    environment = os.environ | {"MARIMO_ANCESTOR_PID": str(os.getpid())}
    process = subprocess.Popen(command, stdin=subprocess.PIPE, env=environment)
    try:
        assert process.stdin is not None
        with process.stdin:
            process.stdin.write(token.encode())
        _wait_until_listening(process, port)
        yield Server(process, port, token, base)
    finally:
        _stop(process)


def _free(port: int) -> int:
    try:
        with socket.create_server((HOST, port)) as probe:
            return probe.getsockname()[1]
    except (OSError, OverflowError):
        raise InputError(f"Port {port} is not free. Give another --port, or none.") from None


def _wait_until_listening(process: subprocess.Popen[bytes], port: int) -> None:
    deadline = time.monotonic() + _START_SECONDS
    while process.poll() is None and time.monotonic() < deadline:
        with socket.socket() as probe:
            if probe.connect_ex((HOST, port)) == 0:
                return
        time.sleep(0.05)
    raise InputError("marimo did not start. Its own message, if it gave one, is above.")


def _stop(process: subprocess.Popen[bytes]) -> None:
    # After an interrupt marimo closes its kernels in order. Windows cannot send one.
    process.send_signal(signal.SIGTERM if os.name == "nt" else signal.SIGINT)
    try:
        process.wait(_STOP_SECONDS)
    except subprocess.TimeoutExpired:
        process.kill()
        process.wait()
