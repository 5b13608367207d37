import torch
from bcamp_training.policy import station
from bcamp_training.policy.sequencer import RISE_STEPS, Cue

UPRIGHT = torch.tensor([[-1.0, 0, 0]])  # the belly faces forward


def drift(operator_speed=0.0, pose_step=RISE_STEPS):
    """How far a robot gets in 30 s that follows its command but for 5 cm/s forward."""
    cue = Cue(*[torch.tensor([float(pose_step)])] * len(Cue._fields))
    command, state, position = torch.tensor([[operator_speed, 0, 0, 0.49]]), torch.zeros(1, 2), 0.0
    for _ in range(1000):
        speed = float(station.steer(command, state)[0, 0]) + 0.05
        state = station.track(state, command, cue, UPRIGHT, torch.tensor([[0, 0, -speed]]))
        position += speed * 0.03
    return position


def test_a_drifting_pose_steps_back():
    assert abs(drift()) < station.SLACK + 0.01


def test_the_operator_and_other_behaviors_are_left_alone():
    assert round(drift(operator_speed=0.1), 3) == 4.5
    assert round(drift(pose_step=0), 3) == 1.5
