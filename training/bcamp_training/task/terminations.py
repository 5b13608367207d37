"""The ways in which a robot fails, which end its episode. None of them applies while it is getting up."""

import math

import torch
from torch import Tensor

from bcamp.kinematics import FEATURES, KNEE, SHOULDER
from bcamp_training.task.transition import Transition
from bcamp_training.terms import Metres, termination


@termination()
def body_on_ground(step: Transition, shoulder_gap: Metres = 0.015, lowest_trunk: Metres = 0.09) -> Tensor:
    """At an edge a shoulder may scrape; the penalty `trunk_contact` sees to that."""
    lowest_shoulder = step.body.clearance[:, SHOULDER].amin(1) - step.robot.shoulder_radius
    on_shoulder = (lowest_shoulder < shoulder_gap) & ~step.body.surroundings.near_edge
    return on_shoulder | (step.body.height < lowest_trunk)


@termination()
def tipped_over(
    step: Transition, lean: float = 0.95, lean_in_hold: float = 0.8, overturned: float = 0.5
) -> Tensor:
    """A robot that is not told the behavior may take any attitude, and so may one in an untimed hold."""
    goal = step.goal
    in_timed_hold = goal.holding | goal.shifting
    tipped = (in_timed_hold & (step.lean > lean_in_hold)) | (~goal.in_hold & (step.lean > lean))
    _, sideways, upward = step.body.down.unbind(1)
    is_lost = (sideways.abs() > lean_in_hold) | (upward > overturned)
    return torch.where(step.reeling, is_lost, tipped) & step.behavior_is_told


@termination()
def kneeling(step: Transition, lowest_knee: Metres = 0.035, from_risen: float = 0.3) -> Tensor:
    """Sitting on the shanks is stable, and so a trap for a policy that should learn to balance."""
    balances = (step.goal.risen > from_risen) & (step.goal.supports.sum(1) <= 2)
    return balances & ~step.reeling & (step.body.clearance[:, KNEE].amin(1) < lowest_knee)


@termination()
def sagged(step: Transition, margin: Metres = 0.09) -> Tensor:
    return step.goal.holding & ~step.reeling & (step.body.height < step.goal.height - margin)


@termination()
def off_clip(
    step: Transition,
    margin: Metres = 0.12,
    margin_in_move: Metres = 0.25,
    turn: float = 1.1,
    travel: Metres = 0.35,
) -> Tensor:
    """A tracked behavior that is far under its clip, or a move that misses its turn, travel or landing."""
    goal = step.goal
    too_low = step.body.height < goal.height - torch.where(goal.in_move, margin_in_move, margin)
    astray = (step.move_error.attitude > turn) | (step.move_error.place.norm(dim=1) > travel)
    crashed = goal.in_move & (step.body.limb_force.flatten(1).any(1) | step.body.trunk_force.any(1))
    return goal.scripted & (too_low | astray | crashed)


@termination()
def past_tilt_limit(step: Transition, limit: float = 1.12) -> Tensor:
    """The supervisor goes by the vertical, whatever the ground.

    `limit` is just short of a gait's own, rad.
    """
    upright = -step.body.features[:, FEATURES["gravity"]][:, 2]
    return step.goal.in_gait & (upright < math.cos(limit)) & step.behavior_is_told


@termination()
def rose_too_low(step: Transition, margin: Metres = 0.12) -> Tensor:
    """Tipping a low trunk is another trap: it pays until the hold, from which the robot cannot then rise."""
    return step.goal.rising & (step.body.height < step.goal.height - margin)
