import shutil
import signal
from pathlib import Path

import pytest

from bcamp import robots

# A shell starts a background job with Ctrl-C ignored, and the programs that tests interrupt would inherit
# that.
signal.signal(signal.SIGINT, signal.default_int_handler)

LIMIT_S = 400  # for each test with its fixtures, so that a stall fails with a traceback
# For --sample: these files put the same few modules through many long scenes, or mostly test a browser.
SAMPLED_FILES = {
    "test_fault_matrix.py",
    "test_processes.py",
    "test_eval.py",
    "test_driving_page.py",
    "test_privacy.py",
}
SAMPLED_ONE_IN = 6


def pytest_addoption(parser):
    parser.addoption("--sample", action="store_true", help="run only some of the longest scenes")


def pytest_collection_modifyitems(config, items):
    """Another Python or NumPy breaks lines of code, not scenes, and a few scenes run the same lines."""
    if config.getoption("sample"):
        by_file = ([item for item in items if item.path.name == name] for name in SAMPLED_FILES)
        left_out = [item for tests in by_file for place, item in enumerate(tests) if place % SAMPLED_ONE_IN]
        items[:] = [item for item in items if item not in left_out]
        config.hook.pytest_deselected(items=left_out)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_protocol():
    signal.signal(signal.SIGALRM, lambda *_: pytest.fail(f"stalled for {LIMIT_S} s"))
    signal.alarm(LIMIT_S)
    try:
        return (yield)
    finally:
        signal.alarm(0)


@pytest.fixture(scope="session")
def tall_robot(tmp_path_factory):
    """The folder of an A1 with legs 15% longer and a trunk 1.8 kg heavier."""
    folder = shutil.copytree(Path(robots.__file__).parent / "a1", tmp_path_factory.mktemp("robots") / "tall")
    (urdf,) = folder.glob("*.urdf")
    urdf.write_text(urdf.read_text().replace('"0 0 -0.2"', '"0 0 -0.23"').replace('"4.713"', '"6.5"'))
    return folder
