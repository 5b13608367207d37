"""The A1's two packets, byte for byte as Unitree's library writes and reads them.

Little-endian and unpadded. There are 20 motor slots, of which the A1 fills the first 12. Plain tuples and
`struct` are used throughout, because at twelve values they are several times faster than NumPy.
"""

import struct
import zlib
from collections.abc import Sequence

from bcamp.safety.state import (
    BRAKE,
    DAMPING,
    JOINTS,
    OVERHEATED,
    SERVO,
    ZEROS,
    Floats,
    MotorCommand,
    RobotState,
)
from bcamp.wire import remote

__all__ = [
    "BRAKE", "DAMPING", "OVERHEATED", "SERVO", "ZEROS", "MotorCommand", "RobotState",
    "checksum", "decode_command", "decode_state", "encode_command", "encode_state",
]  # fmt: skip

COMMAND_SIZE, STATE_SIZE = 610, 771
LOW_LEVEL = 0xFF
UNUSED_SLOTS = 8

# Steps per unit of the fields that travel as 16-bit integers
TORQUE_SCALE, KP_SCALE, KD_SCALE = 256, 32, 16
_INT16_MIN, _INT16_MAX = (
    -(2**15),
    2**15 - 1,
)  # also for gains: whether the robot reads them as signed is not known
_FLOAT32_MAX = 3.4e38

# The parts that the Go1's packets share, with `x` for bytes that are not used.
MOTOR_COMMAND = "Bffhhh12x"  # mode, position, velocity, torque, kp and kd
# The IMU, and then each motor's mode, angle, speed, torque and temperature
SENSORS = "10f13x" + "Bff2xh10xb8x" * JOINTS + f"{UNUSED_SLOTS * 32}x"
FEET_CLOCK_REMOTE = "4h8xI40s4x"

# Each starts with the level flag and an unused header.
_COMMAND = struct.Struct("<B9x" + MOTOR_COMMAND * JOINTS + f"{UNUSED_SLOTS * 27 + 56}x")
_STATE = struct.Struct("<B9x" + SENSORS + FEET_CLOCK_REMOTE)
_QUAT, _GYRO, _ACCEL, _MOTORS = slice(1, 5), slice(5, 8), slice(8, 11), slice(11, 71)
_FOOT_FORCE, _TICK, _REMOTE = slice(-6, -2), -2, -1  # the Go1 has its battery before these
_CRC_SIZE = 4
_REVERSED_BITS = bytes(int(f"{byte:08b}"[::-1], 2) for byte in range(256))


def checksum(body: bytes) -> bytes:
    """Unitree's CRC over the whole 32-bit words of `body`, each fed from its top bit down.

    zlib has the same polynomial, but feeds bits from the bottom up and inverts its result.
    """
    words = len(body) // 4
    swapped = struct.pack(f">{words}I", *struct.unpack_from(f"<{words}I", body))
    reflected = zlib.crc32(swapped.translate(_REVERSED_BITS)) ^ 0xFFFFFFFF
    return reflected.to_bytes(4, "big").translate(_REVERSED_BITS)


def encode_command(command: MotorCommand) -> bytes:
    return sealed(_COMMAND.pack(LOW_LEVEL, *command_fields(command)))


def decode_command(packet: bytes) -> MotorCommand | None:
    """None for a packet that is damaged, or not a low-level command."""
    if not intact(packet, COMMAND_SIZE) or packet[0] != LOW_LEVEL:
        return None
    return command_from(_COMMAND.unpack_from(packet)[1:])


def encode_state(state: RobotState) -> bytes:
    rest = *state.foot_force, state.tick, state.remote
    return sealed(_STATE.pack(LOW_LEVEL, *sensor_fields(state), *rest))


def decode_state(packet: bytes) -> RobotState | None:
    """None for a damaged packet. Whether an intact one makes sense is the supervisor's question."""
    if not intact(packet, STATE_SIZE):
        return None
    return state_from(_STATE.unpack_from(packet), TORQUE_SCALE)


def sealed(body: bytes) -> bytes:
    return body + checksum(body)


def intact(packet: bytes, size: int) -> bool:
    return len(packet) >= size and checksum(packet[: size - _CRC_SIZE]) == packet[size - _CRC_SIZE : size]


def command_fields(command: MotorCommand) -> list[float]:
    """Twelve of `MOTOR_COMMAND`.

    Gains and torques are held to what their fields can carry. A non-finite value is a ValueError.
    """
    position, kp, kd, velocity, torque, mode = command
    if not sum(map(abs, (*position, *kp, *kd, *velocity, *torque))) < _FLOAT32_MAX:
        raise ValueError("a motor command must be finite")
    return _interleave(
        mode,
        position,
        velocity,
        _fixed_point(torque, TORQUE_SCALE, _INT16_MIN),
        _fixed_point(kp, KP_SCALE, 0),
        _fixed_point(kd, KD_SCALE, 0),
    )


def command_from(motors: tuple) -> MotorCommand:
    mode, position, velocity, torque, kp, kd = columns_of(motors)
    gains = _scaled(kp, KP_SCALE), _scaled(kd, KD_SCALE)
    return MotorCommand(position, *gains, velocity, _scaled(torque, TORQUE_SCALE), mode)


def sensor_fields(state: RobotState) -> tuple[float, ...]:
    """Those of `SENSORS`."""
    torque = _fixed_point(state.torque, TORQUE_SCALE, _INT16_MIN)
    motors = _interleave(state.motor_mode, state.joint_pos, state.joint_vel, torque, state.temperature)
    return *state.quat_wxyz, *state.gyro, *state.accel, *motors


def state_from(fields: tuple, torque_scale: int, battery: int | None = None) -> RobotState:
    """From a header, `SENSORS` and `FEET_CLOCK_REMOTE`. The library's structs have the same order."""
    mode, joint_pos, joint_vel, torque, temperature = columns_of(fields[_MOTORS])
    remote_bytes = fields[_REMOTE]
    return RobotState(
        quat_wxyz=fields[_QUAT],
        gyro=fields[_GYRO],
        accel=fields[_ACCEL],
        joint_pos=joint_pos,
        joint_vel=joint_vel,
        torque=_scaled(torque, torque_scale),
        motor_mode=mode,
        temperature=temperature,
        foot_force=fields[_FOOT_FORCE],
        tick=fields[_TICK],
        remote=remote_bytes,
        stop_pressed=remote.stop_pressed(remote_bytes),
        sticks_centred=remote.sticks_centred(remote_bytes),
        battery=battery,
    )


def _interleave(*columns: Floats) -> list[float]:
    """One motor's record after another."""
    fields = [0.0] * (JOINTS * len(columns))
    for place, column in enumerate(columns):
        fields[place :: len(columns)] = column
    return fields


def columns_of(motors: tuple) -> list[tuple]:
    width = len(motors) // JOINTS
    return [motors[place::width] for place in range(width)]


def _fixed_point(values: Floats, scale: int, lowest: int) -> list[int]:
    steps = [int(value * scale) for value in values]
    if min(steps) < lowest or max(steps) > _INT16_MAX:
        return [min(max(step, lowest), _INT16_MAX) for step in steps]
    return steps


def _scaled(steps: Sequence[int], scale: int) -> Floats:
    return tuple([step / scale for step in steps])
