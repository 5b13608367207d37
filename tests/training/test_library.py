"""make_env, a user's own terms, and the page that shows both."""

import re
import shlex
import warnings
from pathlib import Path

import gymnasium
import numpy as np
import pytest
import torch
from gymnasium.utils.env_checker import check_env
from gymnasium.wrappers.vector import DictInfoToList, RecordEpisodeStatistics

import bcamp_training
from bcamp.cli import main
from bcamp.errors import UserError
from bcamp.policy import Policy
from bcamp_training import checkpoint, hardware, settings, terms
from bcamp_training.configuration import configure
from bcamp_training.policy import mirrors
from bcamp_training.policy.graph import PolicyGraph
from bcamp_training.trainer import Run

CLONE = Path(__file__).parents[2]
PAGE = (CLONE / "docs/library.md").read_text()
MY_TERMS = CLONE / "examples/library/my_terms.py"


class OneRobot(gymnasium.Env):
    """Gymnasium's checker takes only single environments. This passes on the first of a vector, unchanged."""

    def __init__(self):
        self.vector = DictInfoToList(bcamp_training.make_env(num_envs=1))
        self.observation_space = self.vector.single_observation_space
        self.action_space = self.vector.single_action_space

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        return tuple(each[0] for each in self.vector.reset(seed=seed, options=options))

    def step(self, action):
        observation, reward, terminated, truncated, info = (
            each[0] for each in self.vector.step(action[None])
        )
        return observation, float(reward), bool(terminated), bool(truncated), info


def test_gymnasiums_own_checks_pass():
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        # advice: our actions are in half radians.
        warnings.filterwarnings("ignore", ".*symmetric and normalized")
        check_env(OneRobot(), skip_render_check=True)


def test_episodes_restart_as_gymnasiums_wrappers_expect():
    env = RecordEpisodeStatistics(bcamp_training.make_env(num_envs=16, settings={"task": {"episode_s": 0.6}}))
    assert isinstance(env.unwrapped, gymnasium.vector.VectorEnv)
    env.reset(seed=0)
    env.action_space.seed(0)
    callers_generator, ended, falls, time_outs = torch.get_rng_state(), np.zeros(16, bool), 0, 0
    for _ in range(60):
        observation, reward, terminated, truncated, _ = env.step(env.action_space.sample())
        assert observation in env.observation_space
        assert not (reward[ended].any() or terminated[ended].any() or truncated[ended].any())
        ended, falls, time_outs = (
            terminated | truncated,
            falls + terminated.sum(),
            time_outs + truncated.sum(),
        )
    assert falls and time_outs and env.episode_count == falls + time_outs
    assert torch.equal(callers_generator, torch.get_rng_state())


def test_the_pages_python_runs(monkeypatch, capsys):
    monkeypatch.chdir(CLONE)
    first, terms_file, last = re.findall(r"```python\n(.*?)```", PAGE, re.DOTALL)
    assert MY_TERMS.read_text().endswith(terms_file)
    exec(first)
    exec(last)
    shape, names = capsys.readouterr().out.splitlines()
    assert shape.startswith("(64, ") and names.endswith("tilt.0")


def test_the_pages_command_trains_and_exports_with_the_terms(tmp_path, tiny, monkeypatch, capsys):
    monkeypatch.chdir(CLONE)
    (command,) = re.findall(r"```bash\nbcamp (.*?)```", PAGE, re.DOTALL)
    words = shlex.split(command.replace("\\\n", "").replace("runs/mine", str(tmp_path)))
    assert main([*words, "--steps", "64", *(f"--set={each}" for each in tiny)]) == 0
    assert Policy(tmp_path / "policy.onnx").has("walk")

    saved = checkpoint.load(tmp_path / "last.pt")
    assert saved.settings.task.rewards["high_steps"] == 1
    assert saved.learner["networks"]["actor"]["mean.body.0.weight"][
        :, saved.columns.actor.index("tilt.0")
    ].any()
    assert main(["export", str(tmp_path / "last.pt")]) == 2
    assert "--extend" in capsys.readouterr().err


