"""What is hard on the hardware or ugly to watch. The setting `task.penalties` weights these."""

import torch
from torch import Tensor

from bcamp.kinematics import ANGULAR_VEL, FEATURES, FOOT, HIPS, KNEE, SHOULDER, THIGHS
from bcamp_training.task.rewards import LEFT_LEGS, RIGHT_LEGS, X_AND_Z
from bcamp_training.task.transition import Transition, ramp
from bcamp_training.terms import Metres, MetresPerSecond, penalty

FRONT_LEGS, REAR_LEGS = slice(0, 2), slice(2, 4)
# Shares of their lengths, at which they are kept clear of the trunk and the other legs.
ALONG_THIGH, ALONG_CALF = (0.25, 0.5, 0.75), (0.0, 0.25, 0.5, 0.75, 1.0)
JUST_AHEAD = 2  # how many of the distances in `obstacles.AHEAD_OF_FOOT`


@penalty()
def power(step: Transition) -> Tensor:
    """Positive mechanical power, in W of the default robot."""
    watts = (step.motors.torque * step.body.joint_speed).clamp(min=0).sum(1)
    return watts / step.robot.scale.power * step.effort_weight


@penalty()
def torque(step: Transition) -> Tensor:
    return (step.motors.torque / step.robot.scale.torque).square().sum(1) * step.effort_weight


@penalty()
def chatter(step: Transition) -> Tensor:
    motors = step.motors
    second_difference = motors.target - 2 * motors.last_target + motors.older_target
    return second_difference.square().sum(1) * step.effort_weight.sqrt()


@penalty()
def joint_stops(step: Transition, margin: float = 0.08, getting_up: float = 1.0) -> Tensor:
    """Half as much for a robot that is not standing, and `getting_up` times as much in that behavior."""
    weight = (1 + step.standing) / 2 * torch.where(step.goal.recovering, getting_up, 1.0)
    return (margin - step.motors.room).clamp(min=0).sum(1) * weight


@penalty()
def joint_speed(step: Transition, share_of_limit: float = 0.9, limit_getting_up: float = 6.0) -> Tensor:
    """Near the motors' limit; and far below it while getting up, when people may be close."""
    limit = torch.where(
        step.goal.recovering[:, None], limit_getting_up, share_of_limit * step.motors.speed_limit
    )
    return (step.body.joint_speed.abs() - limit).clamp(min=0).sum(1)


@penalty()
def overreach(step: Transition) -> Tensor:
    """Asking for targets that are out of range."""
    return (step.motors.asked - step.motors.target).square().sum(1)


@penalty()
def splay(step: Transition) -> Tensor:
    return (step.body.joint_pos - step.goal.aim.end_joint_pos)[:, HIPS].square().sum(1) * step.standing


@penalty()
def flail(step: Transition, highest_thigh: float = 1.65) -> Tensor:
    """Knees above the back, after a take-off."""
    excess = (step.body.joint_pos[:, THIGHS] - highest_thigh).clamp(min=0)
    return excess.sum(1) * (step.goal.since_take_off > 0)


@penalty()
def wobble(step: Transition) -> Tensor:
    roll_and_pitch_rate = (step.body.qvel[:, ANGULAR_VEL] - step.goal.aim.end_gyro)[:, :2]
    return roll_and_pitch_rate.square().sum(1) * ~step.goal.shifting


@penalty()
def slip(step: Transition) -> Tensor:
    planted = step.body.contact & step.before.contact
    sliding = (step.body.foot_velocity[..., :2].norm(dim=2) * planted).sum(1)
    return sliding * step.effort_weight.sqrt() * step.standing


@penalty()
def hop(step: Transition, most: MetresPerSecond = 0.15) -> Tensor:
    """In a hold one foot always stands still, since `policy/station.py` measures the drift by it."""
    foot_speed = step.body.foot_velocity[..., :2].norm(dim=2)
    slowest = torch.where(step.goal.supports, foot_speed, most).amin(1)
    return slowest.clamp(max=most) * ((step.goal.risen == 1) & ~step.goal.scripted)


@penalty()
def impact(step: Transition) -> Tensor:
    landing = step.body.contact & ~step.before.contact
    falling_speed = step.before.foot_velocity[..., 2].clamp(max=0)
    return (falling_speed.square() * landing).sum(1) * step.effort_weight.sqrt()


@penalty()
def knees(step: Transition, clear: Metres = 0.045, touching: Metres = 0.02) -> Tensor:
    """1 for each knee on the ground."""
    return ramp(step.body.clearance[:, KNEE], clear, touching).sum(1) * ~step.goal.recovering


