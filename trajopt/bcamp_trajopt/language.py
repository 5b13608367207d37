"""The records in which a motion is described."""

from typing import Literal

from bcamp.schema import Record

Leg = Literal["FR", "FL", "RR", "RL"]
Angles = tuple[float, float, float]


class Phase(Record):
    duration: float
    contact: tuple[Leg, ...]
    apex: float | None = None


class Gait(Record):
    frequency: float
    duty: float
    touchdown: dict[Leg, float]


class Pose(Record):
    time: float = 0
    height: float | None = None
    pitch: float | None = None
    roll: float | None = None
    yaw: float | None = None
    front: Angles | None = None
    rear: Angles | None = None
    exact: bool = False
    steady: bool = False


class Motion(Record):
    name: str
    weight: float = 1
    cyclic: bool = False
    velocity: Angles = (0, 0, 0)
    height: float | None = None
    phases: tuple[Phase, ...] = ()
    gait: Gait | None = None
    poses: tuple[Pose, ...] = ()
    lift: float | None = None
    friction: float = 0.6
    dt: float = 0.015
