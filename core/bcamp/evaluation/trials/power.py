"""Trials of the motors' limits: the power that a policy draws, and how it does on weak motors."""

from collections.abc import Sequence
from typing import Any

from bcamp.behaviors import Behavior, home_of
from bcamp.behaviors.behavior import FORWARD
from bcamp.evaluation.attempt import Attempt
from bcamp.evaluation.episode import Episode, Failure
from bcamp.evaluation.figures import Figure, Result, measure
from bcamp.evaluation.trace import Trace
from bcamp.evaluation.trial import Trial, success_rate
from bcamp.evaluation.trials import gaits, holds, moves, tracked_moves
from bcamp.evaluation.trials.changes import KEPT_S, finish
from bcamp.robots import Scale

SPRINTS = (3.0, 4.0, gaits.FASTEST_SPRINT)  # m/s

WEAK_MOTORS: dict[str, Any] = {"full_torque_speed": 0.0, "battery": 0.9, "battery_sag": 0.15}
WEAK_RUNS = (1.0, 3.5)  # m/s
WEAK_RISE = 0.5  # share of the way from standing to the asked apex that a move still has to get


def _sprint(episode: Episode, gait: Behavior, speed: float) -> Trace:
    """From a stand and back to one."""
    start, sprint = gaits.speed_up(episode, gait, speed), episode.follow(1, (speed, 0, 0))
    gaits.check_pace(sprint, min(speed, gaits.SLOWEST_SPRINT * episode.robot.scale.speed))
    return Trace.join([start, sprint, episode.follow(2)])


def peak_power(behaviors: Sequence[Behavior], scale: Scale) -> Trial:
    """Sprints in each gait, and each jump at its highest. A tracked behavior has a figure of its own."""
    home, by_name = home_of(behaviors), {behavior.name: behavior for behavior in behaviors}
    cases: list[tuple[str | None, float]] = [(None, speed * scale.speed) for speed in SPRINTS]
    for behavior in behaviors:
        if behavior.kind == "move" and not behavior.tracked:
            cases += [(behavior.name, speed) for speed in moves.spread(*moves.speed_range(behavior), 3)]
        elif behavior.kind == "gait" and behavior is not home:
            cases.append((behavior.name, behavior.command_max[FORWARD]))

    def exert(attempt: Attempt, case: tuple[str | None, float]) -> Result:
        episode, (name, speed) = attempt.episode(), case
        behavior = by_name[name] if name else attempt.policy.home
        if behavior.kind == "gait":
            power = _sprint(episode, behavior, speed).held_power
            return {"peak_power": power, "peak_power_running": power}
        _, highest = moves.apex_range(behavior)
        episode.walk(attempt.random.uniform(1, 1.5), (speed, 0, 0))
        return {"peak_power": moves.move_once(episode, behavior, speed, highest).held_power}

    def figures(results: list[Result]) -> list[Figure]:
        running = measure("peak_power_running", "W", results, max, strict=False)
        return [measure("peak_power", "W", results, max), running]

    return Trial(lambda attempts: cases * gaits.repeats(attempts), exert, figures)


def weak_motors(behaviors: Sequence[Behavior]) -> Trial:
    """Each behavior in turn. The robot may fall short of the command, but it has to do the job."""
    in_turn = [behavior for behavior in behaviors if behavior.kind != "recover"]

    def perform(attempt: Attempt, index: int) -> Result:
        episode, behavior = attempt.episode(True, **WEAK_MOTORS), in_turn[index % len(in_turn)]
        episode.walk(0.5)
        if behavior.kind == "gait":
            asked = attempt.velocity(attempt.random.uniform(*WEAK_RUNS))
            speed, _, _ = gaits.within_range(attempt, behavior, asked)
            episode.run(behavior, 2, (speed, 0, 0))
            gaits.check_pace(episode.follow(1, (speed, 0, 0)), speed)
        elif behavior.kind == "move" and behavior.tracked:
            tracked_moves.check_done(behavior, tracked_moves.perform(episode, behavior))
        elif behavior.kind == "move":
            (slowest, _), apex = (
                moves.speed_range(behavior),
                attempt.random.uniform(*moves.apex_range(behavior)),
            )
            reached = moves.highest_flight(moves.move_once(episode, behavior, slowest, apex)).apex
            if reached < apex - (1 - WEAK_RISE) * (apex - attempt.robot.stand_height):
                raise Failure("too low")
        else:
            holds.rise(episode, behavior)
            holds.stay(episode, behavior, KEPT_S)
        if behavior.tracked:
            episode.select(attempt.policy.home)
            finish(episode, behavior)
        way_out_s = behavior.hold.way_out_s if behavior.hold else 0.0
        if not episode.walk(1.5 + way_out_s)[-1].level:
            raise Failure("not level at the end")
        return {}

    return success_rate("weak_motors", perform)
