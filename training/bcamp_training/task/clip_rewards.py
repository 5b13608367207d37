"""The rewards of a tracked behavior, each from 0 to 1. They compare the robot with its clip, step by step."""

import torch
from torch import Tensor

from bcamp.kinematics import FEATURES
from bcamp_training.task.rewards import closing_in, near
from bcamp_training.task.transition import Transition, ramp
from bcamp_training.terms import Metres, MetresPerSecond, reward


@reward()
def clip_joints(step: Transition, width: float = 0.2) -> Tensor:
    """The legs on which a hold balances are left free."""
    goal = step.goal
    error_by_leg = (step.body.joint_pos - goal.aim.end_joint_pos).square().view(-1, 4, 3).mean(2)
    judged = goal.scripted[:, None] | ~goal.supports
    return near((error_by_leg * judged).mean(1).sqrt(), width) * goal.guided


@reward()
def clip_attitude(step: Transition, width: float = 0.15, farthest: float = 1.5) -> Tensor:
    error = torch.maximum(step.lean, step.move_error.attitude)
    return closing_in(error, width, farthest) * step.goal.scripted


@reward()
def clip_height(step: Transition, width: Metres = 0.05, farthest: Metres = 0.2) -> Tensor:
    """Of the trunk, and of the feet, which move twice as far."""
    goal, body = step.goal, step.body
    feet_error = (body.foot_height.clamp(min=0) - goal.aim.foot_heights).abs().mean(1)
    trunk = closing_in((body.height - goal.height).abs(), width, farthest)
    return (trunk + closing_in(feet_error / 2, width, farthest)) / 2 * goal.scripted


@reward()
def clip_velocity(step: Transition, width: MetresPerSecond = 0.4, angular_width: float = 1.5) -> Tensor:
    features, aim = step.body.features, step.goal.aim
    linear = (features[:, FEATURES["velocity"]] - aim.end_velocity).norm(dim=1)
    angular = (features[:, FEATURES["angular_velocity"]] - aim.end_gyro).norm(dim=1)
    return (near(linear, width) + near(angular, angular_width)) / 2 * step.goal.scripted


@reward()
def clip_place(step: Transition, width: Metres = 0.08, farthest: Metres = 0.6) -> Tensor:
    """In a move, the travel since it began. In a hold, feet that stand still."""
    goal = step.goal
    foot_speed = (step.body.foot_velocity.norm(dim=2) * goal.aim.must_touch).sum(1)
    error = torch.where(goal.in_move, step.move_error.place.norm(dim=1), foot_speed / 2)
    return closing_in(error, width, farthest) * goal.scripted


@reward()
def clip_ending(
    step: Transition, from_progress: float = 0.7, farthest: Metres = 0.4, farthest_turn: float = 0.6
) -> Tensor:
    """A move is judged by where it ends.

    Without this, a cautious try would pay nearly as well as a full one.
    """
    goal, error = step.goal, step.move_error
    closeness = ramp(error.place.norm(dim=1), farthest, 0) * ramp(error.attitude, farthest_turn, 0)
    return closeness * (goal.scripted & goal.in_move & (goal.progress > from_progress))


@reward()
def clip_feet(step: Transition) -> Tensor:
    """On the ground and off it when the clip has them so."""
    aim, contact = step.goal.aim, step.body.contact
    wrong = aim.must_touch * ~contact + aim.must_lift * contact
    return (1 - wrong.mean(1)) ** 2 * step.goal.scripted
