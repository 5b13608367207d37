"""What the style reward adds: each behavior's distance from its clips, trained with it and without.

Writes style.png and style.md. It shares the `default` runs of `bcamp experiment learning`.

  bcamp experiment style --out results
  bcamp experiment style --skills --out results/skills
"""

import argparse

from matplotlib.figure import Figure

from bcamp_experiments import results
from bcamp_experiments.papers import runs, scoring

ARMS = {"default": runs.arm("default"), "no-style": runs.arm("default", "task.rewards.style=0")}
ROUTINES = ("walk", "run", "jump", "biped")
SKILL_ARMS = {"skills": runs.arm("full"), "skills-no-style": runs.arm("full", "task.rewards.style=0")}
SKILLS = ("pace", "bound", "handstand", "shake", "backflip", "jump_turn", "leap")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    runs.add_arguments(parser, runs.LEVEL_GROUND_STEPS)
    parser.add_argument("--skills", action="store_true", help="train the preset `full`, and score its skills")


def run(args: argparse.Namespace) -> None:
    results.check_outputs("style", args)
    arms, routines = (SKILL_ARMS, SKILLS) if args.skills else (ARMS, ROUTINES)
    scored = scoring.reports(runs.train(arms, args), "full", routines)
    table = scoring.table(scored, {f"{name}_style_distance": name for name in routines})
    figure = Figure(figsize=(6, 3.2), layout="constrained")
    axes = figure.subplots()
    for arm in arms:
        points = [(name, value) for name, row in table.items() for value in row[arm] if value is not None]
        axes.plot([name for name, _ in points], [value for _, value in points], "o", alpha=0.7, label=arm)
    axes.set(ylabel="distance from the clips", ylim=(0, None))
    axes.legend()
    results.publish("style", table, figure, args)
