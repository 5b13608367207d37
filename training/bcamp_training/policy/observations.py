"""What the actor sees. The setting `task.observations` chooses among these and orders them."""

import math
from typing import NamedTuple

import torch
from torch import Tensor

from bcamp_training.policy.footfalls import Footfalls
from bcamp_training.policy.mirrors import JOINTS, ROTATION, SCALAR, SIDEWAYS, TWIST, VECTOR, per_leg
from bcamp_training.policy.sequencer import Cue
from bcamp_training.terms import observation


class Measurements(NamedTuple):
    """What a real robot's sensors give."""

    gravity: Tensor  # the unit down vector in the trunk frame
    gyro: Tensor
    joint_pos: Tensor
    joint_vel: Tensor


class Readings(NamedTuple):
    """All that an observation of the actor's may use. Each tensor has a row for each robot."""

    gravity: Tensor
    gyro: Tensor
    joint_pos: Tensor
    joint_vel: Tensor
    last_target: Tensor  # of the joints
    stand_pose: Tensor
    cue: Cue
    footfalls: Footfalls
    turn_error: Tensor  # rad, in a tracked move


@observation(VECTOR, scale=2, group="frame")
def gravity(readings: Readings) -> Tensor:
    return readings.gravity


@observation(ROTATION, scale=0.4, group="frame")
def gyro(readings: Readings) -> Tensor:
    return readings.gyro


@observation(JOINTS, scale=2, group="frame")
def joint_pos(readings: Readings) -> Tensor:
    return readings.joint_pos - readings.stand_pose


@observation(JOINTS, scale=0.12, group="frame")
def joint_vel(readings: Readings) -> Tensor:
    return readings.joint_vel


@observation(JOINTS, scale=2, group="frame")
def joint_error(readings: Readings) -> Tensor:
    """It is in proportion to each motor's torque, and so shows which legs bear weight."""
    return readings.last_target - readings.joint_pos


@observation(SCALAR, per_behavior=True)
def u_cmd(readings: Readings) -> Tensor:
    return readings.cue.stage.u_cmd


@observation(TWIST)
def velocity(readings: Readings) -> Tensor:
    return readings.cue.velocity


@observation(TWIST)
def ramping(readings: Readings) -> Tensor:
    return readings.cue.ramping


@observation(SCALAR, scale=10, unit="length")
def height(readings: Readings) -> Tensor:
    return readings.cue.height - readings.cue.stage.usual_height


@observation(SCALAR)
def pitch(readings: Readings) -> Tensor:
    return readings.cue.stage.pitch


@observation(SCALAR)
def stepping(readings: Readings) -> Tensor:
    return readings.cue.stepping


@observation(SIDEWAYS * 2)  # a stride's mirror image is the same stride, half a cycle later
def stride_clock(readings: Readings) -> Tensor:
    cue = readings.cue
    angle = 2 * math.pi * cue.phase
    shown = cue.stepping.maximum(cue.stage.stride_shown) * (1 - cue.stage.later_gait)
    return torch.cat([angle.sin(), angle.cos()], 1) * shown


@observation(per_leg(SCALAR) * 2)
def foot_clocks(readings: Readings) -> Tensor:
    """Each foot's own phase. Unlike `stride_clock`, this can tell any pattern of footfalls."""
    cue = readings.cue
    angle = 2 * math.pi * (cue.phase - readings.footfalls.touchdown)
    return _only_where(cue.stage.later_gait, torch.cat([angle.sin(), angle.cos()], 1) * cue.stepping)


@observation(SCALAR * 4)
def move_clock(readings: Readings) -> Tensor:
    return readings.cue.stage.move_clock


@observation(SCALAR)
def risen(readings: Readings) -> Tensor:
    return readings.cue.stage.risen


@observation(SCALAR)
def way(readings: Readings) -> Tensor:
    return readings.cue.stage.way


# The rest are for tracked behaviors, and are zero in any other.


@observation(SCALAR)
def guided(readings: Readings) -> Tensor:
    return readings.cue.guide.guided


@observation(JOINTS, scale=2)
def clip_push(readings: Readings) -> Tensor:
    """How hard the clip drives each joint."""
    return readings.cue.guide.target - readings.cue.guide.joint_pos


@observation(VECTOR, scale=0.7, unit="speed")
def clip_velocity(readings: Readings) -> Tensor:
    return readings.cue.guide.velocity


@observation(per_leg(SCALAR) * 2, scale=0.7)
def clip_contact(readings: Readings) -> Tensor:
    guide = readings.cue.guide
    return torch.cat([guide.contact, guide.contact_soon], 1)


@observation(JOINTS, scale=3)
def clip_joint_error(readings: Readings) -> Tensor:
    guide = readings.cue.guide
    return _only_where(guide.guided, readings.joint_pos - guide.joint_pos)


@observation(ROTATION, scale=4)
def clip_tilt_error(readings: Readings) -> Tensor:
    guide = readings.cue.guide
    return _only_where(guide.guided, torch.linalg.cross(readings.gravity, guide.down))


@observation(ROTATION, scale=0.5)
def clip_gyro_error(readings: Readings) -> Tensor:
    guide = readings.cue.guide
    return _only_where(guide.guided, readings.gyro - guide.gyro)


@observation(SIDEWAYS, scale=4)
def clip_turn_error(readings: Readings) -> Tensor:
    return readings.turn_error


def _only_where(flag: Tensor, values: Tensor) -> Tensor:
    """As a product would give, but the exported graph can then skip the work."""
    return torch.where(flag > 0, values, torch.zeros_like(values))
