"""The Go2's packets.

The CRCs are those of Unitree's own library; tests/dds compares the layout with DDS's.
"""

import math
import struct

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bcamp.errors import UserError
from bcamp.safety.state import BRAKE, DAMPING, SERVO, ZEROS, MotorCommand, RobotState
from bcamp.wire.codec import checksum
from bcamp.wire.go2 import codec, cyclone
from bcamp.wire.remote import encode_remote
from bcamp.wire.transport import DdsLink

IDLE = MotorCommand([2.146e9] * 12, ZEROS, ZEROS, [16000.0] * 12)
HOLDING = MotorCommand((0.5,) * 12, (40.0,) * 12, (1.0,) * 12)
COUNT = tuple(float(joint) for joint in range(12))
STATE = RobotState(
    (1.0, 0.0, 0.5, 0.25),
    (1.0, 2.0, 3.0),
    (4.0, 5.0, 6.0),
    COUNT,
    COUNT[::-1],
    tuple(-value for value in COUNT),
    (SERVO, BRAKE) * 6,
    tuple(range(-2, 10)),
    (-1, 2, 300, 4),
    2**32 - 1,
    encode_remote("L2", "B", lx=0.5),
    stop_pressed=True,
    sticks_centred=False,
    battery=57,
)
FIRST_MODE = 26  # its place in a command


def crc(packet):
    return int.from_bytes(packet[-4:], "little")


def resealed(packet):
    """A command with its CRC made right, by way of the C struct."""
    body = packet[4:-4]
    return packet[:-4] + checksum(body[:22] + bytes(2) + body[22:23] + bytes(3) + body[24:])


def test_the_crcs_of_unitrees_library():
    assert crc(resealed(bytes(812))) == 0x4B5A4880
    assert crc(codec.encode_command(IDLE)) == 0x06E577CD
    assert crc(codec.encode_command(HOLDING)) == 0x56546C1D


def test_a_command_and_a_state_come_back_as_they_were():
    command = MotorCommand(COUNT, COUNT[::-1], (0.5,) * 12, (-1.0,) * 12, (2.0,) * 12, (SERVO, BRAKE) * 6)
    packets = codec.encode_command(command), codec.encode_state(STATE)
    assert [len(packet) for packet in packets] == [812, 1180]
    assert (codec.decode_command(packets[0]), codec.decode_state(packets[1])) == (command, STATE)


@pytest.mark.parametrize("battery", [None, 0])
def test_an_empty_battery_is_not_a_missing_one(battery):
    assert codec.decode_state(codec.encode_state(STATE._replace(battery=battery))).battery == battery


def test_a_crc_over_the_wires_own_bytes_is_wrong():
    packet = codec.encode_command(HOLDING)
    assert codec.decode_command(packet[:-4] + checksum(packet[4:-4])) is None


def test_a_command_needs_the_go2s_mode():
    packet = codec.encode_command(HOLDING)
    assert packet[4:7] == b"\xfe\xef\xff"
    as_for_an_a1 = resealed(packet[:FIRST_MODE] + b"\x0a" + packet[FIRST_MODE + 1 :])
    assert codec.decode_command(as_for_an_a1).mode == (BRAKE, *[SERVO] * 11)


def test_padding_on_the_wire_may_hold_anything():
    packet = codec.encode_command(HOLDING)
    assert codec.decode_command(packet[: FIRST_MODE + 1] + b"?" + packet[FIRST_MODE + 2 :]) == HOLDING


@pytest.mark.parametrize("value", [math.nan, math.inf, 1e39])
def test_a_command_must_be_finite(value):
    with pytest.raises(ValueError, match="finite"):
        codec.encode_command(HOLDING._replace(kp=[value] * 12))


def test_only_stiffness_or_torque_is_force():
    commands = DAMPING, IDLE, HOLDING, DAMPING._replace(torque=COUNT)
    assert [codec.exerts_force(codec.encode_command(each)) for each in commands] == [False, False, True, True]


def test_a_state_without_a_crc_is_only_a_simulators():
    packet = codec.encode_state(STATE)
    assert codec.decode_state(packet[:-4] + bytes(4)) is None
    assert codec.decode_bare_state(packet[:-4] + struct.pack("I", 1), 7) is None
    assert codec.decode_bare_state(packet[:-4] + bytes(4), 7) == STATE._replace(
        tick=7, motor_mode=(SERVO,) * 12
    )


@settings(max_examples=150, derandomize=True, deadline=None)
@given(st.integers(0, 1179), st.binary(min_size=1, max_size=4), st.booleans())
def test_damage_is_refused_or_changes_nothing(place, junk, cut):
    packet = codec.encode_state(STATE)
    damaged = packet[:place] + (b"" if cut else junk + packet[place + len(junk) :])
    assert codec.decode_state(damaged) in (None, STATE)
    assert codec.decode_command(damaged) is None


@pytest.mark.parametrize("version", ["11.0.1", "0.9.1", "0.11.0"])
def test_another_binding_is_refused_before_it_is_loaded(version, monkeypatch):
    monkeypatch.setattr("importlib.metadata.version", lambda _: version)
    monkeypatch.setattr(cyclone, "_check_library", None)
    with pytest.raises(UserError, match=rf"cyclonedds {version} can crash .* make dds"):
        cyclone.check(DdsLink("lo", 1))


@pytest.mark.parametrize(
    "paths", [["/a/libddsc.so.11.0.1"], ["/a/libddsc.so.0.10.2", "/b/libddsc.so.0.10.5"], ["/a/libddsc.so"]]
)
def test_another_library_is_refused(paths):
    cyclone.check_library_files(["/a/libddsc-fc204970.so.0.10.5"])
    with pytest.raises(UserError, match="one CycloneDDS library"):
        cyclone.check_library_files(paths)


@pytest.mark.parametrize(
    ("link", "message"),
    [
        (DdsLink(""), "no interface is named.* lo"),
        (DdsLink('nowhere"/>'), "no network interface"),
        (DdsLink("lo", 233), "domains go from 0 to 232"),
    ],
)
def test_bad_links(link, message):
    with pytest.raises(UserError, match=message):
        cyclone.check(link)
