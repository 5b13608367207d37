"""One behavior, as its file describes it and as a policy file repeats it. Units are m, rad and s."""

import re
from collections.abc import Sequence
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, Field, model_validator

from bcamp.behaviors.needs import Needs
from bcamp.behaviors.path import Waypoint
from bcamp.behaviors.stride import OTHER_SIDE, Leg, Stride
from bcamp.robots import Scale
from bcamp.schema import Record

FIRST_USER_ID = 16  # lower ids are kept for the behaviors that ship with bcamp

# A behavior's progress is a number. In a gait it is the phase of the stride, from 0 to 1. In a move it is the
# share that has been played, which is 1 at its last step. In a hold it goes from 0 to HELD on the way in,
# stays there, and goes on to 2 on the way out. While the robot gets up it is 0.
HELD = 1.0

Kind = Literal["gait", "hold", "move", "recover"]
Command = tuple[float, float, float, float]  # forward m/s, leftward m/s, yaw rad/s, trunk height m
FORWARD, LEFTWARD, YAW_RATE, HEIGHT = range(4)

Seconds = Annotated[float, Field(ge=0.1, le=30)]


def behavior_name(text: str) -> str:
    """In lower case, so that clips for `Walk` join those of `walk`."""
    if not re.fullmatch(r"[a-z][a-z0-9_-]{0,63}", name := text.strip().lower()):
        raise ValueError("a behavior's name is one word of letters, digits, _ and -")
    return name


Name = Annotated[str, AfterValidator(behavior_name)]


class Hold(Record):
    """The pose of a hold, and the time that it takes to get there and back. Its height is the command's."""

    pitch: float = Field(ge=-1.57, le=1.57)  # negative lifts the nose
    feet: tuple[Leg, ...] = Field(min_length=1)  # those on the ground
    way_in_s: Seconds
    way_out_s: Seconds
    march: bool = False  # it steps on the spot, which is far quicker to learn than balancing on still feet
    # How far a stepping knee bends before the network adds anything. A trained one would try no step by
    # itself.
    knee_lift: float = Field(default=0, ge=0, le=1)

    def scaled(self, scale: Scale) -> "Hold":
        changes = {"way_in_s": self.way_in_s * scale.time, "way_out_s": self.way_out_s * scale.time}
        return self.model_copy(update=changes)


class Move(Record):
    """The clock of a move. The height in its command is the trunk's apex."""

    duration_s: Seconds
    take_off_s: Seconds | None = None  # when the last foot leaves the ground, if it ever does

    @model_validator(mode="after")
    def _lands(self) -> "Move":
        if self.take_off_s and self.take_off_s >= self.duration_s:
            raise ValueError("take_off_s has to come before the end, duration_s")
        return self

    def scaled(self, scale: Scale) -> "Move":
        take_off_s = self.take_off_s and self.take_off_s * scale.time
        return self.model_copy(update={"duration_s": self.duration_s * scale.time, "take_off_s": take_off_s})


class MirrorImage(Record):
    """What the mirror image of a lopsided behavior is called. A policy offers it as a behavior of its own."""

    name: Name
    id: int = Field(ge=0)


class Behavior(Record):
    name: str
    id: int = Field(ge=0)  # its U_cmd
    kind: Kind
    command_min: Command
    command_max: Command
    command_default: Command
    tilt_limit: float = Field(gt=0)  # the largest angle between the trunk's z axis and the vertical
    needs: Needs = Needs()
    # Of a gait, or of a hold that steps. An imported actor does not tell its own.
    stride: Stride | None = None
    hold: Hold | None = None
    move: Move | None = None
    # A tracked move or hold follows its clips frame by frame. Any other behavior follows its command, and
    # takes only its style from them.
    tracked: bool = False
    path: tuple[Waypoint, ...] = ()  # of a tracked one, in a policy file
    mirror: MirrorImage | None = None
    mirror_of: str | None = None  # in a mirror image, the name of the behavior that it mirrors

    @model_validator(mode="after")
    def _consistent(self) -> "Behavior":
        for low, default, high in zip(self.command_min, self.command_default, self.command_max, strict=True):
            if not low <= default <= high:
                raise ValueError(f"the default command of {self.name} is outside its range")
        for kind, section in (("hold", self.hold), ("move", self.move)):
            if (section is None) == (self.kind == kind):
                raise ValueError(f"`kind: {kind}` and the key `{kind}` go together; give both or neither")
        if self.tracked and not (self.move or self.hold):
            raise ValueError("only a move or a hold can be `tracked`")
        if self.move and not (self.tracked or self.move.take_off_s):
            raise ValueError("a move that is not `tracked` is a jump, and needs `take_off_s`")
        return self

    def scaled(self, scale: Scale) -> "Behavior":
        """The same behavior for a robot of another size."""
        path = tuple(waypoint.scaled(scale) for waypoint in self.path)
        return self.model_copy(update=scaled_keys(self, scale) | {"path": path})

    def mirrored(self) -> "Behavior":
        """The behavior that `mirror` names."""
        assert self.mirror
        low, high = _mirrored(self.command_min), _mirrored(self.command_max)
        hold = self.hold
        changes = {
            "name": self.mirror.name,
            "id": self.mirror.id,
            "command_min": tuple(map(min, low, high)),
            "command_max": tuple(map(max, low, high)),
            "command_default": _mirrored(self.command_default),
            "stride": self.stride and self.stride.mirrored(),
            "hold": hold and hold.model_copy(update={"feet": tuple(OTHER_SIDE[foot] for foot in hold.feet)}),
            "path": tuple(waypoint.mirrored() for waypoint in self.path),
            "mirror": None,
            "mirror_of": self.name,
        }
        return self.model_copy(update=changes)


def _mirrored(command: Command) -> Command:
    forward, leftward, yaw_rate, height = command
    return forward, 0 - leftward, 0 - yaw_rate, height


def scaled_keys(keys: Record, scale: Scale) -> dict[str, Any]:
    """Those of a behavior's keys that depend on the robot's size, as far as `keys` gives them."""
    factors, scaled = (scale.speed, scale.speed, 1 / scale.time, scale.length), {}
    for key in ("command_min", "command_max", "command_default"):
        if command := getattr(keys, key):
            scaled[key] = tuple(value * factor for value, factor in zip(command, factors, strict=True))
    for key in ("needs", "stride", "hold", "move"):
        if section := getattr(keys, key):
            scaled[key] = section.scaled(scale)
    return scaled


def home_of(behaviors: Sequence[Behavior]) -> Behavior:
    """The behavior that a robot starts in and returns to: the first gait."""
    return next((behavior for behavior in behaviors if behavior.kind == "gait"), behaviors[0])
