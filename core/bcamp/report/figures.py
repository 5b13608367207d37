"""A run's headline figures. Each says whether it is ground truth, an estimate or plainly measured."""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np

from bcamp import metrics
from bcamp.behaviors.behavior import FORWARD, HEIGHT, LEFTWARD
from bcamp.report import control_loop, events, mishaps, skills
from bcamp.report.events import Row
from bcamp.report.held import Held
from bcamp.report.mishaps import ASKED_TO_MOVE, Fall
from bcamp.report.motion import MEASURED, Motion
from bcamp.report.run import IDLE, Run
from bcamp.report.stretches import planar_speed, stretches

SPEED_WINDOW_S, POWER_WINDOW_S = 1.0, 0.1
STUMBLING_S = 1.0  # before a fall, and after a shove or a tumble, the speed is not the robot's own doing


class Figure(NamedTuple):
    group: str
    label: str
    unit: str
    digits: int


FIGURES = {
    "duration": Figure("Run", "Recorded", "s", 1),
    "policy_time": Figure("Run", "Under the policy", "s", 1),
    "distance": Figure("Run", "Distance", "m", 1),
    "faults": Figure("Run", "Faults", "", 0),
    "falls": Figure("Run", "Falls", "", 0),
    "top_speed": Figure("Tracking", "Top speed over 1 s", "m/s", 2),
    "speed_error": Figure("Tracking", "Speed error", "m/s", 3),
    "yaw_rate_error": Figure("Tracking", "Yaw-rate error", "rad/s", 3),
    "height_error": Figure("Tracking", "Height error", "m", 3),
    "jumps": Figure("Jumps", "Jumps", "", 0),
    "apex": Figure("Jumps", "Highest apex", "m", 3),
    "apex_error": Figure("Jumps", "Worst apex error", "m", 3),
    "flight_time": Figure("Jumps", "Longest flight", "s", 2),
    "skills": Figure("Behaviors", "Moves and holds begun", "", 0),
    "failed_skills": Figure("Behaviors", "Of those, failed", "", 0),
    "upright_time": Figure("Behaviors", "Time upright", "s", 1),
    "longest_upright": Figure("Behaviors", "Longest stand upright", "s", 1),
    "switch_time": Figure("Behaviors", "Slowest switch", "s", 2),
    "unfinished_switches": Figure("Behaviors", "Unfinished switches", "", 0),
    "peak_torque": Figure("Motors", "Peak torque", "N m", 1),
    "rms_torque": Figure("Motors", "Highest RMS torque", "N m", 1),
    "temperature": Figure("Motors", "Hottest motor", "°C", 0),
    "mean_power": Figure("Energy", "Mean power", "W", 0),
    "peak_power": Figure("Energy", "Peak power over 0.1 s", "W", 0),
    "cost_of_transport": Figure("Energy", "Cost of transport", "", 2),
    "appv": Figure("Energy", "APPV", "W s/m", 1),
    "loop_rate": Figure("Control loop", "Rate", "Hz", 1),
    "longest_period": Figure("Control loop", "Longest period", "ms", 1),
    "latency_p50": Figure("Control loop", "Latency, median", "ms", 2),
    "latency_p99": Figure("Control loop", "Latency, 99th percentile", "ms", 2),
    "unanswered": Figure("Control loop", "States without an answer", "", 0),
    "replay_rms": Figure("Replay", "RMS difference of targets", "rad", 4),
    "replay_max": Figure("Replay", "Largest difference", "rad", 4),
}


def analyse(run: Run) -> dict[str, Any]:
    """The tables, and under `figures` a value and its source for each figure that the bag can give."""
    tables = {"timeline": events.timeline(run), "faults": events.faults(run), "motors": events.motors(run)}
    measured: Row = {"duration": run.duration} | control_loop.figures(run)
    if run.mode:
        driven = [row for row in tables["timeline"] if row["behavior"] != IDLE]
        measured["policy_time"] = sum(row["end"] - row["start"] for row in driven)
    if run.status:
        measured["faults"] = len(tables["faults"])
    if run.state:
        measured["temperature"] = run.state["temperature"].max()
    figures = label(measured, MEASURED)

    tables |= {"falls": [], "jumps": [], "skills": [], "switches": [], "stretches": []}
    if motion := run.motion:
        falls = mishaps.find_falls(run, motion)
        tables["falls"] = [fall._asdict() | {"cause": fall.cause.words} for fall in falls]
        tables["jumps"] = events.jumps(run, motion, falls)
        tables["skills"] = skills.attempts(run, motion, falls)
        tables["switches"] = events.switches(run, motion, [jump["time"] for jump in tables["jumps"]])
        tables["stretches"] = stretches(run, motion)
        found = (
            _skills(run, motion, tables)
            | _travel(run, motion, falls, tables["jumps"])
            | _tracking(tables["stretches"])
        )
        figures |= label(found | _effort(run, motion, tables), motion.source)
    return {"figures": {key: figures[key] for key in FIGURES if key in figures}, **tables}


