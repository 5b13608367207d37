"""The names of the networks' inputs, and moving a learner's weights from one set of inputs to another."""

import copy
import math
from typing import Any, NamedTuple

import torch
from torch import Tensor

from bcamp.errors import UserError
from bcamp.kinematics import FEATURE_COUNT
from bcamp_training.policy import estimate

LearnerState = dict[str, Any]
FIRST_WEIGHT_MOMENT, LOG_STD_MOMENT = 2, -1  # their places in an optimiser's list; the head comes first


class Columns(NamedTuple):
    actor: list[str]
    critic: list[str]
    behaviors: list[str]  # as `TaskSettings.groups` has them


class _FirstLayer(NamedTuple):
    optimiser: str
    network: str
    key: str
    inputs: list[str]


def _first_layers(columns: Columns) -> list[_FirstLayer]:
    pair = [f"feature.{index}" for index in range(2 * FEATURE_COUNT)]
    return [
        _FirstLayer("actor", "actor", "mean.body.0.weight", columns.actor + estimate.COLUMNS),
        _FirstLayer("estimator", "actor", "estimator.body.0.weight", columns.actor),
        _FirstLayer("critic", "critic", "body.0.weight", columns.critic),
        _FirstLayer(
            "prior", "prior", "body.0.weight", pair + [f"label.{name}" for name in columns.behaviors]
        ),
    ]


def check_nothing_is_lost(old: Columns, new: Columns) -> None:
    for had, has in ((old.actor, new.actor), (old.critic, new.critic)):
        if lost := [name for name in had if name not in has]:
            raise UserError(
                f"the checkpoint's networks take {lost[0]}, which these settings leave out; "
                "a checkpoint can gain inputs and behaviors, but not lose any"
            )


def rearranged(state: LearnerState, old: Columns, new: Columns, initial_std: float) -> LearnerState:
    """A new input gets weights of zero, so the networks act as before. A new behavior explores afresh."""
    state = copy.deepcopy(state)
    networks, moments = state["networks"], state["moments"]
    for before, after in zip(_first_layers(old), _first_layers(new), strict=True):
        if before.network in networks:
            weights = networks[before.network]
            weights[before.key] = _columns(weights[before.key], before.inputs, after.inputs, fill=0)
            _move_moment(
                moments.get(before.optimiser), FIRST_WEIGHT_MOMENT, before.inputs, after.inputs, dim=1
            )
    log_std = networks["actor"]["log_std"]
    networks["actor"]["log_std"] = _columns(log_std.T, old.behaviors, new.behaviors, math.log(initial_std)).T
    _move_moment(moments.get("actor"), LOG_STD_MOMENT, old.behaviors, new.behaviors, dim=0)
    return state


def _columns(matrix: Tensor, old: list[str], new: list[str], fill: float) -> Tensor:
    place = {name: index for index, name in enumerate(old)}
    padded = torch.cat([matrix, matrix.new_full((len(matrix), 1), fill)], 1)
    return padded[:, [place.get(name, len(old)) for name in new]]


def _move_moment(moments: list[Tensor] | None, index: int, old: list[str], new: list[str], dim: int) -> None:
    """Adam's second moment. With one of zero, a new weight's first steps would be several times too long."""
    if moments and moments[index].numel():
        moment = moments[index].transpose(dim, 1)
        moments[index] = (
            _columns(moment, old, new, float(moment.float().mean())).transpose(dim, 1).contiguous()
        )
