"""These tests speak DDS, so they run only where there is no network: `make test-dds`."""

import contextlib
import os

import pytest

from bcamp import robots
from bcamp.policy import Policy


@pytest.fixture(autouse=True, scope="session")
def isolated():
    if not os.environ.get("BCAMP_ISOLATED"):
        pytest.skip("these need a network namespace with loopback alone; run: make test-dds")


@pytest.fixture(scope="session")
def policy():
    return Policy(robot=robots.load("go2"))


@pytest.fixture
def cleanup():
    with contextlib.ExitStack() as stack:
        yield stack
