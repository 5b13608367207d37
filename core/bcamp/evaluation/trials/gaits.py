"""Trials of a gait on level ground, which any walking policy can take."""

from collections.abc import Iterator, Sequence

import numpy as np

from bcamp import metrics
from bcamp.behaviors import Behavior
from bcamp.behaviors.behavior import FORWARD, HEIGHT
from bcamp.behaviors.stride import Leg
from bcamp.evaluation.attempt import Attempt
from bcamp.evaluation.episode import Episode, Failure
from bcamp.evaluation.figures import Figure, Result, measure, rate
from bcamp.evaluation.sweep import ladder
from bcamp.evaluation.trace import Trace, Z
from bcamp.evaluation.trial import Trial, outcome

# Forward m/s, leftward m/s, yaw rad/s
TRACKED = [
    (0, 0, 0), (0.3, 0, 0), (0.5, 0, 0), (1, 0, 0), (1.5, 0, 0), (-0.8, 0, 0),
    (0, 0.4, 0), (0, -0.4, 0), (0, 0, 1), (0, 0, -1), (0.8, 0, 0.5), (0.5, 0.3, -0.5),
]  # fmt: skip
SETTLING_S = 2.0  # at a command, before anything is measured
SLOWEST_SPRINT, FASTEST_SPRINT = 1.5, 5.0  # m/s
SPEED_UP_S, SPEED_UP_STAGES = 2.0, 10
CRUISING_SPEED = 1.0  # m/s
HEIGHTS, CROUCHING_SPEEDS = (0.20, 0.24, 0.28, 0.33), (0.5, 1.0)  # m and m/s
FOOTFALL_SPEEDS = (0.5, 1.0, 1.5)  # m/s
TROT: dict[Leg, float] = {
    "FR": 0.0,
    "FL": 0.5,
    "RR": 0.5,
    "RL": 0.0,
}  # expected of a gait that does not tell its stride
RIGHT_LEGS, LEFT_LEGS = slice(0, None, 2), slice(1, None, 2)
LEAST_PACE = 0.5  # share of the commanded speed, below which a robot is not doing as it was told
STANDING_ROBOTS = 10
SPEED_BANDS = 6  # into which a gait's range is cut, so that attempts cover it evenly
SPEED_ERROR, PHASE_ERROR = 0.05, 0.1  # m/s and strides, of a further gait on any robot
SLOWEST_STEPPING = 0.2  # m/s; at less, a gait may shuffle or stand


