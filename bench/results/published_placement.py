"""The results that come from simulating a cluster under a shipped model."""

import csv
import gzip
import random
from statistics import mean

from figures import LOGS, change, energy_change, markdown
from runs import Run, Words
from setting import Setting

PLACEMENT_ALONE = ["--scaling", "none", "--migration", "none"]
POLICIES = ["planner", "elastic", "first-fit", "best-fit", "balance", "two-sided", "spread", "pack",
            "round-robin", "sub", "sum", "random", "odts", "evolved", "gnn", "gnn-aware", "gnn-packing",
            "unreal"]
RANKED_LOGS = ["NASA iPSC 1993", "LCG 2005", "Slurm sample", "Google 2011", "Alibaba 2018", "PlanetLab"]
ODTS_HOSTS = """[[hosts]]
count = 600
cores = 68
memory = "68GiB"
specpower = "86, 89.4, 92.6, 96, 99.5, 102, 106, 108, 112, 114, 117"
standby = "0W"
boot_time = "30s"
shutdown_time = "10s"
"""


def odts(setting: Setting) -> str:
    days, slav_percent = 1 if setting.quick else 29, 10
    world: Words = [setting.path_of("traces/" + LOGS["Google 2011"]), "--seed", *setting.seeds(1),
                    "--cluster", setting.runner.file_of(ODTS_HOSTS, ".toml"), "--resample", f"{days}d",
                    *f"--set resample_jobs={2_700_000 * days // 29} "
                    f"--set placement.overcommit={slav_percent} "
                    "--as-published --set learning=on --scaling none --idle off --deadline-factor 0 "
                    "--movable --set move_cost=0".split()]
    methods = [("best-fit", "none", ""), ("odts", "none", "−7"), ("odts", "odts", "−14"),
               ("round-robin", "none", ""), ("best-fit", "mad", ""), ("best-fit", "odts", "−6 against `mad`")]
    runs = setting.simulate([*world, "--placement", placement, "--migration", migration]
                            for placement, migration, _ in methods)
    least = runs[0]["work_core_hours"] * (1 - slav_percent / 100) / 68 * 0.117
    return markdown(["placement", "migration", "kWh", "against `best-fit`, %", "published", "SLAV", "moves",
                     "× full hosts"],
                    ([f"`{placement}`", f"`{migration}`", f"{run['energy_kwh']:,.0f}",
                      change(runs[0]["energy_kwh"], run["energy_kwh"]), claim, f"{run['slav']:.3f}",
                      f"{run['moves']:,.0f}", f"{run['energy_kwh'] / least:.2f}"]
                     for (placement, migration, claim), run in zip(methods, runs)))


def three_servers(servers: list[dict[str, str]], dice: random.Random) -> tuple[str, int]:
    """A cluster file, and its cores."""
    text, all_cores = "", 0
    for server in dice.sample(servers, 3):
        cores = int(server["HW_CPUsEnabled"].split()[0])
        watts = [server["ActiveIdle"], *(server[f"{load}_AvgPower"] for load in range(10, 101, 10))]
        text += f'[[hosts]]\ncores = {cores}\nmemory = "{4 * cores}GiB"\nspecpower = "{", ".join(watts)}"\n'
        all_cores += cores
    return text, all_cores


def day_of_jobs(cores: int, dice: random.Random) -> str:
    """They ask for two fifths of the cores, on average."""
    sizes, mean_seconds = [1, 2, 4], 600
    lines, now = ["arrival,runtime,estimate,cores,memory"], 0.0
    while (now := now + dice.expovariate(0.4 * cores / mean(sizes) / mean_seconds)) < 86_400:
        seconds, size = dice.uniform(0.1, 1.9) * mean_seconds, dice.choice(sizes)
        lines.append(f"{now:.0f},{seconds:.0f},{seconds:.0f},{size},{size * dice.choice([1, 2, 3])}")
    return "\n".join(lines)


def what_if(setting: Setting) -> str:
    with gzip.open(setting.path_of("power/specpower_ssj2008_curves.psv.gz"), "rt") as lines:
        servers = [row for row in csv.DictReader(lines, delimiter="|", quoting=csv.QUOTE_NONE)
                   if 8 <= int(row["HW_CPUsEnabled"].split()[0]) <= 64]
    worlds: list[Words] = []
    for seed in setting.seeds(20):
        dice = random.Random(int(seed))
        hosts, cores = three_servers(servers, dice)
        worlds.append([setting.runner.file_of(day_of_jobs(cores, dice), ".csv"), *PLACEMENT_ALONE,
                       "--cluster", setting.runner.file_of(hosts, ".toml")])

    def against_spread(policy: str, idle: str) -> str:
        spread, own = (setting.simulate([*world, "--placement", name, "--idle", idle] for world in worlds)
                       for name in ("spread", policy))
        ratios = [ours["energy_kwh"] / theirs["energy_kwh"] for theirs, ours in zip(spread, own)]
        return f"{change(1, mean(ratios))} ({change(1, min(ratios))} to {change(1, max(ratios))})"

    return markdown(["energy against `spread`, %", "hosts stay on", "idle hosts go off"],
                    ([f"`{policy}`", against_spread(policy, "stay-on"), against_spread(policy, "break-even")]
                     for policy in ["gnn", "gnn-aware", "gnn-packing", "pack", "planner"]))


def ranking(setting: Setting) -> str:
    kinds = ["small"] if setting.quick else ["medium", "realistic"]
    columns: dict[str, list[Words]] = {
        f"`{kind}`": [[f"generate:{kind}", "--seed", seed] for seed in setting.seeds(3)] for kind in kinds}
    if not setting.quick:
        for name in RANKED_LOGS:
            columns[name] = [[setting.path_of("traces/" + LOGS[name])]]

    def runs_of(policy: str) -> list[list[Run]]:
        runs = iter(setting.simulate([*case, *PLACEMENT_ALONE, "--placement", policy]
                                     for cases in columns.values() for case in cases))
        return [[next(runs) for _ in cases] for cases in columns.values()]

    planner = runs_of("planner")
    rows = []
    for policy in POLICIES:
        own = runs_of(policy)
        cells = list(map(energy_change, planner, own))
        overall = mean(float(cell.replace("−", "-").rstrip("†")) for cell in cells)
        late = mean(mean(run["late_share"] for run in runs) for runs in own)
        rows.append((overall, [f"`{policy}`", change(100, 100 + overall), *cells, f"{100 * late:.1f}"]))
    return markdown(["% more energy than `planner`", "mean", *columns, "late, %"],
                    (row for _, row in sorted(rows)))
