"""The robots that walk over obstacles: their courses, each one's own curriculum, and what lies around them.

Lengths are for the default robot, in m.
"""

import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from bcamp import kinematics
from bcamp.kinematics import HEIGHT, JOINT_POS, QUAT_WXYZ
from bcamp_training.settings import CONTROL_DT, OBSTACLE_KINDS, TaskSettings
from bcamp_training.task.courses import SOLIDS, Course, CourseMaker

START_SPREAD = 0.3  # by which a start may lie further back, so that the stride meets the edge at any phase
BACKWARDS_SHARE = 0.2  # of the robots

# The curriculum. A robot's obstacle grows when it gets across, and shrinks when it falls or is held up.
GROWTH, SHRINKAGE = 0.02, 0.012
ENOUGH_OF_THE_WAY = 0.5  # that it was asked to go; with this much, an unfinished course counts as crossed
ON_THE_OBSTACLE = 0.5  # past the first edge, where the rear feet have met it too
HELD_UP = 2.0  # less than it was asked to go, at which its episode ends

NEAR_EDGE, LEAST_EDGE = 0.45, 0.015  # within the first, the ground differs in height by the second
AT_WALL = 0.42  # from the trunk's middle, where a foot can reach it
# Where the critic sees the ground: along the way from the trunk, and ahead of each foot.
WAY = tuple(np.linspace(-NEAR_EDGE, 1.05, 11).tolist())
AHEAD_OF_FOOT = (0.05, 0.12, 0.2)
NEAR_WAY = sum(distance < NEAR_EDGE + 1e-6 for distance in WAY)


class Surroundings(NamedTuple):
    """Each tensor has a row for each robot. Heights are above the ground under its feet."""

    way_heights: Tensor  # at each distance of `WAY`
    foot_heights: Tensor  # for each foot, at each distance of `AHEAD_OF_FOOT`
    near_edge: Tensor  # or a wall, which a blind robot has to feel before it can give up
    at_wall: Tensor

    @staticmethod
    def bare(count: int, device: torch.device) -> "Surroundings":
        way, feet = (
            torch.zeros(count, *shape, device=device) for shape in ([len(WAY)], [4, len(AHEAD_OF_FOOT)])
        )
        never = torch.zeros(count, dtype=torch.bool, device=device)
        return Surroundings(way, feet, never, never)


