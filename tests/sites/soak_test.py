"""Half an hour of work on real daemons, engines and BMCs, under kills, freezes, cut links and full disks.

It runs with scripts/test --all, or for WATTLE_SOAK_SECONDS. In the second half no daemon is killed, so that a
leak can show.
"""

import collections
import itertools
import json
import os
import random
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from machines import HEAD, LEDGER_CONFIG, Host, SiteTest, ledger_job, main, must, starts_of, until, write

SECONDS = int(os.environ.get("WATTLE_SOAK_SECONDS", 1800 if os.environ.get("WATTLE_TEST_ALL") else 0))
STATE = Path("/srv/state/coordinator")
MIB = 1 << 20


class Soak(SiteTest):
    def setUp(self) -> None:
        site = self.open_site()
        must("sh", "-ec", f"mkdir -p {STATE}; mount -t tmpfs -o size=64m,mode=700 none {STATE}")
        write("/etc/wattle/coordinator.toml",
              f"state_dir = '{STATE}'\n[store]\nkeep_jobs = 100\nkeep_events = 1000\n")
        site.start_coordinator()
        for key, value in (("hosts.silent_after", "5s"), ("power.max_cycles_per_day", "1000"),
                           ("power.shutdown_timeout", "1m")):
            must("wattle", "policy", "set", key, value)
        for name in ("node1", "node2"):
            Host(site, name).join(LEDGER_CONFIG, {"host": {"cores": 0.4, "memory": "1GiB",
                                                           "cgroup_parent": site.call("lab_cgroup", name)}})
        site.prove_power()
        self.random = random.Random(1)
        self.names = (f"job{number}" for number in itertools.count())
        self.counts: collections.Counter[str] = collections.Counter()
        self.losses: list[str] = []
        self.ending = threading.Event()

    def work(self, seed: int) -> None:
        site, draw = self.site, random.Random(seed)
        # In one minute of three, the hosts have time to go off.
        while not self.ending.wait(12 if time.monotonic() % 180 < 60 else 0.5):
            name = next(self.names)
            code, job = site.shell("root",
                                   f"wattle run -d {ledger_job(name, draw.randint(1, 8))} 2>/dev/null")
            self.counts["jobs accepted" if code == 0 else "jobs refused"] += 1
            if code != 0:
                continue
            until(f"job {job} ends", lambda: self.has_ended(name, job.strip()), 600)

    def has_ended(self, name: str, job: str) -> bool:
        time.sleep(1)
        code, text = self.site.shell("root", f"wattle status --json {job} 2>/dev/null")
        if code != 0 or not json.loads(text)["finished"]:
            return False
        if "the engine died as it started it" in text:
            self.counts["jobs whose exit code the engine lost"] += 1
        elif (json.loads(text)["state"], starts_of(name)) != ("done", 1):
            self.losses.append(f"job {job} started {starts_of(name)} time(s): {json.loads(text)['reason']}")
        return True

    def kill_coordinator(self, _: Host, seconds: float) -> None:
        self.site.call("lab_stop", "coordinator", "KILL")
        time.sleep(seconds / 2)
        self.site.start("coordinator", "wattle-coordinator", "--listen", f"{HEAD}:7420")

    def kill_agent(self, host: Host, _: float) -> None:
        self.send(host.agent_pid(), signal.SIGKILL)

    def freeze_coordinator(self, _: Host, seconds: float) -> None:
        self.freeze(int(self.site.call("lab_pid", "coordinator")), seconds)

    def freeze_agent(self, host: Host, seconds: float) -> None:
        self.freeze(host.agent_pid(), seconds)

    def cut_link(self, host: Host, seconds: float) -> None:
        must("ip", "link", "set", host.name, "down")
        time.sleep(seconds)
        must("ip", "link", "set", host.name, "up")

    def restart_engine(self, host: Host, seconds: float) -> None:
        must(self.site.script, "lab_stop", host.lab, "engine", "KILL")
        time.sleep(seconds / 2)
        host.run(self.site.script, "lab_engine_start", host.lab)

    def fill_disk(self, host: Host, seconds: float) -> None:
        filler = self.random.choice([STATE, host.state_dir]) / "filler"
        subprocess.run(["cp", "/dev/zero", filler], stderr=subprocess.DEVNULL)
        time.sleep(seconds)
        filler.unlink()

    def freeze(self, pid: int | None, seconds: float) -> None:
        self.send(pid, signal.SIGSTOP)
        time.sleep(seconds)
        self.send(pid, signal.SIGCONT)

    @staticmethod
    def send(pid: int | None, number: int) -> None:
        if pid is not None and Path(f"/proc/{pid}").exists():
            os.kill(pid, number)

    def footprint(self) -> dict[str, int]:
        sizes = {"store bytes": sum(file.stat().st_size for file in STATE.glob("store.sqlite*"))}
        for name, pid in (("coordinator", self.site.call("lab_pid", "coordinator")),
                          ("agent", self.site.hosts["node1"].agent_pid())):
            pages = int(Path(f"/proc/{pid}/statm").read_text().split()[1])
            sizes[f"{name} bytes"] = pages * os.sysconf("SC_PAGE_SIZE")
            sizes[f"{name} descriptors"] = len(os.listdir(f"/proc/{pid}/fd"))
        return sizes

    def storm(self, seconds: float, faults: list[Callable[[Host, float], None]],
              watches: bool = False) -> dict[str, int]:
        """The largest of each size."""
        most: dict[str, int] = {}
        end = time.monotonic() + seconds
        while time.monotonic() < end:
            fault = self.random.choice(faults)
            self.counts[fault.__name__] += 1
            fault(self.random.choice(list(self.site.hosts.values())), self.random.uniform(0.5, 12))
            time.sleep(self.random.uniform(2, 10))
            if watches:
                most = {name: max(size, most.get(name, 0)) for name, size in self.footprint().items()}
        return most

    def test_nothing_is_lost_and_nothing_grows(self) -> None:
        site = self.site
        gentle: list[Callable[[Host, float], None]] = [self.freeze_coordinator, self.freeze_agent,
                                                       self.cut_link, self.restart_engine, self.fill_disk]
        with ThreadPoolExecutor() as pool:
            workers = [pool.submit(self.work, seed) for seed in range(3)]
            try:
                self.storm(SECONDS / 2, [*gentle, self.kill_coordinator, self.kill_agent, self.kill_agent])
                until("node1 stays on",
                      lambda: site.shell("root", "wattle reserve node1 --for 12h --wait")[0] == 0, 300)
                early, late = (self.storm(SECONDS / 4, gentle, watches=True) for _ in range(2))
            finally:
                self.ending.set()
            for worker in workers:
                worker.result()
        self.counts["shutdowns"] = (site.lab / "coordinator.log").read_text().count("host.off")
        print(dict(self.counts), *(f"{name}: {early[name]}, then {late[name]}" for name in early), sep="\n")
        self.assertFalse(self.losses, "\n".join(self.losses))
        self.assertLessEqual(max(starts_of(file.name) for file in Path("/srv/ledger").iterdir()), 1)
        for name, size in late.items():
            self.assertLess(size, early[name] + (3 * MIB if name.endswith("bytes") else 20), name)
        for host in site.hosts.values():
            until("no container is left", lambda: not host.podman("ps", "--all", "--quiet"))


if __name__ == "__main__":
    if SECONDS == 0 and not os.environ.get("WATTLE_SITE_INSIDE"):
        print("SKIPPED: the soak, which takes half an hour; scripts/test --all runs it")
        sys.exit(77)
    main()
