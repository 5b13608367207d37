"""Rows of the fault table with real processes, signals, UDP and DDS.

The simulated rows hold the deadlines.
"""

import contextlib
import json
import os
import signal
import socket
import subprocess
import sys
import threading
import time
from importlib.util import find_spec
from pathlib import Path
from unittest.mock import Mock

import pytest

from bcamp import robots
from bcamp.cli import main
from bcamp.commands.doctor import probe
from bcamp.errors import UserError
from bcamp.motor_loop import watchdog
from bcamp.motor_loop.channel import Channel
from bcamp.motor_loop.motors import Motors
from bcamp.policy import Policy
from bcamp.simulated.client import HOST, SimClient
from bcamp.wire.protocols import protocol_of
from bcamp.wire.transport import DdsLink, Link, Spare, bind

SIM = [sys.executable, "-m", "bcamp", "sim", "--headless", "--lockstep", "--port"]


def eventually(condition, seconds=30):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def alive(pid):
    with contextlib.suppress(OSError):
        return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2][0] != "Z"
    return False


class Stack:
    def __init__(self, policy):
        self.policy, self.driver, self.told, self.modes = policy, None, {}, []
        self.sim = subprocess.Popen([*SIM, "0", f"--policy={policy.path}"], stdout=subprocess.PIPE, text=True)
        self.port = int(self.sim.stdout.readline().rpartition(":")[2])
        self.robot = SimClient(self.port, timeout_s=30)

    def drive(self, behavior="walk", **sdk):
        if not self.policy.has(behavior):
            pytest.skip(f"{self.policy.path.name} has no behavior {behavior}")
        script = Path(__file__).with_name("driver.py")
        speaks_dds = protocol_of(self.policy.robot).link_type is DdsLink
        link = DdsLink.on("lo") if speaks_dds else Link(HOST, self.port, **sdk)
        command = [sys.executable, script, json.dumps(vars(link)), self.policy.path, behavior]
        self.driver = subprocess.Popen(command, stdout=subprocess.PIPE, text=True, start_new_session=True)
        self.listener = threading.Thread(target=self._listen)
        self.listener.start()
        number = self.policy.behavior(behavior).id
        eventually(lambda: (self.told.get("mode"), self.told.get("behavior")) == ("POLICY", number))
        assert not self.robot.truth().damping

    def _listen(self):
        with self.driver.stdout as lines:
            for line in lines:
                self.told |= json.loads(line)
                self.modes.append(self.told.get("mode"))

    def damped(self):
        eventually(lambda: self.robot.truth().damping)

    def close(self):
        self.robot.close()
        self.sim.kill()
        self.sim.communicate()
        if self.driver:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(self.driver.pid, signal.SIGKILL)
            self.driver.wait()
            self.listener.join()
            eventually(lambda: not alive(self.told["watchdog"]))


@pytest.fixture
def model():
    return None


@pytest.fixture
def stack(policy, model):
    """A test that has a parameter `model` gets that robot's. `make test-dds` runs those of the Go2."""
    if model == "go2" and not os.environ.get("BCAMP_ISOLATED"):
        pytest.skip("DDS needs a network namespace with loopback alone; run: make test-dds")
    with contextlib.closing(Stack(Policy(robot=robots.load(model)) if model else policy)) as stack:
        yield stack


LIBRARY = os.environ.get("BCAMP_SDK_LIBRARY")
NO_LIBRARY = pytest.mark.skipif(not LIBRARY, reason="BCAMP_SDK_LIBRARY names no Unitree library")
NO_PACKAGE = pytest.mark.skipif(
    not find_spec("unitree_legged_sdk"), reason="unitree-legged-sdk is not installed"
)


@pytest.mark.parametrize(
    ("model", "sdk"),
    [
        pytest.param(None, {}, id="udp"),
        pytest.param(None, {"sdk_library": LIBRARY}, id="sdk", marks=NO_LIBRARY),
        pytest.param("go1", {"sdk": True}, id="go1's sdk", marks=NO_PACKAGE),
        pytest.param("go2", {}, id="go2"),
    ],
)
def test_the_motor_loop_is_killed(stack, sdk):
    stack.drive("walk", **sdk)
    os.kill(stack.told["loop"], signal.SIGKILL)
    stack.damped()
    eventually(lambda: "motor loop died" in stack.told["fault"] and not alive(stack.told["watchdog"]))


@pytest.mark.parametrize(("beats", "commanding"), [(b"", False), (b"-+", True), (b"+-", False)])
def test_the_watchdog_leaves_alone_a_robot_whose_motors_are_not_ours(beats, commanding):
    loop, line = socket.socketpair()
    with loop, line:
        loop.send(beats)
        loop.shutdown(socket.SHUT_WR)
        assert watchdog._guard(Mock(Spare), line, 0.0) == commanding


