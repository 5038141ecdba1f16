"""A site of test hosts, each with its own network, Podman, SSH server and BMC, and with real accounts.

All of it lives in namespaces of the test's own, over copies of /etc and empty folders for /run, /srv and
/var/lib. So the docs' paths, names and ports can be used as they stand, and this machine sees none of them.
"""

import json
import os
import shutil
import signal
import subprocess
import sys
import tempfile
import time
import tomllib
import unittest
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

from example import Step

ROOT = Path(__file__).resolve().parents[2]
BIN = Path(os.environ.get("WATTLE_BIN", ROOT / "build/bin"))
IMAGE = "localhost/wattle-demo"
HEAD = "192.0.2.1"
# Real hosts keep the defaults, which are minutes.
POLICIES = {"slot": "500ms", "hosts.heartbeat": "500ms", "power.idle_time": "1s", "power.min_on": "1s",
            "power.min_off": "500ms", "power.max_cycles_per_day": "100", "placement.slack": "0",
            "idle": "off-after"}
Table = dict[str, Any]
LEDGER_CONFIG = "[allow]\nmounts = ['/srv/ledger']\n"


def main() -> None:
    """Runs the calling file's tests, in namespaces of their own."""
    if os.environ.get("WATTLE_SITE_INSIDE"):
        signal.signal(signal.SIGTERM, signal.default_int_handler)
        unittest.main()
    needs = ("lab_check && lab_check_bmc && lab_need dropbear:dropbear-bin ssh:openssh-client ip:iproute2 "
             "docker-registry:docker-registry docker-compose:docker-compose iptables:iptables && "
             "unshare --net iptables -t nat -A POSTROUTING -j MASQUERADE")
    able = subprocess.run(["bash", "-c", f'source "$1" && {needs}', "-", ROOT / "scripts/lib/lab.sh"],
                          capture_output=True, text=True)
    if able.returncode != 0:
        print(f"SKIPPED: {Path(sys.argv[0]).name}: {able.stderr.strip()}")
        sys.exit(77)
    os.environ["WATTLE_SITE_INSIDE"] = "1"
    os.execvp("unshare", ["unshare", "--mount", "--net", "--uts", sys.executable, "-B", *sys.argv])


def must(*words: str | Path) -> str:
    done = subprocess.run(words, stdin=subprocess.DEVNULL, capture_output=True, text=True, timeout=180)
    assert done.returncode == 0, f"{words}\n{done.stdout}{done.stderr}"
    return done.stdout.strip()


def until(what: str, condition: Callable[[], object], seconds: float = 90) -> None:
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, f"in vain: waited until {what}"
        time.sleep(0.1)


def write(path: str | Path, text: str, mode: int = 0o644, owner: str = "root") -> None:
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_text(text, encoding="utf-8")
    Path(path).chmod(mode)
    shutil.chown(path, owner)


def append(path: str, line: str) -> None:
    with open(path, "a", encoding="utf-8") as file:
        print(line, file=file)


def toml_with(text: str, changes: Table) -> str:
    def spelled(value: Any) -> str:
        if isinstance(value, dict):
            return "{" + ", ".join(f"{key} = {spelled(each)}" for key, each in value.items()) + "}"
        return f"[{', '.join(map(spelled, value))}]" if isinstance(value, list) else json.dumps(value)

    table = tomllib.loads(text)
    for key, change in changes.items():
        table[key] = table.get(key, {}) | change if isinstance(change, dict) else change
    return "".join(f"{key} = {spelled(value)}\n" for key, value in table.items())


