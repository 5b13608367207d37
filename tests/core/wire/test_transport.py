"""Both transports against the simulated A1 and Go1, which these tests step themselves."""

import contextlib
import os
import select
import socket
from dataclasses import replace

import pytest

from bcamp import robots
from bcamp.errors import UserError
from bcamp.sim.server import Server
from bcamp.sim.simulated_robot import SimulatedRobot
from bcamp.simulated.client import HOST, Faults
from bcamp.wire import codec, go1_sdk
from bcamp.wire.codec import DAMPING, MotorCommand
from bcamp.wire.protocols import protocol_of
from bcamp.wire.remote import decode_remote, encode_remote
from bcamp.wire.transport import Link, bind

A1 = robots.load()
open_transport = protocol_of(A1).open
STAND = MotorCommand(A1.stand_pose.tolist(), [60.0] * 12, [2.0] * 12)


@pytest.fixture(params=["a1", "go1"])
def robot(request):
    return robots.load(request.param)


@pytest.fixture
def protocol(robot):
    return protocol_of(robot)


@pytest.fixture(params=["udp", "sdk"])
def library(request, robot):
    """The fields of a `Link` that choose the transport."""
    if request.param == "udp":
        return {}
    if robot is A1:
        path = os.environ.get("BCAMP_SDK_LIBRARY") or pytest.skip(
            "BCAMP_SDK_LIBRARY names no Unitree library"
        )
        return {"sdk_library": path}
    pytest.importorskip(go1_sdk.MODULE)
    return {"sdk": True}


@pytest.fixture
def server(robot):
    server = Server(SimulatedRobot(robot), 0)
    with server.socket:
        yield server


@pytest.fixture
def transport(protocol, library, server):
    with contextlib.closing(protocol.open(Link(HOST, server.port, **library))) as transport:
        yield transport


def arrival(udp):
    assert select.select([udp], [], [], 10)[0]


def exchange(transport, server, command):
    transport.send(command)
    arrival(server.socket)
    server.step()
    arrival(transport.socket)
    return transport.receive()


def test_the_robot_stands_and_holds_its_last_command(transport, server):
    assert transport.receive() == []
    assert exchange(transport, server, DAMPING)[0].joint_pos[2] < -2.6
    ticks = [exchange(transport, server, STAND)[0].tick for _ in range(3)]
    assert ticks == [4, 6, 8]
    for _ in range(500):
        server.sim.step()
    assert server.sim.truth().position[2] > 0.25
    assert 20 < server.sim.truth().work < 150  # lifting the robot alone takes 20 J


def test_the_bytes_sent_are_the_codecs_and_nothing_wraps(protocol, transport, server):
    command = MotorCommand([0.1] * 12, [2048, -1] * 6, [0.6] * 12, [-2.0] * 12, [130, -0.7] * 6)
    transport.send(command)
    arrival(server.socket)
    assert server.socket.recv(4096) == protocol.encode_command(command)


def test_every_field_of_a_state_arrives(robot, protocol, transport, server):
    server.sim.faults = Faults(remote=encode_remote("A", lx=0.5).hex(), hot_motor=3, dead_motor=7)
    for _ in range(50):
        (packet,) = server.sim.step()
    server.socket.sendto(packet, transport.socket.getsockname())
    arrival(transport.socket)
    (state,) = transport.receive()
    assert state == protocol.decode_state(packet)
    assert (state.temperature[3], state.motor_mode[7]) == (
        robot.datasheet.heat.shutdown_c - 3,
        codec.OVERHEATED,
    )
    assert state.battery == (None if robot is A1 else server.sim.faults.battery)


def test_damaged_and_foreign_packets_are_dropped(transport, server):
    (packet,), ours = server.sim.step(), transport.socket.getsockname()
    with bind(HOST, 0) as other_port, bind("127.0.0.2", server.port) as other_host:
        other_port.sendto(packet, ours)
        other_host.sendto(packet, ours)
    assert transport.receive() == []
    for damaged in (packet[:-1], packet[:50] + b"?" + packet[51:], b"?"):
        server.socket.sendto(damaged, ours)
        arrival(transport.socket)
        assert transport.receive() == []
    assert exchange(transport, server, DAMPING)


