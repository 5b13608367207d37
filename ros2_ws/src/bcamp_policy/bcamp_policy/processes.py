"""Which processes a launch is made of, and their command lines."""

import contextlib
import json
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ament_index_python.packages import PackageNotFoundError, get_package_prefix

from bcamp import robots
from bcamp.errors import UserError
from bcamp.policy import Policy
from bcamp.safety import locks
from bcamp.safety.limits import read_limits
from bcamp.simulated.client import HOST
from bcamp.viewer.address import check_port
from bcamp.wire.transport import DdsLink, Link, bind
from bcamp_policy import links
from bcamp_policy.arguments import LaunchArguments
from bcamp_policy.urdf import robot_description
from bcamp_teleop.profile import load_profile


@dataclass(frozen=True)
class Process:
    name: str
    command: list[str]
    essential: bool = False  # when it exits, the others are stopped
    third_party: bool = False  # not one of bcamp's programs


def open_policy(arguments: LaunchArguments) -> Policy:
    """A policy file implies its robot, and a robot that ships with bcamp implies its policy file."""
    return Policy(arguments.policy, robots.load(arguments.model) if arguments.model else None)


class Launch:
    """Reads every file first, so that a mistake is one line and nothing has started."""

    def __init__(self, arguments: LaunchArguments, remaps: Sequence[str] = ()) -> None:
        self._arguments, self._remaps = arguments, remaps
        self._policy = open_policy(arguments)
        locks.unlocked_ids(locks.parse_names(arguments.unlock), self._policy.info.behaviors)
        load_profile(arguments.gamepad_profile)
        if arguments.limits:
            read_limits(arguments.limits, self._policy.robot)
        if arguments.scene:
            from bcamp.sim import scenes  # a launch for a real robot loads no simulator

            scenes.load(arguments.scene)
        if arguments.viewer:
            check_port(arguments.viewer_port)

    def processes(self) -> list[Process]:
        robot_side = self._real_robot() if self._arguments.robot == "real" else self._simulated_robot()
        return [*robot_side, *self._controllers(), *self._input_device(), *self._observers()]

    def _real_robot(self) -> list[Process]:
        return [self._bridge(links.choose_link(self._policy.robot, self._arguments, 0), simulated=False)]

    def _simulated_robot(self) -> list[Process]:
        arguments = self._arguments
        # Binding now also keeps the bridge away from a simulated robot that someone else has on that port.
        with bind(HOST, arguments.port or 0) as probe:
            port = probe.getsockname()[1]
        link = links.choose_link(self._policy.robot, arguments, port)
        simulator = [sys.executable, "-m", "bcamp", "sim", "--headless", "--port", str(port)]
        simulator.append(f"--model={arguments.model}" if arguments.model else f"--policy={self._policy.path}")
        if isinstance(link, DdsLink):
            simulator.append(f"--domain={link.domain}")
        if arguments.lockstep:
            simulator.append("--lockstep")
        if arguments.scene:
            simulator.append(f"--scene={arguments.scene}")
        if arguments.robot_file:
            simulator += ["--robot", str(arguments.robot_file)]
        return [
            Process("sim", simulator, essential=True),
            Process("ground_truth", self._node("bcamp_policy", "ground_truth", port=port)),
            self._bridge(link, simulated=arguments.lockstep),
        ]

    def _bridge(self, link: Link | DdsLink, simulated: bool) -> Process:
        parameters = links.as_parameters(link) | self._given("model", "limits", "unlock")
        parameters["simulated"] = simulated
        command = self._node("bcamp_policy", "bridge", policy=self._policy.path, **parameters)
        return Process("bridge", command, essential=True)

    def _controllers(self) -> list[Process]:
        for_policy = self._given("model", "max_speed")
        for_teleop = self._given("gamepad_profile", "max_speed", "stamped_cmd_vel", "status_line")
        return [
            Process("policy", self._node("bcamp_policy", "policy", policy=self._policy.path, **for_policy)),
            Process("teleop", self._node("bcamp_teleop", "teleop", **for_teleop)),
        ]

    def _input_device(self) -> list[Process]:
        if self._arguments.gamepad == "none":
            return []
        if self._arguments.gamepad == "keyboard":
            return [Process("keyboard", self._node("bcamp_teleop", "keyboard"), essential=True)]
        return [Process("gamepad", self._node("bcamp_teleop", "gamepad", **self._given("gamepad_profile")))]

    def _observers(self) -> list[Process]:
        observers = []
        if self._arguments.record:
            parameters = self._given("bags", "bag_limit_mb") | {"robot": self._policy.robot.name}
            observers.append(Process("recorder", self._node("bcamp_policy", "recorder", **parameters)))
        if self._arguments.viewer:
            parameters = self._given("model", "scene", "viewer_port", "headless")
            parameters |= {"policy": self._policy.path, "simulated": self._arguments.robot == "sim"}
            observers.append(Process("viewer", self._node("bcamp_policy", "viewer", **parameters)))
        if self._arguments.rviz or _is_installed("robot_state_publisher"):
            name = "robot_state_publisher"
            command = self._node(name, name, robot_description=robot_description(self._policy.robot))
            observers.append(Process(name, command, third_party=True))
        if self._arguments.rviz:
            view = _prefix("bcamp_policy") / "share/bcamp_policy/rviz/a1.rviz"
            observers.append(Process("rviz", self._node("rviz2", "rviz2", "-d", str(view)), third_party=True))
        return observers

    def _given(self, *names: str) -> dict[str, Any]:
        """Launch arguments that a node takes as parameters of the same names."""
        return {name: getattr(self._arguments, name) for name in names}

    def _node(self, package: str, program: str, *options: str, **parameters: Any) -> list[str]:
        command = [str(_prefix(package) / "lib" / package / program), *options, "--ros-args"]
        for rule in (f"__ns:=/{self._arguments.namespace.strip('/')}", *self._remaps):
            command += ["-r", rule]
        for name, value in parameters.items():
            if value not in (None, ""):
                command += ["-p", f"{name}:={json.dumps(value, default=str, ensure_ascii=False)}"]
        return command


def _prefix(package: str) -> Path:
    try:
        return Path(get_package_prefix(package))
    except PackageNotFoundError:
        cure = f"sudo apt-get install ros-$ROS_DISTRO-{package.replace('_', '-')}"
        if package.startswith("bcamp"):
            cure = "make workspace"
        raise UserError(f"the ROS package {package} is not installed; run: {cure}") from None


def _is_installed(package: str) -> bool:
    with contextlib.suppress(PackageNotFoundError):
        return bool(get_package_prefix(package))
    return False
