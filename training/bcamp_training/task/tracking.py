"""How far each robot is from the clip of a tracked move, in the frame in which the move began."""

from typing import NamedTuple

import torch
from torch import Tensor

from bcamp import kinematics
from bcamp.kinematics import QUAT_WXYZ
from bcamp.robots import Robot
from bcamp_training.settings import CONTROL_DT
from bcamp_training.task.body import Body
from bcamp_training.task.goal import Goal

NEAR_START = 0.3  # m for the default robot; within it a move is judged by its true place


class MoveError(NamedTuple):
    """Zero outside a tracked move."""

    place: Tensor  # forward and leftward, m
    attitude: Tensor  # about the angle, rad; unlike `Transition.lean`, it counts the heading


class MoveTracker:
    def __init__(self, robot: Robot, count: int, device: torch.device) -> None:
        self.near_start = NEAR_START * robot.scale.length
        self.place, self.yaw = torch.zeros(count, 2, device=device), torch.zeros(count, device=device)
        self.place_error, self.strayed = torch.zeros_like(self.place), torch.zeros_like(self.place)
        self.swinging = torch.zeros(count, 4, dtype=torch.bool, device=device)  # in a swing that the clip has

    def follow(self, goal: Goal, body: Body, restarted: Tensor) -> MoveError:
        """An episode starts in the frame of its clip."""
        in_move = goal.in_move & goal.scripted
        place, yaw = self.place * ~restarted[:, None], self.yaw * ~restarted
        # Only the clip's own swings count as travel, and no slide, step or second hop.
        was_swinging = self.swinging | restarted[:, None]
        self.swinging = ~body.contact & (was_swinging | (goal.aim.must_touch == 0))
        astray = ~(was_swinging | self.swinging)
        straying = CONTROL_DT * (body.foot_velocity[..., :2] * astray[..., None]).mean(1)
        self.strayed = (self.strayed + straying) * (in_move & ~restarted)[:, None]
        travels = goal.aim.place.norm(dim=1, keepdim=True) > self.near_start
        (x, y), cos, sin = (body.qpos[:, :2] - place - self.strayed * travels).unbind(1), yaw.cos(), yaw.sin()
        place_error = torch.stack([cos * x + sin * y, cos * y - sin * x], 1) - goal.aim.place
        alignment = (kinematics.turned(goal.aim.quat_wxyz, yaw, torch) * body.qpos[:, QUAT_WXYZ]).sum(1)
        attitude_error = 2 * (1 - alignment.square()).clamp(min=0).sqrt()

        self.place = torch.where(in_move[:, None], place, body.qpos[:, :2])
        self.yaw = torch.where(in_move, yaw, torch.atan2(body.forward[:, 1], body.forward[:, 0]))
        self.place_error = place_error * in_move[:, None]
        return MoveError(self.place_error, attitude_error * in_move)
