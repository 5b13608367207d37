"""Trials of a hold, such as the bipedal stand: rising, staying, walking, and being shoved."""

import math
from collections.abc import Iterator

import numpy as np

from bcamp import kinematics, metrics
from bcamp.behaviors import HELD, Behavior
from bcamp.behaviors.behavior import HEIGHT
from bcamp.evaluation import paths
from bcamp.evaluation.attempt import Attempt
from bcamp.evaluation.episode import Episode, Failure
from bcamp.evaluation.figures import Figure, Result, measure, rate
from bcamp.evaluation.poses import carrying, cycle_of, in_pose, shortfall
from bcamp.evaluation.trace import States, Trace, X, Y, time_reached, wrapped
from bcamp.evaluation.trial import Trial, outcome, success_rate
from bcamp.evaluation.trials.gaits import repeats, within_range
from bcamp.evaluation.trials.moves import STEADYING_S
from bcamp.evaluation.trials.recovery import on_its_feet
from bcamp.falls import AT_ONCE
from bcamp.kinematics import ANGULAR_VEL
from bcamp.robots import LEGS
from bcamp.runtime.commands import STILL
from bcamp.runtime.policy_file import Vector
from bcamp.sim.engine import DT

RISING_ALLOWANCE_S = 1.1  # beyond the hold's own way in
RISE_TIMES = (2 / 3, 5 / 3)  # shares of that way in, between which a rise is neither sudden nor slow
WANDER = 0.5  # m
LEAST_SUPPORT = 1 / 3  # share of the time for which its path has a foot down; a hold may step
ENDURANCE_S = 600.0
STRETCH_S = 10.0  # a long stay is simulated in these, to bound the memory
# Each is a velocity, the name of what it measures, and that figure's unit.
STROLLS = [
    ((0.3, 0, 0), "forward", "m/s"),
    ((-0.3, 0, 0), "backward", "m/s"),
    ((0, 0, 0.5), "turn", "rad/s"),
    ((0, 0, -0.5), "turn", "rad/s"),
]
STROLL_SPEED_ERROR, STROLL_YAW_RATE_ERROR = 0.1, 0.2  # m/s and rad/s
SHOVE, SHOVE_DIRECTIONS, SHOVE_RECOVERY_S = 1.0, 8, 3.0  # m/s
DOWN_FOR_GOOD_S = 0.3  # level and on nothing but feet


def rise(episode: Episode, hold: Behavior) -> tuple[float, Trace]:
    """The time taken, which ends when the robot is in the pose for good.

    That of a tracked hold starts once the robot has stopped and stood for it.
    """
    assert hold.hold
    if hold.tracked:
        paths.begin(episode, hold)
    allowed_s = hold.hold.way_in_s + RISING_ALLOWANCE_S * episode.robot.scale.time
    trace = episode.run(hold, allowed_s)
    taken = time_reached(in_pose(hold, trace))
    if taken is None:
        raise Failure(f"not in the pose within {allowed_s:.2g} s: {shortfall(hold, trace[-1])}")
    if hold.tracked:
        way_in = [waypoint for waypoint in hold.path if waypoint.progress < HELD] + cycle_of(hold)[:1]
        paths.check_followed(way_in, trace[: round(hold.hold.way_in_s / DT)])
    return taken, trace


def stay(episode: Episode, hold: Behavior, seconds: float, velocity: Vector = STILL) -> Trace:
    """The robot has to be in the pose at every physics step."""
    stretches = []
    for stretch_s in np.diff([*np.arange(0, seconds, STRETCH_S), seconds]):
        stretches.append(trace := episode.follow(stretch_s, velocity))
        if (lost := ~in_pose(hold, trace)).any():
            raise Failure(f"lost the pose: {shortfall(hold, trace[int(lost.argmax())])}")
    return Trace.join(stretches)


def come_down(episode: Episode, hold: Behavior) -> Trace:
    """A hold that cycles finishes its cycle first."""
    assert hold.hold
    cycle_s = len(cycle_of(hold)) * episode.policy.info.control_dt
    return episode.walk(cycle_s + hold.hold.way_out_s + STEADYING_S * episode.robot.scale.time)


def _risen(attempt: Attempt, hold: Behavior) -> Episode:
    episode = attempt.episode(varied=True)
    episode.walk(attempt.random.uniform(0.5, 1))
    rise(episode, hold)
    return episode


def _feet_split(hold: Behavior, trace: Trace) -> float | None:
    """The mean gap, fore and aft, between the two feet of a hold that stands on one end."""
    if not (hold.hold and _stands_on_one_end(hold)):
        return None
    one, other = (trace.feet[:, LEGS.index(leg)] for leg in hold.hold.feet)
    return float(abs(kinematics.to_heading(kinematics.rotation(trace.quat_wxyz), one - other)[:, X]).mean())


def stand(hold: Behavior, seconds: float, varied: bool) -> Trial:
    assert hold.hold
    earliest_s, latest_s = (share * hold.hold.way_in_s for share in RISE_TIMES)

    def stay_in_place(episode: Episode) -> Result:
        trace = stay(episode, hold, seconds)
        result: Result = {"feet_split": _feet_split(hold, trace), "wander": trace.travel}
        wandered = varied and trace.travel > WANDER * episode.robot.scale.length
        return {**result, "failure": "wandered"} if wandered else result

    def rise_and_stay(attempt: Attempt, _: int) -> Result:
        episode = attempt.episode(varied)
        episode.walk(attempt.random.uniform(0.5, 1))
        taken, trace = rise(episode, hold)
        pitch_rate = abs(trace.qvel[:, ANGULAR_VEL][:, Y]).max()
        return {"rise_time": taken, "rise_pitch_rate": pitch_rate, **outcome(stay_in_place, episode)}

    def judge_rise(taken: float | None) -> Result:
        if taken is None or taken > latest_s:
            return {"failure": "too slow, or never"}
        return {"failure": "too sudden"} if taken < earliest_s else {}

    def figures(results: list[Result]) -> Iterator[Figure]:
        yield rate("stand", results)
        if varied:
            yield rate("rise_in_time", [judge_rise(result.get("rise_time")) for result in results])
        for name, unit in ("rise_time", "s"), ("rise_pitch_rate", "rad/s"), ("wander", "m"):
            yield measure(name, unit, results, strict=False)
        if _stands_on_one_end(hold):
            yield measure("feet_split", "m", results, strict=False)

    return Trial(range, rise_and_stay, figures, may_stop_early=True)


