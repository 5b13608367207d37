import numpy as np
import pytest
import torch

from bcamp import kinematics, robots
from bcamp_training.policy.observations import Measurements
from bcamp_training.policy.station import SLACK, LegStation

UPRIGHT = torch.tensor([[-1.0, 0, 0]])  # the belly faces forward, along the trunk's -z
REAR_FEET = torch.tensor([[0.0, 0, 1, 1]])


def facing(yaw):
    return kinematics.turned(torch.tensor([[1.0, 0, -1, 0]]) / 2**0.5, torch.tensor([float(yaw)]), torch)


def march(watching):
    """How far a robot gets in 30 s that follows its command but for 5 cm/s, half of it unestimated."""
    legs = robots.load().legs
    station, command = LegStation(legs, True), torch.tensor([[0, 0, 0, 0.49]])
    state, joints, position = torch.zeros(1, sum(station.STATE_WIDTHS)), np.array([0, 2.3, -1.5] * 4), 0.0
    for step in range(1000):
        stance, swinging = (2, 3) if step // 6 % 2 else (3, 2)
        before = legs.feet(joints)[stance, 2]
        turn = (float(station.steer(command, state)[0, 0]) + 0.05) * 0.03 / 0.293 * (step > 0)
        joints[3 * stance + 1] += turn
        joints[3 * swinging + 1] += (2.3 - 3 * turn - joints[3 * swinging + 1]) / (6 - step % 6) * (step > 0)
        way = legs.feet(joints)[stance, 2] - before
        measured = Measurements(UPRIGHT, torch.zeros(1, 3), torch.tensor(joints).float()[None], None)
        estimate = torch.tensor([[0, 0, 0.025 - way / 0.03]]).float()
        state = station.track(state, torch.tensor([[watching]]), REAR_FEET, measured, facing(0), estimate)
        position += way
    return position


def test_a_drifting_hold_steps_back_though_its_estimate_is_biased():
    assert abs(march(watching=True)) < 2 * SLACK


def test_a_robot_that_is_not_watched_is_left_alone():
    assert march(watching=False) == pytest.approx(1.5, rel=0.03)


def test_a_hold_that_veers_turns_back_whatever_its_gyro_says():
    robot = robots.load()
    station, yaw, farthest = LegStation(robot.legs, True), 3.0, 0.0
    state, joints = torch.zeros(1, sum(station.STATE_WIDTHS)), torch.tensor(robot.stand_pose).float()[None]
    measured = Measurements(UPRIGHT, torch.full((1, 3), 0.05), joints, None)
    for step in range(500):
        yaw += (float(station.steer(torch.zeros(1, 4), state)[0, 2]) + 0.05) * 0.03
        state = station.track(
            state, torch.tensor([[step > 0]]), REAR_FEET, measured, facing(yaw), torch.zeros(1, 3)
        )
        farthest = max(farthest, abs(yaw - 3))
    assert SLACK < farthest < 1.5 * SLACK
