"""Exchanging packets with one robot over UDP."""

import contextlib
import errno
import ipaddress
import socket
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass

from bcamp.errors import UserError
from bcamp.safety.state import DAMPING, MotorCommand, RobotState

ROBOT_ADDRESS, ROBOT_PORT, LOCAL_PORT = "192.168.123.10", 8007, 8080  # as Unitree ships its robots
LOOPBACK = "127.0.0.1"
PERIOD_S = 0.002  # between commands
_LARGEST_PACKET = 2048  # bytes
_MOST_AT_ONCE = 256  # packets read in one call, so that a flood cannot hold up the caller


@dataclass(frozen=True)
class Link:
    """Where the robot is. There is no default address, so nothing reaches hardware by accident."""

    address: str
    port: int
    local_port: int = 0  # 0 for any free one
    sdk_library: str | None = None  # the path of Unitree's library for an A1; None for our own codec
    sdk: bool = False  # through Unitree's library for a Go1, which is a Python package

    @property
    def loopback(self) -> bool:
        return self.address.startswith("127.")

    def __str__(self) -> str:
        return f"{self.address}:{self.port}"


@dataclass(frozen=True)
class DdsLink:
    """Where a robot that speaks DDS is. There is no default interface, for the same reason."""

    interface: str
    domain: int = 0

    @property
    def loopback(self) -> bool:
        return self.interface == "lo"

    def __str__(self) -> str:
        return f"DDS domain {self.domain} on {self.interface}"


class Transport(ABC):
    """Neither method blocks, and neither raises when the link is down: silence is the only symptom."""

    socket: socket.socket  # connected, so the kernel drops datagrams from any other address
    bad_packets = 0

    @abstractmethod
    def send(self, command: MotorCommand) -> None: ...

    @abstractmethod
    def receive(self) -> list[RobotState]:
        """Intact states that came since the last call, in their order of arrival."""

    def close(self) -> None:
        self.socket.close()


class UdpTransport(Transport):
    def __init__(
        self,
        link: Link,
        encode: Callable[[MotorCommand], bytes],
        decode: Callable[[bytes], RobotState | None],
    ) -> None:
        self.socket = connect(link)
        self._encode, self._decode = encode, decode
        self._command, self._packet = DAMPING, encode(DAMPING)

    def send(self, command: MotorCommand) -> None:
        if command is not self._command:
            self._command, self._packet = command, self._encode(command)
        with contextlib.suppress(OSError):
            self.socket.send(self._packet)

    def receive(self) -> list[RobotState]:
        states = []
        for _ in range(_MOST_AT_ONCE):
            try:
                state = self._decode(self.socket.recv(_LARGEST_PACKET))
            except OSError:
                break
            if state is None:
                self.bad_packets += 1
            else:
                states.append(state)
        return states


def connect(link: Link) -> socket.socket:
    try:
        ipaddress.IPv4Address(link.address)
    except ValueError:
        raise UserError(f"{link.address!r} is not an IPv4 address; give one like 127.0.0.1") from None
    if not (0 < link.port < 2**16 and 0 <= link.local_port < 2**16):
        raise UserError(f"ports go from 1 to 65535; {link.port} and {link.local_port} were given")
    udp = bind("", link.local_port)
    try:
        udp.connect((link.address, link.port))
    except OSError as error:
        udp.close()
        raise UserError(
            f"{link.address}: {error.strerror}; check the cable and this host's address"
        ) from None
    return udp


def bind(address: str, port: int) -> socket.socket:
    udp = socket.socket(socket.AF_INET, socket.SOCK_DGRAM)
    udp.setblocking(False)
    try:
        udp.bind((address, port))
    except OSError as error:
        udp.close()
        if error.errno == errno.EADDRINUSE:
            cure = f"stop the program that has it (`ss -uapn sport = :{port}` names it) or choose another"
            raise UserError(f"UDP port {port} is in use; {cure}") from None
        raise UserError(f"UDP port {port}: {error.strerror}; choose another") from None
    return udp
