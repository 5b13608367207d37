"""What every physics engine shares: the layout of its ground truth, the command delay, motors and sensors."""

from abc import ABC, abstractmethod
from collections import deque
from typing import Any, NamedTuple

import numpy as np

from bcamp import robots
from bcamp.kinematics import ANGULAR_VEL, JOINT_POS, JOINT_VEL, QPOS_SIZE, QUAT_WXYZ, QVEL_SIZE
from bcamp.robots import Robot
from bcamp.sim.conditions import JOINTS, Conditions
from bcamp.sim.motors import Motors
from bcamp.sim.scenes import Ground
from bcamp.sim.sensors import SensorErrors, Sensors
from bcamp.sim.terrain import Terrain

DT = 0.002  # s

# A frame is the ground truth of one physics step. Its states are laid out as in `bcamp.kinematics`.
QPOS = slice(0, QPOS_SIZE)
QVEL = slice(QPOS.stop, QPOS.stop + QVEL_SIZE)
TORQUE = slice(QVEL.stop, QVEL.stop + JOINTS)  # N m
ACCEL = slice(TORQUE.stop, TORQUE.stop + 3)  # specific force in the trunk frame
FOOT_FORCE = slice(ACCEL.stop, ACCEL.stop + len(robots.LEGS))  # N
# The other columns count points of contact.
FOOT_CONTACTS = slice(FOOT_FORCE.stop, FOOT_FORCE.stop + len(robots.LEGS))
TRUNK_CONTACTS = FOOT_CONTACTS.stop  # of the trunk with the ground
GROUND_CONTACTS = TRUNK_CONTACTS + 1  # of any part with the ground
SELF_CONTACTS = GROUND_CONTACTS + 1  # of one part with another
FRAME_SIZE = SELF_CONTACTS + 1

Joints = Any  # a number or 12 of them


class _DelayedCommand(NamedTuple):
    due_step: int
    constant: np.ndarray
    kp: Joints
    kd: Joints


class Engine(ABC):
    """One robot, stepped by `DT`. `frame` is the latest ground truth; `qpos` and `qvel` are parts of it."""

    def __init__(
        self,
        conditions: Conditions | None = None,
        terrain: Ground | None = None,
        seed: int = 0,
        robot: Robot | None = None,
    ):
        self.robot = robot or robots.load()
        self.conditions, self.terrain = conditions or Conditions(), terrain or Terrain()
        self.frame = np.zeros(FRAME_SIZE)
        self.qpos, self.qvel = self.frame[QPOS], self.frame[QVEL]
        self._build()
        self.reset(seed=seed)

    def reset(
        self, qpos: np.ndarray | None = None, conditions: Conditions | None = None, seed: int = 0
    ) -> None:
        """At rest in `qpos`, or standing, with limp motors, under new conditions if they are given."""
        self.conditions = conditions or self.conditions
        self.conditions.check_robot(self.robot)
        self.steps = 0
        self._commands: deque[_DelayedCommand] = deque()
        self._motors = Motors(self.robot, self.conditions)
        self._sensor_errors = SensorErrors(self.conditions, seed)
        self._offsets = np.array(self.conditions.joint_offsets)
        self.frame[:] = 0
        self._reset(np.array(self.robot.standing_qpos if qpos is None else qpos, dtype=float))
        self._set_motors(np.zeros(JOINTS), 0.0, 0.0)

    @property
    def time(self) -> float:
        return self.steps * DT

    def drive(
        self, position: Joints, kp: Joints, kd: Joints, velocity: Joints = 0.0, torque: Joints = 0.0
    ) -> None:
        """After the delay, and until the next call, each motor gives torque + kp e + kd e'."""
        strength, due_step = self.conditions.motor_strength, self.steps + round(self.conditions.delay / DT)
        constant = (kp * (position - self._offsets) + (kd * velocity + torque)) * strength
        self._commands.append(_DelayedCommand(due_step, constant, kp * strength, kd * strength))

    def step(self, count: int = 1) -> np.ndarray:
        """Advances, and returns the `count` frames passed through."""
        frames = np.empty((count, FRAME_SIZE))
        commands, done = self._commands, 0
        while done < count:
            while commands and commands[0].due_step <= self.steps:
                command = commands.popleft()
                self._set_motors(command.constant, command.kp, command.kd)
            length = min(count - done, commands[0].due_step - self.steps) if commands else count - done
            self._advance(frames[done : done + length])
            self.steps += length
            done += length
        return frames

    def sense(self) -> Sensors:
        frame, qpos, qvel = self.frame, self.qpos, self.qvel
        exact = Sensors(
            orientation=qpos[QUAT_WXYZ],
            gyro=qvel[ANGULAR_VEL],
            accel=frame[ACCEL],
            joint_pos=qpos[JOINT_POS],
            joint_vel=qvel[JOINT_VEL],
            joint_torque=frame[TORQUE],
            foot_force=frame[FOOT_FORCE],
        )
        return self._sensor_errors.apply(exact, self.time, on_ground=bool(frame[GROUND_CONTACTS]))

    @abstractmethod
    def kick(self, velocity: Any, angular_velocity: Any = (0, 0, 0)) -> None:
        """A step in the trunk's velocity: linear in the world frame, angular in the trunk frame."""

    @abstractmethod
    def _build(self) -> None: ...

    @abstractmethod
    def _reset(self, qpos: np.ndarray) -> None:
        """Applies `conditions`, places the robot and fills `frame`."""

    @abstractmethod
    def _set_motors(self, constant: np.ndarray, kp: Joints, kd: Joints) -> None:
        """From now on the torque is constant - kp q - kd q', within `Motors.torque_range`."""

    @abstractmethod
    def _advance(self, frames: np.ndarray) -> None:
        """One step for each row of `frames`, which it fills. `frame` ends as the last of them."""
