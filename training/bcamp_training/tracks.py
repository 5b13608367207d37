"""Reads each tracked behavior's clips at the policy's control steps."""

from collections.abc import Sequence

import numpy as np

from bcamp import kinematics
from bcamp.behaviors import Behavior, Waypoint
from bcamp.errors import UserError
from bcamp.kinematics import FEATURES
from bcamp.motion import Clip
from bcamp_training import roles
from bcamp_training.policy.guides import Aim, Guide, Track, Tracks
from bcamp_training.policy.timeline import Timeline, steps_of
from bcamp_training.settings import CONTROL_DT, TaskSettings

SAMPLED_SHARES = (0.2, 0.5, 0.8)  # of a control step, at which a clip's torque is read
SOON_S = 0.12
CLEAR_LIFT = 0.02  # m; a foot that the clip has higher than this must not touch the ground
LEAST_LIFT = 0.001  # m, of a foot that is off the ground
PATH_DECIMALS = 3


def from_library(library: Sequence[Clip], settings: TaskSettings, known: Tracks) -> dict[str, Track]:
    """`known` are a checkpoint's. They stand in for clips that the library lacks."""
    tracks = {}
    for behavior in (each for each in settings.by_slot if each.tracked):
        if clips := roles.clips_of(behavior, library):
            tracks[behavior.name] = _track(behavior, clips, settings)
        elif behavior.name in known:
            tracks[behavior.name] = known[behavior.name]
        elif behavior in settings.trained_behaviors():
            raise UserError(f"{behavior.name} is `tracked`, but the motion library has no clips of it")
    return tracks


def with_paths(behaviors: Sequence[Behavior], timeline: Timeline) -> tuple[Behavior, ...]:
    """As a policy file describes them."""

    def path(behavior: Behavior) -> tuple[Waypoint, ...]:
        track = timeline.tracks[behavior.name]
        columns = {
            "progress": np.array([stage.report[1] for stage in timeline.stages_of(behavior)]),
            "down": track["end_down"],
            "height": track["height"],
            "foot_heights": track["foot_heights"],
            "forward": track["place"][:, 0],
            "leftward": track["place"][:, 1],
            "turned": track["turned"],
        }
        rounded = [np.round(np.asarray(column, float), PATH_DECIMALS).tolist() for column in columns.values()]
        return tuple(Waypoint(**dict(zip(columns, row, strict=True))) for row in zip(*rounded, strict=True))

    return tuple(each.model_copy(update={"path": path(each)}) if each.tracked else each for each in behaviors)


def targets(clip: Clip, times: np.ndarray, settings: TaskSettings) -> np.ndarray:
    """The PD targets that give the clip's torques over the control steps that begin at `times`."""
    sampled = []
    for share in SAMPLED_SHARES:
        later = times + np.mean(settings.variation.delay) + share * CONTROL_DT
        qpos, qvel = clip.sample(later)
        spring_torque = clip.torque[clip.frames(later)] + settings.kd * qvel[:, kinematics.JOINT_VEL]
        sampled.append(qpos[:, kinematics.JOINT_POS] + spring_torque / settings.kp)
    return np.mean(sampled, 0).clip(settings.robot.joint_lower, settings.robot.joint_upper)


def _track(behavior: Behavior, clips: Sequence[Clip], settings: TaskSettings) -> Track:
    if behavior.move:
        if len(clips) > 1:
            raise UserError(
                f"{behavior.name} is `tracked`, so it takes one clip; the library has {len(clips)}"
            )
        parts: list[Track] = [_read(clips[0], steps_of(behavior.move.duration_s), settings)]
    else:
        parts = _hold_parts(behavior, clips, settings)
    track = {name: np.concatenate([part[name] for part in parts]).astype(np.float32) for name in parts[0]}
    return track | {"peak_power": np.full_like(track["peak_power"], track["peak_power"].max())}


def _hold_parts(behavior: Behavior, clips: Sequence[Clip], settings: TaskSettings) -> list[Track]:
    hold, parts = behavior.hold, roles.hold_clips(clips)
    if not (hold and parts):
        raise UserError(f"{behavior.name} is `tracked`, so it needs a clip for its way in and a cyclic one")
    way_in = _read(parts.way_in.from_origin(), steps_of(hold.way_in_s), settings)
    cycle = _read(parts.cycle, steps_of(parts.cycle.duration), settings)
    way_out = _read(parts.way_out.from_origin(), steps_of(hold.way_out_s), settings)
    if behavior.stride:  # it balances by stepping, around the cycle's mean pose
        cycle = {name: column.mean(0, keepdims=True) for name, column in cycle.items()}
        cycle |= {"scripted": np.zeros(1), "end_down": cycle["end_down"] / np.linalg.norm(cycle["end_down"])}
    for name in ("place", "turned"):
        cycle[name] = 0 * cycle[name] + way_in[name][-1]
        way_out[name] = way_out[name] + way_in[name][-1]
    # The last step of the way out is the first of what follows.
    return [way_in, cycle, {name: column[:-1] for name, column in way_out.items()}]


def _read(clip: Clip, steps: int, settings: TaskSettings) -> dict[str, np.ndarray]:
    times = np.linspace(0, clip.duration, steps + 1)
    begins, ends = times[:-1], times[1:]
    before, after, (qpos, _) = clip.features(begins), clip.features(ends), clip.sample(ends)

    def contact(at: np.ndarray) -> np.ndarray:
        return clip.contact[clip.frames(at)]

    foot_heights = clip.sole_heights[clip.frames(ends)].clip(min=LEAST_LIFT) * (1 - contact(ends))
    stays_lifted = 1 - np.maximum(contact(begins), contact(ends + CONTROL_DT))
    guide = Guide(
        guided=np.ones(steps),
        target=targets(clip, begins, settings),
        joint_pos=before[:, FEATURES["joint_pos"]],
        down=before[:, FEATURES["gravity"]],
        gyro=before[:, FEATURES["angular_velocity"]],
        velocity=before[:, FEATURES["velocity"]],
        contact=contact(begins),
        contact_soon=contact(begins + SOON_S),
    )
    aim = Aim(
        scripted=np.ones(steps),
        end_joint_pos=after[:, FEATURES["joint_pos"]],
        end_down=after[:, FEATURES["gravity"]],
        end_gyro=after[:, FEATURES["angular_velocity"]],
        end_velocity=after[:, FEATURES["velocity"]],
        height=qpos[:, kinematics.HEIGHT],
        foot_heights=foot_heights,
        must_touch=contact(begins) * contact(ends) * contact(ends + CONTROL_DT),
        must_lift=stays_lifted * (foot_heights > CLEAR_LIFT * settings.robot.scale.length),
        quat_wxyz=qpos[:, kinematics.QUAT_WXYZ],
        place=qpos[:, :2],
        turned=np.interp(ends, clip.times, clip.turned),
        peak_power=np.full(steps, clip.power.max()),
    )
    return guide._asdict() | aim._asdict()
