"""Which trials each suite gives a policy. They follow from the kinds of its behaviors."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache
from typing import NamedTuple

from bcamp.behaviors import Behavior, home_of
from bcamp.evaluation import targets
from bcamp.evaluation.targets import Target
from bcamp.evaluation.trial import Trial
from bcamp.evaluation.trials import (
    changes,
    disturbances,
    gaits,
    holds,
    moves,
    obstacles,
    power,
    recovery,
    routines,
    scene,
    stairs,
    tracked_moves,
)
from bcamp.policy import Policy
from bcamp.robots import Robot

# A behavior's trials and figures start with its name. These have shorter ones, which reports rely on.
SHORT_NAMES = {
    "jump_apex": "apex",
    "jump_landing": "landing",
    "jump_step": "step",
    "jump_apex_error": "apex_error",
    "jump_flight_time": "flight_time",
    "jump_apex_error_varied": "apex_error_varied",
    "biped_rise_in_time": "rise_in_time",
    "biped_rise_time": "rise_time",
    "biped_rise_pitch_rate": "rise_pitch_rate",
    "biped_feet_split": "rear_feet_split",
    "trot_foot_lift": "foot_lift",
    "trot_stride_period": "stride_period",
}
QUICK_STAND_S, FULL_STAND_S = 10.0, 60.0
FULL_TRACKED_STAND_S = 30.0
QUICK_OWN_CHANGES = 3  # attempts at each
UNJUDGED_ATTEMPTS = 16  # for a rate that has no target
QUICK_SPRINT_SPACING, FULL_SPRINT_SPACING = 0.5, 0.25  # m/s


class Entry(NamedTuple):
    """A trial in a suite. `subject` starts the names of the trial and of its figures."""

    trial: Trial
    name: str = ""
    subject: str = ""
    judged: bool = True  # whether its figures are held to targets
    about: frozenset[str] = frozenset()  # the names of the behaviors that it tries

    @property
    def full_name(self) -> str:
        return self.with_subject(self.name)

    def with_subject(self, name: str) -> str:
        joined = "_".join(filter(None, (self.subject, name)))
        return SHORT_NAMES.get(joined, joined)


@dataclass(frozen=True)
class Suite:
    attempts: int  # for each success rate, at the most
    entries: Callable[[Sequence[Behavior], Robot], Iterator[Entry]]
    targets: dict[str, dict[str, Target]]  # by engine, then by figure

    def plan(self, behaviors: Sequence[Behavior], robot: Robot) -> dict[str, Entry]:
        """The trials of a policy that has these behaviors, by name."""
        plan: dict[str, Entry] = {}
        for entry in self.entries(behaviors, robot):
            while entry.full_name in plan:  # a behavior may be called `step` or `run`
                entry = entry._replace(subject=f"{entry.subject or 'first'}_behavior")
            plan[entry.full_name] = entry
        return plan

    def usual_plan(self) -> dict[str, Entry]:
        """That of the policy that ships with bcamp."""
        return self.plan(*_shipped())


@cache
def _shipped() -> tuple[Sequence[Behavior], Robot]:
    policy = Policy()
    return policy.info.behaviors, policy.robot


def _about(behaviors: Sequence[Behavior], *entries: Entry) -> Iterator[Entry]:
    return (entry._replace(about=frozenset(each.name for each in behaviors)) for entry in entries)


def _of(behavior: Behavior, judged: bool = True, **trials: Trial) -> Iterator[Entry]:
    """Trials whose names start with the behavior's."""
    return _about([behavior], *(Entry(trial, name, behavior.name, judged) for name, trial in trials.items()))


def _others(behaviors: Sequence[Behavior], kind: str) -> list[Behavior]:
    """Those of a kind, but for the first gait."""
    return [each for each in behaviors if each.kind == kind and each is not home_of(behaviors)]


def _changes(behaviors: Sequence[Behavior], full: bool) -> Iterator[Entry]:
    if pairs := changes.common_pairs(behaviors):
        trial = changes.each_change("changes", pairs, (), varied=full)
        yield from _about([before for before, _ in pairs], Entry(trial, "changes"))
    for behavior in behaviors:
        if changes.has_own_changes(behavior, behaviors):
            name, (into, back, *others) = f"{behavior.name}_changes", changes.own_pairs(behavior, behaviors)
            trial = changes.each_change(name, (into, back), others if full else (), varied=full)
            yield from _about(
                [behavior], Entry(trial if full else replace(trial, attempts=QUICK_OWN_CHANGES), name)
            )
    if full and (pairs := changes.remaining_pairs(behaviors)):
        yield Entry(changes.sample("other_changes", pairs), "other_changes")


