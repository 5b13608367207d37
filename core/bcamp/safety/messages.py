"""What passes between the motor loop, the controller and the operator."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from enum import IntEnum
from typing import Any, NamedTuple

from bcamp import robots
from bcamp.behaviors import Behavior, home_of
from bcamp.robots import JOINT_NAMES, Robot
from bcamp.safety.state import Floats, RobotState

RUN_ID_SHIFT = 32  # the bits of `Sample.seq` above these are drawn anew for each run, so no recording matches
NOT_REPORTED = -1  # for `Targets.under_way`, from a controller that does not say


class Mode(IntEnum):
    PASSIVE = 0
    STANDING_UP = 1
    STANDING = 2
    POLICY = 3
    LYING_DOWN = 4
    DAMPING = 5  # limp as in PASSIVE, but with a fault latched
    RECOVERING = 6


LIMP = frozenset({Mode.PASSIVE, Mode.DAMPING})
DRIVEN = frozenset({Mode.POLICY, Mode.RECOVERING})  # the controller's targets reach the motors


class Request(IntEnum):
    STAND_UP = 0
    POLICY = 1
    LIE_DOWN = 2
    DAMP = 3
    CLEAR_FAULT = 4
    RECOVER = 5


class Reply(NamedTuple):
    accepted: bool
    reason: str = ""


@dataclass(frozen=True)
class PolicySummary:
    """What the supervisor needs to know of a policy file."""

    robot: Robot  # that it was made for
    control_dt: float
    behaviors: Mapping[int, Behavior]  # by id

    @classmethod
    def of(cls, info: Any) -> "PolicySummary":
        """From a policy file's metadata."""
        robot = without_urdf(robots.restore(info.robot, info.robot_files, "the policy"))
        return cls(robot, info.control_dt, {behavior.id: behavior for behavior in info.behaviors})

    @property
    def home(self) -> Behavior:
        return home_of(list(self.behaviors.values()))

    @property
    def can_recover(self) -> bool:
        return any(behavior.kind == "recover" for behavior in self.behaviors.values())


def without_urdf(robot: Robot) -> Robot:
    """For the motor loop, which needs only the figures."""
    return replace(robot, urdf="")


@dataclass(frozen=True)
class Sample:
    """A state that the controller must answer."""

    seq: int
    mode: Mode
    halt: bool  # come to rest on four feet
    state: RobotState
    torque_limit: float = math.inf  # N m that the supervisor allows the strongest motor
    power_limit: float = math.inf  # W that it allows all motors together, as the sum of |torque x speed|
    locked: Sequence[int] = ()  # the ids of the behaviors that the owner has not unlocked
    unlocked_power_limit: float = math.inf  # in place of `power_limit`, while an unlocked skill is under way
    unfit_for_skills: str = ""  # why no move or hold may begin now


@dataclass(frozen=True)
class Targets:
    seq: int  # of the sample answered
    positions: Floats
    kp: Floats
    kd: Floats
    behavior: int
    settled: bool = False  # at rest on four feet
    neutral: bool = True  # nobody is asking for motion
    leaving: bool = False  # the controller wants to exit, so lie down
    source: int = 0  # tells controllers apart
    names: Sequence[str] = JOINT_NAMES
    under_way: int = NOT_REPORTED  # the id of the behavior that the graph is performing
    progress: float = 0.0  # how far that behavior has got, as `Policy.progress` gives it
    notice: str = ""  # why the pilot cancelled or limited something


@dataclass(frozen=True)
class Status:
    mode: Mode = Mode.PASSIVE
    behavior: int = 0
    fault: str = ""  # latched until the operator clears it
    last_fault: str = ""
    halting: bool = False
    not_ready: str = "starting"  # why arming would be refused; empty if it would not
    notice: str = ""  # the controller's, repeated


@dataclass(frozen=True)
class Health:
    link_age_s: float = float("inf")
    states: int = 0
    bad_packets: int = 0  # damaged, repeated, late or implausible
    rejected_targets: int = 0
    max_temperature: int = 0
    max_load: float = 0.0  # the most loaded motor's I^2 t; 1 is the limit
    power_w: float = 0.0  # averaged over about a second
    steps: int = 0  # of the policy, while it drives
    missed_deadlines: int = 0  # steps still unanswered when the next was due
    late_ticks: int = 0  # motor packets more than a period late
    latency_p50_ms: float = 0.0  # from a state's arrival to the first packet computed from it
    latency_p99_ms: float = 0.0
    latency_max_ms: float = 0.0
    battery_percent: int = -1  # -1 from a robot that does not say
