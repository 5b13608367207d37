"""Running a bag's sensors and commands through a policy, to see where it would have acted otherwise."""

from typing import Any

import numpy as np
from tqdm import tqdm

from bcamp import metrics, robot
from bcamp.bags import steps
from bcamp.errors import UserError
from bcamp.policy import Policy
from bcamp.report.run import Run

DIFFERENT = 0.02  # rad
_SENSORS = ("quat_wxyz", "gyro", "accel", "joint_pos", "joint_vel")


def differences(run: Run, policy: Policy) -> np.ndarray:
    """Replayed less recorded targets, for each state and joint. NaN where nothing can be compared."""
    state, targets = run.state, run.targets
    if not (state and targets):
        raise UserError("--replay needs the topics robot_state and joint_targets in the bag")
    period = run.info["control_dt"][-1] if run.info else np.median(np.diff(run.time(state), prepend=0))
    if abs(period / policy.info.control_dt - 1) > 0.1:
        raise UserError(
            f"{policy.path.name} steps every {policy.info.control_dt:g} s and the recorded policy every "
            f"{period:.3g} s; replay needs a policy of the same rate"
        )
    answer, driven = steps.answers(state, targets), np.isin(state["mode"], steps.DRIVEN_MODES)
    run_id = state["seq"] >> np.uint64(32)
    goes_on = driven & np.roll(driven, 1) & (run_id == np.roll(run_id, 1))
    result = np.full((len(answer), 12), np.nan)
    for row in tqdm(
        np.flatnonzero(driven).tolist(), "replay", unit="step", delay=1, leave=False, disable=None
    ):
        if not goes_on[row]:
            policy.reset()  # as the policy node does
        at = answer[row]
        if at >= 0 and policy.has(behavior := int(targets["behavior"][at])):
            quat, gyro, accel, angles, speeds = (state[key][row] for key in _SENSORS)
            replayed, _ = policy.step(quat, gyro, accel, angles, speeds, targets["command"][at], behavior)
            result[row] = replayed - targets["positions"][at]
    if np.isnan(result).all():
        raise UserError(
            f"the bag has no step that {policy.path.name} can replay; record with a policy running"
        )
    return result


def describe(run: Run, policy: Policy, difference: np.ndarray) -> dict[str, Any]:
    assert run.state
    time, compared = run.time(run.state), np.isfinite(difference).all(1)
    size = np.where(compared[:, None], np.abs(difference), 0)
    apart = time[size.max(1) > DIFFERENT]
    stretches = []
    for times in np.split(apart, 1 + np.flatnonzero(np.diff(apart) > 0.5)) if len(apart) else ():
        part = size[np.searchsorted(time, times[0]) : np.searchsorted(time, times[-1], "right")]
        joint = robot.JOINT_NAMES[part.max(0).argmax()]
        stretches.append({"start": times[0], "end": times[-1], "largest": part.max(), "joint": joint})
    return {
        "policy": {"name": policy.path.name, "sha256": policy.sha256},
        "steps": compared.sum(),
        "rms": metrics.rms(difference[compared]),
        "largest": size.max(),
        "stretches": stretches,
    }
