"""What a real A1 did, from its sensors alone. No policy's own estimator is believed."""

import numpy as np

from bcamp import kinematics, metrics, robot
from bcamp.bags.cdr import Columns
from bcamp.bags.steps import answers, driven_steps
from bcamp.safety.limits import Limits

FOOT_CONTACT = Limits().foot_contact
MAX_FLIGHT_S = 1.2  # longer without ground is being carried
COMMAND_DELAY_S = 0.004  # assumed, from a state to the motors' answer
_PARTS = 8  # of a control period, in which the motor law is evaluated
_STEP_S = 1e-4  # of the difference that gives a foot's speed


def standing_height(quat_wxyz: np.ndarray, joint_pos: np.ndarray) -> np.ndarray:
    """Of the trunk, if the robot's lowest point is on level ground."""
    depth = np.einsum("tplk,tk->tpl", kinematics.leg_points(joint_pos), kinematics.gravity(quat_wxyz))
    return np.maximum(depth.max((1, 2)) + robot.FOOT_RADIUS, robot.TRUNK_SIZE[2] / 2)


def leg_odometry(state: Columns) -> np.ndarray:
    """The trunk's velocity in the world frame if the loaded feet roll without slipping; NaN with none."""
    angles, speeds, gyro = (state[key].astype(float) for key in ("joint_pos", "joint_vel", "gyro"))
    feet = kinematics.leg_points(angles)[:, 2]
    moving = (kinematics.leg_points(angles + _STEP_S * speeds)[:, 2] - feet) / _STEP_S
    hip, pitching = angles[:, ::3], speeds[:, 1::3] + speeds[:, 2::3]
    rolling = gyro[:, None] + np.stack([speeds[:, ::3], np.cos(hip) * pitching, np.sin(hip) * pitching], -1)
    radius = -robot.FOOT_RADIUS * kinematics.gravity(state["quat_wxyz"])[:, None]
    by_leg = np.cross(rolling, radius) - moving - np.cross(gyro[:, None], feet)
    load = np.maximum(state["foot_force"] - FOOT_CONTACT, 0)
    with np.errstate(invalid="ignore"):
        velocity = np.einsum("tl,tlk->tk", load, by_leg) / load.sum(1, keepdims=True)
    return np.einsum("tij,tj->ti", kinematics.rotation(state["quat_wxyz"]), velocity)


def flights(time: np.ndarray, state: Columns) -> np.ndarray:
    """(first, last + 1) of each stretch with no load on a foot, over which the robot falls freely."""
    runs = metrics.spans(state["foot_force"].max(1) <= FOOT_CONTACT)
    runs = runs[(runs[:, 0] > 0) & (runs[:, 1] < len(time)) & (metrics.durations(time, runs) < MAX_FLIGHT_S)]
    support = -(state["accel"] * kinematics.gravity(state["quat_wxyz"])).sum(1)
    falling = np.concatenate([[0], np.cumsum(support < 0.6 * robot.GRAVITY)])
    return runs[2 * (falling[runs[:, 1]] - falling[runs[:, 0]]) >= runs[:, 1] - runs[:, 0]]


def trunk(time: np.ndarray, state: Columns) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Height, world-frame velocity, and where the robot is in the air."""
    height, velocity = standing_height(state["quat_wxyz"], state["joint_pos"]), leg_odometry(state)
    airborne, runs = np.zeros(len(time), bool), flights(time, state)
    for first, end in runs.tolist():
        airborne[first:end] = True
    velocity[np.isnan(velocity[:, 0]) & ~airborne] = 0  # lying, or carried
    for column in (height, *velocity.T):
        column[airborne] = np.interp(time[airborne], time[~airborne], column[~airborne])
    # One parabola joins the last sample on the ground to the next.
    before, after = (np.repeat(time[edge], runs[:, 1] - runs[:, 0]) for edge in (runs[:, 0] - 1, runs[:, 1]))
    height[airborne] += robot.GRAVITY / 2 * (time[airborne] - before) * (after - time[airborne])
    return height, velocity, airborne


def effort(time: np.ndarray, state: Columns, targets: Columns | None) -> tuple[np.ndarray, ...]:
    """Mean power, and each motor's mean square and peak torque, from each sample to the next.

    A state is sampled just before new targets arrive, when the torque has died down: for a jerky policy
    the samples show a sixth of the true power. So where the targets are known, the motor law is run along
    a cubic through the two samples.
    """
    power = metrics.positive_power(state["torque"], state["joint_vel"])
    square, peak = state["torque"] ** 2, np.abs(state["torque"])
    if targets is None:
        return power, square, peak
    answer = answers(state, targets)
    steps = 1 + np.flatnonzero(driven_steps(state, answer)[1:] & (answer[:-2] >= 0))
    for rows in np.array_split(steps, 1 + len(steps) // 2000):  # pieces that stay in the cache
        period = np.maximum(time[rows + 1] - time[rows], 1e-3).astype(np.float32)[:, None]
        start, rise = state["joint_pos"][rows], state["joint_pos"][rows + 1] - state["joint_pos"][rows]
        first, last = state["joint_vel"][rows] * period, state["joint_vel"][rows + 1] * period
        bend, twist = 3 * rise - 2 * first - last, first + last - 2 * rise
        kp, kd = targets["kp"][answer[rows]], targets["kd"][answer[rows]]
        old, new = targets["positions"][answer[rows - 1]], targets["positions"][answer[rows]]
        power[rows] = square[rows] = 0
        for part in range(_PARTS):
            share = (part + 0.5) / _PARTS
            angle = start + share * (first + share * (bend + share * twist))
            speed = (first + share * (2 * bend + 3 * share * twist)) / period
            target = old + (new - old) * np.clip(part + 1 - _PARTS * COMMAND_DELAY_S / period, 0, 1)
            torque = np.clip(kp * (target - angle) - kd * speed, -robot.TORQUE_LIMIT, robot.TORQUE_LIMIT)
            power[rows] += metrics.positive_power(torque, speed) / _PARTS
            square[rows] += torque**2 / _PARTS
            peak[rows] = np.maximum(peak[rows], np.abs(torque))
    return power, square, peak
