"""Scores a policy during training, on robots and commands of its own that are the same every time."""

import copy

import torch
from torch import Tensor

from bcamp_training.learning.networks import Actor
from bcamp_training.settings import CONTROL_DT
from bcamp_training.task.environment import QuadrupedEnvironment
from bcamp_training.task.scoring import REWARD_SCALE

SEED = 2**31  # beyond any run's
ROBOTS = 192
STEPS = 300
FALL_COST_S = 3.0  # a fall costs this many seconds of reward, as the restart hides its real cost


@torch.no_grad()
def validate(actor: Actor, trained_on: QuadrupedEnvironment) -> dict[str, float]:
    """No exploration, no starts from clips, full difficulty, and always on C MuJoCo."""
    actor = copy.deepcopy(actor).cpu()
    with torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(SEED)
        settings = trained_on.settings.model_copy(update={"clip_starts": 0.0})
        env = QuadrupedEnvironment(
            settings,
            trained_on.clips,
            ROBOTS,
            SEED,
            "mjbatch",
            torch.device("cpu"),
            difficulty=1,
            own_terms=trained_on.own_terms,
            feature_statistics=trained_on.library.statistics,
            known_tracks=trained_on.tracks,
        )
        steps = [_step(actor, env) for _ in range(STEPS)]
    samples = {name: torch.cat([step[name] for step in steps]) for name in steps[0]}
    slot = samples.pop("slot")
    report = {"score": float(samples["reward"].mean() / (1 + FALL_COST_S * samples["falls_per_s"].mean()))}
    for played in slot.unique().tolist():
        behavior = env.spaces.groups[played]
        report |= {f"{behavior}_{name}": float(x[slot == played].mean()) for name, x in samples.items()}
    return report


def _step(actor: Actor, env: QuadrupedEnvironment) -> dict[str, Tensor]:
    """Figures for each robot whose step says something about its action."""
    slot = env.observation.group
    outcome = env.step(actor(env.observation.actor))
    figures = {
        "slot": slot,
        "reward": outcome.reward / REWARD_SCALE,
        "falls_per_s": outcome.failed / CONTROL_DT,
        "speed_error": outcome.figures["speed_error"],
    }
    return {name: values[~outcome.cut] for name, values in figures.items()}
