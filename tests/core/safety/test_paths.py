"""Tracked behaviors are held to their own paths and clocks, by the supervisor and by the test for a fall."""

import numpy as np
import pytest

from bcamp import behaviors, falls
from bcamp.behaviors import HELD, envelope
from bcamp.safety.behavior_guard import BehaviorGuard
from bcamp.safety.faults import Cause
from bcamp.safety.limits import Limits
from bcamp.safety.messages import PolicySummary, Targets

from .skills import (
    A1,
    DT,
    FLIP,
    HANDSTAND,
    LEAN,
    LIE,
    NOD,
    ROLL,
    SIT,
    SKILLS,
    STAND,
    on_path,
    performance,
    waypoint,
)

WALK, BIPED = (behaviors.read(name, A1).behavior() for name in ("walk", "biped"))
POLICY = PolicySummary(A1, DT, {each.id: each for each in (WALK, BIPED, *SKILLS)})
LEVEL, ON_ITS_BACK, ON_ITS_SIDE = ((0, 0, -1), STAND), ((0, 0, 1), -0.1), ((0, 1, 0), 0.1)
each_skill = pytest.mark.parametrize("skill", SKILLS, ids=lambda skill: skill.name)


class Watch:
    def __init__(self):
        self.guard, self.now = BehaviorGuard(A1, Limits()), 0.0

    def run(self, behavior, stages, pose_at, order=None):
        """The first fault."""
        for progress in stages:
            targets = Targets(0, [], [], [], (order or behavior).id, under_way=behavior.id, progress=progress)
            self.guard.follow(POLICY, targets, self.now)
            for _ in range(3):
                self.now += DT / 3
                if fault := self.guard.check(*pose_at(progress), DT / 3, self.now):
                    return fault
        return None


def fall(behavior, stages, pose_at, trunk_down=lambda height: height < 0.1):
    down, height = (np.array(part, float) for part in zip(*map(pose_at, stages), strict=True))
    seen = falls.Posture(down, height, trunk_down(height))
    symptoms = falls.symptoms(A1, seen, behavior, np.array(stages))
    return falls.Cause(falls.lasting(DT * np.arange(len(stages)), symptoms).max())


@each_skill
@pytest.mark.parametrize("late_s", [-0.09, 0.0, 0.11])
def test_a_skill_that_is_done_well_passes_twice_over(skill, late_s):
    stages = performance(skill, held_s=3) * 2
    assert Watch().run(skill, stages, lambda progress: on_path(skill, progress, late_s)) is None
    assert not fall(skill, stages, lambda progress: on_path(skill, progress, late_s))


@each_skill
def test_a_robot_that_just_stands_has_failed_and_is_not_dropped(skill):
    fault = Watch().run(skill, performance(skill), lambda _: LEVEL)
    assert fault.cause is Cause.BEHAVIOR_FAILED and fault.reason.startswith(f"{skill.name} failed")


