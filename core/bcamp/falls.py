"""The one definition of a fall, for evaluation, play and reports.

It needs only what a real robot measures: the IMU and the joint angles. A robot is down if

- its trunk is on the ground, where its behavior does not lay it;
- it is tilted past what its behavior allows;
- its legs have collapsed under it; or
- in a hold or a tracked move, it is outside the envelope around where it should be by now.

No test assumes a level floor. Heights are taken above the robot's own lowest point, and on a slope or a
stair that can only overstate them.

`FallDetector` follows a robot step by step. `posture`, `symptoms` and `lasting` do the same for a recording.
"""

import math
from collections.abc import Sequence
from enum import IntEnum
from typing import NamedTuple

import numpy as np

from bcamp import kinematics, metrics
from bcamp.behaviors import Behavior, envelope
from bcamp.behaviors.behavior import HEIGHT
from bcamp.robots import Robot

# The trunk is on the ground if the legs reach no farther below it than this share of the standing height.
TOUCHING = 0.03
PRESSED = 0.8 * kinematics.GRAVITY  # m/s^2 upward; with less, folded legs are tucked in for a flight
STEEPEST_GROUND = 0.7  # rad; up to this tilt the trunk may be lying along a slope
SIDE_TILT = 0.9  # rad; a hold without a path may pitch far, but does not roll
OFF_PATH = 1.1  # rad from a path, and from level; a robot that is farther from both has tipped over
STAGE_DECIMALS = 3  # of a progress; this bounds the number of envelopes that a recording needs
LASTING_S = 0.5  # a crouch, a hard landing or a stumble is over sooner


class Cause(IntEnum):
    """Why a robot is down. If several apply, the highest is given."""

    NONE = 0
    OFF_POSE = 1
    COLLAPSED = 2
    TRUNK_DOWN = 3
    TIPPED = 4

    @property
    def words(self) -> str:
        return _WORDS[self]


_WORDS = {
    Cause.NONE: "",
    Cause.OFF_POSE: "out of the pose",
    Cause.COLLAPSED: "collapsed",
    Cause.TRUNK_DOWN: "trunk on the ground",
    Cause.TIPPED: "tipped over",
}
AT_ONCE = Cause.TRUNK_DOWN  # lesser causes count only once they have lasted LASTING_S


class Posture(NamedTuple):
    """What the test for a fall needs of one sample, or of an array of them. NaN is unknown, and passes."""

    down_trunk: np.ndarray  # the unit down vector in the trunk frame
    clearance: np.ndarray  # m; how high the legs hold the trunk's origin
    trunk_down: np.ndarray


def height_over_legs(robot: Robot, down_trunk: np.ndarray, leg_points: np.ndarray) -> np.ndarray:
    """Of the trunk's origin above the lowest point of the legs."""
    points = leg_points.reshape(*down_trunk.shape[:-1], -1, 3)
    return np.einsum("...pk,...k->...p", points, down_trunk).max(-1) + robot.foot_radius


def posture(
    robot: Robot,
    quat_wxyz: np.ndarray,
    leg_points: np.ndarray,
    accel: np.ndarray | None = None,
    trunk_contact: np.ndarray | bool = False,
) -> Posture:
    """`leg_points` is `robot.legs.points(joint_pos)`.

    Either the accelerometer or a simulator's `trunk_contact` shows a brief blow to the trunk. With neither,
    a trunk that stays on the ground is still found, as a collapse.
    """
    down = kinematics.gravity(quat_wxyz)
    height = height_over_legs(robot, down, leg_points)
    trunk_down = np.asarray(trunk_contact)
    if accel is not None:
        lowest_corner = np.abs(down) @ (robot.trunk_size / 2)
        touching = height - lowest_corner < TOUCHING * robot.stand_height
        trunk_down = trunk_down | (touching & (-(accel * down).sum(-1) > PRESSED))
    # A robot that lies along a slope has its downhill feet well below it, but not below its belly.
    below_belly = robot.foot_radius - leg_points[..., 2].min((-2, -1))
    along_ground = -down[..., 2] > math.cos(STEEPEST_GROUND)
    clearance = np.where(along_ground, np.minimum(height, below_belly), height)
    return Posture(down, clearance, np.broadcast_to(trunk_down, clearance.shape))


def symptoms(robot: Robot, seen: Posture, behavior: Behavior, progress: np.ndarray | float) -> np.ndarray:
    """The `Cause` that each sample shows by itself, for the behavior under way. `progress` may be NaN."""
    if behavior.path:
        return _path_symptoms(robot, seen, behavior, progress)
    tipped = _tilted_past(seen, behavior.tilt_limit)
    lowest = envelope.LEAST_HEIGHT * robot.stand_height
    if (asked := behavior.command_min[HEIGHT]) > 0:
        lowest = min(lowest, envelope.LEAST_HOLD_HEIGHT * asked)  # a behavior may crouch on purpose
    cause = np.where(seen.clearance < lowest, np.int8(Cause.COLLAPSED), np.int8(Cause.NONE))
    if behavior.kind == "hold":
        tipped = tipped | (np.abs(seen.down_trunk[..., 1]) > math.sin(SIDE_TILT))
        within = fit(robot, seen, behavior, progress)
        off_pose = (within.attitude_error > envelope.lasting_margin(behavior)) | within.too_low
        cause[(cause == Cause.NONE) & np.isfinite(progress) & off_pose] = Cause.OFF_POSE
    cause[seen.trunk_down] = Cause.TRUNK_DOWN
    cause[tipped] = Cause.TIPPED
    return cause


