"""The supervisor's dealings with its controller: which states to ask about, and which answers to take."""

import math
import secrets
from collections import deque
from dataclasses import replace

from bcamp import robot
from bcamp.safety.limits import Limits
from bcamp.safety.messages import Profile, Targets

ABSURD_ANGLE = 100.0  # rad; below it a target is merely clamped, as many policies overshoot the range
MEMORY_S = 0.5  # for which a controller that has fallen silent still counts as present
_USUAL_DT = 0.03  # until a profile arrives


class Controller:
    def __init__(self, limits: Limits) -> None:
        self._limits = limits
        self.profile: Profile | None = None
        self.publishers = 0  # as counted by the middleware, which also knows of silent ones
        self.seq = (
            1 + secrets.randbits(30)
        ) << 32  # of the last sample; a recording of another run misses it
        self.targets: Targets | None = None  # the last answer, if it was sound
        self.flaw = ""  # of the last answer
        self.asked_at = 0.0  # when the sample that it answered arrived
        self.rejected = 0
        self.unanswered: deque[tuple[int, float]] = deque(maxlen=256)  # seq and time
        self._source: int | None = None
        self._answered_at = self._rival_at = self._due = self._due_ms = -math.inf

    def ask(self, now: float, robot_ms: int) -> bool:
        """Whether the state that has just arrived is the next sample.

        One is due once `control_dt` has passed on both clocks. So a simulation that runs slowly still
        gets the policy's own rate, and a robot whose clock counts in other units cannot speed it up.
        A clock that only crawls is not waited for.
        """
        if now < self._due or (robot_ms < self._due_ms and now < self._due + self._limits.answer_timeout_s):
            return False
        period = self.profile.control_dt if self.profile else _USUAL_DT
        self._due = max(self._due + period, now + 0.7 * period)
        self._due_ms = max(self._due_ms + 1000 * period, robot_ms + 850 * period)
        self.seq += 1
        self.unanswered.append((self.seq, now))
        return True

    def take(self, targets: Targets, now: float) -> bool:
        """Whether this is the controller's answer to a recent sample. If so, see `targets` and `flaw`."""
        pending = self.unanswered
        if targets.source != self._source and now - self._answered_at < MEMORY_S:
            self._rival_at = now
        elif pending and pending[0][0] <= targets.seq <= self.seq:
            asked_at = pending[targets.seq - pending[0][0]][1]
            if now - asked_at <= self._limits.answer_timeout_s:
                while pending and pending[0][0] <= targets.seq:
                    pending.popleft()
                self._source, self._answered_at, self.asked_at = targets.source, now, asked_at
                self.flaw = self.flaw_of(targets)
                self.targets = None if self.flaw else _in_motor_order(targets)
                return True
        self.rejected += 1
        return False

    def flaw_of(self, targets: Targets) -> str:
        names, limits = targets.names, self._limits
        if names is not robot.JOINT_NAMES and sorted(names) != sorted(robot.JOINT_NAMES):
            return "the targets do not name the A1's twelve joints"
        if not len(targets.positions) == len(targets.kp) == len(targets.kd) == 12:
            return "the targets do not have twelve positions and gains"
        if not math.hypot(*targets.positions) < ABSURD_ANGLE:
            return "a target is not finite, or absurdly large"
        for name, gains, most in (("kp", targets.kp, limits.max_kp), ("kd", targets.kd, limits.max_kd)):
            if math.isnan(sum(gains)) or min(gains) < 0 or max(gains) > most:
                return f"the targets' {name} is outside 0 to {most:g} (the limit max_{name})"
        if self.profile and targets.behavior not in self.profile.tilt_limits:
            return f"the targets name behavior {targets.behavior}, which the policy file does not have"
        return ""

    def overdue(self, now: float) -> bool:
        return bool(self.unanswered) and now - self.unanswered[0][1] > self._limits.answer_timeout_s

    def rivalled(self, now: float) -> bool:
        return self.publishers > 1 or now - self._rival_at < MEMORY_S

    def not_ready(self, now: float) -> str:
        if self.rivalled(now):
            return "there is a second publisher of targets; stop it"
        if self.profile is None or now - self._answered_at > MEMORY_S or self.overdue(now):
            return "the policy node is not answering"
        if self.targets is None:
            return self.flaw
        if self.targets.leaving:
            return "the policy node is shutting down"
        return "" if self.targets.neutral else "a velocity is commanded; centre the sticks and zero cmd_vel"


def _in_motor_order(targets: Targets) -> Targets:
    if tuple(targets.names) == robot.JOINT_NAMES:
        return targets
    order = [list(targets.names).index(name) for name in robot.JOINT_NAMES]
    positions, kp, kd = ([values[i] for i in order] for values in (targets.positions, targets.kp, targets.kd))
    return replace(targets, positions=positions, kp=kp, kd=kd, names=robot.JOINT_NAMES)
