"""A simulated robot with all its nodes and a scripted gamepad, for the demo, the benchmark and the tests.

It takes a ROS domain and a namespace of its own, so it cannot reach a live robot's nodes on this computer.
"""

import contextlib
import os
import re
import secrets
import shutil
import signal
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import rclpy
from rclpy.executors import SingleThreadedExecutor
from rclpy.signals import SignalHandlerOptions

from bcamp import robots
from bcamp.behaviors import Behavior
from bcamp.errors import UserError
from bcamp.keys import Shortcuts
from bcamp.ros import discovery
from bcamp.ros.node import LATCHED, NEWEST
from bcamp_msgs import msg
from bcamp_policy.arguments import read_arguments
from bcamp_policy.processes import open_policy
from bcamp_policy.runner import EXIT_S, stop_with_parent
from bcamp_policy.scripted_gamepad import BUTTONS, ScriptedGamepad

# These only end a wait that would never end, so they leave room for a very busy computer.
START_TIMEOUT_S = 180.0
TIMEOUT_S = 90.0
POLL_S = 0.01
LOG_TAIL = 600  # characters of the log that an error quotes

PRIVATE_DOMAINS = range(40, 101)  # people count up from 0, and above 101 the ports are the kernel's to give
MARKER = "BCAMP_SESSION"  # a variable in the environment of each process of a session
DEAD_MAN = "left_shoulder"
MESSAGES_PER_PRESS = 3


class SessionError(UserError):
    """What was waited for did not happen."""


