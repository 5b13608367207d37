"""A bag's robot decides the figures of its report, its replay and its calibration."""

import pytest

from bcamp import robots
from bcamp.calibration import clips
from bcamp.commands import calibrate
from bcamp.viewer.bag_tracks import read_tracks


@pytest.mark.parametrize("name", ["go1", "go2"])
def test_a_bag_is_read_as_its_own_robots(name, scripted, bag, run_of, monkeypatch):
    robot, path = robots.load(name), bag(scripted, edit=lambda message: {"robot": name})
    run = run_of(path)
    assert run["robot"] == name
    assert run["values"]["cost_of_transport"] == pytest.approx(50 / (robot.mass * 9.81), rel=1e-3)
    assert [motor["torque_limit"] for motor in run["motors"]] == pytest.approx(robot.torque_limit)
    (track,), _ = read_tracks(path)
    assert track.robot is robot
    monkeypatch.setattr(clips, "cut", lambda *_: [])
    assert calibrate._read_clips(path, None) == (robot, [])
