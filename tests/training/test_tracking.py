"""Behaviors that follow their clips: the timeline, the guides, the starts, and `bcamp learn`."""

from pathlib import Path

import numpy as np
import pytest
import torch

from bcamp import cli, kinematics
from bcamp.policy import Policy
from bcamp_training import checkpoint, hardware, overrides, tracks
from bcamp_training.commands import learn
from bcamp_training.policy import mirrors, sequencer
from bcamp_training.policy.sequencer import Sequencer
from bcamp_training.policy.timeline import RESTING_STEPS
from bcamp_training.task.failures import LEAST_RISK, FailureMap
from bcamp_training.task.tracking import MoveTracker
from bcamp_training.trainer import Run

EXAMPLES = Path(__file__).parents[2] / "examples/skills"


@pytest.fixture(scope="module")
def task():
    return overrides.preset("full").task


@pytest.fixture(scope="module")
def module(task, clips):
    return Sequencer(task, tracks.from_library(clips, task, {}))


def played(module, *orders):
    """Each order is (steps, behavior, forward speed). Returns the name and the cue of each step."""
    names, state, result = (
        [each.name for each in module.timeline.behaviors],
        torch.zeros(1, sequencer.STATE_SIZE),
        [],
    )
    for steps, name, speed in orders:
        for _ in range(steps):
            cue, state = module(
                torch.tensor([[speed, 0.0, 0.0, 0.3]]), torch.tensor([names.index(name)]), state
            )
            result.append((names[int(cue.slot)], cue))
    return result


def test_a_flip_begins_only_after_the_robot_has_stopped_and_stood(module):
    steps = played(module, (30, "walk", 2), (40, "backflip", 2), (60, "walk", 0))
    first = [name for name, _ in steps].index("backflip")
    assert not any(cue.stepping or cue.velocity.any() for _, cue in steps[first - RESTING_STEPS : first])
    assert [name for name, _ in steps].count("backflip") == 50


def test_a_flip_that_is_called_off_in_time_never_begins(module):
    assert {name for name, _ in played(module, (RESTING_STEPS, "backflip", 0), (30, "walk", 0))} == {"walk"}


def test_a_hold_finishes_its_cycle_and_then_comes_down(module):
    steps = played(module, (RESTING_STEPS + 30 + 25, "shake", 0), (60, "walk", 0))
    progress = [float(cue.stage.report[0, 1]) for name, cue in steps if name == "shake"]
    assert (progress.count(1), len(progress)) == (1 + 2 * 20, 30 + 2 * 20 + 29)


def test_a_slower_gait_waits_until_the_speed_suits_it(module):
    first = next(cue for name, cue in played(module, (40, "bound", 3), (40, "pace", 3)) if name == "pace")
    assert first.velocity[0, 0] < 1.51


def test_a_mirror_image_is_guided_as_in_a_mirror(module):
    one, other = (played(module, (50, name, 0)) for name in ("jump_turn", "jump_turn_right"))
    for (_, cue), (_, mirrored) in zip(one, other, strict=True):
        assert torch.equal(cue.stage.u_cmd, mirrored.stage.u_cmd)
        assert torch.allclose(mirrors.JOINTS(cue.guide.target), mirrored.guide.target, atol=1e-5)
        assert torch.allclose(mirrors.ROTATION(cue.guide.gyro), mirrored.guide.gyro, atol=1e-5)


def test_a_path_tells_how_far_a_move_turns_and_travels(task, module):
    ends = {
        each.name: each.path[-1] for each in tracks.with_paths(task.by_slot, module.timeline) if each.path
    }
    turns = [ends[name].turned for name in ("jump_turn", "jump_turn_right", "backflip")]
    assert turns == pytest.approx([np.pi, -np.pi, 0], abs=0.03)
    assert (ends["leap"].progress, ends["leap"].forward) == pytest.approx((1, 1.18), abs=0.01)


def test_a_clip_that_was_recorded_elsewhere_is_brought_to_the_origin(clips):
    leap = next(clip for clip in clips if clip.label.name == "leap")
    qpos, qvel = leap.qpos.copy(), leap.qvel.copy()
    qpos[:, :2], qvel[:, :2] = leap.qpos[:, [1, 0]] * [-1, 1] + [3, 4], leap.qvel[:, [1, 0]] * [-1, 1]
    qpos[:, 3:7] = kinematics.turned(leap.quat_wxyz, np.pi / 2)
    back = type(leap)(leap.label, qpos, qvel, leap.torque, leap.contact, leap.robot).from_origin()
    assert np.hstack([back.qpos, back.qvel]) == pytest.approx(np.hstack([leap.qpos, leap.qvel]), abs=0.01)


