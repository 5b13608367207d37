"""The bridge's handle on the motor loop, which runs in another process so that nothing here can stall it."""

import contextlib
import itertools
import select
import socket
import subprocess
import sys
import threading
import time
import traceback
from collections.abc import Callable, Sequence
from typing import Any

from bcamp.errors import UserError
from bcamp.motor_loop.channel import Ask, Channel, Finished, Order, Publishers, Setup, Started
from bcamp.motor_loop.lockstep import PATIENCE_S
from bcamp.robots import Robot
from bcamp.safety.limits import SHUTDOWN_S, Limits
from bcamp.safety.messages import (
    Health,
    Mode,
    PolicySummary,
    Reply,
    Request,
    Sample,
    Status,
    Targets,
    without_urdf,
)
from bcamp.safety.state import RobotState
from bcamp.wire.transport import DdsLink, Link

REPLY_S = 2.0
SLOWEST_SIMULATION = 5  # times slower than real time
FROZEN_S = 0.5  # of silence from a loop that reports ten times a second


class Motors:
    """Starts the motor loop and its watchdog. The robot is limp until it is asked to stand up.

    The callbacks run on a thread of this object, and get only the newest of a backlog: `on_sample` once
    per `control_dt`, `on_state` at 100 Hz, and `on_status` at each change.

    A `simulated` robot is driven in lockstep, and is not held to the maker's power guard. `unlock`
    names the skills that its owner allows a real one.
    """

    def __init__(
        self,
        robot: Robot,
        link: Link | DdsLink,
        limits: Limits | None = None,
        on_sample: Callable[[Sample], object] | None = None,
        on_state: Callable[[RobotState], object] | None = None,
        on_status: Callable[[Status], object] | None = None,
        simulated: bool = False,
        unlock: Sequence[str] = (),
    ) -> None:
        if simulated and not link.loopback:
            raise UserError(f"{link} is not on this computer, so it cannot be a simulated robot")
        limits = limits or Limits()
        self.status, self.health = Status(), Health()
        self.finished = False  # the loop has exited
        self.farewell = ""  # how it handed the motors back, if the robot has a controller of its own
        self._on_sample, self._on_state, self._on_status = on_sample, on_state, on_status
        self._frozen_s = PATIENCE_S if simulated else max(FROZEN_S, limits.watchdog_timeout_s)
        self._shutdown_s = SHUTDOWN_S * (SLOWEST_SIMULATION if simulated else 1)
        self._numbers = itertools.count()
        self._replies: dict[int, Reply] = {}
        self._replied = threading.Condition()

        ours, theirs = socket.socketpair(type=socket.SOCK_SEQPACKET)
        with theirs:
            command = [sys.executable, "-m", "bcamp.motor_loop.process", str(theirs.fileno())]
            self._process = subprocess.Popen(
                command, pass_fds=[theirs.fileno()], stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL
            )
        self.pid = self._process.pid
        self._loop = Channel(ours)
        self._loop.send(Setup(without_urdf(robot), link, limits, simulated, tuple(unlock)))
        select.select([self._loop], [], [])
        first = next(iter(self._loop.receive(most=1)), None)
        if not isinstance(first, Started):
            self._loop.close()
            status = self._process.wait()
            raise first or UserError(f"the motor loop did not start (exit status {status})")
        self.watchdog_pid = first.watchdog_pid
        self._reader = threading.Thread(target=self._read, name="motors", daemon=True)
        self._reader.start()

    def configure(self, policy: PolicySummary) -> None:
        self._loop.send(policy)

    def submit(self, targets: Targets) -> None:
        self._loop.send(targets)

    def set_publishers(self, count: int) -> None:
        self._loop.send(Publishers(count))

    def reset_health(self) -> None:
        self._loop.send(Order.RESET_HEALTH)

    def request(self, request: Request) -> Reply:
        """Waits for the answer, so do not call it from a callback."""
        number = next(self._numbers)
        self._loop.send(Ask(request, number, time.monotonic() + REPLY_S / 2))
        with self._replied:
            self._replied.wait_for(lambda: number in self._replies or self.finished, REPLY_S)
            return self._replies.pop(
                number, Reply(False, "the motor loop does not answer; restart the bridge")
            )

    def shutdown(self) -> None:
        """Has the robot come down and lie down. Keep the targets coming until `finished`."""
        self._loop.send(Order.SHUT_DOWN)

    def close(self) -> None:
        self.shutdown()
        self._reader.join(self._shutdown_s)
        if not self.finished:
            self._process.kill()  # it is frozen; the watchdog sees to the robot
        self._process.wait()
        self._reader.join()
        self._loop.close()

    def __enter__(self) -> "Motors":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _read(self) -> None:
        orderly = False
        while not self._loop.closed:
            if not select.select([self._loop], [], [], self._frozen_s)[0]:
                self._lost("the motor loop is frozen")
            newest: dict[type, Any] = {}
            for message in self._loop.receive(most=4096):
                newest[type(message)] = message
                if type(message) is Status:
                    self._tell(message)
                elif type(message) is tuple:
                    number, reply = message
                    with self._replied:
                        self._replies[number] = reply
                        self._replied.notify_all()
            _call(self._on_sample, newest.get(Sample))
            _call(self._on_state, newest.get(RobotState))
            self.health = newest.get(Health, self.health)
            if Finished in newest:
                orderly, self.farewell = True, newest[Finished].farewell
        if not orderly:
            self._lost("the motor loop died; restart the bridge")
        with self._replied:
            self.finished = True
            self._replied.notify_all()

    def _lost(self, reason: str) -> None:
        self._tell(
            Status(Mode.DAMPING, self.status.behavior, fault=reason, last_fault=reason, not_ready=reason)
        )

    def _tell(self, status: Status) -> None:
        if status != self.status:
            self.status = status
            _call(self._on_status, status)


def _call(callback: Callable[[Any], object] | None, value: object) -> None:
    if callback and value is not None:
        try:
            callback(value)
        except Exception:  # a log to a terminal that has gone must not cut the controller off
            with contextlib.suppress(OSError):
                traceback.print_exc()
