import math

import numpy as np
import pytest

from bcamp import behaviors, falls, kinematics, robots
from bcamp.behaviors import HELD
from bcamp.falls import Cause, FallDetector

A1 = robots.load()
WALK, JUMP, BIPED, RECOVER = (
    behaviors.read(name, A1).behavior() for name in ("walk", "jump", "biped", "recover")
)
SPLAYED = np.array([-0.8, 1.4, -2.69, 0.8, 1.4, -2.69] * 2)
REARING = np.array([0, 0.8, -1.6] * 2 + [0, 2.1, -1.4] * 2)
DT = 0.03


def attitude(pitch=0.0, roll=0.0):
    (cos_p, cos_r), (sin_p, sin_r) = np.cos([pitch / 2, roll / 2]), np.sin([pitch / 2, roll / 2])
    return np.array([cos_p * cos_r, cos_p * sin_r, sin_p * cos_r, -sin_p * sin_r])


def after(seconds, quat, joints, behavior=WALK, progress=math.nan, **more):
    detector = FallDetector(A1)
    return [
        detector.update(time, quat, joints, behavior, progress, **more) for time in np.arange(0, seconds, DT)
    ][-1]


@pytest.mark.parametrize("quat", [attitude(), attitude(0.6), attitude(-0.6), attitude(roll=0.45)])
def test_on_a_slope_standing_is_no_fall_and_lying_is_one(quat):
    crouched = np.tile([0, 1.1, -2.2], 4)  # the lowest that `walk` may be asked for
    for joints in (A1.stand_pose, crouched):
        assert not after(2, quat, joints, accel=-9.81 * kinematics.gravity(quat))
    assert after(2, quat, A1.fold_pose) == Cause.COLLAPSED


def test_a_level_trunk_over_stairs_is_no_fall():
    assert not after(2, attitude(), np.concatenate([A1.fold_pose[:6], A1.stand_pose[6:]]))


@pytest.mark.parametrize("quat", [attitude(roll=math.pi), attitude(roll=1.5), attitude(1.3)])
def test_tipping_counts_at_once_but_not_while_getting_up(quat):
    assert after(DT, quat, A1.stand_pose) == Cause.TIPPED
    assert not after(2, quat, A1.stand_pose, RECOVER)


def test_tucked_legs_in_flight_are_no_fall_and_on_the_ground_they_are():
    assert not after(0.4, attitude(), SPLAYED, JUMP, accel=np.zeros(3))
    assert after(DT, attitude(), SPLAYED, JUMP, accel=np.array([0, 0, 9.81])) == Cause.TRUNK_DOWN
    assert after(DT, attitude(), A1.stand_pose, trunk_contact=True) == Cause.TRUNK_DOWN


def test_a_move_may_turn_over_if_its_tilt_limit_says_so():
    flip = JUMP.model_copy(update={"tilt_limit": math.pi})
    assert not after(0.4, attitude(math.pi), A1.fold_pose, flip, accel=np.zeros(3))
    assert after(1, attitude(math.pi), A1.fold_pose, flip) == Cause.COLLAPSED


def test_a_hold_is_judged_by_how_far_it_has_got():
    up = attitude(BIPED.hold.pitch)
    assert not after(2, up, REARING, BIPED, HELD)
    assert not after(2, attitude(), A1.stand_pose, BIPED, 0.1)
    assert not after(2, attitude(), A1.stand_pose, BIPED, 1.9)
    assert not after(2, attitude(), A1.stand_pose, BIPED)
    assert not after(0.4, attitude(), A1.stand_pose, BIPED, HELD)
    assert after(1, attitude(), A1.stand_pose, BIPED, HELD) == Cause.OFF_POSE
    assert after(1, up, np.tile([0, 0.4, -0.95], 4), BIPED, HELD) == Cause.OFF_POSE  # it sits
    assert after(DT, attitude(roll=1.4), REARING, BIPED, HELD) == Cause.TIPPED


@pytest.mark.parametrize("behavior", [WALK, BIPED], ids=lambda behavior: behavior.name)
def test_step_by_step_and_all_at_once_agree(behavior):
    chance, time = np.random.default_rng(0), np.arange(600) * DT
    pose = np.repeat(chance.integers(4, size=60), 10)
    quat = np.array([attitude(), attitude(), attitude(-1.3), attitude(roll=2)])[pose]
    joints = np.array([A1.stand_pose, A1.fold_pose, REARING, A1.stand_pose])[pose]
    progress = np.repeat(chance.choice([0.1, HELD, math.nan], 20), 30)

    detector = FallDetector(A1)
    stepwise = [
        detector.update(*step, behavior, stage)
        for *step, stage in zip(time, quat, joints, progress, strict=True)
    ]
    symptoms = falls.symptoms(A1, falls.posture(A1, quat, A1.legs.points(joints)), behavior, progress)
    assert falls.lasting(time, symptoms).tolist() == stepwise
    assert {Cause.NONE, Cause.COLLAPSED, Cause.TIPPED} <= set(stepwise)
