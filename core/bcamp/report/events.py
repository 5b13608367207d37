"""The tables of a report: what was selected when, and how well each order was carried out."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import numpy as np

from bcamp import falls, metrics
from bcamp.bags.columns import blocks
from bcamp.bags.policies import knows_pose, text
from bcamp.behaviors import HELD, Behavior
from bcamp.behaviors.behavior import HEIGHT
from bcamp.report.held import Held
from bcamp.report.mishaps import Fall
from bcamp.report.motion import FRONT_FEET, REAR_FEET, Motion
from bcamp.report.run import IDLE, Run
from bcamp.robots import JOINT_NAMES

Row = dict[str, Any]

TAKE_OFF_LAG_S = 0.6  # a move that has begun is made even if it is let go, so it may take off this much later
PUSHING_OFF_S = 0.3  # for which the feet may still be on the ground after a move is let go
LEAST_RISE = 0.02  # m; a flight that only goes down is a drop
LANDING_S = 1.0  # a flight that nobody ordered is a tumble if the robot is down this soon after it
LEVEL = 0.35  # rad
ON_FEET = 0.5  # share of the standing height
POSE_BAND, POSE_HELD_S = 0.25, 1.0  # rad and s; a hold has arrived once it stays this close for this long
POSE_HEIGHT = 0.8  # share of a hold's height that it must reach


def timeline(run: Run) -> list[Row]:
    """The behavior while a policy drives, and otherwise the bridge's mode."""
    mode = run.mode or Held.constant(b"")
    time = np.union1d(run.shown.time, mode.time if run.mode else [])
    names = [
        text(mode_name).replace("_", " ") if identifier == IDLE else run.behavior(identifier).name
        for identifier, mode_name in zip(run.shown.at(time).tolist(), mode.at(time).tolist(), strict=True)
    ]
    rows = []
    for start, end, name in Held(time, np.array(names)).changes().segments(run.duration):
        identifier = int(run.shown.at(start))
        kind = None if identifier == IDLE else run.behavior(identifier).kind
        rows.append({"start": start, "end": end, "name": name, "behavior": identifier, "kind": kind})
    return rows


def faults(run: Run) -> list[Row]:
    if not run.status:
        return []
    rows: list[Row] = []
    before = b""
    for time, _, fault in Held(run.status["time"], run.status["fault"]).changes().segments(run.duration):
        if before and fault.startswith(before):  # the supervisor adds what happened next
            rows[-1]["fault"] = text(fault)
        elif fault:
            rows.append({"time": time, "fault": text(fault)})
        before = fault
    return rows


def jumps(run: Run, motion: Motion, fallen: Sequence[Fall]) -> list[Row]:
    """The flights that were meant, but for those of tracked moves, which have no apex to command.

    A robot also flies when it tumbles, is thrown or walks off a ledge.
    """
    if motion.airborne is None:
        return []
    move_selected, move_under_way = (run.is_kind(ids, "move") for ids in (run.selected, run.performance[0]))
    fell_at, up_at = np.array([(fall.time, fall.end) for fall in fallen]).reshape(-1, 2).T
    tracked = run.is_tracked(run.performance[0], "move", "hold")
    lags, rows = np.linspace(0, TAKE_OFF_LAG_S, 61), []
    for takeoff, flight_time, apex in metrics.jumps(motion.time, motion.height, motion.airborne):
        asked_at = (takeoff - lags)[move_selected.at(takeoff - lags)]
        if run.tells_behaviors:
            meant, clear_until = len(asked_at) or move_under_way.at(takeoff), takeoff
        else:
            meant = apex - Held(motion.time, motion.height).at(takeoff) > LEAST_RISE * run.robot.scale.length
            clear_until = takeoff + flight_time + LANDING_S
        if meant and not tracked.at(takeoff) and not ((fell_at <= clear_until) & (up_at >= takeoff)).any():
            command = run.command.at(asked_at[0])[HEIGHT] if run.command and len(asked_at) else None
            rows.append({"time": takeoff, "apex": apex, "command": command, "flight_time": flight_time})
    return rows


