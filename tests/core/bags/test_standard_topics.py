"""Bags of other controllers, with only ROS's standard topics."""

import itertools
import os
import random
from collections import defaultdict
from pathlib import Path

import numpy as np
import pytest
from pytest import approx

from bcamp import kinematics
from bcamp.robots import JOINT_NAMES

SENSORS = ("odom", "imu", "joint_states")


def xyz(values, axes="xyz"):
    return dict(zip(axes, map(float, values), strict=True))


@pytest.fixture(scope="module")
def standard(synthetic, tour):
    """The tour up to its jump's landing, as another controller would have published it."""
    messages, order = [], np.random.default_rng(0).permutation(12)
    for topic, time, fields, _ in tour[0]:
        made = {}
        if topic == "cmd_vel":
            made["cmd_vel"] = fields
        elif topic == "ground_truth":
            velocity = np.array(fields["velocity"]) @ kinematics.rotation(np.array(fields["quat_wxyz"]))
            pose = {"position": xyz(fields["position"]), "orientation": xyz(fields["quat_wxyz"], "wxyz")}
            twist = {"linear": xyz(velocity), "angular": xyz(fields["gyro"])}
            made["odom"] = {"pose": {"pose": pose}, "twist": {"twist": twist}}
        elif topic == "robot_state":
            made["imu"] = {
                "orientation": xyz(fields["quat_wxyz"], "wxyz"),
                "angular_velocity": xyz(fields["gyro"]),
            }
            made["imu"]["linear_acceleration"] = xyz(fields["accel"])
            sources = {"position": "joint_pos", "velocity": "joint_vel", "effort": "torque"}
            made["joint_states"] = {
                key: [9.0, *np.array(fields[name])[order]] for key, name in sources.items()
            }
            made["joint_states"]["name"] = ["gripper", *(JOINT_NAMES[i] for i in order)]
        messages += [synthetic.Message(name, time, each) for name, each in made.items() if time < 10.5]
    return messages


@pytest.fixture
def truth(tour, bag, run_of):
    return run_of(bag([message for message in tour[0] if message.time < 10.5]))


def test_each_set_of_topics_is_reported_as_far_as_it_goes(standard, truth, bag, run_of):
    for count in (1, 2, 3):
        for present in map(set, itertools.combinations(SENSORS, count)):
            run = run_of(bag(standard, set(SENSORS) - present))
            values, legs = run["values"], present >= {"imu", "joint_states"}
            assert ("falls" in values) == (present != {"joint_states"}) and not run["falls"]
            assert ("peak_torque" in values) == ("joint_states" in present)
            assert values.get("jumps") == (1 if legs else None)
            if "odom" in present or legs:
                for key in ("top_speed", "distance"):
                    assert values[key] == approx(truth["values"][key], rel=0.04)
                assert values["speed_error"] == approx(truth["values"]["speed_error"], abs=0.03)
            else:
                assert not values.keys() & {"top_speed", "distance", "speed_error"}
            assert not values.keys() & {"faults", "latency_p50", "height_error", "policy_time"}


def test_joints_are_matched_by_name_among_other_publishers(synthetic, standard, tour, bag, run_of):
    arm = [
        synthetic.Message("joint_states", t / 7, {"name": ["elbow"], "position": [1.0]}) for t in range(70)
    ]
    run = run_of(bag(sorted(standard + arm, key=lambda message: message.time)))
    torques = [m.fields["torque"] for m in tour[0] if m.topic == "robot_state" and m.time < 10.5]
    assert [row["peak_torque"] for row in run["motors"]] == approx(np.abs(torques).max(0), abs=1e-4)
    assert not run["problems"] and "joint_states" not in " ".join(run["notes"])


@pytest.mark.parametrize("unmeasured", [[], [np.nan] * 13])
def test_joint_states_may_hold_positions_alone(standard, bag, run_of, unmeasured):
    run = run_of(bag(standard, edit=lambda message: {"velocity": unmeasured, "effort": unmeasured}))
    assert not run["problems"] and "peak_torque" not in run["values"]
    assert run["stretches"][0]["achieved"][3] == approx(0.3, abs=0.02)


def test_joints_of_other_names_are_left_out_and_named(standard, bag, run_of):
    run = run_of(bag(standard, edit=lambda message: {"name": [f"joint{i}" for i in range(13)]}))
    assert "/joint_states was left out" in run["notes"][0]
    assert "top_speed" in run["values"] and not run["problems"]


@pytest.mark.parametrize("stamped_from", [0, 5])
def test_cmd_vel_may_be_of_either_type_or_both(standard, bag, run_of, stamped_from):
    def stamp(message):
        if message.topic != "cmd_vel" or message.time < stamped_from:
            return message
        return message._replace(fields={"twist": message.fields}, kind="geometry_msgs/msg/TwistStamped")

    assert run_of(bag(map(stamp, standard)))["values"] == run_of(bag(standard))["values"]


