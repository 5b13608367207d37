"""A user's motion file, from its text to a clip or to one clear line."""

import contextlib
import copy
from dataclasses import replace
from pathlib import Path

import casadi as ca
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bcamp import behaviors, kinematics, robots
from bcamp.errors import UserError
from bcamp_trajopt import dynamics, limits, optimise, problem, solver
from bcamp_trajopt.language import MotionKeys, Phase, Pose, Variants
from bcamp_trajopt.motions import motions_of, read_motions, shipped_motions
from bcamp_trajopt.timeline import lay_out

STAND = "phases: [{duration: 0.3, contact: all}]"
TROT = "gait: {frequency: 2.5, duty: 0.5, touchdown: {FR: 0, RL: 0, FL: 0.5, RR: 0.5}}, dt: 0.03"
BEHAVIOR = """behavior: trick
id: 16
tilt_limit: 1
command_min: [0, 0, 0, 0.3]
command_max: [1, 0, 0, 0.6]
command_default: [0, 0, 0, 0.3]
"""
MOVE = BEHAVIOR + "kind: move\nmove: {duration_s: 1.2, take_off_s: 0.45}"
GAIT = (
    BEHAVIOR
    + "kind: gait\nstride: {touchdown: {FR: 0, FL: 0.5}, frequency: 2, frequency_per_speed: 1, duty: 0.5}"
)


@pytest.fixture(scope="module")
def described(a1):
    return {motion.name: motion for motion in shipped_motions(a1)}


@pytest.fixture
def read(tmp_path, a1):
    def read(motion, head="behavior: trick", robot=a1):
        path = tmp_path / "motion.yaml"
        path.write_text(f"{head}\nmotions:\n- {{name: mine, {motion}}}\n")
        return read_motions(path, robot)[0]

    return read


def test_the_solver_and_the_core_agree_on_shoulders_knees_and_feet(a1):
    joints = np.random.default_rng(0).uniform(-1, 1, 12)
    points = dynamics.Dynamics(a1).leg_points(ca.SX(np.r_[np.zeros(6), joints]))
    assert np.array([ca.evalf(part).full().T for part in points]) == pytest.approx(a1.legs.points(joints))


def test_poses_are_met_on_time(read):
    motion = read("phases: [{duration: 0.9, contact: all}], poses: [{time: 0.9, pitch: 0.3, height: 0.25}]")
    clip = optimise.solve(motion)
    assert clip.qpos[[0, -1], 2] == pytest.approx([0.30, 0.25], abs=0.01)
    assert kinematics.gravity(clip.qpos[[0, -1], 3:7])[:, 0] == pytest.approx([0, np.sin(0.3)], abs=0.02)
    assert np.abs(clip.qvel[[0, -1]]).max() < 0.05


def test_a_backflip_turns_all_the_way_with_a_continuous_quaternion(read):
    motion = read(
        """friction: 0.9, dt: 0.025, phases: [{duration: 0.4, contact: all}, {duration: 0.15, contact: rear},
        {duration: 0.5, contact: none, apex: 0.65}, {duration: 0.45, contact: all}],
        poses: [{time: 0.35, pitch: 0, loose: true}, {time: 1.15, pitch: -6.283, loose: true},
        {time: 1.5, pitch: -6.283}]"""
    )
    clip = optimise.solve(motion)
    assert clip.qpos[[0, -1], 3] == pytest.approx([1, -1], abs=0.01)
    assert clip.qvel[:, 4].sum() * clip.label.dt == pytest.approx(-2 * np.pi, abs=0.05)


def test_a_pair_of_legs_is_mirrored_and_one_leg_overrides_it():
    joints = Pose(front=(0.2, 1, -2), rear=(0.1, 1, -2), RL=(0.3, 0, -1)).joint_pos
    assert joints[0::3] == [-0.2, 0.2, -0.1, 0.3]


@pytest.mark.parametrize("feet", ["front", "Front", "[FR, FL]", "fr fl", "'FR, FL'"])
def test_feet_as_people_write_them(read, feet):
    assert read(f"phases: [{{duration: 3e-1, contact: {feet}}}]").phases[0].contact == ("FR", "FL")


