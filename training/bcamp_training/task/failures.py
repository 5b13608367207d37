"""Counts where in each behavior the robots fail, so that episodes can start shortly before those places."""

import torch
from torch import Tensor

from bcamp_training.policy.timeline import Timeline

LOOK_AHEAD = 24  # stages; the cause of a fall lies up to so long before it
MEMORY_STEPS = 200  # control steps of the whole batch
LEAST_RISK = 0.02  # so that what goes well is still practised
FEW_VISITS = 10.0  # a stage with fewer counts as mostly safe


class FailureMap:
    def __init__(self, timeline: Timeline, device: torch.device) -> None:
        slot = torch.tensor([stage.slot for stage in timeline.stages], device=device)
        index = torch.arange(len(slot), device=device)
        ahead = index[:, None] + torch.arange(LOOK_AHEAD, device=device)
        self._ahead = ahead.clamp(max=len(slot) - 1)
        self._same_behavior = (slot[self._ahead] == slot[:, None]) & (ahead < len(slot))
        self.visits, self.failures = torch.zeros(2, len(slot), device=device)

    def count(self, stage: Tensor, failed: Tensor) -> None:
        kept = 1 - 1 / MEMORY_STEPS
        self.visits = (kept * self.visits).index_add(0, stage, torch.ones_like(failed, dtype=torch.float32))
        self.failures = (kept * self.failures).index_add(0, stage, failed.float())

    def risk(self) -> Tensor:
        """For each stage, about the chance of failing soon after it."""
        hazard = self.failures / (self.visits + FEW_VISITS)
        return LEAST_RISK + (hazard[self._ahead] * self._same_behavior).sum(1)
