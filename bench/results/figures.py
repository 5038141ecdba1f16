"""What the tables of docs/results.md share."""

from collections.abc import Iterable, Sequence

from runs import Run

FIRST_SEED = 3001  # No constant and no network was chosen on these.
LOGS = {
    "NASA iPSC 1993": "swf/NASA-iPSC-1993-3.1-cln.swf.gz",
    "LCG 2005": "swf/LCG-2005-first4days.swf.gz",
    "RICC 2010": "swf/RICC-2010-2-first30days.swf.gz",
    "Slurm sample": "slurm/sacct-phillips.log.gz",
    "Google 2011": "google2011/task_events-part-00235-of-00500.csv.gz",
    "Alibaba 2017": "alibaba2017/batch_task.csv.gz",
    "Alibaba 2018": "alibaba2018/batch_task_selected_jobs.csv.gz",
    "PlanetLab": "planetlab/20110303.tar.gz",
    "Bitbrains": "bitbrains/rnd-2013-7-22vms-first7days.tar.gz",
}


def change(before: float, after: float) -> str:
    return f"{100 * (after / before - 1):+.1f}".replace("-0.0", "+0.0").replace("+0.0", "0").replace("-", "−")


def energy_change(usual: list[Run], other: list[Run]) -> str:
    """Both count until the later one's end, and for equal work."""
    def energy(run: Run, rival: Run) -> float:
        resting = run["resting_watts"] * max(rival["span_seconds"] - run["span_seconds"], 0) / 3.6e6
        return (run["energy_kwh"] + resting) / (1 - run["rejected_work_share"])

    rejects = any(b["rejected_share"] > a["rejected_share"] for a, b in zip(usual, other))
    return change(sum(map(energy, usual, other)), sum(map(energy, other, usual))) + ("†" if rejects else "")


def markdown(titles: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = [titles, ["---", *["--:"] * (len(titles) - 1)], *rows]
    return "".join(f"| {' | '.join(cells)} |\n" for cells in lines)
