#!/usr/bin/env python3
"""Durable submissions a second, and idle memory, of a coordinator and of a Nomad server on the same disk.

Run it as root after scripts/build --tests. Neither has a host, so the jobs stay queued. They take turns, each
round on empty stores. It exits with 1 if a target is missed.
"""

import argparse
import statistics
import sys
import tempfile
import time
from pathlib import Path

from daemons import BUILD, MIB, coordinator, enter_own_network, memory, output, running, until, wattle

LEAST_SPEEDUP = 5
MOST_MEMORY_SHARE = 0.25
NOMAD_CONFIG = """
data_dir = "%s"
bind_addr = "127.0.0.1"
log_level = "warn"
disable_update_check = true
advertise { http = "127.0.0.1" rpc = "127.0.0.1" serf = "127.0.0.1" }
server { enabled = true bootstrap_expect = 1 }
"""


def measure(pid: int, kind: str, address: str, jobs: int) -> tuple[float, float]:
    time.sleep(5)
    idle = memory(pid) / MIB
    return float(output(BUILD / "bench/bin/bench-submit", kind, address, str(jobs))), idle


def of_wattle(folder: Path, jobs: int) -> tuple[float, float]:
    with running(folder / "log", *coordinator(folder)) as pid:
        until("the coordinator answers", lambda: bool(wattle(folder, "status")))
        figures = measure(pid, "wattle", f"{folder}/sock", jobs)
    with running(folder / "log", *coordinator(folder)):
        until("the last job has survived kill -9", lambda: bool(wattle(folder, "status", str(jobs))))
    return figures


def of_nomad(folder: Path, jobs: int, nomad: str) -> tuple[float, float]:
    (folder / "nomad.hcl").write_text(NOMAD_CONFIG % (folder / "data"))
    with running(folder / "log", nomad, "agent", f"-config={folder}/nomad.hcl") as pid:
        until("Nomad leads", lambda: "leader" in output(nomad, "operator", "raft", "list-peers"))
        return measure(pid, "nomad", "4646", jobs)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--nomad", default="nomad", help="the program")
    parser.add_argument("--jobs", type=int, default=10_000)
    parser.add_argument("--rounds", type=int, default=3)
    arguments = parser.parse_args()
    enter_own_network()
    ours, theirs = [], []
    for _ in range(arguments.rounds):
        with tempfile.TemporaryDirectory(dir="/var/tmp") as folder:
            ours.append(of_wattle(Path(folder), arguments.jobs))
            theirs.append(of_nomad(Path(folder), arguments.jobs, arguments.nomad))
    rate, idle, their_rate, their_idle = (
        statistics.median(run[figure] for run in runs) for runs in (ours, theirs) for figure in (0, 1))
    print(output(arguments.nomad, "version").splitlines()[0])
    print(f"submissions a second: wattle {rate:.0f}, Nomad {their_rate:.0f}, ratio {rate / their_rate:.2f}")
    print(f"idle memory in MiB: wattle {idle:.1f}, Nomad {their_idle:.1f}, ratio {idle / their_idle:.2f}")
    return int(rate < LEAST_SPEEDUP * their_rate or idle > MOST_MEMORY_SHARE * their_idle)


if __name__ == "__main__":
    sys.exit(main())