class Host:
    """Its /etc/wattle is `self.etc`. The one called head is the test's own machine, and stays on."""

    def __init__(self, site: "Site", name: str) -> None:
        self.site, self.name = site, name
        self.lab = site.lab / f"{name}.lab"
        self.address = HEAD if name == "head" else f"192.0.2.{10 + len(site.hosts)}"
        self.etc = Path("/etc/wattle") if name == "head" else site.lab / f"{name}.etc"
        self.inside: list[str] = []
        self.state_dir = Path(f"/srv/state/{name}")
        self.pid_file = site.lab / f"{name}.agent"
        must("sh", "-ec",
             f"mkdir -p {self.state_dir}; mount -t tmpfs -o size=64m,mode=700 none {self.state_dir}")
        self.etc.mkdir(exist_ok=True)
        site.hosts[name] = self
        if name != "head":
            self.make_machine()
        self.engine = self.run(site.script, "lab_engine_start", self.lab)

    def make_machine(self) -> None:
        append("/etc/hosts", f"{self.address} {self.name}")
        self.site.start(f"{self.name}-machine", "unshare", "--mount", "--net", "--uts", "sleep", "infinity")
        pid = self.site.call("lab_pid", f"{self.name}-machine")
        until("its namespaces are made", lambda: Path(f"/proc/{pid}/comm").read_text() == "sleep\n")
        self.inside = ["nsenter", "--target", pid, "--mount", "--net", "--uts"]
        must("ip", "link", "add", self.name, "master", "lan", "up", "type", "veth", "peer", "eth0", "netns",
             pid)
        self.run("sh", "-ec", f"""hostname {self.name}; mount --bind {self.etc} /etc/wattle
            for folder in /run /var/lib /var/log; do mount -t tmpfs -o mode=755 none $folder; done
            ip link set lo up; ip address add {self.address}/24 dev eth0; ip link set eth0 up""")

    def run(self, *words: str | Path) -> str:
        return must(*self.inside, *words)

    def podman(self, *words: str | Path) -> str:
        return self.run(self.site.script, "lab_podman", self.lab, *words)

    def join(self, config: str, changes: Table | None = None, env: Iterable[str] = ()) -> None:
        """Boots it with the docs' configuration, and what a share of one machine needs."""
        site, switched = self.site, self.name != "head"
        boot = site.lab / f"{self.name}.boot"
        write(boot, f"""#!/bin/bash
            trap 'kill $(jobs -p); wait; exit' TERM
            dropbear -F -E -s -r {site.lab}/host.key -p {self.address}:22 &
            (trap 'kill $!; wait; exit' TERM
            while :; do
                env {' '.join(env)} wattle-agent --state-dir {self.state_dir} &
                echo $! >{self.pid_file}; wait; sleep 0.5
            done) &
            wait""", 0o755)
        flags = []
        if switched:
            port = site.call("lab_bmc_start", self.name, *self.inside, boot)
            flags = ["--ipmi", f"127.0.0.1:{port}", "--ipmi-user", "wattle", "--allow-power-off",
                     "--ipmi-password-file", f"{site.lab}/{self.name}.password"]
            down = [str(site.script), "lab_signal", str(site.lab), self.name, "TERM"]
            config = toml_with(config, {"power": {"shutdown": "command", "shutdown_command": down}})
        write(self.etc / "token", must("wattle", "host", "add", self.name, *flags), 0o600)
        config = toml_with(config, {
            "cluster": {"token_file": "token"}, "engine": {"socket": self.engine}, "ebpf": False,
            "meter": {"source": "model"},
            "host": {"cores": 2, "memory": "8GiB", "cgroup_parent": site.call("lab_cgroup", self.name)}})
        write(self.etc / "agent.toml", toml_with(config, changes or {}))
        site.start(self.name, *self.inside, boot)

    @property
    def state(self) -> str:
        return str(next(host["state"] for host in self.site.ask("hosts") if host["name"] == self.name))

    def agent_pid(self) -> int | None:
        try:
            pid = int(self.pid_file.read_text())
            return pid if bytes(self.state_dir) in Path(f"/proc/{pid}/cmdline").read_bytes() else None
        except (OSError, ValueError):
            return None

    def is_powered(self) -> bool:
        return self.site.call("lab_power", self.name, "status").endswith("on")


