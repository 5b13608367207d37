"""Which part of a behavior each of its clips shows."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from bcamp import kinematics
from bcamp.behaviors import Behavior
from bcamp.motion import Clip

LEG_WEIGHT = 0.25  # of a joint's angle, against the trunk's, in how far a pose is from a stand


class HoldClips(NamedTuple):
    way_in: Clip
    cycle: Clip
    way_out: Clip


def clips_of(behavior: Behavior, library: Sequence[Clip]) -> list[Clip]:
    own = [clip for clip in library if clip.label.behavior == (behavior.mirror_of or behavior.name)]
    if behavior.tracked and behavior.move:
        own = [clip.from_origin() for clip in own]
    return [clip.mirrored() for clip in own] if behavior.mirror_of else own


def is_way_out(clip: Clip) -> bool:
    """Whether a hold's clip ends nearer to a stand than it begins."""
    ends = [0, -1]
    tilt = np.linalg.norm(kinematics.gravity(clip.quat_wxyz[ends])[:, :2], axis=1)
    first, last = tilt + LEG_WEIGHT * np.linalg.norm(clip.joint_pos[ends] - clip.robot.stand_pose, axis=1)
    return bool(first > last)


def hold_clips(clips: Sequence[Clip]) -> HoldClips | None:
    """The weightiest clip for each part, if there is a way in and a cycle.

    Without a way out, the way in is played backwards.
    """
    by_weight = sorted(clips, key=lambda clip: -clip.label.weight)
    cycles = [clip for clip in by_weight if clip.label.cyclic]
    ways_in = [clip for clip in by_weight if not clip.label.cyclic and not is_way_out(clip)]
    ways_out = [clip for clip in by_weight if not clip.label.cyclic and is_way_out(clip)]
    if not (ways_in and cycles):
        return None
    return HoldClips(ways_in[0], cycles[0], ways_out[0] if ways_out else ways_in[0].backwards())


def time_allowed(behavior: Behavior, clip: Clip) -> float:
    """How long the part of the behavior lasts that a clip shows, s."""
    if behavior.move:
        return behavior.move.duration_s
    if behavior.hold and not clip.label.cyclic:
        return behavior.hold.way_out_s if is_way_out(clip) else behavior.hold.way_in_s
    return clip.duration
