"""The paper's section 4.3: the learning curves of the `paper` and `default` presets, and what each reaches.

Writes learning.png and learning.md. An interrupted experiment resumes when it is given the same --out.

  bcamp experiment learning --out results
"""

import argparse

from matplotlib.figure import Figure

from bcamp_experiments import results
from bcamp_experiments.papers import runs, scoring

ARMS = {"default": runs.arm("default"), "paper": runs.arm("paper")}
CURVES = {
    "walk/reward": "walking: its own preset's reward",
    "jump/reward": "jumping: its own preset's reward",
    "biped/reward": "the stand: its own preset's reward",
    "walk/speed_error": "walking: speed error, m/s",
    "jump/falls_per_s": "jumping: falls a second",
    "biped/falls_per_s": "the stand: falls a second",
}
FIGURES = {
    "speed_error": "Speed error, m/s",
    "yaw_rate_error": "Yaw-rate error, rad/s",
    "top_speed": "Top speed, m/s",
    "apex_error": "Worst apex error, m",
    "flight_time": "Shortest flight, s",
    "biped_stand": "Stands of 10 s, share",
    "changes": "Changes of behavior, share",
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    runs.add_arguments(parser, runs.LEVEL_GROUND_STEPS)


def run(args: argparse.Namespace) -> None:
    results.check_outputs("learning", args)
    trained = runs.train(ARMS, args)
    scored = scoring.reports(trained, "quick")
    met = {
        arm: [sum(bool(f["met"]) for f in one["figures"].values()) for one in each]
        for arm, each in scored.items()
    }
    table = scoring.table(scored, FIGURES) | {f"Targets met, of {len(FIGURES)}": met}

    figure, curves = Figure(figsize=(11, 6), layout="constrained"), runs.curves(trained, *CURVES)
    for axes, (tag, label) in zip(figure.subplots(2, 3).flat, CURVES.items(), strict=True):
        scoring.plot(axes, curves[tag], label)
    results.publish("learning", table, figure, args)
