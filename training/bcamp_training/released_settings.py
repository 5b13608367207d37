"""Reading settings of format 1, in which `task.stand`, `task.march` and `task.skills` described the holds."""

from typing import Any, Literal

from pydantic import Field

from bcamp import schema
from bcamp.behaviors import FIRST_USER_ID, released
from bcamp.behaviors.behavior import FORWARD, HEIGHT, LEFTWARD, YAW_RATE, Name
from bcamp.behaviors.stride import Leg
from bcamp.errors import UserError

Keys = dict[str, Any]


class _Skill(schema.Record):
    name: Name
    id: int = Field(ge=FIRST_USER_ID)
    pitch: float = Field(ge=-1.57, le=1.57)
    height: float = Field(ge=0.15, le=0.6)
    feet: tuple[Leg, ...] = Field(min_length=2)
    speed: float = Field(default=0, ge=0, le=1)
    sideways: float = Field(default=0, ge=0, le=1)
    turn_rate: float = Field(default=0, ge=0, le=2)
    march: bool = True
    knee_lift: float = Field(default=0.5, ge=0, le=1)


class _Stand(_Skill):
    id: Literal[2]


class _Task(schema.Record):
    stand: Keys = Field(default_factory=dict)
    march: bool | None = None
    skills: tuple[_Skill, ...] | None = None


class _Settings(schema.Record):
    task: _Task


def apply(behaviors: dict[str, Keys], task_changes: Keys, source: object) -> dict[str, Keys]:
    """`behaviors` as the old keys in `task_changes` would have them. Those keys are taken out."""
    old_keys = {key: task_changes.pop(key) for key in _Task.model_fields if key in task_changes}
    old = schema.validate(_Settings, {"task": old_keys}, source).task
    if old.stand or old.march is not None:
        keys = _as_pose(behaviors["biped"]) | old.stand | ({} if old.march is None else {"march": old.march})
        stand = schema.validate(_Stand, keys, f"{source}: task.stand")
        behaviors = behaviors | {"biped": released.pose(**dict(stand))}
    if old.skills is not None:
        behaviors = {name: keys for name, keys in behaviors.items() if keys["id"] < FIRST_USER_ID}
        # A skill takes the place of one of the same name that has been shipped since.
        own_names = {name for name, keys in behaviors.items() if keys["id"] <= released.RECOVER_ID}
        for skill in old.skills:
            if skill.name in own_names:
                raise UserError(f"{source}: task.skills: there are two behaviors named {skill.name}")
            own_names.add(skill.name)
            behaviors[skill.name] = released.pose(**dict(skill))
    return behaviors


def _as_pose(behavior: Keys) -> Keys:
    """The inverse of `released.pose`."""
    largest = behavior["command_max"]
    return {
        "name": behavior["name"],
        "id": behavior["id"],
        **{key: behavior["hold"][key] for key in ("pitch", "feet", "march", "knee_lift")},
        "speed": largest[FORWARD],
        "sideways": largest[LEFTWARD],
        "turn_rate": largest[YAW_RATE],
        "height": largest[HEIGHT],
    }
