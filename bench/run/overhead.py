#!/usr/bin/env python3
"""Times `wattle run` on an awake host against a bare `podman run --rm` of the same container.

Run it as root after scripts/build. It makes a Podman, a coordinator and an agent of its own, with the
default policies. It exits with 1 if a ratio of the medians is above the target.
"""

import argparse
import json
import os
import random
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
IMAGE = "localhost/wattle-demo"
TARGET = 1.2
# The lab's own `podman` is a shell function, whose start would count against Podman.
ENGINE_FILES = {
    "CONTAINERS_CONF": "containers.conf",
    "CONTAINERS_STORAGE_CONF": "storage.conf",
    "CONTAINERS_REGISTRIES_CONF": "registries.conf",
    "TMPDIR": "tmp",
}


def until(what: str, holds: Callable[[], bool]) -> None:
    deadline = time.monotonic() + 60
    while not holds():
        if time.monotonic() > deadline:
            sys.exit(f"gave up waiting until {what}")
        time.sleep(0.05)


class Site:
    def __init__(self, folder: Path, programs: Path) -> None:
        self.folder = folder
        self.programs = programs
        self.parent = self.lab("lab_cgroup", "host")
        self.wattle = [str(programs / "wattle"), f"--socket={folder}/wattle.sock"]
        self.environment = os.environ | {
            variable: str(folder / "engine" / name) for variable, name in ENGINE_FILES.items()
        }

    def lab(self, function: str, *arguments: str) -> str:
        command = [str(ROOT / "scripts/lib/lab.sh"), function, str(self.folder), *arguments]
        return subprocess.check_output(command, text=True).strip()

    def output(self, command: list[str]) -> str:
        # The daemons have sessions of their own, and Linux may share a busy machine out by session.
        ran = subprocess.run(
            command, env=self.environment, cwd=self.folder, capture_output=True, text=True,
            start_new_session=True,
        )
        if ran.returncode != 0:
            sys.exit(f"{' '.join(command)} exits with {ran.returncode}: {ran.stderr}")
        return ran.stdout

    def start_daemon(self, name: str, config: str, *flags: str) -> None:
        path = self.folder / f"{name}.toml"
        path.write_text(config)
        program = str(self.programs / f"wattle-{name}")
        self.lab("lab_start", name, program, f"--config={path}", f"--state-dir={self.folder / name}", *flags)

    def start(self) -> None:
        engine = self.lab("lab_engine_start")
        self.start_daemon("coordinator", "", self.wattle[1], "--listen=127.0.0.1:0")
        until("the coordinator listens", (self.folder / "wattle.sock").exists)
        (self.folder / "token").write_text(self.output([*self.wattle, "host", "add", "bench"]))
        self.start_daemon(
            "agent",
            f'cluster.token_file = "token"\nengine = {{socket = "{engine}", network = "none"}}\n'
            f'host = {{cores = 1, memory = "1GiB", cgroup_parent = "{self.parent}"}}\n',
        )
        hosts = [*self.wattle, "hosts", "--json"]
        until("the host takes work", lambda: bool(json.loads(self.output(hosts))[0]["takes_work"]))

    def commands(self, script: str) -> dict[str, list[str]]:
        limits = ["--cpus", "1", "--memory", "64m"]
        as_the_agent_does = ["--memory-swap", "64m", "--network", "none", "--cgroup-parent", self.parent]
        container = [IMAGE, "sh", "-c", script]
        return {
            "podman run --rm": ["podman", "run", "--rm", *limits, *as_the_agent_does, *container],
            "wattle run": [*self.wattle, "run", *limits, *container],
        }

    def time(self, command: list[str]) -> float:
        """Milliseconds, on a host that has done with the run before."""
        until("no container is left", lambda: not self.output(["podman", "ps", "--all", "--quiet"]))
        # Of any length, so that runs do not fall into step with the agent's second.
        time.sleep(random.uniform(0.1, 0.4))
        began = time.monotonic()
        printed = self.output(command)
        took = time.monotonic() - began
        if printed != "hello\n":
            sys.exit(f"{' '.join(command)} prints {printed!r}")
        return took * 1000


def compare(site: Site, script: str, rounds: int) -> float:
    commands = site.commands(script)
    times: dict[str, list[float]] = {name: [] for name in commands}
    for turn in range(rounds):
        for name in sorted(commands, reverse=turn % 2 == 1):
            times[name].append(site.time(commands[name]))

    print(f"\nsh -c '{script}', {rounds} rounds, in ms\n{'':16} median     quartiles         range")
    for name, taken in times.items():
        low, median, high = statistics.quantiles(taken, n=4, method="inclusive")
        print(f"{name:16} {median:6.0f}  {low:4.0f} to {high:4.0f}  {min(taken):4.0f} to {max(taken):4.0f}")
    ratio = statistics.median(times["wattle run"]) / statistics.median(times["podman run --rm"])
    print(f"ratio {ratio:.2f}, which {'meets' if ratio <= TARGET else 'MISSES'} the target of {TARGET}")
    return ratio


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=30, help="the container of 3 s gets a third as many")
    parser.add_argument("--bin", type=Path, default=ROOT / "build/bin", help="where wattle's programs are")
    arguments = parser.parse_args()
    if arguments.rounds < 6:
        parser.error("--rounds must be at least 6")
    if subprocess.run([str(ROOT / "scripts/lib/lab.sh"), "lab_check"]).returncode != 0:
        sys.exit(1)

    site = Site(Path(tempfile.mkdtemp(prefix="wattle-")), arguments.bin.resolve())
    try:
        site.start()
        for command in site.commands("echo hello").values():
            site.time(command)  # It warms the caches.
        print(f"{site.output(['podman', '--version']).strip()}; load average {os.getloadavg()[0]:.1f}")
        ratios = [
            compare(site, "echo hello", arguments.rounds),
            compare(site, "sleep 3; echo hello", arguments.rounds // 3),
        ]
    finally:
        site.lab("lab_teardown")
    sys.exit(0 if max(ratios) <= TARGET else 1)


if __name__ == "__main__":
    main()
