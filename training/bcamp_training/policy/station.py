"""Keeps a pose in its place, as an operator would: by asking for a few steps back when it has drifted.

Balancing on two feet takes a small step now and then, and those add up. This only changes the command, within
what the policy was trained to follow, so training does not need it.
"""

import torch
from torch import Tensor

from bcamp_training.physics.model import CONTROL_DT
from bcamp_training.policy.sequencer import RISE_STEPS, Cue

STATE_SIZE = 2  # the distance drifted forward, and the speed being asked for to undo it
SLACK = 0.08  # m
RETURN_SPEED = 0.15  # m/s


def steer(command: Tensor, state: Tensor) -> Tensor:
    return command + torch.nn.functional.pad(state[:, 1:], (0, 3))


def track(state: Tensor, command: Tensor, cue: Cue, gravity: Tensor, velocity_trunk: Tensor) -> Tensor:
    """`command` is the operator's own. Any velocity in it ends the watch."""
    forward = gravity[:, :1] * velocity_trunk[:, 2:] - gravity[:, 2:] * velocity_trunk[:, :1]
    drift, speed = state[:, :1] + forward * CONTROL_DT, state[:, 1:]
    due = (drift.abs() > SLACK) | (drift * speed < 0)
    watching = (cue.pose_step[:, None] == RISE_STEPS) & (command[:, :3].abs().sum(1, keepdim=True) == 0)
    return torch.cat([drift, -RETURN_SPEED * drift.sign() * due], 1) * watching
