#!/usr/bin/env python3
"""Turns the server recordings of the Barcelona Supercomputing Center (RenewIT) into frames, as CSV.

usage: experiments/bsc_frames.py FOLDER >frames.csv    FOLDER holds MACHINE/WORKLOAD.csv.gz
"""

import csv
import gzip
import sys
from collections.abc import Iterator
from pathlib import Path
from statistics import fmean, median

Row = dict[str, float]
FRAME_SECONDS = 10


def metrics_of(row: Row, memory: float) -> Row:
    cores = [busy for name, busy in row.items() if name.startswith("Core_") and name[5:].isdigit()]
    return {
        "cores": len(cores),
        "mean_watts": row["powerWatts"],
        "cpu_busy": max(0, 1 - (row["cpu_idle"] + row["cpu_wio"]) / 100),
        "memory_used": max(0, 1 - unused_memory(row) / memory),
        "disk_bytes": row["bytes_read"] + row["bytes_written"],
        "network_bytes": row["bytes_in"] + row["bytes_out"],
        "cpu_system": (row["cpu_system"] + row["cpu_intr"] + row["cpu_sintr"]) / 100,
        "cpu_iowait": row["cpu_wio"] / 100,
        "active_cores": fmean(busy >= 10 for busy in cores),
        "switches": row["contexts"],
        "cycles": row["cpu-cycles"],
        "instructions": row["instructions"],
        "cache_misses": row["LLC-load-misses"],
    }


def unused_memory(row: Row) -> float:
    return row["mem_free"] + row["mem_cached"] + row["mem_buffers"]


def read(path: Path) -> list[Row]:
    with gzip.open(path, "rt") as lines:
        return [{name: float(text) for name, text in row.items()} for row in csv.DictReader(lines)]


def frames_of(rows: list[Row], memory: float) -> Iterator[Row]:
    times = [row["timestamp"] for row in rows]
    length = round(FRAME_SECONDS / median(later - time for time, later in zip(times, times[1:])))
    for first in range(0, len(rows) - length + 1, length):
        # A file joins several runs, and no frame spans two.
        if not 0 <= times[first + length - 1] - times[first] < FRAME_SECONDS:
            continue
        seconds = [metrics_of(row, memory) for row in rows[first:first + length]]
        watts = [second["mean_watts"] for second in seconds]
        yield {"least_watts": min(watts), "most_watts": max(watts)} | {
            name: fmean(second[name] for second in seconds) for name in seconds[0]}


def main() -> None:
    if len(sys.argv) != 2 or not (machines := sorted(Path(sys.argv[1]).glob("*/"))):
        raise SystemExit(__doc__)
    output = csv.writer(sys.stdout, lineterminator="\n")
    header: list[str] = []
    for machine in machines:
        workloads = {path.name.split(".")[0]: read(path) for path in sorted(machine.glob("*.csv.gz"))}
        # The recordings do not say how much there is.
        memory = max(unused_memory(row) for rows in workloads.values() for row in rows)
        for workload, rows in workloads.items():
            for frame in frames_of(rows, memory):
                if not header:
                    output.writerow(header := ["version", "machine", "workload", *frame])
                output.writerow([1, machine.name, workload, *(f"{value:.4f}" for value in frame.values())])


if __name__ == "__main__":
    main()
