"""CUDA graphs. Small networks leave a GPU idle while Python launches their kernels one by one."""

from collections.abc import Callable

import torch
from torch import Tensor

WARM_UP_CALLS = 3


class Replay:
    """Records `function` once and replays it. Its arguments' shapes must never change."""

    def __init__(self, function: Callable[..., tuple[Tensor, ...]]) -> None:
        self.function, self.calls = function, 0
        self.stream, self.graph = torch.cuda.Stream(), torch.cuda.CUDAGraph()

    def __call__(self, *arguments: Tensor) -> tuple[Tensor, ...]:
        self.calls += 1
        if self.calls <= WARM_UP_CALLS:
            torch.cuda.synchronize()
            with torch.cuda.stream(self.stream):
                results = self.function(*arguments)
            torch.cuda.synchronize()
            return results
        if self.calls == WARM_UP_CALLS + 1:
            self.arguments = [argument.clone() for argument in arguments]
            with torch.cuda.graph(self.graph, stream=self.stream, capture_error_mode="thread_local"):
                self.results = self.function(*self.arguments)
        for recorded, argument in zip(self.arguments, arguments, strict=True):
            recorded.copy_(argument)
        self.graph.replay()
        return tuple(result.clone() for result in self.results)