@penalty()
def crossing(
    step: Transition, leg_gap: Metres = 0.07, trunk_gap: Metres = 0.026, getting_up: float = 1.0
) -> Tensor:
    """Keeps thighs, knees, shins and feet clear of each other and of the trunk, before they would collide."""
    shoulder, knee, foot = (step.body.legs_trunk[:, point] for point in (SHOULDER, KNEE, FOOT))
    lower_leg = torch.stack([knee.lerp(foot, share) for share in ALONG_CALF], 2)
    thigh = torch.stack([shoulder.lerp(knee, share) for share in ALONG_THIGH], 2)
    leg = torch.cat([lower_leg, thigh], 2)

    # A right leg that has passed its left one has no sideways gap. Gaps in x and z count half.
    right_from_left = lower_leg[:, RIGHT_LEGS] - lower_leg[:, LEFT_LEGS]
    sideways = right_from_left[..., 1:2].clamp(max=0)
    across = torch.cat([right_from_left[..., X_AND_Z] / 2, sideways], -1).norm(dim=-1)
    along = (lower_leg[:, FRONT_LEGS, :, None] - leg[:, REAR_LEGS, None]).norm(dim=-1).amin(3)

    from_centre = leg.abs().unbind(-1)
    x, y, z = (
        size / 2 + trunk_gap - each for size, each in zip(step.robot.trunk_size, from_centre, strict=True)
    )
    other_shoulder = (foot - shoulder.roll(2, 1)).norm(dim=-1) - step.robot.shoulder_radius
    depths = leg_gap - across, leg_gap - along, leg_gap / 2 - other_shoulder, x.minimum(y).minimum(z)
    total = torch.cat([depth.flatten(1) for depth in depths], 1).clamp(min=0).sum(1)
    return total * torch.where(step.goal.recovering, getting_up, 1.0)


@penalty()
def limb_contact(step: Transition) -> Tensor:
    """1 for each leg whose thigh, knee or shin has touched anything in this step."""
    return (step.body.limb_force.norm(dim=2) > 0).sum(1) * ~step.goal.recovering


@penalty()
def trunk_contact(step: Transition) -> Tensor:
    """1 if the belly, the nose or any other part of the trunk has."""
    return ((step.body.trunk_force.norm(dim=1) > 0) & ~step.goal.recovering).float()


@penalty()
def scraped(step: Transition) -> Tensor:
    """The same, fading over the next steps. A penalty cannot cost more than its own step's reward."""
    return step.body.scraped * ~step.goal.recovering


@penalty()
def low_belly(step: Transition, clear: Metres = 0.07, deepest: Metres = -0.2) -> Tensor:
    """Up to 1 for each point of the belly and the nose that is near a step, or below one that it faces.

    It shows the way before the trunk has touched anything, and that a high kerb calls for rearing up.
    """
    return ramp(step.body.belly_clearance, clear, deepest).sum(1) * step.body.surroundings.near_edge


@penalty()
def pushing(step: Transition, grip: float = 2.0) -> Tensor:
    """The force against upright faces, in N of the default robot.

    A foot that pushes sideways more than `grip` times as hard as down is not doing so by friction.
    """
    body = step.body
    feet = (body.foot_force[..., :2].norm(dim=2) - grip * body.foot_force[..., 2].abs()).clamp(min=0)
    force = (feet + body.limb_force[..., :2].norm(dim=2)).sum(1) + body.trunk_force[:, :2].norm(dim=1)
    return force / step.robot.scale.mass * ~step.goal.recovering


@penalty()
def stalled(step: Transition, least_speed: MetresPerSecond = 0.2, from_lag: float = 0.5) -> Tensor:
    """1 for a robot that gets nowhere at an edge. Hanging there would else cost less than a struggle.

    It begins where the robot falls short of its speed by the share `from_lag`.
    """
    asked = step.goal.velocity[:, :2]
    speed = asked.norm(dim=1)
    lag = -(step.mean_velocity_error[:, :2] * asked).sum(1) / speed.clamp(min=least_speed) ** 2
    return ramp(lag, from_lag, 1) * (speed > least_speed) * step.body.surroundings.near_edge


@penalty()
def leaning(step: Transition, level: float = 0.1, steep: float = 0.7) -> Tensor:
    """Staying propped up on a wall once the stick is released. The bounds are sines of the tilt."""
    tilt = step.body.features[:, FEATURES["gravity"]][:, :2].norm(dim=1)
    return ramp(tilt, level, steep) * (step.body.surroundings.at_wall & ~step.goal.stepping)


@penalty()
def low_swing(step: Transition, margin: Metres = 0.02) -> Tensor:
    """Up to 1 for each swinging foot that is lower than a step just ahead of it."""
    surroundings = step.body.surroundings
    rise = surroundings.foot_heights[..., :JUST_AHEAD].amax(2)
    shortfall = (1 - step.body.foot_height / (rise.clamp(min=0) + margin)).clamp(0, 1)
    return (shortfall * (rise > margin) * (step.goal.foot_lift > 0)).sum(1) * surroundings.near_edge


@penalty()
def peak_power(step: Transition, in_gait: float = 0.25) -> Tensor:
    """Coming near the maker's guard on the sum of |torque x speed|, which would switch the motors off.

    A gait's peaks are its feet's impacts, which are mostly over before the guard would trip.
    """
    return step.motors.power_excess * torch.where(step.goal.in_gait, in_gait, 1.0)