@pytest.mark.parametrize("model", [None, "go2"])
def test_the_whole_group_is_frozen_and_thawed(stack):
    stack.drive()
    os.killpg(stack.driver.pid, signal.SIGSTOP)
    stack.damped()
    os.killpg(stack.driver.pid, signal.SIGCONT)
    eventually(lambda: "motor loop stalled" in stack.told["fault"])
    # A freeze can fall between making a packet and sending it, so only the fault matrix can pin each packet.
    assert stack.told["mode"] == "DAMPING"
    stack.damped()


def test_a_frozen_bridge_does_not_stall_the_motor_loop(stack):
    stack.drive()
    stack.driver.send_signal(signal.SIGSTOP)
    stack.damped()
    stack.driver.send_signal(signal.SIGCONT)
    eventually(lambda: stack.told["fault"] == "the policy node stopped answering")
    stack.driver.kill()
    eventually(lambda: not alive(stack.told["loop"]) and not alive(stack.told["watchdog"]))


def test_the_simulation_waits_for_a_process_that_is_held_up(stack):
    stack.drive()
    for pid in (stack.driver.pid, stack.told["loop"], stack.sim.pid):
        os.kill(pid, signal.SIGSTOP)
        time.sleep(0.5)
        os.kill(pid, signal.SIGCONT)
        resumed = stack.robot.truth().time
        eventually(lambda resumed=resumed: stack.robot.truth().time > resumed + 0.3)
    assert (stack.told["mode"], stack.told["last_fault"]) == ("POLICY", "")


def test_the_link_is_cut(stack):
    stack.drive()
    stack.robot.inject(link_cut=True)
    eventually(lambda: "no state" in stack.told["fault"])
    assert not stack.robot.truth().damping
    stack.robot.inject(link_cut=False)
    stack.damped()


def test_the_watchdog_is_killed(stack):
    stack.drive()
    os.kill(stack.told["watchdog"], signal.SIGKILL)
    eventually(lambda: stack.told["mode"] == "DAMPING")
    assert "watchdog" in stack.told["fault"] and "LYING_DOWN" in stack.modes


@pytest.mark.parametrize(
    ("number", "behavior", "model"),
    [
        (signal.SIGINT, "biped", None),
        (signal.SIGTERM, "jump", None),
        (signal.SIGHUP, "walk", None),
        (signal.SIGTSTP, "walk", "go2"),
    ],
)
def test_a_signal_to_every_process_comes_down_and_lies_down(stack, number, behavior, model):
    stack.drive(behavior)
    eventually(lambda: stack.robot.truth().position[2] > (0.2 if behavior == "walk" else 0.42))
    stack.sim.send_signal(number)
    os.killpg(stack.driver.pid, number)
    eventually(lambda: stack.told["mode"] != "POLICY")
    truth = stack.robot.truth()
    assert stack.told["mode"] == "LYING_DOWN" and truth.tilt < 0.3
    assert (stack.driver.wait(30), stack.sim.wait(30)) == (0, 0)
    stack.listener.join()
    assert (stack.told["mode"], stack.told["last_fault"]) == ("PASSIVE", "")
    assert stack.told["farewell"].endswith("has the motors again") == (model == "go2")
    assert not alive(stack.told["loop"]) and not alive(stack.told["watchdog"])


def test_a_message_of_any_size_reaches_the_motor_loop_in_its_turn():
    bridge, loop = map(Channel, socket.socketpair(type=socket.SOCK_SEQPACKET))
    messages = ["first", "a policy with long paths" * 100_000, "last"]
    for message in messages:
        bridge.send(message)
    bridge.close()
    assert loop.receive() == messages and loop.closed
    loop.close()


def test_only_a_robot_on_this_computer_can_be_called_simulated(policy, monkeypatch):
    monkeypatch.setattr("subprocess.Popen", None)  # nothing may start
    with pytest.raises(UserError, match="cannot be a simulated robot"):
        Motors(policy.robot, Link("elsewhere", 9), simulated=True)


def test_a_bad_robot_file_is_one_line(tmp_path, capsys, monkeypatch):
    monkeypatch.setattr("signal.signal", lambda *_: None)
    (path := tmp_path / "a1.yaml").write_text("payloud: 2\n")
    assert main(["sim", "--port", "0", "--robot", str(path)]) == 2
    assert "did you mean 'payload'" in capsys.readouterr().err


def test_a_port_in_use_disturbs_nobody(stack):
    second = subprocess.run([*SIM, str(stack.port)], capture_output=True, text=True)
    assert second.returncode == 2 and second.stderr.count("\n") == 1 and "in use" in second.stderr
    with bind(HOST, 0) as taken, pytest.raises(UserError, match="in use"):
        Motors(stack.policy.robot, Link(HOST, stack.port, taken.getsockname()[1]))
    assert stack.robot.truth().commands == 0
    eventually(lambda: probe(stack.policy.robot, Link(HOST, stack.port)))
    assert stack.robot.truth().trunk_contact
