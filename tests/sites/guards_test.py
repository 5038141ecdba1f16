"""Remote keys, the ways from a job to root, secrets, and input past the limits."""

import json
import socket
import subprocess
import urllib.request
from pathlib import Path

from machines import IMAGE, Host, SiteTest, main, must, until, write

SECRET = "swordfish"
LINGER = f"{IMAGE} sh -c 'trap exit TERM; echo up; sleep 99 & wait'"


class Guards(SiteTest):
    host: Host

    @classmethod
    def setUpClass(cls) -> None:
        site = cls.open_site()
        site.add_accounts({"students": ["ada", "ben"]})
        write("/etc/wattle/coordinator.toml",
              "metrics = '127.0.0.1:9743'\n[access]\nsubmit_group = 'students'\n")
        site.start_coordinator()
        cls.host = Host(site, "head")
        cls.host.join("metrics = '127.0.0.1:9742'\n[allow]\nmounts = ['/srv/home']\n")
        until("it has joined", lambda: cls.host.state == "on")

    def key(self, name: str, *flags: str) -> str:
        must("wattle", "key", "add", name, f"/srv/{name}.key", *flags)
        return f"wattle --key /srv/{name}.key"

    def test_1_a_key_does_what_its_role_allows(self) -> None:
        site = self.site
        viewer, ada = self.key("wall"), self.key("laptop", "--role", "submit", "--user", "ada")
        operator = self.key("desk", "--role", "operate")
        self.assertEqual(site.out("root", f"{ada} run {IMAGE} id -u"), "61100")
        self.assertIn("key laptop", [event["actor"] for event in site.ask("events", "--job", "1")])
        self.assertIn("head", site.out("root", f"{viewer} hosts"))
        self.assertIn("belongs to ada", site.refusal("root", f"{viewer} logs 1"))
        self.assertIn("may not", site.refusal("root", f"{viewer} run {IMAGE} true"))
        self.assertIn("may not", site.refusal("root", f"{ada} run -u 0 {IMAGE} true"))
        for wattle in (viewer, ada):
            for command in ("host drain head", "panic", "key add mine /srv/mine.key", "key revoke desk"):
                self.assertIn("may not", site.refusal("root", f"{wattle} {command}"))
        site.out("root", f"{operator} host drain head && {operator} host resume head")
        self.assertIn("desk", site.ask("events", "--host", "head")[-1]["actor"])

    def test_2_revoking_a_key_cuts_its_connection(self) -> None:
        site, wattle = self.site, self.key("lost", "--role", "submit", "--user", "ada")
        job = site.out("ada", f"wattle run -d {LINGER}")
        with subprocess.Popen(["timeout", "60", *wattle.split(), "logs", "-f", job], stdout=subprocess.PIPE,
                              stderr=subprocess.STDOUT, text=True) as reader:
            assert reader.stdout is not None
            until("it reads", lambda: reader.stdout is not None and reader.stdout.readline() == "up\n")
            must("wattle", "key", "revoke", "lost")
            self.assertIn("refuses this key", reader.stdout.read())
        self.assertIn("refuses this key", site.refusal("root", f"{wattle} hosts"))
        site.out("ada", f"wattle cancel {job}")

    def test_3_rotation_ends_the_copies_of_a_key(self) -> None:
        site, wattle = self.site, self.key("old")
        site.out("root", "cd /srv; cp -p old.key copy.key; chown ada old.key; ln -s old.key link.key")
        site.out("root", "wattle --key /srv/link.key key rotate")
        site.out("ada", f"{wattle} hosts")
        self.assertIn("not the name of its file",
                      site.refusal("ada", "WATTLE_KEY=$(cat /srv/old.key) wattle hosts"))
        self.assertIn("refuses this key", site.refusal("root", "wattle --key /srv/copy.key hosts"))

    def test_4_no_mount_link_device_or_option_leads_to_root(self) -> None:
        site = self.site
        site.out("ben",
                 f"mkdir work; ln -s / root; ln -s {self.host.engine} engine; ln -s /srv/home/ada work/out")
        for flags, why in (("-v /:/in", "forbids"), ("-v /srv/home/../../etc:/in", '".."'),
                           ("-v ~/root:/in", "does not allow"),
                           ("-v ~/engine:/in", "does not allow"), ("-v ~/work:/in,suid", "cannot be passed"),
                           ("-v ~/work:/etc", "/etc/group"), ("--device /dev/mem", "forbids"),
                           ("-p 22:22", "forbids"),
                           ("-v /srv/home:/in -w /in/ada/made", "as root"),
                           ("-v ~/work:/in -w /in/typo", "as root"),
                           ("-v ~/work:/in -w /in/out/made", "as root"),
                           ("-v ~/work:/in -v ~/work:/in/made", "as root"),
                           ("--privileged", "--privileged"), ("--cap-add ALL", "--cap-add"),
                           ("--network host", "has no"),
                           ("-l wattle.agent=x", "own labels")):
            with self.subTest(flags):
                self.assertIn(why, site.refusal("ben", f"wattle run {flags} {IMAGE} true"))
        self.assertEqual(must("find", "/srv/home/ada", "/srv/home/ben", "-user", "root"), "")
        site.refusal("ben", "wattle run docker-archive:/etc/shadow true")

    def test_5_no_image_leads_to_root(self) -> None:
        site = self.site
        must("cp", "-a", self.host.lab / "engine/image", "/srv/image")
        must("chmod", "u+s", "/srv/image/bin/busybox")
        for name, groups in (("setuid", ""), ("groups", "61000:x:0:\n")):
            write("/srv/image/etc/group", groups)
            must("tar", "-C", "/srv/image", "-cf", "/srv/image.tar", ".")
            self.host.podman("import", "--change", "USER 0", "/srv/image.tar", f"localhost/{name}")
        status = site.out("ben", "wattle run localhost/setuid /bin/grep -E 'Uid|CapEff' /proc/self/status")
        self.assertEqual(status.split(), ["Uid:", *["61101"] * 4, "CapEff:", "0" * 16])
        self.assertIn("a group called 61000", site.refusal("ben", "wattle run localhost/groups /bin/id"))

    def test_6_no_secret_shows_in_ps_logs_or_metrics(self) -> None:
        site = self.site
        job = site.out("ada", f"KEY={SECRET} wattle run -d -e KEY {LINGER}")
        until("it runs", lambda: site.ask("status", job)["state"] == "running")
        self.assertEqual(site.out("ada", f"wattle exec {job} sh -c 'echo $KEY'"), SECRET)
        keys = [Path("/srv/desk.key"), next(Path("/var/lib").glob("*/coordinator.key"))]
        secrets = [SECRET, (self.host.etc / "token").read_text().strip()[-40:],
                   *(key.read_text().splitlines()[1] for key in keys)]
        shown = [must("ps", "-e", "-ww", "-o", "args"), *(log.read_text() for log in site.lab.glob("*.log")),
                 *(urllib.request.urlopen(f"http://127.0.0.1:{port}/metrics").read().decode()
                   for port in (9742, 9743)),
                 *(json.dumps(site.ask(*words.split()))
                   for words in ("events", "hosts", "key list", f"status {job}"))]
        self.assertEqual([secret for secret in secrets if any(secret in text for text in shown)], [])
        self.assertEqual({key.stat().st_mode & 0o777 for key in keys}, {0o600})
        site.out("ada", f"wattle cancel {job}")

    def answer_to(self, request: bytes) -> str:
        with socket.socket(socket.AF_UNIX) as connection:
            connection.connect("/run/wattle/control.sock")
            try:
                connection.sendall(request + b"\n")
            except ConnectionError:
                pass  # It has refused before the end.
            return connection.recv(65536).decode()

    def test_7_input_past_a_limit_is_refused_under_a_memory_cap(self) -> None:
        site, pid = self.site, self.site.call("lab_pid", "coordinator")
        must("prlimit", "--pid", pid, f"--data={300 << 20}")

        def submission(text: str) -> bytes:
            return json.dumps({"version": 1, "command": "job.submit", "request": "a", "text": text}).encode()

        for request, why in ((b" " * (500 << 20), "larger than 8MiB"),
                             (b"[" * 4_000_000, "nested too deeply"),
                             (b"[" + b"0," * 3_000_000 + b"0]", "too many parts"),
                             (submission("#" * 2_000_000), "1MiB"),
                             (submission("a = " + "[" * 500_000), "nest")):
            self.assertIn(why, self.answer_to(request))
        endless_nest = """(echo '{"format": "wattle-history", "version": 1, "a":'; yes [)"""
        endless_row = "(echo name,runtime; seq -f a,%g 9999; tr '\\0' 1 </dev/zero)"
        for source, command, why in (("yes", "submit -", "larger than"),
                                     (endless_row, "simulate -", "longer than"),
                                     (endless_nest, "simulate -", "nest")):
            self.assertIn(why,
                          site.refusal("ada", f"ulimit -d 200000; {source} 2>/dev/null | wattle {command}"))
        self.assertEqual(site.call("lab_pid", "coordinator"), pid)

    def test_8_a_flood_of_submissions_is_refused_for_that_user_alone(self) -> None:
        site = self.site
        must("wattle", "host", "drain", "head")
        write("/srv/flood.py", """if True:
            import json, socket, threading
            def flood(thread):
                for number in range(5000):
                    with socket.socket(socket.AF_UNIX) as each:
                        each.connect("/run/wattle/control.sock")
                        each.sendall(json.dumps({"version": 1, "command": "job.submit",
                                                 "request": f"{thread}-{number}",
                                                 "text": "[[task]]\\nimage = 'a'"}).encode() + b"\\n")
                        if b"error" in (answer := each.recv(999)):
                            return print(answer)
            for thread in range(32):
                threading.Thread(target=flood, args=[thread]).start()""")
        self.assertIn("more than 200 jobs a second", site.out("ben", "python3 /srv/flood.py"))
        site.out("ada", f"wattle run -d {IMAGE} true")


if __name__ == "__main__":
    main()
