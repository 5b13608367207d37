"""Standing up and lying down: slow, smooth paths that start where the robot is."""

from itertools import pairwise

from bcamp import robot
from bcamp.safety.limiter import within_range
from bcamp.wire.codec import Floats, MotorCommand

STAND = robot.STAND_POSE.tolist()
FOLD = [0.0, 1.32, -2.64] * 4  # feet under the shoulders, calves just short of their stops
KP, KD = 60.0, 2.0
SPEED = 0.9  # rad/s, the mean of the joint that has farthest to go
SHORTEST_S = 0.5
NEARLY_STANDING = 0.7  # rad


class Ramp:
    def __init__(self, goal: Floats, measured: Floats, last: MotorCommand, now: float) -> None:
        # Begin with the torque that the last command gave, which for a limp robot means at the measured pose.
        springs = (kp * (target - q) for kp, target, q in zip(last.kp, last.position, measured, strict=True))
        start = [q + min(max(spring / KP, -0.2), 0.2) for q, spring in zip(measured, springs, strict=True)]
        self._poses = [start, goal]
        if goal is STAND and _distance(start, STAND) > NEARLY_STANDING:
            self._poses.insert(1, FOLD)  # splayed legs come under the body before they push
        self._durations = [max(_distance(a, b) / SPEED, SHORTEST_S) for a, b in pairwise(self._poses)]
        self._fade_in = not any(last.kp)
        self._started, self.ends = now, now + sum(self._durations)
        self._end = within_range(goal, [KP] * 12, [KD] * 12)

    def command(self, now: float) -> MotorCommand:
        elapsed = now - self._started
        # Stiffness fades in, so that a calf that rests past its limit is not snapped back.
        kp = KP * min(elapsed / SHORTEST_S, 1) if self._fade_in else KP
        for (a, b), duration in zip(pairwise(self._poses), self._durations, strict=True):
            if elapsed < duration:
                x = elapsed / duration
                share = x * x * (3 - 2 * x)
                pose = [p + share * (q - p) for p, q in zip(a, b, strict=True)]
                return within_range(pose, [kp] * 12, [KD] * 12)
            elapsed -= duration
        return self._end


def _distance(a: Floats, b: Floats) -> float:
    return max(abs(p - q) for p, q in zip(a, b, strict=True))
