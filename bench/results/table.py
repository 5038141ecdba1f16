#!/usr/bin/env python3
"""Prints the first table of docs/results.md: the default policies, and each of their parts taken out."""

import argparse
import os
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from statistics import mean

from figures import FIRST_SEED, LOGS, change, energy_change
from runs import Run, Runner, Words

BUILD = Path(__file__).resolve().parents[2] / "build"
TIMER = "idle timer"
PARTS = {
    TIMER: "--placement first-fit --scaling none --migration none --idle off-after:30m",
    "`elastic` placement": "--placement elastic",
    "`off-after`": "--idle off-after",
    "no slack": "--set placement.slack=0",
    "no learning": "--set learning=off",
    "no migration": "--migration none",
    "no scaling": "--scaling none",
    "`uncapped`": "--scaling uncapped",
    "`water-fill`": "--scaling water-fill",
    "untrained": "--weights",
}
NAMES = list(PARTS)
ERCOT = "ercot_houston_2025_hourly.csv.gz"
BRITAIN = "gb_carbon_intensity_2020.csv.gz"
# Each day begins at midnight of the grid's standard time.
GRIDS = [("Houston", "2025-{:02}-15T00:00-06:00", {"price": ERCOT, "carbon": ERCOT}),
         ("Britain", "2020-{:02}-15T00:00Z", {"carbon": BRITAIN})]
FIGURES = {"price": ("cost", "cost"), "carbon": ("CO2e", "co2e_grams")}


@dataclass
class Row:
    name: str
    cases: list[Words]
    parts: list[str]  # Those that can matter to it.
    result: Callable[[list[Run]], str]
    refereed: bool = False


def ratio_of(runs: list[Run]) -> str:
    ratios = [run["ratio"] for run in runs]
    return f"**{mean(ratios):.3f}** × the bound (at most {max(ratios):.3f})"


def referee_rows(runner: Runner, seeds: int) -> Iterator[Row]:
    def cases(kind: str, count: int, *flags: str) -> list[Words]:
        return [[runner.scenario(kind, FIRST_SEED + i), *flags] for i in range(count)]

    for kind in ["small", "medium", "large", "realistic"]:
        yield Row(f"`{kind}`", cases(kind, seeds), NAMES, ratio_of, refereed=True)
    unplanned = cases("realistic", 2 * seeds, "--placement", "elastic", "--migration", "none")
    yield Row("`realistic`, unplanned", unplanned, NAMES[6:], ratio_of, refereed=True)


def log_rows(traces: Path) -> Iterator[Row]:
    for name, path in LOGS.items():
        yield Row(name, [[traces / path]], NAMES[:5], lambda runs: f"{runs[0]['energy_kwh']:,.1f} kWh")


def grid_rows(runner: Runner, folder: Path) -> Iterator[Row]:
    for name, start, series in GRIDS:
        rates = [word for kind, file in series.items() for word in (f"--{kind}", str(folder / file))]
        scenarios = [str(runner.scenario("realistic", FIRST_SEED + i)) for i in range(6)]
        days = [[path, "--start", start.format(2 * i + 1), *rates] for i, path in enumerate(scenarios)]
        figures = [*(FIGURES[kind] for kind in series), ("energy", "energy_kwh")]

        def against_at_once(runs: list[Run]) -> str:
            at_once = [runner.simulate([*day, "--set", "placement.follow=none"]) for day in days]
            if any(run["kwh_without_price"] or run["kwh_without_carbon"] for run in runs + at_once):
                raise SystemExit(f"a series of {name} has a gap on one of the days")
            return ", ".join(f"{label} {change(total(at_once, key), total(runs, key))}%"
                             for label, key in figures)

        for kind in series:
            flags = ["--slack", "24h", "--set", f"placement.follow={kind}"]
            cases: list[Words] = [day + flags for day in days]
            yield Row(f"a day of slack, by {name}'s {kind}", cases, [], against_at_once)


def total(runs: list[Run], key: str) -> float:
    return sum(run[key] for run in runs)


def cells_of(row: Row, runner: Runner, pool: ThreadPoolExecutor) -> list[str]:
    def start(part: str | None) -> Iterator[Run]:
        flags: Words = [*PARTS[part].split(), *[runner.untrained()] * (part == "untrained")] if part else []
        return pool.map(lambda case: runner.simulate([*case, *flags], row.refereed and not part), row.cases)

    first, started = start(None), {part: start(part) for part in row.parts}
    usual, others = list(first), {part: list(runs) for part, runs in started.items()}

    def beside_timer(describe: Callable[[list[Run]], str]) -> str:
        return describe(usual) + (f" ({describe(others[TIMER])})" if TIMER in others else "")

    def worst(key: str, runs: list[Run]) -> str:
        return f"{100 * max(run[key] for run in runs):.2f}"

    return [row.name, row.result(usual) + ("†" if total(usual, "rejected_share") else ""),
            *(energy_change(usual, others[part]) if part in others else "" for part in NAMES),
            beside_timer(lambda runs: worst("late_share", runs)),
            worst("late_work_share", usual) if row.refereed else "",
            beside_timer(lambda runs: f"{total(runs, 'mean_wait_seconds') / len(runs):,.0f}"),
            beside_timer(lambda runs: f"{total(runs, 'power_ons') / len(runs):,.0f}")]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("referee", type=Path, help="the folder of generate.py and referee.py")
    parser.add_argument("--traces", type=Path, help="the folder of the job logs")
    parser.add_argument("--grid", type=Path, help=f"the folder of {ERCOT} and {BRITAIN}")
    parser.add_argument("--seeds", type=int, default=10)
    parser.add_argument("--only", default="", help="the rows whose names have this text")
    parser.add_argument("--programs", type=Path, default=BUILD / "bin")
    options = parser.parse_args()
    runner = Runner(options.programs, BUILD / "results", options.referee)

    titles = ["workload", "result", *NAMES, "late tasks, %", "late work, %", "mean wait, s", "boots"]
    print("|", " | ".join(titles), "|\n|---|---|" + "--:|" * (len(titles) - 2))
    sections = [referee_rows(runner, options.seeds), log_rows(options.traces) if options.traces else [],
                grid_rows(runner, options.grid) if options.grid else []]
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        for row in (row for rows in sections for row in rows if options.only in row.name):
            print("|", " | ".join(cells_of(row, runner, pool)), "|", flush=True)


if __name__ == "__main__":
    main()
