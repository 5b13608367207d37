from pathlib import Path

import numpy as np
import pytest

from bcamp import keys, robots
from bcamp.cli import main
from bcamp.evaluation.trace import States
from bcamp.metrics import jumps
from bcamp.playing import script as scripts
from bcamp.playing.controls import Controls
from bcamp.playing.player import Player
from bcamp.policy import Policy
from bcamp.safety.messages import Mode
from bcamp.sim import MujocoEngine, scenes

ffmpeg = pytest.importorskip("imageio_ffmpeg")
is_our_film = pytest.importorskip("bcamp.playing.film").is_our_film
ONE_FRAME = "--fps", 0.1


@pytest.fixture
def play(tmp_path, monkeypatch):
    for name in "DISPLAY", "WAYLAND_DISPLAY":
        monkeypatch.delenv(name, raising=False)

    def play(script, *words):
        (tmp_path / "script.yaml").write_text(script)
        return main(["play", "--script", str(tmp_path / "script.yaml"), *map(str, words)])

    return play


@pytest.mark.parametrize(("name", "count"), [("a.mp4", 3), ("a.gif", 3), ("a.png", 1)])
def test_a_script_becomes_pictures_of_the_robot(play, tmp_path, name, count):
    assert play("steps: [{behavior: jump, seconds: 0.9}]", "-o", tmp_path / name, "--fps", 3) == 0
    header, *frames = ffmpeg.read_frames(str(tmp_path / name))
    assert len(set(frames)) == count and is_our_film(tmp_path / name)
    brightness = np.frombuffer(frames[0], np.uint8).reshape(-1, 3).max(1)
    assert ((brightness > 5) & (brightness < 35)).sum() > 100, (
        header
    )  # its black calves, with or without the maker's meshes


@pytest.mark.parametrize(
    ("script", "output", "message"),
    [
        ("steps: [{behavior: jmp, seconds: 1}]", "a.gif", "did you mean 'jump'"),
        ("steps: [{seconds: 1, foward: 1}]", "a.gif", "did you mean 'forward'"),
        ("steps: [{seconds: 500}, {seconds: 500}]", "a.gif", "limit"),
        ("steps: [{seconds: 1}]", "a.avi", ".mp4"),
    ],
)
def test_mistakes_are_named(play, tmp_path, capsys, script, output, message):
    assert play(script, "-o", tmp_path / output) == 2
    assert message in capsys.readouterr().err
    assert not (tmp_path / output).exists()


def test_only_its_own_film_is_replaced_unasked(play, tmp_path, capsys):
    photo, script = tmp_path / "photo.png", "steps: [{seconds: 0.1}]"
    photo.write_bytes(b"someone's picture")
    assert play(script, "-o", photo, *ONE_FRAME) == 2
    assert "--force" in capsys.readouterr().err and photo.read_bytes() == b"someone's picture"
    assert play(script, "-o", photo, *ONE_FRAME, "--force") == play(script, "-o", photo, *ONE_FRAME) == 0


@pytest.mark.parametrize("options", [[], ["--no-supervisor"]])
def test_a_fall_is_told_once_and_getting_up_is_none(play, tmp_path, capsys, options):
    script = (
        "steps: [{seconds: 0.5}, {behavior: recover, seconds: 3, flip: true}, {seconds: 1, forward: 0.5}]"
    )
    assert play(script, "-o", tmp_path / "a.png", *ONE_FRAME, *options) == 0
    assert len(capsys.readouterr().out.splitlines()) == 1
    assert (
        play(
            "steps: [{seconds: 0.5}, {seconds: 1, flip: true}]",
            "-o",
            tmp_path / "a.png",
            *ONE_FRAME,
            *options,
        )
        == 0
    )
    told = capsys.readouterr().out
    assert "At 0.5 s the robot fell: tipped over." in told and told.count("fell") == 1
    assert ("the supervisor stopped it" in told) == (not options)


