import shutil
from pathlib import Path

import numpy as np
import pytest
import torch

from bcamp import kinematics, robots
from bcamp_training import overrides, settings
from bcamp_training.physics.shapes import Shapes
from bcamp_training.task.robots import draw_robots
from bcamp_training.task.terrain import Terrain


@pytest.mark.parametrize("preset", ["default", "paper", "full"])
def test_wild_actions_give_finite_observations_of_the_declared_sizes(make_env, preset):
    env, falls = make_env(preset=preset), 0
    for _ in range(60):
        ended = env.ended
        outcome = env.step(2 * torch.randn(32, 12))
        assert outcome.cut[ended].all()
        assert (outcome.reward[outcome.failed] == 0).all() and outcome.reward.isfinite().all()
        falls += outcome.failed.sum()
        for name in ("actor", "critic", "truth"):
            values = getattr(env.observation, name)
            assert values.shape == (32, len(getattr(env.spaces, name)))
            assert values.isfinite().all()
    assert falls > 0


@pytest.mark.parametrize("engine", ["fast", "mjbatch"])
def test_a_diverged_simulation_is_counted_and_restarted(make_env, monkeypatch, tmp_path, engine):
    monkeypatch.chdir(tmp_path)  # MuJoCo leaves a log
    env = make_env(engine=engine)
    (env.body.qvel if engine == "fast" else env.physics.batch.bind("qvel"))[20] = 1e12
    outcome = env.step(torch.zeros(32, 12))
    assert env.diverged == 1
    assert outcome.cut[20] and env.ended[20]
    assert outcome.reward.isfinite().all() and env.observation.critic.isfinite().all()
    env.step(torch.zeros(32, 12))
    assert env.diverged == 1 and env.observation.critic.isfinite().all()


def test_planes_are_tangent_to_the_terrain():
    terrain, xy = (
        Terrain(torch.ones(8, dtype=torch.bool), settings.Variation(), torch.ones(8)),
        torch.rand(8, 4, 2),
    )
    terrain.restart(torch.ones(8, dtype=torch.bool), torch.tensor(1.0))
    (point, quat), (nearby, _) = terrain.planes(xy), terrain.planes(xy + 0.002)
    normal = kinematics.rotation(quat, torch)[..., 2]
    assert normal[..., 2].min() < 0.99
    assert ((nearby - point) * normal).sum(-1).abs().max() < 5e-5


def test_each_joint_varies_around_its_own_figures(tmp_path):
    folder = shutil.copytree(Path(robots.__file__).parent / "a1", tmp_path / "geared")
    datasheet = folder / "robot.yaml"
    usual, geared = "calf: {back_emf: 3.4, rotor_inertia: 0.01}", "calf: {back_emf: 6.8, rotor_inertia: 0.04}"
    datasheet.write_text(datasheet.read_text().replace(usual, geared))
    task = overrides.for_robot(settings.Settings(), robots.load(folder)).task
    drawn = draw_robots(8, task, np.random.default_rng(0))
    flattest = 33.5 / 21  # it reaches the peak torque at a standstill
    assert (drawn.back_emf[:, 2] - flattest) / (6.8 - flattest) == pytest.approx(
        (drawn.back_emf[:, 0] - flattest) / (3.4 - flattest)
    )
    assert drawn.armature[:, 2] == pytest.approx(4 * drawn.armature[:, 0])


@pytest.mark.parametrize("model", ["go1", "go2"])
def test_each_shipped_robot_stands_in_training(make_env, model):
    env = make_env(f"task.model={model}", "task={clip_starts: 0, recover_share: 0}")
    for _ in range(5):
        env.step(torch.zeros(32, 12))
    assert env.diverged == 0 and env.body.height.median() == pytest.approx(env.robot.stand_height, abs=0.05)


def test_the_go2_trains_with_its_chin():
    spheres = Shapes(robots.load("go2")).spheres
    assert any(np.allclose([*each.centre, each.radius], [0.293, 0, -0.06, 0.047]) for each in spheres)
