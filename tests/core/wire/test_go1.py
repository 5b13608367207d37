"""The Go1's packets, against bytes and offsets taken from Unitree's library."""

import struct
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bcamp import robots
from bcamp.errors import UserError
from bcamp.safety.state import DAMPING, ZEROS, MotorCommand, RobotState
from bcamp.sim.simulated_robot import SimulatedRobot
from bcamp.wire import codec, go1, go1_sdk
from bcamp.wire.protocols import PROTOCOLS
from bcamp.wire.remote import encode_remote
from bcamp.wire.transport import LOOPBACK, Link

IDLE = MotorCommand([2.146e9] * 12, ZEROS, ZEROS, velocity=[16000] * 12)
LEVEL = RobotState((1, 0, 0, 0), (0, 0, 0), (0, 0, 9.75), ZEROS, ZEROS)


def test_an_idle_command_is_the_librarys():
    packet = go1.encode_command(IDLE)
    assert len(packet) == 614 and packet[-4:].hex() == "e2f07f34"
    assert packet[:31].hex() == "feefff" + "00" * 19 + "0ab9d2ff4e00007a46"


def test_gains_and_torques_are_cut_towards_zero_and_never_wrap():
    command = DAMPING._replace(kp=[20.04] * 12, kd=[0.55] * 12, torque=[-1.3, 130] * 6)
    packet = go1.encode_command(command)
    assert struct.unpack_from("<hHH", packet, 22 + 9) == (-332, 641, 8)
    assert struct.unpack_from("<h", packet, 22 + 27 + 9) == (32767,)
    assert packet[562:610] == bytes(48)  # 0xA5 in the first would switch the battery off


def test_each_field_of_a_state_is_read_from_its_offset():
    body, last_motor, remote = bytearray(803), 75 + 11 * 32, encode_remote("B", lx=0.5)
    body[:3] = b"\xfe\xef\xff"
    struct.pack_into("<10f", body, 22, *range(1, 11))
    struct.pack_into("<Bffhh", body, last_motor, 8, -2.75, 1.5, 99, -384)
    struct.pack_into("<b", body, last_motor + 23, 61)
    struct.pack_into("<4B", body, 715, 1, 2, 1, 73)
    struct.pack_into("<8hI40s", body, 739, 11, 12, 13, -14, 9, 9, 9, 9, 123456, remote)
    state = go1.decode_state(codec.sealed(bytes(body)))
    assert state[:3] == ((1, 2, 3, 4), (5, 6, 7), (8, 9, 10))
    assert [column[-1] for column in state[3:8]] == [-2.75, 1.5, -1.5, 8, 61]
    assert (state.foot_force, state.tick, state.battery) == ((11, 12, 13, -14), 123456, 73)
    assert state.remote == remote and state.stop_pressed and not state.sticks_centred
    assert go1.decode_state(go1.encode_state(state)) == state


@pytest.mark.parametrize("battery", [None, 0, 100])
def test_an_empty_battery_is_not_a_silent_one(battery):
    assert go1.decode_state(go1.encode_state(LEVEL._replace(battery=battery))).battery == battery


def test_the_simulated_go1_takes_only_its_own_intact_commands():
    sim, good = SimulatedRobot(robots.load("go1")), go1.encode_command(IDLE)
    refused = {
        "an A1's": codec.encode_command(DAMPING),
        "no head": codec.sealed(bytes(2) + good[2:-4]),
        "high level": codec.sealed(good[:2] + b"\xee" + good[3:-4]),
        "scrambled CRC": good[:-4] + bytes.fromhex("49b5d93c"),
        "cut short": good[:-1],
        "a flipped bit": good[:30] + bytes([good[30] ^ 1]) + good[31:],
    }
    assert [name for name, packet in refused.items() if sim.receive(packet)] == []
    assert sim.receive(good) and not SimulatedRobot(robots.load("a1")).receive(good)


def test_a_state_of_the_other_robot_is_refused():
    assert go1.decode_state(codec.encode_state(LEVEL)) is None
    assert codec.decode_state(go1.encode_state(LEVEL)) is None


@settings(max_examples=100, derandomize=True, deadline=None)
@given(st.binary(max_size=60))
def test_any_bytes_are_read_or_refused(noise):
    assert go1.decode_state(noise) is None and go1.decode_command(noise) is None
    body = go1.HEAD + ((noise or b"\xff") * go1.STATE_SIZE)
    assert len(go1.decode_state(codec.sealed(body[:803])).joint_pos) == 12
    assert len(go1.decode_command(codec.sealed(body[:610])).position) == 12


def test_a_missing_or_misnamed_library_is_explained(monkeypatch):
    monkeypatch.setitem(sys.modules, go1_sdk.MODULE, None)
    with pytest.raises(UserError, match="pip install --no-deps unitree-legged-sdk"):
        PROTOCOLS["go1"].open(Link(LOOPBACK, 9, sdk=True))
    with pytest.raises(UserError, match="give no path"):
        PROTOCOLS["go1"].open(Link(LOOPBACK, 9, sdk_library="libunitree_legged_sdk_amd64.so"))
