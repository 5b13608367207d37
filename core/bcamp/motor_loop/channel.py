"""The private line between the bridge and its motor loop. Neither end can block the other."""

import contextlib
import pickle
import socket
from dataclasses import dataclass
from enum import Enum, auto
from typing import Any

from bcamp.robots import Robot
from bcamp.safety.limits import Limits
from bcamp.safety.messages import Request
from bcamp.wire.transport import DdsLink, Link

_MAX_BYTES = 1 << 16


class Order(Enum):
    SHUT_DOWN = auto()
    RESET_HEALTH = auto()


@dataclass(frozen=True)
class Setup:
    """The bridge's first message."""

    robot: Robot
    link: Link | DdsLink
    limits: Limits
    simulated: bool
    unlock: tuple[str, ...]


@dataclass(frozen=True)
class Started:
    watchdog_pid: int


@dataclass(frozen=True)
class Finished:
    """The loop's last word."""

    farewell: str


@dataclass(frozen=True)
class Publishers:
    count: int


@dataclass(frozen=True)
class Ask:
    request: Request
    number: int
    expires: float

    def counts_at(self, now: float) -> bool:
        """A caller who has been told that the loop did not answer must not see the robot start later."""
        return now < self.expires or self.request in (Request.DAMP, Request.LIE_DOWN)


class Channel:
    """One end of a sequenced-packet socket pair. What finds no room, or is too large, is dropped."""

    def __init__(self, end: socket.socket) -> None:
        self._end = end
        self._end.setblocking(False)
        self.closed = False  # by the other end

    def fileno(self) -> int:
        return self._end.fileno()

    def send(self, message: Any) -> None:
        data = pickle.dumps(message, pickle.HIGHEST_PROTOCOL)
        if len(data) <= _MAX_BYTES:
            with contextlib.suppress(OSError):
                self._end.send(data)

    def receive(self, most: int = 16) -> list[Any]:
        messages: list[Any] = []
        # A peer that exits with unread messages shows as one reset, ahead of its own last ones.
        with contextlib.suppress(BlockingIOError, ConnectionResetError):
            while len(messages) < most and not self.closed:
                if data := self._end.recv(_MAX_BYTES):
                    messages.append(pickle.loads(data))
                else:
                    self.closed = True
        return messages

    def close(self) -> None:
        self._end.close()
