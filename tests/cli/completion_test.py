"""Presses Tab in real shells, beside a real coordinator."""

import shutil
import socket
import unittest
from pathlib import Path

from programs import ROOT, cluster, on_terminal, run

# What is typed, and what its last word becomes. Each has just one way to go on.
CASES = {
    "sim": "simulate ",
    "host dr": "drain ",
    "help host te": "test-power ",
    "run --max": "--max-cpus ",
    "run --migrate ch": "checkpoint ",
    "host drain no": "node1 ",
    "--json explain ra": "rack2 ",
    "logs -f ": "1 ",
    "policy set power.id": "power.idle_time ",
    "policy set scaling wa": "water-fill ",
    "report --by la": "label=",
    "report --by=im": "--by=image ",
    "report --by=label=a --host r": "rack2 ",
    "compare generate:la": "generate:large ",
    "compare x --scaling none,qm": "none,qmix ",
    "simulate x --set mode=ad": "mode=advise ",
    "simulate x --set slot=": "slot=30s ",
    "submit re": "render.toml ",
    "doctor --config=re": "--config=render.toml ",
    "audit --sysfs sy": "sys/",
    "cancel re": "re",
    "run image ls --max": "--max",
    "--socket /nonexistent host drain no": "no",
    "--key /nonexistent host drain no": "no",
}


def words_for(*words: str) -> list[str]:
    return [line.split("\t")[0] for line in run("wattle", "__complete", *words).stdout.splitlines()[1:]]


class CompletionTest(unittest.TestCase):
    folder: Path

    @classmethod
    def setUpClass(cls) -> None:
        cls.folder = cls.enterClassContext(cluster())
        (cls.folder / "render.toml").touch()
        (cls.folder / "sys").mkdir()

    def tearDown(self) -> None:
        self.assertFalse((self.folder / "ran").exists(), "a job's name was evaluated")

    def needs(self, shell: str) -> None:
        if not shutil.which(shell):
            print(f"SKIPPED: completion in {shell}, which is not installed")
            self.skipTest(shell)

    def press_tab(self, shell: list[str], setup: str, before: str = "") -> None:
        """After each Tab, types a mark, and turns the line into one that writes itself down."""
        self.needs(shell[0])
        keys = "".join(f"{before}wattle {typed}\t@\x01echo \x05 >>lines\n" for typed in CASES)
        shown = on_terminal(["env", f"HOME={self.folder}", *shell], f"{setup}\n{keys}exit\n", self.folder)
        lines = self.folder / "lines"
        self.assertTrue(lines.exists(), shown)
        wanted = [f"{before}wattle {typed[:typed.rfind(' ') + 1]}{word}@" for typed, word in CASES.items()]
        got = lines.read_text().splitlines()
        lines.unlink()
        self.assertEqual("\n".join(got), "\n".join(wanted))

    def test_bash(self) -> None:
        self.press_tab(["bash", "--norc"], "source <(wattle completion bash)")

    def test_bash_after_another_command(self) -> None:
        helpers = "/usr/share/bash-completion/bash_completion"
        if not Path(helpers).exists():
            print("SKIPPED: completion after sudo, since bash-completion is not installed")
            self.skipTest(helpers)
        self.press_tab(["bash", "--norc"], f"source {helpers}; source <(wattle completion bash)", "nice ")

    def test_zsh_from_its_path(self) -> None:
        self.press_tab(["zsh", "-fo", "emacs"],
                       f"fpath+=('{ROOT}/packaging/completions'); autoload compinit; compinit -uD")

    def test_zsh_sourced(self) -> None:
        self.press_tab(["zsh", "-fo", "emacs"],
                       "autoload compinit; compinit -uD; source <(wattle completion zsh)")

    def test_fish(self) -> None:
        self.needs("fish")
        script = "wattle completion fish | source; for line in $argv; complete -C $line; echo @; end"
        done = run("env", f"HOME={self.folder}", "fish", "--no-config", "-c", script,
                   *(f"wattle {typed}" for typed in CASES), folder=self.folder)
        self.assertEqual(done.stderr, "")
        for (typed, word), answer in zip(CASES.items(), done.stdout.split("@\n")[:-1], strict=True):
            offered = [line.split("\t")[0] for line in answer.splitlines()]
            self.assertEqual(offered, [] if typed.endswith(word) else [word.strip()], typed)

    def test_each_fixed_choice_is_one_that_the_command_takes(self) -> None:
        # Each of these fails later on, and blames the flag only for a wrong value.
        for command in ("run --cpus x --migrate", "check /nonexistent --as", "report --by",
                        "audit --sysfs /nonexistent --by", "report --carbon-method"):
            *before, flag = command.split()
            after = ["image"] if flag == "--migrate" else []
            choices = words_for(*before, flag, "")
            self.assertGreater(len(choices), 1)
            for choice in [*choices, "nonsense"]:
                error = run("wattle", *before, flag, choice.replace("=", "=a"), *after).stderr
                self.assertEqual(flag in error, choice == "nonsense", (command, choice, error))

    def test_each_setting_takes_the_values_that_are_offered(self) -> None:
        keys = words_for("policy", "set", "")
        self.assertEqual(len(keys), len(run("wattle", "policy", "show").stdout.splitlines()) - 1)
        for key in keys[:6]:
            for value in words_for("policy", "set", key, ""):
                self.assertEqual(run("wattle", "policy", "set", key, value).returncode, 0, (key, value))

    def test_a_coordinator_that_hangs_is_given_up_in_silence(self) -> None:
        with socket.socket(socket.AF_UNIX) as hung:
            hung.bind(str(self.folder / "hung"))
            hung.listen()
            done = run("timeout", "10", "wattle", "__complete", f"--socket={self.folder}/hung", "explain", "")
        self.assertEqual((done.returncode, done.stdout, done.stderr), (0, "words\n", ""))


if __name__ == "__main__":
    unittest.main()
