"""The motor loop and the simulated Go2 over DDS, in simulated time: in one process, DDS delivers at once."""

import dataclasses
import math
import socket

import numpy as np
import pytest

from bcamp import robots
from bcamp.errors import UserError
from bcamp.loopback import _udp_sockets
from bcamp.motor_loop.loop import MotorLoop
from bcamp.runtime.pilot import Pilot
from bcamp.safety.messages import Mode, PolicySummary, Request, Sample
from bcamp.safety.state import DAMPING, MotorCommand
from bcamp.safety.supervisor import Supervisor
from bcamp.sim import built_in
from bcamp.sim.engine import DT
from bcamp.sim.server import Server
from bcamp.sim.simulated_robot import SimulatedRobot
from bcamp.simulated.client import Faults
from bcamp.wire.go2 import codec
from bcamp.wire.go2.handover import HAND_BACK_S, PARTING_S, Api
from bcamp.wire.protocols import protocol_of
from bcamp.wire.remote import encode_remote
from bcamp.wire.transport import DdsLink

GO2, LINK = robots.load("go2"), DdsLink("lo", 2)
STAND = MotorCommand(GO2.stand_pose.tolist(), [60.0] * 12, [2.0] * 12)
open_transport = protocol_of(GO2).open


class Rig:
    def __init__(self, policy, cleanup):
        self.sim = SimulatedRobot(GO2, built_in=True)
        self.server = Server(self.sim, 0, dds=LINK)
        cleanup.callback(self.server.close)
        self.transport = open_transport(LINK)
        cleanup.callback(self.transport.close)
        self.supervisor = Supervisor(GO2, simulated=True)
        self.supervisor.configure(PolicySummary.of(policy.info))
        self.pilot, self.posted, self.asked = Pilot(policy, lambda: self.now), [], []
        self.loop = MotorLoop(self.transport, self.supervisor, self.posted.append, lambda: self.now)
        self.serve, self.sim.built_in.serve = self.sim.built_in.serve, self._serve

    @property
    def now(self):
        return self.sim.engine.time

    @property
    def not_ready(self):
        return self.supervisor.status(self.now).not_ready

    def inject(self, **faults):
        self.sim.faults = Faults(**dict(self.sim.faults) | faults)

    def step(self):
        self.server.step()
        self.loop.receive()
        for sample in [message for message in self.posted if isinstance(message, Sample)]:
            self.loop.handle(self.pilot.step(sample))
        self.posted.clear()
        self.loop.tick()

    def run(self, seconds):
        for _ in range(round(seconds / DT)):
            self.step()

    def until(self, condition, seconds):
        deadline = self.now + seconds
        while not condition():
            assert self.now < deadline, self.supervisor.status(self.now)
            self.step()

    def take_over(self):
        self.until(lambda: not self.not_ready, 3)
        return self

    def stand_up(self):
        assert self.supervisor.request(Request.STAND_UP, self.now).accepted
        self.until(lambda: self.supervisor.mode is Mode.STANDING, 4)
        assert self.sim.truth().position[2] > 0.27

    def leave(self):
        self.supervisor.shutdown(self.now)
        self.until(lambda: self.loop.finished, 3 + HAND_BACK_S)
        return self.transport.handover.farewell

    def _serve(self, api, parameter, now):
        self.asked += [] if api == Api.CHECK else [(api, parameter)]
        return self.serve(api, parameter, now)


@pytest.fixture
def rig(policy, cleanup):
    return Rig(policy, cleanup)


@pytest.fixture
def stranger(cleanup):
    from bcamp.wire.go2.dds import Participant

    participant = Participant(LINK)
    cleanup.callback(participant.close)
    return participant


@pytest.fixture(scope="module")
def topics():
    from bcamp.wire.go2 import topics

    return topics


