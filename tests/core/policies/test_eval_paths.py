"""Trials that go by a behavior's path or stride. Paths are made by hand, or read off a recorded run."""

import math
from pathlib import Path

import mujoco
import numpy as np
import pytest

from bcamp import robots
from bcamp.behaviors import HELD, Behavior, Stride, Waypoint
from bcamp.evaluation import paths, poses
from bcamp.evaluation.attempt import Attempt, Setup
from bcamp.evaluation.episode import Failure
from bcamp.evaluation.paths import Course
from bcamp.evaluation.suites import SUITES
from bcamp.evaluation.trace import States, Trace, X
from bcamp.evaluation.trial import outcome
from bcamp.evaluation.trials import changes, gaits, holds, tracked_moves
from bcamp.kinematics import ANGULAR_VEL, LINEAR_VEL
from bcamp.policy import Policy
from bcamp.sim import engine

A1 = robots.load()
RELEASED_POLICY = Path(__file__).parents[2] / "released" / "a1.onnx"
DURATION_S, TAKE_OFF_S, FLIGHT_S, AFTER_S = 1.2, 0.3, 0.5, 0.9
ROLL, PITCH, YAW = np.eye(3)
AT_REST = dict.fromkeys(("command_min", "command_max", "command_default"), (0, 0, 0, 0.3))


def made_up(turns=(0, 0, 0), flown=0.0, walked=0.0, rise=0.3, heading=2.0):
    """A robot that keeps its joints still. It turns and travels in flight, and may travel on after it."""
    time = np.arange(round((DURATION_S + AFTER_S) / engine.DT)) * engine.DT
    share = np.clip((time - TAKE_OFF_S) / FLIGHT_S, 0, 1)
    flying = (share > 0) & (share < 1)
    states = States(np.zeros((len(time), engine.FRAME_SIZE)), A1)
    states.qpos[:] = A1.standing_qpos
    distance = flown * share + walked * np.clip((time - TAKE_OFF_S - FLIGHT_S) / 0.3, 0, 1)
    states.position[:, :2] = np.outer(distance, (math.cos(heading), math.sin(heading))) + np.array([5, -3])
    states.height[:] += rise * 4 * share * (1 - share)
    states.qvel[:, LINEAR_VEL] = np.gradient(states.position, engine.DT, axis=0)
    angles = 2 * math.pi * np.array(turns, float)
    states.qvel[flying, ANGULAR_VEL] = angles / FLIGHT_S
    for quat_wxyz, done in zip(states.quat_wxyz, share, strict=True):
        mujoco.mju_quatIntegrate(quat_wxyz, YAW, heading)
        mujoco.mju_quatIntegrate(quat_wxyz, angles, done)
    on_ground = ~flying | (rise == 0)
    states.frames[on_ground, engine.FOOT_CONTACTS], states.frames[on_ground, engine.GROUND_CONTACTS] = 1, 4
    return Trace(states.frames, states, states.frames, states.frames)


def path_of(states, progress):
    course = Course.of_run(states)._replace(feet=np.where(states.foot_down, 0, states.feet[..., 2]))
    return tuple(
        Waypoint(progress=at, down=down, height=height, foot_heights=feet, forward=x, leftward=y, turned=turn)
        for at, down, height, feet, (x, y), turn in zip(
            progress, *(each.tolist() for each in course.resampled(len(progress))), strict=True
        )
    )


def move_like(trace, name="trick", id=16):
    path = path_of(trace[: round(DURATION_S / engine.DT)], np.linspace(0, 1, 41)[1:].tolist())
    keys = {"kind": "move", "move": {"duration_s": DURATION_S}, "tracked": True, "tilt_limit": 3.15}
    return Behavior(name=name, id=id, path=path, **keys, **AT_REST)


def judged(wanted, made):
    move = move_like(made_up(**wanted))
    trace = made if isinstance(made, Trace) else made_up(**made)
    return outcome(tracked_moves.check_done, move, trace) or tracked_moves.accuracy(move, trace)


