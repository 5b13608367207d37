"""How one robot and its floor differ from the description. The defaults are the nominal conditions."""

from typing import Annotated, Literal

from pydantic import Field

from bcamp.errors import UserError
from bcamp.robots import JOINT_NAMES, Robot
from bcamp.schema import Record

JOINTS = len(JOINT_NAMES)
HEAVIEST_PAYLOAD = 30.0  # kg

Small = Annotated[float, Field(ge=-0.5, le=0.5)]
SmallPerJoint = Annotated[tuple[Small, ...], Field(min_length=JOINTS, max_length=JOINTS)]


class Conditions(Record):
    format: Literal[1] = 1
    model: str | None = None  # the robot that was measured, if the figures hold for no other
    friction: float = Field(default=0.8, gt=0, le=3)
    payload: float = Field(default=0.0, ge=0, le=HEAVIEST_PAYLOAD)  # kg, on the trunk's back
    revised_trunk: bool = False  # the maker's other masses, from the robot's description
    delay: float = Field(default=0.006, ge=0, le=0.1)  # s from a command to the motors
    motor_strength: float = Field(default=1.0, gt=0, le=2)  # true torque over the torque asked for
    joint_friction: float = Field(default=0.2, ge=0, le=3)  # N m
    joint_offsets: SmallPerJoint = (0.0,) * JOINTS  # rad by which each encoder reads high
    # Driving torque falls linearly from this speed to nothing at the speed limit; 0 is a plain DC motor.
    # It is that of the slowest joint, and the others' lie in proportion to their speed limits.
    # Without it, each motor follows the line in the robot's description.
    full_torque_speed: float | None = Field(default=None, ge=0, le=100)  # rad/s
    battery: float = Field(default=1.0, ge=0.5, le=1.2)  # share of the full voltage; it scales both speeds
    battery_sag: float = Field(default=0.0, ge=0, le=1)  # share of that voltage lost per kW delivered
    gyro_bias: tuple[Small, Small, Small] = (0.0, 0.0, 0.0)  # rad/s
    tilt_bias: tuple[Small, Small] = (0.0, 0.0)  # rad of roll and pitch
    flight_drift: tuple[Small, Small] = (0.0, 0.0)  # rad/s of roll and pitch error gathered off the ground
    noise: float = Field(default=1.0, ge=0, le=10)  # times `sensors.NOISE`

    def check_robot(self, robot: Robot) -> None:
        if self.model is not None and self.model.strip().lower() != robot.name.lower():
            raise UserError(
                f"the robot file describes the robot {self.model!r}, not {robot.name!r}; "
                "choose that one with --model, or change the file's `model`"
            )
