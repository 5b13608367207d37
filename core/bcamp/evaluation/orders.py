"""Carrying out one order from a stand and back to one, on chosen ground and under chosen limits."""

import math
from typing import NamedTuple

import mujoco
import numpy as np

from bcamp.behaviors import Behavior
from bcamp.behaviors.behavior import HEIGHT as COMMAND_HEIGHT
from bcamp.evaluation import paths
from bcamp.evaluation.attempt import Attempt, Setup
from bcamp.evaluation.episode import Episode, Failure
from bcamp.evaluation.trace import Trace
from bcamp.evaluation.trials import gaits, holds, moves, recovery, tracked_moves
from bcamp.kinematics import HEIGHT, POSITION, QUAT_WXYZ, rotation
from bcamp.policy import Policy
from bcamp.robots import Robot
from bcamp.safety.limits import Limits
from bcamp.sim import Conditions, Terrain
from bcamp.sim.terrain import RAMP_RUN

APPROACH_S, RETURN_S = 0.6, 1.0
SPEED_UP_S, GAIT_S, HOLD_S = 1.2, 1.5, 1.0


class Order(NamedTuple):
    behavior: Behavior
    speed: float = 0.0  # m/s, forward
    height: float | None = None  # None for the behavior's default


class Ground(NamedTuple):
    conditions: Conditions = Conditions()
    slope: float = 0.0  # rad
    heading: float = 0.0  # from uphill

    @property
    def terrain(self) -> Terrain:
        return Terrain(kind="slope", angle=self.slope, start=-RAMP_RUN / 2) if self.slope else Terrain()

    def standing_qpos(self, robot: Robot) -> np.ndarray:
        """Halfway up the slope, and square to it."""
        uphill = np.array([math.cos(self.slope / 2), 0, -math.sin(self.slope / 2), 0])
        turned = np.array([math.cos(self.heading / 2), 0, 0, math.sin(self.heading / 2)])
        qpos = robot.standing_qpos
        mujoco.mju_mulQuat(qpos[QUAT_WXYZ], uphill, turned)
        qpos[POSITION] = rotation(uphill) @ qpos[POSITION]
        qpos[HEIGHT] += self.terrain.elevation(0.0, 0.0)
        return qpos


def perform(policy: Policy, order: Order, ground: Ground, limits: Limits) -> Trace:
    """Raises `Failure` unless the robot stays up, ends on its feet and, on level ground, does the job.

    The trials' tests of a pose or a path take the ground for level, so on a slope the supervisor's have to
    do.
    """
    attempt = Attempt(policy, Setup(conditions=ground.conditions, limits=limits))
    if order.behavior.kind == "recover":
        return _get_up(attempt)
    episode = attempt.start(attempt.engine(False, ground.terrain, ground.standing_qpos(policy.robot)))
    episode.walk(APPROACH_S, (order.speed, 0, 0))
    performer = {"gait": _go, "move": _move, "hold": _hold}[order.behavior.kind]
    trace = performer(episode, order, not ground.slope)
    if trace[-1].limb_down:
        raise Failure("not on its feet at the end")
    return trace


def _go(episode: Episode, order: Order, judged: bool) -> Trace:
    gait, velocity, time_scale = order.behavior, (order.speed, 0, 0), episode.robot.scale.time
    start = episode.run(gait, SPEED_UP_S * time_scale, velocity)
    steady = episode.follow(GAIT_S * time_scale, velocity)
    episode.check_not_cancelled(gait)
    if order.speed:
        gaits.check_pace(steady, order.speed)
    if judged and gait.id != episode.policy.home.id:
        gaits.check_footfalls(gait, steady, order.speed)
    return Trace.join([start, steady, episode.follow(RETURN_S)])


def _move(episode: Episode, order: Order, judged: bool) -> Trace:
    move = order.behavior
    if not move.tracked:
        return moves.move_once(
            episode, move, order.speed, order.height or move.command_default[COMMAND_HEIGHT]
        )
    trace = tracked_moves.perform(episode, move)
    if judged:
        tracked_moves.check_done(move, trace)
    return trace


def _hold(episode: Episode, order: Order, judged: bool) -> Trace:
    hold, velocity = order.behavior, (order.speed, 0, 0)
    assert hold.hold
    if judged:
        _, way_in = holds.rise(episode, hold)
        stages = [way_in, holds.stay(episode, hold, HOLD_S, velocity)]
    else:
        if hold.tracked:
            paths.begin(episode, hold)
        stages = [episode.run(hold, hold.hold.way_in_s + HOLD_S, velocity)]
    episode.check_not_cancelled(hold)
    return Trace.join([*stages, holds.come_down(episode, hold)])


def _get_up(attempt: Attempt) -> Trace:
    episode = recovery.fallen(attempt, on_back=True, varied=False)
    trace = episode.follow(recovery.GET_UP_S * attempt.scale.time)
    if not recovery.on_its_feet(trace[-1]):
        raise Failure("stayed on its back")
    return trace
