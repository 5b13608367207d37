"""Completes a behavior file from its clips. docs/behaviors.md gives the rules for each key."""

import math
from collections.abc import Collection, Sequence
from itertools import count
from typing import Any

import numpy as np

from bcamp import kinematics
from bcamp.behaviors import FIRST_USER_ID, Behavior, BehaviorFile, Hold, Kind, Move, Stride
from bcamp.behaviors.behavior import FORWARD, HEIGHT, LEFTWARD, YAW_RATE, MirrorImage
from bcamp.errors import UserError
from bcamp.motion import Clip
from bcamp.robots import LEGS
from bcamp_training import roles, strides
from bcamp_training.settings import CONTROL_DT

Keys = dict[str, Any]

USUAL_TILT_LIMIT, TILT_MARGIN, ANY_TILT = 1.1, 0.6, 3.15  # rad
STEEPEST_SLOPE = 0.1  # rad, for a skill that has not been measured yet
TORQUE_MARGIN, POWER_MARGIN = 1.2, 1.3  # a policy takes more than its clip
UNKNOWN_POWER = 2.0  # times the maker's guard, for a flight in a clip that has no torques
STEPS_OF_A_GAIT = 3  # with each foot, in a clip that is played once
SHORTEST_FLIGHT_S = 0.1
LOPSIDED = 0.15  # rad by which a joint or the trunk differs from its mirror image
END_SPEED, END_TILT = 0.5, 0.35  # m/s and rad, within which a tracked behavior has to begin and end

# For the default robot: forward m/s, leftward m/s and yaw rad/s, either way.
LEAST_GAIT_RANGE = (0.3, 0.2, 0.8)
BALANCING_RANGE = (0.3, 0.12, 0.5)
BALANCING_STRIDE: Keys = {"frequency": 2.5, "duty": 0.6, "duty_per_speed": -0.07, "lift": 0.04}
BALANCING_KNEE_LIFT = 0.5  # rad
ENDS = (("FR", "FL"), ("RR", "RL"))


def describe(file: BehaviorFile, library: Sequence[Clip], others: Collection[Behavior] = ()) -> Behavior:
    """`others` are the behaviors that it joins, whose ids are taken. One of its own name gives way to it."""
    clips = [clip for clip in library if clip.label.behavior == file.name]
    earlier = next((other for other in others if other.name == file.name), None)
    taken = {other.id for other in others if file.name not in (other.name, other.mirror_of)} | {file.keys.id}
    free_ids = (number for number in count(FIRST_USER_ID) if number not in taken)
    own_id = file.keys.id if file.keys.id is not None else earlier.id if earlier else next(free_ids)
    if not clips:
        if not (file.keys.kind and file.keys.command_default):
            raise UserError(f"{file.path}: the motion library has no clips of {file.name} to describe it")
        return file.behavior(id=own_id)

    kind = file.keys.kind or _kind(file, clips)
    by_kind = {"gait": _gait, "move": _move, "hold": _hold, "recover": lambda file, clips: {}}
    behavior = file.behavior(id=own_id, kind=kind, **_limits(clips, kind) | by_kind[kind](file, clips))
    if behavior.tracked:
        _check_tracked(file, behavior, clips)
    if not _is_lopsided(behavior, clips):
        return behavior.model_copy(update={"mirror": None})
    mirror_id = next(number for number in free_ids if number != own_id)
    mirror = behavior.mirror or (earlier and earlier.mirror)
    return behavior.model_copy(
        update={"mirror": mirror or MirrorImage(name=f"{file.name[:55]}_mirrored", id=mirror_id)}
    )


def _kind(file: BehaviorFile, clips: Sequence[Clip]) -> Kind:
    if file.keys.move or file.keys.hold:
        return "move" if file.keys.move else "hold"
    if roles.hold_clips(clips):
        return "hold"
    strides_on = [
        clip.label.cyclic or all(len(clip.landings(leg)) >= STEPS_OF_A_GAIT for leg in LEGS) for clip in clips
    ]
    travels = any(any(clip.label.command[:HEIGHT]) for clip in clips)
    if all(strides_on) and travels:
        return "gait"
    return "hold" if any(clip.label.cyclic for clip in clips) else "move"


def _limits(clips: Sequence[Clip], kind: Kind) -> Keys:
    robot = clips[0].robot
    tilt = max(_tilts(clip).max() for clip in clips)
    torque = TORQUE_MARGIN * max(np.abs(clip.torque).max() for clip in clips)
    power = POWER_MARGIN * max(clip.power.max() for clip in clips)
    if not power and any(_take_off_s(clip) for clip in clips):
        power = UNKNOWN_POWER * robot.datasheet.power.guard_w
    needs: Keys = {"slope": STEEPEST_SLOPE, "torque": round(min(torque, robot.torque_limit.max()), 1)}
    if kind == "gait":
        needs["power_by_speed"] = sorted(
            (abs(clip.label.command[FORWARD]), round(POWER_MARGIN * clip.power.max())) for clip in clips
        )
    else:
        needs["power"] = round(power)
    return {"tilt_limit": round(min(max(USUAL_TILT_LIMIT, tilt + TILT_MARGIN), ANY_TILT), 2), "needs": needs}


