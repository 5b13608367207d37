import json
from pathlib import Path

import numpy as np
import pytest
import torch

from bcamp.cli import main
from bcamp.policy import Policy
from bcamp_experiments.papers import control, energy, energy_curves, learning, scoring, snake, stand, style
from bcamp_experiments.snake import body
from bcamp_training import hardware, overrides
from bcamp_training.trainer import Run


@pytest.fixture
def experiment(tmp_path, capsys):
    def run(name, *words):
        assert main(["experiment", name, "--out", str(tmp_path), "--json", *map(str, words)]) == 0
        table = json.loads(capsys.readouterr().out)
        assert (tmp_path / f"{name}.png").read_bytes().startswith(b"\x89PNG")
        assert all(heading in (tmp_path / f"{name}.md").read_text() for heading in table)
        return table

    return run


@pytest.fixture
def brief(monkeypatch, tiny):
    """Options with which arms train for a moment, and are scored on one trial."""
    monkeypatch.setattr(scoring, "TRIALS", 1)
    monkeypatch.setattr(scoring.os, "sched_getaffinity", lambda _: {0})
    changes = [*tiny, "learner.prior.updates=1"]
    return ["--seeds", "1", "--steps", "1.92e2", "--device", "cpu", *(f"--set={one}" for one in changes)]


def prepared(arm):
    """An arm's run before its first iteration, and whether it has cloned the clips."""
    updates = min(arm.learner.cloning_updates, 2)
    chosen = overrides.change(
        arm,
        assignments=[
            "envs=64",
            "learner.horizon=4",
            "learner.prior.batch=16",
            f"learner.cloning_updates={updates}",
        ],
    )
    run = Run(chosen, Path("unused"), hardware.choose("cpu"))
    first = run.learner.actor.mean.head.weight.clone()
    run.warm_up()
    return run, not torch.equal(run.learner.actor.mean.head.weight, first)


def uses_of_the_library(arm):
    run, cloned = prepared(arm)
    posed = run.env.observation.group == run.env.spaces.groups.index("biped")
    height = run.env.physics.qpos[posed, 2]
    report = run.learner.iterate(0)
    return {
        "cloning": cloned,
        "starts upright": bool(height.max() > 0.44),
        "style": report["biped/style"] > 0,
    }


@pytest.mark.parametrize(
    ("arm", "uses"),
    [
        (stand.ARMS["stand-bcamp"], {"cloning", "starts upright", "style"}),
        (stand.ARMS["stand-prior-only"], {"style"}),
        (stand.ARMS["stand-ppo"], set()),
        (style.ARMS["default"], {"cloning", "starts upright", "style"}),
        (style.ARMS["no-style"], {"cloning", "starts upright"}),
        (style.SKILL_ARMS["skills"], {"cloning", "starts upright", "style"}),
        (style.SKILL_ARMS["skills-no-style"], {"cloning", "starts upright"}),
        (learning.ARMS["default"], {"cloning", "starts upright", "style"}),
        (overrides.change(learning.ARMS["paper"], assignments=["task.fallen_starts=0"]), {"style"}),
    ],
)
def test_each_arm_uses_the_library_as_it_claims(arm, uses):
    assert {use for use, used in uses_of_the_library(arm).items() if used} == uses


@pytest.mark.parametrize(("arm", "told"), [("u_cmd", True), ("no-u_cmd", False)])
def test_only_the_arm_with_u_cmd_can_see_the_behavior(arm, told):
    """A column that is constant within each behavior, and differs between them, gives it away."""
    env = prepared(control.ARMS[arm])[0].env
    for seen in env.observation.actor, env.observation.critic:
        walking, jumping = (
            seen[env.observation.group == env.spaces.groups.index(n)] for n in ("walk", "jump")
        )
        constant = (walking == walking[0]).all(0) & (jumping == jumping[0]).all(0)
        assert bool((constant & (walking[0] != jumping[0])).any()) == told


def test_each_arm_is_scored_by_its_own_policy_and_runs_are_shared(
    experiment, brief, tmp_path, capsys, monkeypatch
):
    assert set(experiment("style", *brief)["walk"]) == {"default", "no-style"}
    policies = {arm: Policy(tmp_path / f"runs/{arm}-0/last.onnx").info for arm in style.ARMS}
    assert [info.training["steps"] for info in policies.values()] == [192, 192]
    assert policies["default"].check.outputs != policies["no-style"].check.outputs
    shared = tmp_path / "runs/default-0/last.pt"
    saved = shared.read_bytes()
    monkeypatch.delitem(learning.ARMS, "paper")
    assert experiment("learning", *brief)["Targets met, of 7"] == {"default": [0]}
    assert main(["experiment", "style", "--out", str(tmp_path), *brief, "--set", "learner.epochs=7"]) == 2
    assert "other settings" in capsys.readouterr().err
    assert shared.read_bytes() == saved


def test_a_page_of_the_users_own_is_not_replaced(tmp_path, capsys):
    (tmp_path / "style.md").write_text("|  | default |\n\nWhat I make of it\n")
    assert main(["experiment", "style", "--out", str(tmp_path)]) == 2
    assert "--force" in capsys.readouterr().err
    assert not (tmp_path / "runs").exists()


def test_an_untrained_arm_has_not_learnt_the_stand(experiment, brief, monkeypatch):
    monkeypatch.setattr(stand, "ARMS", {"stand-ppo": stand.ARMS["stand-ppo"]})
    learnt, stands, *_ = experiment("stand", *brief).values()
    assert (learnt["stand-ppo"], stands["stand-ppo"]) == ([None], [0])


def test_only_a_timely_cue_reaches_the_step(experiment, brief, monkeypatch):
    monkeypatch.setattr(control, "ARMS", {})  # the shipped policy always has a column of its own
    monkeypatch.setattr(control, "STEPS", control.STEPS[-1:])
    monkeypatch.setattr(control, "CUES", [0.9, -0.5])
    reached, highest, *_ = experiment("control", *brief).values()
    assert reached["shipped"] == [1]
    assert highest["shipped"] == [pytest.approx(0.7, abs=0.04)]


def test_the_best_gait_is_the_one_with_the_least_appv_at_that_speed():
    speeds, powers = np.array([0.5, 0.92, 1.08, 1.0, 2.0]), np.array([1, 10, 11, 12, 1])
    assert energy_curves.nearest((speeds, powers), 1.0, 2).tolist() == [2, 1]


def test_the_a1s_gait_equation_walks(experiment, monkeypatch):
    monkeypatch.setattr(
        energy, "GRID", ([2.5, 3.5], np.linspace(0.1, 0.4, 12), [0.4, 0.8], [np.pi], [0, 0.2])
    )
    monkeypatch.setattr(energy, "SPEEDS", (0.5,))
    monkeypatch.setattr(energy, "SHORTLIST", 5)
    (row,) = experiment("energy").values()
    assert [row["Equation: m/s"], *row["Learned: m/s"]] == pytest.approx([0.5, 0.5], abs=0.05)
    assert 5 < row["W"] < 200


def test_the_snake_pays_at_least_for_its_drag(experiment, monkeypatch):
    assert np.prod([len(values) for values in snake.GRID]) == 10_080
    monkeypatch.setattr(snake, "GRID", ([1.0], np.radians([50]), [0.3], np.radians([60])))
    monkeypatch.setattr(snake, "SPEEDS", (0.22,))
    (row,) = experiment("snake", "--seeds", 1, "--steps", 1).values()
    least = 9 * body.ROLLING_DRAG * row["Equation: m/s"] ** 2
    assert least < row["W"] < 3 * least
