"""What the motor loop asks of any link to a robot, and the plainest such link: UDP."""

import contextlib
import errno
import ipaddress
import socket
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from bcamp.errors import UserError
from bcamp.loopback import LOOPBACK as LOOPBACK
from bcamp.safety.state import DAMPING, MotorCommand, RobotState

ROBOT_ADDRESS, ROBOT_PORT, LOCAL_PORT = "192.168.123.10", 8007, 8080  # as Unitree ships its robots
ROBOT_DOMAIN, SIMULATED_DOMAIN = 0, 1  # of DDS, as Unitree ships its robots and its simulator
LOOPBACK_INTERFACE = "lo"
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
    domain: int = ROBOT_DOMAIN

    @classmethod
    def on(cls, interface: str, domain: int | None = None) -> "DdsLink":
        """By default in the domain of a real robot, or on loopback in that of a simulated one."""
        usual = SIMULATED_DOMAIN if interface == LOOPBACK_INTERFACE else ROBOT_DOMAIN
        return cls(interface, usual if domain is None else domain)

    @property
    def loopback(self) -> bool:
        return self.interface == LOOPBACK_INTERFACE

    def __str__(self) -> str:
        return f"DDS domain {self.domain} on {self.interface}"


class Handover:
    """Who has the motors. This one is for a robot whose owner switches its own controller off by hand."""

    commanding = True  # what is sent goes out
    obstacle = ""  # why the motors are not ours; empty while they are
    farewell = ""  # for the operator, on how they were handed back

    def update(self, resting: bool, now: float) -> None:
        """Called at each period. `resting` says that the robot would not drop if its motors went limp."""

    def hand_back(self, objection: str, now: float) -> bool:
        """Called at the end, again and again until it returns True. An `objection` says why not to."""
        return True


class Spare(ABC):
    """The watchdog's way of sending one packet. It is pickled, and then opened in the watchdog's process."""

    descriptors: tuple[int, ...] = ()  # that this process inherits

    @abstractmethod
    def open(self) -> None: ...

    @abstractmethod
    def send(self) -> None: ...

    @abstractmethod
    def heard(self) -> bool:
        """Whether, since the last call, the robot has spoken or has proved not to be there."""


class SocketSpare(Spare):
    """It shares the motor loop's socket, so the robot sees one sender."""

    def __init__(self, shared: socket.socket, packet: bytes) -> None:
        self.descriptors, self._packet = (shared.fileno(),), packet

    def open(self) -> None:
        self._socket = socket.socket(fileno=self.descriptors[0])
        self._refused = False

    def send(self) -> None:
        try:
            self._socket.send(self._packet, socket.MSG_DONTWAIT)
        except OSError as error:
            self._refused |= isinstance(error, ConnectionRefusedError)

    def heard(self) -> bool:
        heard, self._refused = self._refused, False
        try:
            for _ in range(_MOST_AT_ONCE):
                self._socket.recv(1, socket.MSG_DONTWAIT)
                heard = True
        except OSError as error:
            heard |= isinstance(error, ConnectionRefusedError)
        return heard


class Transport(ABC):
    """No method blocks, and none raises when the link is down: silence is the only symptom."""

    socket: socket.socket  # connected, so the kernel drops datagrams from any other address
    bad_packets = 0
    handover = Handover()

    @property
    def sockets(self) -> list[Any]:
        """Those that become readable when a state arrives. A transport that has none is polled."""
        return [self.socket]

    @abstractmethod
    def send(self, command: MotorCommand) -> None: ...

    @abstractmethod
    def receive(self) -> list[RobotState]:
        """Intact states that came since the last call, in their order of arrival."""

    def spare(self, packet: bytes) -> Spare:
        return SocketSpare(self.socket, packet)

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