@each_skill
def test_a_robot_that_ends_on_its_back_has_tipped_over(skill):
    stages = performance(skill)
    half_way = stages[len(stages) // 2 - 2]

    def pose_at(progress):
        return on_path(skill, progress) if progress < half_way else ON_ITS_BACK

    watch = Watch()
    assert watch.run(skill, stages, pose_at).cause is Cause.TIPPED
    assert watch.now < 0.75 * DT * len(stages)
    assert fall(skill, stages, pose_at, lambda height: height < -1) == falls.Cause.TIPPED


@pytest.mark.parametrize("skill", [FLIP, HANDSTAND, SIT], ids=lambda skill: skill.name)
def test_a_skill_that_pitches_may_not_roll(skill):
    stages = performance(skill)
    assert Watch().run(skill, stages[:21], lambda _: ON_ITS_SIDE).cause is Cause.TIPPED
    assert fall(skill, stages[:21], lambda _: ON_ITS_SIDE) == falls.Cause.TIPPED


@pytest.mark.parametrize("skill", [NOD, HANDSTAND, LEAN, SIT], ids=lambda skill: skill.name)
def test_sinking_is_noticed_in_the_right_attitude_too(skill):
    def pose_at(progress):
        return on_path(skill, progress)[0], 0.07

    assert "has sunk" in Watch().run(skill, performance(skill), pose_at).reason
    assert fall(skill, performance(skill), pose_at, lambda height: height < 0) == falls.Cause.COLLAPSED


@pytest.mark.parametrize("skill", [FLIP, ROLL, HANDSTAND], ids=lambda skill: skill.name)
@pytest.mark.parametrize("cheat", ["frozen", "stretched", "rewound", "begun half-way"])
def test_a_controller_cannot_bend_the_clock(skill, cheat):
    stages = performance(skill, held_s=0)
    middle = next(index for index, stage in enumerate(stages) if stage >= 0.5)
    stages, within_s = {
        "frozen": (stages[:middle] + [0.5] * 100, DT * middle + 0.4),
        "stretched": (np.repeat(stages, 2).tolist(), 0.7),
        "rewound": (stages[:middle] + stages[middle - 3 : middle] * 40, DT * middle + 0.4),
        "begun half-way": (stages[middle:], DT),
    }[cheat]
    watch = Watch()
    assert watch.run(skill, stages, lambda progress: on_path(skill, progress)) and watch.now <= within_s


def test_a_flip_that_is_frozen_on_its_back_goes_limp():
    watch = Watch()
    assert not watch.run(FLIP, performance(FLIP)[:23], lambda progress: on_path(FLIP, progress))
    faults = [watch.run(FLIP, [0.47], lambda _: ON_ITS_BACK) for _ in range(60)]
    assert faults[-1].cause is Cause.TIPPED


@each_skill
def test_a_pause_of_the_controller_is_ridden_out(skill):
    stages = performance(skill)
    stages[10:10] = [stages[9]] * 4
    assert Watch().run(skill, stages, lambda progress: on_path(skill, progress)) is None


@pytest.mark.parametrize("hold", [BIPED, HANDSTAND], ids=lambda hold: hold.name)
def test_a_hold_that_is_given_up_may_be_on_four_feet_at_once(hold):
    upright = waypoint(HELD, hold.hold.pitch).down, 0.49
    watch, way_in = Watch(), np.linspace(0, HELD, 31)[1:].tolist()
    assert not watch.run(hold, way_in, lambda stage: (waypoint(0, stage * hold.hold.pitch).down, 0.4))
    assert not watch.run(hold, [HELD] * 5, lambda _: upright)
    assert not watch.run(hold, [HELD] * 30, lambda _: LEVEL, order=WALK)
    assert "has sunk" in watch.run(hold, [HELD] * 30, lambda _: ((0, 0, -1), 0.1), order=WALK).reason
    assert watch.run(hold, [HELD], lambda _: ON_ITS_SIDE, order=WALK).cause is Cause.TIPPED


def test_only_a_path_that_lies_down_lets_the_trunk_touch_the_ground():
    assert [envelope.at(A1, each, 0.5).may_lie for each in (FLIP, ROLL, NOD)] == [False, True, False]
    assert [envelope.at(A1, LIE, stage).may_lie for stage in (0.2, HELD)] == [False, True]
    touch = fall(NOD, [0.5], lambda progress: on_path(NOD, progress), lambda height: height > 0)
    assert touch == falls.Cause.TRUNK_DOWN


def test_with_no_progress_on_record_any_part_of_the_path_will_do():
    assert not fall(FLIP, [np.nan] * 30, lambda _: (ON_ITS_BACK[0], 0.2))
    assert fall(FLIP, [np.nan], lambda _: (ON_ITS_SIDE[0], 0.2)) == falls.Cause.TIPPED


def test_which_skills_turn_the_robot_over():
    assert [each for each in (WALK, BIPED, *SKILLS) if envelope.turns_over(each)] == [FLIP, ROLL]
