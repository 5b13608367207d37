"""Which trials each suite gives a policy. They follow from the kinds of its behaviors."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from bcamp import behaviors as descriptions
from bcamp.behaviors import Behavior, home_of
from bcamp.evaluation import targets
from bcamp.evaluation.targets import EACH_CHANGE, Target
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
)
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
QUICK_SPRINT_SPACING, FULL_SPRINT_SPACING = 0.5, 0.25  # m/s


class Entry(NamedTuple):
    """A trial in a suite. `subject` starts the names of the trial and of its figures."""

    trial: Trial
    name: str = ""
    subject: str = ""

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

    def usual_plan(self, robot: Robot) -> dict[str, Entry]:
        """That of a policy with the behaviors that ship with bcamp."""
        shipped = (descriptions.read(name, robot).behavior() for name in descriptions.shipped_names())
        return self.plan(sorted(shipped, key=lambda behavior: behavior.id), robot)

    def targets_for(self, behaviors: Sequence[Behavior], engine: str) -> dict[str, Target]:
        own = self.targets[engine]
        if EACH_CHANGE not in own:
            return own
        return own | {changes.name_of(*pair): own[EACH_CHANGE] for pair in changes.pairs(behaviors)}


def _others(behaviors: Sequence[Behavior], kind: str) -> list[Behavior]:
    """Those of a kind, but for the first gait."""
    return [each for each in behaviors if each.kind == kind and each is not home_of(behaviors)]


def _quick(behaviors: Sequence[Behavior], robot: Robot) -> Iterator[Entry]:
    yield Entry(gaits.tracking(home_of(behaviors)), "tracking")
    yield Entry(gaits.top_speed(QUICK_SPRINT_SPACING), "top_speed")
    for gait in _others(behaviors, "gait"):
        yield Entry(gaits.tracking(gait), "tracking", gait.name)
    for move in _others(behaviors, "move"):
        yield Entry(moves.apex(move, whole_range=False), "apex", move.name)
    for hold in _others(behaviors, "hold"):
        yield Entry(holds.stand(hold, QUICK_STAND_S, varied=False), "stand", hold.name)
    if changes.pairs(behaviors):
        yield Entry(changes.changes(behaviors, varied=False), "changes")


def _full(behaviors: Sequence[Behavior], robot: Robot) -> Iterator[Entry]:
    home = home_of(behaviors)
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
    yield Entry(power.peak_power(behaviors), "power")
    yield Entry(power.weak_motors(behaviors), "weak_motors")
    for gait in _others(behaviors, "gait"):
        yield Entry(gaits.tracking(gait), "tracking", gait.name)
        yield Entry(gaits.footfall(gait), "footfall", gait.name)
    for move in _others(behaviors, "move"):
        yield Entry(moves.apex(move, whole_range=True), "apex", move.name)
        yield Entry(moves.landing(move), "landing", move.name)
        if moves.reaches_step(move, robot):
            yield Entry(moves.step(move), "step", move.name)
    for hold in _others(behaviors, "hold"):
        yield Entry(holds.stand(hold, FULL_STAND_S, varied=True), "stand", hold.name)
        if holds.can_walk(hold):
            yield Entry(holds.walk(hold), "walk", hold.name)
        yield Entry(holds.endurance(hold), "endurance", hold.name)
        yield Entry(holds.shove(hold), "shove", hold.name)
    if changes.pairs(behaviors):
        yield Entry(changes.changes(behaviors, varied=True), "changes")
    if _others(behaviors, "recover"):
        yield Entry(recovery.get_up, "get_up")
    yield Entry(routines.running(home), subject="run")
    yield from (Entry(routines.routine(behavior), subject=behavior.name) for behavior in behaviors)


def _scene(behaviors: Sequence[Behavior], robot: Robot) -> Iterator[Entry]:
    yield Entry(scene.through, "scene")


SUITES = {
    "quick": Suite(20, _quick, {"mujoco": targets.QUICK, "pybullet": targets.QUICK}),
    "full": Suite(100, _full, {"mujoco": targets.FULL_IN_MUJOCO, "pybullet": targets.FULL_IN_PYBULLET}),
    "scene": Suite(24, _scene, {"mujoco": targets.SCENE, "pybullet": targets.SCENE}),
}
