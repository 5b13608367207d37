"""Simulator back ends. The task sees only `Physics`; a new engine implements that and nothing else."""

from typing import Protocol

import torch
from torch import Tensor

from bcamp_training.physics.model import Robots


class Physics(Protocol):
    """A batch of robots. States are float32, laid out as in `bcamp.kinematics`, on the task's device."""

    qpos: Tensor
    qvel: Tensor

    def set_state(self, qpos: Tensor, qvel: Tensor, changed: Tensor) -> None:
        """Take the rows where `changed` is true. The other rows equal the present state."""

    def step(self, targets: Tensor, ground_pos: Tensor, ground_quat: Tensor) -> None:
        """Advance one control step towards the joint targets, which arrive after each robot's delay.

        Each leg stands on a plane of its own (N x 4 x 3, N x 4 x 4), which is how terrain is made.
        A robot whose simulation diverges is left with a non-finite state.
        """


def create(engine: str, robots: Robots, device: torch.device) -> Physics:
    if engine == "fast":
        from bcamp_training.physics.fast.engine import FastPhysics

        return FastPhysics(robots, device)
    if engine == "mjbatch":
        from bcamp_training.physics.cpu import CpuPhysics

        return CpuPhysics(robots, device)
    from bcamp_training.physics.mjx import MjxPhysics

    return MjxPhysics(robots, device, "warp" if engine == "warp" else "jax")
