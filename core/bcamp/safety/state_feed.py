"""Deciding which of the robot's states to believe."""

import math

from bcamp.kinematics import GRAVITY
from bcamp.safety.limits import MotorLimits
from bcamp.safety.sensors import down_vector, implausible, joint_out_of_range, unfit
from bcamp.safety.state import TICK_WRAP_MS, RobotState

STEADY_S = 0.2  # of unbroken states, to arm; also the accelerometer's smoothing time
GRAVITY_ERROR = 2.0  # m/s^2 between the accelerometer and gravity, at rest
IMPOSSIBLE_MARGIN = 0.6  # rad past a joint's range, where its stop would have to be broken
LONGEST_JUMP_MS = 1000  # that is believed of the robot's clock after a silence


class StateFeed:
    """The newest believable state. Repeated, late and implausible ones count as silence."""

    def __init__(self, limits: MotorLimits, timeout_s: float) -> None:
        self._limits, self._timeout_s = limits, timeout_s
        self.state: RobotState | None = None
        self.heard_at = -math.inf
        self.robot_ms = 0  # the robot's clock, without its wrapping and restarts
        self.accepted = self.rejected = 0
        self.not_ours = ""  # why another controller has the motors, as the link tells it
        self._steady_since = math.inf
        self._complaint, self._complained_at = "", -math.inf
        self._gravity_error = [0.0, 0.0, 0.0]

    def accept(self, state: RobotState, now: float, at_rest: bool) -> bool:
        elapsed_s = now - self.heard_at
        after_silence = elapsed_s > self._timeout_s
        advance_ms = (state.tick - self.state.tick) % TICK_WRAP_MS if self.state else 1
        if complaint := self._complaint_about(state, advance_ms, after_silence):
            self._complaint, self._complained_at = complaint, now
            self.rejected += 1
            return False
        if after_silence:
            self._steady_since, advance_ms = now, min(advance_ms, LONGEST_JUMP_MS)
        self.state, self.heard_at = state, now
        self.robot_ms += advance_ms
        self.accepted += 1
        if at_rest:
            self._compare_with_gravity(state, 1.0 if after_silence else min(elapsed_s / STEADY_S, 1.0))
        return True

    def lost(self, now: float) -> str:
        """Why there is no recent state; empty if there is one."""
        if now - self.heard_at <= self._timeout_s:
            return ""
        if now - self._complained_at < self._timeout_s / 2:
            return self._complaint
        return "no state from the robot; check the cable, and its address or interface"

    def not_ready(self, now: float) -> str:
        if reason := self.lost(now) or self.not_ours:
            return reason
        assert self.state
        if now - self._steady_since < STEADY_S:
            return "the link has only just come up"
        if reason := unfit(self.state, self._limits):
            return reason
        if math.hypot(*self._gravity_error) > GRAVITY_ERROR:
            return "the accelerometer disagrees with the IMU's orientation; keep the robot still"
        if self.state.stop_pressed or not self.state.sticks_centred:
            return "let go of the Unitree remote's sticks and stop button"
        return ""

    def _complaint_about(self, state: RobotState, advance_ms: int, after_silence: bool) -> str:
        if complaint := implausible(state):
            return complaint
        if joint := joint_out_of_range(state, self._limits, IMPOSSIBLE_MARGIN):
            return f"the angle of {joint} is impossible"
        # After a silence any change of the clock will do: the robot may have restarted.
        went_back = advance_ms >= TICK_WRAP_MS // 2 and not after_silence
        return "the robot's clock has stopped" if advance_ms == 0 or went_back else ""

    def _compare_with_gravity(self, state: RobotState, share: float) -> None:
        axes = zip(self._gravity_error, state.accel, down_vector(state.quat_wxyz), strict=True)
        self._gravity_error = [
            error + share * (measured + GRAVITY * down - error) for error, measured, down in axes
        ]
