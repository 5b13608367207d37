import json
from pathlib import Path

import imageio_ffmpeg
import numpy as np
import pytest
from matplotlib.image import imread

from bcamp import kinematics
from bcamp.behaviors.files import SHIPPED
from bcamp.cli import main
from bcamp.motion import SHIPPED_LIBRARY, load_library
from bcamp_trajopt import preview

HANDSTAND = str(Path(__file__).parents[1] / "released/handstand_motion.yaml")


@pytest.fixture(autouse=True)
def scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_a_users_handstand_takes_the_place_of_the_shipped_one(capsys):
    assert main(["motions", "shipped", HANDSTAND, "--out", "mine.npz", "--json"]) == 0
    *shipped, up, hold, down = load_library(Path("mine.npz"))
    assert [clip.label for clip in shipped] == [
        clip.label for clip in load_library() if clip.label.behavior != "handstand"
    ]
    assert len(json.loads(capsys.readouterr().out)["clips"]) == len(shipped) + 3
    assert (hold.label.behavior, hold.label.cyclic) == ("handstand", True)
    assert (hold.contact == [1, 1, 0, 0]).all()
    assert kinematics.gravity(hold.qpos[:, 3:7])[:, 0].min() > 0.98
    assert np.abs(hold.qvel).max() < 0.01
    assert up.qpos[-1, 2:] == pytest.approx(hold.qpos[0, 2:], abs=0.05)
    assert down.qpos[0, 2:] == pytest.approx(hold.qpos[0, 2:], abs=0.05)


def test_nothing_is_written_without_out(capsys):
    before = SHIPPED_LIBRARY.read_bytes()
    assert main(["motions", "--only", "stand*"]) == 0
    assert "4 clips (4 new), not saved" in capsys.readouterr().err
    assert SHIPPED_LIBRARY.read_bytes() == before
    assert not list(Path().iterdir())


def test_a_failed_motion_leaves_the_old_library(capsys):
    Path("bad.yaml").write_text(Path(HANDSTAND).read_text().replace("0.49", "0.9"))
    Path("mine.npz").write_text("precious")
    assert main(["motions", "bad.yaml", "--only", "*hold", "--out", "mine.npz", "--force"]) == 2
    assert "handstand_hold is infeasible" in capsys.readouterr().err
    assert Path("mine.npz").read_text() == "precious"


def test_export_and_import_with_a_report(capsys):
    assert main(["motions", "shipped", "--only", "jump_h0.6", "--export-amp", "amp"]) == 0
    path = Path("amp/jump_h0.6.json")
    path.write_text(json.dumps(json.loads(path.read_text()) | {"FrameDuration": 0.01}))
    assert main(["motions", str(path), "--behavior", "Jump", "--out", "fast.npz"]) == 0
    assert "beyond the A1: FR_calf_joint: speed" in capsys.readouterr().out
    assert load_library(Path("fast.npz"))[0].label.command[3] == pytest.approx(0.6, abs=1e-3)
    assert main(["motions", str(path), "--export-amp", "amp", "--force"]) == 2
    assert "is one of the inputs" in capsys.readouterr().err


def test_a_library_is_replaced_only_if_nothing_is_lost(capsys):
    jumps, everything = ["motions", "shipped", "--only", "jump"], ["motions", "shipped"]
    assert main([*jumps, "--out", "mine.npz"]) == 0
    assert "--only left out 71 other clips" in capsys.readouterr().err
    assert main([*everything, "--out", "mine.npz"]) == 0
    assert main([*jumps, "--out", "mine.npz"]) == 2
    assert "--force" in capsys.readouterr().err
    assert main(["motions", "mine.npz", "--only", "jump*", "--out", "mine.npz", "--force"]) == 2
    assert len(load_library(Path("mine.npz"))) == 87
    assert main([*jumps, "--out", "mine.npz", "--force"]) == 0
    assert len(load_library(Path("mine.npz"))) == 16


def test_an_export_replaces_only_its_own_text():
    export, path = (
        ["motions", "shipped", "--only", "stand*", "--export-amp", "amp"],
        Path("amp/stand_h0.3.json"),
    )
    assert main(export) == main(export) == 0
    path.write_text("edited")
    assert main([*export, "--out", "stands.npz"]) == 2
    assert path.read_text() == "edited"
    assert not Path("stands.npz").exists()
    assert main([*export, "--force"]) == 0
    assert "Frames" in path.read_text()


