"""What a policy file says about itself: the JSON under its metadata key `bcamp`."""

from pathlib import Path
from typing import Annotated, Any

from pydantic import Field

from bcamp.behaviors import Behavior
from bcamp.errors import UserError
from bcamp.robots import DEFAULT, Robot, RobotFiles
from bcamp.schema import Record

FORMAT = 2
METADATA_KEY = "bcamp"
SHIPPED_POLICY = Path(__file__).parents[1] / "data" / f"{DEFAULT}.onnx"

Gain = Annotated[float, Field(ge=0, lt=1024)]
Gains = Gain | Annotated[tuple[Gain, ...], Field(min_length=12, max_length=12)]


class SelfCheck(Record):
    """One call of the graph, as flat lists by tensor name."""

    inputs: dict[str, list[float]]
    outputs: dict[str, list[float]]


class PolicyInfo(Record):
    format: int
    robot: str
    robot_files: RobotFiles | None = None  # of a robot that does not ship with bcamp
    joint_names: tuple[str, ...]
    kp: Gains
    kd: Gains
    control_dt: float = Field(gt=0, le=0.1)
    behaviors: tuple[Behavior, ...] = Field(min_length=1)
    training: dict[str, Any]  # commit, seed, settings, steps
    check: SelfCheck


def shipped_policy(robot: Robot | None = None) -> Path:
    """The policy file that comes with bcamp for a robot, or for the default one."""
    path = SHIPPED_POLICY.with_name(f"{robot.name if robot else DEFAULT}.onnx")
    if not path.exists():
        raise UserError(
            f"no policy ships for the robot {path.stem!r}; name a policy file, "
            "or make one with `bcamp train --model`"
        )
    return path
