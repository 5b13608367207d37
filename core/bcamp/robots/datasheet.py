"""A robot's `robot.yaml`: what a URDF cannot say."""

from typing import Literal

from pydantic import Field, PositiveFloat

from bcamp.schema import Record

LegPose = tuple[float, float, float]  # hip, thigh and calf of a left leg, rad; the right legs mirror it


class Motor(Record):
    """Driving torque falls along a line that reaches zero at the URDF's speed limit."""

    back_emf: float = Field(gt=0)  # the slope of that line, N m for each rad/s
    rotor_inertia: float = Field(ge=0, le=1)  # kg m^2, as seen through the gear
    sustained_torque: float | None = Field(default=None, gt=0)  # N m RMS, if not that of `Heat`


class Motors(Record):
    hip: Motor
    thigh: Motor
    calf: Motor


class Poses(Record):
    stand: LegPose
    fold: LegPose  # on the belly, ready to push up
    rest: LegPose  # on the belly, switched off


class Power(Record):
    """The maker's own guard, on the sum over all joints of |torque x speed|."""

    guard_w: float = Field(gt=0)
    guard_s: float = Field(ge=0)  # for how long that sum may be higher


class Heat(Record):
    shutdown_c: float = Field(gt=0)  # the temperature at which a motor switches itself off
    sustained_torque: float = Field(gt=0)  # N m RMS that a motor can give for good


class RevisedTrunk(Record):
    """How the maker's other figures for the trunk differ from the URDF's. Evaluation tries both."""

    extra_mass: float = Field(default=0, ge=0)  # kg
    centre_shift: tuple[float, float, float] = (0, 0, 0)  # m, of the centre of mass
    inertia_factors: tuple[PositiveFloat, PositiveFloat, PositiveFloat] = (1, 1, 1)  # about x, y and z


class Datasheet(Record):
    format: Literal[1] = 1
    motors: Motors
    poses: Poses
    knee_stop: float | None = None  # rad; where a folded knee comes to rest, if that is past its range
    power: Power
    heat: Heat
    protocol: str  # the name of an adapter in `bcamp.wire`
    revised_trunk: RevisedTrunk = RevisedTrunk()
