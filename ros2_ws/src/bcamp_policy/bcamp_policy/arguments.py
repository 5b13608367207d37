"""The launch arguments."""

import re
from collections.abc import Iterable, Mapping
from ipaddress import IPv4Address
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field, model_validator

from bcamp import schema
from bcamp.bags.writer import LIMIT_MB
from bcamp.errors import UserError
from bcamp.viewer.address import USUAL_PORT
from bcamp.wire.go2.cyclone import LAST_DOMAIN
from bcamp.wire.transport import ROBOT_ADDRESS, ROBOT_PORT
from bcamp_teleop.teleop import WALKING_SPEED

File = Annotated[Path, BeforeValidator(lambda text: Path(text).expanduser().absolute())]
Port = Annotated[int, Field(gt=0, lt=2**16)]
NAMESPACE = re.compile(r"/?([A-Za-z_]\w*(/[A-Za-z_]\w*)*/?)?", re.ASCII)


def _argument(default: Any, description: str, **limits: Any) -> Any:
    return Field(default=default, description=description, **limits)


class LaunchArguments(schema.Record):
    robot: Literal["sim", "real"] = _argument("sim", "sim or real; only real addresses hardware")
    model: str = _argument("", "a robot's name or folder; by default, the one that the policy is for")
    address: IPv4Address | None = _argument(None, f"the real robot's address, if not {ROBOT_ADDRESS}")
    port: Port | None = _argument(None, f"the robot's UDP port, if not {ROBOT_PORT}; in sim, any free one")
    interface: str = _argument("", "the network interface with a real Go2's cable, such as eth0")
    dds_domain: int | None = _argument(
        None, "a Go2's DDS domain, if not 0 (1 on lo); in sim, any free one", ge=0, le=LAST_DOMAIN
    )
    transport: Literal["udp", "sdk"] = _argument(
        "udp", "udp for bcamp's own codec, sdk for Unitree's library"
    )
    sdk_library: File | None = _argument(None, "the path of Unitree's library for an A1, for transport:=sdk")
    policy: File | None = _argument(None, "a policy file; by default, the one that ships for the robot")
    limits: File | None = _argument(None, "a YAML file of changes to the supervisor's limits")
    unlock: str = _argument("", "the locked skills that a real robot may perform, as in backflip,leap")
    gamepad: Literal["auto", "sdl", "keyboard", "none"] = _argument(
        "auto", "auto or sdl for a gamepad, keyboard, or none if you publish joy yourself"
    )
    gamepad_profile: str = _argument(
        "sdl", "sdl; for a pad that SDL does not know, xbox, playstation or a file"
    )
    max_speed: float = _argument(WALKING_SPEED, "m/s that no source of commands may pass", gt=0, le=10)
    stamped_cmd_vel: bool = _argument(False, "teleop publishes cmd_vel as a TwistStamped; either type drives")
    namespace: str = _argument("", "the namespace of every node, topic and service")
    discovery: Literal["host", "network"] = _argument(
        "host", "host or network; network lets other computers command the robot"
    )
    record: bool = _argument(True, "record the run as a bag")
    bags: File = _argument(Path.home() / "bcamp_bags", "the folder in which each launch makes a new bag")
    bag_limit_mb: int = _argument(LIMIT_MB, "the size at which a bag stops growing", gt=0, lt=2**31)
    robot_file: File | None = _argument(
        None, "makes the simulated robot like yours; `bcamp calibrate` writes one"
    )
    lockstep: bool = _argument(
        True, "the simulation waits for a busy computer; false gives it a real robot's clock and power limit"
    )
    scene: str = _argument("", "the simulated ground: stairs, kerbs, course, an MJCF file, and so on")
    viewer: bool = _argument(False, "show the launch in a browser, where it can only be watched")
    viewer_port: Port | None = _argument(None, f"the viewer's port, if not {USUAL_PORT} or else any free one")
    headless: bool = _argument(False, "the viewer prints its address, but opens no browser")
    status_line: bool = _argument(True, "keep a line of status in the terminal")
    rviz: bool = _argument(False, "start RViz")

    @model_validator(mode="after")
    def _consistent(self) -> "LaunchArguments":
        if (self.address or self.interface) and self.robot != "real":
            name = "address" if self.address else "interface"
            raise ValueError(f"{name} is for robot:=real; give both or neither")
        if self.robot_file and self.robot != "sim":
            raise ValueError("robot_file is for the simulated robot; leave it out")
        if self.scene and self.robot != "sim":
            raise ValueError("scene is for the simulated robot; leave it out")
        if self.sdk_library and self.transport != "sdk":
            raise ValueError("sdk_library is for transport:=sdk; give both or neither")
        if self.gamepad == "keyboard" and self.gamepad_profile != "sdl":
            raise ValueError("gamepad:=keyboard has one layout; leave gamepad_profile out")
        if not NAMESPACE.fullmatch(self.namespace):
            raise ValueError("a namespace is made of letters, digits, _ and /, as in namespace:=a1")
        return self


def read_arguments(given: Mapping[str, str]) -> LaunchArguments:
    """An empty value stands for the default."""
    values = {name: value for name, value in given.items() if value}
    return schema.validate(LaunchArguments, values, "launch arguments")


def split_arguments(words: Iterable[str]) -> dict[str, str]:
    given = {}
    for word in words:
        name, separator, value = word.partition(":=")
        if not separator:
            raise UserError(f"{word!r} is not a launch argument; write name:=value")
        given[name] = value
    return given


def declarations() -> dict[str, dict[str, str]]:
    """Each argument's default and description, as a launch file declares them."""
    return {
        name: {
            "default": "" if field.default is None else str(field.default),
            "description": field.description,
        }
        for name, field in LaunchArguments.model_fields.items()
        if field.description
    }


def nest_namespace(parent: str, namespace: str) -> str:
    """`namespace` below the one that a parent launch file has pushed, unless it is absolute.

    Nav2's launch files push their own argument `namespace`, which ours then inherits. It counts once.
    """
    if namespace.startswith("/"):
        return "/" + namespace.strip("/")
    outer, inner = ([part for part in name.split("/") if part] for name in (parent, namespace))
    already_pushed = outer[-len(inner) :] == inner
    return "/" + "/".join(outer if already_pushed else outer + inner)
