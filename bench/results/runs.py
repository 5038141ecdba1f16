"""Runs the simulator and the referee, and keeps what they said."""

import hashlib
import json
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path

Run = dict[str, float]
Words = Sequence[str | Path]


def output_of(command: Words) -> bytes:
    return subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout


class Runner:
    """Results are kept by the program's hash, so that a stopped benchmark goes on where it was."""

    def __init__(self, programs: Path, referee: Path, scratch: Path) -> None:
        self.wattle = programs / "wattle"
        self.referee = referee
        self.scratch = scratch / hashlib.sha256(self.wattle.read_bytes()).hexdigest()[:16]
        self.scratch.mkdir(parents=True, exist_ok=True)
        self.untrained = self.scratch / "untrained.safetensors"
        if not self.untrained.exists():
            # The first update comes after the second episode.
            output_of([programs / "wattle-train", "qmix", "--episodes", "1", "--output", self.untrained])

    def scenario(self, kind: str, seed: int) -> Path:
        path = self.scratch / f"{kind}-{seed}.json"
        if not path.exists():
            keep(path, output_of([sys.executable, self.referee / "generate.py", kind, str(seed)]))
        return path

    def simulate(self, words: Words, refereed: bool = False) -> Run:
        """The input comes first. The referee's figures take the place of the simulator's."""
        path = self.scratch / hashlib.sha256(repr((list(map(str, words)), refereed)).encode()).hexdigest()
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
