"""How far a motion is from the clips of a motion library."""

from functools import cache
from pathlib import Path

import numpy as np

from bcamp.evaluation.trace import States
from bcamp.kinematics import FEATURE_COUNT
from bcamp.motion import load_library, shipped_library
from bcamp.robots import Robot

SPREAD_FLOOR = 0.05  # keeps a feature that hardly varies in the library from deciding the distance


def style_distance(states: States, library: Path | None, behavior: str) -> float | None:
    """Mean distance to the nearest frame of the behavior's clips: an RMS of features, in their spreads.

    None if the library has no clip of that behavior for this robot. Without a library it is the shipped one.
    """
    spread, references = _references(library, states.robot)
    if behavior not in references:
        return None
    ours, theirs = states.robot.legs.features(states.qpos, states.qvel) / spread, references[behavior]
    squared = (ours**2).sum(1) + ((theirs**2).sum(1) - 2 * ours @ theirs.T).min(1)
    return float(np.sqrt(np.maximum(squared, 0) / FEATURE_COUNT).mean())


@cache
def _references(library: Path | None, robot: Robot) -> tuple[np.ndarray, dict[str, np.ndarray]]:
    """The spread of each feature over the library, and each behavior's frames in units of that."""
    clips: dict[str, list[np.ndarray]] = {}
    library = library or shipped_library(robot)
    for clip in load_library(library) if library else ():
        if clip.robot.is_same_model(robot):
            clips.setdefault(clip.label.behavior, []).append(robot.legs.features(clip.qpos, clip.qvel))
    if not clips:
        return np.ones(FEATURE_COUNT), {}
    features = {behavior: np.concatenate(each) for behavior, each in clips.items()}
    spread = np.maximum(np.concatenate(list(features.values())).std(0), SPREAD_FLOOR)
    return spread, {behavior: each / spread for behavior, each in features.items()}
