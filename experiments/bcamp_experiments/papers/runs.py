"""Trains an experiment's arms, each with several seeds and the same number of steps."""

import argparse
import contextlib
import threading
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import numpy as np
import torch
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from bcamp import outputs
from bcamp.errors import UserError
from bcamp_experiments import results
from bcamp_training import checkpoint, hardware, overrides
from bcamp_training.checkpoint import Checkpoint
from bcamp_training.export import export
from bcamp_training.run_folder import LAST, PRODUCTS
from bcamp_training.settings import Settings
from bcamp_training.trainer import Run

Arms = dict[str, Settings]
LEVEL_GROUND_STEPS = 12_000_000  # in which `default` learns its behaviors there
LAST_POLICY = "last.onnx"
SIDE_BY_SIDE = 24  # on a GPU, which one small run leaves mostly idle; torch has 32 streams


def add_arguments(parser: argparse.ArgumentParser, steps: int) -> None:
    parser.add_argument("--steps", type=int, default=steps, help=f"for each run (default: {steps:,})")
    parser.add_argument("--seeds", type=int, default=3, choices=range(1, 21), metavar="N", help="default: 3")
    parser.add_argument("--set", action="append", default=[], metavar="NAME=VALUE", help="for every arm")
    hardware.add_arguments(parser)
    results.add_arguments(parser)


def arm(preset: str, *assignments: str) -> Settings:
    """On ground without obstacles, as in the paper."""
    return overrides.change(overrides.preset(preset), assignments=["task.obstacles.share=0", *assignments])


def plan(arms: Arms, args: argparse.Namespace) -> dict[str, dict[Path, Settings]]:
    """Each arm's run folders. Experiments that name an arm alike share its runs."""
    return {
        name: {
            args.out / "runs" / f"{name}-{seed}": overrides.change(
                base, assignments=[*args.set, f"steps={args.steps}", f"seed={seed}"]
            )
            for seed in range(args.seeds)
        }
        for name, base in arms.items()
    }


def train(arms: Arms, args: argparse.Namespace) -> dict[str, list[Path]]:
    planned = plan(arms, args)
    finish({folder: chosen for each in planned.values() for folder, chosen in each.items()}, args)
    return {name: list(each) for name, each in planned.items()}


def finish(runs: dict[Path, Settings], args: argparse.Namespace) -> None:
    """Finished runs are kept, and unfinished ones resumed."""
    machine = hardware.choose(args.device, args.engine, args.compile)
    with contextlib.ExitStack() as claims:
        due = []
        for folder, chosen in runs.items():
            start = _claim(claims, folder, chosen, args.force)
            if not start or start.steps < chosen.steps:
                due.append(partial(Run, chosen, folder, machine, start, resume=True))
        if machine.device.type == "cuda" and machine.engine == "fast":
            for first in range(0, len(due), SIDE_BY_SIDE):
                _train_side_by_side(due[first : first + SIDE_BY_SIDE])
        else:
            for create in due:
                run = create()
                run.warm_up()
                run.train(validating=False)


def _claim(claims: contextlib.ExitStack, folder: Path, chosen: Settings, force: bool) -> Checkpoint | None:
    """Owns a run's folder until `claims` closes. Returns the checkpoint to go on from, if there is one."""
    start = checkpoint.load(folder / LAST) if (folder / LAST).exists() else None
    if start and start.settings == chosen:
        claims.enter_context(outputs.claim_folder(folder))
        return start
    if start and not force:
        raise UserError(f"{folder} holds a run with other settings; choose another --out, or use --force")
    claims.enter_context(outputs.claim_folder(folder, force=force, products=[*PRODUCTS, LAST_POLICY]))
    return None


def _train_side_by_side(due: list[partial[Run]]) -> None:
    """On a GPU: each run has a thread and a CUDA stream of its own."""
    ready, stop = [], threading.Event()
    for create in due:
        stream = torch.cuda.Stream()
        with torch.cuda.stream(stream):
            run = create()
            run.warm_up()
            # A run records its CUDA graphs in two iterations, during which no other may draw a random number.
            run.train(interrupted=iter([False, True]).__next__, validating=False)
        ready.append((run, stream))

    def train(run: Run, stream: torch.cuda.Stream) -> None:
        with torch.cuda.stream(stream):
            run.train(stop.is_set, validating=False)

    with ThreadPoolExecutor(len(ready)) as pool:
        try:
            list(pool.map(train, *zip(*ready, strict=True)))
        finally:
            stop.set()


def curves(trained: dict[str, list[Path]], *tags: str) -> dict[str, dict[str, list[np.ndarray]]]:
    """By tag, arm and seed: the steps and values (2 x N) that training logged, exploration noise and all."""
    found: dict[str, dict[str, list[np.ndarray]]] = {tag: {name: [] for name in trained} for tag in tags}
    for name, folders in trained.items():
        for folder in folders:
            log = EventAccumulator(str(folder), {"scalars": 0}).Reload()
            for tag in tags:
                found[tag][name].append(np.array([(event.step, event.value) for event in log.Scalars(tag)]).T)
    return found


def policy(folder: Path) -> Path:
    """The run's last policy, so that every arm has had the same number of steps."""
    path = folder / LAST_POLICY
    if not path.exists():
        export(checkpoint.load(folder / LAST), path)
    return path
