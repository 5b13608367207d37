"""Trials of changing from one behavior to another, at a random moment."""

from collections.abc import Iterator, Sequence
from itertools import chain, permutations

import numpy as np

from bcamp.behaviors import Behavior, home_of
from bcamp.behaviors.behavior import FORWARD
from bcamp.evaluation import poses
from bcamp.evaluation.attempt import Attempt
from bcamp.evaluation.episode import Episode, Failure
from bcamp.evaluation.figures import Figure, Result, rate
from bcamp.evaluation.targets import EACH_CHANGE
from bcamp.evaluation.trial import Trial
from bcamp.evaluation.trials import gaits, holds, tracked_moves

DONE_S, KEPT_S = 2.0, 3.0  # for the new behavior to be under way, and for which it then has to last
WALKING_SPEEDS, RUNNING_SPEEDS = (0.0, 1.5), (2.0, 3.5)  # m/s before the change
SPEED_AFTER, SPEED_ERROR = 0.5, 0.2  # m/s, of the first gait after the change; and of any gait
REPEAT_ALLOWANCE_S = 1.0  # between two take-offs, beyond the move's own duration
SIDE_CHANGE_EVERY = 5  # a gait's changes with any but the first gait get one attempt in this many rounds

Pair = tuple[Behavior, Behavior]


def name_of(before: Behavior, after: Behavior) -> str:
    return f"{before.name}_to_{after.name}"


def has_own_changes(behavior: Behavior, behaviors: Sequence[Behavior]) -> bool:
    """Tracked behaviors and further gaits may be many, so each has a trial of its own, with few partners."""
    return behavior.tracked or (behavior.kind == "gait" and behavior is not home_of(behaviors))


def common_pairs(behaviors: Sequence[Behavior]) -> list[Pair]:
    """Among the first gait and the moves and holds that follow a command."""
    return [
        pair for pair in _all_pairs(behaviors) if not any(has_own_changes(each, behaviors) for each in pair)
    ]


def own_pairs(behavior: Behavior, behaviors: Sequence[Behavior]) -> list[Pair]:
    """With the first gait.

    A gait also meets each untracked behavior, but for the gaits that come after it.
    """
    home = home_of(behaviors)
    later_gaits = [each for each in behaviors[behaviors.index(behavior) :] if each.kind == "gait"]
    untracked = [each for each in behaviors if not each.tracked and each.kind != "recover"]
    others = [] if behavior.tracked else [each for each in untracked if each not in (home, *later_gaits)]
    return [pair for other in (home, *others) for pair in ((other, behavior), (behavior, other))]


def remaining_pairs(behaviors: Sequence[Behavior]) -> list[Pair]:
    """A tracked behavior with any but the first gait, in an order of which any stretch is a fair sample."""
    home = home_of(behaviors)
    pairs = [
        pair for pair in _all_pairs(behaviors) if home not in pair and any(each.tracked for each in pair)
    ]
    return [pairs[index] for index in np.random.default_rng(0).permutation(len(pairs))]


def _all_pairs(behaviors: Sequence[Behavior]) -> Iterator[Pair]:
    return permutations((behavior for behavior in behaviors if behavior.kind != "recover"), 2)


def each_change(name: str, often: Sequence[Pair], seldom: Sequence[Pair], varied: bool) -> Trial:
    """A rate for each change, and one called `name` for them all."""
    by_name = {name_of(*pair): pair for pair in (*often, *seldom)}

    def cases(attempts: int) -> list[str]:
        rounds = ((*often, *seldom) if index % SIDE_CHANGE_EVERY == 0 else often for index in range(attempts))
        return [name_of(*pair) for pair in chain.from_iterable(rounds)]

    def figures(results: list[Result]) -> Iterator[Figure]:
        yield rate(name, results)
        for case in by_name:
            if of_this_change := [result for result in results if result["case"] == case]:
                yield rate(case, of_this_change)

    return Trial(
        cases,
        lambda attempt, case: _change(attempt, *by_name[case], varied),
        figures,
        may_stop_early=True,
        held_to={name: "changes"} | dict.fromkeys(by_name, EACH_CHANGE),
    )


def sample(name: str, pairs: Sequence[Pair]) -> Trial:
    """One rate, from one attempt at each pair in turn. A failure names its pair."""

    def change(attempt: Attempt, index: int) -> Result:
        pair = pairs[index % len(pairs)]
        try:
            return _change(attempt, *pair, varied=True)
        except Failure as failure:
            raise Failure(f"{name_of(*pair).replace('_to_', ' to ')}: {failure}") from None

    return Trial(range, change, lambda results: [rate(name, results)], may_stop_early=True)


def _change(attempt: Attempt, before: Behavior, after: Behavior, varied: bool) -> Result:
    """On varied robots, half of the changes out of a gait are from a run."""
    episode, uniform = attempt.episode(varied), attempt.random.uniform
    if before.kind == "gait":
        speeds = RUNNING_SPEEDS if varied and uniform() < 0.5 else WALKING_SPEEDS
        episode.run(before, uniform(1.5, 2.5), attempt.velocity(uniform(*speeds)))
    else:
        episode.walk(0.5)
        episode.run(before, uniform(0.3, 3))
    if before.tracked:
        episode.select(after)
        finish(episode, before)
    if after.kind == "hold":
        holds.rise(episode, after)
        holds.stay(episode, after, KEPT_S)
    elif after.kind == "gait":
        _keep_walking(attempt, episode, after)
    elif after.tracked:
        tracked_moves.check_done(after, tracked_moves.perform(episode, after))
    else:
        _keep_moving(episode, after)
    return {}


def finish(episode: Episode, behavior: Behavior) -> None:
    """Waits for a tracked behavior that is no longer selected. It may have all of its path to go."""

    def over(_: object = None) -> bool:
        return episode.policy.progress.behavior.id != behavior.id

    control_dt = episode.policy.info.control_dt
    if not over():
        episode.follow((len(behavior.path) + len(poses.cycle_of(behavior))) * control_dt, until=over)
    if not over():
        raise Failure(f"did not end {behavior.name}")


def _keep_moving(episode: Episode, move: Behavior) -> None:
    assert move.move
    time_scale = episode.robot.scale.time
    longest_gap_s = max(DONE_S * time_scale, move.move.duration_s + REPEAT_ALLOWANCE_S * time_scale)
    seconds = longest_gap_s + KEPT_S
    take_offs = [jump.takeoff for jump in episode.run(move, seconds).jumps]
    if not take_offs or take_offs[0] > longest_gap_s:
        raise Failure(f"no take-off within {longest_gap_s:.2g} s")
    if np.diff([*take_offs, seconds]).max() > longest_gap_s:
        raise Failure(f"stopped repeating {move.name}")


def _keep_walking(attempt: Attempt, episode: Episode, gait: Behavior) -> None:
    """A further gait goes at half of its top speed, and has to show its own footfalls."""
    is_first = gait.id == attempt.policy.home.id
    asked = attempt.velocity(SPEED_AFTER) if is_first else np.array([gait.command_max[FORWARD] / 2, 0, 0])
    velocity, done_s = gaits.within_range(attempt, gait, asked), DONE_S * attempt.scale.time
    episode.run(gait, done_s, velocity)
    trace = episode.follow(KEPT_S, velocity)
    if trace.jumps or not trace.level.all():
        raise Failure(f"not on four feet within {done_s:.2g} s")
    if abs(trace.speed - velocity[FORWARD]) > SPEED_ERROR * attempt.scale.speed:
        raise Failure("did not walk")
    if not is_first:
        gaits.check_footfalls(gait, trace, velocity[FORWARD])
