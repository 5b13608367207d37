"""Checks that need some history: whether the legs carry the robot, and whether its motors obey."""

import math
from collections import deque

from bcamp.kinematics import GRAVITY
from bcamp.robots import Robot
from bcamp.safety.limiter import implied_torques
from bcamp.safety.sensors import Vector
from bcamp.safety.state import JOINTS, MotorCommand, RobotState


class Persistence:
    """Counts the time for which a sign has shown, and forgets it `forgetting` times as fast."""

    def __init__(self, limit_s: float, forgetting: float = 1.0) -> None:
        self._limit_s, self._forgetting = limit_s, forgetting
        self._shown_s = 0.0

    def lasts(self, shows: bool, elapsed_s: float) -> bool:
        self._shown_s = max(self._shown_s + (elapsed_s if shows else -self._forgetting * elapsed_s), 0.0)
        return self._shown_s > self._limit_s

    def reset(self) -> None:
        self._shown_s = 0.0


SMOOTHING_S = 0.15  # about half a stride
FALLING = 0.6  # share of gravity; an accelerometer that reads less is in flight, where the legs are free too
CARRYING = 0.3  # share of the upward force on the robot that its legs have to account for
# Legs that hang free give less torque than this in all, as a share of the robot's weight times a leg's
# length.
HANGING = 0.25
# Between these tilts, in rad, the trunk may be sliding over an edge. A robot is carried level or by one end.
ON_AN_EDGE = (0.35, 1.2)
SCRAMBLING = 0.15  # the pace at which time counts while the legs work, or the trunk is tilted so


class SupportGuard:
    """Notices that something other than the legs holds the robot up: a hand, a rope or its own belly.

    A leg that rests on its shin or its knee, or is hooked over an edge, seems to put no weight on its foot.
    But its joints are loaded, or else the trunk is steeply on the edge, and such a robot gets far longer.
    """

    def __init__(self, robot: Robot, limit_s: float) -> None:
        self._mass = robot.mass
        self._hanging_torque = HANGING * robot.mass * GRAVITY * robot.legs.length
        self._unsupported = Persistence(limit_s)
        self.reset()

    def reset(self) -> None:
        self._from_legs = self._in_all = GRAVITY  # upward forces over the robot's mass, smoothed
        self._torques = [0.0] * JOINTS  # smoothed too, which cancels those that only swing a leg
        self._unsupported.reset()

    def lifted(self, support_n: float, state: RobotState, down_trunk: Vector, elapsed_s: float) -> bool:
        upward = -sum([accel * down for accel, down in zip(state.accel, down_trunk, strict=True)])
        share = min(elapsed_s / SMOOTHING_S, 1.0)
        self._from_legs += share * (support_n / self._mass - self._from_legs)
        self._in_all += share * (upward - self._in_all)
        self._torques = [
            old + share * (new - old) for old, new in zip(self._torques, state.torque, strict=True)
        ]
        held_up = self._in_all > FALLING * GRAVITY and self._from_legs < CARRYING * self._in_all
        least_tilt, most_tilt = ON_AN_EDGE
        on_an_edge = math.cos(most_tilt) < -down_trunk[2] < math.cos(least_tilt)
        scrambling = held_up and (on_an_edge or sum(map(abs, self._torques)) > self._hanging_torque)
        return self._unsupported.lasts(held_up, SCRAMBLING * elapsed_s if scrambling else elapsed_s)


RECENT_COMMANDS = 5  # one for each check; the motors may still be following any of them
# Shares of a joint's peak torque and top speed. Beyond these a motor may be unable to do as it is told.
SURE_TORQUE, SURE_SPEED = 0.5, 0.33
# A motor's estimate of its torque may be off by a share of its peak, plus a share of the torque itself.
ERROR_OF_PEAK, ERROR_OF_TORQUE = 0.06, 0.3
STRAY_JOINTS = 2  # one alone is more likely a poor estimate than a lost command


class CommandGuard:
    """Notices that commands no longer arrive while states still do.

    A state holds no receipt. But the torque that the motors report is then that of an old command.
    """

    def __init__(self, robot: Robot, limit_s: float) -> None:
        self._peaks = robot.torque_limit.tolist()
        self._sure_speeds = (SURE_SPEED * robot.speed_limit).tolist()
        self._recent: deque[MotorCommand] = deque(maxlen=RECENT_COMMANDS)
        self._ignored = Persistence(limit_s)

    def reset(self) -> None:
        self._recent.clear()
        self._ignored.reset()

    def lost(self, sent: MotorCommand, state: RobotState, elapsed_s: float) -> bool:
        self._recent.append(sent)
        strays = [
            joint for joint, speed in enumerate(state.joint_vel) if abs(speed) < self._sure_speeds[joint]
        ]
        for command in reversed(self._recent):
            if len(strays) < STRAY_JOINTS:
                break
            implied = implied_torques(command, state.joint_pos, state.joint_vel)
            strays = [joint for joint in strays if self._differ(joint, implied[joint], state.torque[joint])]
        return self._ignored.lasts(len(strays) >= STRAY_JOINTS, elapsed_s)

    def _differ(self, joint: int, implied: float, reported: float) -> bool:
        peak = self._peaks[joint]
        if abs(implied - reported) <= ERROR_OF_PEAK * peak + ERROR_OF_TORQUE * abs(implied):
            return False
        straining = implied * reported > 0 and min(abs(implied), abs(reported)) > SURE_TORQUE * peak
        return not straining
