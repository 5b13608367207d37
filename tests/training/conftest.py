import pytest
import torch

from bcamp import motion
from bcamp_training import overrides, validation
from bcamp_training.task.environment import QuadrupedEnvironment

TINY = [
    "envs=16",
    "task.obstacles.share=0",
    "learner.horizon=4",
    "learner.minibatches=2",
    "learner.cloning_updates=2",
    "learner.prior.batch=16",
]


@pytest.fixture(autouse=True)
def small(monkeypatch):
    torch.set_num_threads(1)
    monkeypatch.setattr(validation, "ROBOTS", 16)
    monkeypatch.setattr(validation, "STEPS", 5)


@pytest.fixture
def tiny():
    """Assignments that make a run take a moment: 64 steps an iteration."""
    return list(TINY)


@pytest.fixture(scope="session")
def clips():
    return motion.load_library()


@pytest.fixture
def make_env(clips):
    def make(*assignments, preset="default", count=32, engine="fast"):
        torch.manual_seed(0)
        task = overrides.change(overrides.preset(preset), assignments=assignments).task
        return QuadrupedEnvironment(task, clips, count, 0, engine, torch.device("cpu"), difficulty=1)

    return make