class SimSession:
    """Give it launch arguments, and enter it. `status`, `info` and `operator` are the latest messages."""

    def __init__(self, **arguments: Any) -> None:
        self.namespace = f"/private_{secrets.token_hex(4)}"
        given = {"gamepad": "none", "status_line": False} | arguments | {"namespace": self.namespace}
        self._given = {name: str(value) for name, value in given.items()}
        self.arguments = read_arguments(self._given)
        if (self.arguments.robot, self.arguments.discovery) != ("sim", "host"):
            raise UserError("a scripted gamepad drives only a simulated robot; leave robot and discovery out")
        self.policy = open_policy(self.arguments)
        self.domain = secrets.choice(
            [n for n in PRIVATE_DOMAINS if str(n) != os.environ.get("ROS_DOMAIN_ID")]
        )
        self.status, self.info, self.operator = msg.Status(), msg.PolicyInfo(), msg.Operator()
        self._cleanup = contextlib.ExitStack()

    def __enter__(self) -> "SimSession":
        os.environ.update(discovery.environment("host"))
        with contextlib.ExitStack() as cleanup:
            scratch = Path(cleanup.enter_context(tempfile.TemporaryDirectory(prefix="bcamp-")))
            self._log = cleanup.enter_context((scratch / "nodes.log").open("wb"))
            self._given.setdefault("bags", str(scratch))
            self._launch()
            cleanup.callback(self._stop)
            self._join_graph(cleanup)
            self.wait_until(self._is_ready, "the nodes to start", START_TIMEOUT_S)
            self._cleanup = cleanup.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        self._cleanup.close()

    @property
    def log(self) -> str:
        """All that the nodes have printed."""
        return Path(self._log.name).read_text(errors="replace")

    @property
    def bag(self) -> Path | None:
        announcement = re.search("recording to (.+)", self.log)
        return Path(announcement[1]) if announcement else None

    def wait_until(self, condition: Callable[[], object], what: str, timeout_s: float = TIMEOUT_S) -> None:
        deadline = time.monotonic() + timeout_s
        while not condition():
            if self.launcher.poll() is not None and not condition():
                cause = re.search("^bcamp: (.+)", self.log, re.MULTILINE)
                raise SessionError(cause[1] if cause else f"the nodes exited: {self.log[-LOG_TAIL:]}")
            if time.monotonic() > deadline:
                last_line = self.log.strip().rpartition("\n")[2]
                state = self.status.fault or self.status.not_ready or self.status.mode or "nothing"
                raise SessionError(
                    f"waited {timeout_s:g} s for {what}; the bridge says {state}, and the log {last_line}"
                )
            time.sleep(POLL_S)

    def wait_for_mode(self, mode: str) -> None:
        self.wait_until(lambda: self.status.mode == mode or self.status.fault, f"the mode {mode}")
        if self.status.mode != mode:
            raise SessionError(f"fault: {self.status.fault}")

    def hold(self, **controls: float) -> None:
        """Holds the dead-man button and these controls, and no others."""
        self.gamepad.controls = {DEAD_MAN: 1, **controls}

    def let_go(self) -> None:
        self._show({})

    def tap(self, button: str) -> None:
        held = self.gamepad.controls or {}
        for controls in (held, held | {button: 1}, held):
            self._show(controls)

    def start_policy(self) -> None:
        """Presses Start as an operator would: again, if it was refused because the robot still swayed."""

        def started() -> bool:
            if self.status.mode in ("passive", "standing") and not self.status.not_ready:
                self.tap("start")
            return self.status.mode == "policy" or bool(self.status.fault)

        self.hold()
        self.wait_until(started, "the policy to start")
        self.wait_for_mode("policy")

    def start_behavior(self, behavior: Behavior) -> None:
        """By its own button if it has one, and otherwise from the menu. The dead-man has to be held."""
        shortcuts = Shortcuts(self.policy.info.behaviors)
        for action, button in BUTTONS.items():
            if shortcuts.peek(action) == behavior:
                return self.tap(button)
        while (selected := self.operator.selected) != behavior.name and not self.status.fault:
            self.tap("dpad_right")
            self.wait_until(lambda: self.operator.selected != selected or self.status.fault, "the menu")
        self.tap("start")

    def collect(self, message_type: Any, topic: str, qos: Any = 100) -> list[Any]:
        """A list that grows by each message on `topic`."""
        messages: list[Any] = []
        self.node.create_subscription(message_type, topic, messages.append, qos)
        return messages

    def processes(self) -> dict[int, list[str]]:
        """The command line of each living process of this session, by its id."""
        found = {}
        for entry in Path("/proc").glob("[0-9]*"):
            with contextlib.suppress(OSError):
                if f"{MARKER}={self.namespace}\0".encode() in (entry / "environ").read_bytes():
                    found[int(entry.name)] = (entry / "cmdline").read_text().split("\0")
        return found

    def launch_command(self) -> list[str]:
        if shutil.which("ros2"):
            name = self.policy.robot.name
            file = f"{name if name in robots.shipped_names() else 'robot'}.launch.py"
            return ["ros2", "launch", "--noninteractive", "bcamp_policy", file]
        return [sys.executable, "-m", "bcamp_policy.runner"]

    def _is_ready(self) -> bool:
        if crash := re.search("^bcamp: (.+ exited with .+)", self.log, re.MULTILINE):
            raise SessionError(f"{crash[1]}, after: {self.log[: crash.start()][-LOG_TAIL:]}")
        heard_from_all = self.operator.connected and self.info.behaviors and self.status.mode
        recording = self.bag or not self.arguments.record
        return bool(heard_from_all and recording and not (self.status.not_ready or self.operator.problem))

    def _show(self, controls: dict[str, float]) -> None:
        """Keeps `controls` for long enough that teleop cannot miss them."""
        self.gamepad.controls = controls
        enough = self.gamepad.messages_sent + MESSAGES_PER_PRESS
        self.wait_until(lambda: self.gamepad.messages_sent >= enough, "the scripted gamepad")

    def _launch(self) -> None:
        def prepare() -> None:
            os.setpgrp()
            signal.signal(signal.SIGINT, signal.SIG_DFL)  # a shell's background jobs inherit it ignored
            stop_with_parent()

        self.launcher = subprocess.Popen(
            [*self.launch_command(), *(f"{name}:={value}" for name, value in self._given.items())],
            env=os.environ | {"ROS_DOMAIN_ID": str(self.domain), MARKER: self.namespace},
            stdin=subprocess.DEVNULL,
            stdout=self._log,
            stderr=subprocess.STDOUT,
            preexec_fn=prepare,
        )

    def _stop(self) -> None:
        self.launcher.send_signal(signal.SIGINT)
        with contextlib.suppress(subprocess.TimeoutExpired):
            self.launcher.wait(EXIT_S)
        with contextlib.suppress(ProcessLookupError):
            os.killpg(self.launcher.pid, signal.SIGKILL)
        self.launcher.wait()

    def _join_graph(self, cleanup: contextlib.ExitStack) -> None:
        context = rclpy.Context()
        rclpy.init(
            args=[], context=context, domain_id=self.domain, signal_handler_options=SignalHandlerOptions.NO
        )
        cleanup.callback(context.shutdown)
        self.node = rclpy.create_node("session", namespace=self.namespace, context=context)
        cleanup.callback(self.node.destroy_node)
        discovery.tie_sockets_to_loopback()
        self.node.create_subscription(msg.Status, "status", partial(setattr, self, "status"), LATCHED)
        self.node.create_subscription(msg.PolicyInfo, "policy_info", partial(setattr, self, "info"), LATCHED)
        self.node.create_subscription(msg.Operator, "operator", partial(setattr, self, "operator"), NEWEST)
        self.gamepad = ScriptedGamepad(self.node)

        executor, done = SingleThreadedExecutor(context=context), threading.Event()
        executor.add_node(self.node)

        def spin() -> None:
            while not done.is_set():
                executor.spin_once(timeout_sec=0.1)

        thread = threading.Thread(target=spin, daemon=True)
        thread.start()
        cleanup.callback(executor.shutdown)
        cleanup.callback(thread.join)
        cleanup.callback(done.set)
