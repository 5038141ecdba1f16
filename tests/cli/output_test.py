"""What the commands do in a pipe, on a dumb terminal and on a full disk."""

import os
import signal
import socket
import subprocess
import unittest

from programs import cluster, is_built, on_terminal, run

# This host is only read, by the model, and no engine is asked.
LOCAL = "--source model --engine /nonexistent --config /dev/null"
SLOW = "wattle compare generate:large --seeds 1000 --threads 1".split()
ENDING = [
    "wattle --help", "wattle --version", "wattle help run", "wattle completion zsh", "wattle jobs",
    "wattle hosts --json", "wattle status 1", "wattle explain node1", "wattle events", "wattle policy show",
    "wattle host add node1", "wattle run --detach image", "wattle history", "wattle report",
    "wattle check --as agent /dev/null", "wattle generate small", "wattle simulate generate:small",
    f"wattle audit --duration 100ms {LOCAL}", f"wattle top --count 1 --interval 200ms {LOCAL}",
    "wattle top --cluster --count 1", "wattle report --json", "wattle simulate --faults --json",
]
ENDLESS = ["wattle events --follow", f"wattle top --interval 200ms {LOCAL}", "wattle top --cluster --json"]


class OutputTest(unittest.TestCase):
    ending = ENDING

    @classmethod
    def setUpClass(cls) -> None:
        cls.enterClassContext(cluster())
        if is_built("wattle-train"):
            cls.ending = [*ENDING, "wattle-train --help"]

    def into(self, fd: int, commands: list[str]) -> list[tuple[str, int, str]]:
        """Runs them all at once, with SIGPIPE ignored, as Python and systemd leave it."""
        running = [subprocess.Popen(["timeout", "60", *command.split()], stdout=fd, stderr=subprocess.PIPE,
                                    text=True, restore_signals=False) for command in commands]
        os.close(fd)
        errors = [each.communicate()[1] for each in running]
        return list(zip(commands, (each.returncode for each in running), errors))

    def test_a_pipe_gets_no_escape_codes_and_no_progress(self) -> None:
        for command in self.ending:
            done = run(*command.split())
            self.assertEqual(done.returncode, 0, (command, done.stderr))
            self.assertNotRegex(done.stdout + done.stderr, "[\x1b\r]", command)
        self.assertEqual(run("timeout", "0.7", *SLOW).stderr, "")

    def test_a_reader_that_leaves_ends_it_quietly(self) -> None:
        reader, writer = os.pipe()
        os.close(reader)
        for command, code, error in self.into(writer, self.ending + ENDLESS):
            self.assertIn(code, (0, -signal.SIGPIPE), command)
            self.assertNotRegex(error, "cannot|pipe", command)

    def test_a_full_disk_is_a_failure(self) -> None:
        for command, code, error in self.into(os.open("/dev/full", os.O_WRONLY), self.ending + ENDLESS):
            self.assertEqual(code, 1, command)
            self.assertRegex(error, "cannot (write|print)", command)

    def test_standard_input_may_be_a_socket(self) -> None:
        for command, expected in (("check", "a valid job file"), ("submit", "^[0-9]+$")):
            ours, theirs = socket.socketpair()
            with ours, theirs:
                ours.sendall(b'name = "fed"\n[[task]]\nimage = "image"\n')
                ours.shutdown(socket.SHUT_WR)
                done = subprocess.run(["wattle", command, "-"], stdin=theirs.fileno(), capture_output=True,
                                      text=True, timeout=60)
            self.assertRegex(done.stdout, expected, done.stderr)

    def test_progress_is_drawn_only_where_it_can_be_wiped_and_has_no_colour(self) -> None:
        drawn = on_terminal(SLOW, until="\x1b[K")
        self.assertIn("%  ", drawn)
        self.assertIn("\x1b[K", drawn)
        self.assertNotRegex(drawn, "\x1b\\[[0-9;]*m")
        self.assertEqual(on_terminal(["env", "TERM=dumb", "timeout", "0.7", *SLOW]), "")

    def test_top_prints_frames_on_a_dumb_terminal(self) -> None:
        shown = on_terminal(["env", "TERM=dumb", "wattle", "top", "--cluster"], until="node1")
        self.assertIn("node1", shown)
        self.assertNotIn("\x1b", shown)


if __name__ == "__main__":
    unittest.main()
