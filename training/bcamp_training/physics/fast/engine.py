"""Runs `stepping.advance` for a batch: on a CPU's threads, or with one GPU thread for each robot."""

import hashlib
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path

import numba
import numpy as np
import torch
from torch import Tensor

from bcamp_training.physics.fast import layout
from bcamp_training.physics.fast.algebra import Array
from bcamp_training.physics.fast.stepping import advance
from bcamp_training.physics.model import Robots

BLOCK = 16  # robots; half a warp, as all of a warp wait for the one with the most contacts


class FastPhysics:
    def __init__(self, robots: Robots, device: torch.device) -> None:
        self._exchange = torch.zeros(len(robots), layout.WIDTH, device=device)
        self._advance = (_on_gpu if device.type == "cuda" else _on_cpu)(
            *layout.describe(robots), self._exchange
        )
        self.qpos, self.qvel = torch.zeros(len(robots), layout.PREVIOUS, device=device).split([19, 18], 1)
        self.qpos[:, 3] = 1

    def set_state(self, qpos: Tensor, qvel: Tensor, changed: Tensor) -> None:
        self.qpos, self.qvel = qpos, qvel

    def step(self, targets: Tensor, ground_pos: Tensor, ground_quat: Tensor) -> None:
        previous = self._exchange[:, layout.PREVIOUS : layout.TARGET]
        self._exchange.copy_(
            torch.cat(
                [self.qpos, self.qvel, previous, targets, ground_pos.flatten(1), ground_quat.flatten(1)], 1
            )
        )
        self._advance()
        self.qpos, self.qvel = self._exchange[:, : layout.PREVIOUS].clone().split([19, 18], 1)


def _version() -> int:
    """Numba's disk cache watches one file and a function's closure, so the other files go in by this."""
    folder = Path(__file__).parent
    sources = b"".join(
        path.read_bytes() for path in [*sorted(folder.glob("*.py")), folder.parent / "model.py"]
    )
    return int.from_bytes(hashlib.sha256(sources).digest()[:4], "big")


@cache
def _cpu_kernel() -> Callable[..., int]:
    version = _version()

    @numba.njit(nogil=True, cache=True, fastmath=True, error_model="numpy")
    def kernel(shape: Array, robots: Array, work: Array, exchange: Array) -> int:
        for row in range(len(robots)):
            advance(shape[0], robots[row], work[0], exchange, row)
        return version

    return kernel


def _on_cpu(shape: Array, robots: Array, exchange: Tensor) -> Callable[[], None]:
    kernel, threads = _cpu_kernel(), torch.get_num_threads()
    pool = ThreadPoolExecutor(threads)
    # More parts than threads, as fallen robots cost more and sit together.
    parts: list[Array] = [
        (shape, some, np.zeros(1, layout.WORK), rows)
        for some, rows in zip(
            np.array_split(robots, 4 * threads), np.array_split(exchange.numpy(), 4 * threads), strict=True
        )
    ]

    def run() -> None:
        list((pool.map if threads > 1 else map)(lambda part: kernel(*part), parts))

    return run


@cache
def _gpu_kernel() -> Array:
    from numba import cuda

    version, record = _version(), numba.from_dtype(layout.WORK)

    @cuda.jit(cache=True, fastmath=True)
    def kernel(shape: Array, robots: Array, exchange: Array) -> None:
        row, work = cuda.grid(1), cuda.local.array(1, record)  # type: ignore
        if row < len(robots) and version >= 0:
            advance(shape[0], robots[row], work[0], exchange, row)

    return kernel


def _on_gpu(shape: Array, robots: Array, exchange: Tensor) -> Callable[[], None]:
    from numba import cuda

    cuda.config.CUDA_LOW_OCCUPANCY_WARNINGS = False  # type: ignore[attr-defined]
    cuda.select_device(exchange.device.index or 0)
    arguments = cuda.to_device(shape), cuda.to_device(robots), cuda.as_cuda_array(exchange, sync=False)

    def run() -> None:
        stream = cuda.external_stream(torch.cuda.current_stream().cuda_stream)
        _gpu_kernel()[-(-len(robots) // BLOCK), BLOCK, stream](*arguments)

    return run
