"""Brings a checkpoint of an earlier format up to date, so that its networks act as they did."""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor

from bcamp.behaviors import released
from bcamp.motion import Clip
from bcamp_training.columns import Columns, rearranged
from bcamp_training.overrides import merge
from bcamp_training.settings import TaskSettings
from bcamp_training.task.library import Library, feature_statistics

Data = dict[str, Any]

# The inputs of format 2, with their widths. The networks had room for eight behaviors, used or not.
_SLOTS = 8
_FRAME = {"gravity": 3, "gyro": 3, "joint_pos": 12, "joint_vel": 12, "joint_error": 12}
_CUE = {
    "velocity": 3, "height": 1, "pitch": 1, "stepping": 1, "stride_clock": 2, "move_clock": 4, "risen": 1,
    "way": 1, "ramping": 3,
}  # fmt: skip
_CRITIC = {
    "features": 46, "true_joint_error": 12, "target_change": 12, "foot_contact": 4, "foot_height": 4,
    "ground_normal": 3, "mean_velocity_error": 3, "apex_error": 1, "on_ledge": 1, "bump_height": 1,
    "order_waiting": 1, "traits": 7,
}  # fmt: skip
_TERMINATIONS = ["body_on_ground", "tipped_over", "kneeling", "sagged", "rose_too_low"]
_BEHAVIORS_IN_STATISTICS = 3  # walk, jump and biped


def migrate(data: Data, version: int) -> None:
    if version < 3:
        _to_format_3(data, version)
    if version < 4:
        data |= {"tracks": {}, "obstacle_sizes": {}}
        data["settings"]["task"] |= {"keeps_heading": False, "recovery_margin": 0}


def _to_format_3(data: Data, version: int) -> None:
    settings = data["settings"] = _from_format_1(data["settings"]) if version == 1 else data["settings"]
    task = settings["task"]
    stand = released.pose(**task.pop("stand"), march=task.pop("march"))
    skills = [released.pose(**skill) for skill in task.pop("skills")]
    behaviors = [released.WALK, released.JUMP, stand, released.RECOVER, *skills]
    task["behaviors"] = {behavior["name"]: behavior for behavior in behaviors}
    task["observations"] = {"frame": [*_FRAME], "actor": ["u_cmd", *_CUE], "critic": [*_CRITIC]}
    task |= {"model": "a1", "terminations": _TERMINATIONS, "obstacles": {"share": 0}}

    names = list(task["behaviors"])
    slots = names + [f"unused {slot}" for slot in range(len(names), _SLOTS)]
    cue = {name: width for name, width in _CUE.items() if (version, name) != (1, "ramping")}
    stored, kept = _columns(task["history"], slots, cue), _columns(task["history"], names, _CUE)
    data["learner"] = rearranged(data["learner"], stored, kept, settings["learner"]["initial_std"])
    data["columns"] = kept._asdict()
    data["feature_statistics"] = None


def released_feature_statistics(clips: Sequence[Clip], settings: TaskSettings) -> Tensor:
    """Before format 3 these were not kept, but worked out from the library at each start."""
    pairs = Library(clips, settings, torch.device("cpu"), None).raw_pairs
    return feature_statistics(pairs[:_BEHAVIORS_IN_STATISTICS])


def _from_format_1(settings: Data) -> Data:
    """The settings that were added since, with the values that stood in the code."""
    task = {
        "stand": released.STAND | {"sideways": 0},
        "drift_from": "estimate",
        "run_share": 0.3,
        "rewards": {"march": 0, "hurdle": 0},
        "penalties": {"hop": 0, "flail": 0},
        "march": False,
    }
    settings = merge({"task": task, "learner": {"optimiser": "adam"}}, settings)
    for skill in settings["task"]["skills"]:
        skill["march"] = settings["task"]["march"]
    return settings


def _columns(history: int, behaviors: list[str], cue: dict[str, int]) -> Columns:
    def named(widths: dict[str, int]) -> list[str]:
        return [f"{name}.{index}" for name, width in widths.items() for index in range(width)]

    past = [f"{column}@{age}" for age in (*range(history), "mean") for column in named(_FRAME)]
    present = [f"u_cmd.{name}" for name in behaviors] + named(cue)
    return Columns(past + present, named(_CRITIC) + present, behaviors)
