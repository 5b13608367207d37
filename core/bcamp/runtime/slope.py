"""The slope of the ground, from where the feet are and which way is down."""

import math
from collections import deque

import numpy as np

from bcamp import kinematics
from bcamp.robots import Robot
from bcamp.safety.state import RobotState

WINDOW_S = 0.5  # about a stride, over which the lifting of each foot evens out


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
        """In rad. It needs no foot sensor: a trot lifts a whole diagonal, whose direction stays the same.

        Feet that lie in no plane, as among blocks, count as the slope from one diagonal to the other.
        """
        if not self._states:
            return 0.0
        to_world = kinematics.rotation(np.array([state.quat_wxyz for state in self._states]))
        feet_trunk = self._legs.feet(np.array([state.joint_pos for state in self._states]))
        front_right, front_left, rear_right, rear_left = np.einsum("nij,nlj->lni", to_world, feet_trunk)
        x, y, z = np.cross(front_right - rear_left, front_left - rear_right).mean(axis=0)
        *_, twist = (front_right + rear_left - front_left - rear_right).mean(axis=0) / 2
        diagonal = np.linalg.norm(front_right - rear_left, axis=-1).mean()
        return max(math.atan2(math.hypot(x, y), z), math.atan2(abs(twist), diagonal))
