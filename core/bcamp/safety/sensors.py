"""Deciding which states to believe, and what they say about the robot's condition."""

import math

from bcamp import robot
from bcamp.safety.limits import Limits
from bcamp.wire.codec import OVERHEATED, SERVO, Floats, RobotState

LOWER, UPPER = robot.JOINT_LOWER.tolist(), robot.JOINT_UPPER.tolist()
ARMING_MARGIN = 0.2  # rad past a joint's range: a folded calf rests beyond its nominal limit
GRAVITY_ERROR = 2.0  # m/s^2 between the accelerometer and gravity, at rest
COOLED_BY = 5  # degrees below the limit, to arm
STEADY_S = 0.2  # of unbroken states, to arm; also the accelerometer's smoothing time
_ALL_SERVO = (SERVO,) * 12


def up_vector(quat_wxyz: Floats) -> tuple[float, float, float]:
    """In the trunk frame. `kinematics.gravity` is its negative, but costs ten times as much for one state."""
    w, x, y, z = quat_wxyz
    return 2 * (x * z - w * y), 2 * (y * z + w * x), 1 - 2 * (x * x + y * y)


def tilt(quat_wxyz: Floats) -> float:
    _, x, y, _ = quat_wxyz
    return math.acos(max(1 - 2 * (x * x + y * y), -1.0))


def side_tilt(quat_wxyz: Floats) -> float:
    """How far the trunk's y axis is from level, whatever its pitch."""
    return math.asin(min(abs(up_vector(quat_wxyz)[1]), 1.0))


def implausible(state: RobotState) -> str:
    """Why no A1 in any pose can have sent this; empty if one can. NaN fails every comparison."""
    if not 0.95 < math.hypot(*state.quat_wxyz) < 1.05:
        return "the IMU's orientation is no rotation"
    if not (math.hypot(*state.gyro) < 100 and math.hypot(*state.accel) < 5000):
        return "the IMU's readings are impossible"
    calves = state.joint_pos[2::3]
    if not (math.hypot(*state.joint_pos) < 12 and math.hypot(*state.joint_vel) < 500 and max(calves) < -0.3):
        return "the joint readings are impossible"
    return ""


def dropped_motor(state: RobotState) -> str:
    if state.motor_mode == _ALL_SERVO:
        return ""
    for name, mode in zip(robot.JOINT_NAMES, state.motor_mode, strict=True):
        if mode != SERVO:
            return f"{name} dropped out ({'overheated' if mode == OVERHEATED else f'mode {mode}'})"
    return ""


def hot_motor(state: RobotState, limit: float) -> str:
    hottest = max(state.temperature)
    if hottest < limit:
        return ""
    return f"{robot.JOINT_NAMES[state.temperature.index(hottest)]} is hot ({hottest} C); let it cool"


def unfit(state: RobotState, limits: Limits) -> str:
    """Why this one state forbids arming; empty if it does not."""
    if (
        reason := implausible(state)
        or dropped_motor(state)
        or hot_motor(state, limits.temperature - COOLED_BY)
    ):
        return reason
    for name, angle, low, high in zip(robot.JOINT_NAMES, state.joint_pos, LOWER, UPPER, strict=True):
        if not low - ARMING_MARGIN <= angle <= high + ARMING_MARGIN:
            return f"{name} is outside its range; fold the legs and restart the robot"
    return ""


class Sensors:
    """The newest believable state. Repeated, late and implausible ones count as silence."""

    def __init__(self, limits: Limits) -> None:
        self._limits = limits
        self.state: RobotState | None = None
        self.heard_at = -math.inf
        self.robot_ms = 0  # the robot's clock, without its wrapping and restarts
        self.accepted = self.rejected = 0
        self.unsupported_s = 0.0  # for how long something other than the feet has carried the robot
        self._steady_since = math.inf
        self._complaint, self._complained_at = "", -math.inf
        self._gravity_error = [0.0, 0.0, 0.0]

    def accept(self, state: RobotState, now: float, at_rest: bool) -> bool:
        elapsed = now - self.heard_at
        broken = elapsed > self._limits.state_timeout_s
        advance = (state.tick - self.state.tick) % 2**32 if self.state else 1
        complaint = implausible(state)
        # After a silence any change of the clock will do: the robot may have restarted.
        if not complaint and (advance == 0 or (advance >= 2**31 and not broken)):
            complaint = "the robot's clock has stopped"
        if complaint:
            self._complaint, self._complained_at = complaint, now
            self.rejected += 1
            return False
        if broken:
            self._steady_since, elapsed, advance = now, 0.0, min(advance, 1000)
        self.state, self.heard_at = state, now
        self.robot_ms += advance
        self.accepted += 1

        # In flight the feet are free too, but the accelerometer reads nothing.
        if max(state.foot_force) > self._limits.foot_contact:
            if self.unsupported_s:
                self.unsupported_s = max(self.unsupported_s - 4 * elapsed, 0.0)
        elif math.hypot(*state.accel) > 0.6 * robot.GRAVITY:
            self.unsupported_s += elapsed
        if at_rest:
            share = min(elapsed / STEADY_S, 1.0) if not broken else 1.0
            self._gravity_error = [
                error + share * (measured - robot.GRAVITY * up - error)
                for error, measured, up in zip(
                    self._gravity_error, state.accel, up_vector(state.quat_wxyz), strict=True
                )
            ]
        return True

    def lost(self, now: float) -> str:
        timeout = self._limits.state_timeout_s
        if now - self.heard_at <= timeout:
            return ""
        if now - self._complained_at < timeout / 2:
            return self._complaint
        return "no state from the robot; check the cable and the address"

    def not_ready(self, now: float) -> str:
        if reason := self.lost(now):
            return reason
        assert self.state
        if now - self._steady_since < STEADY_S:
            return "the link has only just come up"
        if reason := unfit(self.state, self._limits):
            return reason
        if math.hypot(*self._gravity_error) > GRAVITY_ERROR:
            return "the accelerometer disagrees with the IMU's orientation; keep the robot still"
        return ""
