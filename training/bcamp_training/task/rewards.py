"""Task rewards, each from 0 to 1.

The setting `task.rewards` weights them, and `task.parameters` tunes them.
"""

import math

import torch
from torch import Tensor

from bcamp.kinematics import FOOT, SHOULDER
from bcamp_training.task.flights import LAUNCHED, has_launched
from bcamp_training.task.transition import Transition, ramp
from bcamp_training.terms import Metres, MetresPerSecond, reward

RIGHT_LEGS, LEFT_LEGS = slice(0, None, 2), slice(1, None, 2)
X_AND_Z = slice(0, None, 2)
GATHERED_LEG = (0.0, 0.9, -1.9)  # hip, thigh and calf of a leg that is ready to push the robot up, rad


def near(error: Tensor, width: Tensor | float) -> Tensor:
    """1 at no error and a half at `width`, with a long tail that still shows the way from far off."""
    return 1 / (1 + (error / width) ** 2)


def closing_in(error: Tensor, width: Tensor | float, farthest: float) -> Tensor:
    """Half of it is linear, or a half-hearted try would earn as little as none."""
    return (near(error, width) + ramp(error, farthest, 0)) / 2


@reward()
def velocity(
    step: Transition,
    width: MetresPerSecond = 0.25,
    width_per_speed: float = 0.15,
    width_shifting: MetresPerSecond = 0.3,
    progress_margin: MetresPerSecond = 0.4,
) -> Tensor:
    """Half of it is linear in progress, or standing still would earn nearly as much as a poor walk."""
    goal = step.goal
    progress = (1 - step.speed_error / (goal.speed + progress_margin)).clamp(min=0)
    closeness = near(step.speed_error, width + width_per_speed * goal.speed + width_shifting * goal.shifting)
    return (progress + closeness) / 2 * step.commanded


@reward()
def mean_velocity(step: Transition, width: MetresPerSecond = 0.06, width_per_speed: float = 0.06) -> Tensor:
    error = step.mean_velocity_error[:, :2].norm(dim=1)
    return step.commanded / (1 + error / (width + width_per_speed * step.goal.speed))


@reward()
def sprint(
    step: Transition,
    from_speed: MetresPerSecond = 1.5,
    full_speed: MetresPerSecond = 4.5,
    largest_error: MetresPerSecond = 2.5,
) -> Tensor:
    """Running costs so much of everything else that a policy would otherwise settle for less speed."""
    keeping_up = ramp(step.speed_error, largest_error, 0)
    return ramp(step.goal.speed, from_speed, full_speed) * keeping_up * step.goal.in_gait


@reward()
def yaw_rate(step: Transition, width: float = 0.5) -> Tensor:
    return near(step.velocity_error[:, 2], width) * step.commanded


@reward()
def mean_yaw_rate(step: Transition, width: float = 0.15) -> Tensor:
    return (-step.mean_velocity_error[:, 2].abs() / width).exp() * step.commanded


@reward()
def posture(step: Transition, width_in_gait: float = 0.1, width: float = 0.2) -> Tensor:
    return near(step.lean, torch.where(step.goal.in_gait, width_in_gait, width))


@reward()
def height(
    step: Transition,
    width: Metres = 0.025,
    width_per_speed: float = 0.005,
    width_shifting: Metres = 0.08,
    farthest: Metres = 0.12,
) -> Tensor:
    goal = step.goal
    tolerance = torch.where(goal.shifting, width_shifting, width + width_per_speed * goal.speed)
    return (
        closing_in((step.body.height - goal.height).abs(), tolerance, farthest)
        * step.commanded
        * ~goal.in_move
    )


@reward()
def contact(
    step: Transition,
    clear_lift: Metres = 0.02,
    lifted_from: float = 0.35,
    push_steps: float = 8,
    push_steps_moving: float = 4,
    moving_speed: MetresPerSecond = 0.2,
) -> Tensor:
    """Feet down and up when the stride, the move or the hold calls for it. Changeovers are left free.

    A hold's free feet have to be up once it has `lifted_from` risen. Before a take-off all feet have to be
    down for `push_steps`; fewer will do for a robot that first has to finish a stride.
    """
    goal, in_move = step.goal, step.goal.in_move[:, None]
    steps_down = torch.where(goal.speed > moving_speed, push_steps_moving, push_steps)
    pushing = (goal.since_take_off >= -steps_down) & (goal.since_take_off < LAUNCHED)
    in_stance = (goal.foot_lift <= 0) & (goal.supports | (goal.risen == 0)[:, None])
    should_be_down = torch.where(in_move, pushing[:, None], in_stance)
    should_be_up = torch.where(in_move, step.should_fly[:, None], goal.foot_lift > clear_lift)
    should_be_up = should_be_up | (~goal.supports & (goal.risen > lifted_from)[:, None])
    wrong = (should_be_down & ~step.body.contact) | (should_be_up & step.body.contact)
    return (1 - wrong.float().mean(1)) ** 2 * step.commanded


def _swing(step: Transition, width: Tensor | float) -> Tensor:
    error = (step.body.foot_height.clamp(min=0) - step.goal.foot_lift) * step.goal.supports
    return near(error.norm(dim=1), width) * step.goal.stepping


@reward()
def swing(step: Transition, width: Metres = 0.03, width_per_speed: float = 0.005) -> Tensor:
    """Each foot at the height that the stride gives it."""
    return _swing(step, width + width_per_speed * step.goal.speed)