@pytest.mark.parametrize(
    ("wanted", "made", "failure"),
    [
        ({"turns": -PITCH}, {"turns": -PITCH}, None),
        ({"turns": ROLL}, {"turns": ROLL}, None),
        ({"turns": -PITCH}, {}, "did not turn over as its path does"),
        ({"turns": -PITCH}, {"turns": PITCH}, "did not turn over as its path does"),
        ({"turns": -PITCH}, {"turns": ROLL}, "did not turn over as its path does"),
        ({"turns": -PITCH}, {"turns": -0.9 * PITCH}, "not standing level afterwards"),
        ({"turns": YAW / 2}, {"turns": YAW * 194 / 360}, None),
        ({"turns": YAW / 2}, {"turns": YAW * 164 / 360}, "over 15 degrees off its heading"),
        ({"turns": YAW / 2}, {"turns": -YAW / 2}, "its turn did not follow the path"),
        ({"turns": YAW}, {}, "its turn did not follow the path"),
        ({"flown": 1.15}, {"flown": 1.01}, None),
        ({"flown": 1.15}, {"flown": 0.99}, "too far from the end of its path"),
        ({"flown": 1.15}, {"flown": 0.9, "walked": 0.25}, "too far from the end of its path"),
        ({"flown": 1.15}, {"flown": 1.15, "walked": -0.2}, "too far from the end of its path"),
        ({}, {"flown": 0.2}, "too far from the end of its path"),
        ({}, {"rise": 0}, "no flight, or one of less than half the path's"),
        ({"rise": 0, "turns": YAW / 50}, {"rise": 0, "turns": YAW / 50}, None),
        ({"rise": 0, "turns": YAW / 50}, {"rise": 0}, "its turn did not follow the path"),
    ],
)
def test_a_move_is_judged_by_its_path(wanted, made, failure):
    assert judged(wanted, made).get("failure") == failure


def test_a_leap_is_as_long_as_its_feet_flew():
    result = judged({"flown": 1.15}, {"flown": 1.05, "walked": 0.1})
    assert result["travel"] == result["shortest_travel"] == pytest.approx(1.05, abs=0.01)


def test_a_move_has_to_land_on_its_feet_alone_and_come_to_rest():
    kneeling, running = made_up(), made_up()
    kneeling.frames[round((TAKE_OFF_S + FLIGHT_S + 0.05) / engine.DT), engine.GROUND_CONTACTS] += 1
    running.qvel[-200:, X] = 0.3
    assert judged({}, kneeling) == {"failure": "more than its feet touched the ground"}
    assert judged({}, running)["failure"] == "not from rest to rest"


def paw_raised(angles):
    """A robot whose front right thigh goes through these angles, on its other three feet."""
    states = States(np.zeros((len(angles), engine.FRAME_SIZE)), A1)
    states.qpos[:] = A1.standing_qpos
    states.joint_pos[:, 1] = angles
    states.frames[:, engine.FOOT_CONTACTS], states.frames[:, engine.GROUND_CONTACTS] = (0, 1, 1, 1), 3
    return states


WAVE = -0.4 + 0.2 * np.sin(np.linspace(0, 2 * math.pi, 20, endpoint=False))
SHAKE = Behavior(
    name="wave",
    id=17,
    kind="hold",
    hold={"pitch": 0, "feet": ["FL", "RR", "RL"], "way_in_s": 0.6, "way_out_s": 0.6},
    tracked=True,
    path=path_of(paw_raised(WAVE), [HELD] * len(WAVE)),
    mirror={"name": "wave_left", "id": 18},
    tilt_limit=1.1,
    **AT_REST,
)


