"""A training run: the loop, its logs, its checkpoints and its best policy."""

import contextlib
import json
import math
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from pathlib import Path

import torch
from torch.utils.tensorboard import SummaryWriter
from tqdm import tqdm

from bcamp.errors import UserError
from bcamp_training import checkpoint, fusion, migrations
from bcamp_training.checkpoint import Checkpoint
from bcamp_training.clips import load_clips, without_infeasible
from bcamp_training.hardware import Hardware
from bcamp_training.health import HealthCheck
from bcamp_training.learning import cloning, ranks
from bcamp_training.learning.networks import Actor
from bcamp_training.learning.ppo import Learner
from bcamp_training.run_folder import BEST, CURVE, LAST
from bcamp_training.settings import Settings
from bcamp_training.task import playback
from bcamp_training.task.environment import QuadrupedEnvironment
from bcamp_training.terms import Term
from bcamp_training.validation import validate

SAVE_INTERVAL_S = 60
LOG_EVERY = 5  # iterations


def build(
    settings: Settings,
    hardware: Hardware,
    steps_done: int = 0,
    own_terms: Sequence[Term] = (),
    start: Checkpoint | None = None,
) -> tuple[QuadrupedEnvironment, Learner]:
    """Every rank gets the same networks, and robots and noise of its own."""
    seed = hash((settings.seed, ranks.rank(), steps_done)) % 2**31
    torch.manual_seed(seed)
    clips = load_clips(settings)
    statistics = start.feature_statistics if start else None
    if start and statistics is None:
        statistics = migrations.released_feature_statistics(clips, settings.task)
    env = QuadrupedEnvironment(
        settings.task,
        clips,
        settings.envs,
        seed,
        hardware.engine,
        hardware.device,
        difficulty(settings, steps_done),
        own_terms,
        statistics,
        start.tracks if start and start.settings.task.robot.is_same_model(settings.task.robot) else {},
    )
    if start and env.obstacles and start.obstacle_sizes:
        env.obstacles.resume(start.obstacle_sizes)
        env.ended = env.ended | env.on_course
    torch.manual_seed(settings.seed)
    learner = Learner(env, settings.learner, env.references)
    torch.manual_seed(seed + 1)
    return env, learner


def difficulty(settings: Settings, steps: int) -> float:
    """The curriculum, which rises from 0 to 1."""
    return min(1.0, (steps + 1) / (settings.curriculum_steps + 1))


def _commit() -> str:
    clone = Path(__file__).parents[2]
    command = ["git", "-C", str(clone), "--git-dir=.git", "describe", "--always", "--dirty"]
    try:
        return subprocess.run(command, capture_output=True, text=True, check=True).stdout.strip()
    except (OSError, subprocess.CalledProcessError):
        return "unknown"


