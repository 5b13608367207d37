"""Holding the robot to the envelope of the behavior under way."""

import math

from bcamp.behaviors import Behavior, envelope
from bcamp.behaviors.envelope import Envelope
from bcamp.robots import Robot
from bcamp.safety.faults import Cause, Fault
from bcamp.safety.guards import Persistence
from bcamp.safety.limits import Limits
from bcamp.safety.messages import NOT_REPORTED, PolicySummary, Targets
from bcamp.safety.sensors import Vector
from bcamp.safety.skill_clock import SkillClock

FAILING_S = 0.3  # outside the envelope; a stumble or a landing is over sooner


class BehaviorGuard:
    def __init__(self, robot: Robot, limits: Limits) -> None:
        self._robot, self._limits = robot, limits
        self._failing = Persistence(FAILING_S * robot.scale.time)
        self.reset()

    @property
    def active(self) -> bool:
        return bool(self._possible)

    @property
    def getting_up(self) -> bool:
        return self._up_by < math.inf

    @property
    def ending_s(self) -> float:
        """The longest that the behavior under way may yet take to end."""
        if not (self._under_way and self._policy):
            return 0.0
        behavior, progress = self._under_way
        so_far_s = max(envelope.seconds_at(behavior, progress), 0.0)
        return envelope.longest_ending_s(behavior, self._policy.control_dt) - so_far_s

    @property
    def can_brake(self) -> bool:
        """Whether a robot that is not whole is better off with its policy for a moment than without.

        A hold has no speed to lose, and its way down topples such a robot. So does a tracked move's take-off.
        """
        if self._under_way and self._clock:
            behavior, progress = self._under_way
            take_off_s = behavior.move.take_off_s if behavior.move else None
            return take_off_s is not None and envelope.seconds_at(behavior, progress) >= take_off_s
        return not any(behavior.kind == "hold" for behavior, _ in self._possible.values())

    def reset(self) -> None:
        self._possible: dict[int, tuple[Behavior, float]] = {}  # by id, each until a time
        self._under_way: tuple[Behavior, float] | None = None  # with its progress, if that is reported
        self._clock: SkillClock | None = None  # of a tracked behavior
        self._policy: PolicySummary | None = None
        self._coming_down = False  # from a hold that is no longer ordered
        self._last_envelope: tuple[object, Envelope] | None = None  # with what it was made for
        self._up_by = math.inf
        self.may_lie = False  # as of the last check, the behavior lets the ground carry the trunk
        self._failing.reset()

    def follow(self, policy: PolicySummary, targets: Targets, now: float) -> None:
        self._policy = policy
        if targets.under_way == NOT_REPORTED:
            behavior = policy.behaviors[targets.behavior]
            self._follow_order(behavior, targets.settled, now)
        else:
            behavior = policy.behaviors[targets.under_way]
            self._follow_progress(behavior, targets.progress, now)
            self._coming_down = behavior.kind == "hold" and targets.behavior != behavior.id
        recovering = behavior.kind == "recover"
        self._up_by = min(self._up_by, now + self._limits.recover_s) if recovering else math.inf

    def check(self, down_trunk: Vector, height: float, elapsed_s: float, now: float) -> Fault | None:
        if now > self._up_by:
            return Fault(Cause.NOT_UP, f"did not get up within {self._limits.recover_s:g} s")
        if not self._under_way:
            possible = [behavior for behavior, _ in self._possible.values()]
            has_left = all(self._has_left(behavior, down_trunk) for behavior in possible)
            return self._tipped(possible[-1]) if has_left else None

        behavior, progress = self._under_way
        allowed = self._envelope(behavior, self._clock.span(now) if self._clock else (progress, progress))
        self.may_lie = allowed.may_lie
        margin = min(self._margin(behavior), envelope.lasting_margin(behavior))
        astray = allowed.attitude_error(down_trunk) > margin
        # A robot that has dropped out of a hold can still end on four feet, if its policy goes on.
        if behavior.hold and (astray or self._coming_down) and self._could_walk(down_trunk):
            if self._coming_down:
                least_height = min(allowed.least_height, envelope.LEAST_HEIGHT * self._robot.stand_height)
                allowed, astray = Envelope([down_trunk], least_height), False
        elif _tilt(down_trunk) > behavior.tilt_limit or (astray and self._has_left(behavior, down_trunk)):
            return self._tipped(behavior)
        if astray and self._clock and behavior.move:  # it is too quick to wait and see
            if not self._could_walk(down_trunk):
                return self._tipped(behavior)
            return _failed(behavior, "the trunk has not kept its attitude")
        if self._clock and not self._clock.keeps_time(now):
            return _failed(behavior, "the controller has not kept its time")
        symptom = _symptom(allowed, height, astray)
        return _failed(behavior, symptom) if self._failing.lasts(bool(symptom), elapsed_s) else None

    def _follow_progress(self, behavior: Behavior, progress: float, now: float) -> None:
        self._possible, self._under_way = {behavior.id: (behavior, now)}, (behavior, progress)
        if not (self._clock and self._clock.behavior is behavior):
            self._clock = SkillClock(behavior, now) if behavior.path else None
        if self._clock:
            self._clock.report(progress, now)

    def _follow_order(self, behavior: Behavior, settled: bool, now: float) -> None:
        """For a controller that reports no progress: the robot may be coming down from any recent order."""
        self._possible = {key: (each, until) for key, (each, until) in self._possible.items() if until >= now}
        self._possible[behavior.id] = behavior, now + (0.0 if settled else self._limits.way_down_s)
        self._under_way = self._clock = None
        self._coming_down = self.may_lie = False

    def _envelope(self, behavior: Behavior, span: tuple[float, float]) -> Envelope:
        """It mostly stays the same from one check to the next."""
        key = behavior.id, span if behavior.hold or behavior.path else None
        if self._last_envelope is None or self._last_envelope[0] != key:
            self._last_envelope = key, envelope.at(self._robot, behavior, *span)
        return self._last_envelope[1]

    def _has_left(self, behavior: Behavior, down_trunk: Vector) -> bool:
        """Whether the behavior never takes an attitude like this."""
        too_tilted = _tilt(down_trunk) > behavior.tilt_limit
        return too_tilted or envelope.off_path(behavior, down_trunk) > self._margin(behavior)

    def _could_walk(self, down_trunk: Vector) -> bool:
        return self._policy is not None and _tilt(down_trunk) <= self._policy.home.tilt_limit

    def _tipped(self, behavior: Behavior) -> Fault:
        degrees = math.degrees(self._margin(behavior))
        return Fault(Cause.TIPPED, f"tilted over {degrees:.0f} degrees out of {behavior.name}")

    def _margin(self, behavior: Behavior) -> float:
        margin = envelope.margin(behavior)
        return min(margin, self._limits.hold_margin) if behavior.hold else margin


def _tilt(down_trunk: Vector) -> float:
    return math.acos(min(max(-down_trunk[2], -1.0), 1.0))


def _symptom(allowed: Envelope, height: float, astray: bool) -> str:
    if height < allowed.least_height:
        return "the trunk has sunk"
    if height > allowed.most_height:
        return "the trunk has not come down"
    return "the trunk has not kept its attitude" if astray else ""


def _failed(behavior: Behavior, symptom: str) -> Fault:
    return Fault(Cause.BEHAVIOR_FAILED, f"{behavior.name} failed: {symptom}")