class Obstacles:
    def __init__(
        self, settings: TaskSettings, present: Tensor, difficulty: float, rng: np.random.Generator
    ) -> None:
        """`present` says which robots have a course. Their first sizes go up to `difficulty` of the range."""

        def tensor(values: object) -> Tensor:
            return torch.tensor(np.array(values), dtype=torch.float32, device=present.device)

        chosen, count, self._scale = settings.obstacles, len(present), settings.robot.scale.length
        kinds = _deal(chosen.mix, present.cpu().numpy())
        heading = chosen.heading * rng.uniform(-1, 1, count) * rng.random(count) ** 0.5  # mostly near square
        courses = map(CourseMaker(chosen, rng).draw, kinds, heading)
        course = Course(*map(tensor, zip(*courses, strict=True)))
        self._flat_boxes, self._rises = (
            course.boxes * self._scale,
            course.rises[..., None] * tensor([0, 0, 1]),
        )
        self._start_rise = course.start_rise
        self.first_edge, self.finish = course.first_edge * self._scale, course.finish * self._scale
        self.present = present
        self._of_kind = {
            kind: tensor([each == kind for each in kinds]) for kind in OBSTACLE_KINDS if kind in kinds
        }
        self.is_wall = tensor([kind == "wall" for kind in kinds]) > 0
        backwards = rng.random(count) < BACKWARDS_SHARE
        self.direction = tensor(1 - 2 * backwards)  # the sign of the forward speed that takes it across
        self.yaw = tensor(heading + math.pi * backwards) * present  # that it should keep

        ranges = [getattr(chosen.sizes, kind) if kind else (0, 0) for kind in kinds]
        self._smallest, self._largest = (tensor(ranges) * self._scale).unbind(1)
        self.size = self._random_size(torch.where(self.is_wall, 1.0, difficulty))
        self.asked = torch.zeros_like(self.size)  # the x at which its commands would have put it
        self.boxes = self._boxes()
        self._way, self._ahead_of_foot = tensor(WAY) * self._scale, tensor(AHEAD_OF_FOOT) * self._scale

    def restart(self, restarted: Tensor, start_qpos: Tensor) -> Tensor:
        """Returns `start_qpos`, moved to the start of each course."""
        behind = -START_SPREAD * self._scale * torch.rand_like(self.size) * self.present
        self.asked = torch.where(restarted, behind, self.asked)
        self.boxes = self._boxes()
        lift = start_qpos[:, HEIGHT] + self._start_rise * self.size
        position = torch.stack([start_qpos[:, 0] + behind, start_qpos[:, 1], lift], 1)
        quat_wxyz = kinematics.turned(start_qpos[:, QUAT_WXYZ], self.yaw, torch)
        return torch.cat([position, quat_wxyz, start_qpos[:, JOINT_POS]], 1)

    def height_at(self, xy: Tensor) -> Tensor:
        """Of the highest solid under each of P points, N x P; zero where there is none."""
        lower, upper = self.boxes[:, :SOLIDS, :, :, None].unbind(2)
        x, y = xy[:, None, :, 0], xy[:, None, :, 1]
        within = (x >= lower[:, :, 0]) & (x <= upper[:, :, 0]) & (y >= lower[:, :, 1]) & (y <= upper[:, :, 1])
        return (upper[:, :, HEIGHT] * within).amax(1).clamp(min=0)

    def survey(self, trunk_xy: Tensor, feet_xy: Tensor, forward: Tensor, under_feet: Tensor) -> Surroundings:
        """`under_feet` is the solids' height under each foot."""
        onward = forward * self.direction[:, None]
        way = trunk_xy[:, None] + self._way[:, None] * onward[:, None]
        ahead = feet_xy[:, :, None] + self._ahead_of_foot[:, None] * onward[:, None, None]
        heights = self.height_at(torch.cat([way, ahead.flatten(1, 2)], 1))
        way_heights, foot_heights = heights[:, : len(WAY)], heights[:, len(WAY) :].unflatten(1, (4, -1))
        near = torch.cat([way_heights[:, :NEAR_WAY], under_feet], 1)
        return Surroundings(
            way_heights=way_heights - under_feet.mean(1, keepdim=True),
            foot_heights=foot_heights - under_feet[..., None],
            near_edge=near.amax(1) - near.amin(1) > LEAST_EDGE * self._scale,
            at_wall=self.is_wall & (trunk_xy[:, 0] > self.first_edge - AT_WALL * self._scale),
        )

    def follow(self, x: Tensor, asked_speed_x: Tensor) -> dict[str, Tensor]:
        """Returns the ways in which a course ends an episode, by name. Neither is a failure."""
        self.asked = self.asked + asked_speed_x * CONTROL_DT
        return {
            "crossed": self.present & ~self.is_wall & (x > self.finish),
            "held_up": self.present & ~self.is_wall & (self.asked - x > HELD_UP * self._scale),
        }

    def adapt(self, ended: Tensor, failed: Tensor, x: Tensor) -> None:
        """Sets the size for the next episode of the robots that have `ended` at `x`."""
        on_obstacle = self.first_edge + ON_THE_OBSTACLE * self._scale
        got_on = ~failed & (x > on_obstacle)
        grows = got_on & ((x > self.finish) | (x > ENOUGH_OF_THE_WAY * self.asked))
        shrinks = failed | (~grows & (self.asked > on_obstacle + self._scale))
        size = (self.size + (GROWTH * grows - SHRINKAGE * shrinks) * self._scale).maximum(self._smallest)
        # Past the top it is drawn again, so that low obstacles are not forgotten. A wall is never got across.
        size = torch.where((size > self._largest) | self.is_wall, self._random_size(1.0), size)
        self.size = torch.where(ended, size, self.size)

    def figures(self) -> dict[str, Tensor]:
        """The mean size of each kind, repeated for every robot, so that any mean over robots gives it."""
        return {
            f"{kind}_size": ((self.size * chosen).sum() / chosen.sum()).expand_as(self.size)
            for kind, chosen in self._of_kind.items()
        }

    def progress(self) -> dict[str, list[float]]:
        """The sizes that the curriculum has reached, by kind and for the default robot."""
        return {
            kind: (self.size[chosen > 0] / self._scale).tolist() for kind, chosen in self._of_kind.items()
        }

    def resume(self, progress: Mapping[str, Sequence[float]]) -> None:
        """Takes up another run's `progress`. The robots have to start new episodes."""
        for kind in progress.keys() & self._of_kind.keys():
            chosen = self._of_kind[kind] > 0
            sizes = self.size.new_tensor(np.resize(progress[kind], int(chosen.sum()))) * self._scale
            self.size[chosen] = sizes.clamp(self._smallest[chosen], self._largest[chosen])

    def _random_size(self, share_of_range: Tensor | float) -> Tensor:
        return self._smallest.lerp(self._largest, share_of_range * torch.rand_like(self._smallest))

    def _boxes(self) -> Tensor:
        return self._flat_boxes + self._rises * self.size[:, None, None, None]


def _deal(mix: dict[str, float], present: np.ndarray) -> list[str | None]:
    """A kind for each robot that is present, in the proportions of `mix`. Like robots sit together."""
    kinds, bounds = list(mix), np.cumsum(list(mix.values())) / sum(mix.values())
    place = (present.cumsum() - 0.5) / max(present.sum(), 1)
    return [kinds[bounds.searchsorted(at)] if has else None for at, has in zip(place, present, strict=True)]
