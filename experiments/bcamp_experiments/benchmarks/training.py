"""Time training on this machine's processor: against bare MuJoCo physics, on stairs, and against rsl_rl.

`stairs_cost` is the time of an iteration on stairs over that of one on level ground.
Each size runs in a process of its own, for its peak memory. The top-level figures are those at 1,024
environments, or at the first size if that is not among them. `bcamp bench peer` compares what is learned.

example:
  bcamp bench train --json
"""

import argparse
import json
import multiprocessing
import resource
import statistics
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from typing import Any

import numpy as np
import torch
from tqdm import tqdm

from bcamp.kinematics import JOINT_POS
from bcamp_experiments.benchmarks import rsl_rl_peer
from bcamp_training import fusion, overrides, trainer
from bcamp_training.hardware import Hardware
from bcamp_training.learning.interface import Environment
from bcamp_training.learning.passes import has_bfloat16
from bcamp_training.learning.ppo import Learner
from bcamp_training.physics.cpu import create_batch
from bcamp_training.physics.model import JOINTS, SUBSTEPS, training_spec
from bcamp_training.settings import Settings
from bcamp_training.task.robots import draw_robots

Figures = dict[str, float]
CPU = torch.device("cpu")
HEADLINE_ENVS = 1024
EXPLORATION = 0.15  # rad; about the spread of the joint targets in training
LEVEL = "task.obstacles.share=0"
PAPER_LEARNER = (
    "learner={actor: [512, 256, 128], critic: [512, 256, 128], optimiser: adam, "
    "epochs: 5, minibatches: 4, horizon: 24, prior: {updates: 0}}"
)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--envs", type=int, nargs="+", default=[256, HEADLINE_ENVS, 4096])
    parser.add_argument(
        "--repeats", type=int, default=3, choices=range(1, 21), metavar="N", help="iterations timed"
    )
    parser.add_argument("--set", action="append", default=[], metavar="NAME=VALUE", help="as in bcamp train")
    parser.add_argument("--no-compile", action="store_true", help="do not fuse the task")
    parser.add_argument("--json", action="store_true")


def run(args: argparse.Namespace) -> None:
    default = overrides.change(overrides.preset("default"), assignments=args.set)
    plans = {envs: overrides.change(default, assignments=[f"envs={envs}"]) for envs in args.envs}
    sizes = {}
    for envs, chosen in tqdm(plans.items(), unit="size"):
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
            sizes[envs] = pool.submit(Benchmark(chosen, args.repeats, not args.no_compile).measure).result()
    threads, bfloat16 = torch.get_num_threads(), has_bfloat16(CPU) and default.learner.precision != "float32"
    headline = sizes.get(HEADLINE_ENVS, sizes[args.envs[0]])
    if args.json:
        print(json.dumps(headline | {"threads": threads, "bf16": bfloat16, "sizes": sizes}, indent=2))
        return
    print(f"{threads} threads, {'with' if bfloat16 else 'without'} bf16")
    for name in headline:
        print(f"{name:28}", *(f"{figures[name]:>10,}" for figures in sizes.values()))


