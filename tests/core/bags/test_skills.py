"""Attempts at moves and holds in a report, from bags of a robot that is moved along a path by hand."""

import json
import math

import numpy as np
import pytest
from pytest import approx

from bcamp import behaviors, robots
from bcamp.behaviors import envelope

from ..safety.skills import DT, FLIP, HANDSTAND, ROLL, STAND, attitude, flip_pose, roll_pose

BEGINS_S = 0.51
TURNING = FLIP.model_copy(  # it ends a turn and a quarter to the left, and a metre ahead
    update={
        "path": (*FLIP.path[:-1], FLIP.path[-1].model_copy(update={"turned": 2.5 * math.pi, "forward": 1}))
    }
)


@pytest.fixture
def perform(synthetic, bag, run_of):
    """The robot faces along the world's y axis. `pose_at` takes the seconds since the behavior began."""

    def perform(behavior, pose_at, turn=0.0, forward=0.0, damped_at_s=math.inf, model="a1"):
        robot, message = robots.load(model), synthetic.Message
        listed = [each.model_dump() for each in (behaviors.read("walk", robot).behavior(), behavior)]
        info = {"control_dt": DT, "robot": model, "description": json.dumps({"behaviors": listed})}
        messages = [message("policy_info", 0, info)]
        whole_s = envelope.seconds_at(behavior, envelope.end_of(behavior))
        for step in range(round((BEGINS_S + whole_s + 1) / DT)):
            now = step * DT
            played_s = round(now - BEGINS_S + DT, 6)
            share, under_way = np.clip((played_s - DT) / whole_s, 0, 1), 0 < played_s <= whole_s
            pose = {"pitch": 0, "roll": 0, "height": STAND, "feet": 0} | pose_at(share * whole_s)
            w, x, y, z = attitude(pose["pitch"], pose["roll"])
            cos, sin = (part((math.pi / 2 + share * turn) / 2) for part in (math.cos, math.sin))
            quat = [cos * w - sin * z, cos * x - sin * y, cos * y + sin * x, cos * z + sin * w]
            up = [-math.sin(pose["pitch"]), 0, math.cos(pose["pitch"])]
            sensed = {"quat_wxyz": quat, "joint_pos": robot.stand_pose}
            sensed["gyro"] = np.multiply(up, under_way * turn / whole_s)
            truth = {"time": now, "position": [0, share * forward, pose["height"]]}
            truth |= {"foot_contact": [not pose["feet"]] * 4, "trunk_contact": pose["height"] < 0.09}
            state = {"seq": step, "tick": 30 * step, "mode": "policy" if now < damped_at_s else "damping"}
            targets = {"seq": step, "names": list(robots.JOINT_NAMES), "command": [0, 0, 0, STAND]}
            targets |= {"behavior": behavior.id * (0.2 < now < BEGINS_S + whole_s / 2 + 0.1)}
            targets |= {
                "under_way": behavior.id * under_way,
                "progress": envelope.progress_at(behavior, played_s),
            }
            messages += [
                message("ground_truth", now, sensed | truth),
                message("robot_state", now, sensed | state),
            ]
            messages.append(message("joint_targets", now + 0.001, targets))
        return run_of(bag(messages))

    return perform


def handstand_pose(seconds):
    share = 1 - abs(seconds / 0.9 - 1)
    return {"pitch": 1.4 * share, "height": STAND + 0.15 * share}


