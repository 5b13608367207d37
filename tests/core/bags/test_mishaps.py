"""Falls in a report, with and without ground truth, and what they must not be taken for."""

from pathlib import Path

import numpy as np
import pytest
from pytest import approx

from bcamp import kinematics, metrics
from bcamp.policy import Policy
from bcamp.safety.messages import Request
from bcamp.sim import Terrain

REAL_OR_SIMULATED = pytest.mark.parametrize("without", [(), ("ground_truth",)])
ON_ITS_SIDE = [np.sqrt(0.5), np.sqrt(0.5), 0, 0]
FOLDED = [0, 1.32, -2.64] * 4


@pytest.fixture(scope="module")
def drive(synthetic, driver):
    done = {}

    def drive(*orders):
        if orders not in done:
            done[orders] = synthetic.drive(driver, orders)[0]
        return done[orders]

    return drive


@REAL_OR_SIMULATED
def test_a_robot_that_is_thrown_over_fell_once_and_neither_jumped_nor_ran(
    synthetic, drive, bag, report, without
):
    order = synthetic.Order
    messages = drive(order(2.5), order(3, kick=(0, 2.5, 2.5), spin=(-12, 0, 0)))
    truth = [m.fields for m in messages if m.topic == "ground_truth" and m.time > 2.5]
    flying = np.array([not any(each["foot_contact"]) for each in truth])
    assert flying[2:25].all() and metrics.tilt(np.array([each["quat_wxyz"] for each in truth])).max() > 2

    status, result = report(bag(messages, without), "--max", "falls=0")
    (run,) = result["runs"]
    assert (status, [fall["cause"] for fall in run["falls"]]) == (1, ["tipped over"])
    assert run["falls"][0]["time"] == approx(2.8, abs=0.3)
    assert (run["jumps"], run["figures"]["top_speed"]["value"]) == ([], 0)


@REAL_OR_SIMULATED
@pytest.mark.parametrize("kick", [(2, 0, 0), (0, 2, 0), (0.5, 0, 2)])
def test_a_shove_is_no_top_speed_and_no_jump(synthetic, drive, bag, run_of, without, kick):
    walk = synthetic.Order(2.5, velocity=(0.5, 0, 0))
    values = run_of(bag(drive(walk, walk._replace(kick=kick)), without))["values"]
    assert (values["top_speed"], values["jumps"], values["falls"]) == (approx(0.5, abs=0.05), 0, 0)


@REAL_OR_SIMULATED
@pytest.mark.parametrize("request_", [Request.LIE_DOWN, Request.DAMP])
def test_lying_down_on_request_is_no_fall(synthetic, drive, bag, run_of, without, request_):
    messages = drive(synthetic.Order(0.5), synthetic.Order(5, request=request_))
    assert [m for m in messages if m.topic == "ground_truth"][-1].fields["position"][2] < 0.13
    assert run_of(bag(messages, without))["values"]["falls"] == 0


@REAL_OR_SIMULATED
def test_no_behavior_is_a_fall_in_itself(tour, bag, run_of, without):
    assert run_of(bag(tour[0], without))["values"]["falls"] == 0
    assert run_of(bag(tour[0], without, lambda message: {"under_way": -1}))["values"]["falls"] == 0


@REAL_OR_SIMULATED
@pytest.mark.parametrize(("fault", "falls"), [("too hot", 1), ("stopped by the operator", 0)])
def test_a_robot_that_a_fault_drops_has_fallen(scripted, bag, run_of, without, fault, falls):
    def sink(message):
        return {"fault": fault * (message.time >= 4)} | ({"joint_pos": FOLDED} if message.time > 4.2 else {})

    assert run_of(bag(scripted, without, sink))["values"]["falls"] == falls


def test_a_bouncing_trunk_is_one_fall_and_a_lift_is_no_jump(scripted, bag, run_of):
    def mishaps(message):
        if 1 < message.time < 3:
            return {"foot_contact": [False] * 4, "position": [0, 0, 0.7], "torque": [0] * 12, "behavior": 1}
        return {"trunk_contact": 4.1 < message.time < 4.2 or message.time > 4.3}

    for without in (["ground_truth"], []):
        values = run_of(bag(scripted, without, mishaps))["values"]
        assert values["jumps"] == 0
    assert values["falls"] == 1


@REAL_OR_SIMULATED
def test_each_fall_counts_and_getting_up_does_not(scripted, bag, run_of, without):
    def twice(message):
        time = message.time
        getting_up = {"behavior": 3} if 0.8 < time < 2 else {}
        down = 0.5 < time < 1.2 or 1.4 < time < 1.7 or time > 3
        return getting_up | ({"quat_wxyz": ON_ITS_SIDE} if down else {})

    found = run_of(bag(scripted, without, twice))["falls"]
    assert [(fall["time"], fall["end"]) for fall in found] == [
        approx(span, abs=0.04) for span in ((0.5, 1.7), (3, 5))
    ]


def test_a_limp_robot_may_be_turned_over(scripted, bag, run_of):
    def handled(message):
        return {"mode": "passive"} | ({"quat_wxyz": ON_ITS_SIDE} if message.time > 1 else {})

    assert run_of(bag(scripted, edit=handled))["values"]["falls"] == 0


@REAL_OR_SIMULATED
@pytest.mark.parametrize("told", [{"under_way": 2, "progress": 1.0}, {}], ids=["now", "first release"])
def test_a_stand_that_is_back_on_four_feet_has_fallen(scripted, bag, run_of, without, told):
    run = run_of(bag(scripted, without, lambda message: {"behavior": 2, "mode": "policy"} | told))
    assert [fall["cause"] for fall in run["falls"]] == ["out of the pose"]


def test_a_steep_hill_is_no_fall_and_its_speed_is_estimated(synthetic, bag, run_of):
    driver = Policy(Path(__file__).parents[2] / "released/a1.onnx")  # the error on a hill depends on the gait
    hill = Terrain(kind="slope", angle=0.4, start=0.3)
    messages, frames = synthetic.drive(driver, [synthetic.Order(3, velocity=(0.7, 0, 0))], terrain=hill)
    assert frames[-1, kinematics.HEIGHT] > 0.7
    true, estimated = (run_of(bag(messages, without))["values"] for without in ((), ("ground_truth",)))
    assert true["falls"] == estimated["falls"] == 0
    assert estimated["distance"] == approx(true["distance"], rel=0.05)
