"""What released versions wrote has to open, and to act as it did."""

import json
from pathlib import Path

import numpy as np
import pytest
import torch

from bcamp.policy import Policy
from bcamp.sim import MujocoEngine
from bcamp_training import checkpoint, hardware, overrides, settings
from bcamp_training.export import export
from bcamp_training.policy.graph import PolicyGraph
from bcamp_training.trainer import Run

RELEASED = Path(__file__).parents[1] / "released"
FORMAT_1 = ["format1_tiny", "c027754_skill"]


def graph_of(loaded):
    return PolicyGraph(loaded.settings, loaded.learner["networks"]["actor"], tracks=loaded.tracks)


def driven_by(policy):
    """The inputs and targets of each step, while the policy takes a robot through every behavior."""
    engine = MujocoEngine(robot=policy.robot)
    orders = [
        ("walk", 1, (0, 0, 0, 0.3)),
        ("walk", 2, (0.6, 0.3, 1, 0.22)),
        ("walk", 2, (3.5, 0.5, 0.3, 0.3)),
        ("jump", 3, (1.5, 0, 0, 0.7)),
        ("biped", 8, (0, 0, 0, 0.49)),
        ("biped", 2, (0.3, 0.1, 0.5, 0.49)),
        ("jump", 2, (0, 0, 0, 0.45)),
        ("recover", 4, (0, 0, 0, 0.3)),
    ]
    for name, seconds, command in orders:
        if name == "recover":
            engine.reset(np.array([0, 0, 0.3, 0.1, 0.995, 0, 0, *policy.robot.stand_pose]))
        for _ in range(round(seconds / policy.info.control_dt)):
            inputs = (*engine.sense()[:5], command, policy.behavior(name).id)
            target, _ = policy.step(*inputs)
            yield inputs, target
            engine.drive(target, policy.kp, policy.kd)
            engine.step(15)


def test_the_released_checkpoint_exports_as_the_released_policy(tmp_path):
    export(checkpoint.load(RELEASED / "a1.pt"), tmp_path / "a1.onnx")
    old, new, performed = Policy(RELEASED / "a1.onnx"), Policy(tmp_path / "a1.onnx"), set()
    for inputs, target in driven_by(old):
        assert np.abs(new.step(*inputs)[0] - target).max() < 1e-3
        assert new.progress.behavior.name == old.progress.behavior.name
        if new.progress.behavior.kind in ("move", "hold"):
            assert new.progress.value == pytest.approx(old.progress.value)
        performed.add(new.progress.behavior.name)
    assert performed == {"walk", "jump", "biped", "recover"}
    assert new.info.behaviors == old.info.behaviors


@torch.no_grad()
def test_the_shipped_policy_is_the_shipped_checkpoint():
    policy, graph = Policy(), graph_of(checkpoint.load(checkpoint.SHIPPED_CHECKPOINT))
    state = torch.zeros(1, graph.state_size)
    for inputs, shipped in driven_by(policy):
        quat, gyro, _, joint_pos, joint_vel, command, behavior = inputs
        rows = (torch.tensor(values).float()[None] for values in (quat, gyro, joint_pos, joint_vel, command))
        target, state, *_ = graph(*rows, torch.tensor([behavior]), state)
        assert np.abs(target[0].numpy() - shipped).max() < 1e-3


@pytest.mark.parametrize("name", FORMAT_1)
@torch.no_grad()
def test_a_format_1_checkpoint_acts_as_it_did(name):
    graph = graph_of(checkpoint.load(RELEASED / f"{name}.pt"))
    for case in json.loads((RELEASED / f"{name}.json").read_text()):
        state = torch.zeros(1, graph.state_size)
        for _ in range(case["steps"]):
            target, state, estimate, _ = graph(*map(torch.tensor, case["inputs"]), state)
        assert [*target[0], *estimate[0]] == pytest.approx(case["outputs"], abs=1e-5)


@pytest.mark.parametrize("name", FORMAT_1)
def test_a_format_1_checkpoint_resumes_with_its_own_settings(name, tmp_path):
    old = checkpoint.load(RELEASED / f"{name}.pt")
    assert (old.settings.learner.optimiser, old.settings.task.rewards["hurdle"]) == ("adam", 0)
    longer = overrides.change(old.settings, assignments=[f"steps={old.steps + 64}"])
    run = Run(longer, tmp_path, hardware.choose("cpu"), old, resume=True)
    assert all(optimiser.adam.state for optimiser in run.learner.optimisers.values())
    run.train(validating=False)
    assert (run.steps, run.learner.skipped_updates) == (old.steps + 64, 0)


@pytest.mark.parametrize("file", ["shown_settings.yaml", "handstand_training.yaml"])
def test_released_settings_give_the_behaviors_of_the_released_handstand(file):
    task = overrides.change(overrides.preset("large"), RELEASED / file).task
    released = Policy(RELEASED / "handstand.onnx").info.behaviors
    keys = {"name", "id", "kind", "command_min", "command_max", "hold", "move"}
    assert [each.model_dump(include=keys) for each in task.by_slot] == [
        each.model_dump(include=keys) for each in released
    ]
    assert task.shares()[-1] == 1.8


def test_the_released_keys_of_the_stand_still_change_it():
    assignments = ["task.march=false", "task.stand.pitch=-1.2"]
    stand = overrides.change(settings.Settings(), assignments=assignments).task.behaviors["biped"]
    assert (stand.hold.march, stand.hold.pitch, stand.command_max) == (False, -1.2, (0.35, 0.12, 0.6, 0.49))
