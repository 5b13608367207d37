"""The recorder, and the report of what it records."""

import contextlib
import json
import os
import signal
import struct
import time
from pathlib import Path

import pytest
import yaml
from geometry_msgs.msg import TwistStamped
from mcap.exceptions import McapError
from mcap.reader import NonSeekingReader, make_reader
from mcap.writer import Writer
from pytest import approx

from bcamp.bags.qos import TRANSIENT_LOCAL
from bcamp.bags.reader import read_bag
from bcamp.cli import main


def without_ground_truth(bag, copy):
    (file,) = Path(bag).glob("*.mcap")
    with file.open("rb") as source:
        writer, channels = Writer(str(copy)), {}
        writer.start("ros2")
        for schema, channel, message in make_reader(source).iter_messages():
            if channel.topic.endswith("/ground_truth"):
                continue
            if channel.id not in channels:
                kind = writer.register_schema(schema.name, schema.encoding, schema.data)
                channels[channel.id] = writer.register_channel(channel.topic, "cdr", kind)
            writer.add_message(channels[channel.id], message.log_time, message.data, message.publish_time)
        writer.finish()
    return copy


@pytest.mark.parametrize(
    ("source", "apex", "flight"), [("ground truth", 0.002, 0.011), ("estimate", 0.04, 0.1)]
)
def test_the_report_agrees_with_the_simulator(demo, tmp_path, capsys, source, apex, flight):
    bag = demo["bag"] if source == "ground truth" else without_ground_truth(demo["bag"], tmp_path / "b.mcap")
    assert main(["report", str(bag), "--json", "--out", str(tmp_path / "page.html")]) == 0
    (run,) = json.loads(capsys.readouterr().out)["runs"]
    seen = {step["name"]: step["figures"] for step in demo["steps"]}
    assert (run["source"], run["policies"][0]["sha256"], run["faults"]) == (source, demo["policy"], [])

    # The demo's own means are over the last 1.5 s of each command, and the report's over all that is steady.
    for name, axis in (("walk", 0), ("run", 0), ("turn", 2)):
        rows = [
            row for row in run["stretches"] if row["command"][axis] == approx(seen[name]["command"], 0.02)
        ]
        assert rows[0]["achieved"][axis] == approx(seen[name]["speed"], abs=0.1)
    (jump,) = run["jumps"]
    assert jump["apex"] == approx(seen["jump"]["apex"], abs=apex)
    assert jump["flight_time"] == approx(seen["jump"]["flight"], abs=flight)
    assert run["figures"]["upright_time"]["value"] >= seen["biped"]["seconds"] - flight
    names = [part["name"] for part in run["timeline"]]
    skills = [
        name for name in seen if name not in ("stand up", "walk", "run", "turn", "come down", "lie down")
    ]
    expected = ["walk", *(name for skill in skills for name in (skill, "walk")), "lying down", "passive"]
    assert names[-len(expected) :] == expected


def test_the_demo_bag_replays_exactly(demo, arguments, tmp_path, capsys):
    main(["report", demo["bag"], f"--replay={arguments['policy']}", "--json", f"--out={tmp_path}/page.html"])
    (run,) = json.loads(capsys.readouterr().out)["runs"]
    if lost := [note for note in run["notes"] if "were not recorded" in note]:
        pytest.skip(f"on this busy machine {lost[0]}")
    assert run["replay"]["largest"] < 1e-4 < 300 < run["replay"]["steps"]


def recorded_channels(bag):
    """The channels that have a message so far, also in a bag that is still being written."""
    channels = {}
    with next(Path(bag).glob("*.mcap")).open("rb") as file, contextlib.suppress(McapError, struct.error):
        for _, channel, _ in NonSeekingReader(file).iter_messages(log_time_order=False):
            channels[channel.id] = channel
    return list(channels.values())


def test_the_bag_has_odometry_and_replays_latched_topics_as_latched(demo):
    offered = {
        channel.topic.rpartition("/")[2]: yaml.safe_load(channel.metadata["offered_qos_profiles"])[0]
        for channel in recorded_channels(demo["bag"])
    }
    assert {"odom", "cmd_vel", "robot_state", "joint_targets"} <= set(offered)
    latched = {topic for topic, qos in offered.items() if qos["durability"] == TRANSIENT_LOCAL}
    assert latched == {"status", "policy_info"}


def test_cmd_vel_is_recorded_in_both_types(session):
    def types_recorded():
        return sum(channel.topic.endswith("/cmd_vel") for channel in recorded_channels(session.bag))

    session.walk()  # teleop publishes Twists
    session.wait_until(lambda: types_recorded() == 1, "Twists in the bag")
    publisher = session.publisher(TwistStamped, "cmd_vel")
    with session.repeating(lambda: publisher.publish(TwistStamped())):
        session.wait_until(lambda: types_recorded() == 2, "TwistStampeds in the bag")


def test_a_frozen_recorder_delays_nothing_and_a_killed_one_leaves_a_readable_bag(session):
    recorder = session.pid("recorder")
    session.rest()
    os.kill(recorder, signal.SIGSTOP)
    session.pass_time(1.0)
    os.kill(recorder, signal.SIGCONT)
    thawed = time.time()

    def newest():
        return read_bag(session.bag).robots[session.namespace]["robot_state"]["stamp"][-1]

    session.wait_until(
        lambda: recorded_channels(session.bag) and newest() > thawed, "the recorder to catch up"
    )
    flushed = newest()
    os.kill(recorder, signal.SIGKILL)
    session.pass_time(0.3)
    assert newest() >= flushed
    assert (session.status.mode, session.status.fault) == ("policy", "")