def repeats(attempts: int) -> int:
    """Nominal attempts differ only in their noise, so a few are enough."""
    return min(1 + attempts // 50, 3)


def check_pace(trace: Trace, speed: float, least_share: float = LEAST_PACE) -> None:
    if trace.speed < least_share * speed:
        raise Failure("did not walk" if trace.speed < LEAST_PACE * least_share * speed else "too slow")


def within_range(attempt: Attempt, behavior: Behavior, velocity: np.ndarray) -> np.ndarray:
    """Every first gait meets the same commands. Any other behavior is asked only for what it offers."""
    if behavior.id == attempt.policy.home.id:
        return velocity
    return np.clip(velocity, behavior.command_min[:HEIGHT], behavior.command_max[:HEIGHT])


def tracking(gait: Behavior) -> Trial:
    def track(attempt: Attempt, command: tuple[float, float, float]) -> Result:
        episode, velocity = attempt.episode(), within_range(attempt, gait, attempt.velocity(*command))
        episode.run(gait, SETTLING_S, velocity)
        speed_error, yaw_rate_error = metrics.tracking_errors(episode.follow(2, velocity).velocity, velocity)
        return {"speed_error": speed_error, "yaw_rate_error": yaw_rate_error}

    def figures(results: list[Result]) -> list[Figure]:
        return [measure("speed_error", "m/s", results), measure("yaw_rate_error", "rad/s", results)]

    return Trial(lambda attempts: TRACKED * repeats(attempts), track, figures)


def speed_up(episode: Episode, gait: Behavior, speed: float) -> Trace:
    """Ramps the command up, and gives the robot a second more to get there."""
    shares = np.arange(1, SPEED_UP_STAGES + 1) / SPEED_UP_STAGES
    stages = [episode.run(gait, SPEED_UP_S / SPEED_UP_STAGES, (share * speed, 0, 0)) for share in shares]
    return Trace.join([*stages, episode.follow(1, (speed, 0, 0))])


def top_speed(spacing: float) -> Trial:
    def sprint(attempt: Attempt, command: float) -> Result:
        episode, velocity = attempt.episode(), attempt.velocity(command)
        speed_up(episode, attempt.policy.home, velocity[FORWARD])
        trace = episode.walk(2, velocity)
        check_pace(trace, SLOWEST_SPRINT * attempt.scale.speed, least_share=0.1)
        return {"top_speed": trace.speed}

    def figures(results: list[Result]) -> list[Figure]:
        return [measure("top_speed", "m/s", results, max, strict=False), rate("sprints", results)]

    return Trial(lambda _: ladder(SLOWEST_SPRINT, FASTEST_SPRINT, spacing), sprint, figures)


def _cruise(attempt: Attempt, _: int) -> Result:
    episode, velocity = attempt.episode(), attempt.velocity(CRUISING_SPEED)
    episode.walk(SETTLING_S, velocity)
    trace = episode.walk(4, velocity)
    check_pace(trace, velocity[FORWARD])
    conditions = episode.engine.conditions
    extra_mass = (
        conditions.payload + conditions.revised_trunk * attempt.robot.datasheet.revised_trunk.extra_mass
    )
    power = metrics.positive_power(trace.torque, trace.joint_vel)
    return {
        "cost_of_transport": metrics.cost_of_transport(power, trace.speed, attempt.robot.mass + extra_mass)
    }


efficiency = Trial(
    lambda attempts: range(repeats(attempts)),
    _cruise,
    lambda results: [measure("cost_of_transport", "", results)],
)


def _crouch(attempt: Attempt, case: Sequence[float]) -> Result:
    height, speed = case
    episode, velocity, height = attempt.episode(), attempt.velocity(speed), height * attempt.scale.length
    episode.run(attempt.policy.home, SETTLING_S, velocity, height)
    trace = episode.follow(2, velocity)
    check_pace(trace, velocity[FORWARD])
    return {"height_error": abs(trace.height.mean() - height)}


height = Trial(
    lambda _: [(height, speed) for height in HEIGHTS for speed in CROUCHING_SPEEDS],
    _crouch,
    lambda results: [measure("height_error", "m", results, max)],
)


def _stand(attempt: Attempt, index: int) -> Result:
    """Every other robot has to stop from a walk first."""
    episode = attempt.episode(varied=True)
    episode.walk(1, attempt.velocity(CRUISING_SPEED * (index % 2)))
    episode.walk(SETTLING_S)
    trace = episode.walk(5)
    return {
        "stand_stamps": sum(len(metrics.swings(trace.time, foot)) for foot in trace.foot_down.T),
        "stand_creep": trace.travel,
        "stand_joint_speed": metrics.rms(trace.joint_vel),
    }


def _stillness(results: list[Result]) -> Iterator[Figure]:
    for name, unit in ("stand_stamps", ""), ("stand_creep", "m"), ("stand_joint_speed", "rad/s"):
        yield measure(name, unit, results, max)


standing = Trial(lambda attempts: range(min(attempts, STANDING_ROBOTS)), _stand, _stillness)


def _footfalls(gait: Behavior, trace: Trace) -> tuple[metrics.Gait, float]:
    """And how far the worst touchdown is from the pattern that the gait's description gives, in strides."""
    seen = metrics.gait(trace.time, trace.foot_down)
    if seen is None:
        raise Failure("a foot does not step")
    touchdown = TROT | gait.stride.touchdown if gait.stride else TROT
    phases = np.array(list(touchdown.values())) - touchdown["FR"]  # in the order of TROT, which is the legs'
    return seen, abs((seen.phase - phases + 0.5) % 1 - 0.5).max()


def check_footfalls(gait: Behavior, trace: Trace, speed: float) -> None:
    if abs(speed) >= SLOWEST_STEPPING * trace.robot.scale.speed:
        _, phase_error = _footfalls(gait, trace)
        if phase_error > PHASE_ERROR:
            raise Failure("the wrong footfalls")


def whole_range(gait: Behavior, varied: bool) -> Trial:
    """A further gait, with its own footfalls and at the speed that is asked, anywhere in its range."""
    edges = np.linspace(gait.command_max[FORWARD], gait.command_min[FORWARD], SPEED_BANDS + 1)

    def go(attempt: Attempt, index: int) -> Result:
        band = index % SPEED_BANDS
        episode, speed = attempt.episode(varied), attempt.random.uniform(edges[band + 1], edges[band])
        velocity = np.array([speed, 0, 0])
        episode.run(gait, SETTLING_S, velocity)
        trace = episode.follow(3, velocity)
        error, _ = metrics.tracking_errors(trace.velocity, velocity)
        return {"worst_speed_error": error, **outcome(judge, trace, speed, error)}

    def judge(trace: Trace, speed: float, error: float) -> None:
        check_footfalls(gait, trace, speed)
        if error > SPEED_ERROR * trace.robot.scale.speed:
            raise Failure("off the speed")

    def figures(results: list[Result]) -> list[Figure]:
        return [rate("gait", results), measure("worst_speed_error", "m/s", results, max, strict=False)]

    return Trial(range, go, figures, may_stop_early=True)


def footfall(gait: Behavior) -> Trial:
    def observe(attempt: Attempt, speed: float) -> Result:
        episode, velocity = attempt.episode(), within_range(attempt, gait, attempt.velocity(speed))
        episode.run(gait, SETTLING_S, velocity)
        trace = episode.follow(4, velocity)
        seen, phase_error = _footfalls(gait, trace)
        lifts = [
            np.median(
                [trace.feet[first:end, leg, Z].max() for first, end in metrics.swings(trace.time, down)]
            )
            for leg, down in enumerate(trace.foot_down.T)
        ]
        return {
            "phase_error": phase_error,
            "asymmetry": abs(seen.duty[RIGHT_LEGS] - seen.duty[LEFT_LEGS]).max(),
            "foot_lift": min(lifts),
            "stride_period": seen.period,
        }

    def figures(results: list[Result]) -> Iterator[Figure]:
        yield measure("phase_error", "strides", results, max)
        yield measure("asymmetry", "strides", results, max)
        yield measure("foot_lift", "m", results, min)
        yield measure("stride_period", "s", results)

    return Trial(lambda _: FOOTFALL_SPEEDS, observe, figures)
