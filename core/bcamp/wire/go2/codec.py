"""The Go2's LowCmd and LowState, as the bytes that DDS carries.

The bytes are CDR, but their CRC is that of the C struct, whose padding differs: CDR aligns each field, and
C also each motor's record. There are 20 motor slots, of which the Go2 fills the first 12. Packing with
`struct` costs a small part of what the binding's own serialiser does.
"""

import struct
from collections.abc import Sequence

from bcamp.safety.state import BRAKE, JOINTS, SERVO, MotorCommand, RobotState
from bcamp.wire import remote
from bcamp.wire.codec import checksum, columns_of

SLOTS = 20
DRIVE, STOP = 0x01, 0x00  # motor modes. The A1's 0x0A does not drive.
POSITION_OFF, VELOCITY_OFF = 2.146e9, 16000.0

_CDR = b"\x00\x01\x00\x00"  # little-endian, version 1
_HEAD = b"\xfe\xef\xff"  # and the flag of the low level
_CRC_SIZE = 4
_NO_CRC = bytes(_CRC_SIZE)
_FLOAT32_MAX = 3.4e38


class _Layout:
    """A message without its CRC. Each motor's record is its mode, and then `motor`."""

    def __init__(self, start: str, motor: str, end: str) -> None:
        size = struct.calcsize(f"<{start}")
        rest = motor + f"B3x{motor}" * (SLOTS - 1) + end
        self._wire = struct.Struct(f"<{start}B{-(size + 1) % 4}x{rest}")
        self._struct = struct.Struct(f"<{start}{-size % 4}xB3x{rest}")
        self._size = len(_CDR) + self._wire.size + _CRC_SIZE

    def pack(self, *fields: object) -> bytes:
        return _CDR + self._wire.pack(*fields) + checksum(self._struct.pack(*fields))

    def unpack(self, packet: bytes) -> tuple | None:
        """Without a look at the CRC."""
        if len(packet) != self._size or packet[:2] != _CDR[:2]:
            return None
        return self._wire.unpack_from(packet, len(_CDR))

    def unpack_intact(self, packet: bytes) -> tuple | None:
        fields = self.unpack(packet)
        return fields if fields and checksum(self._struct.pack(*fields)) == packet[-_CRC_SIZE:] else None


# An `s` stands for fields that are not used here, which the CRC covers all the same. An `x` is padding.
# The head; for each motor its position, velocity, torque, kp and kd.
_COMMAND = _Layout("22s", "5f12s", "59sx4s")
_COMMAND_WIDTH = 7  # fields for each motor
_COMMAND_END = (DRIVE, POSITION_OFF, VELOCITY_OFF, 0.0, 0.0, 0.0, b"") * (SLOTS - JOINTS) + (b"", b"")

# The head and the IMU; for each motor its angle, speed, torque and temperature; then the battery's status
# and charge, the feet, the clock and the remote.
_STATE = _Layout("22s2x10f13s", "ff4sf12sb3x12s", "3sB40s4h8sI40s1s3x6s2x20s")
_STATE_WIDTH = 8
_QUAT, _GYRO, _ACCEL, _MOTORS = slice(1, 5), slice(5, 8), slice(8, 11), slice(12, 12 + JOINTS * _STATE_WIDTH)
_BATTERY, _FOOT_FORCE, _TICK, _REMOTE = slice(-13, -10), slice(-10, -6), -5, -4
_EMPTY_STATE_SLOTS = (STOP, 0.0, 0.0, b"", 0.0, b"", 0, b"") * (SLOTS - JOINTS)
_DISCHARGING = b"\x00\x00\x01"


def encode_command(command: MotorCommand) -> bytes:
    """A non-finite value is a ValueError."""
    position, kp, kd, velocity, torque, mode = command
    if not sum(map(abs, (*position, *kp, *kd, *velocity, *torque))) < _FLOAT32_MAX:
        raise ValueError("a motor command must be finite")
    motors = _records(_COMMAND_WIDTH, _modes_to_wire(mode), position, velocity, torque, kp, kd)
    return _COMMAND.pack(_HEAD, *motors, *_COMMAND_END)


def decode_command(packet: bytes) -> MotorCommand | None:
    """None for a damaged packet. The head is not looked at, since some controllers leave it zero."""
    fields = _COMMAND.unpack_intact(packet)
    return _command_from(fields) if fields else None


def exerts_force(packet: bytes) -> bool:
    """Whether a command does more than damp. Its CRC is not looked at, since the robot's own need none."""
    if not (fields := _COMMAND.unpack(packet)):
        return False
    command = _command_from(fields)
    return any(command.kp) or any(command.torque)


def encode_state(state: RobotState) -> bytes:
    unused = [b""] * JOINTS
    readings = state.joint_pos, state.joint_vel, unused, state.torque, unused, state.temperature
    motors = _records(_STATE_WIDTH, _modes_to_wire(state.motor_mode), *readings)
    imu = *state.quat_wxyz, *state.gyro, *state.accel, b""
    battery = (b"", 0, b"") if state.battery is None else (_DISCHARGING, state.battery, b"")
    rest = *state.foot_force, b"", state.tick, state.remote, b"", b"", b""
    return _STATE.pack(_HEAD, *imu, *motors, *_EMPTY_STATE_SLOTS, *battery, *rest)


def decode_state(packet: bytes) -> RobotState | None:
    """None for a damaged packet. Whether an intact one makes sense is the supervisor's question."""
    fields = _STATE.unpack_intact(packet)
    return _state_from(fields) if fields else None


def decode_bare_state(packet: bytes, tick: int) -> RobotState | None:
    """One from Unitree's own simulator, which fills in no CRC, no clock and no motor mode."""
    fields = _STATE.unpack(packet) if packet.endswith(_NO_CRC) else None
    return _state_from(fields)._replace(tick=tick, motor_mode=(SERVO,) * JOINTS) if fields else None


def _command_from(fields: tuple) -> MotorCommand:
    motors = fields[1 : 1 + JOINTS * _COMMAND_WIDTH]
    mode, position, velocity, torque, kp, kd, _ = columns_of(motors)
    return MotorCommand(position, kp, kd, velocity, torque, _modes_from_wire(mode))


def _state_from(fields: tuple) -> RobotState:
    mode, joint_pos, joint_vel, _, torque, _, temperature, _ = columns_of(fields[_MOTORS])
    status, charge, details = fields[_BATTERY]
    remote_bytes = fields[_REMOTE]
    return RobotState(
        quat_wxyz=fields[_QUAT],
        gyro=fields[_GYRO],
        accel=fields[_ACCEL],
        joint_pos=joint_pos,
        joint_vel=joint_vel,
        torque=torque,
        motor_mode=_modes_from_wire(mode),
        temperature=temperature,
        foot_force=fields[_FOOT_FORCE],
        tick=fields[_TICK],
        remote=remote_bytes,
        stop_pressed=remote.stop_pressed(remote_bytes),
        sticks_centred=remote.sticks_centred(remote_bytes),
        battery=charge if charge or any(status + details) else None,
    )


def _modes_to_wire(modes: Sequence[int]) -> list[int]:
    return [DRIVE if mode == SERVO else STOP for mode in modes]


def _modes_from_wire(modes: Sequence[int]) -> tuple[int, ...]:
    return tuple([SERVO if mode == DRIVE else BRAKE for mode in modes])


def _records(width: int, *columns: Sequence[object]) -> list[object]:
    """One motor's record after another. Each ends in unused bytes."""
    fields: list[object] = [b""] * (JOINTS * width)
    for place, column in enumerate(columns):
        fields[place::width] = column
    return fields
