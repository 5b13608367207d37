"""One adapter for each protocol. A robot's description names its own."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from bcamp.errors import UserError
from bcamp.robots import Robot
from bcamp.safety.state import EXACT_GAINS, GainSteps, MotorCommand, RobotState
from bcamp.schema import unknown
from bcamp.wire import codec, go1
from bcamp.wire.go1_sdk import Go1SdkTransport
from bcamp.wire.go2 import codec as go2
from bcamp.wire.go2 import cyclone
from bcamp.wire.sdk import SdkTransport
from bcamp.wire.transport import LOCAL_PORT, DdsLink, Link, Transport, UdpTransport


@dataclass(frozen=True)
class Protocol:
    """A decoder gives None for a packet that it cannot use."""

    open: Callable[[Any], Transport]  # takes a `link_type`
    gain_steps: GainSteps
    encode_command: Callable[[MotorCommand], bytes]
    decode_command: Callable[[bytes], MotorCommand | None]
    encode_state: Callable[[RobotState], bytes]
    decode_state: Callable[[bytes], RobotState | None]
    link_type: type[Link | DdsLink] = Link
    local_port: int = LOCAL_PORT  # from which a real robot is addressed over UDP
    sdk_is_a_file: bool = False  # Unitree's library is given by its path, and is no Python package


def _open_a1(link: Link) -> Transport:
    if link.sdk_library:
        return SdkTransport(link)
    if link.sdk:
        raise UserError("Unitree's library for the A1 is no Python package; give the path of its .so file")
    return UdpTransport(link, codec.encode_command, codec.decode_state)


def _open_go1(link: Link) -> Transport:
    if link.sdk_library:
        raise UserError("Unitree's library for the Go1 is the package unitree-legged-sdk; give no path")
    if link.sdk:
        return Go1SdkTransport(link)
    return UdpTransport(link, go1.encode_command, go1.decode_state)


def _open_go2(link: DdsLink) -> Transport:
    if not isinstance(link, DdsLink):
        raise UserError("a Go2 speaks DDS, so it is reached by a network interface and not by an address")
    cyclone.check(link)
    from bcamp.wire.go2.transport import Go2Transport  # only a Go2's owner has CycloneDDS

    return Go2Transport(link)


PROTOCOLS = {
    "a1": Protocol(
        open=_open_a1,
        gain_steps=GainSteps(kp=1 / codec.KP_SCALE, kd=1 / codec.KD_SCALE),
        encode_command=codec.encode_command,
        decode_command=codec.decode_command,
        encode_state=codec.encode_state,
        decode_state=codec.decode_state,
        sdk_is_a_file=True,
    ),
    "go1": Protocol(
        open=_open_go1,
        gain_steps=GainSteps(kp=1 / codec.KP_SCALE, kd=1 / codec.KD_SCALE),
        encode_command=go1.encode_command,
        decode_command=go1.decode_command,
        encode_state=go1.encode_state,
        decode_state=go1.decode_state,
        local_port=go1.LOCAL_PORT,
    ),
    "go2": Protocol(
        open=_open_go2,
        gain_steps=EXACT_GAINS,
        encode_command=go2.encode_command,
        decode_command=go2.decode_command,
        encode_state=go2.encode_state,
        decode_state=go2.decode_state,
        link_type=DdsLink,
    ),
}


def protocol_of(robot: Robot) -> Protocol:
    name = robot.datasheet.protocol.strip().lower()
    if name not in PROTOCOLS:
        raise UserError(f"the robot {robot.name}: {unknown('protocol', name, list(PROTOCOLS))}")
    return PROTOCOLS[name]
