"""What each table of methods.py is given."""

from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from figures import FIRST_SEED
from runs import Run, Runner, Words


class MissingData(Exception):
    """Names the file or folder."""


@dataclass
class Setting:
    runner: Runner
    pool: ThreadPoolExecutor
    data: Path | None
    quick: bool

    def path_of(self, name: str) -> Path:
        if self.data is None or not (self.data / name).exists():
            raise MissingData(name)
        return self.data / name

    def seeds(self, count: int) -> list[str]:
        return [str(FIRST_SEED + i) for i in range(1 if self.quick else count)]

    def simulate(self, cases: Iterable[Words]) -> list[Run]:
        return list(self.pool.map(self.runner.simulate, cases))
