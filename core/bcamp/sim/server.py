"""The simulated robot on loopback, in real time."""

import contextlib
import json
import select
import time
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from bcamp.errors import UserError
from bcamp.motor_loop.lockstep import PATIENCE_S, WATCHDOG_TIMEOUT_S
from bcamp.safety.limits import SHUTDOWN_S
from bcamp.schema import validate
from bcamp.sim.engine import DT
from bcamp.sim.simulated_robot import SimulatedRobot
from bcamp.simulated.client import HOST, Faults, Query
from bcamp.wire.go2 import cyclone
from bcamp.wire.transport import DdsLink, bind

if TYPE_CHECKING:
    from bcamp.sim.dds_port import DdsPort

MOST_BEHIND_S = 0.004  # time lost beyond this is given up, so a busy machine gives slow motion and no bursts
LEAD_STEPS = 4  # in lockstep, how far the simulation runs past its controller's last packet
CONTROLLER_GONE_S = WATCHDOG_TIMEOUT_S + 1  # of silence; a frozen controller's watchdog speaks up before that
MOST_PACKETS = 16  # read for each step, so that a client that asks without pause cannot stop the physics


class Server:
    """Over UDP, states go to whoever sent the last command. For `lockstep`, see `motor_loop.lockstep`.

    A robot that speaks DDS does so on the link `dds`, and its UDP port only answers queries.
    """

    def __init__(
        self, sim: SimulatedRobot, port: int, lockstep: bool = False, dds: DdsLink | None = None
    ) -> None:
        self.sim = sim
        self.socket = bind(HOST, port)
        self.port = self.socket.getsockname()[1]
        self.dds = _open_dds(sim, dds) if dds else None
        self._lockstep = lockstep
        self._controller: Any = None
        self._heard_at = -float("inf")
        self._steps_unheard = self._last_push = 0

    def run(self, stopping: Callable[[], bool]) -> None:
        """Until `stopping`, and then for as long as a controller needs to lay the robot down."""
        due, leave_by = time.monotonic(), None
        while True:
            now = time.monotonic()
            built_in = self.sim.built_in
            controlled = now - self._heard_at < CONTROLLER_GONE_S and not (built_in and built_in.mode)
            if leave_by is None and stopping():
                leave_by = self.sim.engine.time + SHUTDOWN_S
            at_rest = self.sim.damping and not built_in  # which is still to be given its motors back
            if leave_by is not None and (at_rest or not controlled or self.sim.engine.time > leave_by):
                return
            if self._lockstep and controlled and self._steps_unheard >= LEAD_STEPS:
                select.select([self.socket], [], [], DT if self.dds else PATIENCE_S / 10)
                self._listen()
                continue
            self.step()
            due = max(due + DT, now - MOST_BEHIND_S)
            time.sleep(max(due - time.monotonic(), 0))

    def step(self) -> None:
        self._listen()
        self._steps_unheard += 1
        states = self.sim.step()
        if self.dds:
            self.dds.publish(states)
        elif self._controller:
            for packet in states:
                self._send(packet, self._controller)

    def close(self) -> None:
        self.socket.close()
        if self.dds:
            self.dds.close()

    def _listen(self) -> None:
        if self.dds and self.dds.listen():
            self._heard_at, self._steps_unheard = time.monotonic(), 0
        with contextlib.suppress(BlockingIOError):
            for _ in range(MOST_PACKETS):
                packet, sender = self.socket.recvfrom(4096)
                if packet.startswith(b"{"):
                    self._send(json.dumps(self._answer(packet)).encode(), sender)
                elif not self.dds and self.sim.receive(packet):
                    self._controller, self._heard_at, self._steps_unheard = sender, time.monotonic(), 0

    def _answer(self, packet: bytes) -> dict[str, Any]:
        try:
            query = validate(Query, json.loads(packet), "simulated robot")
            if query.inject:
                self.sim.faults = validate(Faults, dict(self.sim.faults) | query.inject, "simulated robot")
        except (UserError, ValueError, RecursionError) as error:
            return {"error": str(error)}
        if any(query.velocity + query.spin) and not (query.number and query.number == self._last_push):
            self._last_push = query.number  # a query that is sent again pushes only once
            self.sim.engine.kick(query.velocity, query.spin)
        return {"number": query.number, "truth": vars(self.sim.truth())}

    def _send(self, packet: bytes, address: Any) -> None:
        with contextlib.suppress(OSError):
            self.socket.sendto(packet, address)


def _open_dds(sim: SimulatedRobot, link: DdsLink) -> "DdsPort":
    cyclone.check(link)
    from bcamp.sim.dds_port import DdsPort  # only a Go2's owner has CycloneDDS

    return DdsPort(sim, link)