def test_a_file_is_run_only_when_it_is_named(tmp_path, tiny, capsys):
    mine, mark = tmp_path / "mine.py", tmp_path / "ran"
    mine.write_text(f"{MY_TERMS.read_text()}\nopen({str(mark)!r}, 'w').close()\n")
    chosen = configure(settings.Settings(), terms=terms.load_files([mine]), assignments=tiny)
    Run(chosen, tmp_path, hardware.choose("cpu"), own_terms=terms.load_files([mine])).checkpoint().save(
        tmp_path / "last.pt"
    )
    mark.unlink()
    assert main(["train", "--resume", str(tmp_path)]) == 2
    assert "--extend" in capsys.readouterr().err
    assert not mark.exists()


@torch.no_grad()
def test_a_checkpoint_acts_as_before_with_more_inputs_and_behaviors(tmp_path, tiny):
    old, own = checkpoint.load(CLONE / "tests/released/a1.pt"), terms.load_files([MY_TERMS])
    more = ["task.history=5", "task.behaviors.shake=shake", *tiny]
    run = Run(
        configure(old.settings, terms=own, assignments=more),
        tmp_path,
        hardware.choose("cpu"),
        old,
        False,
        own,
    )
    new = run.checkpoint()
    assert len(new.columns.actor) > len(old.columns.actor) + 2 * 42 + 2
    graphs = [
        PolicyGraph(each.settings, each.learner["networks"]["actor"], own, each.tracks) for each in (old, new)
    ]
    states = [torch.zeros(1, graph.state_size) for graph in graphs]
    for behavior in torch.arange(4).repeat_interleave(40):
        inputs = torch.tensor([[1.0, 0, 0, 0]]), *(0.2 * torch.randn(1, 31)).split([3, 12, 12, 4], 1)
        targets, states, *_ = zip(
            *(g(*inputs, behavior[None], s) for g, s in zip(graphs, states, strict=True)), strict=True
        )
        assert torch.allclose(*targets, atol=1e-4)


def test_a_checkpoint_cannot_lose_an_input(tmp_path, tiny):
    old = checkpoint.load(checkpoint.SHIPPED_CHECKPOINT)
    with pytest.raises(UserError, match="0@2, which these settings leave out"):
        Run(
            configure(old.settings, assignments=["task.history=2", *tiny]),
            tmp_path,
            hardware.choose("cpu"),
            old,
        )


@pytest.mark.parametrize(
    ("assignment", "cause"),
    [
        ("task.rewards.veloctiy=0", "did you mean 'velocity'"),
        ("task.penalties.slp=1", "did you mean 'slip'"),
        ("task.terminations=[saged]", "did you mean 'sagged'"),
        ("task.observations.frame=[giro]", "did you mean 'gyro'"),
        ("task.parameters.height.widht=1", "did you mean 'width'"),
        ("task.parameters.hieght.width=1", "did you mean 'height'"),
        ("task.behaviors.walk.stride.touchdown.FL=0", "half a stride"),
    ],
)
def test_a_mistake_in_the_terms_is_named(assignment, cause):
    with pytest.raises(UserError, match=cause):
        configure(settings.Settings(), assignments=[assignment])


@pytest.mark.parametrize(
    ("text", "cause"),
    [("x = 1", "defines no term"), ("\nx = y", "line 2: NameError"), ("def", "SyntaxError")],
)
def test_a_mistake_in_a_users_file_is_named(text, cause, tmp_path):
    (tmp_path / "mine.py").write_text(text)
    with pytest.raises(UserError, match=cause):
        terms.load_files([tmp_path / "mine.py"])


def test_a_term_of_the_wrong_shape_is_named():
    @bcamp_training.reward()
    def each_foot(step):
        return step.body.foot_height

    @bcamp_training.observation(mirrors.SCALAR)
    def rates(readings):
        return readings.gyro

    for term in each_foot, rates:
        with pytest.raises(UserError, match=term.name):
            bcamp_training.make_env(num_envs=4, extend=term).reset()
