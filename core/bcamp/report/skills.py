"""Each attempt at a move or a hold, and whether it kept to what the behavior's description says."""

import math
from collections.abc import Iterator, Sequence

import numpy as np

from bcamp import falls, metrics
from bcamp.behaviors import Behavior, envelope
from bcamp.behaviors.behavior import YAW_RATE
from bcamp.report.events import Row
from bcamp.report.held import Segment
from bcamp.report.mishaps import Fall
from bcamp.report.motion import Motion
from bcamp.report.run import IDLE, Run

DONE, STILL_GOING = "done", "under way at the end of the bag"
LAST_STEPS_S = 0.15  # a behavior that is last reported this near its end has been finished
LANDING_S = 0.5  # a fall this soon after a behavior comes of it
ASTRAY_S = 0.15  # for which a hold may be out of its envelope
TURN_ERROR = math.radians(15)
TRAVEL_ERROR = 0.25  # m, for the default robot


def attempts(run: Run, motion: Motion, fallen: Sequence[Fall]) -> list[Row]:
    """It needs a bag in which the policy reports its progress."""
    if not (run.reports_progress and motion.heading is not None):
        return []
    rows = []
    for start, end, behavior in _performances(run):
        first, last = np.searchsorted(motion.time, [start, end]).tolist()
        samples = slice(max(first - 1, 0), last + 1)  # from just before to just after
        if len(time := motion.time[samples]) < 2:
            continue
        progress = run.performance[1].at(np.clip(time, start, np.nextafter(end, -math.inf)))
        fit = falls.fit(run.robot, motion.posture(samples), behavior, progress)
        row = {"time": start, "end": end, "behavior": behavior.name, "kind": behavior.kind}
        row |= {"attitude_error": fit.attitude_error.max()} | _course(motion, samples) | _wanted(behavior)

        astray = (fit.attitude_error > envelope.lasting_margin(behavior)) | fit.too_low
        longest_astray_s = metrics.durations(time, metrics.spans(astray)).max(initial=0)
        left_s = envelope.seconds_at(behavior, envelope.end_of(behavior))
        left_s -= envelope.seconds_at(behavior, float(progress[-1]))
        if any(start <= fall.time <= end + LANDING_S for fall in fallen if _is_own(run, fall, end)):
            result = "fell"
        elif longest_astray_s > (0 if behavior.move and behavior.path else ASTRAY_S):
            result = "left its path"
        elif left_s > LAST_STEPS_S:
            result = STILL_GOING if end >= run.duration else "cut short"
        else:
            result = _shortfall(run, behavior, row) or DONE
        rows.append(row | {"result": result, "failed": result not in (DONE, STILL_GOING)})
    return rows


def _performances(run: Run) -> Iterator[Segment]:
    """Their values are behaviors. One that is repeated with no pause has one for each time."""
    ids, progress = run.performance
    restarts = progress.time[1:][np.diff(progress.values) < 0]
    for start, end, identifier in ids.changes().segments(run.duration):
        if identifier != IDLE and (behavior := run.behavior(identifier)).kind in ("move", "hold"):
            within = restarts[np.searchsorted(restarts, start, "right") : np.searchsorted(restarts, end)]
            starts = [start, *within.tolist()]
            yield from map(Segment, starts, [*starts[1:], end], [behavior] * len(starts))


def _is_own(run: Run, fall: Fall, end: float) -> bool:
    """A fall in the next move or hold is that one's."""
    later = int(run.performance[0].at(fall.time))
    return fall.time < end or run.behavior(later).kind not in ("move", "hold")


def _course(motion: Motion, samples: slice) -> Row:
    """Travel is from where the attempt began, and in the direction that the robot then faced."""
    assert motion.heading is not None
    first, last = motion.heading[samples][[0, -1]].tolist()
    # The headings give the turn but for whole turns, which only the yaw rate can tell.
    roughly = float(motion.weight[samples] @ motion.velocity[samples, YAW_RATE])
    x, y = motion.travel[samples][:-1].sum(0).tolist()
    row = {
        "turned": roughly + math.remainder(last - first - roughly, math.tau)
        if math.isfinite(roughly)
        else None,
        "forward": math.cos(first) * x + math.sin(first) * y,
        "leftward": math.cos(first) * y - math.sin(first) * x,
        "apex": motion.height[samples].max(),
        "flight_time": None,
    }
    if motion.airborne is not None:
        flights = metrics.durations(motion.time[samples], metrics.spans(motion.airborne[samples]))
        row["flight_time"] = flights.max(initial=0)
    return row


def _wanted(behavior: Behavior) -> Row:
    """Only a tracked move has a set course. Any other goes where it is commanded."""
    last = behavior.path[-1] if behavior.move and behavior.path else None
    return {f"path_{key}": last and getattr(last, key) for key in ("turned", "forward", "leftward")}


def _shortfall(run: Run, behavior: Behavior, row: Row) -> str:
    if behavior.move and behavior.move.take_off_s and row["flight_time"] == 0:
        return "did not take off"
    if row["path_turned"] is None:
        return ""
    if row["turned"] is not None and abs(row["turned"] - row["path_turned"]) > TURN_ERROR:
        return "missed its turn"
    miss = math.hypot(row["forward"] - row["path_forward"], row["leftward"] - row["path_leftward"])
    return "missed its travel" if miss > TRAVEL_ERROR * run.robot.scale.length else ""
