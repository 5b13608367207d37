"""The types of the Go2's topics. A peer compares them with its own, so every name here is Unitree's."""

from typing import Any

from cyclonedds.idl import annotations, make_idl_struct
from cyclonedds.idl.types import array, float32, int16, int32, int64, sequence, uint8, uint16, uint32

from bcamp.wire.go2.codec import SLOTS


def _struct(package: str, name: str, /, **fields: Any) -> Any:
    struct = make_idl_struct(f"{name}_", f"{package}.msg.dds_.{name}_", fields)
    return annotations.final(annotations.autoid("sequential")(struct))


_HEAD = {
    "head": array[uint8, 2],
    "level_flag": uint8,
    "frame_reserve": uint8,
    "sn": array[uint32, 2],
    "version": array[uint32, 2],
    "bandwidth": uint16,
}
_MotorCmd = _struct(
    "unitree_go",
    "MotorCmd",
    mode=uint8,
    **dict.fromkeys(["q", "dq", "tau", "kp", "kd"], float32),
    reserve=array[uint32, 3],
)
LowCmd = _struct(
    "unitree_go",
    "LowCmd",
    **_HEAD,
    motor_cmd=array[_MotorCmd, SLOTS],
    bms_cmd=_struct("unitree_go", "BmsCmd", off=uint8, reserve=array[uint8, 3]),
    wireless_remote=array[uint8, 40],
    led=array[uint8, 12],
    fan=array[uint8, 2],
    gpio=uint8,
    reserve=uint32,
    crc=uint32,
)

_ImuState = _struct(
    "unitree_go",
    "IMUState",
    quaternion=array[float32, 4],
    **dict.fromkeys(["gyroscope", "accelerometer", "rpy"], array[float32, 3]),
    temperature=uint8,
)
_MotorState = _struct(
    "unitree_go",
    "MotorState",
    mode=uint8,
    **dict.fromkeys(["q", "dq", "ddq", "tau_est", "q_raw", "dq_raw", "ddq_raw"], float32),
    temperature=uint8,
    lost=uint32,
    reserve=array[uint32, 2],
)
_BmsState = _struct(
    "unitree_go",
    "BmsState",
    **dict.fromkeys(["version_high", "version_low", "status", "soc"], uint8),
    current=int32,
    cycle=uint16,
    bq_ntc=array[uint8, 2],
    mcu_ntc=array[uint8, 2],
    cell_vol=array[uint16, 15],
)
LowState = _struct(
    "unitree_go",
    "LowState",
    **_HEAD,
    imu_state=_ImuState,
    motor_state=array[_MotorState, SLOTS],
    bms_state=_BmsState,
    foot_force=array[int16, 4],
    foot_force_est=array[int16, 4],
    tick=uint32,
    wireless_remote=array[uint8, 40],
    bit_flag=uint8,
    adc_reel=float32,
    temperature_ntc1=uint8,
    temperature_ntc2=uint8,
    power_v=float32,
    power_a=float32,
    fan_frequency=array[uint16, 4],
    reserve=uint32,
    crc=uint32,
)

Identity = _struct("unitree_api", "RequestIdentity", id=int64, api_id=int64)
Lease = _struct("unitree_api", "RequestLease", id=int64)
RequestPolicy = _struct("unitree_api", "RequestPolicy", priority=int32, noreply=bool)
RequestHeader = _struct("unitree_api", "RequestHeader", identity=Identity, lease=Lease, policy=RequestPolicy)
Request = _struct("unitree_api", "Request", header=RequestHeader, parameter=str, binary=sequence[uint8])
ResponseStatus = _struct("unitree_api", "ResponseStatus", code=int32)
ResponseHeader = _struct("unitree_api", "ResponseHeader", identity=Identity, status=ResponseStatus)
Response = _struct("unitree_api", "Response", header=ResponseHeader, data=str, binary=sequence[uint8])

COMMANDS, STATES = ("rt/lowcmd", LowCmd), ("rt/lowstate", LowState)
REQUESTS = "rt/api/motion_switcher/request", Request
RESPONSES = "rt/api/motion_switcher/response", Response
