"""Exchanging commands and states with a Go2, and questions with its motion switcher."""

import json
import secrets
import time
from collections import deque
from typing import Any

from bcamp.safety.state import DAMPING, TICK_WRAP_MS, MotorCommand, RobotState
from bcamp.wire.go2 import codec, cyclone, topics
from bcamp.wire.go2.dds import Participant, Reader
from bcamp.wire.go2.handover import Answer, Api, Go2Handover
from bcamp.wire.transport import DdsLink, Spare, Transport

STATES_KEPT = 64  # between two looks
OTHERS_KEPT = 8  # the same, of other controllers' commands and of the switcher's answers
REQUESTS_REMEMBERED = 32
LONGEST_MODE = 40  # characters


class Go2Transport(Transport):
    """It only listens, until `handover` has been updated to the point where the motors are ours."""

    def __init__(self, link: DdsLink) -> None:
        self._link, self._claim = link, cyclone.claim(cyclone.CONTROLLER, link)
        self._participant = Participant(link)
        self._commands = self._participant.writer(topics.COMMANDS)
        self._states = self._participant.reader(topics.STATES, STATES_KEPT)
        self.handover: Go2Handover = Go2Handover(MotionSwitcher(self._participant))
        self._command, self._packet = DAMPING, codec.encode_command(DAMPING)

    @property
    def sockets(self) -> list[Any]:
        return []

    def send(self, command: MotorCommand) -> None:
        if not self.handover.commanding:
            return
        if command is not self._command:
            self._command, self._packet = command, codec.encode_command(command)
        self._commands.write(self._packet)

    def receive(self) -> list[RobotState]:
        states = []
        for packet in self._states.take():
            if state := codec.decode_state(packet) or self._from_unitrees_simulator(packet):
                states.append(state)
            else:
                self.bad_packets += 1
        return states

    def spare(self, packet: bytes) -> Spare:
        return DdsSpare(self._link, packet)

    def close(self) -> None:
        self._participant.close()
        self._claim.close()

    def _from_unitrees_simulator(self, packet: bytes) -> RobotState | None:
        tick = round(1000 * time.monotonic()) % TICK_WRAP_MS
        state = codec.decode_bare_state(packet, tick) if self._link.loopback else None
        if state:
            self.handover.expect_no_switcher()
        return state


class MotionSwitcher:
    def __init__(self, participant: Participant) -> None:
        self._requests = participant.writer(topics.REQUESTS)
        self._responses = participant.reader(topics.RESPONSES, OTHERS_KEPT)
        self._commands = participant.reader(topics.COMMANDS, OTHERS_KEPT)
        self._asked: deque[Any] = deque(maxlen=REQUESTS_REMEMBERED)  # every client gets every answer

    def ask(self, api: Api, mode: str = "") -> None:
        self._asked.append(identity := topics.Identity(secrets.randbits(63), api.value))
        header = topics.RequestHeader(identity, topics.Lease(0), topics.RequestPolicy(0, False))
        self._requests.write_message(topics.Request(header, json.dumps({"name": mode} if mode else {}), []))

    def answers(self) -> list[Answer]:
        ours = [each for each in self._responses.take_messages() if each.header.identity in self._asked]
        return [answer for answer in map(_read_answer, ours) if answer]

    def rival_heard(self) -> bool:
        return any(map(codec.exerts_force, self._commands.take()))


def _read_answer(response: Any) -> Answer | None:
    """None for a check that names no mode, not even the empty one."""
    api, code = Api(response.header.identity.api_id), response.header.status.code
    if code or api is not Api.CHECK:
        return Answer(api, code)
    try:
        mode = json.loads(response.data)["name"]
    except (ValueError, LookupError, TypeError):
        return None
    return Answer(api, code, mode) if isinstance(mode, str) and len(mode) <= LONGEST_MODE else None


class DdsSpare(Spare):
    """A participant of the watchdog's own, which the robot has discovered long before it is needed."""

    def __init__(self, link: DdsLink, packet: bytes) -> None:
        self._link, self._packet = link, packet

    def open(self) -> None:
        self._participant = Participant(self._link)
        self._commands = self._participant.writer(topics.COMMANDS)
        self._states: Reader | None = None

    def send(self) -> None:
        self._commands.write(self._packet)

    def heard(self) -> bool:
        self._states = self._states or self._participant.reader(topics.STATES, 1)
        return bool(self._states.take()) or self._link.loopback  # where no cable can be out
