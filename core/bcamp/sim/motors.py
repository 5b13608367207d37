"""How much torque a motor can give at its speed."""

import numpy as np

from bcamp.robots import Robot
from bcamp.sim.conditions import Conditions

DEEPEST_SAG = 0.5  # share of its voltage that a battery keeps under any load
NARROWEST_FALL = 1e-9  # rad/s, for a motor that keeps its full torque up to its speed limit


class Motors:
    """Driving torque is full up to some speed, and then falls in a line to nothing at the speed limit."""

    def __init__(self, robot: Robot, conditions: Conditions) -> None:
        self._conditions, self._speed_limit = conditions, robot.speed_limit
        self.peak_torque = robot.torque_limit * conditions.motor_strength
        if conditions.full_torque_speed is None:
            falling_span = robot.torque_limit / robot.back_emf
        else:
            full_torque_speed = conditions.full_torque_speed * (robot.speed_limit / robot.speed_limit.min())
            falling_span = np.maximum(robot.speed_limit - full_torque_speed, NARROWEST_FALL)
        self._slope = self.peak_torque / falling_span
        lowest_voltage = conditions.battery * (DEEPEST_SAG if conditions.battery_sag else 1)
        self.always_strong_below = float((robot.speed_limit - falling_span).min()) * lowest_voltage  # rad/s

    def torque_range(self, joint_vel: np.ndarray, last_torque: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The least and the most that each motor can give now. Braking is never weakened."""
        voltage, sag, peak = self._conditions.battery, self._conditions.battery_sag, self.peak_torque
        if sag:
            kilowatts = np.maximum(last_torque * joint_vel, 0).sum() / 1000
            voltage *= max(1 - sag * kilowatts, DEEPEST_SAG)
        headroom = self._speed_limit - np.abs(joint_vel) / voltage
        driving = np.minimum(np.maximum(headroom * self._slope, 0), peak)
        return np.where(joint_vel < 0, -driving, -peak), np.where(joint_vel > 0, driving, peak)