def _commands(clips: Sequence[Clip], height: float, least_range: Sequence[float] = (0, 0, 0)) -> Keys:
    """The range always has rest in it, so that selecting a behavior does not set the robot off."""
    scale = clips[0].robot.scale
    forward, leftward, yaw_rate = np.multiply(least_range, [scale.speed, scale.speed, 1 / scale.time])
    shown = np.array([clip.label.command for clip in clips]) * any(least_range)
    leftward = max(leftward, np.abs(shown[:, LEFTWARD]).max())
    yaw_rate = max(yaw_rate, np.abs(shown[:, YAW_RATE]).max())
    lowest = min(-forward, shown[:, FORWARD].min()), -leftward, -yaw_rate, height
    highest = max(forward, shown[:, FORWARD].max()), leftward, yaw_rate, height
    commands = {"command_min": lowest, "command_max": highest, "command_default": (0, 0, 0, height)}
    return {key: tuple((np.round(command, 3) + 0).tolist()) for key, command in commands.items()}


def _gait(file: BehaviorFile, clips: Sequence[Clip]) -> Keys:
    stride = file.keys.stride or strides.measure(clips)
    if stride is None:
        raise UserError(f"{file.path}: no clip of {file.name} shows a whole stride; give its `stride`")
    height = float(np.mean([clip.height.mean() for clip in clips]))
    return {"stride": stride, **_commands(clips, height, LEAST_GAIT_RANGE)}


def _move(file: BehaviorFile, clips: Sequence[Clip]) -> Keys:
    if len(clips) > 1 and not file.keys.move:
        raise UserError(
            f"{file.path}: a move follows one clip, and {file.name} has {len(clips)}; "
            "give each a file of its own, or describe a jump of several heights with `move` and the commands"
        )
    clip, keys = clips[0], file.keys
    move = Move(duration_s=round(clip.duration, 3), take_off_s=_take_off_s(clip))
    tracked = len(clips) == 1 and keys.command_min == keys.command_max
    return {"move": move, "tracked": tracked, **_commands(clips, clip.height.max())}


def _hold(file: BehaviorFile, clips: Sequence[Clip]) -> Keys:
    parts = roles.hold_clips(clips)
    if parts is None:
        if file.keys.hold:
            return {}
        raise UserError(f"{file.path}: a hold needs a motion from a stand into its pose, and a `cyclic` one")
    cycle, scale = parts.cycle, parts.cycle.robot.scale
    ahead, _, upward = kinematics.gravity(cycle.quat_wxyz).mean(0)
    feet = tuple(leg for leg, contact in zip(LEGS, cycle.contact.T, strict=True) if contact.any())
    balances = feet in ENDS
    hold = Hold(
        pitch=round(float(np.clip(math.atan2(ahead, -upward), -1.57, 1.57)), 3),
        feet=feet,  # type: ignore[arg-type]
        way_in_s=round(parts.way_in.duration, 3),
        way_out_s=round(parts.way_out.duration, 3),
        march=balances,
        knee_lift=BALANCING_KNEE_LIFT * balances,
    )
    keys: Keys = {"hold": hold, "tracked": True}
    if not balances:
        return keys | _commands([cycle], cycle.height.mean())
    stride = Stride(touchdown=dict(zip(feet, (0, 0.5), strict=True)), **BALANCING_STRIDE)  # type: ignore[arg-type]
    return keys | {"stride": stride.scaled(scale)} | _commands([cycle], cycle.height.mean(), BALANCING_RANGE)


def _take_off_s(clip: Clip) -> float | None:
    """When its longest flight begins."""
    grounded = np.flatnonzero(clip.contact.any(1))
    gaps_s = np.diff(grounded) * clip.label.dt
    if not len(gaps_s) or gaps_s.max() < SHORTEST_FLIGHT_S:
        return None
    return max(round(float(clip.times[grounded[gaps_s.argmax()]]), 3), SHORTEST_FLIGHT_S)


def _tilts(clip: Clip) -> np.ndarray:
    return np.arccos((-kinematics.gravity(clip.quat_wxyz)[:, 2]).clip(-1, 1))


def _check_tracked(file: BehaviorFile, behavior: Behavior, clips: Sequence[Clip]) -> None:
    parts = roles.hold_clips(clips) if behavior.hold else None
    first, last = (parts.way_in, parts.way_out) if parts else (clips[0], clips[0])
    for clip, frame, when in ((first, 0, "begins"), (last, -1, "ends")):
        allowed_s = roles.time_allowed(behavior, clip)
        if abs(clip.duration - allowed_s) > CONTROL_DT:
            raise UserError(
                f"{file.path}: the clip {clip.label.name} lasts {clip.duration:.2f} s, and `{behavior.kind}` "
                f"gives it {allowed_s:.2f} s; leave that key out, or make them agree"
            )
        speed, tilt = np.linalg.norm(clip.qvel[frame, kinematics.LINEAR_VEL]), _tilts(clip)[frame]
        if speed > END_SPEED * clip.robot.scale.speed or tilt > END_TILT:
            raise UserError(
                f"{file.path}: a {behavior.kind} goes from a stand to a stand, but the clip "
                f"{clip.label.name} {when} at {speed:.1f} m/s and {math.degrees(tilt):.0f} degrees from level"
            )


def _is_lopsided(behavior: Behavior, clips: Sequence[Clip]) -> bool:
    if behavior.kind == "gait":
        return bool(behavior.stride and strides.is_lopsided(behavior.stride))
    if not behavior.tracked:
        return False
    shown = roles.hold_clips(clips) or [clips[0].from_origin()]
    return any(
        np.abs(clip.joint_pos - clip.mirrored().joint_pos).max() > LOPSIDED
        or 2 * np.abs(clip.turned).max() > LOPSIDED
        or 2 * np.abs(kinematics.gravity(clip.quat_wxyz)[:, 1]).max() > LOPSIDED
        for clip in shown
    )
