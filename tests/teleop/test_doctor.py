"""`bcamp doctor`, on SDL's virtual joystick and simulated robots."""

import contextlib
import json
import re
from types import SimpleNamespace

import pytest

from bcamp import robots
from bcamp.cli import main
from bcamp.commands import doctor
from bcamp.gamepad import Gamepad, sdl2
from bcamp.sim.server import Server
from bcamp.sim.simulated_robot import SimulatedRobot
from bcamp.simulated.client import Faults
from bcamp.wire import go1_sdk
from bcamp.wire.transport import Link, bind, connect


@pytest.fixture(autouse=True)
def only_virtual_pads(monkeypatch):
    monkeypatch.setenv("SDL_GAMECONTROLLER_IGNORE_DEVICES_EXCEPT", "0x0000/0x0000")
    monkeypatch.setattr(doctor, "_ros", lambda: "not tried")


@pytest.fixture
def gamepad():
    gamepad = Gamepad()
    yield gamepad
    gamepad.close()


def plug_in():
    index = sdl2.SDL_JoystickAttachVirtual(sdl2.SDL_JOYSTICK_TYPE_GAMECONTROLLER, 6, 15, 0)
    return index, sdl2.SDL_JoystickOpen(index)


@pytest.fixture
def server(request, monkeypatch):
    """It advances whenever the doctor waits."""
    server = Server(SimulatedRobot(robots.load(getattr(request, "param", "a1"))), 0)
    clock = SimpleNamespace(monotonic=lambda: server.sim.engine.time, sleep=lambda _: server.step())
    monkeypatch.setattr(doctor, "time", clock)
    monkeypatch.setattr(doctor, "PROBE_COMMANDS", 101)
    with contextlib.closing(server):
        yield server


@pytest.fixture
def check(capsys):
    def run(*words):
        status = main(["doctor", "--json", *map(str, words)])
        results = json.loads(capsys.readouterr().out)
        return status, {name: "{result}: {detail}".format(**entry) for name, entry in results.items()}

    return run


def test_a_sound_install_passes_without_a_pad_or_a_robot(check):
    status, results = check()
    assert status == 0 and "walk, jump, biped" in results["policy"]
    assert results["gamepad"].startswith("absent") and results["link"].startswith("absent")


def test_a_bad_policy_and_a_drifting_stick_fail(check, gamepad):
    _, joystick = plug_in()
    gamepad.read()
    sdl2.SDL_JoystickSetVirtualAxis(joystick, 0, 16384)
    status, results = check("--policy", __file__)
    assert status == 1 and "not an ONNX file" in results["policy"] and "50% off centre" in results["gamepad"]


@pytest.mark.parametrize(
    ("server", "words"), [("a1", []), ("go1", []), ("go1", ["--sdk"])], indirect=["server"]
)
def test_the_link_is_tried_without_moving_the_robot(check, server, words):
    if words:
        pytest.importorskip(go1_sdk.MODULE)
    for _ in range(400):  # it settles on its belly
        server.step()
    before, model = server.sim.truth(), server.sim.robot.name
    link = check("--model", model, "--address", "127.0.0.1", "--port", server.port, *words)[1]["link"]
    assert re.match(r"ok.*foot forces FR \d+, FL -2, RR -?\d+, RL -?\d+", link)
    assert "101 states in 200 ms, or 200 ms by its own clock" in link
    assert ("battery 90%" in link) == (model == "go1")
    after = server.sim.truth()
    assert after.commands > 0 and after.damping and after.damping_since == before.damping_since
    assert after.position == pytest.approx(before.position, abs=0.01)


@pytest.mark.parametrize("server", ["go1"], indirect=True)
def test_another_model_or_a_low_battery_fails(check, server):
    where = "--address", "127.0.0.1", "--port", server.port
    assert re.match("failed.*does not answer.*model is a1", check(*where)[1]["link"])
    server.sim.faults = Faults(battery=5)
    assert re.match("failed.*battery is low", check("--model", "go1", *where)[1]["link"])


def test_the_wrong_kind_of_link_is_explained(check):
    assert "give --interface" in check("--model", "go2", "--address", "127.0.0.1")[1]["link"]
    assert "a1 is reached by --address" in check("--interface", "lo")[1]["link"]


def test_a_robot_that_has_a_controller_is_sent_nothing(check, server):
    with connect(Link("127.0.0.1", server.port)):
        assert "stop it first" in check("--address", "127.0.0.1", "--port", server.port)[1]["link"]
    assert server.sim.truth().commands == 0


def test_a_robot_that_may_be_standing_is_sent_nothing(check):
    with bind("127.0.0.2", 0) as robot:
        assert "--resting" in check("--address", "127.0.0.2", "--port", robot.getsockname()[1])[1]["link"]
        with pytest.raises(BlockingIOError):
            robot.recv(1)


def test_a_silent_robot_fails(check):
    with bind("127.0.0.1", 0) as robot:
        status, results = check("--address", "127.0.0.1", "--port", robot.getsockname()[1])
    assert status == 1 and "does not answer" in results["link"]
