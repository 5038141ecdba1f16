"""The published results that are those of a training run. Each run takes all cores."""

import sys
from collections import Counter
from collections.abc import Sequence
from math import sqrt
from pathlib import Path
from statistics import NormalDist, mean, stdev

from figures import change, markdown
from runs import output_of
from setting import Setting

IMPORTER = Path(__file__).resolve().parents[2] / "experiments" / "bsc_frames.py"


def signed_rank_verdict(differences: Sequence[float]) -> int:
    """The sign of the differences if Wilcoxon's two-sided test finds one at 5%, and otherwise 0."""
    sizes = sorted(abs(difference) for difference in differences if difference != 0)
    ranks = {size: sizes.index(size) + (sizes.count(size) + 1) / 2 for size in sizes}
    signed = [ranks[abs(each)] * (1 if each > 0 else -1) for each in differences if each != 0]
    # Under the null hypothesis each sign is a toss, so the sum is about normal, with this deviation.
    if abs(sum(signed)) <= NormalDist().inv_cdf(0.975) * sqrt(sum(rank * rank for rank in signed)):
        return 0
    return 1 if sum(signed) > 0 else -1


def with_spread(values: Sequence[float]) -> str:
    return f"{mean(values):.1f}" + (f" ±{stdev(values):.1f}" if len(values) > 1 else "")


def evolved(setting: Setting) -> str:
    published = {"unbalanced": {"sub": 44, "sum": 41, "random": 43},
                 "balanced": {"sub": 43, "sum": 38, "random": 46}}
    length = ["--generations", "2"] if setting.quick else []
    rows = []
    for shape, wins in published.items():
        tests, seconds = zip(*(setting.runner.train(["evolved", "--shape", shape, "--seed", seed, *length])
                               for seed in setting.seeds(30)))
        for rival in wins:
            pairs = [zip(test[rival]["energy_each"], test["new"]["energy_each"]) for test in tests]
            verdicts = Counter(signed_rank_verdict([theirs - ours for theirs, ours in instance])
                               for instance in zip(*pairs))
            energies = (mean(test[name]["energy"] for test in tests) for name in (rival, "new"))
            rows.append([shape, f"`{rival}`", str(wins[rival]), *(str(verdicts[sign]) for sign in (1, 0, -1)),
                         change(*energies), f"{max(seconds):.0f}"])
    return markdown(["hosts", "against", "published wins", "wins", "draws", "losses", "energy, %",
                     "longest run, s"], rows)


def prediction(setting: Setting) -> str:
    frames = output_of([sys.executable, IMPORTER, setting.path_of("telemetry/bsc")])
    command = ["gnn", "--frames", str(setting.runner.file_of(frames.decode(), ".csv"))]
    length = ["--rounds", "2"] if setting.quick else []
    tests = [setting.runner.train([*command, "--seed", seed, *length])[0] for seed in setting.seeds(3)]
    models = {"gnn": "the network", "gnn_without_counters": "without the CPU's counters",
              "gnn_signature_only": "with only what a signature holds", "linear": "linear in all metrics",
              "curve": "a parabola in utilisation", "root": "linear in the root of the cycles"}
    return markdown(["RMSE, %", *(machine.removeprefix("on ") for machine in tests[0])],
                    ([title, *(f"{mean(test[machine][model] for test in tests):.1f}" for machine in tests[0])]
                     for model, title in models.items()))


def unreal(setting: Setting) -> str:
    designs = [("plain A3C", "none", "−28.6"), ("the variance head alone", "variance", "−11.9"),
               ("the fragment head alone", "fragments", "−19.1"), ("both heads", "both", "")]
    length = ["--episodes", "1"] if setting.quick else []
    tests = {heads: [setting.runner.train(["unreal", "--heads", heads, "--seed", seed, *length])[0]
                     for seed in setting.seeds(5)] for _, heads, _ in designs}
    entrants = [(title, [test["new"] for test in tests[heads]], claim) for title, heads, claim in designs]
    rules = {"the cheapest host for each container": "greedy", "any host": "random"}
    entrants += [(title, [test[rule] for test in tests["both"]], "") for title, rule in rules.items()]
    both = mean(test["new"]["objective"] for test in tests["both"])
    rows = []
    for title, figures, claim in entrants:
        objectives = [each["objective"] for each in figures]
        rejected = mean(each["rejected_percent"] for each in figures)
        rows.append([title, with_spread(objectives), f"{rejected:.1f}", change(mean(objectives), both),
                     claim])
    return markdown(["", "objective", "rejected, %", "both heads against it, %", "published"], rows)