class Run:
    """Creating a run checks its inputs and writes nothing. Call `warm_up`, and then `train`."""

    def __init__(
        self,
        settings: Settings,
        folder: Path,
        hardware: Hardware,
        start: Checkpoint | None = None,
        resume: bool = False,
        own_terms: Sequence[Term] = (),
    ) -> None:
        """With `resume`, `start` is continued; without, a new run begins from its networks."""
        settings = without_infeasible(settings)
        self.settings, self.folder, self.hardware, self.commit = settings, folder, hardware, _commit()
        self.steps, self.earlier = 0, []
        self._known_groups = start.columns.behaviors if start else []
        self.best_score: float | None = None
        if start and resume:
            self.steps, self.earlier = start.steps, start.earlier
        elif start:
            self.earlier = [*start.earlier, start.provenance()]
        self.env, self.learner = build(settings, hardware, self.steps, own_terms, start)
        if start:
            try:
                self.learner.restore(start.learner_for(self.env.columns, settings.learner.initial_std))
            except RuntimeError:
                raise UserError(
                    "the checkpoint's networks do not fit; keep its layers and its symmetry"
                ) from None

    def warm_up(self, minutes: float = math.inf) -> None:
        """The slow work before training for at most `minutes`. Nothing is lost if it is interrupted."""
        env = self.env
        for remark in env.library.remarks() if ranks.rank() == 0 else ():
            print(f"bcamp: {remark}", file=sys.stderr)
        asked = self.hardware.compile
        pays = fusion.pays(self.settings.envs, self.settings.steps - self.steps, minutes)
        if pays if asked is None else asked:
            fusion.fuse(env, required=bool(asked))

        task = self.settings.task
        if task.focus:
            learning = [each.name for each in task.by_slot if (each.mirror_of or each.name) in task.focus]
            self.learner.keep([group for group in self._known_groups if group not in learning])
        new_slots = [
            slot
            for slot, behavior in enumerate(task.by_slot)
            if behavior.name not in self._known_groups and env.library.clips[slot]
        ]
        if new_slots and self.settings.learner.cloning_updates:
            examples = playback.cloning_examples(env.library, env.observer, task, new_slots)
            cloning.clone(self.learner, *examples, known=self._known_groups)

    def train(self, interrupted: Callable[[], bool] = lambda: False, validating: bool = True) -> None:
        """Trains to the last step, or until `interrupted`. Only the first rank writes to the folder."""
        settings, folder, leader = self.settings, self.folder, ranks.rank() == 0
        batch = settings.envs * settings.learner.horizon * ranks.count()
        health = HealthCheck(self.learner, batch)
        log = SummaryWriter(folder, purge_step=self.steps + 1) if leader else None
        bar = tqdm(
            desc=folder.name,
            total=settings.steps,
            initial=self.steps,
            unit="step",
            unit_scale=True,
            disable=not leader,
            mininterval=1,
        )
        saved_at, ending = -math.inf, self.finished
        with bar, log or contextlib.nullcontext():
            while not ending:
                report = self._iterate(batch)
                any_interrupted = bool(ranks.mean(self.env.difficulty.new_tensor(interrupted())))
                ending = self.finished or any_interrupted
                healthy = health.check(report, self.env.diverged, ending)
                if not log:
                    continue
                milestone = self.finished or self.steps % settings.validate_every < batch
                if milestone and validating:
                    report |= {f"validation/{name}": x for name, x in self.validate().items()}
                    bar.set_postfix_str(f"score {report['validation/score']:.2f}")
                if ending or (healthy and (milestone or time.monotonic() - saved_at > SAVE_INTERVAL_S)):
                    self.checkpoint().save(folder / LAST)
                    saved_at = time.monotonic()
                if milestone or self.steps // batch % LOG_EVERY == 1:
                    for name, value in report.items():
                        log.add_scalar(name, value, self.steps)
                bar.update(batch)

    @property
    def finished(self) -> bool:
        return self.steps >= self.settings.steps

    def checkpoint(self) -> Checkpoint:
        return Checkpoint(
            settings=self.settings,
            learner=self.learner.state(),
            steps=self.steps,
            score=self.best_score,
            commit=self.commit,
            earlier=self.earlier,
            columns=self.env.columns,
            feature_statistics=self.env.library.statistics,
            tracks=self.env.tracks,
            obstacle_sizes=self.env.obstacles.progress() if self.env.obstacles else {},
        )

    def _iterate(self, batch: int) -> dict[str, float]:
        began = time.monotonic()
        self.env.difficulty.fill_(difficulty(self.settings, self.steps))
        report = self.learner.iterate(self.steps / self.settings.steps)
        self.steps += batch
        return report | {
            "run/steps_per_s": batch / (time.monotonic() - began),
            "run/diverged_simulations": float(self.env.diverged),
        }

    def validate(self) -> dict[str, float]:
        """Scores the policy, and saves it if it is the best so far."""
        folder = self.folder
        if self.best_score is None and (folder / BEST).exists():
            self.best_score = self._score_again(checkpoint.load(folder / BEST))
        figures = validate(self.learner.actor, self.env)
        if figures["score"] > (-math.inf if self.best_score is None else self.best_score):
            self.best_score = figures["score"]
            self.checkpoint().save(folder / BEST)
        with (folder / CURVE).open("a") as file:
            print(json.dumps({"steps": self.steps} | figures), file=file)
        return figures

    def _score_again(self, best: Checkpoint) -> float:
        """The score in the file may be another version's, and would not compare with ours."""
        actor = Actor(self.env.spaces, best.settings.learner)
        state = best.learner_for(self.env.columns, self.settings.learner.initial_std)
        actor.load_state_dict(state["networks"]["actor"])
        return validate(actor, self.env)["score"]
