import hashlib
import shutil
from pathlib import Path

import numpy as np
import pytest

from bcamp import robots
from bcamp.errors import UserError
from bcamp.policy import Policy
from bcamp.runtime.policy_info import SHIPPED_POLICY

onnx = pytest.importorskip("onnx")
STAND_POSE = robots.load().stand_pose
RELEASED = Path(__file__).parents[2] / "released"


def step(policy, behavior=0, joints=STAND_POSE):
    return policy.step([1, 0, 0, 0], [0, 0, 0], [0, 0, 9.81], joints, np.zeros(12), [0, 0, 0, 0.3], behavior)


def test_the_state_starts_at_zero_and_is_carried_until_a_reset(make_policy):
    policy = Policy(make_policy())
    estimates = [step(policy, 1)[1] for _ in range(3)]
    assert [estimate[0] for estimate in estimates] == [1, 2, 3]
    policy.reset()
    assert step(policy, 1)[1][0] == 1
    assert policy.sha256 == hashlib.sha256(policy.path.read_bytes()).hexdigest()


def test_a_non_finite_reading_does_not_poison_the_state(make_policy):
    policy = Policy(make_policy())
    assert np.isnan(step(policy, 1, np.full(12, np.inf))[0]).all()
    assert step(policy, 1)[1][0] == 1


def test_joints_are_matched_by_name(make_policy):
    names = robots.JOINT_NAMES[3:] + robots.JOINT_NAMES[:3]
    policy = Policy(make_policy(joint_names=names, pose=np.arange(12.0), kp=list(range(12))))
    target, estimate = step(policy, joints=np.arange(12.0))
    assert target.tolist() == policy.kp.tolist() == [9, 10, 11, *range(9)]
    assert estimate[1:].tolist() == [3, 4, 5]


def test_behaviors_and_their_ranges(make_policy):
    policy = Policy(make_policy())
    assert policy.behavior("biped") is policy.behavior(2)
    assert policy.clamp([9, -9, 0.5, np.nan], "walk").tolist() == [3, -1, 0.5, 0.3]
    assert not policy.has(16)
    with pytest.raises(UserError, match="did you mean 'jump'"):
        policy.behavior("jmup")


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"format": 3, "novelty": 1}, "needs a newer bcamp"),
        ({"format": "one"}, "metadata is damaged"),
        ({"joint_names": ["hip"] * 12}, "another robot"),
        ({"control_dt": 0}, "control_dt"),
        ({"behaviors": ("walk", "walk")}, "share a name"),
        ({"check": {"inputs": {}, "outputs": {}}}, "self-check"),
    ],
)
def test_bad_metadata_is_named(make_policy, changes, message):
    with pytest.raises(UserError, match=message):
        Policy(make_policy(**changes))


def change_a_weight(model):
    tensor = max(model.graph.initializer, key=lambda each: len(each.raw_data))
    tensor.raw_data = (onnx.numpy_helper.to_array(tensor) + np.float32(0.01)).tobytes()


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (change_a_weight, "fails its self-check"),
        (lambda model: model.ClearField("metadata_props"), "import-policy"),
        (lambda model: model.graph.output.pop(), "missing or unknown: estimate"),
        (lambda model: setattr(model, "ir_version", 99), "newer onnxruntime"),
        (lambda model: setattr(model.opset_import[0], "version", 99), "newer onnxruntime"),
    ],
)
def test_a_bad_graph_is_named(make_policy, damage, message, capfd):
    path = make_policy()
    model = onnx.load(path)
    damage(model)
    onnx.save(model, path)
    with pytest.raises(UserError, match=message):
        Policy(path)
    assert capfd.readouterr() == ("", "")


def test_a_file_cut_anywhere_is_refused(make_policy):
    path = make_policy()
    data = path.read_bytes()
    for length in range(0, len(data), 37):
        path.write_bytes(data[:length])
        with pytest.raises(UserError, match=r"truncated|not a bcamp policy"):
            Policy(path)


def test_a_policy_is_refused_on_another_robot(tall_robot, tmp_path):
    with pytest.raises(UserError, match="made for the robot a1, not for tall"):
        Policy(SHIPPED_POLICY, robots.load(tall_robot))
    with pytest.raises(UserError, match="another robot named a1"):
        Policy(robot=robots.load(shutil.copytree(tall_robot, tmp_path / "a1")))


def test_a_checkpoint_is_not_called_truncated():
    with pytest.raises(UserError, match="a checkpoint or an actor's weights"):
        Policy(RELEASED / "a1.pt")


def test_a_released_policy_is_an_a1s_and_its_behaviors_get_their_kinds():
    policy = Policy(RELEASED / "handstand.onnx")
    assert policy.robot == robots.load()
    assert [each.kind for each in policy.info.behaviors] == ["gait", "move", "hold", "recover", "hold"]
    assert policy.behavior("handstand").hold.pitch == 1.4


@pytest.mark.parametrize("source", ["graph", "released state", "timetable"])
def test_progress_is_known_for_every_file(source, make_policy):
    paths = {"graph": SHIPPED_POLICY, "released state": RELEASED / "a1.onnx", "timetable": make_policy()}
    policy, seen = Policy(paths[source]), []
    for behavior in [1] + [2] * 72 + [0] * 30:
        step(policy, behavior)
        seen.append((policy.progress.behavior.name, policy.progress.value))
    names, values = zip(*seen, strict=True)
    assert list(names) == ["jump"] * 33 + ["biped"] * 69 + ["walk"]
    way = np.arange(1, 31) / 30
    assert values[:-1] == pytest.approx([*np.arange(1, 34) / 33, *way, *[1] * 10, *1 + way[:-1]], abs=1e-6)