@pytest.mark.parametrize(
    ("behavior", "pose_at", "model"),
    [(FLIP, flip_pose, "a1"), (FLIP, flip_pose, "go1"), (FLIP, flip_pose, "go2"), (ROLL, roll_pose, "a1")],
    ids=["flip", "go1", "go2", "roll"],
)
def test_turning_over_on_purpose_is_no_fall_no_jump_and_no_stand(perform, behavior, pose_at, model):
    run = perform(behavior, pose_at, model=model)
    expected = {"skills": 1, "failed_skills": 0, "falls": 0, "jumps": 0, "upright_time": 0}
    assert {key: run["values"][key] for key in expected} == expected and "apex_error" not in run["values"]
    (attempt,) = run["skills"]
    assert (run["robot"], attempt["behavior"], attempt["result"]) == (model, behavior.name, "done")
    assert (attempt["time"], attempt["end"]) == approx(
        (BEGINS_S, BEGINS_S + behavior.move.duration_s), abs=DT
    )
    assert [(part["name"], part["end"]) for part in run["timeline"]][1] == (behavior.name, attempt["end"])
    assert run["values"]["unfinished_switches"] == 0
    assert run["switches"][0]["seconds"] == approx(BEGINS_S - 0.21, abs=1.1 * DT)


@pytest.mark.parametrize(
    ("turn", "forward", "result"),
    [
        (2.5 * math.pi, 0.9, "done"),
        (0.5 * math.pi, 1, "missed its turn"),
        (2.4 * math.pi, 1, "missed its turn"),
        (2.5 * math.pi, -1, "missed its travel"),
    ],
)
def test_turn_and_travel_are_compared_with_the_path(perform, turn, forward, result):
    (attempt,) = perform(TURNING, flip_pose, turn, forward)["skills"]
    assert (attempt["result"], attempt["path_turned"]) == (result, approx(2.5 * math.pi))
    assert attempt["turned"] == approx(turn, abs=0.01) and attempt["forward"] == approx(forward, abs=0.01)
    assert (attempt["apex"], attempt["flight_time"]) == approx((0.75, 0.5), abs=0.03)


@pytest.mark.parametrize(
    ("behavior", "pose_at", "options", "result"),
    [
        (FLIP, lambda seconds: flip_pose(min(seconds, 0.7)), {}, "fell"),
        (FLIP, lambda seconds: {}, {}, "left its path"),
        (FLIP, lambda seconds: {}, {"damped_at_s": 0.8}, "cut short"),
        (HANDSTAND, handstand_pose, {}, "done"),
        (HANDSTAND, lambda seconds: handstand_pose(seconds) | {"pitch": 0.4}, {}, "left its path"),
    ],
    ids=["on its back", "stays standing", "stopped", "handstand", "half a handstand"],
)
def test_each_way_to_fail_is_told(perform, behavior, pose_at, options, result):
    run = perform(behavior, pose_at, **options)
    assert [attempt["result"] for attempt in run["skills"]] == [result]
    assert run["values"]["failed_skills"] == (result != "done")


@pytest.mark.parametrize("without", [(), ("ground_truth",)])
def test_behaviors_without_a_path_are_listed_too(tour, bag, run_of, without, tmp_path):
    found = run_of(bag(tour[0], without))["skills"]
    assert [(row["behavior"], row["result"]) for row in found] == [("jump", "done"), ("biped", "done")]
    assert "Moves and holds, achieved" in (tmp_path / "page.html").read_text()


def test_a_real_robots_bag_gives_the_flight_and_the_travel_of_each_tracked_move(
    synthetic, driver, bag, run_of
):
    moves = [each for each in driver.info.behaviors if each.tracked and each.move and not each.mirror_of]
    if not moves:
        pytest.skip(f"{driver.path.name} has no tracked move")
    messages, _ = synthetic.drive(
        driver, [synthetic.Order(each.move.duration_s + 0.6, each.name) for each in moves]
    )
    true, estimated = (run_of(bag(messages, without)) for without in ((), ("ground_truth",)))
    assert [row["behavior"] for row in true["skills"]] == [each.name for each in moves]
    assert true["falls"] == estimated["falls"] == true["jumps"] == estimated["jumps"] == []
    for key, error in {"turned": 0.05, "forward": 0.2, "apex": 0.06, "flight_time": 0.1}.items():
        assert [row[key] for row in estimated["skills"]] == approx(
            [row[key] for row in true["skills"]], abs=error
        )
