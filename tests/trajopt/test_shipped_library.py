"""The shipped clips, held to Pinocchio's dynamics and to the timing that the policy is trained to follow."""

from pathlib import Path

import numpy as np
import pytest

from bcamp import kinematics, robots
from bcamp.motion import load_library, shipped_library
from bcamp_trajopt import limits, optimise
from bcamp_trajopt.motions import shipped_motions

CLIPS = {clip.label.name: clip for clip in load_library()}


def clips(prefix=""):
    return pytest.mark.parametrize("name", [name for name in CLIPS if name.startswith(prefix)])


def world_points(clip):
    points, matrix = clip.robot.legs.points(clip.qpos[:, 7:]), kinematics.rotation(clip.qpos[:, 3:7])
    return np.einsum("tij,tplj->tpli", matrix, points) + clip.qpos[:, None, None, :3]


@clips()
def test_pinocchio_agrees_with_the_dynamics_and_the_feet_grip(assert_obeys_pinocchio, name):
    assert_obeys_pinocchio(CLIPS[name])


@clips()
def test_limits_and_contacts(name):
    clip = CLIPS[name]
    assert limits.excesses(clip) == []
    _, knees, feet = world_points(clip).swapaxes(0, 1)
    soles, down = feet[..., 2] - clip.robot.foot_radius, clip.contact > 0
    assert np.abs(soles[down]).max() < 1e-5
    assert (soles[~down] > 0).all()
    assert np.abs(np.diff(feet, axis=0)[down[1:] & down[:-1]]).max() < 1e-5
    assert knees[..., 2].min() > 0.039
    assert (clip.qpos[1:, 3:7] * clip.qpos[:-1, 3:7]).sum(1).min() > 0.99
    if clip.label.cyclic:
        first, last = clip.robot.legs.features(clip.qpos[[0, -1]], clip.qvel[[0, -1]])
        assert first == pytest.approx(last, abs=1e-9)


@clips(("trot", "stand", "jump_h", "rear", "biped", "come", "pace", "bound"))
def test_it_moves_as_labelled(name):
    clip = CLIPS[name]
    matrix, (vx, vy, yaw_rate, height) = kinematics.rotation(clip.qpos[:, 3:7]), clip.label.command
    if name not in ("rear_up", "come_down"):
        velocity = kinematics.to_heading(matrix, clip.qvel[:, :3])[:-1].mean(0)
        assert velocity[:2] == pytest.approx([vx, vy], abs=0.05)
    assert (matrix[:, 2] * clip.qvel[:, 3:6]).sum(1)[:-1].mean() == pytest.approx(yaw_rate, abs=0.02)
    measure = np.mean if clip.label.cyclic else np.max
    assert measure(clip.qpos[:, 2]) == pytest.approx(height, abs=0.01)


@clips("trot")
def test_trot_timing(name):
    clip = CLIPS[name]
    speed = np.hypot(*clip.label.command[:2]) + 0.25 * abs(clip.label.command[2])
    contact = clip.contact[:-1]
    assert 1 / clip.duration == pytest.approx(1.9 + 0.42 * speed)
    assert contact.mean() == pytest.approx(np.clip(0.6 - 0.07 * speed, 0.32, 0.6), abs=1 / len(contact))
    assert (contact[-1, 0], contact[0, 0]) == (0, 1)
    assert (contact == contact[:, ::-1]).all()
    assert (contact[:, 1] == np.roll(contact[:, 0], len(contact) // 2)).all()


@clips("jump_h")
def test_jump_timing(name):
    clip = CLIPS[name]
    grounded, apex = np.flatnonzero(clip.contact.any(1)), clip.qpos[:, 2].argmax()
    assert clip.duration == pytest.approx(0.99)
    assert grounded[grounded < apex][-1] * clip.label.dt == pytest.approx(0.39)
    assert clip.contact[0].all()
    assert abs(clip.qvel[-1, 2]) < 0.05
    if clip.label.command[3] >= 0.5:
        assert world_points(clip)[apex, 2, :, 2].min() - clip.robot.foot_radius > 0.25


def test_the_biped_clips_join_up():
    up, stand, down = (CLIPS[name].qpos[:, 2:] for name in ("rear_up", "biped_stand", "come_down"))
    assert up[-1] == pytest.approx(stand[0], abs=0.05)
    assert down[0] == pytest.approx(stand[0], abs=0.05)
    assert kinematics.gravity(stand[0, 1:5])[0] == pytest.approx(-np.sin(1.4), abs=0.01)


def test_the_behavior_files_solve_to_the_shipped_library(a1):
    """Of a behavior's many speeds and heights, every fourth is solved."""
    described = shipped_motions(a1)
    assert [motion.name for motion in described] == list(CLIPS)
    many = [motion for motion in described if "_x" in motion.name]
    for clip in optimise.solve_all([motion for motion in described if motion not in many] + many[::4]):
        label, shipped = clip.label, CLIPS[clip.label.name]
        assert (label.behavior, label.cyclic) == (shipped.label.behavior, shipped.label.cyclic)
        expected = [shipped.label.weight, shipped.label.dt, *shipped.label.command]
        assert [label.weight, label.dt, *label.command] == pytest.approx(expected)
        assert np.abs(clip.qpos - shipped.qpos).max() < 0.03, label.name
        assert (clip.contact == shipped.contact).all()


def test_the_released_library_opens(a1):
    released = load_library(str(Path(__file__).parents[1] / "released/motions.npz"), a1)
    assert [clip.label.name for clip in released] == list(CLIPS)[:67]
    assert released[0].qpos == pytest.approx(CLIPS[released[0].label.name].qpos, abs=0.03)


@pytest.mark.parametrize("model", ["go1", "go2"])
def test_another_shipped_robot_has_every_clip_in_its_own_size(model, assert_obeys_pinocchio):
    robot = robots.load(model)
    built = {clip.label.name: clip for clip in load_library(shipped_library(robot), robot)}
    assert list(built) == list(CLIPS)
    length, time = robot.scale.length, robot.scale.time
    for name, clip in built.items():
        factors = [length / time, length / time, 1 / time, length]
        assert clip.label.command == pytest.approx(np.multiply(CLIPS[name].label.command, factors))
        assert clip.duration == pytest.approx(CLIPS[name].duration * time)
        assert clip.height.max() == pytest.approx(CLIPS[name].height.max() * length, abs=0.04)
    for name in ("trot_x2_yaw1", "jump_h0.7", "rear_up", "backflip"):
        assert_obeys_pinocchio(built[name])
    assert built["rear_up"].qpos[-1, 2:] == pytest.approx(built["biped_stand"].qpos[0, 2:], abs=0.15)


def test_a_cycle_of_one_stride_is_its_own_clock():
    shares = np.array([0.01, 0.3, 0.99, 1.4])
    for clip in (clip for clip in CLIPS.values() if clip.label.cyclic):
        assert clip.stride_phase(shares * clip.duration) == pytest.approx(shares % 1), clip.label.name
