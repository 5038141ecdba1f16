#!/usr/bin/env python3
"""A real coordinator on one core, with 10,000 simulated agents and 100,000 tasks, through a kill -9.

Run it as root after scripts/build --tests, on two cores or more. It exits with 1 if the coordinator passes
1 GB or takes a host for silent, or if an agent does not come back.
"""

import argparse
import json
import os
import resource
import sys
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path

from daemons import (BUILD, MIB, coordinator, cpu_seconds, enter_own_network, memory, output, running, until,
                     wattle)

AGENTS = BUILD / "bench/bin/bench-agents"
# Each takes two descriptors there.
AGENTS_PER_PROCESS = 5000
MOST_BYTES = 10**9


class Fleet:
    def __init__(self, folder: Path, hosts: int) -> None:
        self.folder, self.hosts = folder, hosts
        self.logs = {first: folder / f"agents-{first}" for first in range(0, hosts, AGENTS_PER_PROCESS)}
        self.epoch = 0
        output(AGENTS, "enrol", folder, str(hosts))

    def progress(self) -> list[list[int]]:
        """For each process: the newest epoch, how many agents have heard from it, and their tasks."""
        return [list(map(int, log.read_text().split()[-3:] or "000")) for log in self.logs.values()]

    def wait_for_a_new_epoch(self) -> float:
        seconds = until("all agents are answered",
                        lambda: sum(row[1] for row in self.progress() if row[0] > self.epoch) == self.hosts)
        self.epoch = self.progress()[0][0]
        return seconds

    def fill(self, tasks_each: int) -> None:
        job = self.folder / "job.toml"
        job.write_text(f"[[task]]\nimage = 'example:1'\ncount = {self.hosts}\ncores = 3\nruntime = '10h'\n")
        for _ in range(tasks_each):
            wattle(self.folder, "submit", job)
        until("all tasks run", lambda: sum(row[2] for row in self.progress()) == self.hosts * tasks_each)

    def holds(self, pid: int, seconds: int) -> bool:
        time.sleep(10)
        before = cpu_seconds(pid)
        time.sleep(seconds)
        load = (cpu_seconds(pid) - before) / seconds
        on = sum(host["state"] == "on" for host in json.loads(wattle(self.folder, "hosts", "--json")))
        silences = (self.folder / "log").read_text().count("host.silent")
        peak = memory(pid, "VmHWM")
        print(f"  {on} hosts on, {silences} ever silent; {load:.0%} of a core; peak {peak / MIB:.0f} MiB")
        return on == self.hosts and silences == 0 and peak < MOST_BYTES


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--hosts", type=int, default=10_000)
    parser.add_argument("--tasks", type=int, default=10, help="on each host")
    parser.add_argument("--seconds", type=int, default=60, help="of steady running, before and after")
    arguments = parser.parse_args()
    enter_own_network()
    resource.setrlimit(resource.RLIMIT_NOFILE, (resource.getrlimit(resource.RLIMIT_NOFILE)[1],) * 2)
    own_core, *other_cores = sorted(os.sched_getaffinity(0))
    os.sched_setaffinity(0, other_cores)
    with tempfile.TemporaryDirectory(dir="/var/tmp") as name, ExitStack() as agents:
        fleet = Fleet(Path(name), arguments.hosts)
        for first, log in fleet.logs.items():
            count = min(AGENTS_PER_PROCESS, fleet.hosts - first)
            agents.enter_context(running(log, AGENTS, "run", name, str(first), str(count), "7420"))
        met = True
        for start in ("its first start", "kill -9 and a restart"):
            with running(fleet.folder / "log", "taskset", "-c", str(own_core),
                         *coordinator(fleet.folder)) as pid:
                is_first = fleet.epoch == 0
                print(f"{fleet.wait_for_a_new_epoch():.1f} s after {start}, all agents had orders")
                if is_first:
                    fleet.fill(arguments.tasks)
                met &= fleet.holds(pid, arguments.seconds)
    return int(not met)


if __name__ == "__main__":
    sys.exit(main())
