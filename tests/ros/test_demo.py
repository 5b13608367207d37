import subprocess
import sys
from pathlib import Path

import pytest

from bcamp.policy import Policy
from bcamp_policy.scenario import choose_skills

STEPS = ["stand up", "walk", "run", "turn"]


def test_the_robot_does_each_step(demo, arguments):
    assert [f"{step['name']}: {step['text']}" for step in demo["steps"] if not step["done"]] == []
    skills = [skill.name for skill in choose_skills(Policy(arguments["policy"]).info.behaviors)]
    assert [step["name"] for step in demo["steps"] if step["name"] != "come down"] == [
        *STEPS,
        *skills,
        "lie down",
    ]
    assert {"jump", "biped"} <= set(skills)


def test_running_is_asked_at_three_metres_a_second(demo):
    assert demo["steps"][STEPS.index("run")]["figures"]["command"] == 3.0


def test_the_demo_ends_with_a_report(demo):
    assert Path(demo["report"]).read_text().lower().startswith("<!doctype html")


@pytest.mark.parametrize("argument", ["discovery:=network", "headless", "--skills=jupm"])
def test_the_demo_refuses_what_it_must_not_do(argument):
    result = subprocess.run(
        [sys.executable, "-m", "bcamp_policy.demo", argument], capture_output=True, text=True
    )
    assert (result.returncode, result.stderr.count("\n")) == (2, 1)