def switches(run: Run, motion: Motion, takeoffs: Sequence[float]) -> list[Row]:
    """`seconds` is None if the robot had not arrived when the next order came."""
    rows, takeoff_times = [], np.append(takeoffs, np.inf)
    for (_, _, old_id), (start, end, new_id) in pairwise(run.selected.segments(run.duration)):
        old, new = run.behavior(old_id), run.behavior(new_id)
        if new_id == IDLE or (old_id == IDLE and new.kind == "gait"):
            continue
        arrival: float | None
        if new.tracked or (old.tracked and new.kind == "gait"):
            arrival = _reported_arrival(run, motion, slice(*np.searchsorted(motion.time, [start, end])), new)
        elif new.kind == "move":
            takeoff = takeoff_times[np.searchsorted(takeoff_times, start)]
            arrival = takeoff if takeoff < end + TAKE_OFF_LAG_S else None
        else:
            arrival = _arrival(motion, slice(*np.searchsorted(motion.time, [start, end])), old, new)
        seconds = None if arrival is None else arrival - start
        rows.append(
            {
                "time": start,
                "from": "limp" if old_id == IDLE else old.name,
                "to": new.name,
                "seconds": seconds,
            }
        )
    return rows


def _reported_arrival(run: Run, motion: Motion, rows: slice, new: Behavior) -> float | None:
    """When a move has begun, a hold is in its pose, or a gait has taken over on four feet."""
    time = motion.time[rows]
    under_way, progress = (signal.at(time) for signal in run.performance)
    there = under_way == new.id
    if new.hold:
        error = falls.fit(run.robot, motion.posture(rows), new, HELD).attitude_error
        there &= (progress == HELD) & ~(error > POSE_BAND)
    elif not new.move:
        there &= _on_four_feet(motion, rows)
    return float(time[there.argmax()]) if there.any() else None


def _arrival(motion: Motion, rows: slice, old: Behavior, new: Behavior) -> float | None:
    time = motion.time[rows]
    if not len(time):
        return None
    if new.kind == "hold":
        there = motion.upright[rows] if motion.upright[rows].any() else _settled_in_pose(motion, rows, new)
    else:
        there = _on_four_feet(motion, rows)
        if old.kind == "move" and motion.airborne is not None:
            for first, end in metrics.spans(motion.airborne[rows])[:1]:
                there[:end] &= time[first] >= time[0] + PUSHING_OFF_S
    return float(time[there.argmax()]) if there.any() else None


def _on_four_feet(motion: Motion, rows: slice) -> np.ndarray:
    # Written so that what the bag does not tell, which is NaN, stands in nobody's way.
    there = ~(motion.tilt(rows) >= LEVEL) & ~(motion.height[rows] <= ON_FEET * motion.robot.stand_height)
    if motion.contact is not None:
        there &= motion.contact[rows, FRONT_FEET].any(1) & motion.contact[rows, REAR_FEET].any(1)
    return there


def _settled_in_pose(motion: Motion, rows: slice, hold: Behavior) -> np.ndarray:
    time, down = motion.time[rows], motion.down_trunk[rows]
    near = down @ down[-1] > np.cos(POSE_BAND)
    if knows_pose(hold):
        near &= motion.height[rows] > POSE_HEIGHT * hold.command_default[HEIGHT]
    stays_near = np.logical_and.accumulate(near[::-1])[::-1]
    return stays_near & (time < time[-1] - POSE_HELD_S)


def motors(run: Run) -> list[Row]:
    columns, motion = dict(run.recording.motor_peaks), run.motion
    if motion and motion.rms_torque is not None:
        weight = motion.weight * run.active
        total = sum(
            weight[rows] @ np.square(motion.rms_torque[rows], dtype=float) for rows in blocks(len(weight))
        )
        with np.errstate(invalid="ignore"):
            columns["rms_torque"] = np.sqrt(total / weight.sum())
    return [
        {"joint": name, **{key: column[motor] for key, column in columns.items()}}
        for motor, name in enumerate(JOINT_NAMES if columns else ())
    ]
