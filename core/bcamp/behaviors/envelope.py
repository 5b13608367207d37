"""Where a behavior should have the trunk as it progresses. A robot that is far from there has failed.

A tracked behavior is held to its own path. Any other hold pitches smoothly into its pose, and any other
behavior keeps level.
"""

import math
from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from operator import attrgetter
from typing import NamedTuple

from bcamp.behaviors.behavior import HEIGHT, HELD, Behavior
from bcamp.behaviors.path import Waypoint
from bcamp.robots import Robot

Down = tuple[float, float, float]  # the unit down vector in the trunk frame

# Heights are of the trunk above its lowest foot, and these are shares of the standing height.
LEAST_HEIGHT = 0.45  # the lowest walk and the deepest crouch are above it
PATH_SAG, PATH_RISE = 0.25, 0.4  # by which the trunk may always be below its path, and above it
LYING_GAP = 0.15  # a path that brings a corner of the trunk this near to the ground may lay it there
LEAST_HOLD_HEIGHT = 0.7  # share of the height that a hold wants

PATH_MARGIN = 0.7  # rad by which the trunk may leave a path
HELD_PATH_MARGIN = 0.5  # rad; a hold that stays farther from its path than this is not in its pose
LATE_S, EARLY_S = 0.12, 0.1  # by which the default robot may be behind its path, and ahead of it
OVERTURNED = 1.8  # rad of tilt; past upright, the back turns towards the ground


class Envelope(NamedTuple):
    """What a behavior allows at one moment."""

    attitudes: Sequence[Down]  # the trunk should be near one of these
    least_height: float
    most_height: float = math.inf
    may_lie: bool = False  # the ground may carry the trunk

    def attitude_error(self, down_trunk: Sequence[float]) -> float:
        return _angle_from_nearest(self.attitudes, down_trunk)


def at(robot: Robot, behavior: Behavior, progress: float, until: float | None = None) -> Envelope:
    """The envelope at a progress, or for any progress from that one `until` a later one."""
    last = progress if until is None else until
    if behavior.hold and last > HELD:
        last = end_of(behavior)  # there is no harm in being down early
    if behavior.path:
        return _around(robot, behavior, _near(robot, behavior, progress, last))
    if not behavior.hold:
        least_height = -math.inf if behavior.kind == "recover" else LEAST_HEIGHT * robot.stand_height
        return Envelope([_pitched(0.0)], least_height)
    stages = (progress, (progress + last) / 2, last)
    lowest = min(wanted_height(behavior, stage, robot.stand_height) for stage in stages)
    return Envelope([_pitched(wanted_pitch(behavior, stage)) for stage in stages], LEAST_HOLD_HEIGHT * lowest)


def margin(behavior: Behavior) -> float:
    """The angle by which the trunk may leave the attitudes of its envelope."""
    return PATH_MARGIN if behavior.path else behavior.tilt_limit - abs(wanted_pitch(behavior, HELD))


def lasting_margin(behavior: Behavior) -> float:
    """The same, for longer than a stumble."""
    return HELD_PATH_MARGIN if behavior.path and behavior.hold else margin(behavior)


def off_path(behavior: Behavior, down_trunk: Sequence[float]) -> float:
    """The angle from the nearest attitude that the behavior takes at any progress."""
    if behavior.path:
        return _angle_from_nearest([waypoint.down for waypoint in behavior.path], down_trunk)
    forward, _, upward = down_trunk
    lowest, highest = sorted((0.0, wanted_pitch(behavior, HELD)))
    nearest = min(max(math.atan2(forward, -upward), lowest), highest)
    return _angle_from_nearest([_pitched(nearest)], down_trunk)


def turns_over(behavior: Behavior) -> bool:
    """A move without a path does so if its `tilt_limit` lets it."""
    if behavior.path:
        return any(-waypoint.down[2] < math.cos(OVERTURNED) for waypoint in behavior.path)
    return behavior.kind == "move" and behavior.tilt_limit > OVERTURNED


