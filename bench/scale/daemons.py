"""What the benchmarks of scale share: daemons of their own, on a network that has only loopback."""

import os
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

BUILD = Path(__file__).resolve().parents[2] / "build"
MIB = 1 << 20


def enter_own_network() -> None:
    if not os.environ.get("WATTLE_BENCH_INSIDE"):
        os.environ["WATTLE_BENCH_INSIDE"] = "1"
        os.execvp("unshare", ["unshare", "--net", sys.executable, "-B", *sys.argv])
    subprocess.run(["ip", "link", "set", "lo", "up"], check=True)


def until(what: str, holds: Callable[[], bool], seconds: float = 120) -> float:
    """Returns how long it took."""
    begun = time.monotonic()
    while not holds():
        if time.monotonic() > begun + seconds:
            sys.exit(f"gave up waiting until {what}")
        time.sleep(0.1)
    return time.monotonic() - begun


def output(*command: str | Path) -> str:
    """Empty if it fails."""
    ran = subprocess.run(command, capture_output=True, text=True)
    return ran.stdout if ran.returncode == 0 else ""


@contextmanager
def running(log: Path, *command: str | Path) -> Iterator[int]:
    with log.open("a") as file, subprocess.Popen(command, stdout=file, stderr=file) as process:
        try:
            yield process.pid
        finally:
            process.kill()


def coordinator(folder: Path) -> list[str | Path]:
    return [BUILD / "bin/wattle-coordinator", "--config=/dev/null", f"--state-dir={folder}",
            f"--socket={folder}/sock", "--listen=127.0.0.1:7420"]


def wattle(folder: Path, *words: str | Path) -> str:
    return output(BUILD / "bin/wattle", f"--socket={folder}/sock", *words)


def memory(pid: int, field: str = "VmRSS") -> int:
    lines = Path(f"/proc/{pid}/status").read_text().splitlines()
    return next(int(line.split()[1]) * 1024 for line in lines if line.startswith(field))


def cpu_seconds(pid: int) -> float:
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")