def test_a_paw_has_to_be_the_right_one_well_raised_and_waved():
    assert poses.in_pose(SHAKE, paw_raised(WAVE + 0.1)).all()
    assert poses.shortfall(SHAKE, paw_raised([0.5])[0]) == "a foot hardly raised"
    assert poses.shortfall(SHAKE.mirrored(), paw_raised(WAVE)[0]) == "a wrong foot down"
    paths.check_cycle(SHAKE.path, paw_raised(np.tile(WAVE + 0.1, 3)))
    with pytest.raises(Failure, match="feet did not keep up the cycle"):
        paths.check_cycle(SHAKE.path, paw_raised([-0.4] * 60))


@pytest.fixture(scope="module")
def policy():
    return Policy(RELEASED_POLICY)


@pytest.fixture
def attempt(policy):
    return Attempt(policy, Setup())


def test_a_real_jump_passes_as_a_move_along_its_own_path(policy, attempt):
    jump, episode = policy.behavior("jump"), attempt.episode()
    episode.walk(0.5)
    played = tracked_moves.perform(episode, jump)[: round(jump.move.duration_s / engine.DT)]
    path = path_of(played, np.linspace(0, 1, 34)[1:].tolist())
    trial = tracked_moves.from_a_stand(
        jump.model_copy(update={"tracked": True, "path": path}), A1.scale, True
    )
    figures = {figure.name: figure.value for figure in trial.figures([trial.attempt(attempt, 0)])}
    assert figures["move"] == 1 and figures["turn_error"] < 5 and 500 < figures["power"] < 2000


def test_a_real_rise_passes_as_a_hold_along_its_own_path(policy, attempt):
    biped, episode = policy.behavior("biped"), attempt.episode()
    episode.walk(0.5)
    path = path_of(episode.run(biped, biped.hold.way_in_s), np.linspace(0, HELD, 31)[1:].tolist())
    hold = biped.model_copy(update={"tracked": True, "path": path})
    assert holds.tracked_stand(hold, 1, varied=True).attempt(attempt, 0)["wander"] < 0.3


def test_a_gait_has_to_have_its_own_footfalls_and_speed(policy, attempt):
    trot = policy.home.model_copy(update={"command_min": (0.5, 0, 0, 0.3), "command_max": (1, 0, 0, 0.3)})
    pace = Stride(touchdown={"FR": 0, "RR": 0, "FL": 0.5, "RL": 0.5}, frequency=2, duty=0.5)

    def failure(**changes):
        return gaits.whole_range(trot.model_copy(update=changes), False).attempt(attempt, 0).get("failure")

    assert failure() is None
    assert failure(stride=pace) == "the wrong footfalls"
    assert failure(command_min=(-1.7, 0, 0, 0.3), command_max=(-1.6, 0, 0, 0.3)) == "off the speed"


def test_every_behavior_has_its_trials_and_every_change_is_tried_once(policy):
    gait = policy.home.model_copy(update={"name": "amble", "id": 19})
    offered = [*policy.info.behaviors, move_like(made_up()), SHAKE, SHAKE.mirrored(), gait]

    def trials_of(name, suite):
        return {trial for trial, entry in SUITES[suite].plan(offered, A1).items() if name in entry.about}

    assert trials_of("trick", "quick") == {"trick_move", "trick_changes"}
    assert trials_of("trick", "full") == {"trick", "trick_move", "trick_changes", "trick_weak_motors"}
    assert trials_of("wave_left", "full") == {
        f"wave_left{end}" for end in ("", "_stand", "_changes", "_weak_motors")
    }
    assert {"amble_gait", "amble_changes", "power", "weak_motors"} < trials_of("amble", "full")
    own = [each for each in offered if changes.has_own_changes(each, offered)]
    pairs = changes.common_pairs(offered) + changes.remaining_pairs(offered)
    pairs += [pair for each in own for pair in changes.own_pairs(each, offered)]
    assert len(pairs) == len({changes.name_of(*pair) for pair in pairs}) == 7 * 6