def test_another_robot_is_shown(play, make_policy, tall_robot, tmp_path, capsys):
    files = robots.RobotFiles.of(robots.load(tall_robot)).model_dump(mode="json")
    policy = make_policy(behaviors=["walk"], format=2, robot="tall", robot_files=files)
    assert (
        play("steps: [{seconds: 1}]", policy, "-o", tmp_path / "a.png", *ONE_FRAME, "--terrain", "ledge") == 0
    )
    assert "fell" not in capsys.readouterr().out


def test_the_tour_of_the_course_jumps_onto_the_platform_and_crosses_the_stairs():
    course, policy = scenes.load("course"), Policy()
    player = Player(policy, MujocoEngine(terrain=course))
    played = list(scripts.play(scripts.tour(policy, course), player))
    states = States(np.array([frames[-1] for frames, _ in played]), policy.robot)
    assert player.events == [] and states.x[-1] > course.goal[0]
    assert states.height[(states.x > 8.5) & (states.x < 9)].min() > 0.45
    assert {"walk", "jump", "biped", "backflip"} <= {caption.split()[0] for _, caption in played}


def test_a_step_that_does_not_get_there_is_told(play, tmp_path, capsys):
    assert play("steps: [{seconds: 0.2, until_x: 3}]", "-o", tmp_path / "a.png", *ONE_FRAME) == 0
    assert "had not got to x = 3 m" in capsys.readouterr().out


class Desk:
    def __init__(self, policy=None):
        self.player = Player(Policy(policy), MujocoEngine())
        self.controls = Controls(self.player)

    def type(self, text, then_wait_s):
        """The state after each control step."""
        for character in text:
            self.controls.act(keys.KEYS[character])
        frames = []
        for _ in range(round(then_wait_s / 0.03)):
            self.controls.advance()
            frames.append(self.player.engine.frame.copy())
        return States(np.array(frames), self.player.engine.robot)


def test_keys_steer_within_the_range_and_a_tap_gives_one_jump():
    desk = Desk()
    desk.type("s" * 20 + "e", 0.03)
    assert desk.player.loop.pilot.command[:3] == [-1.5, 0, -0.25]
    states = desk.type("xww2", 3)
    assert len(jumps(0.03 * np.arange(100), states.height, states.airborne)) == 1
    assert desk.controls.doing.startswith("walk  0.5 m/s")
    assert desk.type("3", 2).height[-1] > 0.45


def test_one_key_selects_a_skill_and_another_starts_it():
    desk = Desk(Path(__file__).parents[2] / "released/handstand.onnx")
    desk.type("4", 0.03)
    assert desk.controls.doing.startswith("walk") and desk.controls.doing.endswith("u starts handstand")
    desk.type("xu", 0.03)
    assert desk.controls.doing == "walk  0.30 m"
    desk.type("cu", 0.03)
    assert desk.controls.doing.startswith("handstand")


def test_a_script_makes_a_move_as_often_as_it_says_and_tells_of_one_that_never_began():
    player = Player(Policy(), MujocoEngine())
    steps = [{"behavior": "jump", "seconds": 1.5, "count": 1}, {"behavior": "jump", "seconds": 0.1}]
    script = scripts.Script(steps=[*steps, {"behavior": "biped", "seconds": 0.1}])
    under_way = [player.policy.progress.behavior.name for _ in scripts.play(script, player)]
    assert set(under_way[40:50]) == {"walk"} and under_way[0] == under_way[-1] == "jump"
    assert player.events == ["At 1.7 s biped had still not begun: the step's time was up."]


def test_the_keys_stop_and_start_it_as_they_do_a_robot():
    desk = Desk()
    assert desk.type(" ", 2).height[-1] < 0.2 and desk.player.loop.mode is Mode.DAMPING
    desk.type("u", 0.1)
    assert "clear the fault first" in desk.controls.notice
    desk.type("cu", 5)
    assert desk.player.loop.mode is Mode.POLICY
    desk.type("o", 2)
    assert desk.type("g", 4).level[-1] and desk.player.loop.mode is Mode.POLICY
    desk.type("\b", 0.03)
    assert desk.player.engine.time < 0.1