class Site:
    def __init__(self) -> None:
        self.lab = Path(tempfile.mkdtemp(prefix="wattle-site-", dir="/tmp"))
        self.lab.chmod(0o755)
        self.hosts: dict[str, Host] = {}
        self.has_failed = True
        self.bin = self.lab / "bin"
        self.script = self.bin / "lab.sh"
        self.bin.mkdir()
        for file in (*(BIN / name for name in ("wattle", "wattle-agent", "wattle-coordinator")),
                     BIN / "../tests/sensors/libnvidia-ml.so.1", ROOT / "scripts/lib/lab.sh",
                     ROOT / "scripts/lib/burn.c"):
            shutil.copy(file, self.bin)
        self.call("lab_open")
        must("sh", "-ec", f"""cp -a /etc {self.lab}/etc; mount --bind {self.lab}/etc /etc; hostname head
            rm -rf /etc/wattle /etc/cdi; mkdir /etc/wattle
            for folder in /run /srv /var/lib; do mount -t tmpfs -o mode=755 none $folder; done
            mkdir /srv/home; mount -t tmpfs -o mode=755 none /srv/home; mkdir -p /srv/home/root
            ip link set lo up; ip link add lan up type bridge; ip address add {HEAD}/24 dev lan
            dropbearkey -t ed25519 -f {self.lab}/host.key""")
        write("/etc/hosts", f"127.0.0.1 localhost\n{HEAD} head registry.example gitlab.example\n")
        Path("/srv/ledger").mkdir(mode=0o777)
        self.env = {"PATH": f"{self.bin}:/usr/sbin:/usr/bin:/sbin:/bin"}
        os.environ.clear()
        os.environ.update(self.env, HOME="/srv/home/root")
        os.chdir("/")

    def close(self) -> None:
        for host in self.hosts.values():
            subprocess.run([self.script, "lab_stop", self.lab, host.name])
            subprocess.run([*host.inside, self.script, "lab_podman", host.lab, "rm", "-aft0"],
                           capture_output=True)
        if self.has_failed:
            subprocess.run(["tail", "-n", "25", *self.lab.glob("*.log")])
        must("umount", "--lazy", "/etc")
        must(ROOT / "scripts/lib/lab.sh", "lab_teardown", self.lab)

    def call(self, function: str, *words: str | Path) -> str:
        return must(self.script, function, self.lab, *words)

    def start(self, name: str, *command: str | Path) -> None:
        self.call("lab_start", name, *command)

    def add_accounts(self, groups: dict[str, list[str]]) -> None:
        for gid, (group, members) in enumerate(groups.items(), 61_000):
            append("/etc/group", f"{group}:x:{gid}:{','.join(members)}")
        for uid, user in enumerate(sorted({user for members in groups.values() for user in members}), 61_100):
            append("/etc/group", f"{user}:x:{uid}:")
            append("/etc/passwd", f"{user}:*:{uid}:{uid}::/srv/home/{user}:/bin/sh")
            must("install", "-d", "-m", "700", "-o", user, "-g", user, f"/srv/home/{user}")

    def start_registry(self, password: str = "") -> None:
        auth = ""
        if password:
            hashed = must("perl", "-e", "print crypt($ARGV[0], '$2y$04$' . 'a' x 21 . 'u')", password)
            write(self.lab / "htpasswd", f"lab:{hashed}\n")
            auth = f"auth: {{htpasswd: {{realm: lab, path: {self.lab}/htpasswd}}}}"
        write(self.lab / "registry.yml",
              f"version: 0.1\nlog: {{level: error, accesslog: {{disabled: true}}}}\n"
              f"storage: {{inmemory: {{}}}}\nhttp: {{addr: '{HEAD}:80'}}\n{auth}\n")
        self.start("registry", "docker-registry", "serve", self.lab / "registry.yml")
        write("/etc/containers/registries.conf.d/lab.conf",
              '[[registry]]\nlocation = "registry.example"\ninsecure = true\n')

    def start_coordinator(self, program: str | Path = "wattle-coordinator") -> None:
        self.start("coordinator", program, "--listen", f"{HEAD}:7420")
        until("the coordinator answers", lambda: self.shell("root", "wattle status")[0] == 0)
        for key, value in POLICIES.items():
            must("wattle", "policy", "set", key, value)

    def prove_power(self) -> None:
        until("all hosts have joined", lambda: all(host["state"] == "on" for host in self.ask("hosts")))
        names = [name for name in self.hosts if name != "head"]
        tests = [subprocess.Popen(["wattle", "host", "test-power", name], stdout=subprocess.DEVNULL,
                                  stderr=subprocess.DEVNULL) for name in names]
        assert not any(test.wait(120) for test in tests), must("wattle", "hosts")
        until("all hosts are off", lambda: all(self.hosts[name].state == "off" for name in names))

    def shell(self, user: str, command: str) -> tuple[int, str]:
        """Its exit code, and all that it prints."""
        home = f"/srv/home/{user}"
        done = subprocess.run(["setpriv", "--reuid", user, "--regid", user, "--init-groups", "sh", "-c",
                               command],
                              cwd=home, env=self.env | {"HOME": home}, stdin=subprocess.DEVNULL,
                              stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, timeout=180)
        return done.returncode, done.stdout

    def out(self, user: str, command: str) -> str:
        code, output = self.shell(user, command)
        assert code == 0, f"{command}\n{output}"
        return output.strip()

    def refusal(self, user: str, command: str) -> str:
        code, output = self.shell(user, command)
        assert code != 0, f"{command}\n{output}"
        return output

    def ask(self, *words: str) -> Any:
        return json.loads(must("wattle", *words, "--json"))

    def play(self, steps: list[Step]) -> None:
        for step in steps:
            step.check(*self.shell(step.user, step.command))


def ledger_job(name: str, seconds: float = 0) -> str:
    """The arguments of a job that leaves a line each time that it starts."""
    script = f"echo >>/l/{name}; sleep {seconds}; echo {name}"
    return f"--cpus 0.2 -m 32m -v /srv/ledger:/l {IMAGE} sh -c '{script}'"


def starts_of(name: str) -> int:
    file = Path("/srv/ledger") / name
    return file.stat().st_size if file.exists() else 0


class SiteTest(unittest.TestCase):
    """Its tests share one site, and run in the order of their names."""

    site: Site

    @classmethod
    def open_site(cls) -> Site:
        cls.site = Site()
        cls.addClassCleanup(cls.site.close)
        return cls.site

    def run(self, result: unittest.TestResult | None = None) -> unittest.TestResult | None:
        outcome = super().run(result)
        self.site.has_failed = outcome is None or not outcome.wasSuccessful()
        return outcome
