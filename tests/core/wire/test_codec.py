"""The codec against packets recorded from Unitree's library."""

import importlib.util
import json
import math
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bcamp.wire import codec
from bcamp.wire.codec import DAMPING, MotorCommand
from bcamp.wire.remote import (
    BUTTONS,
    FROZEN_AT_END_STOP_S,
    FROZEN_S,
    RemoteWatch,
    decode_remote,
    encode_remote,
    sticks_centred,
    stop_pressed,
)

HERE = Path(__file__).parent
VECTORS = json.loads((HERE / "a1_wire_vectors.json").read_text())


def cases(kind):
    return pytest.mark.parametrize("case", VECTORS[kind], ids=lambda case: case["name"])


def columns(motors, *names):
    return [tuple(motor[name] for motor in motors[:12]) for name in names]


def command_of(case):
    return MotorCommand(*columns(case["fields"]["motorCmd"], "q", "Kp", "Kd", "dq", "tau", "mode"))


@cases("low_cmd")
def test_commands_match_the_library(case):
    recorded, ours = bytes.fromhex(case["hex"]), codec.encode_command(command_of(case))
    assert codec.checksum(recorded[:-4]) == recorded[-4:]
    if case["name"] == "out_of_range_wraps":
        sent = codec.decode_command(ours)
        assert sent.torque[:7] == (32765 / 256, *[32767 / 256] * 2, -128, -128, *[32767 / 256] * 2)
        assert sent.kp[1:7] == (*[32767 / 32] * 4, 0, 0)
        assert sent.kd[1:7] == (*[32767 / 16] * 4, 0, 0)
    elif case["name"].startswith(
        ("every_field", "init")
    ):  # these also fill fields that the A1 has no use for
        for start in range(10, 10 + 12 * 27, 27):
            assert ours[start : start + 15] == recorded[start : start + 15]
    else:
        assert ours == recorded


@cases("low_state")
def test_states_match_the_library(case):
    state, expected = codec.decode_state(bytes.fromhex(case["hex"])), case["decoded"]
    imu = [tuple(expected["imu"][name]) for name in ("quaternion", "gyroscope", "accelerometer")]
    motors = columns(expected["motorState"], "q", "dq", "tauEst", "mode", "temperature")
    rest = tuple(expected["footForce"]), expected["tick"], bytes(expected["wirelessRemote"])
    assert state[:11] == (*imu, *motors, *rest) and state.battery is None
    assert codec.decode_state(codec.encode_state(state)) == state


@cases("receive_cases")
def test_the_same_packets_are_accepted(case):
    state = codec.decode_state(bytes.fromhex(["", *case["datagrams_hex"]][-1]))
    assert (state is not None) == case["accepted"]
    assert state is None or state.tick == case["tick_after"]


@settings(max_examples=300, derandomize=True, deadline=None)
@given(st.floats(), st.floats(), st.floats())
def test_nothing_wraps(kp, kd, torque):
    command = DAMPING._replace(kp=[kp] * 12, kd=[kd] * 12, torque=[torque] * 12)
    try:
        sent = codec.decode_command(codec.encode_command(command))
    except ValueError:
        assert not abs(kp) + abs(kd) + abs(torque) < 1e37
        return
    assert sent.kp[0] == pytest.approx(min(max(kp, 0), 1024), abs=1 / 32)
    assert sent.kd[0] == pytest.approx(min(max(kd, 0), 2048), abs=1 / 16)
    assert sent.torque[0] == pytest.approx(min(max(torque, -128), 128), abs=1 / 256)


@pytest.mark.parametrize("value", [math.nan, math.inf, 1e39])
def test_a_position_that_float32_cannot_hold_is_refused(value):
    with pytest.raises(ValueError, match="finite"):
        codec.encode_command(DAMPING._replace(position=[value] * 12))


def test_the_remote():
    (case,) = (case for case in VECTORS["low_state"] if case["name"] == "remote_L2_B_and_sticks")
    data = codec.decode_state(bytes.fromhex(case["hex"])).remote
    remote = decode_remote(data)
    assert remote.axes == (0.25, -1.0, -0.5, 0.75)
    assert [name for name, down in zip(BUTTONS, remote.buttons, strict=True) if down] == ["L2", "B"]
    state = codec.decode_state(bytes.fromhex(case["hex"]))
    assert state.stop_pressed and not state.sticks_centred and not sticks_centred(encode_remote(lx=math.nan))
    assert stop_pressed(data) and not stop_pressed(encode_remote("L2", "A"))


def test_a_remote_that_is_off_frozen_or_mad_is_withheld():
    watch, held = RemoteWatch(), encode_remote("L1", ly=0.5)
    assert watch.read(bytes(40), 0) is None
    assert watch.read(held, 1) and watch.read(held, 1 + FROZEN_S)
    assert watch.read(held, 1.1 + FROZEN_S) is None
    assert watch.read(encode_remote("L1"), 10) and watch.read(encode_remote("L1"), 100)
    assert watch.read(encode_remote(lx=math.nan), 101) is None


def test_a_stick_at_its_end_stop_is_trusted_for_longer():
    watch, full = RemoteWatch(), encode_remote("L1", ly=1.0, lx=0.02)
    assert watch.read(full, 0) and watch.read(full, FROZEN_AT_END_STOP_S)
    assert watch.read(full, FROZEN_AT_END_STOP_S + 0.1) is None


@pytest.mark.skipif(not importlib.util.find_spec("atheris"), reason="atheris is not installed")
def test_fuzzing_finds_nothing(tmp_path):
    command = [sys.executable, HERE / "fuzz_decoder.py", "-atheris_runs=10000", "-seed=1"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr[-2000:]
    assert "Done 10000" in done.stderr
