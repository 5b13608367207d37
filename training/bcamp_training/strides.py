"""The law of a stride, as some clips show it."""

from collections.abc import Sequence

import numpy as np

from bcamp.behaviors import Stride
from bcamp.behaviors.stride import stepping_speed
from bcamp.motion import Clip
from bcamp.robots import LEGS

SAME_PHASE = 0.06  # strides
DISTINCT_SPEEDS = 0.2  # m/s; clips that are nearer together say nothing of how the stride changes with speed
LIFTS = (0.03, 0.15)  # m
DECIMALS = 3


def measure(clips: Sequence[Clip]) -> Stride | None:
    """None if no clip has a step of every foot."""
    stepping = [clip for clip in clips if all(len(clip.landings(leg)) for leg in LEGS)]
    if not stepping:
        return None
    speeds = np.array([stepping_speed(*clip.label.command[:3], clip.robot.scale) for clip in stepping])
    frequencies = np.array([1 / clip.stride_period for clip in stepping])
    duties = np.array([clip.contact.mean() for clip in stepping])
    frequency_per_speed = np.clip(
        _slope(speeds, frequencies), 0, frequencies.min() / 2 / max(speeds.mean(), 1)
    )
    duty_per_speed = np.clip(_slope(speeds, duties), (duties.mean() - 0.9) / max(speeds.mean(), 1), 0)
    figures = {
        "frequency": frequencies.mean() - frequency_per_speed * speeds.mean(),
        "frequency_per_speed": frequency_per_speed,
        "duty": duties.mean() - duty_per_speed * speeds.mean(),
        "duty_per_speed": duty_per_speed,
        "least_duty": duties.min(),
        "lift": np.clip(np.mean([clip.sole_heights.max(0) for clip in stepping]), *LIFTS),
    }
    touchdown = {
        leg: round(_mean_phase(np.hstack([clip.stride_phase(clip.landings(leg)) for clip in stepping])), 2)
        % 1
        for leg in LEGS
    }
    rounded = {key: round(float(value), DECIMALS) for key, value in figures.items()}
    return Stride.model_validate({"touchdown": touchdown, **rounded})


def is_lopsided(stride: Stride) -> bool:
    """Whether its mirror image is another stride, as in a gallop, and not just the same one a while later."""
    own, mirrored = stride.touchdown, stride.mirrored().touchdown
    if own.keys() != mirrored.keys():
        return True
    shifts = np.array([mirrored[leg] - own[leg] for leg in own])
    return bool(np.abs((shifts - _mean_phase(shifts) + 0.5) % 1 - 0.5).max() > SAME_PHASE)


def _slope(speeds: np.ndarray, values: np.ndarray) -> float:
    return float(np.polyfit(speeds, values, 1)[0]) if np.ptp(speeds) > DISTINCT_SPEEDS else 0.0


def _mean_phase(phases: np.ndarray) -> float:
    return float(np.angle(np.exp(2j * np.pi * phases).mean()) / (2 * np.pi) % 1)