def test_an_episode_that_starts_in_a_clip_is_on_that_clip(make_env):
    env = make_env("task={clip_starts: 1, obstacles: {share: 0}}", preset="full", count=128)
    in_move = env.goal.scripted & env.goal.in_move
    assert in_move.sum() > 20
    assert env.move_tracker.place_error[in_move].norm(dim=1).max() < 0.02
    assert (env.body.joint_pos - env.goal.aim.end_joint_pos)[in_move].abs().mean() < 0.15


def test_episodes_start_shortly_before_the_places_where_robots_fail(make_env, task, module):
    timeline = module.timeline
    stages = [stage.number for stage in timeline.stages_of(task.behaviors["backflip"])]
    failure_map = FailureMap(timeline, torch.device("cpu"))
    failure_map.count(torch.tensor([stages[-2]] * 90), torch.arange(90) < 45)
    risky = (failure_map.risk() > LEAST_RISK).nonzero().flatten().tolist()
    assert risky == stages[-25:-1]

    starts, always = make_env(preset="full").starts, torch.ones(2000, dtype=torch.bool)
    slot = torch.full((2000,), list(task.behaviors).index("backflip"))

    def share_of_risky_starts():
        return np.isin(starts.draw(slot, always, ~always).sequence[:, sequencer.STAGE_COLUMN], risky).mean()

    assert share_of_risky_starts() == pytest.approx(0.48, abs=0.05)
    starts.failure_map = failure_map
    assert share_of_risky_starts() > 0.8


def test_the_behaviors_outside_the_focus_are_kept(tmp_path, tiny):
    def change_of_walk(focus):
        start = checkpoint.load(Path("shipped"))
        changes = [*tiny, "envs=256", f"task.focus={focus}", "learner={target_kl: 0, learning_rate: 5e-4}"]
        run = Run(
            overrides.change(start.settings, assignments=changes), tmp_path, hardware.choose("cpu"), start
        )
        run.warm_up(minutes=0)
        actor, seen = run.learner.actor, run.env.observation
        walking = actor.inputs(seen.actor[seen.group == 0])  # the estimator goes on learning in any case
        before = actor.mean(walking)
        for _ in range(20):
            run.learner.iterate(0)
        return (actor.mean(walking) - before).abs().mean()

    assert change_of_walk("[jump]") < 0.7 * change_of_walk("[]")


def test_one_command_takes_a_file_to_a_policy_and_scores_it(tmp_path, tiny, monkeypatch):
    stages, run = [], cli.dispatch

    def without_scoring(words):
        stages.append(words[0])
        return run([*words, "--list"] if words[0] == "eval" else words) if words[0] != "needs" else 0

    monkeypatch.setattr(learn.cli, "dispatch", without_scoring)
    words = ["learn", str(EXAMPLES / "side_hop.yaml"), "--no-preview", "--steps=64", "--out", str(tmp_path)]
    assert cli.main([*words, *(f"--set={each}" for each in tiny)]) == 0
    assert stages == ["learn", "motions", "train", "needs", "eval", "eval"]
    policy = Policy(tmp_path / "policy.onnx")
    assert {each.name for each in Policy().info.behaviors} < {each.name for each in policy.info.behaviors}
    ends = [policy.behavior(name).path[-1].leftward for name in ("side_hop", "side_hop_mirrored")]
    assert ends == pytest.approx([0.4, -0.4], abs=0.02)

    kept = (tmp_path / "library.npz").read_bytes()
    assert cli.main(words) == 2
    assert (tmp_path / "library.npz").read_bytes() == kept


def test_a_move_gains_no_distance_by_stepping_or_hopping_where_its_clip_stands(make_env):
    env = make_env("task.obstacles.share=0", preset="full")
    everyone, forward = torch.ones(32, dtype=torch.bool), torch.tensor([1.0, 0, 0])
    aim = env.goal.aim._replace(must_touch=torch.ones(32, 4), place=forward[:2].expand(32, 2))
    goal = env.goal._replace(in_move=everyone, scripted=everyone, aim=aim)
    qpos = torch.nn.functional.pad(1.03 * forward, (0, 16)).expand(32, -1)
    body = env.body._replace(qpos=qpos, contact=aim.must_touch > 0, foot_velocity=forward.expand(32, 4, 3))
    in_the_air = body._replace(contact=~body.contact)
    flying = goal._replace(aim=aim._replace(must_touch=0 * aim.must_touch))

    def travel(*steps):
        tracker = MoveTracker(env.robot, 32, torch.device("cpu"))
        return [tracker.follow(*step, ~everyone) for step in steps][-1].place[0, 0].item()

    assert travel((goal, body._replace(foot_velocity=0 * body.foot_velocity))) == pytest.approx(0.03)
    assert travel((goal, body)) == travel((goal, in_the_air)) == pytest.approx(0, abs=1e-6)
    assert travel((flying, in_the_air), (goal, in_the_air)) == pytest.approx(0.03)  # it only lands late
    on_the_spot = goal._replace(aim=aim._replace(place=0 * aim.place))
    assert travel((on_the_spot, body)) == pytest.approx(1.03)  # there, a step away is an error
