"""Brings a checkpoint of an earlier format up to date, so that its networks act as they did."""

from typing import Any

import torch
from torch import Tensor

from bcamp_training.settings import merge

# Each network with a cue in its input: its first weight's name, and the columns that follow the cue.
_FIRST_LAYERS = {
    "actor": ("actor", "mean.body.0.weight", 4),
    "estimator": ("actor", "estimator.body.0.weight", 0),
    "critic": ("critic", "body.0.weight", 0),
}
_FIRST_MOMENT = 2  # an optimiser lists the head's weight and bias before it


def _widened(weight: Tensor, following: int) -> Tensor:
    place = weight.shape[1] - following
    return torch.cat([weight[:, :place], weight.new_zeros(len(weight), 3), weight[:, place:]], 1)


def from_format_1(data: dict[str, Any]) -> None:
    """Format 2 added settings, and the three columns of `Cue.ramping`."""
    task = {
        "stand": {"sideways": 0},
        "run_share": 0.3,
        "rewards": {"march": 0, "hurdle": 0},
        "penalties": {"hop": 0, "flail": 0},
    }
    data["settings"] = merge(data["settings"], {"task": task, "learner": {"optimiser": "adam"}})
    for skill in data["settings"]["task"]["skills"]:
        skill |= {"march": data["settings"]["task"]["march"], "knee_lift": 0}
    for optimiser, (network, name, following) in _FIRST_LAYERS.items():
        weights, moments = data["learner"]["networks"][network], data["learner"]["moments"][optimiser]
        weights[name] = _widened(weights[name], following)
        if moments:
            moments[_FIRST_MOMENT] = _widened(moments[_FIRST_MOMENT], following)