def test_a_robot_that_is_not_there_is_only_silence(transport, server):
    server.socket.close()
    for _ in range(5):
        transport.send(DAMPING)
        assert transport.receive() == []


def test_a_port_in_use_is_one_clear_error(protocol, library, server):
    with pytest.raises(UserError, match=f"port {server.port} is in use"):
        protocol.open(Link(HOST, 9, server.port, **library))


def test_opening_and_closing_print_nothing(protocol, library, server, capfd):
    protocol.open(Link(HOST, server.port, **library)).close()
    assert capfd.readouterr().out == ""


def test_the_watchdog_can_still_send_once_a_failed_process_has_dropped_its_transport(
    protocol, library, server
):
    transport = protocol.open(Link(HOST, server.port, **library))
    with transport.socket.dup() as watchdogs:
        transport.socket.close()
        del transport
        watchdogs.send(protocol.encode_command(DAMPING))
    arrival(server.socket)
    server.step()
    assert server.sim.commands == 1


@pytest.mark.parametrize(
    ("link", "message"),
    [
        (Link("a1.local", 9), "not an IPv4 address"),
        (Link(HOST, 70000), "ports go from"),
        (Link(HOST, 9, 0, "missing.so"), "no such file"),
        (Link(HOST, 9, 0, __file__), "cannot be loaded"),
        (Link(HOST, 9, sdk=True), "give the path"),
    ],
)
def test_bad_links(link, message):
    with pytest.raises(UserError, match=message):
        open_transport(link)


def test_another_library_is_refused():
    import numpy.linalg._umath_linalg as some_library

    with pytest.raises(UserError, match="not an A1 build"):
        open_transport(Link(HOST, 9, 0, some_library.__file__))


@pytest.mark.parametrize("robot", ["a1"], indirect=True)
def test_the_simulation_survives_bad_queries(server):
    with socket.socket(type=socket.SOCK_DGRAM) as client:
        for query in (b"{", b'{"inject": {"los": 1}}', b'{"spin": [NaN, 0, 0]}', b'{"a":' + b"[" * 4000):
            client.sendto(query, (HOST, server.port))
            arrival(server.socket)
            server.step()
            assert client.recv(4096).startswith(b'{"error"')


def test_a_robot_with_an_unknown_protocol_is_refused():
    datasheet = A1.datasheet.model_copy(update={"protocol": "a2"})
    with pytest.raises(UserError, match="unknown protocol 'a2'"):
        protocol_of(replace(A1, datasheet=datasheet))


def test_the_simulated_feet_have_offsets_and_one_is_dead():
    sim = SimulatedRobot(A1, qpos=A1.standing_qpos)
    sim.receive(codec.encode_command(STAND))
    standing = [codec.decode_state(*sim.step()).foot_force for _ in range(300)][-1]
    sim.faults = Faults(lifted=True)
    hanging = [codec.decode_state(*sim.step()).foot_force for _ in range(300)][-1]
    assert [down - up > 15 for down, up in zip(standing, hanging, strict=True)] == [True, False, True, True]
    assert max(hanging) > 20 and min(hanging) < -10


def test_the_simulated_remote_trembles_unless_it_is_saturated():
    sim = SimulatedRobot(A1)
    sim.faults = Faults(remote=encode_remote(lx=0.5, ly=1.3).hex(), thumb=True)
    left_x, left_y, *_ = zip(
        *(decode_remote(codec.decode_state(*sim.step()).remote).axes for _ in range(9)), strict=True
    )
    assert len(set(left_x)) == 9 and set(left_y) == {1.0}


def test_jitter_delays_packets_and_keeps_their_order():
    sim = SimulatedRobot(A1)
    sim.faults = Faults(jitter_s=0.01)
    arrivals = [
        (codec.decode_state(packet).tick, 2 * step) for step in range(1, 200) for packet in sim.step()
    ]
    delays_ms = {arrived - sent for sent, arrived in arrivals}
    assert arrivals == sorted(arrivals) and len(delays_ms) > 3 and max(delays_ms) == 10
