"""One simulated robot from its start to its first failure, driven as an operator would drive it."""

import math
import re
from collections.abc import Callable

import numpy as np

from bcamp.behaviors import Behavior
from bcamp.behaviors.behavior import HEIGHT
from bcamp.evaluation.trace import States, Trace, wrapped
from bcamp.runtime.commands import STILL, clamp
from bcamp.runtime.pilot import MOST_REPEATS
from bcamp.runtime.policy_file import Vector
from bcamp.sim.closed_loop import ClosedLoop

STEERING_GAIN, FASTEST_STEERING = 2.0, 0.5  # 1/s and rad/s
STEPS_BETWEEN_LOOKS = 16  # for a fall; many steps are judged at almost the cost of one

Until = Callable[[States], object]
_NUMBER = re.compile(r"(?<![\w.])\d+(\.\d+)?")


class Failure(Exception):
    """Ends an attempt. The message is the cause, without measured figures, so that causes can be counted."""


class Episode:
    def __init__(self, loop: ClosedLoop) -> None:
        self.loop, self.policy, self.engine, self.robot = loop, loop.policy, loop.engine, loop.engine.robot

    @property
    def now(self) -> States:
        return States(self.engine.frame.copy(), self.robot)

    def walk(
        self,
        seconds: float,
        velocity: Vector = STILL,
        *,
        until: Until | None = None,
        heading: float | None = None,
    ) -> Trace:
        """`run` in the policy's first gait."""
        return self.run(self.policy.home, seconds, velocity, until=until, heading=heading)

    def run(
        self,
        behavior: Behavior,
        seconds: float,
        velocity: Vector = STILL,
        height: float | None = None,
        *,
        until: Until | None = None,
        heading: float | None = None,
    ) -> Trace:
        """Selects a behavior, and follows it. A move is repeated for all that time."""
        self.select(behavior, height, count=MOST_REPEATS)
        return self.follow(seconds, velocity, until=until, heading=heading)

    def select(self, behavior: Behavior, height: float | None = None, count: int = 1) -> None:
        if height is not None:
            height = clamp(height, behavior.command_min[HEIGHT], behavior.command_max[HEIGHT])
        reply = self.loop.select(behavior, height, count)
        if not reply.accepted:
            raise Failure(f"{behavior.name} was refused: {_countable(reply.reason)}")

    def follow(
        self,
        seconds: float,
        velocity: Vector = STILL,
        *,
        until: Until | None = None,
        heading: float | None = None,
    ) -> Trace:
        """Goes on with whatever the pilot is doing. A fall or a fault raises `Failure`.

        It stops early once `until` is true of the latest state. With a `heading`, it steers to keep that.
        """
        forward, leftward, yaw_rate = map(float, velocity)
        loop, now = self.loop, self.now
        frames, seen, targets, estimates = [], [], [], []
        try:
            for step in range(1, max(round(seconds / self.policy.info.control_dt), 1) + 1):
                if heading is not None:
                    yaw_rate = steering(heading, now)
                seen.append(now.frames)
                frames.append(loop.step((forward, leftward, yaw_rate)))
                targets.append(loop.joint_targets)
                estimates.append(loop.pilot.estimate)
                now = self.now
                if step % STEPS_BETWEEN_LOOKS == 0:
                    self._check_upright()
                if loop.fault:
                    raise Failure(f"fault: {_countable(loop.fault)}")
                if until and until(now):
                    break
        finally:
            self._check_upright()  # a fall since the last look came before whatever else has ended the run
        return Trace(
            np.concatenate(frames), States(np.array(seen), self.robot), *map(np.array, (targets, estimates))
        )

    def check_not_cancelled(self, behavior: Behavior) -> None:
        """The pilot drops an order whose needs are not met, and a hold that has lost its pose."""
        if self.loop.pilot.behavior.id != behavior.id:
            raise Failure(_countable(self.loop.pilot.notice) or f"{behavior.name} was cancelled")

    def _check_upright(self) -> None:
        for behavior, cause in self.loop.new_falls():
            raise Failure(f"fell in {behavior.name}: {cause.words}")

    def shove(self, speed: float, direction: float) -> None:
        """A step in the trunk's velocity, towards an angle from the world's x axis."""
        self.engine.kick((speed * math.cos(direction), speed * math.sin(direction), 0))


def steering(heading: float, now: States) -> float:
    """The yaw rate with which an operator turns the robot to a heading."""
    return clamp(STEERING_GAIN * float(wrapped(heading - now.heading)), -FASTEST_STEERING, FASTEST_STEERING)


def _countable(reason: str) -> str:
    return _NUMBER.sub("N", reason)
