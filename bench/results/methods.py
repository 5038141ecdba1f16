#!/usr/bin/env python3
"""Writes the tables of docs/results.md for ODTS, GPHH, the power network, UNREAL-CP and the ranking."""

import argparse
import os
import sys
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import published_learning
import published_placement
from setting import MissingData, Setting
from runs import Runner

TABLES: dict[str, Callable[[Setting], str]] = {
    "odts": published_placement.odts,
    "evolved": published_learning.evolved,
    "prediction": published_learning.prediction,
    "whatif": published_placement.what_if,
    "unreal": published_learning.unreal,
    "ranking": published_placement.ranking,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--programs", type=Path, required=True, help="the folder of wattle and wattle-train")
    parser.add_argument("--output", type=Path, required=True, help="the folder for NAME.md")
    parser.add_argument("--data", type=Path, help="the folder of traces/, telemetry/ and power/")
    parser.add_argument("--quick", action="store_true")
    parser.add_argument("--only", choices=TABLES, action="append")
    options = parser.parse_args()
    runner = Runner(options.programs, options.output)
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        for name in options.only or TABLES:
            path = options.output / f"{name}.md"
            path.unlink(missing_ok=True)
            print(f"Working on {name}", file=sys.stderr)
            try:
                table = TABLES[name](Setting(runner, pool, options.data, options.quick))
            except MissingData as missing:
                print(f"{name} is skipped: it needs --data with {missing}", file=sys.stderr)
                continue
            path.write_text(table)
            print(f"\n{table}", end="", flush=True)


if __name__ == "__main__":
    main()
