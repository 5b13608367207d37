"""What one state says about the robot's condition. Each check gives its complaint, or an empty string."""

import math

from bcamp.robots import JOINT_NAMES, Robot
from bcamp.safety.limits import MotorLimits
from bcamp.safety.state import ALL_SERVO, OVERHEATED, SERVO, Floats, RobotState

ARMING_MARGIN = 0.2  # rad past a joint's range: a folded calf rests beyond its nominal limit
COOLED_BY = 5  # degrees below the limit, to arm
# Percent of the battery's charge. A battery that runs out, or sags under a take-off, cuts the motors off.
LIE_DOWN_CHARGE, ARMING_CHARGE, SKILL_CHARGE = 10, 15, 25
FOLDED_MARGIN = 0.1  # rad by which a knee may be straighter than in the folded pose

# No robot reports more than these. Each is the length of a whole vector.
QUATERNION_ERROR = 0.05
MOST_GYRO, MOST_ACCEL = 100.0, 5000.0  # rad/s, m/s^2
MOST_JOINT_POS, MOST_JOINT_VEL = 12.0, 500.0  # rad, rad/s

KNEES = slice(2, None, 3)
Vector = tuple[float, float, float]


def down_vector(quat_wxyz: Floats) -> Vector:
    """In the trunk frame. `kinematics.gravity` is the same, but costs ten times as much for one state."""
    w, x, y, z = quat_wxyz
    return 2 * (w * y - x * z), -2 * (y * z + w * x), 2 * (x * x + y * y) - 1


def tilt(quat_wxyz: Floats) -> float:
    """The angle between the trunk's z axis and the vertical."""
    _, x, y, _ = quat_wxyz
    return math.acos(max(1 - 2 * (x * x + y * y), -1.0))


def implausible(state: RobotState) -> str:
    """Why no robot in any pose can have sent this. NaN fails every comparison."""
    if not abs(math.hypot(*state.quat_wxyz) - 1) < QUATERNION_ERROR:
        return "the IMU's orientation is no rotation"
    if not (math.hypot(*state.gyro) < MOST_GYRO and math.hypot(*state.accel) < MOST_ACCEL):
        return "the IMU's readings are impossible"
    if not (math.hypot(*state.joint_pos) < MOST_JOINT_POS and math.hypot(*state.joint_vel) < MOST_JOINT_VEL):
        return "the joint readings are impossible"
    return ""


def joint_out_of_range(state: RobotState, limits: MotorLimits, margin: float) -> str:
    """The name of the first such joint."""
    joints = zip(JOINT_NAMES, state.joint_pos, limits.joint_lower, limits.joint_upper, strict=False)
    for name, angle, low, high in joints:
        if not low - margin <= angle <= high + margin:
            return name
    return ""


def dropped_motor(state: RobotState) -> str:
    if state.motor_mode == ALL_SERVO:
        return ""
    for name, mode in zip(JOINT_NAMES, state.motor_mode, strict=True):
        if mode != SERVO:
            return f"{name} dropped out ({'overheated' if mode == OVERHEATED else f'mode {mode}'})"
    return ""


def hot_motor(state: RobotState, limit_c: float) -> str:
    hottest = max(state.temperature)
    if hottest < limit_c:
        return ""
    return f"{JOINT_NAMES[state.temperature.index(hottest)]} is hot ({hottest} C); let it cool"


def low_battery(state: RobotState, least_charge: int) -> str:
    if state.battery is None or state.battery >= least_charge:
        return ""
    return f"the battery is low ({state.battery}%); charge it"


def legs_folded(state: RobotState, robot: Robot) -> bool:
    """Whether the robot is so low that it cannot drop."""
    _, _, folded_knee = robot.datasheet.poses.fold
    return max(state.joint_pos[KNEES]) < folded_knee + FOLDED_MARGIN


def unfit(state: RobotState, limits: MotorLimits) -> str:
    """Why this one state forbids arming."""
    reason = implausible(state) or dropped_motor(state) or hot_motor(state, limits.temperature - COOLED_BY)
    if not reason and (joint := joint_out_of_range(state, limits, ARMING_MARGIN)):
        return f"{joint} is outside its range; fold the legs and restart the robot"
    return reason or low_battery(state, ARMING_CHARGE)