@pytest.mark.parametrize("mode", ["mcf", "ai"])
def test_a_lying_robot_is_taken_over_and_handed_back_under_its_own_name(rig, mode, monkeypatch):
    monkeypatch.setattr(built_in, "MODE", mode)
    rig.sim.built_in.mode = mode
    assert min(rig.sim.truth().joint_pos[2::3]) < GO2.joint_lower[2] - 0.05
    rig.until(lambda: rig.asked, 1.5)
    assert rig.sim.commands == 1  # none came before the request
    while rig.sim.own_command:  # it still writes, though the switcher says that it has gone
        assert not rig.supervisor.request(Request.STAND_UP, rig.now).accepted
        rig.step()
    rig.take_over().stand_up()
    assert rig.leave() == f"the robot's own controller ({mode}) has the motors again"
    assert rig.asked == [(Api.RELEASE, "{}"), (Api.SELECT, f'{{"name": "{mode}"}}')]
    assert rig.sim.built_in.mode == mode and rig.sim.truth().position[2] < 0.14
    assert not rig.supervisor.last_fault


def test_a_standing_robot_is_left_alone_until_it_lies_down(rig):
    rig.inject(built_in_stands=True)
    rig.run(2.5)
    assert "lay the robot down" in rig.not_ready and rig.sim.truth().position[2] > 0.27
    assert not rig.asked and not rig.sim.commands
    rig.inject(built_in_stands=False)
    rig.until(lambda: rig.asked, 3)
    assert rig.sim.truth().position[2] < 0.14


def test_leaving_a_robot_that_was_never_taken_sends_it_nothing(rig):
    rig.run(0.3)
    assert "not ours" in rig.leave() and not rig.asked and not rig.sim.commands


@pytest.mark.parametrize("answer", [None, (3203, ""), (0, "{"), (0, '{"name": null}')])
def test_without_word_from_the_switcher_nothing_is_sent(rig, answer):
    rig.serve = lambda *_: answer
    rig.run(1.3)
    assert "does not answer" in rig.not_ready and not rig.asked and not rig.sim.commands


def test_a_refused_release_is_named_and_ends_our_commands(rig):
    serve = rig.serve
    rig.serve = lambda api, *rest: (7002, "") if api == Api.RELEASE else serve(api, *rest)
    rig.run(1.5)
    assert "refuses to go (error 7002)" in rig.not_ready and rig.sim.commands < 3


@pytest.mark.parametrize("rival", ["its own controller", "another program"])
def test_a_rival_gets_the_motors_without_a_fight(rig, stranger, topics, rival):
    rig.take_over()
    rig.supervisor.request(Request.STAND_UP, rig.now)
    rig.run(0.3)
    writer, ours = stranger.writer(topics.COMMANDS), stranger.reader(topics.COMMANDS, 500)
    rig.inject(built_in_returns=rival == "its own controller", built_in_stands=True)
    for step in range(100):
        if rival == "another program":
            writer.write(codec.encode_command(STAND))
        rig.step()
        assert not step or (rig.supervisor.mode is Mode.DAMPING and "took the motors" in rig.supervisor.fault)
    damping = ours.take().count(codec.encode_command(DAMPING))
    assert damping == pytest.approx(PARTING_S / DT, abs=1)


def test_a_return_is_noticed_by_the_switcher_alone(rig):
    rig.take_over().supervisor.request(Request.STAND_UP, rig.now)
    rig.sim.built_in.mode = "mcf"  # as if its commands could not be heard
    rig.until(lambda: rig.supervisor.fault, 1.1)
    assert rig.supervisor.mode is Mode.DAMPING and "took the motors" in rig.supervisor.fault


@pytest.mark.parametrize("trouble", ["stop", "on its back", "silence"])
def test_when_the_motors_are_not_handed_back_the_operator_is_told(rig, trouble):
    rig.take_over()
    if trouble == "stop":
        rig.supervisor.request(Request.STAND_UP, rig.now)
        rig.run(0.1)
        rig.inject(remote=encode_remote("L2", "B").hex())
        rig.run(2 * DT)
        assert rig.sim.damping and "Unitree remote" in rig.supervisor.fault
    elif trouble == "on its back":
        rig.sim.engine.hold([0, 0, 0.3], [0, 1, 0, 0])
        rig.run(0.5)
    else:
        rig.sim.built_in.hung = True
    told = {"stop": "because of the fault", "on its back": "not lying on its belly", "silence": "not answer"}
    assert told[trouble] in rig.leave() and not rig.sim.built_in.mode and rig.sim.damping