@pytest.mark.parametrize(
    ("motion", "message"),
    [
        (f"{STAND}, poses: [{{pich: 1}}]", r"motions.0.poses.0: unknown key 'pich'; did you mean 'pitch'"),
        ("phases: [{duration: 1, contact: fornt}]", "unknown foot 'fornt'; did you mean 'front'"),
        (f"{STAND}, poses: [{{pitch: 80}}]", "pitch: .* less than or equal to 7"),
        (f"{STAND}, poses: [{{rear: [0, 1, 0]}}]", "RR_calf_joint turns from -2.7 to -0.916"),
        (f"{STAND}, poses: [{{time: 2}}]", "comes after the end"),
        (f"{STAND}, poses: [{{pitch: 1}}, {{pitch: 0}}]", "two poses are at 0 s"),
        (f"{STAND}, {TROT}", "only one of `phases`, `gait` and `apex`"),
        ("weight: 2", "either `phases` or `gait`"),
        ("gait: {frequency: 2, duty: 0.5}", "lacks `touchdown`"),
        ("apex: 0.5", "needs the behavior's `move`"),
        (f"{TROT}, height: 0.3, each: {{height: [0.2]}}", "`height` is given both"),
        (f"{TROT}, each: {{height: {[0.2] * 20}, forward: {[1] * 20}}}", "400 motions, and the limit is 200"),
        (f"{TROT}, poses: [{{time: 0.1, x: 1}}]", "from rest to rest"),
        (f"{STAND}, poses: [{{x: 1}}]", "measured from the start"),
        (f"{STAND}, poses: [{{roll: 3}}, {{time: 0.3, pitch: 3}}]", "only one of roll and pitch"),
        ("phases: [{duration: 60, contact: all}]", "4 to 1000 are allowed"),
        ("phases: [{duration: 1, contact: none}]", "no phase has a foot"),
        ("phases: [{duration: 1, contact: all}, {duration: 0.001, contact: rear}]", "shorter than dt"),
    ],
)
def test_mistakes_are_named(read, motion, message):
    with pytest.raises(UserError, match=message):
        read(motion)


def test_a_newer_format_is_named_before_its_keys(read):
    with pytest.raises(UserError, match="newer bcamp"):
        read("novelty: 1", "format: 99")


@pytest.mark.parametrize(
    ("motion", "message"),
    [
        (
            f"{STAND}, poses: [{{time: 0.3, height: 0.6}}]",
            "height 0.6 at 0.30 s, and the nearest found is 0.3",
        ),
        (f"{TROT}, height: 0.5", "height 0.5 on average"),
        (f"{STAND}, poses: [{{time: 0.3, x: 1}}]", "x 1 at 0.30 s"),
        (f"{TROT}, velocity: [2, 0, 0], power: 20", "the power limit"),
        (f"{TROT}, velocity: [1, 0, 2], friction: 0.05", "balance and grip"),
        (f"{STAND}, cyclic: true, velocity: [1, 0, 0]", "contacts contradict its velocity"),
        ("phases: [{duration: 1, contact: all}], velocity: [1.5, 0, 0], dt: 0.05", "misses its velocity"),
        (
            """dt: 0.04, phases: [{duration: 0.4, contact: all}, {duration: 0.16, contact: none, apex: 0.7},
            {duration: 0.4, contact: all}]""",
            "no solution was found",
        ),
    ],
)
def test_an_infeasible_motion_is_an_error(read, motion, message):
    with pytest.raises(UserError, match=f"motion mine is infeasible: .*{message}"):
        optimise.solve(read(motion))


def test_an_unfinished_solve_is_an_error(monkeypatch, described):
    monkeypatch.setattr(solver, "MAX_ITERATIONS", 2)
    with pytest.raises(UserError, match="no solution was found"):
        optimise.solve(described["trot_x1"])


def test_a_solution_that_breaks_a_limit_is_an_error(monkeypatch, described):
    monkeypatch.setattr(problem, "LEG_GAP", -1)
    with pytest.raises(UserError, match="FR_foot and RR_foot: overlap"):
        optimise.solve(described["trot_x2.5"])


def test_each_limit_is_reported_with_its_place(shipped):
    clip = shipped["trot_x0.5"]
    qpos, torque = clip.qpos.copy(), clip.torque.copy()
    qpos[20, 7 + 2], torque[3, 4] = -0.5, -40
    qpos[5, 2] -= 0.02
    found = {(e.part, e.quantity): e for e in limits.excesses(replace(clip, qpos=qpos, torque=torque))}
    angle = found["FR_calf_joint", "angle"]
    assert (angle.worst, angle.limit, angle.time, angle.frames) == (-0.5, -0.916, 20 * clip.label.dt, 1)
    assert found["FR_calf_joint", "speed"].frames == 2
    assert found["FL_thigh_joint", "torque"].worst == 40
    assert found["RL_foot and ground", "overlap"].worst == pytest.approx(0.02, abs=1e-4)


