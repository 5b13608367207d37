"""Between the ROS messages and the plain records of `bcamp.safety`."""

from dataclasses import fields
from typing import Any

import numpy as np
import pydantic

from bcamp import robots
from bcamp.behaviors import Behavior
from bcamp.errors import UserError
from bcamp.policy import Policy
from bcamp.robots import RobotFiles
from bcamp.safety.messages import Mode, PolicySummary, Sample, Targets
from bcamp.safety.state import RobotState
from bcamp_msgs import msg

_SENSORS = [
    "quat_wxyz", "gyro", "accel", "joint_pos", "joint_vel", "torque",
    "motor_mode", "temperature", "foot_force",
]  # fmt: skip
_TARGETS = [field.name for field in fields(Targets)]
_BEHAVIOR = list(msg.Behavior.get_fields_and_field_types())


def _fill(message: Any, source: Any, names: list[str]) -> None:
    # Writing into a message's arrays skips the setters' element-by-element checks.
    for name in names:
        slot, value = getattr(message, name), getattr(source, name)
        if isinstance(slot, np.ndarray | list):
            slot[:] = value
        else:
            setattr(message, name, value)


def _plain(value: Any) -> Any:
    return value.tolist() if isinstance(value, np.ndarray) else value


def write_sample(sample: Sample, message: msg.RobotState) -> None:
    message.seq, message.mode, message.halt = sample.seq, sample.mode.name.lower(), sample.halt
    message.torque_limit, message.power_limit = float(sample.torque_limit), float(sample.power_limit)
    message.locked, message.unfit_for_skills = list(sample.locked), sample.unfit_for_skills
    message.unlocked_power_limit = float(sample.unlocked_power_limit)
    _fill(message, sample.state, [*_SENSORS, "tick"])


def read_sample(message: msg.RobotState) -> Sample | None:
    if (mode := Mode.__members__.get(message.mode.upper())) is None:
        return None
    state = RobotState(**{name: getattr(message, name).tolist() for name in _SENSORS}, tick=message.tick)
    return Sample(
        message.seq,
        mode,
        message.halt,
        state,
        torque_limit=message.torque_limit,
        power_limit=message.power_limit,
        locked=tuple(message.locked),
        unlocked_power_limit=message.unlocked_power_limit,
        unfit_for_skills=message.unfit_for_skills,
    )


def write_targets(targets: Targets, message: msg.JointTargets) -> None:
    _fill(message, targets, _TARGETS)


def read_targets(message: msg.JointTargets) -> Targets:
    return Targets(**{name: _plain(getattr(message, name)) for name in _TARGETS})


def policy_info(policy: Policy) -> msg.PolicyInfo:
    info = policy.info
    return msg.PolicyInfo(
        name=policy.path.name,
        sha256=policy.sha256,
        control_dt=info.control_dt,
        behaviors=[_behavior(behavior) for behavior in info.behaviors],
        robot=info.robot,
        description=info.model_dump_json(exclude={"training", "check"}),
    )


class _Description(pydantic.BaseModel):
    """The part of `PolicyInfo.description` that the supervisor needs."""

    robot: str
    robot_files: RobotFiles | None = None
    control_dt: float
    behaviors: list[Behavior]


def read_policy_summary(message: msg.PolicyInfo) -> PolicySummary:
    """A controller that sends no description has each behavior held to its tilt limit, as a gait is."""
    try:
        if message.description:
            return PolicySummary.of(_Description.model_validate_json(message.description))
        behaviors = [_as_gait(behavior) for behavior in message.behaviors]
        robot = message.robot or robots.DEFAULT
        return PolicySummary.of(_Description(robot=robot, control_dt=message.control_dt, behaviors=behaviors))
    except pydantic.ValidationError as error:
        problem = error.errors()[0]
        raise UserError(f"policy_info: {'.'.join(map(str, problem['loc']))}: {problem['msg']}") from None


def _behavior(behavior: Behavior) -> msg.Behavior:
    return msg.Behavior(**{name: getattr(behavior, name) for name in _BEHAVIOR})


def _as_gait(message: msg.Behavior) -> Behavior:
    return Behavior.model_validate(
        {name: _plain(getattr(message, name)) for name in _BEHAVIOR} | {"kind": "gait"}
    )


def set_xyz(vector: Any, values: Any) -> None:
    vector.x, vector.y, vector.z = map(float, values)


def set_wxyz(quaternion: Any, values: Any) -> None:
    quaternion.w, quaternion.x, quaternion.y, quaternion.z = map(float, values)
