"""Generalised advantage estimation."""

import torch
from torch import Tensor

from bcamp_training.learning import ranks


def advantages(
    reward: Tensor, failed: Tensor, cut: Tensor, value: Tensor, discount: float, decay: float
) -> Tensor:
    """All are steps x robots; `value` has one step more.

    A cut step has no advantage and passes none back, so the step before it rests on the critic's value:
    that is the bootstrap at a time-out.
    """
    carry, kept = discount * (~failed).float(), (~cut).float()
    result = (reward + carry * value[1:] - value[:-1]) * kept
    carry = carry * decay * kept
    for t in reversed(range(len(result) - 1)):
        result[t] += carry[t] * result[t + 1]
    return result


def normalise(advantage: Tensor, members: Tensor) -> Tensor:
    """Zero mean and unit spread within each group, over all ranks. `members` is samples x groups, 0 or 1."""
    count, total, squares = ranks.mean(
        torch.stack([torch.ones_like(advantage), advantage, advantage**2]) @ members
    )
    mean = total / count.clamp(min=1e-3)
    spread = (squares / count.clamp(min=1e-3) - mean**2).clamp(min=0).sqrt() + 1e-6
    return advantage * (members @ (1 / spread)) - members @ (mean / spread)
