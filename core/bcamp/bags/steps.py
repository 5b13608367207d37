"""Control steps: which targets answered which state, and when, by the robot's own clock."""

import numpy as np

from bcamp.bags.cdr import Columns
from bcamp.safety.messages import DRIVEN

GAP_S = 0.5  # a longer silence is a gap in the recording
LONGEST_GAP_S = 5.0  # is all that a gap counts for, or a clock that is set while recording would add decades
DRIVEN_MODES = [mode.name.lower().encode() for mode in DRIVEN]


def answers(state: Columns, targets: Columns) -> np.ndarray:
    """For each state the row of the first targets that answer it, or -1."""
    order = np.argsort(targets["seq"], kind="stable")
    rows = order[np.minimum(np.searchsorted(targets["seq"][order], state["seq"]), len(order) - 1)]
    return np.where(targets["seq"][rows] == state["seq"], rows, -1)


def driven_steps(state: Columns, answer: np.ndarray) -> np.ndarray:
    """For each state but the last, whether its answer drove the motors until the next one."""
    driven = np.isin(state["mode"], DRIVEN_MODES)
    return driven[:-1] & driven[1:] & (answer[:-1] >= 0) & (np.diff(state["seq"]) == 1)


def elapsed(stamp: np.ndarray, clock: np.ndarray | None = None) -> np.ndarray:
    """Seconds since the first sample: by `clock`, the robot's, wherever that is believable.

    Stamps carry the computer's jitter, and a simulation may have run slower than real time.
    """
    steps = np.minimum(np.diff(stamp), LONGEST_GAP_S)
    if clock is not None and np.any(own := np.diff(clock)):
        steps = np.where((own >= 0) & (own < steps + GAP_S), own, steps)
    return np.concatenate([[0], np.cumsum(steps)])
