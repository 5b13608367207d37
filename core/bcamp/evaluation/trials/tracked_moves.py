"""The trial of a tracked move, such as a flip or a leap, which is judged by its path."""

import math
from collections.abc import Iterator

import numpy as np

from bcamp import metrics
from bcamp.behaviors import Behavior
from bcamp.evaluation import paths
from bcamp.evaluation.attempt import Attempt
from bcamp.evaluation.episode import Episode, Failure
from bcamp.evaluation.figures import Figure, Result, measure, rate
from bcamp.evaluation.paths import LEAST_SHARE, Course
from bcamp.evaluation.trace import HORIZONTAL, States, Trace
from bcamp.evaluation.trial import Trial
from bcamp.evaluation.trials.moves import STEADYING_S
from bcamp.evaluation.trials.recovery import on_its_feet
from bcamp.kinematics import LINEAR_VEL
from bcamp.robots import Scale
from bcamp.sim.engine import DT

TURN_ERROR = 15.0  # degrees
TRAVEL_ERROR = 0.15  # m
AT_REST, REST_S = 0.15, 0.3  # m/s, and for how long at the end
SHORTEST_FLIGHT_S = 0.1  # less, in a path, is a running step


def perform(episode: Episode, move: Behavior) -> Trace:
    """Orders the move once. The trace goes from its beginning until the robot has had time to steady."""
    assert move.move
    paths.begin(episode, move)
    played = episode.follow(move.move.duration_s - episode.policy.info.control_dt)
    return Trace.join([played, episode.walk(STEADYING_S * episode.robot.scale.time)])


def check_done(move: Behavior, trace: Trace) -> None:
    """That the robot made this move and no other, and landed it. How exactly is for `accuracy` to say."""
    assert move.move
    flights = _flights(move, trace)
    if len(flights) < len(_path_flights(move)):
        raise Failure("no flight, or one of less than half the path's")
    if np.linalg.norm(Course.of_run(trace).rotation - Course.of_path(move.path).rotation) > math.pi:
        raise Failure("did not turn over as its path does")
    if trace[flights[:, 0].min() if len(flights) else 0 :].limb_down.any():
        raise Failure("more than its feet touched the ground")
    if not on_its_feet(trace[-1]):
        raise Failure("not standing level afterwards")
    paths.check_followed(move.path, trace[: round(move.move.duration_s / DT)])


def accuracy(move: Behavior, trace: Trace) -> Result:
    """Where the robot came to rest, against the end of the path."""
    wanted, made, scale = Course.of_path(move.path), Course.of_run(trace), trace.robot.scale
    place, goal = made.place[-1], wanted.place[-1]
    result: Result = {"turn_error": math.degrees(abs(made.turn[-1] - wanted.turn[-1]))}
    if _travels(move, scale):
        direction = goal / np.linalg.norm(goal)
        if _only_flies(move):
            place = place - direction * max((place - _flown(move, trace)) @ direction, 0)
        result["travel"] = float(place @ direction)
    result["travel_error"] = float(np.linalg.norm(place - goal))

    if max(_speed(trace[:1]), _speed(trace[-round(REST_S / DT) :])) > AT_REST * scale.speed:
        return {**result, "failure": "not from rest to rest"}
    if result["turn_error"] > TURN_ERROR:
        return {**result, "failure": f"over {TURN_ERROR:g} degrees off its heading"}
    if result["travel_error"] > TRAVEL_ERROR * scale.length:
        return {**result, "failure": "too far from the end of its path"}
    return result | ({"shortest_travel": result["travel"]} if "travel" in result else {})


def from_a_stand(move: Behavior, scale: Scale, varied: bool) -> Trial:
    def once(attempt: Attempt, _: int) -> Result:
        episode = attempt.episode(varied)
        episode.walk(attempt.random.uniform(0.5, 1))
        trace = perform(episode, move)
        check_done(move, trace)
        return {"power": trace.held_power, **accuracy(move, trace)}

    def figures(results: list[Result]) -> Iterator[Figure]:
        yield rate("move", results)
        yield measure("turn_error", "degrees", results, strict=False)
        yield measure("travel_error", "m", results, strict=False)
        if _travels(move, scale):
            yield measure("travel", "m", results, strict=False)
            yield measure("shortest_travel", "m", results, min, strict=False)
        yield measure("power", "W", results, max, strict=False)

    return Trial(range, once, figures, may_stop_early=True)


def _speed(states: States) -> float:
    return float(np.linalg.norm(states.qvel[:, LINEAR_VEL][:, HORIZONTAL].mean(0)))


def _travels(move: Behavior, scale: Scale) -> bool:
    return math.hypot(move.path[-1].forward, move.path[-1].leftward) > 2 * TRAVEL_ERROR * scale.length


def _path_flights(move: Behavior) -> list[float]:
    """How long each lasts."""
    assert move.move
    spans = metrics.spans(np.array([waypoint.airborne for waypoint in move.path]))
    seconds = np.diff(spans).ravel() * move.move.duration_s / len(move.path)
    return seconds[seconds >= SHORTEST_FLIGHT_S].tolist()


def _flights(move: Behavior, trace: Trace) -> np.ndarray:
    """The spans of the robot's longest flights: as many as the path has, if that many are long enough."""
    wanted_s, spans = _path_flights(move), metrics.spans(trace.airborne)
    seconds = np.diff(spans).ravel() * DT
    longest = np.argsort(-seconds)[: len(wanted_s)]
    return spans[longest[seconds[longest] >= LEAST_SHARE * min(wanted_s, default=0)]]


def _only_flies(move: Behavior) -> bool:
    """Whether the path has flights, and no step before, between or after them."""
    flights = len(_path_flights(move))
    lifted = Course.of_path(move.path).feet.T > 0
    return flights > 0 and all(len(metrics.spans(foot)) == flights for foot in lifted)


def _flown(move: Behavior, trace: Trace) -> np.ndarray:
    """The mean of how far each foot went from leaving the ground to touching it, forward and leftward."""
    take_offs, covered = _flights(move, trace)[:, 0], np.zeros_like(trace.feet[0])
    for leg, down in enumerate(trace.foot_down.T):
        for first, end in metrics.spans(~down):
            if ((first <= take_offs) & (take_offs < end)).any():
                covered[leg] += trace.feet[end - 1, leg] - trace.feet[first, leg]
    return paths.facing(float(trace[0].heading), covered.mean(0))
