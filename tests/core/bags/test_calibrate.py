import json

import numpy as np
import pytest
from pytest import approx

from bcamp import robots
from bcamp.bags.reader import read_bag
from bcamp.calibration import clips, fit
from bcamp.cli import main
from bcamp.schema import read_yaml, validate
from bcamp.sim import Conditions

OFFSETS = (0.04, -0.03, 0.02, -0.02, 0.04, -0.04, 0.03, 0.0, 0.04, -0.04, -0.03, -0.02)
HIDDEN = Conditions(
    delay=0.014,
    motor_strength=0.85,
    joint_friction=0.45,
    joint_offsets=OFFSETS,
    payload=1.5,
    tilt_bias=(0.02, -0.02),
)


@pytest.fixture(scope="module")
def walk(synthetic, driver):
    """Twelve seconds of what a real A1 could have recorded."""
    moves = [(0.5, 0, 0), (0.8, 0, 0.5), (-0.5, 0, 0), (0, 0.4, 0), (0, -0.4, 0), (0.3, 0, -1)]
    orders = [synthetic.Order(2, "walk", move, (0.23, 0.32)[i % 2]) for i, move in enumerate(moves)]
    return [
        message for message in synthetic.drive(driver, orders, HIDDEN)[0] if message.topic != "ground_truth"
    ]


def test_hidden_values_are_recovered(synthetic, walk, tmp_path, capsys, monkeypatch):
    monkeypatch.setattr(clips, "MOST", 24)  # for time; more only makes it better
    out = tmp_path / "robot.yaml"
    assert (
        main(["calibrate", str(synthetic.write(tmp_path, walk)), "--payload=1.5", f"--out={out}", "--json"])
        == 0
    )
    found = validate(Conditions, read_yaml(out), out)
    assert found.delay == approx(HIDDEN.delay, abs=0.001)
    assert found.motor_strength == approx(HIDDEN.motor_strength, abs=0.02)
    assert found.joint_friction == approx(HIDDEN.joint_friction, abs=0.06)
    assert np.sqrt(np.mean(np.subtract(found.joint_offsets, OFFSETS) ** 2)) < 0.01  # they are 0.032 RMS
    assert found.tilt_bias == approx(HIDDEN.tilt_bias, abs=0.01)
    assert (found.model, found.payload) == ("a1", 1.5)
    result = json.loads(capsys.readouterr().out)
    assert result["rms_after"] < result["rms_before"] / 3


def test_a_bag_that_no_a1_explains_writes_nothing(synthetic, walk, tmp_path, capsys, monkeypatch):
    monkeypatch.setattr(clips, "MOST", 6)
    monkeypatch.setattr(fit, "ROUNDS", 1)
    swapped = [
        m._replace(fields=m.fields | {"positions": np.roll(m.fields["positions"], 3)})
        if "kp" in m.fields
        else m
        for m in walk
    ]
    assert main(["calibrate", str(synthetic.write(tmp_path, swapped)), f"--out={tmp_path}/robot.yaml"]) == 2
    assert "no A1 on a level floor explains this bag" in capsys.readouterr().err
    assert not (tmp_path / "robot.yaml").exists()


@pytest.mark.parametrize(
    ("words", "cause"),
    [([], "0.0 s of walking"), (["--payload=-1"], "--payload: payload"), (["--out=mine.yaml"], "exists")],
)
def test_mistakes_are_named(synthetic, scripted, tmp_path, capsys, monkeypatch, words, cause):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "mine.yaml").write_text("payload: 2")
    assert main(["calibrate", str(synthetic.write(tmp_path, scripted)), *words]) == 2
    assert cause in capsys.readouterr().err
    assert (tmp_path / "mine.yaml").read_text() == "payload: 2"


def test_force_replaces_no_input(synthetic, scripted, tmp_path, capsys):
    bag, known = synthetic.write(tmp_path, scripted), tmp_path / "known.yaml"
    known.write_text("friction: 0.6")
    for out in (known, bag / "metadata.yaml"):
        assert main(["calibrate", str(bag), f"--robot={known}", f"--out={out}", "--force"]) == 2
        assert "one of the inputs" in capsys.readouterr().err


def test_setting_the_clock_changes_no_clip(synthetic, walk, tmp_path):
    def cut(messages):
        return clips.cut(robots.load(), read_bag(synthetic.write(tmp_path, messages)).robots[""])

    stepped = [message._replace(time=message.time - 4 * (message.time > 6.01)) for message in walk]
    for found, expected in zip(cut(stepped), cut(walk), strict=True):
        assert found.sent_at == approx(expected.sent_at, abs=1e-5)
        assert found.sensed["joint_pos"] == approx(expected.sensed["joint_pos"])
