"""One guarded step of Adam, or of Muon for the hidden layers' weights and Adam for the rest."""

from collections.abc import Iterable, Sequence

import torch
from torch import Tensor, nn

from bcamp_training.learning import ranks
from bcamp_training.learning.symmetry import SymmetricLinear

MOMENTUM = 0.9
# Jordan et al.'s quintic, which takes singular values from 0.003 and up to about 1 in five rounds.
ROUNDS, QUINTIC = 5, (3.4445, -4.7750, 2.0315)
ADAM_RMS = 0.2  # of Adam's usual step; Muon's is scaled to it, so that one step size serves both


def orthogonalise(matrix: Tensor) -> Tensor:
    """In float32, which `torch.optim.Muon` does not offer: bf16 is slow on most processors."""
    if matrix.shape[0] > matrix.shape[1]:
        return orthogonalise(matrix.T).T
    x, (a, b, c) = matrix / (matrix.norm() + 1e-20), QUINTIC
    for _ in range(ROUNDS):
        gram = x @ x.T
        x = torch.addmm(x, torch.addmm(gram, gram, gram, beta=b, alpha=c), x, beta=a)
    return x


class Optimiser:
    """Shares and clips gradients. A step with a non-finite gradient is counted and changes nothing."""

    def __init__(
        self,
        parameters: Iterable[nn.Parameter],
        rate: float,
        weight_decay: float = 0,
        muon: Sequence[nn.Linear] = (),
    ) -> None:
        self.parameters = list(parameters)
        self.skipped = self.parameters[0].new_zeros(())
        self.rate = self.skipped.new_tensor(rate)  # a tensor, so that a recorded CUDA graph sees it change
        self.muon = {layer.weight: (layer, torch.zeros_like(layer.weight)) for layer in muon}
        self.adam = torch.optim.Adam(
            [p for p in self.parameters if p not in self.muon],
            self.rate,
            weight_decay=weight_decay,
            fused=True,
            capturable=self.rate.is_cuda,
        )

    def descend(self, loss: Tensor) -> Tensor:
        for parameter in self.parameters:
            parameter.grad = None
        loss.backward()
        ranks.share_gradients(self.parameters)
        norm = nn.utils.get_total_norm([p.grad for p in self.parameters if p.grad is not None], foreach=True)
        # Fused Adam reads these two, as it does for GradScaler, so a GPU need not report back first.
        self.adam.found_inf = bad = (~norm.isfinite()).float()  # type: ignore[attr-defined]
        self.adam.grad_scale = scale = norm.clamp(min=1)  # type: ignore[attr-defined]
        self.adam.step()
        for weight, (layer, momentum) in self.muon.items():
            assert weight.grad is not None
            gradient = (weight.grad / scale).nan_to_num_(0)
            step = orthogonalise(gradient.lerp(momentum.lerp_(gradient, 1 - MOMENTUM), MOMENTUM))
            if isinstance(layer, SymmetricLinear):  # or rounding would add up
                step = layer.symmetric_part(step)
            weight.data.addcmul_(step, self.rate * (1 - bad), value=-ADAM_RMS * max(weight.shape) ** 0.5)
        self.skipped += bad
        return loss.detach()

    def moments(self) -> list[Tensor]:
        """Adam's second moments, halved in size. The first moments fade in ten steps and are not kept."""
        state = self.adam.state
        return [state[p]["exp_avg_sq"].bfloat16() if p in state else torch.zeros(0) for p in self.parameters]

    def restore(self, moments: list[Tensor]) -> None:
        for parameter, moment in zip(self.parameters, moments, strict=False):
            if moment.numel() and parameter not in self.muon:
                self.adam.state[parameter] = {
                    "step": parameter.new_tensor(1e4),  # past the bias correction
                    "exp_avg": torch.zeros_like(parameter),
                    "exp_avg_sq": moment.to(parameter).reshape(parameter.shape),
                }
