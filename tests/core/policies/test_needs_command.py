"""`bcamp needs`: what it measures, and what it leaves alone."""

import json
import shutil
from pathlib import Path

import pytest

from bcamp.behaviors import Needs
from bcamp.cli import main
from bcamp.evaluation import needs
from bcamp.evaluation.metadata import with_needs
from bcamp.policy import Policy

RELEASED_POLICY = Path(__file__).parents[2] / "released" / "a1.onnx"


def test_a_jumps_needs_are_measured_past_those_in_its_file_and_written_there(tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(needs, "CURVE_POINTS", 2)
    monkeypatch.setattr(needs, "TORQUE_STEPS", 10)
    monkeypatch.setattr(needs, "SLOPES_DEGREES", [8])
    monkeypatch.setattr(needs, "HEADINGS", [0.0])
    path, link = tmp_path / "mine.onnx", tmp_path / "link.onnx"
    path.write_bytes(with_needs(Policy(RELEASED_POLICY), {"jump": Needs(slope=0, power=1e9, speed=0.7)}))
    path.chmod(0o640)
    link.symlink_to(path)
    before = Policy(path).info

    assert main(["needs", str(link), "--behavior", "Jump", "--json"]) == 0
    after = Policy(path)
    found = after.behavior("jump").needs
    assert Needs(**json.loads(capsys.readouterr().out)["jump"]) == found
    assert (found.slope, found.speed, found.power) == (0.14, 0.7, 0) and 20 < found.torque < 31
    (low, least_w), (high, most_w) = found.power_by_height
    assert (low, high) == (0.45, 0.7) and 600 < least_w < 1000 and 2000 < most_w < 2600
    assert [each for each in after.info.behaviors if each.name != "jump"] == [
        each for each in before.behaviors if each.name != "jump"
    ]
    assert link.is_symlink() and path.stat().st_mode & 0o777 == 0o640


def test_new_needs_change_no_other_byte_of_the_model():
    onnx = pytest.importorskip("onnx")
    policy = Policy()
    changed = with_needs(policy, {policy.home.name: Needs(torque=7)})
    model, (entry,) = onnx.load(policy.path), onnx.load_from_string(changed).metadata_props
    fields = json.loads(model.metadata_props[0].value)
    fields["behaviors"][0]["needs"] = Needs(torque=7).model_dump(mode="json")
    assert json.loads(entry.value) == fields
    model.metadata_props[0].value = entry.value
    assert model.SerializeToString() == changed


def test_what_a_policy_cannot_perform_keeps_its_needs(make_policy, capsys):
    path = make_policy()
    data = path.read_bytes()
    assert main(["needs", str(path), "--behavior", "walk,biped", "recover"]) == 1
    said = capsys.readouterr().err
    assert all(f"cannot perform {name} (" in said for name in ("walk", "biped", "recover"))
    assert path.read_bytes() == data


def test_a_dry_run_writes_nothing_and_a_wrong_name_is_told(tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(needs, "CURVE_POINTS", 1)
    path = shutil.copy(RELEASED_POLICY, tmp_path)
    assert main(["needs", path, "--behavior", "walk", "--dry-run"]) == 0
    assert capsys.readouterr().out.startswith("walk:\n  power_by_speed:")
    assert main(["needs", path, "--behavior", "wlak"]) == 2
    assert "'walk'" in capsys.readouterr().err
    assert Path(path).read_bytes() == RELEASED_POLICY.read_bytes()
