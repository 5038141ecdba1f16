"""What the commands say when a coordinator takes a request and gives no answer."""

import json
import socket
import tempfile
import threading
import unittest

from programs import run

CAUTION = "may yet take effect"
SILENCE = b""
REFUSAL = json.dumps({"error": {"what": "no room", "cause": "", "cure": "", "bad_input": False}}).encode()


def error_of(command: str, *answers: bytes) -> str:
    """Runs it against a socket that gives these answers, one to each connection."""
    with tempfile.TemporaryDirectory() as folder, socket.socket(socket.AF_UNIX) as listener:
        listener.bind(f"{folder}/socket")
        listener.listen()
        listener.settimeout(60)

        def serve() -> None:
            for answer in answers:
                with listener.accept()[0] as caller, caller.makefile("rb") as request:
                    request.readline()
                    caller.sendall(answer and answer + b"\n")

        server = threading.Thread(target=serve)
        server.start()
        done = run("wattle", "--socket", f"{folder}/socket", *command.split())
        server.join()
    return done.stderr


class ClientTest(unittest.TestCase):
    def test_a_change_may_yet_take_effect(self) -> None:
        for command in ("resume", "host drain node1", "policy set mode act", "run --detach image"):
            self.assertIn(CAUTION, error_of(command, SILENCE, REFUSAL), command)
        self.assertIn(CAUTION, error_of("exec 1 true", SILENCE))

    def test_a_change_that_was_refused_at_once_does_not(self) -> None:
        self.assertEqual(error_of("resume", REFUSAL), "wattle: no room\n")

    def test_a_question_has_no_effect(self) -> None:
        for command in ("hosts", "jobs", "status", "status 1", "events", "policy show", "history", "users"):
            self.assertTrue(error_of(command, SILENCE, REFUSAL).endswith("wattle: no room\n"), command)


if __name__ == "__main__":
    unittest.main()