def test_each_joint_is_held_to_its_own_limit(altered_a1, shipped):
    thigh = 'upper="4.19" effort="33.5" velocity="21"'
    robot = robots.load(altered_a1("weak_thighs", {thigh: 'upper="4.19" effort="3" velocity="21"'}))
    jump = next(motion for motion in shipped_motions(robot) if motion.name == "jump_h0.5")
    torques = np.abs(optimise.solve(jump).torque)
    assert torques[:, kinematics.THIGHS].max() < 3 < np.abs(shipped["jump_h0.5"].torque[:, 1]).max()
    assert torques[:, kinematics.CALVES].max() > 12


def test_a_power_limit_binds(described, shipped):
    free = shipped["jump_h0.6"].power.max()
    clip = optimise.solve(replace(described["jump_h0.6"], power=0.8 * free))
    assert clip.power.max() == pytest.approx(0.8 * free * problem.HEADROOM, rel=0.01)
    assert clip.height.max() == pytest.approx(0.6, abs=0.005)


def test_a_gait_follows_the_behaviors_stride_but_for_its_own_keys(read):
    assert read("velocity: [1, 0, 0]", GAIT).gait == (3, 0.5, {"FR": 0, "FL": 0.5})
    assert read("gait: {duty: 0.7}", GAIT).gait == (2, 0.7, {"FR": 0, "FL": 0.5})


def test_a_jump_follows_the_behaviors_clock_and_takes_more_poses(read):
    clip = optimise.solve(read("apex: 0.55, poses: [{time: 1.2, yaw: 0.6}]", MOVE))
    assert clip.duration == pytest.approx(1.2)
    assert clip.times[clip.contact.any(1).argmin() - 1] == pytest.approx(0.45)
    assert clip.height.max() == pytest.approx(0.55, abs=0.005)
    assert 2 * np.arcsin(clip.quat_wxyz[-1, 3]) == pytest.approx(0.6, abs=0.02)
    with pytest.raises(UserError, match=r"apex has to be above 0\.3"):
        read("apex: 0.3", MOVE)


def test_only_a_file_that_names_its_robot_is_scaled(read, tall_folder):
    tall, text = robots.load(tall_folder), f"{STAND}, poses: [{{time: 0.3, x: 0.1, height: 0.2}}]"
    (plain,) = read(text, robot=tall).poses
    (scaled,) = read(text, "behavior: trick\nwritten_for: a1", tall).poses
    assert (plain.time, plain.x, plain.height) == (0.3, 0.1, 0.2)
    assert (scaled.time, scaled.x, scaled.height) == pytest.approx((0.3 * 1.15**0.5, 0.115, 0.23))


def test_a_released_motion_file_is_read_whole(a1):
    released = read_motions(Path(__file__).parents[1] / "released/handstand_motion.yaml", a1)
    assert [motion.name for motion in released] == ["handstand_up", "handstand_hold", "handstand_down"]


_FILES = {name: behaviors.read(name, robots.load()) for name in ("walk", "jump", "biped")}
_values = st.recursive(
    st.none() | st.booleans() | st.floats() | st.integers() | st.sampled_from(["all", "FR", "", "0.5"]),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(["FR", "time"]), inner),
    max_leaves=4,
)


@settings(derandomize=True, deadline=None, database=None, max_examples=150)
@given(st.data(), st.sampled_from(["walk", "jump", "biped"]), _values | st.floats(0, 1))
def test_any_value_in_any_place_is_refused_or_laid_out(a1, data, behavior, value):
    file = _FILES[behavior]
    entry = copy.deepcopy(data.draw(st.sampled_from(file.motions)))
    records = [(entry, MotionKeys), *((pose, Pose) for pose in entry.get("poses", []))]
    records += [(phase, Phase) for phase in entry.get("phases", [])] + [(entry.get("each", {}), Variants)]
    record, kind = data.draw(st.sampled_from(records))
    record[data.draw(st.sampled_from(sorted(kind.model_fields)))] = value
    with contextlib.suppress(UserError):
        motion = motions_of(replace(file, motions=[entry]), a1)[-1]
        posed = problem.build(motion, lay_out(motion))
        assert np.isfinite([posed.target, posed.weight]).all()
        assert np.isfinite(posed.own_unknowns).all()
