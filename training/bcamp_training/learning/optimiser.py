"""One guarded Adam step."""

from collections.abc import Iterable

import torch
from torch import Tensor, nn

from bcamp_training.learning import ranks


class Optimiser:
    """Shares and clips gradients. A step with a non-finite gradient is counted and changes nothing."""

    def __init__(self, parameters: Iterable[nn.Parameter], rate: float, weight_decay: float = 0) -> None:
        self.parameters = list(parameters)
        self.skipped = self.parameters[0].new_zeros(())
        self._rate = self.skipped.new_tensor(rate)  # a tensor, so that a recorded CUDA graph sees it change
        self.adam = torch.optim.Adam(
            self.parameters, self._rate, weight_decay=weight_decay, fused=True, capturable=self._rate.is_cuda
        )

    @property
    def rate(self) -> float:
        return float(self._rate)

    @rate.setter
    def rate(self, value: float) -> None:
        self._rate.fill_(value)

    def descend(self, loss: Tensor) -> Tensor:
        self.adam.zero_grad()
        loss.backward()
        ranks.share_gradients(self.parameters)
        norm = nn.utils.get_total_norm([p.grad for p in self.parameters if p.grad is not None], foreach=True)
        # Fused Adam reads these two, as it does for GradScaler, so a GPU need not report back first.
        self.adam.found_inf = bad = (~norm.isfinite()).float()  # type: ignore[attr-defined]
        self.adam.grad_scale = norm.clamp(min=1)  # type: ignore[attr-defined]
        self.adam.step()
        self.skipped += bad
        return loss.detach()

    def moments(self) -> list[Tensor]:
        """Adam's second moments, halved in size. The first moments fade in ten steps and are not kept."""
        state = self.adam.state
        return [state[p]["exp_avg_sq"].bfloat16() for p in self.parameters] if state else []

    def restore(self, moments: list[Tensor]) -> None:
        for parameter, moment in zip(self.parameters, moments, strict=False):
            self.adam.state[parameter] = {
                "step": parameter.new_tensor(1e4),  # past the bias correction
                "exp_avg": torch.zeros_like(parameter),
                "exp_avg_sq": moment.to(parameter).reshape(parameter.shape),
            }
