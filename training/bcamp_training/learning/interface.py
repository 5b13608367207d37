"""What the learner needs from a robot and its task."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Protocol

from torch import Tensor

from bcamp_training.learning.symmetry import Mirror


@dataclass(frozen=True)
class Spaces:
    """Each vector's mirror, which also gives its size. `Mirror.signs([1] * n)` suits an asymmetric robot."""

    actor: Mirror
    critic: Mirror
    truth: Mirror  # may be empty: then nothing is estimated
    action: Mirror
    groups: tuple[str, ...]  # behaviors; each has its own exploration noise and advantage scale


class Observation(NamedTuple):
    actor: Tensor
    critic: Tensor  # may hold what only a simulator knows
    truth: Tensor  # what the estimator should make of `actor`
    group: Tensor


class Outcome(NamedTuple):
    reward: Tensor
    failed: Tensor  # the episode ends with nothing more to earn
    cut: Tensor  # the step says nothing about its action: a restart, a new order or a kick
    motion: Tensor  # features before and after, for the motion prior
    style_weight: Tensor  # what a style reward of 1 would add
    figures: dict[str, Tensor]  # one value for each robot, logged as a mean for each group


class Environment(Protocol):
    """Episodes restart by themselves, in the step after their last, which is `cut`."""

    spaces: Spaces
    observation: Observation
    # The objects whose attributes hold its state, if a CUDA graph may record `step`; else none.
    recordable: Sequence[object]

    def step(self, action: Tensor) -> Outcome: ...
