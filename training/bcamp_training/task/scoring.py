"""From a step's terms to its reward, its ending, and the figures that are logged."""

from typing import NamedTuple

import torch
from torch import Tensor

from bcamp_training.settings import CONTROL_DT, TaskSettings
from bcamp_training.task.selection import STYLE, Selection, evaluate
from bcamp_training.task.transition import Transition

REWARD_SCALE = 0.01  # keeps values near 1
EASIEST_PENALTY_SHARE = 0.3  # at the start of the curriculum
UNJUDGED = (
    0.6  # what a reward gives where it has no say: about the usual, so an edge neither draws nor repels
)
UPRIGHT_LEAN, UPRIGHT_SAG = 0.3, 0.05  # rad and m, within which a hold is logged as achieved


class Score(NamedTuple):
    reward: Tensor
    style_weight: Tensor  # what a style reward of 1 would add
    failed: Tensor
    ended: Tensor  # by a failure or by a time-out
    figures: dict[str, Tensor]


class Scorer:
    def __init__(self, settings: TaskSettings, selection: Selection) -> None:
        self._settings, self._selection = settings, selection

    def score(
        self, step: Transition, restarted: Tensor, difficulty: Tensor, time_outs: dict[str, Tensor]
    ) -> Score:
        """The reward is the rewards' weighted sum, times exp(-the penalties'). A failure gets none.

        `time_outs` are the endings that are no failure, by name.
        """
        settings, selection = self._settings, self._selection
        zero, can_fail = torch.zeros_like(step.lean), ~(restarted | step.goal.recovering)
        failures = {
            name: value.bool() & can_fail for name, value in evaluate(selection.terminations, step).items()
        }
        failed = _any(failures, zero)

        rewards = evaluate(selection.rewards, step)
        penalties = {
            name: settings.penalties[name] * value
            for name, value in evaluate(selection.penalties, step).items()
        }
        say = self._say_near_edges(step)
        rewards = {name: _eased(value, say.get(name), UNJUDGED) for name, value in rewards.items()}
        penalties = {name: _eased(value, say.get(name), 0) for name, value in penalties.items()}
        penalty_share = EASIEST_PENALTY_SHARE + (1 - EASIEST_PENALTY_SHARE) * difficulty
        factor = REWARD_SCALE * (-penalty_share * sum(penalties.values(), zero)).exp() * ~failed
        reward = factor * sum((settings.rewards[name] * value for name, value in rewards.items()), zero)

        figures = {
            **{name: value.float() for name, value in rewards.items()},
            **{f"penalty_{name}": value for name, value in penalties.items()},
            **{f"{name}_per_s": ending / CONTROL_DT for name, ending in (failures | time_outs).items()},
            "falls_per_s": failed / CONTROL_DT,
            "speed_error": step.mean_velocity_error[:, :2].norm(dim=1),
            "upright": _is_upright(step).float(),
            "airborne": step.body.airborne.float(),
        }
        style_weight = _eased(factor * settings.rewards.get(STYLE, 0), say.get(STYLE), 0)
        return Score(reward, style_weight, failed, failed | _any(time_outs, zero), figures)

    def _say_near_edges(self, step: Transition) -> dict[str, Tensor]:
        """For the terms that are eased there, each robot's share of the term's usual say."""
        obstacles, around = self._settings.obstacles, step.body.surroundings
        near_edge = around.near_edge & ~(around.at_wall & ~step.goal.stepping)  # it has to come off a wall
        if not obstacles.share:
            return {}
        by_share = {
            share: torch.where(near_edge, share, 1.0) for share in sorted({*obstacles.eased.values()})
        }
        return {name: by_share[share] for name, share in obstacles.eased.items()}


def _eased(value: Tensor, say: Tensor | None, unjudged: float) -> Tensor:
    return value if say is None else unjudged + say * (value - unjudged)


def _any(flags: dict[str, Tensor], zero: Tensor) -> Tensor:
    return sum(flags.values(), zero) > 0


def _is_upright(step: Transition) -> Tensor:
    goal, body = step.goal, step.body
    only_on_supports = (goal.supports | ~body.contact).all(1)
    in_pose = (step.lean < UPRIGHT_LEAN) & (body.height > goal.height - UPRIGHT_SAG)
    return (goal.risen == 1) & only_on_supports & in_pose