def test_another_robot_gets_its_own_shipped_clips_and_its_library_implies_it(tall_folder, capsys):
    model = ["--model", str(tall_folder)]
    assert main(["motions", "shipped", *model, "--only", "stand_h0.3", "--out", "tall.npz"]) == 0
    assert (
        main(["motions", "tall.npz", str(SHIPPED / "handstand.yaml"), "--only", "*hold", "--out", "more.npz"])
        == 0
    )
    (hold,) = load_library(Path("more.npz"))
    assert load_library(Path("tall.npz"))[0].height.mean() == pytest.approx(0.345, abs=0.005)
    assert (hold.robot.name, hold.height.mean()) == ("tall", pytest.approx(0.49 * 1.15, abs=0.01))
    assert main(["motions", "tall.npz", "--model", "a1"]) == 2
    assert "for the robot tall" in capsys.readouterr().err


def test_how_a_clip_was_read_is_said(capsys):
    assert main(["motions", "shipped", "--only", "trot_x1", "--export-amp", "."]) == 0
    data = json.loads(Path("trot_x1.json").read_text())
    frames = np.array(data["Frames"])
    frames[:, 3:7] = np.roll(frames[:, 3:7], 1, axis=1)
    Path("trot_x1.json").write_text(json.dumps(data | {"Frames": frames.tolist()}))
    assert main(["motions", "trot_x1.json"]) == 0
    assert "read quaternions as wxyz" in capsys.readouterr().out
    assert main(["motions", "trot_x1.json", "--json"]) == 0
    assert "read quaternions as wxyz" in json.loads(capsys.readouterr().out)["clips"][0]["notes"]


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["missing.yaml"], "missing.yaml: No such file"),
        (["shiped"], "the word `shipped`"),
        ([HANDSTAND, HANDSTAND], "2 clips are named handstand_up"),
        (["--behavior", "walk."], "invalid behavior_name"),
        (["--leg-order", "FL,FR"], "name each of FR, FL, RR and RL once"),
        (["--only", "gallop"], "no clip's name"),
        (["--out", "motion.yaml"], "ends in .npz"),
    ],
)
def test_mistakes_give_one_line(capsys, words, message):
    assert main(["motions", *words]) == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert message in line


def test_preview(monkeypatch):
    monkeypatch.setattr(preview, "FPS", 4)
    command = ["motions", "shipped", "--only", "rear_up", "--preview", "pictures"]
    assert main(command) == 0
    _, first, *_, last = imageio_ffmpeg.read_frames("pictures/rear_up.mp4")
    assert (np.frombuffer(first, np.uint8) != np.frombuffer(last, np.uint8)).mean() > 0.02
    assert imread("pictures/rear_up.png").std() > 0.05

    preview.check_outputs(["rear_up"], Path("pictures"), force=False)
    Path("pictures/rear_up.mp4").write_text("a film of the real robot")
    assert main(command) == 2
    assert Path("pictures/rear_up.mp4").read_text() == "a film of the real robot"


def test_a_filmed_cycle_carries_on_from_stride_to_stride():
    (clip,) = (clip for clip in load_library() if clip.label.name == "trot_x1_yaw1.5")
    qpos = preview.playback(clip, np.linspace(0, 2, 201))
    assert np.linalg.norm(np.diff(qpos[:, :7], axis=0), axis=1).max() < 0.02
    assert 2 * np.arctan2(qpos[-1, 6], qpos[-1, 3]) == pytest.approx(3, abs=0.05)


def test_experiment(capsys):
    assert main(["experiment", "motions", "--json"]) == 0
    result = json.loads(capsys.readouterr().out)
    assert result["jump_h0.6"]["flight"] == pytest.approx(0.45)
    assert result["rear_up"]["peak_pitch"] == pytest.approx(1.4, abs=0.1)
    assert "| Highest trunk, m | 0.6 |" in Path("results/motions.md").read_text()
    assert imread("results/motions.png").std() > 0.05


def test_bench(capsys):
    assert main(["bench", "motions", "--no-library", "--repeats", "1", "--json"]) == 0
    rows = [row for row in json.loads(capsys.readouterr().out)["clips"] if row["solver"] == "bcamp"]
    assert [row["peak_height"] for row in rows] == pytest.approx([0.3, 0.5], abs=0.01)
