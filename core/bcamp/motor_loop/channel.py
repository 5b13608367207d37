"""The private line between the bridge and its motor loop. Neither end can block the other."""

import contextlib
import os
import pickle
import socket
from dataclasses import dataclass
from enum import Enum, auto
from typing import Any

from bcamp.robots import Robot
from bcamp.safety.limits import Limits
from bcamp.safety.messages import Request
from bcamp.wire.transport import DdsLink, Link

_LARGEST_PACKET = 1 << 14  # bytes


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
    """One end of a sequenced-packet socket pair. What finds no room is dropped.

    A message that is larger than a packet, such as a policy's paths, travels as a file in memory.
    """

    def __init__(self, end: socket.socket) -> None:
        self._end = end
        self._end.setblocking(False)
        self.closed = False  # by the other end

    def fileno(self) -> int:
        return self._end.fileno()

    def send(self, message: Any) -> None:
        data = pickle.dumps(message, pickle.HIGHEST_PROTOCOL)
        with contextlib.suppress(OSError):
            if len(data) <= _LARGEST_PACKET:
                self._end.send(data)
                return
            with open(os.memfd_create("message"), "wb") as file:
                file.write(data)
                file.seek(0)
                socket.send_fds(self._end, [b"."], [file.fileno()])

    def receive(self, most: int = 16) -> list[Any]:
        messages: list[Any] = []
        # A peer that exits with unread messages shows as one reset, ahead of its own last ones.
        with contextlib.suppress(BlockingIOError, ConnectionResetError):
            while len(messages) < most and not self.closed:
                data, descriptors, _, _ = socket.recv_fds(self._end, _LARGEST_PACKET, 1)
                if descriptors:
                    with open(descriptors[0], "rb") as file:
                        messages.append(pickle.load(file))
                elif data:
                    messages.append(pickle.loads(data))
                else:
                    self.closed = True
        return messages

    def close(self) -> None:
        self._end.close()
