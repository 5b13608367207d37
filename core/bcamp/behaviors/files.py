"""Reading a behavior file: the keys of a `Behavior`, and the motions that show it."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any, Literal

from pydantic import Field

from bcamp import robots, schema
from bcamp.behaviors.behavior import Behavior, Command, Hold, Kind, MirrorImage, Move, Name, scaled_keys
from bcamp.behaviors.needs import Needs
from bcamp.behaviors.stride import Stride
from bcamp.errors import UserError
from bcamp.robots import Robot, Scale

SHIPPED = Path(__file__).parent / "shipped"


class Keys(schema.Record):
    """The keys of a `Behavior` that a file may give. What it leaves out is taken from the clips."""

    id: int | None = Field(default=None, ge=0)
    kind: Kind | None = None
    command_min: Command | None = None
    command_max: Command | None = None
    command_default: Command | None = None
    tilt_limit: float | None = Field(default=None, gt=0)
    needs: Needs | None = None
    stride: Stride | None = None
    hold: Hold | None = None
    move: Move | None = None
    tracked: bool | None = None
    mirror: MirrorImage | None = None


@dataclass(frozen=True)
class BehaviorFile:
    """A behavior file as it applies to one robot."""

    path: Path
    name: str
    keys: Keys  # scaled to the robot
    motions: list[Any]  # as they are written, for the solver to read and to scale
    scale: Scale

    def behavior(self, **from_clips: Any) -> Behavior:
        """The file's own keys go before those that are given here."""
        own = self.keys.model_dump(exclude_none=True)
        return schema.validate(Behavior, {"name": self.name, **from_clips, **own}, self.path)


class _Frame(schema.Record):
    """The keys that a file has beside those of `Behavior`."""

    format: Literal[1, 2] = 2  # a file of format 1 has only `behavior` and `motions`
    behavior: Name
    # A robot, from which the figures are scaled. Without it they stand as they are.
    written_for: str | None = None
    motions: list[Any] = Field(default_factory=list)


@cache
def shipped_names() -> tuple[str, ...]:
    return tuple(sorted(path.stem for path in SHIPPED.glob("*.yaml")))


def read(source: str | Path, robot: Robot) -> BehaviorFile:
    """`source` is a file, or the name of a shipped behavior."""
    path = SHIPPED / f"{source}.yaml" if str(source) in shipped_names() else Path(source).expanduser()
    if not path.suffix and not path.exists():
        raise UserError(f"{schema.unknown('behavior', str(source), list(shipped_names()))} (or give a file)")
    keys = schema.read_yaml(path)
    behavior_keys = {key: keys.pop(key) for key in Keys.model_fields if key in keys}
    strange = [key for key in keys if key not in _Frame.model_fields]
    if strange and keys.get("format", 1) in (1, 2):  # a newer format is named as such below
        raise UserError(
            f"{path}: {schema.unknown('key', str(strange[0]), [*_Frame.model_fields, *Keys.model_fields])}"
        )
    frame = schema.validate(_Frame, keys, path)

    scale = robot.scale_from(_author(frame.written_for, robot, path))
    given = schema.validate(Keys, behavior_keys, path)
    scaled = given.model_copy(update=scaled_keys(given, scale))
    return BehaviorFile(path, frame.behavior, scaled, frame.motions, scale)


def _author(written_for: str | None, robot: Robot, path: Path) -> Robot:
    """The robot that a file's figures are for."""
    if written_for is None:
        return robot
    name = written_for.strip().lower()
    if name in robots.shipped_names():
        return robots.load(name)
    if name == robot.name.lower():
        return robot
    raise UserError(f"{path}: written_for: {schema.unknown('robot', name, list(robots.shipped_names()))}")
