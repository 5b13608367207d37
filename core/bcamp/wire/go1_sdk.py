"""Unitree's own Go1 library, through the Python package `unitree-legged-sdk`.

Only the constructor that takes an address is used. The library's `Safety` class is left alone, because its
guards end the process without a last packet.
"""

import ctypes
import importlib
import socket
from typing import Any

from bcamp.errors import UserError
from bcamp.safety.state import JOINTS, MotorCommand, RobotState
from bcamp.wire import codec, go1
from bcamp.wire.sdk import library_socket, motor_records, silenced
from bcamp.wire.transport import Link, Transport

MODULE, REQUIREMENT = "unitree_legged_sdk.robot_interface", "unitree-legged-sdk==3.8.20231105"


class Go1SdkTransport(Transport):
    def __init__(self, link: Link) -> None:
        library = _load()
        with library_socket(link) as (local_port, descriptor):
            self._udp = library.UDP(codec.LOW_LEVEL, local_port, link.address, link.port)
        # Its destructor shuts the socket down, for the watchdog too. So only `close` may lead to it, and
        # not the end of a process that has failed.
        ctypes.pythonapi.Py_IncRef(ctypes.py_object(self._udp))
        self.socket = socket.socket(fileno=descriptor)  # ours to close, since the library never does
        self._low_cmd, self._low_state = library.LowCmd(), library.LowState()
        self._udp.InitCmdData(self._low_cmd)
        self._command: MotorCommand | None = None

    def send(self, command: MotorCommand) -> None:
        if command is not self._command:
            for motor, record in zip(self._low_cmd.motorCmd[:JOINTS], motor_records(command), strict=True):
                motor.mode, motor.q, motor.dq, motor.tau, motor.Kp, motor.Kd = record
            self._udp.SetSend(self._low_cmd)
            self._command = command
        self._udp.Send()

    def receive(self) -> list[RobotState]:
        """The library looks only at the last packet in the queue, and cannot tell a bad one from none."""
        if self._udp.Recv() != 0:
            return []
        state = self._low_state
        self._udp.GetRecv(state)
        imu, bms = state.imu, state.bms
        fields = [go1.HEAD, *imu.quaternion, *imu.gyroscope, *imu.accelerometer]
        for motor in state.motorState[:JOINTS]:
            fields += motor.mode, motor.q, motor.dq, motor.tauEst, motor.temperature
        fields += *state.footForce, state.tick, bytes(state.wirelessRemote)
        battery = go1.battery_charge(bms.bms_status, bms.SOC, bms.cell_vol)
        return [codec.state_from(tuple(fields), torque_scale=1, battery=battery)]

    def close(self) -> None:
        if self._udp is not None:
            ctypes.pythonapi.Py_DecRef(ctypes.py_object(self._udp))
            with silenced():
                self._udp = None
        super().close()


def _load() -> Any:
    try:
        return importlib.import_module(MODULE)
    except ImportError as error:
        raise UserError(
            f"Unitree's library for the Go1 cannot be loaded ({error}); "
            f"run `pip install --no-deps {REQUIREMENT}`, or use the udp transport"
        ) from None