def end_of(behavior: Behavior) -> float:
    """The progress at which a move or a hold is over."""
    return 2 * HELD if behavior.hold else 1.0


def seconds_at(behavior: Behavior, progress: float) -> float:
    """The time that a move or a hold takes to reach a progress, if it does not stay in its pose."""
    if hold := behavior.hold:
        return min(progress, HELD) * hold.way_in_s + max(progress - HELD, 0.0) * hold.way_out_s
    return progress * behavior.move.duration_s if behavior.move else 0.0


def progress_at(behavior: Behavior, seconds: float) -> float:
    """The inverse of `seconds_at`."""
    if hold := behavior.hold:
        return min(seconds / hold.way_in_s, HELD) + max(seconds - hold.way_in_s, 0.0) / hold.way_out_s
    return seconds / behavior.move.duration_s if behavior.move else 0.0


def longest_ending_s(behavior: Behavior, control_dt: float) -> float:
    """How long a behavior that has just begun may take to end. A hold first finishes its cycle."""
    cycle_steps = sum(waypoint.progress == HELD for waypoint in behavior.path) if behavior.hold else 0
    return seconds_at(behavior, end_of(behavior)) + cycle_steps * control_dt


def risen(behavior: Behavior, progress: float) -> float:
    """How far a hold has got from four feet (0) into its pose (1). It eases at both ends."""
    if not behavior.hold:
        return 0.0
    share = max(1 - abs(progress - HELD), 0.0)
    return share * share * (3 - 2 * share)


def wanted_pitch(behavior: Behavior, progress: float) -> float:
    return behavior.hold.pitch * risen(behavior, progress) if behavior.hold else 0.0


def wanted_height(behavior: Behavior, progress: float, stand_height: float) -> float:
    """Of the trunk in a hold, which starts and ends at `stand_height`."""
    return stand_height + (behavior.command_default[HEIGHT] - stand_height) * risen(behavior, progress)


def _near(robot: Robot, behavior: Behavior, first: float, last: float) -> Sequence[Waypoint]:
    """The waypoints between two progresses and within the slack in time around them; at least one."""
    path, time_scale = behavior.path, robot.scale.time
    earliest = progress_at(behavior, seconds_at(behavior, first) - LATE_S * time_scale)
    latest = progress_at(behavior, seconds_at(behavior, last) + EARLY_S * time_scale)
    start = min(bisect_left(path, earliest, key=attrgetter("progress")), len(path) - 1)
    return path[start : max(bisect_right(path, latest, key=attrgetter("progress")), start + 1)]


def _around(robot: Robot, behavior: Behavior, waypoints: Sequence[Waypoint]) -> Envelope:
    attitudes, stand_height = [waypoint.down for waypoint in waypoints], robot.stand_height
    length, width, depth = robot.trunk_size.tolist()
    may_lie = any(
        waypoint.height - (abs(x) * length + abs(y) * width + abs(z) * depth) / 2 < LYING_GAP * stand_height
        for waypoint, (x, y, z) in zip(waypoints, attitudes, strict=True)
    )
    if any(waypoint.airborne for waypoint in waypoints):  # the feet then say nothing of the ground
        return Envelope(attitudes, -math.inf, math.inf, may_lie)
    heights = [waypoint.height - min(waypoint.foot_heights) for waypoint in waypoints]
    lowest = min(heights)
    share = LEAST_HOLD_HEIGHT if behavior.hold else LEAST_HEIGHT
    least_height = min(share * lowest, lowest - PATH_SAG * stand_height)
    return Envelope(attitudes, least_height, max(heights) + PATH_RISE * stand_height, may_lie)


def _pitched(pitch: float) -> Down:
    return math.sin(pitch), 0.0, -math.cos(pitch)


def _angle_from_nearest(attitudes: Sequence[Down], down_trunk: Sequence[float]) -> float:
    forward, leftward, upward = down_trunk
    cosine = max([x * forward + y * leftward + z * upward for x, y, z in attitudes])
    return math.acos(min(max(cosine, -1.0), 1.0))
