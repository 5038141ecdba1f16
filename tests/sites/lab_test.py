"""docs/example-lab.md, and what its students can and cannot do to each other."""

import json
import os
import pty
import pwd
import subprocess
from pathlib import Path

from example import Example
from machines import IMAGE, Host, SiteTest, append, main, must, until, write

COURSE = "registry.example/course:1"
GPUS = [f"GPU-{index:08}-aaaa" for index in range(3)]


class Lab(SiteTest):
    example = Example("example-lab.md")

    @classmethod
    def setUpClass(cls) -> None:
        site = cls.open_site()
        site.add_accounts({"students": ["ada", "ben"], "tutors": ["tutor"], "thesis": ["ada"]})
        for path, text in cls.example.files_on("head").items():
            write(path, text)
        site.start_registry("hunter2")
        site.start_coordinator()
        config = cls.example.files_on("each host")["/etc/wattle/agent.toml"]
        for name in ("node1", "node2", "node3"):
            host = Host(site, name)
            host.podman("login", "--authfile", "/etc/wattle/registry.json", "-ulab", "-phunter2",
                        "registry.example")
            if name == "node3":
                meter = {"source": "command", "command": ["echo", "500"]}
                host.join(config, {"host": {"gpus": ["0", "1"]}, "meter": meter}, cls.give_gpus(host))
            else:
                host.join(config, {"host": {"labels": {"room": "b"}}})
        site.hosts["node1"].podman("push", "--authfile", "/etc/wattle/registry.json", IMAGE, COURSE)
        cls.furnish_homes()
        site.prove_power()

    @classmethod
    def give_gpus(cls, host: Host) -> list[str]:
        host.run("sh", "-ec", "mount -t tmpfs none /proc/driver; mkdir /proc/driver/nvidia;"
                              "touch /proc/driver/nvidia/version")
        nodes = [{"path": f"/dev/nvidia{index}", "type": "c", "major": 1, "minor": 3} for index in range(3)]
        devices = [{"name": gpu, "containerEdits": {"deviceNodes": [node]}} for gpu, node in zip(GPUS, nodes)]
        spec = {"cdiVersion": "0.5.0", "kind": "nvidia.com/gpu", "devices": devices}
        write("/etc/cdi/nvidia.json", json.dumps(spec))
        Path("/srv/busy").mkdir()
        return [f"LD_LIBRARY_PATH={cls.site.bin}", "FAKE_NVML_BUSY=/srv/busy"]

    @classmethod
    def furnish_homes(cls) -> None:
        thesis = Path("/srv/home/ada/thesis")
        write(thesis / "prepare.sh", "#!/bin/sh\nsleep 1; echo data >data\n", 0o755)
        write(thesis / "train.sh", "#!/bin/sh\nset -e; dd if=/dev/zero of=/dev/shm/x bs=1M count=100\n"
              "sleep 1; echo $(cat data) $RATE $(ls /dev/nvidia*) >model-$WATTLE_INDEX\n", 0o755)
        write(thesis / "train.env", "\ufeff# as Notepad saves it\r\nRATE=0.1\r\n")
        must("chown", "-R", "ada:ada", thesis)
        cls.site.out("ben", "mkdir .ssh && ssh-keygen -qt ed25519 -N '' -f .ssh/id_ed25519 &&"
                            "cp .ssh/id_ed25519.pub .ssh/authorized_keys")
        key = must("dropbearkey", "-y", "-f", cls.site.lab / "host.key").splitlines()[1]
        append("/etc/ssh/ssh_known_hosts", f"node* {key}")

    def running(self, user: str, flags: str) -> str:
        job = self.site.out(user, f"wattle run -d {flags}")
        until("it runs", lambda: self.site.ask("status", job)["state"] == "running")
        return job

    def test_1_the_students_day(self) -> None:
        site, steps = self.site, self.example.steps["A student's day"]
        site.play(steps[:-1])
        self.assertEqual(Path("/srv/home/ada/thesis/model-4").read_text(), "data 0.1 /dev/nvidia0\n")
        self.assertNotIn("node3", site.ask("status", "1")["hosts"])
        trained = site.ask("status", "2")
        spans = sorted((task["started"], task["ended"]) for task in trained["tasks"])
        self.assertTrue(all(one[1] <= other[0] for one, other in zip(spans, spans[1:])), spans)
        self.assertGreater(trained["gpu_joules"], 300)
        self.assertAlmostEqual(site.ask("users")["users"][0]["gpu_joules"], trained["gpu_joules"])

        until("node2 is off", lambda: site.hosts["node2"].state == "off")
        self.assertFalse(site.hosts["node2"].is_powered())
        site.play(steps[-1:])
        self.assertIn("ben has reserved it", site.out("ben", "wattle explain node2"))
        self.assertIn("the cap of 1 reserved host(s)", site.refusal("ben", "wattle reserve node1"))
        site.play(self.example.steps["Before a class"])
        self.assertEqual(site.ask("reserve"), [])

    def test_2_a_lease_ends_by_itself_but_not_under_a_connection(self) -> None:
        site = self.site
        proxy = "-o 'ProxyCommand wattle reserve %h --for 1s --connect %p'"
        self.assertIn("still here", site.out("ben", f"ssh {proxy} node2 'sleep 4; echo still here'"))
        events = [event["kind"] for event in site.ask("events", "--host", "node2")]
        self.assertNotIn("host.off", events[len(events) - events[::-1].index("host.reserved"):])
        until("node2 is off", lambda: not site.hosts["node2"].is_powered())
        # The other tests need no boots.
        for name in site.hosts:
            site.out("tutor", f"wattle reserve {name} --wait")

    def test_3_nobody_cancels_reads_or_enters_anothers_job(self) -> None:
        site = self.site
        job = self.running("ada",
                           f"-e KEY=swordfish {COURSE} sh -c 'trap exit TERM; echo $KEY; sleep 99 & wait'")
        for command in (f"cancel {job}", f"logs {job}", f"status --env {job}", f"exec {job} env"):
            self.assertIn("belongs to ada", site.refusal("ben", f"wattle {command}"))
        for command in (f"status {job}", "jobs", "events", f"explain {job}", "history"):
            self.assertNotIn("swordfish", site.out("ben", f"wattle {command} --json"))
        for user in ("ada", "tutor"):
            self.assertEqual(site.out(user, f"wattle logs {job}"), "swordfish")
            self.assertEqual(site.out(user, f"wattle status --env {job}"), "KEY=swordfish")
        site.out("ada", f"wattle cancel {job}")

    def test_4_a_job_has_its_submitters_rights_and_no_more(self) -> None:
        site, ada = self.site, pwd.getpwnam("ada").pw_uid
        status = site.out("ada",
                          f"wattle run {COURSE} grep -E 'Uid|Groups|CapBnd|NoNewPrivs' /proc/self/status")
        self.assertEqual(status.split(), ["Uid:", *[str(ada)] * 4, "Groups:", "61000", "61002", str(ada),
                                          "CapBnd:", "0" * 16, "NoNewPrivs:", "1"])
        for user in ("ada", ada, "root", 0, "ben:root", f"{ada + 1}:0", f"0{ada}"):
            self.assertIn("may not run a task as", site.refusal("ben", f"wattle run -u {user} {COURSE} id"))
        self.assertIn("may not raise", site.refusal("ben", f"wattle run --priority 1 {COURSE} id"))
        site.out("ben", "ln -s /srv/home/ada/thesis near; ln -s /etc far")
        for source, why in (("/srv/home/ada/thesis", "closed to ben"), ("~/near", "closed to ben"),
                            ("~/far", "does not allow"), ("~/absent", "does not exist"),
                            ("/srv/home/ada", "Permission denied")):
            self.assertIn(why, site.refusal("ben", f"wattle run -v {source}:/in {COURSE} ls /in"))
        self.assertFalse(Path("/srv/home/ben/absent").exists())
        self.assertEqual(site.out("tutor", f"wattle run -u 0 {COURSE} id -u"), "0")

    def test_5_one_who_floods_the_queue_does_not_starve_another(self) -> None:
        site = self.site
        flood = self.running("ada", f"--array 2000 {COURSE} sleep 3")
        until("the lab is full", lambda: sum(host["cores_claimed"] for host in site.ask("hosts")) == 6)
        before = site.ask("status", flood)["tasks_done"]
        self.assertIn("mine", site.out("ben", f"wattle run {COURSE} echo mine"))
        self.assertLess(site.ask("status", flood)["tasks_done"] - before, 20)
        site.shell("ada", f"wattle cancel {flood}; wattle wait {flood}")

    def test_6_a_gpu_in_outside_use_is_skipped_and_a_cap_is_named(self) -> None:
        site = self.site
        Path("/srv/busy/0").touch()
        until("it is seen", lambda: site.ask("hosts")[2]["gpus_in_outside_use"] == 1)
        first = self.running("ada", f"--gpus 1 {COURSE} sh -c 'until test -e /tmp/end; do sleep 0.1; done'")
        self.assertEqual(site.out("ada", f"wattle exec {first} sh -c 'ls /dev/nvidia*'"), "/dev/nvidia1")
        second = site.out("ada", f"wattle run -d --gpus 1 {COURSE} true")
        self.assertIn("the cap of 1 GPU(s) on the user ada", site.out("ada", f"wattle explain {second}"))
        site.shell("ada", f"wattle exec {first} touch /tmp/end")
        site.out("ada", f"wattle wait {first} {second}")

    def test_7_exec_carries_bytes_codes_and_a_terminal(self) -> None:
        site = self.site
        job = self.running("ben", f"-w /tmp {COURSE} sh -c 'trap exit TERM; sleep 99 & wait'")
        site.out("ben",
                 f"head -c 3000000 /dev/urandom >in && wattle exec -i {job} cat <in >out && cmp in out")
        self.assertEqual(site.shell("ben", f"wattle exec {job} sh -c 'pwd >&2; exit 7' >/dev/null"),
                         (7, "/tmp\n"))
        self.assertIn("absent", site.refusal("ben", f"wattle exec {job} absent"))
        ours, theirs = pty.openpty()
        must("stty", "-F", os.ttyname(theirs), "rows", "31", "columns", "99")
        with subprocess.Popen(["timeout", "60", "wattle", "exec", "-it", job, "sh"], stdin=theirs,
                              stdout=theirs) as shell:
            os.write(ours, b"until busybox stty size | grep '^31 99'; do sleep 0.1; done; exit 3\n")
            self.assertEqual(shell.wait(), 3)
        self.assertIn(" icanon", must("stty", "-aF", os.ttyname(theirs)))
        site.out("ben", f"wattle cancel {job}")

    def test_8_failures_are_named(self) -> None:
        site = self.site
        self.assertIn("ran out of memory", site.refusal("ben", f"wattle run -m 16m {COURSE} tail /dev/zero"))
        self.assertIn("push it to a registry", site.refusal("ben", "wattle run localhost/nowhere true"))
        node2 = site.hosts["node2"]
        node2.podman("tag", IMAGE, "localhost/only-here")
        node2.podman("import", "--arch", "s390x", node2.lab / "engine/image.tar", "localhost/mainframe")
        for _ in range(2):
            job = json.loads(site.out("ben", "wattle run --json localhost/only-here true 2>/dev/null"))
            self.assertEqual((job["hosts"], job["tasks"][0]["tries"]), (["node2"], 1))
        self.assertIn("is made for s390x", site.refusal("ben", "wattle run localhost/mainframe /bin/true"))


if __name__ == "__main__":
    main()
