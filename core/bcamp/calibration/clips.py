"""Short pieces of a recording that a simulation can repeat: where each starts, its targets, what followed."""

from dataclasses import dataclass

import numpy as np

from bcamp import metrics
from bcamp.bags import steps
from bcamp.bags.cdr import Columns
from bcamp.errors import UserError
from bcamp.report.estimate import FOOT_CONTACT, leg_odometry

CLIP_S = 0.24  # long enough to forget the noise of its first sample, too short to stray from the real run
HISTORY_S = 0.06  # of targets before a clip, which a long delay still has in force
MOST, FEWEST = 60, 12  # clips
LEVEL = 0.5  # rad
STEPPING = 1.0  # rad/s RMS of the joints
_SENSED = ("quat_wxyz", "gyro", "joint_pos", "joint_vel", "foot_force")


@dataclass(frozen=True)
class Clip:
    time: np.ndarray  # of the samples, from 0
    sensed: Columns
    velocity: np.ndarray  # of the trunk at the start, world frame
    sent_at: np.ndarray  # of the targets; the mean delay comes on top
    targets: Columns


def cut(topics: dict[str, Columns]) -> list[Clip]:
    state, targets = topics.get("robot_state"), topics.get("joint_targets")
    if not (state and targets):
        raise UserError("calibration needs the topics robot_state and joint_targets in the bag")
    time, answer = steps.elapsed(state["stamp"], state["tick"] / 1000), steps.answers(state, targets)
    usable = steps.driven_steps(state, answer) & (metrics.tilt(state["quat_wxyz"])[:-1] < LEVEL)
    usable &= np.diff(time) > 0
    period = float(np.median(np.diff(time)[usable])) if usable.any() else CLIP_S
    usable &= np.diff(time) < 2 * period
    length, history = max(round(CLIP_S / period), 1), int(np.ceil(HISTORY_S / period))
    on_feet = (state["foot_force"] > FOOT_CONTACT).sum(1) >= 2

    stepping = []  # standing tells little: friction holds the joints wherever they stop
    for first, end in metrics.spans(usable).tolist():
        start = first + history
        while start + length <= end:
            if on_feet[start] and metrics.rms(state["joint_vel"][start : start + length]) > STEPPING:
                stepping.append(start)
            start += length if on_feet[start] else 1
    if len(stepping) < FEWEST:
        raise UserError(
            f"the bag has {len(stepping) * CLIP_S:.1f} s of walking, which is too little; "
            "record about 20 s of walking, sidestepping and turning on a level floor"
        )
    chosen = [stepping[i] for i in np.linspace(0, len(stepping) - 1, min(MOST, len(stepping))).astype(int)]

    latency = targets["stamp"][answer] - state["stamp"]
    latency -= np.mean([latency[start : start + length] for start in chosen])
    clips = []
    for start in chosen:
        seen, sent = slice(start, start + length + 1), slice(start - history, start + length)
        sensed = {key: state[key][seen].astype(float) for key in _SENSED}
        given = {key: targets[key][answer[sent]].astype(float) for key in ("positions", "kp", "kd")}
        sent_at = time[sent] + latency[sent] - time[start]
        clips.append(Clip(time[seen] - time[start], sensed, leg_odometry(sensed)[0], sent_at, given))
    return clips
