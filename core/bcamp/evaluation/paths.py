"""Holding a run on level ground against the path of a tracked behavior."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from bcamp import kinematics
from bcamp.behaviors import Behavior, Waypoint
from bcamp.behaviors.behavior import YAW_RATE
from bcamp.evaluation.episode import Episode, Failure
from bcamp.evaluation.trace import HORIZONTAL, States, Z, wrapped
from bcamp.robots import Scale
from bcamp.runtime.pilot import BEGIN_WITHIN_S
from bcamp.sim.engine import DT

LEAST_SHARE = 0.5  # of a motion in the path, that the robot has to make
SMALLEST_CYCLE = 0.3  # share of a large motion; a cycle that moves less is taken for a still pose


class Course(NamedTuple):
    """The quantities of a `Waypoint`, with a row for each moment."""

    attitude: np.ndarray  # the unit down vector in the trunk frame
    height: np.ndarray
    feet: np.ndarray  # the height of each sole
    place: np.ndarray  # forward and leftward
    turn: np.ndarray

    @staticmethod
    def of_path(path: Sequence[Waypoint]) -> "Course":
        rows = [(at.down, at.height, at.foot_heights, (at.forward, at.leftward), at.turned) for at in path]
        return Course(*map(np.array, zip(*rows, strict=True)))

    @staticmethod
    def of_run(states: States) -> "Course":
        """From the first of `states`, which are a physics step apart."""
        heading = float(states[0].heading)
        # A heading jumps while the trunk rolls over, so it only corrects the sum of the yaw rate at the end.
        turn = np.cumsum(states.velocity[:, YAW_RATE]) * DT
        turn += np.linspace(0, wrapped(states[-1].heading - heading - turn[-1]), len(turn))
        place = facing(heading, states.position - states.position[0])
        return Course(kinematics.gravity(states.quat_wxyz), states.height, states.feet[..., Z], place, turn)

    def resampled(self, count: int) -> "Course":
        rows = np.linspace(0, len(self.height) - 1, count).round().astype(int)
        return Course._make(quantity[rows] for quantity in self)

    @property
    def rotation(self) -> np.ndarray:
        """The angles through which the trunk has rolled and pitched in all. A flip makes one a whole turn."""
        axes = np.cross(self.attitude[1:], self.attitude[:-1])
        angles = np.arccos(np.clip((self.attitude[1:] * self.attitude[:-1]).sum(1), -1, 1))
        return (axes / np.sinc(angles / math.pi)[:, None]).sum(0)[HORIZONTAL]


def facing(heading: float, offset_world: np.ndarray) -> np.ndarray:
    """Forward and leftward, for a robot with that heading."""
    cos, sin = math.cos(heading), math.sin(heading)
    return offset_world[..., HORIZONTAL] @ np.array([[cos, -sin], [sin, cos]])


def begin(episode: Episode, behavior: Behavior) -> None:
    """Orders a tracked behavior once, and waits while the policy stops and stands before it."""

    def begun(_: object = None) -> bool:
        return episode.policy.progress.behavior.id == behavior.id

    episode.select(behavior)
    episode.follow(BEGIN_WITHIN_S * episode.robot.scale.time, until=begun)
    if not begun():
        episode.check_not_cancelled(behavior)
        raise Failure(f"did not begin {behavior.name}")


def check_followed(path: Sequence[Waypoint], run: States) -> None:
    """The robot has to make each large motion of the path, in time with it, and the largest in any case."""
    wanted, made = Course.of_path(path), Course.of_run(run).resampled(len(path))
    sizes = _sizes(wanted, run.robot.scale)
    for name, size in sizes.items():
        if size and size >= min(max(sizes.values()), 1):
            asked, got = (getattr(course, name) - getattr(course, name)[0] for course in (wanted, made))
            if (got * asked).sum() < LEAST_SHARE * (asked * asked).sum():
                raise Failure(f"its {name} did not follow the path")


def check_cycle(cycle: Sequence[Waypoint], run: States) -> None:
    """The robot has to make the largest motion of a hold's cycle, unless that is too small to see."""
    wanted, made = Course.of_path(cycle), Course.of_run(run)
    sizes = _sizes(wanted, run.robot.scale)
    name = max(sizes, key=sizes.__getitem__)
    asked, got = (np.atleast_1d(getattr(course, name).std(0)) for course in (wanted, made))
    if sizes[name] > SMALLEST_CYCLE and got[asked.argmax()] < LEAST_SHARE * asked.max():
        raise Failure(f"its {name} did not keep up the cycle")


def _sizes(course: Course, scale: Scale) -> dict[str, float]:
    """The range of each quantity, where 1 is a large motion: more than keeping one's balance brings about."""
    length = scale.length
    large = {
        "attitude": 0.6,
        "height": 0.1 * length,
        "feet": 0.1 * length,
        "place": 0.4 * length,
        "turn": 0.5,
    }
    return {name: float(np.ptp(getattr(course, name), axis=0).max()) / size for name, size in large.items()}