def test_a_command_that_is_sent_once_stands(standard, bag, run_of):
    once = [
        m for m in standard if m.topic != "cmd_vel" or m.time in (approx(1.02), approx(4.02), approx(7.02))
    ]
    assert [row["command"][0] for row in run_of(bag(once))["stretches"]] == [1, 2.5, 0]


def test_usual_names_a_namespace_and_a_cameras_imu(synthetic, standard, bag, run_of):
    names = {"odom": "odometry/filtered", "imu": "imu/data"}
    renamed = [m._replace(topic=f"dog/{names.get(m.topic, m.topic)}", kind=m.type_name) for m in standard]
    run = run_of(bag([synthetic.Message("camera/imu", 0.002, {}), *renamed]))
    assert (run["namespace"], run["values"]) == ("/dog", run_of(bag(standard))["values"])


def test_headers_may_be_by_a_simulators_clock(standard, bag, run_of):
    def simulated(message):
        return {
            "header": {"stamp": {"sec": int(message.time / 2), "nanosec": round(message.time / 2 % 1 * 1e9)}}
        }

    slow = run_of(bag([m._replace(time=2 * m.time) for m in standard], edit=simulated))["values"]
    assert slow == approx(run_of(bag(standard))["values"], rel=0.02, abs=0.005)


def test_the_clock_may_be_set_back(standard, bag, run_of):
    stepped = [m._replace(time=m.time - 4 * (m.time > 6)) for m in standard]
    assert run_of(bag(stepped))["values"] == approx(run_of(bag(standard))["values"], rel=0.02, abs=0.005)


def test_planar_odometry_with_no_twist_gives_speed_and_claims_no_falls(synthetic, bag, run_of):
    def circling(time):
        orientation = {"w": np.cos(time / 4), "z": np.sin(time / 4)}
        position = {"x": 2 * np.sin(time / 2), "y": -2 * np.cos(time / 2)}
        return {"pose": {"pose": {"position": position, "orientation": orientation}}}

    command = synthetic.Message("cmd_vel", 0, {"linear": {"x": 1}, "angular": {"z": 0.5}})
    run = run_of(bag([command, *(synthetic.Message("odom", i / 50, circling(i / 50)) for i in range(500))]))
    assert run["stretches"][0]["achieved"] == [
        approx(1, abs=0.01),
        approx(0, abs=0.01),
        approx(0.5, abs=0.01),
        None,
    ]
    assert "falls" not in run["values"] and "falls cannot be counted" in run["notes"][-1]


@pytest.mark.parametrize(
    ("since", "change", "falls"),
    [(5, "tipped", 1), (8.5, "tipped", 1), (5, "folded", 1), (8.5, "folded", 0)],
)
def test_tipping_is_a_fall_and_so_is_sinking_while_asked_to_move(standard, bag, run_of, since, change, falls):
    folded = {"name": list(JOINT_NAMES), "position": [0, 1.32, -2.64] * 4}
    changed = {"tipped": {"orientation": {"x": 1}}, "folded": folded}[change]
    run = run_of(bag(standard, edit=lambda message: changed if message.time > since else {}))
    assert run["values"]["falls"] == falls
    assert not (falls and run["jumps"])


def test_commands_alone_are_no_robot(standard, bag, report):
    assert "no robot topics" in report(bag(standard, SENSORS))[1]


def test_bags_from_outside(run_of, report):
    if not (root := os.environ.get("BCAMP_EXTERNAL_DATA")):
        pytest.skip("BCAMP_EXTERNAL_DATA is unset")
    inputs = Path(root, "faults/inputs")
    assert run_of(inputs / "standard_topics")["values"]["top_speed"] == approx(0.5)
    assert "is a ROS 1 bag" in report(inputs / "ros1.bag")[1]


@pytest.mark.filterwarnings("error")
def test_any_few_messages_are_reported_and_exported_or_refused(standard, tour, bag, report, tmp_path):
    chance = random.Random(0)
    by_topic = defaultdict(list)
    for message in [*standard, *tour[0]]:
        by_topic[message.topic].append(message)
    for _ in range(30):
        topics = chance.sample(sorted(by_topic), chance.randint(1, 4))
        messages = [m for topic in topics for m in chance.choices(by_topic[topic], k=chance.randint(1, 4))]
        if chance.random() < 0.7:
            messages.sort(key=lambda message: message.time)
        status, result = report(bag(messages), "--export", tmp_path / "csv", "--force")
        if set(topics) <= {"cmd_vel", "policy_info"}:
            assert status == 2 and "no robot topics" in result
        else:
            assert status == 0 and sum(result["runs"][0]["messages"].values()) == len(messages)
