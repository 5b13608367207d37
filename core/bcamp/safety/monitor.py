"""Everything that the supervisor watches while the motors are on. It finds faults, and answers none."""

import math
from collections.abc import Callable

from bcamp.robots import JOINT_NAMES, Robot
from bcamp.safety.behavior_guard import BehaviorGuard
from bcamp.safety.controller import ControllerLink
from bcamp.safety.faults import Cause, Fault
from bcamp.safety.guards import CommandGuard, SupportGuard
from bcamp.safety.legs import LegModel
from bcamp.safety.limiter import Limiter
from bcamp.safety.limits import Limits, MotorLimits
from bcamp.safety.messages import DRIVEN, Mode
from bcamp.safety.sensors import (
    COOLED_BY,
    LIE_DOWN_CHARGE,
    SKILL_CHARGE,
    down_vector,
    dropped_motor,
    hot_motor,
    low_battery,
    tilt,
)
from bcamp.safety.state import MotorCommand, RobotState
from bcamp.safety.state_feed import StateFeed

BODY_CHECK_S = 0.0095  # the robot's motion is checked at 100 Hz, and its link at every packet
LONGEST_STEP_S = 0.02  # a pause of the link counts as no more evidence than this
OVERLOAD = 1.4  # times the limit on a motor's heating
SKILL_LOAD = 0.85  # share of that limit, above which a take-off could pass it
HEARTBEAT_SLACK_S = 0.012  # the watchdog's last sign of life may be this much older than the last command


class Monitor:
    def __init__(self, robot: Robot, limits: Limits, motor_limits: MotorLimits, limiter: Limiter) -> None:
        self._limits, self._motor_limits, self._limiter = limits, motor_limits, limiter
        self.feed = StateFeed(motor_limits, limits.state_timeout_s)
        self.controller = ControllerLink(robot, motor_limits, limits.answer_timeout_s)
        self.behavior_guard = BehaviorGuard(robot, limits)
        self.describe_load: Callable[[], str] = str  # of the computer, for faults that it can cause
        self._legs = LegModel(robot)
        self._support_guard = SupportGuard(robot, limits.lifted_s)
        self._command_guard = CommandGuard(robot, limits.state_timeout_s)
        self._checked_at = -math.inf

    def reset(self) -> None:
        """For a robot that is limp."""
        self._command_guard.reset()

    def timing_faults(self, mode: Mode, commanded_at: float, now: float) -> list[Fault]:
        faults = []
        # Any gap that the watchdog may have filled with damping counts, or the old command would return.
        if (gap_s := now - commanded_at) > self._limits.watchdog_timeout_s - HEARTBEAT_SLACK_S:
            reason = f"the motor loop stalled for {1000 * gap_s:.0f} ms{self.describe_load()}"
            faults.append(Fault(Cause.LOOP_STALLED, reason))
        if reason := self.feed.lost(now):
            faults.append(Fault(Cause.NO_STATES, reason))
        if mode in DRIVEN and self.controller.overdue(now):
            faults.append(Fault(Cause.NO_TARGETS, f"the policy node stopped answering{self.describe_load()}"))
        if self.controller.rivalled(now):
            faults.append(Fault(Cause.SECOND_CONTROLLER, "a second publisher of targets appeared"))
        return faults

    def state_faults(self, state: RobotState, mode: Mode, sent: MotorCommand, now: float) -> list[Fault]:
        faults = []
        if reason := dropped_motor(state):
            faults.append(Fault(Cause.MOTOR_OUT, reason))
        if now - self._checked_at >= BODY_CHECK_S:
            elapsed_s, self._checked_at = min(now - self._checked_at, LONGEST_STEP_S), now
            if self._command_guard.lost(sent, state, elapsed_s):
                reason = "the motors do not follow their commands; check the cable, and that no other program"
                faults.append(Fault(Cause.COMMANDS_LOST, f"{reason} drives the robot"))
            faults += self._motion_faults(state, mode, elapsed_s, now) + self._heat_faults(state)
            if reason := low_battery(state, LIE_DOWN_CHARGE):
                faults.append(Fault(Cause.BATTERY_LOW, reason))
        return faults

    def unfit_for_skills(self, state: RobotState) -> str:
        """Why no move or hold may begin: a fault would be likely before its end. Empty if one may."""
        if self._limiter.load > SKILL_LOAD:
            return "the motors have worked hard; let them cool"
        return hot_motor(state, self._motor_limits.temperature - COOLED_BY) or low_battery(
            state, SKILL_CHARGE
        )

    def _motion_faults(self, state: RobotState, mode: Mode, elapsed_s: float, now: float) -> list[Fault]:
        if not self.behavior_guard.active:
            self._support_guard.reset()
            limit = self._limits.standing_tilt
            if mode is not Mode.RECOVERING and tilt(state.quat_wxyz) > limit:
                return [Fault(Cause.TIPPED, f"tilted past {math.degrees(limit):.0f} degrees")]
            return []
        down_trunk = down_vector(state.quat_wxyz)
        stance = self._legs.stance(state, down_trunk)
        fault = self.behavior_guard.check(down_trunk, stance.height, elapsed_s, now)
        faults = [fault] if fault else []
        if self.behavior_guard.getting_up or self.behavior_guard.may_lie:
            self._support_guard.reset()
        elif self._support_guard.lifted(stance.support, state, down_trunk, elapsed_s):
            faults.append(Fault(Cause.LIFTED, "no weight on the feet: lifted, or lying on the trunk"))
        return faults

    def _heat_faults(self, state: RobotState) -> list[Fault]:
        if (load := self._limiter.load) > 1:
            joint = JOINT_NAMES[self._limiter.loads.index(load)]
            if load > OVERLOAD:
                return [Fault(Cause.MOTOR_OVERLOADED, f"{joint} is overloaded by far")]
            return [Fault(Cause.MOTOR_HOT, f"{joint} is overloaded; let it cool")]
        reason = hot_motor(state, self._motor_limits.temperature)
        return [Fault(Cause.MOTOR_HOT, reason)] if reason else []
