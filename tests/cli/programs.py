"""The built programs, a terminal to run them on, and a coordinator of the test's own."""

import contextlib
import os
import pty
import subprocess
import tempfile
import time
from collections.abc import Iterator, Sequence
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BIN = Path(os.environ.get("WATTLE_BIN", ROOT / "build/bin"))
os.environ.update(PATH=f"{BIN}:{os.environ['PATH']}", WATTLE_SOCKET="/nonexistent/socket", TERM="xterm")


def is_built(program: str) -> bool:
    if not (BIN / program).exists():
        print(f"SKIPPED: {program} is not built")
    return (BIN / program).exists()


def run(*words: str, folder: Path | None = None) -> "subprocess.CompletedProcess[str]":
    done = subprocess.run(words, stdin=subprocess.DEVNULL, capture_output=True, cwd=folder, timeout=60)
    return subprocess.CompletedProcess(words, done.returncode, done.stdout.decode(), done.stderr.decode())


def on_terminal(words: Sequence[str], typed: str = "", folder: Path | None = None, until: str = "") -> str:
    """All that the command shows there. It gets Ctrl-C once it has shown `until`."""
    ours, theirs = pty.openpty()
    with subprocess.Popen(["setsid", "--ctty", "timeout", "--foreground", "-sKILL", "60", *words],
                          stdin=theirs, stdout=theirs, stderr=theirs, cwd=folder):
        os.close(theirs)
        os.write(ours, typed.encode())
        shown = b""
        with contextlib.suppress(OSError):  # How a terminal says that its last user has gone.
            while block := os.read(ours, 65536):
                shown += block
                if until and until.encode() in shown:
                    os.write(ours, b"\x03")
                    until = ""
    os.close(ours)
    return shown.decode(errors="replace")


@contextlib.contextmanager
def cluster() -> Iterator[Path]:
    """It has the invited hosts node1 and rack2, and job 1 in its queue. Gives an empty folder."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        socket = os.environ["WATTLE_SOCKET"] = str(folder / "socket")
        (folder / "config").touch()
        (folder / "work").mkdir()
        flags = ["--config", "config", "--state-dir", str(folder / "state"), "--socket", socket]
        with subprocess.Popen(["wattle-coordinator", *flags, "--listen", "127.0.0.1:0"], cwd=folder,
                              stderr=subprocess.DEVNULL) as coordinator:
            try:
                while coordinator.poll() is None and run("wattle", "status").returncode != 0:
                    time.sleep(0.02)
                for words in (["host", "add", "node1"], ["host", "add", "rack2"],
                              ["run", "--detach", "--name", "$(touch ran) `touch ran`: a\\", "image"]):
                    run("wattle", *words).check_returncode()
                yield folder / "work"
            finally:
                coordinator.terminate()