def tracked_stand(hold: Behavior, seconds: float, varied: bool) -> Trial:
    """Along the way in, in the pose or its cycle for all that time, and down again."""
    cycle = cycle_of(hold)
    time_down = carrying(hold) if hold.stride else (paths.Course.of_path(cycle).feet == 0).mean(0)

    def perform(attempt: Attempt, _: int) -> Result:
        episode = attempt.episode(varied)
        episode.walk(attempt.random.uniform(0.5, 1))
        taken, way_in = rise(episode, hold)
        held = stay(episode, hold, seconds)
        if (held.foot_down.mean(0) < LEAST_SUPPORT * time_down).any():
            raise Failure("a foot that should carry it is in the air")
        if not hold.stride:  # one that steps keeps to its mean pose
            paths.check_cycle(cycle, held)
        way_out = come_down(episode, hold)
        if not (on_its_feet(way_out[-1]) and way_out.foot_down[-round(DOWN_FOR_GOOD_S / DT) :].any(0).all()):
            raise Failure("did not come down on four feet")
        power = max(trace.held_power for trace in (way_in, held, way_out))
        return {"rise_time": taken, "wander": held.travel, "power": power}

    def figures(results: list[Result]) -> Iterator[Figure]:
        yield rate("stand", results)
        yield measure("rise_time", "s", results, strict=False)
        yield measure("wander", "m", results, strict=False)
        yield measure("power", "W", results, max, strict=False)

    return Trial(range, perform, figures, may_stop_early=True)


def _stands_on_one_end(hold: Behavior) -> bool:
    return bool(hold.hold and sorted(hold.hold.feet) in (["FL", "FR"], ["RL", "RR"]))


def can_walk(hold: Behavior) -> bool:
    return any(hold.command_min[:HEIGHT]) or any(hold.command_max[:HEIGHT])


def walk(hold: Behavior) -> Trial:
    def stroll(attempt: Attempt, index: int) -> Result:
        command, name, _ = STROLLS[index % len(STROLLS)]
        episode, velocity = _risen(attempt, hold), within_range(attempt, hold, attempt.velocity(*command))
        stay(episode, hold, 1, velocity)
        achieved = stay(episode, hold, 4, velocity).velocity
        speed_error, yaw_rate_error = metrics.tracking_errors(achieved, velocity)
        result: Result = {name: achieved.mean(0) @ np.sign(command)}
        too_far_off = (
            speed_error > STROLL_SPEED_ERROR * attempt.scale.speed
            or yaw_rate_error > STROLL_YAW_RATE_ERROR / attempt.scale.time
        )
        return {**result, "failure": "off the command"} if too_far_off else result

    def figures(results: list[Result]) -> Iterator[Figure]:
        yield rate("walk", results)
        for name, unit in {name: unit for _, name, unit in STROLLS}.items():
            yield measure(name, unit, results, strict=False)

    return Trial(range, stroll, figures, may_stop_early=True)


def endurance(hold: Behavior) -> Trial:
    def endure(attempt: Attempt, _: int) -> Result:
        episode = _risen(attempt, hold)
        start, turned, drifted = episode.now, 0.0, 0.0
        for _ in range(round(ENDURANCE_S / STRETCH_S)):
            trace = stay(episode, hold, STRETCH_S)
            turned = max(turned, float(np.abs(wrapped(trace.heading - start.heading)).max()))
            drifted = max(drifted, trace.distance_from(start.position))
        return {"heading_drift": turned, "place_drift": drifted}

    def figures(results: list[Result]) -> list[Figure]:
        return [measure("heading_drift", "rad", results, max), measure("place_drift", "m", results, max)]

    return Trial(lambda attempts: range(repeats(attempts)), endure, figures)


def shove(hold: Behavior) -> Trial:
    def survive(attempt: Attempt, index: int) -> Result:
        episode = _risen(attempt, hold)
        stay(episode, hold, attempt.random.uniform(0.5, 1))
        episode.shove(SHOVE * attempt.scale.speed, 2 * math.pi * index / SHOVE_DIRECTIONS)
        _keep_pose_or_come_down(episode, hold)
        return {}

    return success_rate("shove", survive)


def _keep_pose_or_come_down(episode: Episode, hold: Behavior) -> None:
    """Giving up the pose is no failure here, even if the supervisor then halts the robot."""
    loop, control_dt, down_for_s = episode.loop, episode.policy.info.control_dt, 0.0
    for _ in range(round(SHOVE_RECOVERY_S / control_dt)):
        states = States(loop.step(), episode.robot)
        if loop.fall >= AT_ONCE:
            raise Failure(f"fell: {loop.fall.words}")
        on_its_feet = states.level.all() and not states.limb_down.any()
        down_for_s = down_for_s + control_dt if on_its_feet else 0.0
        if down_for_s > DOWN_FOR_GOOD_S and states[-1].foot_down.all():
            return
    if loop.fault or not in_pose(hold, episode.now):
        raise Failure("neither in the pose nor on four feet")
