"""Trials of a move, such as the jump: its apex, its landing, and a step to get onto."""

import math
from collections.abc import Iterator, Sequence

import numpy as np

from bcamp import metrics
from bcamp.behaviors import Behavior
from bcamp.behaviors.behavior import FORWARD, HEIGHT
from bcamp.evaluation.attempt import Attempt
from bcamp.evaluation.episode import Episode, Failure
from bcamp.evaluation.figures import Figure, Result, measure, rate
from bcamp.evaluation.trace import Trace, X, Z
from bcamp.evaluation.trial import Trial, success_rate
from bcamp.kinematics import GRAVITY
from bcamp.policy import Policy
from bcamp.robots import Robot
from bcamp.runtime.pilot import BEGIN_WITHIN_S
from bcamp.sim import Terrain

APEXES = 6  # spread over the move's range
LOW_APEXES = 4  # of those, for the quick suite
STEADYING_S = 0.9  # after the move's end, by when the robot has to be level

STEP_HEIGHT, STEP_DISTANCE = 0.25, 3.5  # m
STEP_SPEED, STEP_APEX = 1.5, 0.70  # m/s and m; a move that offers less does not take this trial
CUE_ERROR = 0.1  # m, by which the operator may be early or late
STRIDE_LENGTH = 0.6  # m; starts are spread over this, so that the cue meets any phase of the gait
ON_TOP = 0.03  # m below the step's top that a foot may be
ROUNDING = 1e-6


def move_once(episode: Episode, move: Behavior, speed: float, apex: float, extra_s: float = 0.0) -> Trace:
    """Orders the move as a tap on the gamepad does, and walks on after it."""
    assert move.move and move.move.take_off_s
    velocity, pilot, time_scale = (speed, 0, 0), episode.loop.pilot, episode.robot.scale.time
    episode.select(move, apex)
    longest_s = BEGIN_WITHIN_S * time_scale + move.move.duration_s
    take_off = episode.follow(longest_s, velocity, until=lambda _: pilot.behavior.id != move.id)
    rest_s = move.move.duration_s - move.move.take_off_s + STEADYING_S * time_scale + extra_s
    trace = Trace.join([take_off, episode.walk(rest_s, velocity)])
    if not trace[-1].level:
        raise Failure("not level after landing")
    if not trace.jumps:
        raise Failure(f"no flight of {metrics.MIN_FLIGHT_S} s")
    return trace


def highest_flight(trace: Trace) -> metrics.Jump:
    return max(trace.jumps, key=lambda jump: jump.apex)


def speed_range(move: Behavior) -> tuple[float, float]:
    fastest = move.command_max[FORWARD]
    return min(max(move.command_min[FORWARD], 0.0), fastest), fastest


def apex_range(move: Behavior) -> tuple[float, float]:
    return move.command_min[HEIGHT], move.command_max[HEIGHT]


def spread(low: float, high: float, count: int) -> list[float]:
    return np.unique(np.linspace(low, high, count)).tolist()


def _measure_move(attempt: Attempt, move: Behavior, speed: float, apex: float, varied: bool) -> Result:
    episode = attempt.episode(varied)
    episode.walk(attempt.random.uniform(1, 1.5), (speed, 0, 0))
    flight = highest_flight(move_once(episode, move, speed, apex))
    return {"apex_error": abs(flight.apex - apex), "flight_time": flight.flight_time}


def apex(move: Behavior, whole_range: bool) -> Trial:
    speeds, apexes = spread(*speed_range(move), 3), spread(*apex_range(move), APEXES)
    if not whole_range:
        speeds, apexes = speeds[:1], apexes[:LOW_APEXES]

    def once(attempt: Attempt, case: Sequence[float]) -> Result:
        speed, apex = case
        return _measure_move(attempt, move, speed, apex, varied=False)

    return Trial(
        lambda _: [(speed, apex) for speed in speeds for apex in apexes] * 2,
        once,
        lambda results: [measure("apex_error", "m", results, max), measure("flight_time", "s", results, min)],
    )


def landing(move: Behavior) -> Trial:
    def at_random(attempt: Attempt, index: int) -> Result:
        """A third start from the lowest speed, which for most moves is a stand."""
        (slowest, fastest), uniform = speed_range(move), attempt.random.uniform
        speed = uniform(slowest, fastest) if index % 3 else slowest
        result = _measure_move(attempt, move, speed, uniform(*apex_range(move)), varied=True)
        return {"apex_error_varied": result["apex_error"]}

    def figures(results: list[Result]) -> Iterator[Figure]:
        yield rate("landed", results)
        yield measure("apex_error_varied", "m", results, strict=False)

    return Trial(range, at_random, figures, may_stop_early=True)


def reaches_step(move: Behavior, robot: Robot) -> bool:
    fast_enough = move.command_max[FORWARD] + ROUNDING >= STEP_SPEED * robot.scale.speed
    return fast_enough and move.command_max[HEIGHT] + ROUNDING >= STEP_APEX * robot.scale.length


def time_to_apex(move: Behavior, robot: Robot, apex: float) -> float:
    """From the order, by the description alone: the robot leaves the ground on straight legs, and flies."""
    assert move.move and move.move.take_off_s
    return move.move.take_off_s + math.sqrt(2 * (apex - robot.legs.length) / GRAVITY)


def for_step(policy: Policy) -> Behavior | None:
    """The first of a policy's moves that can take it onto a step."""
    return next(
        (each for each in policy.info.behaviors if each.move and reaches_step(each, policy.robot)), None
    )


def step_cue(move: Behavior, policy: Policy, edge_x: float) -> float:
    """The x from which the order puts the apex above the edge. It is given up to a control step later."""
    scale = policy.robot.scale
    lead_s = time_to_apex(move, policy.robot, STEP_APEX * scale.length) + policy.info.control_dt / 2
    return edge_x - STEP_SPEED * scale.speed * lead_s


def step(move: Behavior) -> Trial:
    def onto_step(attempt: Attempt, _: int) -> Result:
        """The cue is due where it puts the apex above the edge."""
        length, uniform = attempt.scale.length, attempt.random.uniform
        speed, apex = STEP_SPEED * attempt.scale.speed, STEP_APEX * length
        kerb = Terrain(kind="step", height=STEP_HEIGHT * length, start=STEP_DISTANCE * length)
        # The cue falls on a control step, which is part of its error.
        half_step = speed * attempt.policy.info.control_dt / 2
        error = uniform(-1, 1) * max(CUE_ERROR * length - half_step, 0)
        cue = step_cue(move, attempt.policy, kerb.start) + error
        episode = attempt.episode(True, kerb, at=(uniform(-STRIDE_LENGTH, 0) * length, 0))
        episode.walk(5, (speed, 0, 0), until=lambda state: state.x >= cue, heading=0)
        feet = move_once(episode, move, speed, apex, extra_s=0.5)[-1].feet
        if feet[:, X].min() < kerb.start or feet[:, Z].min() < kerb.height - ON_TOP:
            raise Failure("not on the step")
        return {}

    return success_rate("step", onto_step)
