"""Ground truth and fault injection, for the demo, the recorder and tests.

A JSON object sent to the simulated robot's own port is answered with the truth. It listens on loopback alone.
"""

import contextlib
import json
import secrets
import select
import time
from dataclasses import dataclass
from typing import Annotated, Any

from pydantic import Field

from bcamp.errors import UserError
from bcamp.schema import Record
from bcamp.wire.transport import LOOPBACK, Link, connect

HOST = LOOPBACK
ASK_AGAIN_S = 0.5  # a simulation that was held up may have had no room for the query

Chance = Annotated[float, Field(ge=0, le=1)]
Motor = Annotated[int, Field(ge=0, lt=12)] | None
Foot = Annotated[int, Field(ge=0, lt=4)] | None
Kick = Annotated[float, Field(ge=-50, le=50)]
Reading = Annotated[float, Field(ge=-1000, le=1000)]


class Faults(Record):
    """The defaults are a robot in ordinary condition, whose foot sensors are as poor as owners report."""

    link_cut: bool = False
    commands_cut: bool = False  # the link fails towards the robot only
    states_cut: bool = False  # or only on the way back
    loss: Chance = 0.0  # this and the next four befall each packet, in both directions
    corrupt: Chance = 0.0
    repeat: Chance = 0.0
    reorder: Chance = 0.0
    jitter_s: float = Field(default=0.0, ge=0, le=1)  # the longest of an evenly spread delay

    frozen_tick: bool = False
    zero_state: bool = False
    hot_motor: Motor = None
    dead_motor: Motor = None
    torque_error: float = Field(default=0.0, ge=-0.9, le=1)  # share by which the motors misjudge their torque
    lifted: bool = False
    battery: int = Field(default=90, ge=0, le=100)  # percent, where the protocol carries it

    built_in_returns: bool = False  # a Go2's own controller comes back, and stays for as long as this is set
    built_in_stands: bool = False  # while it is in charge, it has the robot stand

    foot_offsets: tuple[Reading, Reading, Reading, Reading] = (25, -2, -21, -5)  # what each reads in the air
    foot_drift: Reading = 10  # how far those offsets wander
    dead_foot: Foot = 1  # it reads its offset, whatever the load

    remote: str = Field(default="00" * 40, pattern="^[0-9a-f]{80}$")  # the Unitree remote's bytes, in hex
    thumb: bool = False  # the remote's sticks tremble, as when held; without it the radio seems lost


class Query(Record):
    number: int = 0  # comes back with the answer
    inject: dict[str, Any] = Field(default_factory=dict)  # changes to the faults
    velocity: tuple[Kick, Kick, Kick] = (0, 0, 0)  # m/s added, world frame
    spin: tuple[Kick, Kick, Kick] = (0, 0, 0)  # rad/s added, trunk frame


@dataclass(frozen=True)
class Truth:
    time: float  # simulated seconds
    position: list[float]
    quat_wxyz: list[float]
    velocity: list[float]  # world frame
    gyro: list[float]
    joint_pos: list[float]
    torque: list[float]
    foot_contact: list[bool]
    trunk_contact: bool
    tilt: float  # rad
    damping: bool  # the command in force has no stiffness
    damping_since: float  # the simulated time at which that last changed
    commands: int  # how many have arrived intact
    work: float  # J of positive mechanical work so far


class SimClient:
    def __init__(self, port: int, timeout_s: float = 5.0) -> None:
        self._port, self._timeout_s = port, timeout_s
        self._socket = connect(Link(HOST, port))

    def wait_ready(self, timeout_s: float = 30.0) -> Truth:
        deadline = time.monotonic() + timeout_s
        while True:
            try:
                return self.truth()
            except UserError:
                if time.monotonic() > deadline:
                    raise
                time.sleep(0.05)

    def truth(self) -> Truth:
        return self._ask()

    def inject(self, **faults: Any) -> Truth:
        """Changes the named fields of `Faults`."""
        return self._ask(inject=faults)

    def push(self, velocity: Any = (0, 0, 0), spin: Any = (0, 0, 0)) -> Truth:
        return self._ask(velocity=list(velocity), spin=list(spin))

    def close(self) -> None:
        self._socket.close()

    def _ask(self, **query: Any) -> Truth:
        number, deadline = 1 + secrets.randbits(31), time.monotonic() + self._timeout_s
        with contextlib.suppress(ConnectionRefusedError):
            while time.monotonic() < deadline:
                self._socket.send(json.dumps({"number": number, **query}).encode())
                while select.select([self._socket], [], [], ASK_AGAIN_S)[0]:
                    answer = json.loads(self._socket.recv(1 << 16))
                    if "error" in answer:
                        raise UserError(answer["error"])
                    if answer["number"] == number:
                        return Truth(**answer["truth"])
        raise UserError(f"no simulated robot answers on port {self._port}; start one with `bcamp sim`")
