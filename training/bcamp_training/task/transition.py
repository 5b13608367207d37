"""One control step of a batch of robots, as rewards, penalties and terminations see it."""

from dataclasses import dataclass
from typing import NamedTuple

import torch
from torch import Tensor

from bcamp.kinematics import GRAVITY
from bcamp.robots import Robot
from bcamp_training.settings import CONTROL_DT
from bcamp_training.task.body import Body
from bcamp_training.task.flights import TAKE_OFF_HEIGHT, Flight
from bcamp_training.task.goal import Goal
from bcamp_training.task.tracking import MoveError

# Between each pair of values, a robot goes from not standing at all to standing. Lengths are the default
# robot's.
GETTING_UP_LEAN = (0.9, 0.4)  # rad
GETTING_UP_HEIGHT = (0.17, 0.25)  # m
HOLD_LEAN = (0.75, 0.15)  # rad

# Some things cannot be done without effort, so the penalties on effort count for less during them.
EFFORT_WEIGHT_IN_MOVE = 0.15  # and while getting up
EFFORT_WEIGHT_SHIFTING = 0.4
EFFORT_WEIGHT_CROUCHING, DEEPEST_CROUCH = 0.35, 0.65  # at that share of the standing height
RUNNING_SPEED = 1.0  # m/s; above it the weight falls
RUNNING_EXPONENT = -1.5


class Motors(NamedTuple):
    """Each tensor but the last is N x 12."""

    asked: Tensor  # the joint targets that the action asked for, before they were held to the joints' ranges
    target: Tensor
    last_target: Tensor
    older_target: Tensor
    torque: Tensor  # the step's mean
    room: Tensor  # from each joint to its nearer stop
    speed_limit: Tensor
    power_excess: Tensor  # the share of the maker's guard by which the peak power has lately been too high


def ramp(value: Tensor, zero_at: float, one_at: float) -> Tensor:
    return ((value - zero_at) / (one_at - zero_at)).clamp(0, 1)


@dataclass
class Transition:
    """Each tensor has a row for each robot."""

    robot: Robot
    goal: Goal
    body: Body  # after the step
    before: Body
    motors: Motors
    flight: Flight
    move_error: MoveError
    mean_velocity_error: Tensor  # forward, leftward and yaw rate, over about a stride
    air_time: Tensor  # s since the last foot left the ground
    reeling: Tensor  # a hold has just been shoved hard, and may come down on four feet
    behavior_is_told: bool = True  # false for plain AMP, in which the policy chooses what to do

    def __post_init__(self) -> None:
        """Works out what several terms need."""
        goal, body, scale = self.goal, self.body, self.robot.scale
        self.velocity_error = body.velocity - goal.velocity
        self.speed_error = self.velocity_error[:, :2].norm(dim=1)  # in the plane

        # About the angle between the trunk's attitude and the wanted one, rad.
        self.lean = (body.down - goal.down).norm(dim=1)

        # From 0 to 1. Most rewards are paid in proportion to it, or lying still would pay while the robot
        # should get up, and staying on four feet while it should rise.
        on_its_feet = ramp(self.lean, *GETTING_UP_LEAN) * ramp(body.height / scale.length, *GETTING_UP_HEIGHT)
        in_pose = torch.where(goal.in_hold, ramp(self.lean, *HOLD_LEAN), 1.0)
        self.standing = torch.where(goal.recovering, on_its_feet, in_pose)
        self.commanded = self.standing * ~goal.scripted  # the same, for the rewards that a clip's would fight

        strenuous = goal.in_move | (goal.recovering & (self.standing < 1))
        running = (goal.speed / (RUNNING_SPEED * scale.speed)).clamp(min=1) ** RUNNING_EXPONENT
        crouch = ramp(goal.height / self.robot.stand_height, 1, DEEPEST_CROUCH) * goal.in_gait
        crouching = 1 - (1 - EFFORT_WEIGHT_CROUCHING) * crouch
        self.effort_weight = torch.where(strenuous, EFFORT_WEIGHT_IN_MOVE, running * crouching)
        self.effort_weight = self.effort_weight * torch.where(goal.shifting, EFFORT_WEIGHT_SHIFTING, 1.0)

        # Whether a move that reaches its apex is in the air now, and no ledge has come up to meet it.
        rise = (goal.height - TAKE_OFF_HEIGHT * scale.length).clamp(min=0)
        flight_steps = 2 * (2 * rise / GRAVITY).sqrt() / CONTROL_DT
        in_flight = (goal.since_take_off > 0) & (goal.since_take_off < flight_steps - 1)
        self.should_fly = in_flight & ~self.flight.on_ledge
