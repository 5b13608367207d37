"""The simulated Go2's end of DDS: its topics, and its motion switcher's."""

from bcamp.sim.built_in import FALLBACK
from bcamp.sim.simulated_robot import SimulatedRobot
from bcamp.wire.go2 import codec, cyclone, topics
from bcamp.wire.go2.dds import Participant
from bcamp.wire.transport import DdsLink

KEPT = 16  # samples of each topic, between two looks
FALLBACK_STEPS = 50  # between two of the weak commands that others see after a release


class DdsPort:
    def __init__(self, sim: SimulatedRobot, link: DdsLink) -> None:
        self._sim, self._claim = sim, cyclone.claim(cyclone.SIMULATED_ROBOT, link)
        self._participant = participant = Participant(link)
        self._commands = participant.reader(topics.COMMANDS, KEPT)
        self._requests = participant.reader(topics.REQUESTS, KEPT)
        self._states = participant.writer(topics.STATES)
        self._own_commands = participant.writer(topics.COMMANDS)
        self._responses = participant.writer(topics.RESPONSES)

    def listen(self) -> bool:
        """True if a command came."""
        sim = self._sim
        assert sim.built_in
        for request in self._requests.take_messages():
            identity = request.header.identity
            if sim.faults.link_cut or sim.faults.commands_cut:
                continue
            answer = sim.built_in.serve(identity.api_id, request.parameter, sim.engine.time)
            if answer and not (request.header.policy.noreply or sim.faults.states_cut):
                code, data = answer
                header = topics.ResponseHeader(identity, topics.ResponseStatus(code))
                self._responses.write_message(topics.Response(header, data, []))
        return sum(map(sim.receive, self._commands.take())) > 0

    def publish(self, states: list[bytes]) -> None:
        sim = self._sim
        for packet in states:
            self._states.write(packet)
        own = sim.own_command or (None if sim.engine.steps % FALLBACK_STEPS else FALLBACK)
        if own and states:
            self._own_commands.write(codec.encode_command(own))

    def close(self) -> None:
        self._participant.close()
        self._claim.close()
