"""The curves of a page, on an even grid and packed small enough for an hour to open at once."""

import base64
from typing import Any

import numpy as np

from bcamp import metrics
from bcamp.report import figures
from bcamp.report.run import IDLE, Held, Run

FINEST_S, MOST_POINTS = 0.01, 120_000
SMOOTHING_S = 0.3  # about one stride
_BLANK = -(2**15)


def charts(run: Run, difference: np.ndarray | None) -> dict[str, Any]:
    step = max(FINEST_S, run.duration / MOST_POINTS)
    grid = np.arange(int(run.duration / step) + 1) * step
    plots: list[dict[str, Any]] = []

    def sample(time: np.ndarray, values: np.ndarray, peaks: bool = False) -> np.ndarray:
        rows = np.maximum(np.searchsorted(time, grid + 1e-6) - 1, 0)
        picked = np.fmax.reduceat(values, rows) if peaks else values[rows]
        return np.where(np.abs(grid - time[rows]) < max(0.5, step), picked, np.nan)

    def plot(title: str, unit: str, least: float, source: str, **lines: np.ndarray | None) -> None:
        """`least` is the smallest range of its axis, so that noise does not look like an event."""
        packed = {name: _pack(line) for name, line in lines.items() if line is not None}
        plots.append({"title": title, "unit": unit, "least": least, "source": source, "lines": packed})

    def asked(axis: int) -> np.ndarray | None:
        if run.command is None or np.isnan(run.command.values[0, axis]):
            return None
        command = Held(run.command.time, run.command.values[:, axis])
        return np.where(run.behavior.at(grid) == IDLE, np.nan, command.at(grid))

    feet = None
    if motion := run.motion:
        time, source = motion.time, motion.source
        axes = ("Forward speed", "m/s"), ("Leftward speed", "m/s"), ("Yaw rate", "rad/s")
        for axis, (title, unit) in enumerate(axes):
            achieved = sample(time, figures.moving_mean(motion, motion.velocity[:, axis], SMOOTHING_S))
            plot(title, unit, 0.5, source, commanded=asked(axis), achieved=achieved)
        plot("Trunk height", "m", 0.1, source, commanded=asked(3), achieved=sample(time, motion.height))
        plot("Tilt", "°", 10, source, tilt=sample(time, np.degrees(metrics.tilt(motion.quat_wxyz))))
        if motion.contact is not None:
            feet = _pack(sample(time, motion.contact @ np.array([1, 2, 4, 8])), 1.0)
        if motion.peak_torque is not None and motion.power is not None:
            plot("Highest torque", "N m", 10, source, torque=sample(time, motion.peak_torque.max(1), True))
            plot("Power", "W", 50, source, power=sample(time, figures.moving_mean(motion, motion.power, 0.1)))
    if run.state:
        time, source = run.time(run.state), figures.MEASURED
        plot("Hottest motor", "°C", 10, source, temperature=sample(time, run.state["temperature"].max(1)))
        if run.targets:
            plot("Latency", "ms", 2, source, latency=sample(time, figures.latency_ms(run), True))
        if difference is not None:
            plot(
                "Replayed targets",
                "rad",
                0.05,
                source,
                difference=sample(time, np.abs(difference).max(1), True),
            )
    return {"step": step, "plots": plots, "feet": feet}


def _pack(values: np.ndarray, scale: float | None = None) -> dict[str, Any]:
    known = np.isfinite(values)
    scale = scale or float(np.abs(values[known]).max(initial=1e-6)) / 32000
    counts = np.where(known, np.rint(values / scale), _BLANK).astype("<i2")
    return {"scale": scale, "data": base64.b64encode(counts.tobytes()).decode()}