class Benchmark:
    """The measurements at one number of environments."""

    def __init__(self, default: Settings, repeats: int, may_fuse: bool) -> None:
        self.default, self.repeats = default, repeats
        self.fused = may_fuse and fusion.pays(default.envs, default.steps)  # as `bcamp train` decides

    def measure(self) -> Figures:
        return {
            "envs": self.default.envs,
            **self._against_physics(),
            **self._on_stairs(),
            **self._against_rsl_rl(),
            "large_steps_per_s": self._preset("large"),
            "paper_steps_per_s": self._preset("paper"),
            "fused": self.fused,
        }

    def _against_physics(self) -> Figures:
        learner = self._learner(self.default)
        learner.iterate(0)
        memory_mb = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
        on_mjbatch = self._learner(overrides.change(self.default, assignments=[LEVEL]), "mjbatch")
        ours, ours_on_mjbatch, bare = self._seconds(
            partial(learner.iterate, 0), partial(on_mjbatch.iterate, 0), _bare_physics(self.default)
        )
        return {
            "physics_fraction": round(bare / ours, 3),
            "physics_fraction_on_mjbatch": round(bare / ours_on_mjbatch, 3),
            "steps_per_s": _rate(self.default, ours),
            "bare_steps_per_s": _rate(self.default, bare),
            "peak_memory_mb": round(memory_mb),
        }

    def _on_stairs(self) -> Figures:
        """With half of the robots on obstacles against none, and no curriculum."""
        level, stairs = (
            overrides.change(
                self.default, assignments=["curriculum_steps=0", f"task.obstacles.share={share}"]
            )
            for share in (0, 0.5)
        )
        level_s, stairs_s = self._seconds(
            *(partial(self._learner(each).iterate, 0) for each in (level, stairs))
        )
        return {"stairs_cost": round(stairs_s / level_s, 3), "stairs_steps_per_s": _rate(stairs, stairs_s)}

    def _against_rsl_rl(self) -> Figures:
        """Both learners with the paper's networks and schedule."""
        matched = overrides.change(self.default, assignments=[PAPER_LEARNER])
        learner, their_env = self._learner(matched), self._learner(matched).env
        runner = rsl_rl_peer.create(their_env, rsl_rl_peer.plain_config(matched.learner))
        step_times = [_time_steps(learner.env), _time_steps(their_env)]
        ours, theirs = self._seconds(partial(learner.iterate, 0), partial(runner.learn, 1))
        our_steps, their_steps = (statistics.median(times) * matched.learner.horizon for times in step_times)
        return {
            "vs_rsl_rl": round(theirs / ours, 2),
            "vs_rsl_rl_learner_only": round((theirs - their_steps) / (ours - our_steps), 2),
            "matched_steps_per_s": _rate(matched, ours),
            "rsl_rl_steps_per_s": _rate(matched, theirs),
        }

    def _preset(self, name: str) -> int:
        """Unfused, as the learner is most of these. The discriminator keeps its share of the samples."""
        preset, envs = overrides.preset(name), self.default.envs
        changes = [
            f"envs={envs}",
            f"learner.prior.batch={preset.learner.prior.batch * envs // preset.envs}",
            f"learner.precision={self.default.learner.precision}",
        ]
        chosen = overrides.change(preset, assignments=changes)
        _, learner = trainer.build(chosen, Hardware(CPU, "fast"))
        began = time.perf_counter()
        learner.iterate(0)
        return _rate(chosen, time.perf_counter() - began)

    def _learner(self, chosen: Settings, engine: str = "fast") -> Learner:
        env, learner = trainer.build(chosen, Hardware(CPU, engine))
        self.fused = self.fused and fusion.fuse(env)
        return learner

    def _seconds(self, *functions: Callable[[], Any]) -> list[float]:
        """Medians. The functions take turns, so that a change in the machine's load reaches all alike."""
        times: list[list[float]] = [[] for _ in functions]
        for _ in range(self.repeats + 1):
            for function, samples in zip(functions, times, strict=True):
                began = time.perf_counter()
                function()
                samples.append(time.perf_counter() - began)
        return [statistics.median(samples[1:]) for samples in times]


def _rate(chosen: Settings, iteration_s: float) -> int:
    return round(chosen.envs * chosen.learner.horizon / iteration_s)


def _bare_physics(chosen: Settings) -> Callable[[], None]:
    """One iteration's physics alone: standing robots, shaken about as much as by exploration."""
    robot, rng = chosen.task.robot, np.random.default_rng(0)
    batch = create_batch(training_spec(robot), draw_robots(chosen.envs, chosen.task, rng))
    batch.bind("qpos")[:, JOINT_POS] = robot.stand_pose
    controls = batch.bind("ctrl")[:, :JOINTS]
    targets = robot.stand_pose + rng.normal(0, EXPLORATION, (chosen.learner.horizon, chosen.envs, JOINTS))

    def steps() -> None:
        for target in targets:
            controls[:] = target
            batch.step(nstep=SUBSTEPS)

    return steps


def _time_steps(env: Environment) -> list[float]:
    """A list that gains the duration of each of the environment's steps."""
    step, durations = env.step, []

    def timed(action: torch.Tensor) -> Any:
        began = time.perf_counter()
        outcome = step(action)
        durations.append(time.perf_counter() - began)
        return outcome

    env.step = timed  # type: ignore[method-assign]
    return durations
