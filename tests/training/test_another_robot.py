"""A robot that bcamp has never seen goes from its folder to a policy, with no change to the code."""

import json
import shutil
from pathlib import Path

import pytest

from bcamp import robots
from bcamp.cli import main
from bcamp.policy import Policy

RELEASED = Path(__file__).parents[1] / "released"


def test_a_taller_robot_is_trained_and_scored(tall_robot, tmp_path, tiny, capsys):
    folder, policy = shutil.copytree(tall_robot, tmp_path / "tall"), tmp_path / "run/policy.onnx"
    training = ["--start-from", str(RELEASED / "a1.pt"), "--steps", "64", "--out", str(policy.parent)]
    assert main(["train", "--model", str(folder), *training, *(f"--set={each}" for each in tiny)]) == 0
    assert "Solving the shipped motions of walk for tall" in capsys.readouterr().err

    shutil.rmtree(folder)  # the policy file has the robot in it
    assert Policy(policy).robot == robots.load(tall_robot)
    assert Policy(policy).home.command_default[3] == pytest.approx(0.345)
    assert main(["eval", str(policy), "--only", "tracking", "--jobs", "1", "--json"]) == 0
    figures = json.loads(capsys.readouterr().out)["policies"][0]["figures"]
    assert figures["speed_error"]["value"] < 0.2 and not figures["speed_error"]["failures"]

    assert main(["eval", str(policy), "--model", "a1"]) == 2
    assert "made for the robot tall" in capsys.readouterr().err
