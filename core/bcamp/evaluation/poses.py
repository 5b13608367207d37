"""Whether a robot on level ground is in the pose of a hold."""

import math

import numpy as np

from bcamp import kinematics, metrics
from bcamp.behaviors import HELD, Behavior, Waypoint
from bcamp.behaviors.behavior import HEIGHT
from bcamp.evaluation.paths import LEAST_SHARE, Course
from bcamp.evaluation.trace import States, Z
from bcamp.robots import LEGS

HEIGHT_ERROR = 0.1  # share of the hold's height
TIGHTEST_ATTITUDE = 0.15  # rad; the tolerance of a hold that hardly tilts

Shortfalls = dict[str, np.ndarray]  # each way in which the robot can be out of the pose, and where it is so


def in_pose(hold: Behavior, states: States) -> np.ndarray:
    return ~np.any(list(_shortfalls(hold, states).values()), axis=0)


def shortfall(hold: Behavior, state: States) -> str:
    """What is wrong with a state that is out of the pose."""
    return next(name for name, applies in _shortfalls(hold, state).items() if applies)


def cycle_of(hold: Behavior) -> list[Waypoint]:
    """The waypoints at which a tracked hold stays."""
    return [waypoint for waypoint in hold.path if math.isclose(waypoint.progress, HELD)]


def carrying(hold: Behavior) -> np.ndarray:
    """For each leg, whether the hold stands on it."""
    assert hold.hold
    return np.isin(LEGS, hold.hold.feet)


def _shortfalls(hold: Behavior, states: States) -> Shortfalls:
    return _from_path(hold, states) if hold.tracked else _from_command(hold, states)


def _from_command(hold: Behavior, states: States) -> Shortfalls:
    assert hold.hold
    height = hold.command_default[HEIGHT]
    short_by = np.sign(height - states.robot.stand_height) * (height - states.height)
    # A pose that is nearly vertical is held to the vertical, as `metrics.upright` does it.
    pitch = hold.hold.pitch
    if math.pi / 2 - abs(pitch) < metrics.UPRIGHT_ANGLE:
        pitch = math.copysign(math.pi / 2, pitch)
    return {
        "a wrong foot down": states.foot_down[..., ~carrying(hold)].any(-1),
        "kneeling": states.limb_down,
        "at the wrong height": short_by > HEIGHT_ERROR * height,
        "leaning": _leaning(states, np.array([[math.sin(pitch), 0, -math.cos(pitch)]])),
    }


def _from_path(hold: Behavior, states: States) -> Shortfalls:
    cycle = Course.of_path(cycle_of(hold))
    clearances = cycle.feet.min(0)
    lifted = (clearances > 0) & ~carrying(hold)  # a path has only the mean height of a foot that steps
    lowest, highest = (1 - HEIGHT_ERROR) * cycle.height.min(), (1 + HEIGHT_ERROR) * cycle.height.max()
    return {
        "a wrong foot down": states.foot_down[..., lifted].any(-1),
        "a foot hardly raised": (states.feet[..., Z] < LEAST_SHARE * clearances)[..., lifted].any(-1),
        "kneeling": states.limb_down,
        "at the wrong height": (states.height < lowest) | (states.height > highest),
        "leaning": _leaning(states, cycle.attitude),
    }


def _leaning(states: States, attitudes: np.ndarray) -> np.ndarray:
    """Where the trunk is far from all of these unit down vectors."""
    tolerance = min(max(metrics.tilt_of(attitudes).max() / 2, TIGHTEST_ATTITUDE), metrics.UPRIGHT_ANGLE)
    return (kinematics.gravity(states.quat_wxyz) @ attitudes.T).max(-1) < math.cos(tolerance)
