"""What the supervisor allows, and the file in which an owner changes that."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pydantic import Field

from bcamp.errors import UserError
from bcamp.robots import Robot
from bcamp.schema import Record, read_yaml, validate

FORMAT = 2  # a file that names no format is of format 1

SETTLE_S = 6.0  # for the policy to land, come down and stop, once it is asked to
COMING_TO_REST_S = 3.0  # after the end of a skill that is too long for that
SHUTDOWN_S = 12.0  # SETTLE_S, and the longest way to lie down

# The highest gains, for the default robot: far above any walking policy's, and far below the wire's range.
MAX_KP, MAX_KD = 150.0, 8.0
SHUTDOWN_MARGIN_C = 5.0  # below the temperature at which a motor switches itself off
# Times the maker's guard. A simulated robot has no battery to protect. An unlocked skill gets the same, since
# that is what it was evaluated with, and a flip that is starved of power lands on its back.
SIMULATED_POWER_FACTOR = 3.0


class Limits(Record):
    """A limit that is left as None follows from the robot's description."""

    state_timeout_s: float = Field(default=0.15, ge=0.02, le=2)  # for a pause of the link, either way
    answer_timeout_s: float = Field(default=0.15, ge=0.01, le=2)  # from a state to the targets that answer it
    watchdog_timeout_s: float = Field(default=0.15, ge=0.03, le=2)  # for a pause of the motor loop

    max_kp: float | None = Field(default=None, gt=0, lt=1024)  # N m/rad
    max_kd: float | None = Field(default=None, gt=0, le=50)  # N m s/rad
    torque: float | None = Field(default=None, gt=0)  # N m
    peak_power: float | None = Field(default=None, gt=0)  # W, the sum over all joints of |torque x speed|
    sustained_power: float | None = Field(default=None, gt=0)  # W delivered, averaged over about a second
    sustained_torque: float | None = Field(default=None, gt=0)  # N m RMS for each motor
    heating_time_s: float = Field(default=20.0, ge=1, le=600)  # over which that RMS is taken
    temperature: float | None = Field(default=None, gt=5, le=80)  # degrees Celsius

    standing_tilt: float = Field(default=0.6, gt=0, le=1.5)  # rad, while no policy drives
    hold_margin: float = Field(default=0.7, gt=0, le=1.5)  # rad, the most by which a hold may leave its path
    way_down_s: float = Field(default=2.5, ge=0, le=10)  # for a controller that reports no progress
    recover_s: float = Field(default=8.0, gt=0, le=30)  # to get up
    lifted_s: float = Field(default=0.4, gt=0)  # with no weight on the legs, yet not falling


@dataclass(frozen=True)
class MotorLimits:
    """The limits that depend on the robot, worked out for one. Lists have one value for each joint."""

    joint_lower: list[float]
    joint_upper: list[float]
    max_kp: float
    max_kd: float
    torque: list[float]
    peak_power: float
    unlocked_power: float  # in place of that, while an unlocked skill is under way
    sustained_power: float
    sustained_torque: list[float]
    heating_time_s: float
    temperature: float

    @classmethod
    def of(cls, robot: Robot, limits: Limits, simulated: bool = False) -> "MotorLimits":
        guard_w, heat = robot.datasheet.power.guard_w, robot.datasheet.heat
        unlocked_power = limits.peak_power or guard_w * SIMULATED_POWER_FACTOR
        if limits.sustained_power and limits.sustained_power < guard_w:  # it could bind within one take-off
            unlocked_power = min(unlocked_power, limits.sustained_power)
        return cls(
            joint_lower=robot.joint_lower.tolist(),
            joint_upper=robot.joint_upper.tolist(),
            max_kp=limits.max_kp or MAX_KP * robot.scale.torque,
            max_kd=limits.max_kd or MAX_KD * robot.scale.torque * robot.scale.time,
            torque=[min(peak, limits.torque or peak) for peak in robot.torque_limit.tolist()],
            peak_power=limits.peak_power or guard_w * (SIMULATED_POWER_FACTOR if simulated else 1),
            unlocked_power=unlocked_power,
            sustained_power=limits.sustained_power or guard_w,
            sustained_torque=[limits.sustained_torque or each for each in robot.sustained_torque.tolist()],
            heating_time_s=limits.heating_time_s,
            temperature=limits.temperature or heat.shutdown_c - SHUTDOWN_MARGIN_C,
        )


def read_limits(path: Path, robot: Robot | None = None) -> Limits:
    """The defaults, with those that a YAML file names replaced. They are checked against `robot`."""
    keys = read_yaml(path)
    version = keys.pop("format", 1)
    if version not in range(1, FORMAT + 1):
        raise UserError(f"{path}: this bcamp reads limits of format 1 to {FORMAT}, not {version}; upgrade it")
    limits = validate(Limits, _from_format_1(keys, path) if version == 1 else keys, path)
    for name in ("torque", "sustained_torque"):
        if robot and (getattr(limits, name) or 0) > (peak := robot.torque_limit.max()):
            raise UserError(f"{path}: {name} is above the motors' peak of {peak:g} N m")
    return limits


class _RetiredKeys(Record):
    """The keys of format 1 that format 2 does not have."""

    foot_contact: float | None = None  # a threshold for the foot sensors, on which no guard relies any more
    side_tilt: float | None = None  # became `hold_margin`, which holds in every direction


def _from_format_1(keys: dict[str, Any], path: Path) -> dict[str, Any]:
    retired = validate(
        _RetiredKeys, {key: keys[key] for key in _RetiredKeys.model_fields if key in keys}, path
    )
    renamed = {} if retired.side_tilt is None else {"hold_margin": retired.side_tilt}
    return renamed | {key: value for key, value in keys.items() if key not in _RetiredKeys.model_fields}
