"""The Go1's two packets, byte for byte as version 3.8 of Unitree's library writes and reads them.

They hold the A1's records for the motors and sensors, with another header and with the battery. The CRC is
sent plain, as Unitree's library sends it.
"""

import struct

from bcamp.safety.state import JOINTS, SERVO, MotorCommand, RobotState
from bcamp.wire import codec

COMMAND_SIZE, STATE_SIZE = 614, 807
LOCAL_PORT = 8090  # as in Unitree's examples
HEAD = bytes([0xFE, 0xEF, codec.LOW_LEVEL])
POSITION_STOP, VELOCITY_STOP = 2.146e9, 16000.0  # targets that switch their term off

_HEADER = "<3s19x"  # the head, and then a serial number, a version and a bandwidth that stay zero
_MOTORS = struct.Struct(_HEADER + codec.MOTOR_COMMAND * JOINTS)
_IDLE_MOTOR = struct.pack("<" + codec.MOTOR_COMMAND, SERVO, POSITION_STOP, VELOCITY_STOP, 0, 0, 0)
# The unused slots, as the library initialises them. The zeros include the byte that would cut the power.
_COMMAND_TAIL = _IDLE_MOTOR * codec.UNUSED_SLOTS + bytes(48)

_BATTERY = "2xBB10x10s"  # its status, its charge in percent, and the cells' voltages
_STATE = struct.Struct(_HEADER + codec.SENSORS + _BATTERY + codec.FEET_CLOCK_REMOTE)
_BATTERY_FIELDS = slice(-9, -6)
_NO_BATTERY = 0, 0, b""
_DISCHARGING = 1


def encode_command(command: MotorCommand) -> bytes:
    return codec.sealed(_MOTORS.pack(HEAD, *codec.command_fields(command)) + _COMMAND_TAIL)


def decode_command(packet: bytes) -> MotorCommand | None:
    """None for a packet that is damaged, or not a Go1's low-level command."""
    if not _intact(packet, COMMAND_SIZE):
        return None
    return codec.command_from(_MOTORS.unpack_from(packet)[1:])


def encode_state(state: RobotState) -> bytes:
    battery = _NO_BATTERY if state.battery is None else (_DISCHARGING, state.battery, b"")
    rest = *state.foot_force, state.tick, state.remote
    return codec.sealed(_STATE.pack(HEAD, *codec.sensor_fields(state), *battery, *rest))


def decode_state(packet: bytes) -> RobotState | None:
    """None for a damaged packet. Whether an intact one makes sense is the supervisor's question."""
    if not _intact(packet, STATE_SIZE):
        return None
    fields = _STATE.unpack_from(packet)
    return codec.state_from(fields, codec.TORQUE_SCALE, battery_charge(*fields[_BATTERY_FIELDS]))


def battery_charge(status: int, percent: int, cells: bytes) -> int | None:
    """None if the battery says nothing, as when the robot runs from a mains supply."""
    return percent if status or percent or any(cells) else None


def _intact(packet: bytes, size: int) -> bool:
    return packet.startswith(HEAD) and codec.intact(packet, size)
