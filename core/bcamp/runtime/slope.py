"""The slope of the ground, from where the feet are and which way is down."""

import math
from collections import deque

import numpy as np

from bcamp import kinematics
from bcamp.robots import Robot
from bcamp.safety.state import RobotState

WINDOW_S = 0.5  # about a stride
STANCE_SHARE = 0.25  # of that time, for which each foot is sure to be on the ground


class Slope:
    """Give it the states of a robot on four legs. They are only kept, so a step costs nothing."""

    def __init__(self, robot: Robot, control_dt: float) -> None:
        self._legs = robot.legs
        self._states: deque[RobotState] = deque(maxlen=math.ceil(WINDOW_S * robot.scale.time / control_dt))

    def observe(self, state: RobotState) -> None:
        self._states.append(state)

    def forget(self) -> None:
        self._states.clear()

    def angle(self) -> float:
        """In rad. It needs no foot sensor: each foot is taken where it has lately been farthest down.

        Feet that lie in no plane, as among blocks, count as the slope from one diagonal to the other.
        """
        if not self._states:
            return 0.0
        to_world = kinematics.rotation(np.array([state.quat_wxyz for state in self._states]))
        feet_trunk = self._legs.feet(np.array([state.joint_pos for state in self._states]))
        # By the heading, or feet from before and after a turn would not fit together.
        feet = kinematics.to_heading(to_world, np.einsum("nij,nlj->lni", to_world, feet_trunk))
        lowest = feet[..., 2].argsort(axis=1)[:, : math.ceil(STANCE_SHARE * len(self._states)), None]
        front_right, front_left, rear_right, rear_left = np.take_along_axis(feet, lowest, axis=1).mean(axis=1)
        x, y, z = np.cross(front_right - rear_left, front_left - rear_right)
        *_, twist = (front_right + rear_left - front_left - rear_right) / 2
        diagonal = np.linalg.norm(front_right - rear_left)
        return max(math.atan2(math.hypot(x, y), z), math.atan2(abs(twist), diagonal))
