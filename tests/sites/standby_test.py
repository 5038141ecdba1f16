"""Backup, the move to PostgreSQL, and a standby that takes over while jobs come and run."""

import contextlib
import itertools
import sqlite3
import threading
import time
from pathlib import Path

from machines import (HEAD, LEDGER_CONFIG, ROOT, Host, SiteTest, ledger_job, main, must, starts_of, until,
                      write)

POSTGRES = ROOT / "scripts/lib/postgres.sh"
ADDRESSES = {"coordinator": f"{HEAD}:7420", "second": f"{HEAD}:7421"}
SOCKETS = {"coordinator": "/run/wattle/control.sock", "second": "/run/second.sock"}
WATTLE = "wattle --key /srv/root.key"


class Standby(SiteTest):
    names = (f"job{number}" for number in itertools.count())

    @classmethod
    def setUpClass(cls) -> None:
        site = cls.open_site()
        site.start_coordinator()
        Host(site, "head").join(LEDGER_CONFIG,
                                {"cluster": {"token_file": "token", "coordinators": [*ADDRESSES.values()]}})
        must("wattle", "key", "add", "root", "/srv/root.key", "--role", "operate",
             *(f"--coordinator={address}" for address in ADDRESSES.values()))
        site.out("root", f"{WATTLE} run {ledger_job('first')}")

    def start(self, name: str) -> None:
        self.site.start(name, "wattle-coordinator", "--listen", ADDRESSES[name], "--socket", SOCKETS[name],
                        *(["--state-dir", "/srv/second"] if name == "second" else []))

    def says(self, name: str) -> str:
        return self.site.shell("root", f"wattle --socket {SOCKETS[name]} status 1")[1]

    def wait_for_roles(self, leader: str, standby: str) -> None:
        until(f"{leader} leads", lambda: "done" in self.says(leader))
        self.start(standby)
        until(f"{standby} stands by", lambda: "is a standby" in self.says(standby))

    def test_1_a_backup_is_made_under_load_and_restored(self) -> None:
        site = self.site
        job = site.out("root", f"wattle run -d {ledger_job('backed-up', 4)}")
        must("wattle-coordinator", "--backup", "/srv/backup")
        self.assertEqual(Path("/srv/backup").stat().st_mode & 0o777, 0o600)
        site.call("lab_stop", "coordinator", "KILL")
        self.assertIn("has hosts or jobs already",
                      site.refusal("root", "wattle-coordinator --restore /srv/backup"))
        write("/srv/notes", "precious")
        self.assertIn("is no backup", site.refusal("root", "wattle-coordinator --backup /srv/notes"))
        for spoil in ("head -c -100", "gzip <", "head -c 0"):
            self.assertIn("cannot restore /srv/spoilt", site.refusal(
                "root", f"{spoil} /srv/backup >/srv/spoilt;"
                        "wattle-coordinator --state-dir /srv/other --restore /srv/spoilt"))
        # The killed coordinator's own file has its latest commits in its journal.
        must("install", "-d", "-o", "nobody", "/srv/rescued")
        must("wattle-coordinator", "--state-dir", "/srv/rescued", "--restore",
             "/var/lib/wattle-coordinator/store.sqlite")
        self.assertEqual(must("find", "/srv/rescued", "-user", "root"), "")
        with contextlib.closing(sqlite3.connect("/srv/rescued/store.sqlite")) as rescued:
            self.assertEqual(rescued.execute("SELECT count(*) FROM jobs").fetchone(), (2,))
        must("find", "/var/lib", "-mindepth", "1", "-maxdepth", "1", "-name", "wattle*", "-exec", "rm", "-r",
             "{}", "+")
        must("wattle-coordinator", "--restore", "/srv/backup")
        self.start("coordinator")
        site.out("root", f"{WATTLE} wait {job}")
        self.assertEqual(starts_of("backed-up"), 1)

    def test_2_one_command_moves_the_store(self) -> None:
        site = self.site
        url = must(POSTGRES, "start", "/srv/postgres")
        self.addClassCleanup(must, POSTGRES, "stop", "/srv/postgres")
        before = site.ask("jobs", "--all")
        site.call("lab_stop", "coordinator")
        write("/etc/wattle/coordinator.toml", f"[store]\nurl = '{url}'\n")
        self.assertIn("--move-store", site.refusal("root", "wattle-coordinator"))
        must("wattle-coordinator", "--move-store")
        self.assertIn("has been moved", site.refusal("root", "wattle-coordinator --config /dev/null"))
        self.start("coordinator")
        self.wait_for_roles("coordinator", "second")
        self.assertEqual(site.ask("jobs", "--all"), before)

    def hand_over(self, leader: str, signal: str, standby: str) -> None:
        site, done = self.site, threading.Event()
        answers: dict[str, tuple[int, str]] = {}

        def submit() -> None:
            while not done.wait(0.4):
                name = next(self.names)
                answers[name] = site.shell("root", f"{WATTLE} run -d {ledger_job(name, 1)} 2>/dev/null")

        submitter = threading.Thread(target=submit)
        submitter.start()
        try:
            until("jobs run", lambda: any(map(starts_of, list(answers))))
            site.call("lab_signal", leader, signal)
            begun = time.monotonic()
            until(f"{standby} leads", lambda: "done" in self.says(standby))
            led = time.monotonic() - begun
            site.out("root", f"{WATTLE} run {ledger_job(next(self.names))}")
            print(f"after SIG{signal}, the standby led in {led:.1f} s, "
                  f"and had run a new job in {time.monotonic() - begun:.1f} s")
            site.call("lab_signal", leader, "CONT")
        finally:
            done.set()
            submitter.join()
        for name, (code, job) in answers.items():
            self.assertEqual(code, 0)
            site.out("root", f"{WATTLE} wait {job}")
            self.assertEqual(starts_of(name), 1)
        self.wait_for_roles(standby, leader)

    def test_3_a_standby_takes_over_after_kill(self) -> None:
        self.hand_over("coordinator", "KILL", "second")

    def test_4_a_standby_takes_over_from_a_frozen_leader_which_then_stands_by(self) -> None:
        self.hand_over("second", "STOP", "coordinator")

    def test_5_a_restart_of_the_database_loses_nothing(self) -> None:
        site = self.site
        job = site.out("root", f"{WATTLE} run -d {ledger_job('outage', 2)}")
        must(POSTGRES, "stop", "/srv/postgres")
        until("nobody leads", lambda: all("is a standby" in self.says(name) for name in SOCKETS))
        must(POSTGRES, "start", "/srv/postgres")
        until("one leads", lambda: any("done" in self.says(name) for name in SOCKETS))
        site.out("root", f"{WATTLE} wait {job}")
        self.assertEqual(starts_of("outage"), 1)
        must("wattle-coordinator", "--backup", "/srv/backup")


if __name__ == "__main__":
    main()
