"""What the supervisor allows. The joint ranges and the motors' peak torque come from the description."""

from pathlib import Path

from pydantic import Field

from bcamp import robot
from bcamp.schema import Record, read_yaml, validate

SETTLE_S = 6.0  # for the policy to land, come down and stop, once it is asked to
SHUTDOWN_S = 12.0  # that, and the longest way to lie down


class Limits(Record):
    state_timeout_s: float = Field(default=0.08, ge=0.02, le=2)  # without a new, plausible state
    answer_timeout_s: float = Field(
        default=0.055, ge=0.01, le=2
    )  # from a state to the targets that answer it
    watchdog_timeout_s: float = Field(
        default=0.08, ge=0.03, le=2
    )  # without a sign of life from the motor loop

    max_kp: float = Field(default=150.0, gt=0, lt=1024)  # N m/rad
    max_kd: float = Field(default=8.0, gt=0, le=50)  # N m s/rad
    torque: float = Field(default=robot.TORQUE_LIMIT, gt=0, le=robot.TORQUE_LIMIT)  # N m
    peak_power: float = Field(default=3000.0, gt=0)  # W that the motors deliver together
    sustained_power: float = Field(default=1000.0, gt=0)  # W, averaged over about a second
    sustained_torque: float = Field(default=18.0, gt=0, le=robot.TORQUE_LIMIT)  # N m RMS for each motor
    heating_time_s: float = Field(default=20.0, ge=1, le=600)  # over which that RMS is taken
    temperature: float = Field(default=55.0, gt=5, le=80)  # degrees Celsius

    standing_tilt: float = Field(default=0.6, gt=0, le=1.5)  # rad, while no policy drives
    side_tilt: float = Field(default=0.7, gt=0, le=1.5)  # rad, in a pose
    way_down_s: float = Field(default=2.5, ge=0, le=10)  # for which a behavior's tilt limit outlasts it
    recover_s: float = Field(default=8.0, gt=0, le=30)  # to get up
    foot_contact: float = 20.0  # the reading above which a foot bears weight
    lifted_s: float = Field(default=0.4, gt=0)  # with weight on no foot, yet not falling


def read_limits(path: Path) -> Limits:
    """The defaults, with those that a YAML file names replaced."""
    return validate(Limits, read_yaml(path), path)
