"""The ground truth of a simulation, and the questions that trials ask of it."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from bcamp import kinematics, metrics
from bcamp.behaviors.behavior import FORWARD
from bcamp.kinematics import ANGULAR_VEL, HEIGHT, JOINT_POS, JOINT_VEL, LINEAR_VEL, POSITION, QUAT_WXYZ
from bcamp.robots import Robot
from bcamp.sim import engine

X, Y, Z = range(3)
HORIZONTAL = slice(X, Z)
LEVEL_TILT = 0.5  # rad; a 15 degree slope is 0.26


class States:
    """One frame of an engine, or an array of them. Each answer has the same leading dimension."""

    def __init__(self, frames: np.ndarray, robot: Robot) -> None:
        self.frames, self.robot = frames, robot
        self.qpos, self.qvel = frames[..., engine.QPOS], frames[..., engine.QVEL]
        self.position, self.quat_wxyz = self.qpos[..., POSITION], self.qpos[..., QUAT_WXYZ]
        self.x, self.height = self.qpos[..., X], self.qpos[..., HEIGHT]
        self.joint_pos, self.joint_vel = self.qpos[..., JOINT_POS], self.qvel[..., JOINT_VEL]
        self.torque = frames[..., engine.TORQUE]

    def __getitem__(self, which: int | slice | np.ndarray) -> "States":
        return States(self.frames[which], self.robot)

    @cached_property
    def velocity(self) -> np.ndarray:
        """As a command gives it: forward speed, leftward speed and yaw rate."""
        return metrics.heading_velocity(
            self.quat_wxyz, self.qvel[..., LINEAR_VEL], self.qvel[..., ANGULAR_VEL]
        )

    @property
    def heading(self) -> np.ndarray:
        return metrics.heading(self.quat_wxyz)

    @cached_property
    def feet(self) -> np.ndarray:
        """The lowest point of each foot in the world frame, (..., 4 legs, xyz)."""
        turned = self.robot.legs.feet(self.joint_pos) @ kinematics.rotation(self.quat_wxyz).swapaxes(-1, -2)
        return turned + self.position[..., None, :] - (0, 0, self.robot.foot_radius)

    @property
    def foot_down(self) -> np.ndarray:
        return self.frames[..., engine.FOOT_CONTACTS] > 0

    @property
    def airborne(self) -> np.ndarray:
        return self.frames[..., engine.GROUND_CONTACTS] == 0

    @property
    def limb_down(self) -> np.ndarray:
        """Where anything but a foot is on the ground."""
        return self.frames[..., engine.GROUND_CONTACTS] > self.frames[..., engine.FOOT_CONTACTS].sum(-1)

    @property
    def trunk_down(self) -> np.ndarray:
        return self.frames[..., engine.TRUNK_CONTACTS] > 0

    @property
    def self_collision(self) -> np.ndarray:
        return self.frames[..., engine.SELF_CONTACTS] > 0

    @property
    def level(self) -> np.ndarray:
        return metrics.tilt(self.quat_wxyz) < LEVEL_TILT


class Trace(States):
    """A stretch of an episode, with a frame for each physics step.

    For each control step it also has the state that the policy saw, and its targets and its estimate.
    """

    def __init__(self, frames: np.ndarray, seen: States, targets: np.ndarray, estimates: np.ndarray) -> None:
        super().__init__(frames, seen.robot)
        self.seen, self.targets, self.estimates = seen, targets, estimates

    @staticmethod
    def join(traces: Sequence["Trace"]) -> "Trace":
        parts = [(trace.frames, trace.seen.frames, trace.targets, trace.estimates) for trace in traces]
        frames, seen, targets, estimates = map(np.concatenate, zip(*parts, strict=True))
        return Trace(frames, States(seen, traces[0].robot), targets, estimates)

    @property
    def time(self) -> np.ndarray:
        return (1 + np.arange(len(self.frames))) * engine.DT

    @property
    def speed(self) -> float:
        """The mean forward speed."""
        return float(self.velocity[:, FORWARD].mean())

    def distance_from(self, position: np.ndarray) -> float:
        """The farthest that the trunk got from there, horizontally."""
        return float(np.linalg.norm((self.position - position)[:, HORIZONTAL], axis=1).max())

    @property
    def travel(self) -> float:
        return self.distance_from(self.position[0])

    @property
    def power(self) -> np.ndarray:
        """The sum of |torque x speed| over the joints, which is what the maker's guard watches."""
        return np.abs(self.torque * self.joint_vel).sum(1)

    @property
    def held_power(self) -> float:
        """The highest power that lasts for as long as that guard takes to trip."""
        steps = max(round(self.robot.datasheet.power.guard_s / engine.DT), 1)
        return float(sliding_window_view(self.power, steps).min(1).max())

    @cached_property
    def jumps(self) -> list[metrics.Jump]:
        return metrics.jumps(self.time, self.height, self.airborne)


def time_reached(mask: np.ndarray) -> float | None:
    """The time from which `mask` holds to the end, or None if it does not hold at the end."""
    if not mask[-1]:
        return None
    first, _ = metrics.spans(mask)[-1]
    return float(first * engine.DT)


def wrapped(angle: np.ndarray) -> np.ndarray:
    """The same angle between -pi and pi."""
    return (angle + np.pi) % (2 * np.pi) - np.pi
