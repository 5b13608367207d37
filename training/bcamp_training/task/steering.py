"""The operator's orders on an obstacle course: mostly straight across, holding a heading."""

import torch
from torch import Tensor

from bcamp.behaviors.behavior import HEIGHT
from bcamp_training.settings import TaskSettings
from bcamp_training.task.body import Body
from bcamp_training.task.goal import Goal
from bcamp_training.task.obstacles import Obstacles, Surroundings
from bcamp_training.task.operator import HOME_SLOT

# Chances, for each order at an obstacle; on the way there all orders are to cross. The rest are left as on
# level ground, with their turns and steps aside.
CROSSING, STOPPING = 0.8, 0.1
CROSSING_AT_WALL = 0.45  # the difference goes to stopping
STEERING_GAIN, FASTEST_STEERING = 1.5, 1.0  # rad/s for each rad off the heading, and rad/s


class Steering:
    """Without it, turning away from an obstacle would pay better than climbing it."""

    def __init__(self, settings: TaskSettings, obstacles: Obstacles) -> None:
        self._obstacles, self._gait = obstacles, settings.by_slot[HOME_SLOT]
        self._speeds = [speed * settings.robot.scale.speed for speed in settings.obstacles.speed]
        self.crossing = torch.zeros_like(obstacles.present)

    def command(self, command: Tensor, is_new: Tensor, forward: Tensor, around: Surroundings) -> Tensor:
        """The operator's `command`, changed for the robots on a course. `forward` is each one's heading."""
        obstacles, (lowest, highest) = self._obstacles, (self._gait.command_min, self._gait.command_max)
        ahead, aside, yaw_rate, height = command.unbind(1)
        choice, is_new = torch.rand_like(ahead) * around.near_edge, is_new & obstacles.present
        self.crossing = torch.where(
            is_new, choice < torch.where(around.at_wall, CROSSING_AT_WALL, CROSSING), self.crossing
        )
        replaced = is_new & (choice < CROSSING + STOPPING)
        slowest, fastest = self._speeds
        speed = (slowest + (fastest - slowest) * torch.rand_like(ahead)) * obstacles.direction * self.crossing

        cos, sin = obstacles.yaw.cos(), obstacles.yaw.sin()
        x, y = forward.unbind(1)
        heading_error = torch.atan2(x * sin - y * cos, x * cos + y * sin)
        steering = (STEERING_GAIN * heading_error).clamp(-FASTEST_STEERING, FASTEST_STEERING)
        parts = [
            torch.where(replaced, speed, ahead),
            aside * ~replaced,
            torch.where(self.crossing, steering, yaw_rate * ~replaced),
            torch.where(obstacles.present, self._gait.command_default[HEIGHT], height),
        ]
        held = torch.stack(
            [part.clamp(*bounds) for part, *bounds in zip(parts, lowest, highest, strict=True)], 1
        )
        return torch.where(obstacles.present[:, None], held, command)


def asked_speed_x(goal: Goal, body: Body) -> Tensor:
    """How fast each robot is asked to go along its course."""
    (ahead, aside, _), (cos, sin) = goal.velocity.unbind(1), body.forward.unbind(1)
    return ahead * cos - aside * sin


def stopped_at_walls(goal: Goal, body: Body) -> Goal:
    """A robot that is ordered into a wall is paid for staying where it is, as if that were the order."""
    is_blocked = body.surroundings.at_wall & (asked_speed_x(goal, body) > 0)
    in_plane, yaw_rate = goal.velocity.split([2, 1], 1)
    return goal._replace(velocity=torch.cat([in_plane * ~is_blocked[:, None], yaw_rate], 1))
