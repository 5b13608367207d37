"""What a robot reports and what its motors are told, whatever protocol carries them.

These are plain tuples, because at twelve values they are several times faster than NumPy arrays.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

JOINTS = 12
TICK_WRAP_MS = 2**32
SERVO, BRAKE, OVERHEATED = 10, 0, 8  # motor modes, numbered as on the topic `robot_state`

Floats = Sequence[float]
ZEROS = (0.0,) * JOINTS
ALL_SERVO = (SERVO,) * JOINTS


class MotorCommand(NamedTuple):
    """Each motor gives torque + kp (position - q) + kd (velocity - q'), until the next command."""

    position: Floats
    kp: Floats
    kd: Floats
    velocity: Floats = ZEROS
    torque: Floats = ZEROS
    mode: Sequence[int] = ALL_SERVO


class RobotState(NamedTuple):
    quat_wxyz: Floats
    gyro: Floats  # rad/s, trunk frame
    accel: Floats  # m/s^2 of specific force, trunk frame
    joint_pos: Floats
    joint_vel: Floats
    torque: Floats = ZEROS  # N m, the motors' own estimate
    motor_mode: Sequence[int] = ALL_SERVO
    temperature: Sequence[int] = (0,) * JOINTS  # degrees Celsius
    foot_force: Sequence[int] = (0,) * 4  # in the sensors' own unit; no guard relies on them
    tick: int = 0  # ms, modulo `TICK_WRAP_MS`
    remote: bytes = bytes(40)  # the maker's remote control, which only the protocol's adapter can read
    stop_pressed: bool = False  # on that remote
    sticks_centred: bool = True
    battery: int | None = None  # percent of a full charge; None from a robot that does not say


class GainSteps(NamedTuple):
    """The resolution of the gains on a wire that rounds them down. A step of 0 stands for no rounding."""

    kp: float = 0.0
    kd: float = 0.0


EXACT_GAINS = GainSteps()


def round_down(gain: float, step: float) -> float:
    return math.floor(gain / step) * step if step else gain


DAMPING = MotorCommand(ZEROS, ZEROS, (3.0,) * JOINTS)  # the passive command of Unitree's own controller