def lasting(time_s: np.ndarray, symptom: np.ndarray) -> np.ndarray:
    """The `Cause` at each sample of a recording: the symptoms, without those that have yet to last."""
    cause = np.where(symptom >= AT_ONCE, symptom, np.int8(Cause.NONE))
    spans = metrics.spans(symptom != Cause.NONE)
    confirmed = np.searchsorted(time_s, time_s[spans[:, 0]] + LASTING_S)
    for first, end in zip(confirmed.tolist(), spans[:, 1].tolist(), strict=True):
        cause[first:end] = symptom[first:end]
    return cause


class FallDetector:
    """Give it every control step of one run, in order."""

    def __init__(self, robot: Robot) -> None:
        self._robot = robot
        self._symptom_since_s = math.inf

    def update(
        self,
        time_s: float,
        quat_wxyz: np.ndarray,
        joint_pos: np.ndarray,
        behavior: Behavior,
        progress: float = math.nan,
        *,
        accel: np.ndarray | None = None,
        trunk_contact: bool = False,
    ) -> Cause:
        """Why the robot is down now; `Cause.NONE` is false. A robot that is getting up cannot fall.

        `behavior` and `progress` are those of `Policy.progress`: what is under way, not what is selected.
        """
        symptom = Cause.NONE
        if behavior.kind != "recover":
            seen = posture(self._robot, quat_wxyz, self._robot.legs.points(joint_pos), accel, trunk_contact)
            symptom = Cause(int(symptoms(self._robot, seen, behavior, progress)))
        return self._confirm(time_s, symptom)

    def update_many(
        self,
        time_s: Sequence[float],
        qpos: np.ndarray,
        behavior: Behavior,
        progress: np.ndarray,
        trunk_contact: np.ndarray,
    ) -> list[Cause]:
        """`update` for a run of a simulator's steps in one behavior, at little more than the cost of one."""
        each = np.zeros(len(time_s), int)
        if behavior.kind != "recover":
            points = self._robot.legs.points(qpos[:, kinematics.JOINT_POS])
            seen = posture(self._robot, qpos[:, kinematics.QUAT_WXYZ], points, trunk_contact=trunk_contact)
            each = symptoms(self._robot, seen, behavior, progress)
        return list(map(self._confirm, time_s, map(Cause, each.tolist())))

    def _confirm(self, time_s: float, symptom: Cause) -> Cause:
        self._symptom_since_s = min(self._symptom_since_s, time_s) if symptom else math.inf
        return symptom if symptom >= AT_ONCE or time_s >= self._symptom_since_s + LASTING_S else Cause.NONE


class Fit(NamedTuple):
    """How each sample lies in its envelope."""

    attitude_error: np.ndarray
    too_low: np.ndarray
    may_lie: np.ndarray


def fit(robot: Robot, seen: Posture, behavior: Behavior, progress: np.ndarray | float) -> Fit:
    """Where the progress is unknown, any will do."""
    shape = seen.clearance.shape
    down, clearance = seen.down_trunk.reshape(-1, 3), seen.clearance.reshape(-1)
    stages = np.broadcast_to(np.where(np.isnan(progress), -1, np.round(progress, STAGE_DECIMALS)), shape)
    stages = np.minimum(stages.reshape(-1), envelope.end_of(behavior))
    cosine, too_low, may_lie = np.empty(len(down)), np.empty(len(down), bool), np.empty(len(down), bool)
    for stage in np.unique(stages).tolist():
        span = (stage, stage) if stage >= 0 else (0.0, envelope.end_of(behavior))
        allowed, rows = envelope.at(robot, behavior, *span), stages == stage
        cosine[rows] = (down[rows] @ np.transpose(allowed.attitudes)).max(-1)
        too_low[rows], may_lie[rows] = clearance[rows] < allowed.least_height, allowed.may_lie
    return Fit(*(each.reshape(shape) for each in (np.arccos(cosine.clip(-1, 1)), too_low, may_lie)))


def _path_symptoms(
    robot: Robot, seen: Posture, behavior: Behavior, progress: np.ndarray | float
) -> np.ndarray:
    within = fit(robot, seen, behavior, progress)
    overturned = (within.attitude_error > OFF_PATH) & _tilted_past(seen, OFF_PATH)
    cause = np.zeros(seen.clearance.shape, np.int8)
    cause[(within.attitude_error > envelope.lasting_margin(behavior)) | within.too_low] = Cause.OFF_POSE
    cause[within.too_low & (seen.clearance < envelope.LEAST_HEIGHT * robot.stand_height)] = Cause.COLLAPSED
    cause[seen.trunk_down & ~within.may_lie] = Cause.TRUNK_DOWN
    cause[overturned | _tilted_past(seen, behavior.tilt_limit)] = Cause.TIPPED
    return cause


def _tilted_past(seen: Posture, angle: float) -> np.ndarray:
    return -seen.down_trunk[..., 2] < (math.cos(angle) if angle < math.pi else -math.inf)
