"""Runs the simulator, the trainer and the referee, and keeps what they said."""

import hashlib
import json
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any

Run = dict[str, float]
Test = dict[str, dict[str, Any]]
Words = Sequence[str | Path]


def output_of(command: Words) -> bytes:
    return subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout


class Runner:
    """Results are kept by the programs' hash, so that a stopped benchmark goes on where it was."""

    def __init__(self, programs: Path, scratch: Path, referee: Path = Path()) -> None:
        self.wattle = programs / "wattle"
        self.trainer = programs / "wattle-train"
        self.referee = referee
        both = self.wattle.read_bytes() + self.trainer.read_bytes()
        self.scratch = scratch / hashlib.sha256(both).hexdigest()[:16]
        self.scratch.mkdir(parents=True, exist_ok=True)

    def untrained(self) -> Path:
        path = self.scratch / "untrained.safetensors"
        if not path.exists():
            # The first update comes after the second episode.
            output_of([self.trainer, "qmix", "--episodes", "1", "--output", path])
        return path

    def file_of(self, text: str, suffix: str) -> Path:
        path = self.place_of(text).with_suffix(suffix)
        keep(path, text.encode())
        return path

    def place_of(self, key: object) -> Path:
        return self.scratch / hashlib.sha256(repr(key).encode()).hexdigest()

    def train(self, words: Words) -> tuple[Test, float]:
        """Gives the test of the new model, and the seconds that the command took."""
        path = self.place_of(list(map(str, words)))
        if not path.exists():
            begun = time.monotonic()
            model = path.with_suffix(".model")
            summary = json.loads(output_of([self.trainer, *words, "--output", model, "--force", "--json"]))
            keep(path, json.dumps([summary["test"], time.monotonic() - begun]).encode())
        test, seconds = json.loads(path.read_bytes())
        return test, seconds

    def scenario(self, kind: str, seed: int) -> Path:
        path = self.scratch / f"{kind}-{seed}.json"
        if not path.exists():
            keep(path, output_of([sys.executable, self.referee / "generate.py", kind, str(seed)]))
        return path

    def simulate(self, words: Words, refereed: bool = False) -> Run:
        """The input comes first. The referee's figures take the place of the simulator's."""
        path = self.place_of((list(map(str, words)), refereed))
        if not path.exists():
            command: Words = [self.wattle, "simulate", *words, "--json"]
            run = self.with_referee(command, words[0]) if refereed else json.loads(output_of(command))
            keep(path, json.dumps(run).encode())
        kept: Run = json.loads(path.read_bytes())
        return kept

    def with_referee(self, command: Words, scenario: str | Path) -> Run:
        with tempfile.TemporaryDirectory() as folder:
            schedule = Path(folder) / "schedule.csv"
            run: Run = json.loads(output_of([*command, "--schedule", schedule]))
            verdict = json.loads(output_of([sys.executable, self.referee / "referee.py", scenario, schedule]))
        if abs(verdict["energy_kwh"] / run["energy_kwh"] - 1) > 1e-4:
            raise SystemExit(f"the referee and the simulator disagree on the energy of {scenario}")
        return run | {"ratio": verdict["ratio"], "late_share": verdict["violation_rate"],
                      "late_work_share": verdict["late_work_rate"],
                      "rejected_share": verdict["rejection_rate"]}


def keep(path: Path, content: bytes) -> None:
    with tempfile.NamedTemporaryFile(dir=path.parent, delete=False) as draft:
        draft.write(content)
    Path(draft.name).replace(path)