def label(values: dict[str, Any], source: str) -> dict[str, Row]:
    return {
        key: {"value": value, "unit": FIGURES[key].unit, "source": source}
        for key, value in values.items()
        if value is not None and np.isfinite(value)
    }


def _skills(run: Run, motion: Motion, tables: dict[str, list[Row]]) -> Row:
    jumps, switches = tables["jumps"], tables["switches"]
    found = {
        "apex": _most(jump["apex"] for jump in jumps),
        "apex_error": _most(abs(jump["apex"] - jump["command"]) for jump in jumps if jump["command"]),
        "flight_time": _most(jump["flight_time"] for jump in jumps),
        "switch_time": _most(switch["seconds"] for switch in switches),
    }
    if motion.has_attitude:
        found["falls"] = len(tables["falls"])
    if motion.has_attitude and np.isfinite(motion.height[0]):
        in_passing = run.is_tracked(run.performance[0], "move").at(motion.time)  # as in a flip
        stands = metrics.durations(motion.time, metrics.spans(motion.upright & ~in_passing))
        found |= {"upright_time": stands.sum(), "longest_upright": stands.max(initial=0)}
    if motion.airborne is not None:
        found["jumps"] = len(jumps)
    if run.reports_progress and motion.heading is not None:
        found |= {
            "skills": len(tables["skills"]),
            "failed_skills": sum(row["failed"] for row in tables["skills"]),
        }
    if run.tells_behaviors:
        found["unfinished_switches"] = sum(switch["seconds"] is None for switch in switches)
    return found


def _travel(run: Run, motion: Motion, falls: Sequence[Fall], jumps: Sequence[Row]) -> Row:
    if not motion.has_velocity:
        return {}
    time = motion.time
    speed = np.hypot(
        *(motion.moving_mean(motion.velocity[:, axis], SPEED_WINDOW_S, time) for axis in (FORWARD, LEFTWARD))
    )

    own_doing = run.active.copy()
    if run.targets:  # the policy's own command is certain, whereas cmd_vel may be only one of several sources
        command = run.targets["command"]
        asked = np.hypot(command[:, FORWARD], command[:, LEFTWARD]) > ASKED_TO_MOVE
        own_doing &= Held(run.targets["time"], asked).changes().at(time)
    upsets = [(fall.time - STUMBLING_S, fall.end) for fall in falls]
    upsets += [(shove, shove + STUMBLING_S) for shove in mishaps.find_shoves(run, motion).tolist()]
    if motion.airborne is not None:
        meant = {jump["time"] for jump in jumps}
        flights = metrics.jumps(time, motion.height, motion.airborne)
        upsets += [
            (start, start + seconds + STUMBLING_S) for start, seconds, _ in flights if start not in meant
        ]
    windows = np.reshape(upsets, (-1, 2)) + np.array([-SPEED_WINDOW_S, SPEED_WINDOW_S]) / 2
    own_doing &= ~metrics.mask_of(np.searchsorted(time, windows), len(time))
    return {
        "top_speed": speed.max(initial=0, where=own_doing),
        "distance": (speed * motion.weight).sum(where=run.active),
    }


def _tracking(stretches: list[Row]) -> Row:
    # Standing still is tracked perfectly, and an idle minute must not flatter the run.
    moving = [row for row in stretches if np.abs(row["command"][:HEIGHT]).max() > ASKED_TO_MOVE]
    found = {key: _by_time(moving, [row[key] for row in moving]) for key in ("speed_error", "yaw_rate_error")}
    height_errors = [abs(row["achieved"][HEIGHT] - row["command"][HEIGHT]) for row in stretches]
    return found | {"height_error": _by_time(stretches, height_errors)}


def _effort(run: Run, motion: Motion, tables: dict[str, list[Row]]) -> Row:
    if motion.power is None:
        return {}
    travelling = [row for row in tables["stretches"] if "appv" in row]
    power = np.array(_by_time(travelling, [row["power"] for row in travelling]))
    speed = _by_time(travelling, [planar_speed(row["achieved"]) for row in travelling])
    return {
        **{key: _most(row[key] for row in tables["motors"]) for key in ("peak_torque", "rms_torque")},
        "mean_power": motion.mean(motion.power, run.active),
        "peak_power": motion.moving_mean(motion.power, POWER_WINDOW_S, motion.time).max(),
        "appv": metrics.appv(power, speed),
        "cost_of_transport": metrics.cost_of_transport(power, speed, run.robot.mass),
    }


def _most(values: Iterable[Any]) -> Any:
    return max((value for value in values if value is not None), default=None)


def _by_time(stretches: list[Row], values: list[float]) -> float:
    """The mean of one value for each stretch, weighted by their lengths."""
    seconds = [row["end"] - row["start"] for row in stretches]
    return float(np.dot(values, seconds) / sum(seconds)) if sum(seconds) else np.nan
