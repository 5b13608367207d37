"""Message definitions as bags hold them: a .msg file, followed by those of the types that it uses."""

import re
from collections.abc import Callable
from typing import NamedTuple

PRIMITIVES = {"bool": "?", "byte": "u1", "char": "u1", "float32": "<f4", "float64": "<f8"} | {
    f"{sign}int{8 * size}": f"<{sign or 'i'}{size}" for sign in ("", "u") for size in (1, 2, 4, 8)
}
SEQUENCE = -1
_FIELD = re.compile(
    r"""^[ \t]* ([\w/]+) (?:<=\d+)?     # the type, and a string's bound
    (\[ (?: (\d{1,9}) | <=\d+ )? \])?   # an array's length, or a sequence's bound
    [ \t]+ (\w+) \b (?![ \t]*=)         # the name, unless it is a constant's
    """,
    re.MULTILINE | re.VERBOSE,
)

# Humble's sqlite3 bags carry no definitions. These are the ones that a report needs, with bcamp's own
# messages as they were first released.
_HEADER = "std_msgs/Header header"
BUILT_IN = {
    "builtin_interfaces/Time": "int32 sec; uint32 nanosec",
    "std_msgs/Header": "builtin_interfaces/Time stamp; string frame_id",
    "geometry_msgs/Vector3": "float64 x; float64 y; float64 z",
    "geometry_msgs/Point": "float64 x; float64 y; float64 z",
    "geometry_msgs/Quaternion": "float64 x; float64 y; float64 z; float64 w",
    "geometry_msgs/Pose": "Point position; Quaternion orientation",
    "geometry_msgs/PoseWithCovariance": "Pose pose; float64[36] covariance",
    "geometry_msgs/Twist": "Vector3 linear; Vector3 angular",
    "geometry_msgs/TwistStamped": f"{_HEADER}; Twist twist",
    "geometry_msgs/TwistWithCovariance": "Twist twist; float64[36] covariance",
    "nav_msgs/Odometry": f"""{_HEADER}; string child_frame_id; geometry_msgs/PoseWithCovariance pose
        geometry_msgs/TwistWithCovariance twist""",
    "sensor_msgs/Imu": f"""{_HEADER}; geometry_msgs/Quaternion orientation; float64[9] orientation_covariance
        geometry_msgs/Vector3 angular_velocity; float64[9] angular_velocity_covariance
        geometry_msgs/Vector3 linear_acceleration; float64[9] linear_acceleration_covariance""",
    "sensor_msgs/JointState": f"""{_HEADER}; string[] name; float64[] position; float64[] velocity
        float64[] effort""",
    "bcamp_msgs/Behavior": """string name; int32 id; float64[4] command_min; float64[4] command_max
        float64[4] command_default; float64 tilt_limit""",
    "bcamp_msgs/PolicyInfo": "string name; string sha256; float64 control_dt; Behavior[] behaviors",
    "bcamp_msgs/GroundTruth": f"""{_HEADER}; float64 time; float64[3] position; float64[4] quat_wxyz
        float64[3] velocity; float64[3] gyro; float64[12] joint_pos; float64[12] torque
        bool[4] foot_contact; bool trunk_contact; float64 work""",
    "bcamp_msgs/JointTargets": f"""{_HEADER}; uint64 seq; uint32 source; string[12] names
        float32[12] positions; float32[12] kp; float32[12] kd; int32 behavior; bool settled; bool neutral
        bool leaving; float32[4] command; float32[4] estimate""",
    "bcamp_msgs/RobotState": f"""{_HEADER}; uint64 seq; string mode; bool halt; float32[4] quat_wxyz
        float32[3] gyro; float32[3] accel; float32[12] joint_pos; float32[12] joint_vel; float32[12] torque
        uint8[12] motor_mode; int8[12] temperature; int16[4] foot_force; uint32 tick""",
    "bcamp_msgs/Status": f"""{_HEADER}; string mode; int32 behavior; string behavior_name; string fault
        string last_fault; string not_ready; bool halting; bool shutting_down""",
}
# The fields that bcamp's messages have gained since, each at its end
APPENDED = {
    "bcamp_msgs/Behavior": "string kind",
    "bcamp_msgs/PolicyInfo": "string robot; string description",
    "bcamp_msgs/JointTargets": "int32 under_way -1; float32 progress; string notice",
    "bcamp_msgs/RobotState": """float32 torque_limit; float32 power_limit; int32[] locked
        float32 unlocked_power_limit; string unfit_for_skills""",
    "bcamp_msgs/Status": "string notice",
}


class Field(NamedTuple):
    name: str
    kind: str  # a primitive, `string` or package/Name
    length: int | None  # of an array, or SEQUENCE


def short(kind: str) -> str:
    """From package/msg/Name to package/Name."""
    return kind.replace("/msg/", "/")


def built_in(kind: str) -> str:
    """The .msg file of a type, without its comments."""
    return as_first_released(kind) + _one_field_a_line(APPENDED.get(kind, ""))


def as_first_released(kind: str) -> str:
    return _one_field_a_line(BUILT_IN[kind])


def _one_field_a_line(text: str) -> str:
    return re.sub(r"\s*[;\n]\s*", "\n", text) + "\n"


def fields(kind: str, text: str) -> list[Field]:
    found = []
    for inner, brackets, length, name in _FIELD.findall(text):
        if inner not in PRIMITIVES and inner != "string" and "/" not in inner:
            inner = f"{kind.partition('/')[0]}/{inner}"
        found.append(Field(name, short(inner), int(length) if length else SEQUENCE if brackets else None))
    return found


def compose(kind: str, text_of: Callable[[str], str] = built_in) -> str:
    """The whole definition of `kind`, from a function that gives the .msg file of a package/Name."""
    kinds = [short(kind)]
    parts: list[str] = []
    for each in kinds:
        text = text_of(each)
        parts.append(f"\n{'=' * 80}\nMSG: {each}\n{text}" if parts else text)
        used = dict.fromkeys(field.kind for field in fields(each, text))
        kinds += [inner for inner in used if "/" in inner and inner not in kinds]
    return "".join(parts)


def parse(kind: str, definition: str) -> dict[str, list[Field]]:
    """The fields of `kind` and of every type that it uses."""
    first, *rest = re.split(r"^={3,}\s*\nMSG: *(\S+)", definition, flags=re.M)
    named = zip([kind, *rest[::2]], [first, *rest[1::2]], strict=True)
    return {short(name): fields(name, text) for name, text in named}
