"""One robot's dimensions and limits."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from bcamp import kinematics
from bcamp.robots.datasheet import Datasheet, LegPose
from bcamp.robots.scale import Scale

LEGS = ("FR", "FL", "RR", "RL")  # the order of the motors on the wire
LEG_PARTS = ("hip", "thigh", "calf")
JOINT_NAMES = tuple(f"{leg}_{part}_joint" for leg in LEGS for part in LEG_PARTS)


def all_legs(left_leg: LegPose) -> np.ndarray:
    """Twelve joint angles from those of one left leg."""
    hip, thigh, calf = left_leg
    return np.array([0.0 - hip, thigh, calf, hip, thigh, calf] * 2)


@dataclass(frozen=True)
class Robot:
    """A trunk and four legs of three hinges. Arrays of 12 are in the order of `JOINT_NAMES`. Units are SI."""

    name: str
    urdf: str = field(repr=False)  # the file's text
    datasheet: Datasheet = field(repr=False)

    # These follow from the URDF.
    joint_lower: np.ndarray = field(compare=False, repr=False)
    joint_upper: np.ndarray = field(compare=False, repr=False)
    torque_limit: np.ndarray = field(compare=False, repr=False)  # of each joint
    # of each joint; its motor gives no driving torque there.
    speed_limit: np.ndarray = field(compare=False, repr=False)
    mass: float = field(compare=False, repr=False)
    legs: kinematics.Legs = field(compare=False, repr=False)
    foot_radius: float = field(compare=False, repr=False)
    shoulder_radius: float = field(compare=False, repr=False)
    trunk_size: np.ndarray = field(compare=False, repr=False)  # length, width and height of its box
    # From the default robot, for which the code's own lengths are written.
    scale: Scale = field(compare=False, repr=False)

    @cached_property
    def back_emf(self) -> np.ndarray:
        return np.array([motor.back_emf for _, motor in self.datasheet.motors] * len(LEGS))

    @cached_property
    def rotor_inertia(self) -> np.ndarray:
        return np.array([motor.rotor_inertia for _, motor in self.datasheet.motors] * len(LEGS))

    @cached_property
    def sustained_torque(self) -> np.ndarray:
        """N m RMS that each motor can give for good."""
        usual = self.datasheet.heat.sustained_torque
        return np.array([motor.sustained_torque or usual for _, motor in self.datasheet.motors] * len(LEGS))

    @cached_property
    def lower_stop(self) -> np.ndarray:
        """Where each joint is stopped. Commands keep to `joint_lower`, but a limp knee may fold further."""
        if self.datasheet.knee_stop is None:
            return self.joint_lower
        return np.minimum(self.joint_lower, [np.inf, np.inf, self.datasheet.knee_stop] * len(LEGS))

    @cached_property
    def stand_pose(self) -> np.ndarray:
        return all_legs(self.datasheet.poses.stand)

    @cached_property
    def fold_pose(self) -> np.ndarray:
        return all_legs(self.datasheet.poses.fold)

    @cached_property
    def rest_pose(self) -> np.ndarray:
        return all_legs(self.datasheet.poses.rest)

    @cached_property
    def stand_height(self) -> float:
        """Of the trunk's origin above the ground, in `stand_pose`."""
        return float(self.foot_radius - self.legs.feet(self.stand_pose)[:, 2].mean())

    @property
    def standing_qpos(self) -> np.ndarray:
        return np.concatenate([[0, 0, self.stand_height, 1, 0, 0, 0], self.stand_pose])

    def scale_from(self, other: "Robot") -> Scale:
        """What turns a figure for `other` into one for this robot."""
        return Scale(self.legs.length / other.legs.length, self.mass / other.mass)

    def is_same_model(self, other: "Robot") -> bool:
        """Whether a policy for one may drive the other.

        Masses and limits may be revised; the skeleton not.
        """
        same_skeleton = all(map(np.allclose, self.legs, other.legs))
        return self.name == other.name and same_skeleton
