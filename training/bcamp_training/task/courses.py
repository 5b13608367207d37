"""Draws an obstacle course for each robot: a kerb, a ledge, stairs, loose blocks or a wall.

A robot starts at the origin, and its course lies ahead along x. Lengths are for the default robot, in m.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from bcamp_training.settings import ObstacleSettings

STEPS = 12  # of a flight; also the number of loose blocks
SOLIDS, BOXES = STEPS, 2 * STEPS  # the solid boxes come first, and then a nosing for each
FAR = 8.0  # to each side, and before and after: further than a robot gets in an episode
DEPTH = 1.0  # to which a solid reaches below the floor
BURIED = [[0, 0, -2 * DEPTH], [0.01, 0.01, -DEPTH]]  # a box that is not in use
OVERLAP = 0.1  # by which a step reaches under the next, so that there is no seam to catch a foot

APPROACH = (0.5, 0.8)  # from the start to the first edge
RUN_OUT = 1.0  # past the last edge, where the course is finished
NOSING_SHARE, NOSING_REACH, NOSING_THICKNESS = 0.55, (0.015, 0.035), 0.03
BLOCK_SIDES, BLOCK_FIELD, BLOCK_SPREAD = (0.15, 0.5), 4.0, 0.35  # along and beside the robot's heading
LOWEST_BLOCK = 0.5  # of the highest
WALL_THICKNESS = 0.5


class Course(NamedTuple):
    """Its size is the height of its kerb, ledge, steps, highest block or wall."""

    boxes: Any  # BOXES x 2 x 3: the lowest and the highest corner of each, at a size of zero
    rises: Any  # BOXES x 2: by how many sizes each of those corners is higher
    start_rise: Any  # in sizes: the height of the ground at the start
    first_edge: Any  # x
    finish: Any  # x


def _course(solids: list, rises: list, start_rise: float, first_edge: float, last_edge: float) -> Course:
    course = Course(
        np.array([BURIED] * BOXES), np.zeros((BOXES, 2)), start_rise, first_edge, last_edge + RUN_OUT
    )
    course.boxes[: len(solids)], course.rises[: len(solids), 1] = solids, rises
    return course


def _solid(start: float, end: float) -> list[list[float]]:
    return [[start, -FAR, -DEPTH], [end, FAR, 0]]


def _steps(edges: np.ndarray, up: bool, nosing: float) -> Course:
    """Each step is a box that reaches from its edge to under the step above."""
    count, uphill = len(edges), 1 if up else -1
    edges_upwards = edges[::uphill]
    backs = [*(edges_upwards[1:] + uphill * OVERLAP), edges_upwards[-1] + uphill * FAR]
    solids = [_solid(*sorted(ends)) for ends in zip(edges_upwards, backs, strict=True)]
    course = _course(solids, [*range(1, count + 1)], 0 if up else count, edges[0], edges[-1])
    for step, edge in enumerate(edges_upwards if nosing else ()):
        start, end = sorted([edge - uphill * nosing, edge])
        course.boxes[SOLIDS + step] = [[start, -FAR, -NOSING_THICKNESS], [end, FAR, 0]]
        course.rises[SOLIDS + step] = step + 1
    return course


class CourseMaker:
    def __init__(self, settings: ObstacleSettings, rng: np.random.Generator) -> None:
        self._settings, self._rng = settings, rng
        self._kinds: dict[str, Callable[[float, float], Course]] = {
            "kerb": lambda first_edge, heading: _steps(np.array([first_edge]), up=True, nosing=0),
            "ledge": lambda first_edge, heading: _steps(np.array([first_edge]), up=False, nosing=0),
            "stairs_up": lambda first_edge, heading: self._stairs(first_edge, up=True),
            "stairs_down": lambda first_edge, heading: self._stairs(first_edge, up=False),
            "blocks": self._blocks,
            "wall": self._wall,
        }

    def draw(self, kind: str | None, heading: float) -> Course:
        """A robot without a kind of obstacle gets bare ground."""
        if kind is None:
            return _course([BURIED], [0], 0, FAR, FAR)
        return self._kinds[kind](self._rng.uniform(*APPROACH), heading)

    def _stairs(self, first_edge: float, up: bool) -> Course:
        tread, has_nosing = self._rng.uniform(*self._settings.tread), self._rng.random() < NOSING_SHARE
        return _steps(
            first_edge + tread * np.arange(STEPS), up, has_nosing * self._rng.uniform(*NOSING_REACH)
        )

    def _blocks(self, first_edge: float, heading: float) -> Course:
        rng, (cos, sin) = self._rng, (np.cos(heading), np.sin(heading))
        half_sides = rng.uniform(*BLOCK_SIDES, (STEPS, 2)) / 2
        ahead, aside = rng.uniform(0, BLOCK_FIELD, STEPS), rng.uniform(-BLOCK_SPREAD, BLOCK_SPREAD, STEPS)
        centres = np.outer(ahead, [cos, sin]) + np.outer(aside, [-sin, cos])
        centres += (first_edge - (centres - half_sides)[:, 0].min()) * np.array([1, sin / cos])
        lower, upper = centres - half_sides, centres + half_sides
        solids = [[[*low, -DEPTH], [*high, 0]] for low, high in zip(lower, upper, strict=True)]
        return _course(solids, [*rng.uniform(LOWEST_BLOCK, 1, STEPS)], 0, first_edge, upper[:, 0].max())

    def _wall(self, first_edge: float, heading: float) -> Course:
        return _course([_solid(first_edge, first_edge + WALL_THICKNESS)], [1], 0, first_edge, FAR)
