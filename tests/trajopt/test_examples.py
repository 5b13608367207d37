"""Each shipped skill and each example does what its name says."""

from functools import cache
from pathlib import Path

import numpy as np
import pytest

from bcamp import robots
from bcamp.motion import load_library
from bcamp_trajopt import optimise, preview
from bcamp_trajopt.motions import read_motions

ROOT = Path(__file__).parents[2]
EXAMPLES = ROOT / "examples/skills"
FR, FL, RR, RL = range(4)


@cache
def solved(name):
    shipped = [clip for clip in load_library() if clip.label.behavior == name]
    return shipped or optimise.solve_all(read_motions(EXAMPLES / f"{name}.yaml", robots.load()))


def last_to_leave(clip):
    return clip.contact[clip.contact.any(1).argmin() - 1].tolist()


@pytest.mark.parametrize("name", sorted(path.stem for path in EXAMPLES.glob("*.yaml")))
def test_it_obeys_the_dynamics(name, assert_obeys_pinocchio):
    for clip in solved(name):
        assert_obeys_pinocchio(clip, "ZYX" if name == "side_flip" else "ZXY")


@pytest.mark.parametrize("name", ["backflip", "jump_turn", "leap", "side_flip"])
def test_a_move_goes_from_a_stand_to_a_stand(name, a1):
    (clip,) = solved(name)
    assert clip.joint_pos[[0, -1]] == pytest.approx(np.array([a1.stand_pose] * 2), abs=0.05)
    assert np.abs(clip.qvel[[0, -1]]).max() < 0.2


@pytest.mark.parametrize("name", ["jump", "jump_turn", "pace", "bound", "handstand", "shake"])
def test_it_keeps_within_the_makers_power_guard(name, a1):
    assert max(clip.power.max() for clip in solved(name)) < a1.datasheet.power.guard_w


def test_the_backflip_leaves_from_the_rear_feet():
    (clip,) = solved("backflip")
    assert last_to_leave(clip) == [0, 0, 1, 1]
    assert preview.turned(clip)["pitch"][-1] == pytest.approx(-2 * np.pi, abs=0.05)


@pytest.mark.parametrize("name", ["backflip", "jump_turn", "leap"])
def test_with_a_strength_it_keeps_to_the_motors_line_and_to_what_a_target_can_ask(name, a1):
    (clip,) = solved(name)
    assert np.abs(clip.torque + 3.4 * clip.joint_vel).max() < 0.8 * 3.4 * 21 + 0.1
    target = clip.joint_pos + (clip.torque + clip.joint_vel) / 40
    assert (a1.joint_lower - 0.01 < target).all() and (target < a1.joint_upper + 0.01).all()


def test_the_side_flip_rolls_all_the_way():
    (clip,) = solved("side_flip")
    assert preview.turned(clip)["roll"][-1] == pytest.approx(2 * np.pi, abs=0.05)
    assert clip.quat_wxyz[[0, -1], 0] == pytest.approx([1, -1], abs=0.01)


def test_the_jump_turn_ends_on_its_spot_facing_back():
    (clip,) = solved("jump_turn")
    assert clip.qpos[-1, :7] == pytest.approx([0, 0, 0.3, 0, 0, 0, 1], abs=0.02)


def test_the_leap_covers_a_metre():
    (clip,) = solved("leap")
    assert clip.position[-1] - clip.position[0] == pytest.approx([1.18, 0, 0], abs=0.01)


@pytest.mark.parametrize(
    ("name", "pairs", "speeds"),
    [("pace", [(FR, RR), (FL, RL)], (0.3, 1.5)), ("bound", [(FR, FL), (RR, RL)], (0.8, 3))],
)
def test_a_gait_has_its_footfalls_over_its_range(name, pairs, speeds):
    clips = solved(name)
    assert {round(clip.position[-1, 0] / clip.duration, 3) for clip in clips} >= {*speeds}
    for clip in clips:
        for one, other in pairs:
            assert (clip.contact[:, one] == clip.contact[:, other]).all()
        assert clip.stride_phase(clip.landings("RL")) == pytest.approx([0.5])


def test_the_shake_waves_one_paw_and_its_clips_join_up(a1):
    up, hold, down = solved("shake")
    assert (hold.contact == [0, 1, 1, 1]).all()
    assert np.ptp(a1.legs.feet(hold.joint_pos)[:, FR, 2]) > 0.05
    assert up.qpos[-1, 2:] == pytest.approx(hold.qpos[0, 2:], abs=0.03)
    assert down.qpos[0, 2:] == pytest.approx(hold.qpos[0, 2:], abs=0.03)


def test_the_examples_in_the_manual_solve(tmp_path, a1):
    blocks = (ROOT / "docs/motions.md").read_text().split("```yaml\n")[1:]
    files = [block.split("```")[0] for block in blocks if block.startswith("behavior:")]
    assert files
    for text in files:
        (tmp_path / "example.yaml").write_text(text)
        assert optimise.solve_all(read_motions(tmp_path / "example.yaml", a1))
