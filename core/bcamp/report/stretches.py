"""Commanded against achieved, wherever the command was steady."""

import numpy as np

from bcamp import metrics
from bcamp.bags.columns import blocks
from bcamp.behaviors.behavior import FORWARD, HELD, LEFTWARD
from bcamp.report.events import Row
from bcamp.report.held import Held
from bcamp.report.motion import Motion
from bcamp.report.run import Run

SETTLE_S = 1.0  # a command is steady once it has stayed within STEADY_BAND for this long
STEADY_BAND = np.array([0.1, 0.1, 0.1, 0.01], np.float32)  # m/s, m/s, rad/s, m
SHORTEST_S = 0.5  # of a stretch that counts
TRAVELLING = 0.2  # m/s; below it, cost per distance says nothing


def stretches(run: Run, motion: Motion) -> list[Row]:
    if run.command is None or not motion.has_velocity:
        return []
    time = motion.time
    repeated = np.diff(time, append=np.inf) == 0  # while a simulation waits; that is no gap
    steady = run.is_kind(run.selected, "gait", "hold").at(time) & (time > SETTLE_S)
    steady &= (motion.weight > 0) | repeated
    steady &= _steadiness(run, run.command).at(time)
    under_way, progress = run.performance
    settled = (under_way.at(time) == run.selected.at(time)) & (progress.at(time) == HELD)
    for signal in (under_way, run.selected):  # a path may take longer than SETTLE_S, in or out
        steady &= settled | ~run.is_tracked(signal, "move", "hold").at(time)
    spans = metrics.spans(steady)
    long_enough = spans[metrics.durations(time, spans) >= SHORTEST_S]
    return [_stretch(run, run.command, motion, slice(*span)) for span in long_enough.tolist()]


def _steadiness(run: Run, command: Held) -> Held:
    """Whether neither the behavior nor the command has changed for SETTLE_S."""
    # A cmd_vel may be sent once and then stand, so there must be a look at it when it has settled.
    sparse = command.time[np.diff(command.time, append=np.inf) > SETTLE_S]
    time = np.unique(np.concatenate([command.time, run.selected.time, sparse + SETTLE_S * (1 + 1e-6)]))
    command, steady = command.changes(), np.zeros(len(time), bool)
    for rows in blocks(len(time)):
        now = time[rows]
        values, selected = command.at(now), run.selected.at(now)
        same = np.isfinite(values[:, FORWARD])
        for earlier in np.linspace(0, SETTLE_S, 11)[1:]:
            then = command.at(now - earlier)
            same &= ~(np.abs(then - values) >= STEADY_BAND).any(1) & np.isfinite(then[:, FORWARD])
            same &= run.selected.at(now - earlier) == selected
        steady[rows] = same
    return Held(time, steady).changes()


def _stretch(run: Run, command: Held, motion: Motion, rows: slice) -> Row:
    time, weight = motion.time[rows], motion.weight[rows]
    asked, velocity = weight @ command.at(time) / weight.sum(), motion.mean(motion.velocity, rows)
    speed_error, yaw_rate_error = metrics.tracking_errors(velocity[None], asked)
    row = {
        "start": time[0],
        "end": time[-1],
        "behavior": run.behavior(int(run.selected.at(time[0]))).name,
        "command": asked,
        "achieved": [*velocity, motion.mean(motion.height, rows)],
        "speed_error": speed_error,
        "yaw_rate_error": yaw_rate_error,
    }
    if motion.power is not None:
        row["power"] = power = motion.mean(motion.power, rows)
        speed = planar_speed(velocity)
        if planar_speed(asked) >= TRAVELLING and speed > TRAVELLING / 2:
            row["appv"] = metrics.appv(power, speed)
            row["cost_of_transport"] = metrics.cost_of_transport(power, speed, run.robot.mass)
    if motion.contact is not None and (gait := metrics.gait(time, motion.contact[rows])):
        row["gait"] = gait._asdict()
    return row


def planar_speed(velocity: np.ndarray) -> float:
    return float(np.hypot(velocity[FORWARD], velocity[LEFTWARD]))
