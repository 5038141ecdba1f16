"""docs/example-farm.md, with its services under load and crashes, and its runners under a queue."""

import subprocess
import time
import urllib.request
from pathlib import Path
from typing import Any

from example import Example
from forges import TOKEN, GitLab, Job
from machines import HEAD, IMAGE, Host, SiteTest, main, must, toml_with, until, write

RUNNERS = {"desk2": 12, "desk3": 13}
# Each serves a page, and the wiki's is what it fetches from its database.
SERVERS = {"blog:3": "echo posts >index.html; busybox httpd -f",
           "db:15": "echo rows >index.html; busybox httpd -f -p 5432",
           "wiki:7": "until wget -qO index.html $DB_HOST:5432; do sleep 0.2; done; busybox httpd -f"}


def page_at(url: str) -> str:
    try:
        with urllib.request.urlopen(url, timeout=2) as reply:
            return str(reply.read().decode().strip())
    except OSError:
        return ""


class Farm(SiteTest):
    example = Example("example-farm.md")
    gitlab: GitLab

    @classmethod
    def setUpClass(cls) -> None:
        site, files = cls.open_site(), cls.example.files_on
        site.start_registry()
        site.start_coordinator()
        cls.gitlab = cls.enterClassContext(GitLab((HEAD, 443), "gitlab.example", site.lab))
        site.env["SSL_CERT_FILE"] = str(site.lab / "gitlab.example.pem")
        for path, text in files("head").items():
            write(path.replace("/root/", "/srv/home/root/"), text)
        Path("/srv/wiki").mkdir()
        for name in ("head", "desk1", *RUNNERS):
            host, own = Host(site, name), files("each runner" if name in RUNNERS else name)
            write(host.etc / "credentials/gitlab", TOKEN, 0o600)
            if name in RUNNERS:
                cls.gitlab.paused[RUNNERS[name]] = False
                runner = {"gitlab": {"runners": [RUNNERS[name]]}}
                write(host.etc / "ci.toml", toml_with(own["/etc/wattle/ci.toml"], runner))
            host.join(own["/etc/wattle/agent.toml"], env=[f"SSL_CERT_FILE={site.env['SSL_CERT_FILE']}"])
        cls.prepare_images_and_compose(site.hosts["head"])
        site.prove_power()

    @classmethod
    def prepare_images_and_compose(cls, head: Host) -> None:
        files = head.lab / "engine/image"
        (files / "bin/wget").symlink_to("busybox")
        for image, script in SERVERS.items():
            write(files / "bin/serve", f"#!/bin/sh\ncd /tmp; trap exit TERM; {script} & wait\n", 0o755)
            must("tar", "-C", files, "-cf", cls.site.lab / "image.tar", ".")
            head.podman("import", "--change", "ENV PATH=/bin", "--change", 'CMD ["serve"]',
                        cls.site.lab / "image.tar", f"registry.example/{image}")
            head.podman("push", f"registry.example/{image}")
        # Debian's Compose stands in for the plugin, and keeps to the test host's share of this machine.
        write(cls.site.bin / "docker",
              f'#!/bin/sh\nshift; exec docker-compose -H unix://{head.engine} "$@"\n', 0o755)
        write("/srv/blog/docker-compose.override.yml",
              f"services: {{blog: {{cgroup_parent: {cls.site.call('lab_cgroup', 'head')}}}}}\n")

    def web(self) -> Any:
        return self.site.ask("status", "1")["tasks"][0]

    def quota_of(self, host: str, container: str) -> float:
        """In cores, as the kernel has it."""
        script = "cd /sys/fs/cgroup; cat cpu.max 2>&- || cat cpu/cpu.cfs_quota_us cpu/cpu.cfs_period_us"
        words = self.site.hosts[host].podman("exec", container, "sh", "-c", script).split()
        return float("inf") if words[0] in ("max", "-1") else int(words[0]) / int(words[1])

    def check_resized_under_load(self, host: str, container: str) -> None:
        until("it is at rest", lambda: self.quota_of(host, container) < 0.6)
        self.site.hosts[host].podman("exec", "--detach", container, "burn", "5", "2")
        until("it has more cores", lambda: self.quota_of(host, container) >= 1, 20)

    def test_1_a_compose_service_is_resized(self) -> None:
        self.site.play(self.example.steps["A Compose project"])
        until("the blog answers", lambda: page_at("http://head:8000") == "posts")
        self.check_resized_under_load("head", self.site.hosts["head"].podman("ps", "--quiet"))

    def test_2_a_service_is_resized_restarted_and_never_stopped_to_save_energy(self) -> None:
        site, desk1 = self.site, self.site.hosts["desk1"]
        site.play(self.example.steps["A service on two hosts"])
        self.assertEqual(page_at("http://desk1:8080"), "rows")
        container = desk1.podman("ps", "--quiet")
        self.check_resized_under_load("desk1", container)

        desk1.podman("kill", container)
        until("it is back", lambda: self.web()["tries"] == 2 and page_at("http://desk1:8080") == "rows")
        self.assertEqual(self.web()["host"], "desk1")
        # Several times what takes an empty host off.
        time.sleep(4)
        self.assertEqual((self.web()["tries"], self.web()["state"], desk1.state), (2, "running", "on"))

    def test_3_a_service_that_fails_its_health_check_is_restarted(self) -> None:
        site = self.site
        job = site.out("root", "wattle run -d --service --cpus 0.25 -v /srv/wiki:/data --health-interval 1s "
                               f"--health-cmd 'test ! -e /tmp/ill' --health-retries 2 {IMAGE} "
                               "sh -c 'trap exit TERM; sleep 99 & wait'")
        until("it is healthy", lambda: site.ask("status", job)["tasks"][0]["health"] == "healthy")
        site.out("root", f"wattle exec {job} touch /tmp/ill")
        until("it is restarted", lambda: site.ask("status", job)["tasks"][0]["tries"] == 2)
        self.assertIn("failing its health check", site.out("root", f"wattle events --job {job}"))
        site.out("root", f"wattle cancel {job}")

    def test_4_a_runner_is_woken_for_a_job_and_paused_before_it_goes_off(self) -> None:
        site, gitlab = self.site, self.gitlab
        self.assertEqual(gitlab.paused, {12: True, 13: True})
        job = Job(["linux"])
        gitlab.jobs.append(job)
        site.play(self.example.steps["The runners"])
        name = site.ask("reserve")[0]["name"]
        runner, other = site.hosts[name], site.hosts[next(each for each in RUNNERS if each != name)]
        until("its runner is resumed", lambda: not gitlab.paused[RUNNERS[name]])
        job.runner = RUNNERS[name]
        site.out("root", "wattle reserve role=ci --release")
        veto = f"GitLab's runner {RUNNERS[name]} has a job"
        until("it objects", lambda: veto in site.out("root", f"wattle explain {name}"))
        self.assertTrue(runner.is_powered())
        self.assertFalse(other.is_powered())

        write("/etc/wattle/ci.toml",
              toml_with(Path("/etc/wattle/ci.toml").read_text(), {"interval": "1s", "hold": "3s"}))
        with subprocess.Popen(["wattle", "ci", "poll"], env=site.env, stdout=subprocess.DEVNULL) as poller:
            try:
                gitlab.jobs += [Job(["linux"]), Job(["linux"])]
                until("a second runner takes work", lambda: not any(gitlab.paused.values()))
                gitlab.jobs.clear()
                until("both are off", lambda: runner.state == other.state == "off", 180)
            finally:
                poller.terminate()
        self.assertEqual(gitlab.paused, {12: True, 13: True})
        self.assertEqual((self.web()["tries"], page_at("http://desk1:8080")), (2, "rows"))


if __name__ == "__main__":
    main()
