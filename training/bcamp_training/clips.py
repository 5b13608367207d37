"""Finding the clips for a run."""

import sys
from collections.abc import Collection
from functools import lru_cache
from pathlib import Path

from bcamp import behaviors, motion
from bcamp.errors import UserError
from bcamp.motion import Clip
from bcamp.robots import Robot
from bcamp_training.settings import Settings


def load_clips(settings: Settings) -> list[Clip]:
    return read_library(settings.library, settings.task.robot, settings.task.behaviors)


def read_library(library: Path | None, robot: Robot, names: Collection[str]) -> list[Clip]:
    """Without `library`, the shipped motions.

    For a robot that does not ship, those of the behaviors in `names` are solved afresh.
    """
    if path := library or motion.shipped_library(robot):
        return motion.load_library(path, robot)
    return [clip for name in names if name in behaviors.shipped_names() for clip in _solve(name, robot)]


def without_infeasible(settings: Settings) -> Settings:
    """A shipped skill that the solver cannot find for this robot is not trained, and the policy lacks it."""
    task, solved = settings.task, {clip.label.behavior for clip in load_clips(settings)}
    lacking = {
        name for name, each in task.behaviors.items() if each.tracked and name in behaviors.shipped_names()
    } - solved
    if settings.library or not lacking:
        return settings
    task = task.model_copy(update={"mix": task.mix | dict.fromkeys(sorted(lacking), 0.0)})
    return settings.model_copy(update={"task": task})


@lru_cache(64)
def _solve(name: str, robot: Robot) -> list[Clip]:
    from bcamp_trajopt import motions, optimise  # only this needs the solver's extra

    try:
        if described := motions.read_motions(name, robot):
            print(f"Solving the shipped motions of {name} for {robot.name}.", file=sys.stderr)
        return optimise.solve_all(described)
    except UserError as error:
        print(f"bcamp: {robot.name} gets no clips of {name}: {error}", file=sys.stderr)
        return []