def test_the_built_in_controller_fights_until_it_is_released(rig, stranger, topics):
    writer, serve = stranger.writer(topics.COMMANDS), rig.serve

    def torque_swing(packet):
        torques = []
        for _ in range(300):
            writer.write(packet)
            rig.server.step()
            torques.append(rig.sim.truth().torque[2])
        return np.abs(np.diff(torques[-50:])).mean()

    assert torque_swing(codec.encode_command(STAND)) > 10
    serve(Api.RELEASE, "{}", rig.now - built_in.LEAVING_S)
    assert torque_swing(codec.encode_command(STAND)) < 1
    torque_swing(codec.encode_command(DAMPING)[:-1] + b"?")
    assert not rig.sim.damping
    assert serve(Api.SELECT, '{"name": "ai"}', rig.now) == (7004, "")
    assert serve(Api.SELECT, '{"name": "normal"}', rig.now) is serve(Api.CHECK, "{}", rig.now) is None


def test_dds_reads_our_packets_as_we_do(rig, topics):
    rig.inject(battery=57, hot_motor=3, remote=encode_remote("A").hex())
    for _ in range(5):
        (packet,) = rig.sim.step()
    ours, theirs = codec.decode_state(packet), topics.LowState.deserialize(packet)
    assert theirs.serialize() == packet
    assert (theirs.tick, theirs.bms_state.soc, bytes(theirs.wireless_remote)) == (10, 57, ours.remote)
    imu = theirs.imu_state
    assert (*imu.quaternion, *imu.gyroscope, *imu.accelerometer) == ours.quat_wxyz + ours.gyro + ours.accel
    assert [(m.q, m.dq, m.tau_est, m.temperature) for m in theirs.motor_state[:12]] == list(
        zip(ours.joint_pos, ours.joint_vel, ours.torque, ours.temperature, strict=True)
    )
    assert tuple(theirs.foot_force) == ours.foot_force
    command = topics.LowCmd.deserialize(codec.encode_command(MotorCommand(*([n] * 12 for n in range(1, 6)))))
    assert dataclasses.astuple(command.motor_cmd[11])[:6] == (1, 1, 4, 5, 2, 3)


def test_a_link_has_one_controller_and_one_simulated_robot(rig):
    with pytest.raises(UserError, match="in use by another controller"):
        open_transport(LINK)
    with pytest.raises(UserError, match="in use by another simulated robot"):
        Server(SimulatedRobot(GO2, built_in=True), 0, dds=LINK)


def test_on_loopback_no_socket_listens_to_the_network(rig):
    places = [
        (udp.getsockname()[0], udp.getsockopt(socket.SOL_SOCKET, socket.SO_BINDTODEVICE, 16))
        for udp in _udp_sockets()
    ]
    assert len(places) > 1 and all(host == "127.0.0.1" or device == b"lo\0" for host, device in places)


def test_a_simulator_with_no_crc_clock_or_switcher_is_driven(stranger, topics, cleanup):
    transport, sim = open_transport(LINK), SimulatedRobot(GO2)
    cleanup.callback(transport.close)
    bare = codec.decode_state(*sim.step())._replace(tick=0, motor_mode=[0] * 12, battery=None)
    stranger.writer(topics.STATES).write(codec.encode_state(bare)[:-4] + bytes(4))
    (state,) = transport.receive()
    transport.handover.update(True, 0.0)
    assert transport.handover.commanding and state.motor_mode == DAMPING.mode
    assert math.isclose(state.joint_pos[2], GO2.rest_pose[2], abs_tol=0.05)
