"""Unitree's own A1 library (v3.2 and v3.3.x), called through ctypes.

Only the constructor that takes an address is used; the others address the robot. The library's `Safety`
class is left alone, because its guards end the process without a last packet.
"""

import contextlib
import ctypes
import os
import socket
import struct
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from bcamp.errors import UserError
from bcamp.wire import codec
from bcamp.wire.codec import MotorCommand, RobotState
from bcamp.wire.transport import Link, Transport, connect

_PREFIX = "_ZN18UNITREE_LEGGED_SDK3UDP"
# UDP(local port, address, port, send length, receive length), and v3.3's with a time-out after them
_CONSTRUCTORS = {"C1EtPKctii": (), "C1EtPKctiii": (-1,)}
_OBJECT_SIZE = 1024  # several times sizeof(UDP)
_STDOUT = 1

# The packed structs of comm.h, which hold floats where the wire has 16-bit integers
_LOW_CMD = struct.Struct("<B9x" + "B5f12x" * 12 + f"{8 * 33 + 60}x")
_LOW_STATE = struct.Struct("<B9x10f13x" + "Bff4xf12xb8x" * 12 + f"{8 * 38}x4h8xI40s8x")


class SdkTransport(Transport):
    def __init__(self, link: Link) -> None:
        library = _load(Path(str(link.sdk_library)).expanduser())
        ending = next((name for name in _CONSTRUCTORS if hasattr(library, _PREFIX + name)), None)
        if ending is None:
            raise UserError(
                f"{link.sdk_library}: not an A1 build of unitree_legged_sdk; take v3.2, v3.3.1 or 3.3.4 "
                "(v3.3.2 is for the Go1)"
            )
        self._set_send, self._send, self._recv, self._get_recv, self._destroy = (
            library[_PREFIX + name]
            for name in ("7SetSendERNS_6LowCmdE", "4SendEv", "4RecvEv", "7GetRecvERNS_8LowStateE", "D1Ev")
        )
        self._udp = ctypes.create_string_buffer(_OBJECT_SIZE)
        self._low_state = ctypes.create_string_buffer(_LOW_STATE.size)
        self._address = ctypes.create_string_buffer(link.address.encode())

        construct, sizes = library[_PREFIX + ending], (codec.COMMAND_SIZE, codec.STATE_SIZE)
        with library_socket(link) as (local_port, descriptor):
            construct(self._udp, local_port, self._address, link.port, *sizes, *_CONSTRUCTORS[ending])
        self.socket = socket.socket(fileno=os.dup(descriptor))
        self._command: MotorCommand | None = None

    def send(self, command: MotorCommand) -> None:
        if command is not self._command:
            motors = motor_records(command)
            low_cmd = _LOW_CMD.pack(codec.LOW_LEVEL, *(value for motor in motors for value in motor))
            self._set_send(self._udp, ctypes.create_string_buffer(low_cmd))
            self._command = command
        self._send(self._udp)

    def receive(self) -> list[RobotState]:
        """The library looks only at the last packet in the queue, and cannot tell a bad one from none."""
        if self._recv(self._udp) != 0:
            return []
        self._get_recv(self._udp, self._low_state)
        return [codec.state_from(_LOW_STATE.unpack(self._low_state.raw), torque_scale=1)]

    def close(self) -> None:
        super().close()
        with silenced():
            self._destroy(self._udp)


def motor_records(command: MotorCommand) -> Iterator[tuple]:
    """Each motor's mode, position, velocity, torque, kp and kd.

    The libraries wrap what does not fit a field, so these are held to their fields first.
    """
    position, kp, kd, velocity, torque, mode = codec.command_from(tuple(codec.command_fields(command)))
    return zip(mode, position, velocity, torque, kp, kd, strict=True)


@contextlib.contextmanager
def library_socket(link: Link) -> Iterator[tuple[int, int]]:
    """The local port for a library's constructor, and the descriptor that its socket will have.

    A link that cannot be opened makes a library end the process, so it is tried first. The library's socket
    then takes the lowest free descriptor, which the trial has just given back.
    """
    with silenced():
        with connect(link) as trial:
            local_port, descriptor = trial.getsockname()[1], trial.fileno()
        yield local_port, descriptor
    with socket.socket(fileno=os.dup(descriptor)) as opened:
        if opened.getpeername() != (link.address, link.port):
            raise UserError(f"Unitree's library did not connect to {link.address}; use the udp transport")


@contextlib.contextmanager
def silenced() -> Iterator[None]:
    """The libraries announce themselves on standard output, where they would spoil a command's JSON."""
    with open(os.dup(_STDOUT), "wb") as saved, open(os.devnull, "wb") as nowhere:
        os.dup2(nowhere.fileno(), _STDOUT)
        try:
            yield
        finally:
            os.dup2(saved.fileno(), _STDOUT)


def _load(path: Path) -> Any:
    """With lazy binding, which `ctypes.CDLL` does not offer: the library's LCM symbols are never called."""
    if not path.is_file():
        raise UserError(f"{path}: no such file; give the path of libunitree_legged_sdk_<architecture>.so")
    libc = ctypes.CDLL(None)
    libc.dlopen.restype, libc.dlerror.restype = ctypes.c_void_p, ctypes.c_char_p
    dlerror = libc.dlerror
    handle = libc.dlopen(os.fsencode(path.resolve()), os.RTLD_LAZY)
    if not handle:
        reason = os.fsdecode(dlerror()).removeprefix(f"{path.resolve()}: ")
        raise UserError(f"{path}: cannot be loaded ({reason}); take v3.2's for {os.uname().machine}")
    return ctypes.CDLL(str(path), handle=handle)
