"""An owner's computer: ROS from apt, under /usr/bin/python3, with only ROS and the workspace sourced.

`make test-stock` builds the stand-in for that ROS, and the workspace on it.
"""

import itertools
import json
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

if os.environ.get("ROS_DISTRO") is None or "bcamp_policy" not in os.environ.get("AMENT_PREFIX_PATH", ""):
    pytest.skip("these need the stand-in for a stock ROS; run: make test-stock", allow_module_level=True)

from bcamp import metrics, robots
from bcamp_policy.ground_truth_log import GroundTruthLog
from bcamp_policy.scenario import Scenario
from bcamp_policy.session import SimSession

ROOT = Path(__file__).parents[2]
SYSTEM_PYTHON = "/usr/bin/python3"
os.environ["PATH"] = f"{Path(__file__).with_name('bin')}:{os.environ['PATH']}"
OWNERS_SHELL = dict(os.environ)  # before a session adds its settings for discovery
NAV2 = {"use_namespace": "true", "use_sim_time": "false", "params_file": "nav2.yaml", "use_rviz": "true"}


def launch(*arguments, model="a1", **variables):
    command = ["ros2", "launch", "bcamp_policy", f"{model}.launch.py", *arguments]
    return subprocess.run(command, env=OWNERS_SHELL | variables, capture_output=True, text=True, timeout=120)


def test_the_systems_python_has_ros_and_none_of_what_bcamp_needs():
    names = ["rclpy", "bcamp_msgs", "bcamp", "mujoco", "onnxruntime", "mcap"]
    script = f"from importlib.util import find_spec; print(*filter(find_spec, {names}))"
    found = subprocess.check_output([SYSTEM_PYTHON, "-s", "-c", script], env=OWNERS_SHELL, text=True)
    assert found.split() == ["rclpy", "bcamp_msgs"]
    assert "VIRTUAL_ENV" not in OWNERS_SHELL


@pytest.mark.parametrize("model", robots.shipped_names())
def test_each_robot_has_its_launch_file(model):
    assert f"--default-model={model}" in json.loads(launch(model=model, DRY_RUN="1").stdout)["command"]


def test_a_go1_stands_and_walks_through_its_launch_file():
    with SimSession(model="go1", record=False) as session:
        assert "go1.launch.py" in session.launch_command()
        steps = list(itertools.islice(Scenario(session).steps([]), 2))
    assert [(step.name, step.done) for step in steps] == [("stand up", True), ("walk", True)], steps


def test_the_demo_runs_on_a_go2_through_its_launch_file(tmp_path):
    command = [sys.executable, "-m", "bcamp_policy.demo", "model:=go2", f"bags:={tmp_path}", "--skills=jump"]
    result = subprocess.run(command, env=OWNERS_SHELL, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr
    assert "simulated go2" in result.stdout and "ok     lie down" in result.stdout


def test_a_mistyped_argument_is_named():
    result = launch("max_sped:=2", "use_sim_time:=false")
    assert (result.returncode, result.stderr.count("\n")) == (2, 1)
    assert "did you mean 'max_speed'" in result.stderr


def test_a_parents_arguments_stay_its_own_and_ours_stay_ours():
    parent = NAV2 | {"ros_namespace": "/dog", "ros_remaps": [["/tf", "tf"]]}
    plan = json.loads(launch(PARENT_CONFIGURATIONS=json.dumps(parent), DRY_RUN="1").stdout)
    assert not {word.partition(":=")[0] for word in plan["command"]} & set(parent)
    assert {"--parent-namespace=/dog", "--remap=/tf:=tf"} <= set(plan["command"])
    assert plan["left_behind"] == parent


def test_an_owners_own_node_drives_a_square_under_a_parents_namespace(monkeypatch):
    session = SimSession(headless=True, record=False)
    name = session.namespace.strip("/")
    monkeypatch.setenv("PARENT_CONFIGURATIONS", json.dumps(NAV2 | {"ros_namespace": f"/{name}"}))
    session._given["namespace"] = name  # Nav2 pushes its own argument of that name, and we inherit it
    example = [SYSTEM_PYTHON, ROOT / "examples/drive_square.py", "--ros-args", "-r", f"__ns:=/{name}"]
    with session:
        truth = GroundTruthLog(session)
        subprocess.run(
            example, env=OWNERS_SHELL | {"ROS_DOMAIN_ID": str(session.domain)}, timeout=600, check=True
        )
        seen = truth.since(0)
        session.wait_for_mode("passive")

    path = seen.position[:, :2] - seen.position[0, :2]
    corners = np.array([[1, 0], [1, 1], [0, 1]])
    assert np.linalg.norm(path[:, None] - corners, axis=-1).min(0).max() < 0.35
    assert np.linalg.norm(path[-1]) < 0.5
    assert len(metrics.jumps(seen.time, seen.height, ~seen.foot_contact.any(1))) == 1
