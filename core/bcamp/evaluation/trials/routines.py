"""A fixed routine for each behavior, which measures its wear on the hardware, its estimator and its style."""

from collections.abc import Callable, Iterator

import numpy as np

from bcamp import metrics
from bcamp.behaviors import Behavior
from bcamp.behaviors.behavior import FORWARD
from bcamp.evaluation import paths, poses
from bcamp.evaluation.attempt import Attempt
from bcamp.evaluation.episode import Episode
from bcamp.evaluation.figures import Figure, Result, measure
from bcamp.evaluation.style import style_distance
from bcamp.evaluation.trace import Trace
from bcamp.evaluation.trial import Trial, outcome
from bcamp.evaluation.trials import gaits, moves, recovery, tracked_moves
from bcamp.kinematics import FEATURES

REPEATS = 4
STAGE_S = 2.0
WALKS = [(0.5, 0, 0), (1, 0, 0), (-0.5, 0, 0), (0, 0.4, 0), (0, 0, 1)]
RUN = [(1.0, 1.5), (4.0, 3.0)]  # seconds and m/s
MOVES = [(0, 0.2), (0, 1), (2 / 3, 0.6)]  # speed and apex, as shares of the move's ranges
HOLDS = [(4.0, (0, 0, 0)), (STAGE_S, (0.3, 0, 0)), (STAGE_S, (0, 0, 0.5))]
STOP_MARGIN = 0.01  # rad from a joint's limit

# Each figure's unit, and how the attempts combine
MEASURES: dict[str, tuple[str, Callable]] = {
    "rms_torque": ("N m", np.mean),
    "peak_torque": ("N m", max),
    "chatter": ("rad", np.mean),
    "on_stops": ("%", np.mean),
    "knee_contact": ("%", np.mean),
    "self_collision": ("%", np.mean),
    "height_estimate": ("m", np.mean),
    "velocity_estimate": ("m/s", np.mean),
    "style_distance": ("", np.mean),
}

Performance = tuple[Trace, bool]  # and whether the job was done
Perform = Callable[[Attempt, Behavior, int], Performance]


def routine(behavior: Behavior) -> Trial:
    move = _tracked_move if behavior.tracked else _move
    performers = {"gait": _walk, "move": move, "hold": _hold, "recover": _get_up}
    return _measured(behavior, performers[behavior.kind])


def running(gait: Behavior) -> Trial:
    return _measured(gait, _run)


def _measured(behavior: Behavior, perform: Perform) -> Trial:
    def attempt_once(attempt: Attempt, index: int) -> Result:
        trace, done = perform(attempt, behavior, index)
        result = _effort(trace) | _estimate_errors(trace, behavior)
        result["style_distance"] = style_distance(trace.seen, attempt.setup.library, behavior.name)
        if behavior.kind == "recover":
            del result["knee_contact"]  # it starts on the ground
        return result if done else {**result, "failure": f"did not perform {behavior.name}"}

    def figures(results: list[Result]) -> Iterator[Figure]:
        for name, (unit, combine) in MEASURES.items():
            figure = measure(name, unit, results, combine)
            if figure.value is not None or not any("rms_torque" in result for result in results):
                yield figure

    return Trial(lambda attempts: range(min(attempts, REPEATS)), attempt_once, figures)


def _standing(attempt: Attempt) -> Episode:
    episode = attempt.episode()
    episode.walk(1)
    return episode


def _walk(attempt: Attempt, gait: Behavior, _: int) -> Performance:
    episode, stages, done = _standing(attempt), [], True
    for command in WALKS:
        velocity = gaits.within_range(attempt, gait, attempt.velocity(*command))
        stages.append(episode.run(gait, STAGE_S, velocity))
        done &= stages[-1].velocity.mean(0) @ velocity >= gaits.LEAST_PACE * velocity @ velocity
    return Trace.join(stages), done


def _run(attempt: Attempt, gait: Behavior, _: int) -> Performance:
    episode, fastest = _standing(attempt), max(speed for _, speed in RUN)
    stages = [episode.run(gait, seconds, attempt.velocity(speed)) for seconds, speed in RUN]
    return Trace.join(stages), stages[-1].speed >= gaits.LEAST_PACE * attempt.velocity(fastest)[FORWARD]


def _move(attempt: Attempt, move: Behavior, _: int) -> Performance:
    assert move.move
    episode, stages = _standing(attempt), []
    for speed_share, apex_share in MOVES:
        speed = float(np.interp(speed_share, (0, 1), moves.speed_range(move)))
        apex = float(np.interp(apex_share, (0, 1), moves.apex_range(move)))
        stages.append(episode.run(move, 2 * move.move.duration_s, (speed, 0, 0), apex))
    return Trace.join(stages), all(stage.jumps for stage in stages)


def _tracked_move(attempt: Attempt, move: Behavior, _: int) -> Performance:
    trace = tracked_moves.perform(_standing(attempt), move)
    return trace, not outcome(tracked_moves.check_done, move, trace)


def _hold(attempt: Attempt, hold: Behavior, _: int) -> Performance:
    assert hold.hold
    episode = _standing(attempt)
    if hold.tracked:
        paths.begin(episode, hold)
    stages = [episode.run(hold, hold.hold.way_in_s)]
    stages += [episode.follow(seconds, attempt.velocity(*command)) for seconds, command in HOLDS]
    return Trace.join(stages), bool(poses.in_pose(hold, episode.now))


def _get_up(attempt: Attempt, _: Behavior, index: int) -> Performance:
    episode = recovery.fallen(attempt, on_back=index % 2 == 0, varied=False)
    trace = episode.follow(recovery.GET_UP_S * attempt.scale.time)
    return trace, bool(recovery.on_its_feet(trace[-1]))


def _effort(trace: Trace) -> Result:
    robot = trace.robot
    to_nearest_stop = np.minimum(trace.joint_pos - robot.joint_lower, robot.joint_upper - trace.joint_pos)
    return {
        "rms_torque": max(map(metrics.rms, trace.torque.T)),
        "peak_torque": abs(trace.torque).max(),
        "chatter": metrics.chatter(trace.targets),
        "on_stops": (to_nearest_stop < STOP_MARGIN).any(1).mean(),
        "knee_contact": trace.limb_down.mean(),
        "self_collision": trace.self_collision.mean(),
    }


def _estimate_errors(trace: Trace, behavior: Behavior) -> Result:
    """Where the estimate is hardest: in flight for a move, and in the pose for a hold."""
    counted = np.ones(len(trace.estimates), bool)
    if behavior.move and behavior.move.take_off_s:
        counted = trace.seen.airborne
    elif behavior.kind == "hold":
        counted = poses.in_pose(behavior, trace.seen)
    if not counted.any():
        return {}
    seen, (height, *velocity_trunk) = trace.seen[counted], trace.estimates[counted].T
    true_velocity = trace.robot.legs.features(seen.qpos, seen.qvel)[:, FEATURES["velocity"]]
    return {
        "height_estimate": metrics.rms(height - seen.height),
        "velocity_estimate": metrics.rms(
            np.linalg.norm(np.transpose(velocity_trunk) - true_velocity, axis=1)
        ),
    }