@reward()
def footfalls(step: Transition, clear_lift: Metres = 0.015, progress_margin: MetresPerSecond = 0.3) -> Tensor:
    """In a later gait, each foot as high as its stride has it.

    The first gait would else be the easier way.
    """
    goal, body = step.goal, step.body
    lifted = ramp(body.foot_height, 0, clear_lift) * ~body.contact
    swinging = lifted.maximum(ramp(goal.foot_lift, clear_lift, 0))
    right = torch.where(goal.foot_lift > 0, swinging, body.contact.float())
    # Marching on the spot is the easiest way to keep any rhythm.
    keeping_up = (1 - step.speed_error / (goal.speed + progress_margin)).clamp(min=0)
    return right.mean(1) ** 4 * keeping_up * (goal.in_gait & (goal.slot > 0))


@reward()
def march(step: Transition, width: Metres = 0.03) -> Tensor:
    """More for the swing in a hold, where stepping in time is what first keeps the robot up."""
    return _swing(step, width) * step.goal.in_hold


@reward()
def stance(step: Transition, width: Metres = 0.045, free_pair_weight: float = 0.25) -> Tensor:
    """At rest, the feet stand under the shoulders. In a hold or a move, each pair stays side by side."""
    goal, feet = step.goal, step.body.legs_trunk[:, FOOT]
    rms_from_shoulders = (feet - step.body.legs_trunk[:, SHOULDER])[..., :2].flatten(1).norm(dim=1) / 2
    split_by_pair = (feet[:, RIGHT_LEGS] - feet[:, LEFT_LEGS])[..., X_AND_Z].norm(dim=2)
    split = (split_by_pair * torch.where(goal.supports[:, RIGHT_LEGS], 1.0, free_pair_weight)).sum(1)
    error = torch.where(goal.in_hold | goal.in_move, split, rms_from_shoulders)
    return near(error, width) * step.commanded * ~goal.stepping


@reward()
def planted(step: Transition, width: MetresPerSecond = 0.2) -> Tensor:
    """At rest, the feet stay where they are. A robot that balances by shuffling would wander off."""
    goal = step.goal
    foot_speed = (step.body.foot_velocity.norm(dim=2) * goal.supports).sum(1)
    return near(foot_speed, width) * step.commanded * ~(goal.stepping | goal.in_move | goal.shifting)


@reward()
def apex(
    step: Transition,
    width: Metres = 0.025,
    crouch_height: Metres = 0.25,
    least_rise: Metres = 0.1,
    linear_share: float = 0.6,
) -> Tensor:
    """Paid from the push to the end of a move, for the height that the trunk reaches."""
    error = (step.flight.apex - step.goal.height).abs()
    progress = (1 - error / (step.goal.height - crouch_height).clamp(min=least_rise)).clamp(min=0)
    return (linear_share * progress + (1 - linear_share) * near(error, width)) * has_launched(step.goal)


@reward()
def tuck(step: Transition, below_apex: Metres = 0.24, least_height: Metres = 0.1) -> Tensor:
    """Feet held high in flight, to clear a step."""
    wanted = (step.goal.height - below_apex).clamp(min=least_height)
    return (step.body.foot_height.amin(1) / wanted).clamp(0, 1) * step.should_fly


@reward()
def hurdle(
    step: Transition,
    least_speed: MetresPerSecond = 0.7,
    largest_error: MetresPerSecond = 0.9,
    largest_lean: float = 0.8,
) -> Tensor:
    """Paid to the end of a high running move, for how far off the operator's timing at a step could be."""
    on_course = ramp(step.speed_error, largest_error, 0) * ramp(step.lean, largest_lean, 0)
    return step.flight.leeway.mean(1) * on_course * (step.flight.is_high & (step.goal.speed > least_speed))


@reward()
def rise(step: Transition, largest_lean: float = 0.8) -> Tensor:
    return ramp(step.lean, largest_lean, 0) * step.goal.in_hold


@reward()
def catch(step: Transition, steepest: float = 1.1, level: float = 0.3) -> Tensor:
    """Coming down on four feet, for a hold that has been shoved.

    Sideways it can hardly step to save itself.
    """
    tilt = (-step.body.down[:, 2]).clamp(-1, 1).acos()
    return ramp(tilt, steepest, level) * (1 - step.standing) * step.reeling


@reward()
def righting(
    step: Transition,
    for_trying: float = 0.1,
    for_level: float = 0.4,
    for_height: float = 0.2,
    for_legs: float = 0.3,
    gather_from: float = 0.3,
    gather_by: float = 0.7,
    farthest_leg: float = 3.0,
) -> Tensor:
    """Roll belly down, gather the legs, and rise. With nothing earned on its back, no penalty would bite.

    `level` is 0 on the back, a half on a side and 1 belly down. The legs count from `gather_from` to
    `gather_by`.
    """
    body = step.body
    level = 1 - (-body.down[:, 2]).clamp(-1, 1).acos() / math.pi
    raised = ramp(body.height, 0, step.robot.stand_height) * ramp(level, 0.5, 1)
    hip, thigh, calf = (
        (angles - wanted).abs()
        for angles, wanted in zip(body.joint_pos.view(-1, 4, 3).unbind(2), GATHERED_LEG, strict=True)
    )
    astray = (hip + thigh + calf / 2).mean(1)  # the calf swings half as much leg
    gathered = ramp(astray, farthest_leg, 0) * ramp(level, gather_from, gather_by)
    earned = for_trying + for_level * level + for_height * raised + for_legs * gathered
    return earned * step.goal.recovering
