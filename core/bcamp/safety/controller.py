"""The supervisor's dealings with its controller: which states to ask about, and which answers to take."""

import math
import secrets
from collections import deque
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from bcamp.errors import UserError
from bcamp.robots import JOINT_NAMES, Robot
from bcamp.safety import locks
from bcamp.safety.limits import MotorLimits
from bcamp.safety.messages import NOT_REPORTED, RUN_ID_SHIFT, PolicySummary, Targets
from bcamp.safety.state import JOINTS

ABSURD_ANGLE = 100.0  # rad; below it a target is merely clamped, as many policies overshoot the range
MEMORY_S = 0.5  # for which a controller that has fallen silent still counts as present
USUAL_PERIOD_S = 0.03  # between samples, until a policy is described
SHORTEST_PERIOD_S, LONGEST_PERIOD_S = 0.002, 0.1
LEAST_SPACING = 0.7  # of a period; a late sample brings the next one no closer than this
MOST_UNANSWERED = 256


class Question(NamedTuple):
    seq: int
    asked_at: float


class ControllerLink:
    def __init__(self, robot: Robot, limits: MotorLimits, timeout_s: float) -> None:
        self._robot, self._limits, self._timeout_s = robot, limits, timeout_s
        self.policy: PolicySummary | None = None
        self.locks = locks.Locks(robot)
        self.publishers = 0  # as counted by the middleware, which also knows of silent ones
        self.seq = (1 + secrets.randbits(30)) << RUN_ID_SHIFT  # of the last sample
        self.targets: Targets | None = None  # the last answer, if it was sound
        self.flaw = ""  # of the last answer
        self.rejected = 0
        self.unanswered: deque[Question] = deque(maxlen=MOST_UNANSWERED)
        self._policy_flaw = ""
        self._source: int | None = None
        self._answered_at = self._rival_at = self._due = self._due_ms = -math.inf

    def adopt(self, policy: PolicySummary, unlock: Sequence[str] = (), simulated: bool = False) -> None:
        self._policy_flaw = ""
        try:
            self.locks = locks.Locks(self._robot, list(policy.behaviors.values()), unlock, simulated)
        except UserError as error:
            self._policy_flaw = str(error)
        if not policy.robot.is_same_model(self._robot):
            self._policy_flaw = f"the policy was made for {policy.robot.name}, and this robot is another"
        elif not SHORTEST_PERIOD_S <= policy.control_dt <= LONGEST_PERIOD_S:
            self._policy_flaw = f"the policy's control period of {policy.control_dt:g} s is out of range"
        self.policy = None if self._policy_flaw else policy

    def turn_has_come(self, now: float, robot_ms: int) -> bool:
        """Whether the state that has just arrived is the next sample.

        One is due once the control period has passed on both clocks. So a simulation that runs slowly still
        gets the policy's own rate, and a robot whose clock counts in other units cannot speed it up.
        A clock that only crawls is not waited for.
        """
        if now < self._due or (robot_ms < self._due_ms and now < self._due + self._timeout_s):
            return False
        period_s = self.policy.control_dt if self.policy else USUAL_PERIOD_S
        self._due = max(self._due + period_s, now + LEAST_SPACING * period_s)
        self._due_ms = max(self._due_ms + 1000 * period_s, robot_ms + 1000 * LEAST_SPACING * period_s)
        return True

    def ask(self, now: float) -> int:
        """The number of a new sample, to which an answer is now due."""
        self.seq += 1
        self.unanswered.append(Question(self.seq, now))
        return self.seq

    def take(self, targets: Targets, now: float) -> bool:
        """Whether this is the controller's answer to a recent sample. If so, see `targets` and `flaw`."""
        if targets.source != self._source and now - self._answered_at < MEMORY_S:
            self._rival_at = now
        elif self._is_awaited(targets.seq, now):
            while self.unanswered and self.unanswered[0].seq <= targets.seq:
                self.unanswered.popleft()
            self._source, self._answered_at = targets.source, now
            self.flaw = self._flaw_of(targets)
            self.targets = None if self.flaw else _in_motor_order(targets)
            return True
        self.rejected += 1
        return False

    def overdue(self, now: float) -> bool:
        return bool(self.unanswered) and now - self.unanswered[0].asked_at > self._timeout_s

    def rivalled(self, now: float) -> bool:
        return self.publishers > 1 or now - self._rival_at < MEMORY_S

    def not_ready(self, now: float) -> str:
        if self.rivalled(now):
            return "there is a second publisher of targets; stop it"
        if self._policy_flaw:
            return self._policy_flaw
        if self.policy is None or now - self._answered_at > MEMORY_S or self.overdue(now):
            return "the policy node is not answering"
        if self.targets is None:
            return self.flaw
        if self.targets.leaving:
            return "the policy node is shutting down"
        return "" if self.targets.neutral else "a velocity is commanded; centre the sticks and zero cmd_vel"

    def _is_awaited(self, seq: int, now: float) -> bool:
        if not (self.unanswered and self.unanswered[0].seq <= seq <= self.seq):
            return False
        return now - self.unanswered[seq - self.unanswered[0].seq].asked_at <= self._timeout_s

    def _flaw_of(self, targets: Targets) -> str:
        names, limits = targets.names, self._limits
        if names is not JOINT_NAMES and sorted(names) != sorted(JOINT_NAMES):
            return "the targets do not name the robot's twelve joints"
        if not len(targets.positions) == len(targets.kp) == len(targets.kd) == JOINTS:
            return "the targets do not have twelve positions and gains"
        if not (math.hypot(*targets.positions) < ABSURD_ANGLE and math.isfinite(targets.progress)):
            return "a target is not finite, or absurdly large"
        for name, gains, most in (("kp", targets.kp, limits.max_kp), ("kd", targets.kd, limits.max_kd)):
            if math.isnan(sum(gains)) or min(gains) < 0 or max(gains) > most:
                return f"the targets' {name} is outside 0 to {most:g} (the limit max_{name})"
        return self._behavior_flaw(targets, self.policy) if self.policy else ""

    def _behavior_flaw(self, targets: Targets, policy: PolicySummary) -> str:
        reported = targets.under_way != NOT_REPORTED
        for identifier in (targets.behavior, targets.under_way) if reported else (targets.behavior,):
            if (behavior := policy.behaviors.get(identifier)) is None:
                return f"the targets name behavior {identifier}, which the policy file does not have"
            if identifier in self.locks.locked:
                return f"the targets name a skill that is not allowed: {locks.refusal(self._robot, behavior)}"
            if behavior.tracked and not reported:  # nothing could tell when it had gone wrong
                return f"the targets name {behavior.name}, and do not report its progress"
        return ""


def _in_motor_order(targets: Targets) -> Targets:
    if tuple(targets.names) == JOINT_NAMES:
        return targets
    order = [list(targets.names).index(name) for name in JOINT_NAMES]
    positions, kp, kd = ([values[i] for i in order] for values in (targets.positions, targets.kp, targets.kd))
    return replace(targets, positions=positions, kp=kp, kd=kd, names=JOINT_NAMES)