def _quick(behaviors: Sequence[Behavior], robot: Robot) -> Iterator[Entry]:
    home = home_of(behaviors)
    sprints = gaits.top_speed(QUICK_SPRINT_SPACING)
    yield from _about([home], Entry(gaits.tracking(home), "tracking"), Entry(sprints, "top_speed"))
    for gait in _others(behaviors, "gait"):
        yield from _of(gait, tracking=gaits.tracking(gait), gait=gaits.whole_range(gait, varied=False))
    for move in _others(behaviors, "move"):
        if move.tracked:
            yield from _of(move, move=tracked_moves.from_a_stand(move, robot.scale, varied=False))
        else:
            yield from _of(move, apex=moves.apex(move, whole_range=False))
    for hold in _others(behaviors, "hold"):
        stand = holds.tracked_stand if hold.tracked else holds.stand
        yield from _of(hold, stand=stand(hold, QUICK_STAND_S, varied=False))
    yield from _changes(behaviors, full=False)


def _full(behaviors: Sequence[Behavior], robot: Robot) -> Iterator[Entry]:
    home = home_of(behaviors)
    untracked = [each for each in behaviors if not each.tracked and each.kind != "recover"]
    exerting = [each for each in untracked if each.kind != "hold"]
    yield from _about([home], *_first_gait(home))
    yield from _about(exerting, Entry(power.peak_power(behaviors, robot.scale), "power"))
    yield from _about(untracked, Entry(power.weak_motors(untracked), "weak_motors"))
    for gait in _others(behaviors, "gait"):
        over_its_range = gaits.whole_range(gait, varied=True)
        yield from _of(
            gait, tracking=gaits.tracking(gait), footfall=gaits.footfall(gait), gait=over_its_range
        )
    for move in _others(behaviors, "move"):
        yield from _move(move, robot)
    for hold in _others(behaviors, "hold"):
        yield from _hold(hold)
    for behavior in behaviors:
        if behavior.tracked:
            yield from _of(behavior, judged=False, weak_motors=_briefly(power.weak_motors([behavior])))
    yield from _changes(behaviors, full=True)
    if recovers := _others(behaviors, "recover"):
        yield from _about(recovers, Entry(recovery.get_up, "get_up"))
    yield from _about([home], Entry(routines.running(home), subject="run"))
    for behavior in behaviors:
        yield from _about([behavior], Entry(routines.routine(behavior), subject=behavior.name))


def _move(move: Behavior, robot: Robot) -> Iterator[Entry]:
    if move.tracked:
        yield from _of(move, move=tracked_moves.from_a_stand(move, robot.scale, varied=True))
        return
    yield from _of(move, apex=moves.apex(move, whole_range=True), landing=moves.landing(move))
    if moves.reaches_step(move, robot):
        yield from _of(move, step=moves.step(move))


def _hold(hold: Behavior) -> Iterator[Entry]:
    stand, seconds = (
        (holds.tracked_stand, FULL_TRACKED_STAND_S) if hold.tracked else (holds.stand, FULL_STAND_S)
    )
    yield from _of(hold, stand=stand(hold, seconds, varied=True))
    if holds.can_walk(hold):
        yield from _of(hold, walk=holds.walk(hold))
    endurance, shove = holds.endurance(hold), holds.shove(hold)
    if not hold.tracked:
        yield from _of(hold, endurance=endurance, shove=shove)
    elif holds.can_walk(hold):  # one that cannot take a step has no way to hold its place or to catch itself
        yield from _of(hold, judged=False, endurance=_briefly(endurance), shove=_briefly(shove))


def _briefly(trial: Trial) -> Trial:
    return replace(trial, attempts=UNJUDGED_ATTEMPTS)


def _first_gait(home: Behavior) -> Iterator[Entry]:
    of_first_gait = {
        "tracking": gaits.tracking(home),
        "top_speed": gaits.top_speed(FULL_SPRINT_SPACING),
        "efficiency": gaits.efficiency,
        "kicks": disturbances.kicks,
        "friction": disturbances.friction,
        "payload": disturbances.payload,
        "delay": disturbances.delay,
        "height": gaits.height,
        "kerb": obstacles.kerb,
        "stairs_up": obstacles.stairs_up,
        "stairs_down": obstacles.stairs_down,
        "ledge": obstacles.ledge,
        "slope": obstacles.slope,
        "kerb_heading": obstacles.kerb_heading,
        "house_stairs": stairs.house_stairs,
        "stairs_manoeuvres": stairs.manoeuvres,
        "blocks": obstacles.blocks,
        "bumps": obstacles.bumps,
        "slopes": obstacles.slopes,
        "steep_slopes": obstacles.steep_slopes,
        "wall": obstacles.wall,
        "standing": gaits.standing,
    }
    yield from (Entry(trial, name) for name, trial in of_first_gait.items())
    yield Entry(gaits.footfall(home), subject="trot")


def _scene(behaviors: Sequence[Behavior], robot: Robot) -> Iterator[Entry]:
    yield Entry(scene.through, "scene")


SUITES = {
    "quick": Suite(20, _quick, {"mujoco": targets.QUICK, "pybullet": targets.QUICK}),
    "full": Suite(100, _full, {"mujoco": targets.FULL_IN_MUJOCO, "pybullet": targets.FULL_IN_PYBULLET}),
    "scene": Suite(24, _scene, {"mujoco": targets.SCENE, "pybullet": targets.SCENE}),
}
