"""`wattle ci` against stand-ins for the two services, and a real coordinator with three real agents."""

import contextlib
import json
import os
import subprocess
import time
import unittest
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from forges import TOKEN, Forge, GitHub, GitLab, Job, Reply
from programs import ROOT, cluster, run

POOLS = """
[[pool]]
hosts = "role=ci"
tags = ["linux", "farm"]
jobs_per_host = 40
"""


def until(condition: Callable[[], object]) -> None:
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def reserved() -> list[str]:
    return [host["name"] for host in json.loads(run("wattle", "reserve", "--json").stdout)]


def remove_cgroup(name: str) -> None:
    for folder in [*Path("/sys/fs/cgroup").glob(name), *Path("/sys/fs/cgroup").glob(f"*/{name}")]:
        with contextlib.suppress(FileNotFoundError):  # Several hierarchies may be one.
            folder.rmdir()


@contextlib.contextmanager
def running(*words: str | Path) -> Iterator[None]:
    with subprocess.Popen(words, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        try:
            yield
        finally:
            process.terminate()


class CiTest(unittest.TestCase):
    folder: Path

    @classmethod
    def setUpClass(cls) -> None:
        cls.folder = cls.enterClassContext(cluster())
        for name in ("ci1", "ci2", "ci3"):
            (cls.folder / name).write_text(run("wattle", "host", "add", name).stdout)
            config = cls.folder / f"{name}.toml"
            group = f"wattle-test-{os.getpid()}-{name}"
            cls.addClassCleanup(remove_cgroup, group)
            config.write_text(f"""state_dir = "{name}.state"\nebpf = false\nhistory = false
                cluster.token_file = "{name}"\nengine.socket = "/nonexistent"\nmeter.source = "model"
                host = {{ cores = 1, memory = "1GiB", cgroup_parent = "/{group}", labels.role = "ci" }}""")
            cls.enterClassContext(running("wattle-agent", "--config", config))
        until(lambda: run("wattle", "hosts", "--json").stdout.count('"state": "on"') == 3)

    def setUp(self) -> None:
        self.gitlab, self.github = self.enterContext(GitLab()), self.enterContext(GitHub())
        self.gitlab.paused[12] = False
        self.config = self.folder / "ci.toml"
        (self.folder / "token").write_text(f"\ufeff{TOKEN}\r\n")
        (self.folder / "paused").unlink(missing_ok=True)
        run("wattle", "reserve", "role=ci", "--release").check_returncode()

    def configure(self, *forges: Forge, repository: str = "team/app", hold: str = "1m") -> None:
        text = f'interval = "1s"\nhold = "{hold}"\npaused_file = "paused"\n'
        for forge in forges:
            text += ('[gitlab]\nprojects = ["team/app"]\nrunners = [12]\n' if forge is self.gitlab else
                     f'[github]\nrepositories = ["{repository}"]\norganization = "team"\n'
                     'runners = ["desk2"]\n')
            text += f'url = "{forge.url}/"\ntoken_file = "token"\n'
        self.config.write_text(text + POOLS)

    def ci(self, *words: str) -> tuple[int, str]:
        done = run("wattle", "ci", *words, "--config", str(self.config))
        self.assertNotIn(TOKEN, done.stdout + done.stderr)
        return done.returncode, done.stdout + done.stderr

    def poll(self) -> Any:
        return json.loads(self.ci("poll", "--once", "--json")[1].splitlines()[0])

    def polling(self) -> contextlib.AbstractContextManager[None]:
        return running("wattle", "ci", "poll", "--config", self.config)

    def test_the_documented_file_is_valid(self) -> None:
        self.config.write_text((ROOT / "docs/ci.md").read_text().split("```toml")[1].split("```")[0])
        self.assertIn("a valid CI configuration", run("wattle", "check", str(self.config)).stdout)

    def test_gitlabs_queue_is_read_to_its_last_page(self) -> None:
        self.configure(self.gitlab)
        self.gitlab.jobs = [Job(["linux"], 12), Job(["linux"], 12, finished=True)]
        self.assertEqual(self.poll()["pools"],
                         [{"hosts": "role=ci", "queued": 0, "running": 1, "reserved": []}])
        strangers = [Job(["Linux"]), Job([]), Job(["linux", "gpu"])] * 40
        self.gitlab.jobs += strangers + [Job(["farm", "linux"])] * 40
        seen = self.poll()
        self.assertEqual((seen["unmatched"], seen["pools"][0]["queued"]), (120, 40))
        self.assertEqual(reserved(), ["ci1", "ci2"])

    def test_githubs_queue_counts_jobs_of_runs_that_have_begun_in_a_renamed_repository(self) -> None:
        self.configure(self.github, repository="team/old")
        self.github.jobs = [Job(["ubuntu-latest"], run=number) for number in range(2, 80)]
        self.github.jobs += [Job(["self-hosted"], 2), *[Job(["self-hosted", "FARM"])] * 500]
        seen = self.poll()
        self.assertEqual(seen["pools"][0] | {"reserved": reserved()},
                         {"hosts": "role=ci", "queued": 500, "running": 1, "reserved": ["ci1", "ci2", "ci3"]})
        self.assertEqual((seen["unmatched"], seen["troubles"]), (78, []))

    def test_an_unchanged_queue_is_not_fetched_again_and_still_counts(self) -> None:
        self.configure(self.github)
        self.github.jobs = [Job(["farm"])]
        with self.polling():
            until(reserved)
            run("wattle", "reserve", "role=ci", "--release")
            until(lambda: len(self.github.served) >= 6 and reserved())
        self.assertEqual([status for _, status in self.github.served[:6]], [200] * 3 + [304] * 3)

    def test_a_rate_limit_is_waited_out(self) -> None:
        # The second server's clock is years behind.
        self.configure(self.gitlab, self.github)
        self.gitlab.scripted = [Reply(429, "Retry later", {"Retry-After": "3"})]
        self.github.scripted = [Reply(403, {"message": "API rate limit exceeded"}, {
            "Date": "Sun, 09 Sep 2001 01:46:40 GMT", "x-ratelimit-remaining": "0",
            "x-ratelimit-reset": "1000000003"})]
        with self.polling():
            until(lambda: len(self.gitlab.served) > 1 and len(self.github.served) > 1)
        for forge in (self.gitlab, self.github):
            self.assertGreaterEqual(forge.served[1][0] - forge.served[0][0], 3)

    def test_each_error_is_named_and_one_service_does_not_hide_the_other(self) -> None:
        self.configure(self.gitlab, self.github)
        self.github.jobs = [Job(["farm"])]
        for reply, words in ((Reply(401, {"error_description": "Token is expired."}), "Token is expired."),
                             (Reply(403, {"message": "secondary rate limit"}), "is not asked until"),
                             (Reply(404, {"message": "\x1b[2J"}), "that the token may see it"),
                             (Reply(502, "<html>"), "status 502"), (Reply(200, "<html>"), "is not JSON"),
                             (Reply(200, {"jobs": 1}), "is not the list"),
                             (Reply(200, "[" * 500_000), "is not JSON"),
                             (Reply(302, "", {"Location": "/users/sign_in"}), "status 302")):
            self.gitlab.scripted = [reply]
            code, output = self.ci("poll", "--once")
            self.assertEqual(code, 1)
            self.assertIn(words, output)
            self.assertIn("reserved ci1", output)
            self.assertNotIn("\x1b", output)

    def test_a_poller_that_stays_blind_keeps_one_host_on(self) -> None:
        self.configure(self.gitlab, hold="2s")
        (self.folder / "token").write_text("revoked")
        with self.polling():
            until(reserved)
            self.assertGreaterEqual(len(self.gitlab.served), 3)
            self.assertEqual(reserved(), ["ci1"])

    def test_a_runner_that_is_busy_or_cannot_be_asked_objects(self) -> None:
        self.configure(self.gitlab, self.github)
        self.assertEqual(self.ci("busy")[0], 0)
        for forge, number, title in ((self.gitlab, 12, "GitLab's runner 12"),
                                     (self.github, 2, "GitHub's runner desk2")):
            forge.jobs = [Job([], number)]
            self.assertEqual(self.ci("busy"), (1, f"{title} has a job\n"))
            forge.jobs, forge.scripted = [], [Reply(500, "")]
            self.assertEqual(self.ci("busy")[0], 1)

    def test_a_pause_is_undone_whole_even_after_a_failure(self) -> None:
        self.configure(self.gitlab, self.github)
        for _ in range(2):
            self.assertEqual(self.ci("pause"), (0, "the runners are paused\n"))
            self.assertEqual((self.gitlab.paused[12], self.github.labels), (True, []))
        self.gitlab.scripted = [Reply(503, "")]
        self.assertEqual(self.ci("resume")[0], 1)
        self.assertEqual((self.gitlab.paused[12], self.github.labels), (True, ["farm", "big"]))
        self.assertEqual(self.ci("resume")[0], 0)
        self.assertFalse(self.gitlab.paused[12])

    def test_a_job_that_comes_with_the_pause_objects(self) -> None:
        self.configure(self.gitlab)
        self.gitlab.after_change = lambda: self.gitlab.jobs.append(Job([], 12))
        code, output = self.ci("pause")
        self.assertEqual(code, 1)
        self.assertIn("has a job", output)

    def test_an_administrators_pause_stays_and_a_runner_without_a_label_is_not_taken_as_paused(self) -> None:
        self.configure(self.gitlab, self.github)
        self.gitlab.paused[12], self.github.labels = True, []
        self.assertIn("no label of its own", self.ci("pause")[1])
        self.assertEqual(self.ci("resume")[0], 0)
        self.assertTrue(self.gitlab.paused[12])

    def test_a_token_never_travels_in_the_clear(self) -> None:
        self.config.write_text('[gitlab]\nurl = "http://gitlab.invalid"\ntoken_file = "token"\n')
        self.assertIn("in the clear", self.ci("busy")[1])


if __name__ == "__main__":
    unittest.main()
