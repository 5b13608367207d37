"""How training takes a motion library that is not the shipped one."""

from dataclasses import replace

import pytest
import torch

from bcamp import kinematics, motion
from bcamp_training import checkpoint, hardware, overrides, settings
from bcamp_training.policy import mirrors
from bcamp_training.policy.sequencer import STATE_WIDTHS, State
from bcamp_training.policy.timeline import Timeline
from bcamp_training.task import playback
from bcamp_training.task.library import Library
from bcamp_training.trainer import Run

CPU = torch.device("cpu")
TASK = settings.TaskSettings()


def relabelled(clip, **changes):
    return replace(clip, label=clip.label.model_copy(update=changes))


def test_the_shipped_library_needs_no_remark(clips):
    assert Library(clips, TASK, CPU, None).remarks() == []


def test_clips_that_are_dropped_or_squeezed_are_named(clips, tmp_path, tiny, capsys):
    jump = next(clip for clip in clips if clip.label.behavior == "jump")
    mine = [
        clips[0],
        relabelled(jump, name="slow", dt=2 * jump.label.dt),
        relabelled(jump, behavior="back-flip"),
    ]
    motion.save_library(tmp_path / "mine.npz", mine)
    chosen = overrides.change(settings.Settings(library=tmp_path / "mine.npz"), assignments=tiny)
    Run(chosen, tmp_path, hardware.choose("cpu")).warm_up()
    said = capsys.readouterr().err
    assert "clips of back-flip are not used" in said
    assert "slow lasts 1.98 s, and is fitted into the 0.99 s" in said
    assert "no clips of biped" in said


def test_a_behavior_without_clips_stays_out_of_the_statistics(clips):
    mean, _ = Library([clip for clip in clips if clip.label.behavior == "walk"], TASK, CPU, None).statistics
    assert float(mean[kinematics.FEATURES["height"]]) == pytest.approx(0.29, abs=0.01)
    assert mean[kinematics.FEATURES["gravity"]].tolist() == pytest.approx([0, 0, -1], abs=0.01)


def test_the_statistics_stay_with_the_networks(clips, tmp_path, tiny):
    chosen = overrides.change(settings.Settings(), assignments=tiny)
    Run(chosen, tmp_path, hardware.choose("cpu")).checkpoint().save(tmp_path / "last.pt")
    motion.save_library(tmp_path / "few.npz", clips[:3])
    start = checkpoint.load(tmp_path / "last.pt")
    tuned = Run(
        chosen.model_copy(update={"library": tmp_path / "few.npz"}), tmp_path, hardware.choose("cpu"), start
    )
    assert torch.equal(tuned.env.library.statistics, Library(clips, TASK, CPU, None).statistics)


def test_a_gait_clip_of_three_strides_goes_through_the_phase_three_times(clips):
    stride = next(clip for clip in clips if clip.label.name == "trot_x1")
    frames = [*range(len(stride.qpos) - 1)] * 3 + [0]
    arrays = {name: getattr(stride, name)[frames] for name in ("qpos", "qvel", "torque", "contact")}
    times = stride.duration * torch.tensor([0.25, 1.5, 2.75]).numpy()
    state = playback.sequencer_state(replace(stride, **arrays), times, 0, Timeline(TASK.by_slot, {}))
    assert State(*torch.tensor(state).split(STATE_WIDTHS, 1)).phase[:, 0].tolist() == pytest.approx(
        [0.25, 0.5, 0.75], abs=1e-3
    )


def test_features_are_the_same_from_numpy_and_torch_and_mirror_as_declared(clips):
    clip = next(clip for clip in clips if clip.label.command[1] and clip.label.command[2])
    legs, qpos, qvel = clip.robot.legs, torch.tensor(clip.qpos), torch.tensor(clip.qvel)
    features = legs.features(qpos, qvel, torch)
    assert features.numpy() == pytest.approx(legs.features(clip.qpos, clip.qvel))
    qpos = (mirrors.VECTOR + mirrors.SCALAR + mirrors.ROTATION + mirrors.JOINTS)(qpos)
    qvel = (mirrors.VECTOR + mirrors.ROTATION + mirrors.JOINTS)(qvel)
    assert torch.allclose(legs.features(qpos, qvel, torch), mirrors.FEATURES(features))
