#!/usr/bin/env python3
"""Prints the table of docs/grid.md: what a day of slack saves in money and CO2e, against running at once."""

import argparse
import json
import subprocess
from dataclasses import dataclass
from pathlib import Path

ERCOT = "ercot_houston_2025_hourly.csv.gz"
BRITAIN = "gb_carbon_intensity_2020.csv.gz"


@dataclass
class Grid:
    name: str
    year: int
    offset: str  # Of its standard time, so that the workload's day begins near its midnight.
    series: dict[str, str]


GRIDS = [Grid("ERCOT Houston", 2025, "-06:00", {"price": ERCOT, "carbon": ERCOT}),
         Grid("Great Britain", 2020, "Z", {"carbon": BRITAIN})]
FIGURES = {"price": "cost", "carbon": "co2e_grams", "energy": "energy_kwh"}
Run = dict[str, float]


def simulate(options: argparse.Namespace, grid: Grid, month: int, flags: list[str]) -> Run:
    command = [options.wattle, "simulate", "generate:realistic", "--json", "--seed", str(100 + month),
               "--start", f"{grid.year}-{month:02}-15T00:00{grid.offset}", *flags]
    for kind, name in grid.series.items():
        command += [f"--{kind}", options.data / name]
    run: Run = json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout)
    if run["kwh_without_price"] or run["kwh_without_carbon"]:
        raise SystemExit(f"a series of {grid.name} has a gap after the 15th of month {month}")
    return run


def saved(before: list[Run], after: list[Run], key: str) -> str:
    shares = [1 - late[key] / early[key] for early, late in zip(before, after)]
    whole = 1 - sum(run[key] for run in after) / sum(run[key] for run in before)
    return f"{whole:.1%} ({min(shares):.0%} to {max(shares):.0%})".replace("-0%", "0%").replace("-", "−")


def share(runs: list[Run], key: str) -> str:
    return f"{sum(run[key] for run in runs) / len(runs):.2%}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help=f"the folder of {ERCOT} and {BRITAIN}")
    parser.add_argument("--wattle", default=Path(__file__).resolve().parents[1] / "build/bin/wattle")
    parser.add_argument("--months", type=int, nargs="+", default=[1, 3, 5, 7, 9, 11])
    options = parser.parse_args()

    print("| grid | slack | follows | cost saved | CO2e saved | energy saved | late | rejected | mean wait |")
    print("|---|---|---|--:|--:|--:|--:|--:|--:|")
    for grid in GRIDS:
        at_once: list[Run] = []
        for slack, follow in [("0s", "none"), ("24h", "none"), *(("24h", kind) for kind in grid.series)]:
            flags = ["--slack", slack, "--set", f"placement.follow={follow}"]
            runs = [simulate(options, grid, month, flags) for month in options.months]
            savings = [saved(at_once, runs, key) if at_once and kind in (*grid.series, "energy") else ""
                       for kind, key in FIGURES.items()]
            wait = sum(run["mean_wait_seconds"] for run in runs) / len(runs) / 3600
            cells = [grid.name, slack if at_once else "none", follow, *savings, share(runs, "late_share"),
                     share(runs, "rejected_share"), f"{wait:.1f} h"]
            print("|", " | ".join(cells), "|", flush=True)
            at_once = at_once or runs


if __name__ == "__main__":
    main()
