"""Daemons of this release beside those of an earlier one, which scripts/test-upgrade builds."""

import os
import signal
from pathlib import Path

from machines import LEDGER_CONFIG, Host, SiteTest, ledger_job, main, must, starts_of, until

OLD = Path(os.environ["WATTLE_OLD_BIN"])


class Upgrade(SiteTest):
    def run_on_each(self, stage: str) -> None:
        for name in self.site.hosts:
            job = f"{stage}-{name}"
            for wattle in ("wattle", OLD / "wattle"):
                command = f"{wattle} run --host-label name={name} {ledger_job(job)} 2>/dev/null"
                self.assertEqual(self.site.out("root", command), job)

    def test_either_may_be_upgraded_first_under_running_jobs(self) -> None:
        site = self.open_site()
        site.start_coordinator(OLD / "wattle-coordinator")
        must("sh", "-ec", f"mkdir /srv/bin; cp {OLD}/wattle-agent /srv/bin")
        for name, first in (("head", "/srv/bin"), ("node1", str(site.bin))):
            Host(site, name).join(LEDGER_CONFIG, {"host": {"labels": {"name": name}}},
                                  [f"PATH={first}:{os.environ['PATH']}"])
        until("both have joined", lambda: all(host.state == "on" for host in site.hosts.values()))
        jobs = [site.out("root", f"wattle run -d --host-label name={name} {ledger_job(name, 40)}")
                for name in site.hosts]
        self.run_on_each("old")

        site.call("lab_stop", "coordinator")
        site.start_coordinator()
        self.run_on_each("new")
        Path("/srv/bin/wattle-agent").unlink()
        os.kill(site.hosts["head"].agent_pid() or self.fail("no agent runs"), signal.SIGTERM)
        self.run_on_each("all-new")
        site.out("root", f"wattle wait {' '.join(jobs)}")
        self.assertEqual([starts_of(name) for name in site.hosts], [1, 1])
        self.assertEqual(site.out("root", "wattle logs 3"), "old-head")

        site.call("lab_stop", "coordinator")
        store = next(Path("/var/lib").glob("*/store.sqlite"))
        must("python3", "-c",
             f"import sqlite3; sqlite3.connect('{store}').execute('PRAGMA user_version = 999')")
        before = store.read_bytes()
        for program in ("wattle-coordinator", OLD / "wattle-coordinator"):
            self.assertIn("newer", site.refusal("root", f"{program}"))
        self.assertEqual(store.read_bytes(), before)


if __name__ == "__main__":
    main()
