"""Check the install, a policy file, the gamepad and, if told where it is, the link to the robot.

The link is tried with passive commands alone, which leave a lying or hanging robot as it is. A Go2 is only
listened to.

example: bcamp doctor --address 192.168.123.10
example: bcamp doctor --model go2 --interface enp3s0
"""

import argparse
import contextlib
import json
import os
import platform
import socket
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from importlib import metadata, util
from pathlib import Path
from typing import NamedTuple

from bcamp import robots
from bcamp.errors import UserError
from bcamp.mujoco_model import body_spec
from bcamp.policy import Policy
from bcamp.robots import LEGS, Robot
from bcamp.safety.limits import Limits, MotorLimits
from bcamp.safety.sensors import unfit
from bcamp.safety.state import DAMPING, TICK_WRAP_MS, RobotState
from bcamp.wire.protocols import protocol_of
from bcamp.wire.transport import LOOPBACK, PERIOD_S, ROBOT_PORT, DdsLink, Link, connect
from bcamp.workspace import ros_python

PROBE_COMMANDS = 500
DISCOVERY_S = 5.0  # for which DDS may look for the robot
STICK_OFFSET = 0.1  # of its travel; a stick that rests farther off centre would drive
ROS_CHECK = """
import bcamp_policy.bridge_node, bcamp_policy.policy_node, bcamp_teleop.teleop_node, bcamp_msgs.msg
import importlib.metadata, rclpy.type_support
rclpy.type_support.check_for_type_support(bcamp_msgs.msg.RobotState)
print("rclpy", importlib.metadata.version("rclpy"))
"""


class Absent(Exception):
    """Something that is not there, and that not every user needs."""


class Heard(NamedTuple):
    states: list[RobotState]
    duration_s: float  # from the first to the last, by this computer's clock
    bad_packets: int


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--policy", type=Path, help="default: the one that ships for the robot")
    robots.add_model_option(parser, f"the policy's, or {robots.DEFAULT}")
    parser.add_argument("--address", help="of an A1 or a Go1; without it nothing is sent")
    parser.add_argument("--port", type=int, default=ROBOT_PORT, help="default: %(default)s")
    parser.add_argument("--interface", help="the network interface to which a Go2 is connected")
    parser.add_argument("--domain", type=int, default=0, help="a Go2's DDS domain (default: %(default)s)")
    parser.add_argument("--sdk-library", help="try an A1's link through Unitree's library at this path")
    parser.add_argument("--sdk", action="store_true", help="try a Go1's link through unitree-legged-sdk")
    parser.add_argument("--resting", action="store_true", help="the robot lies or hangs; do not ask")
    parser.add_argument("--json", action="store_true", help="print the results as JSON")


def run(args: argparse.Namespace) -> int:
    checks: dict[str, Callable[[], str]] = {
        "install": _install,
        "ros": _ros,
        "policy": lambda: _policy(args),
        "gamepad": _gamepad,
        "link": lambda: _link(args),
    }
    results = {}
    for name, check in checks.items():
        try:
            result, detail = "ok", check()
        except Absent as reason:
            result, detail = "absent", str(reason)
        except (UserError, OSError) as error:
            result, detail = "FAILED", " ".join(str(error).split())
        results[name] = {"result": result.lower(), "detail": detail}
        if not args.json:
            print(f"{result:7} {name:8} {detail}", flush=True)
    if args.json:
        print(json.dumps(results, indent=2))
    return int(any(entry["result"] == "failed" for entry in results.values()))


def _install() -> str:
    body_spec(robots.load()).compile()
    versions = (f"{name} {metadata.version(name)}" for name in ("bcamp", "numpy", "onnxruntime", "mujoco"))
    return f"{', '.join(versions)} on Python {platform.python_version()}, {platform.machine()}"


def _ros() -> str:
    try:
        command = ros_python("-c", ROS_CHECK)
    except UserError as error:
        raise Absent(error) from None
    result = subprocess.run(command, capture_output=True, text=True)
    if result.returncode:
        cause = result.stderr.strip().rpartition("\n")[2]
        raise UserError(f"{cause}; source the ROS that built the workspace, or run: make clean workspace")
    return f"the nodes load on {result.stdout.strip()}"


def _policy(args: argparse.Namespace) -> str:
    policy = Policy(args.policy, robots.chosen_model(args))
    behaviors = ", ".join(behavior.name for behavior in policy.info.behaviors)
    rate = 1 / policy.info.control_dt
    name = f"{policy.path.name} ({policy.sha256[:12]}), for the robot {policy.robot.name},"
    return f"{name} passes its self-check: {behaviors} at {rate:.1f} Hz"


def _gamepad() -> str:
    if not util.find_spec("sdl2"):
        raise Absent("SDL is not installed; in a clone of bcamp, run: pip install '.[gamepad]'")
    from bcamp.gamepad import Gamepad

    gamepad = Gamepad()
    reading, name, unknown = gamepad.read(), gamepad.name, gamepad.unknown_pads()
    gamepad.close()
    if reading is None:
        locked = [
            path for path in Path("/dev/input/by-id").glob("*event-joystick") if not os.access(path, os.R_OK)
        ]
        if locked:
            raise UserError(f"{locked[0]} is not readable; run `sudo adduser $USER input` and log in again")
        if unknown:
            raise UserError(f"SDL does not know the layout of {unknown[0]}; give it a gamepad_profile")
        raise Absent("none that SDL knows is plugged in; gamepad:=keyboard works without one")
    if (offset := max(map(abs, reading[0][:3]))) > STICK_OFFSET:
        raise UserError(f"{name}: a stick rests {offset:.0%} off centre; let go of it, or calibrate the pad")
    return f"{name}, sticks centred"


def _link(args: argparse.Namespace) -> str:
    if not (args.address or args.interface):
        raise Absent("not tried; give the robot's --address, or for a Go2 the --interface")
    robot = robots.chosen_model(args) or Policy(args.policy).robot
    is_dds = protocol_of(robot).link_type is DdsLink
    link = _dds_link(args, robot) if is_dds else _udp_link(args, robot)
    heard = listen(robot, link)
    if not heard.states and heard.bad_packets:
        raise UserError(
            f"{link} answers, but not in the {robot.name}'s protocol; check --model and the firmware"
        )
    if not heard.states:
        raise UserError(
            f"{link} does not answer; check the power, the cable, this computer's address, "
            f"and that the robot's model is {robot.name}"
        )
    if len({state.tick for state in heard.states}) == 1:
        raise UserError(f"{link} answers, but its clock stands still; restart the robot")
    if reason := unfit(heard.states[-1], MotorLimits.of(robot, Limits())):
        raise UserError(f"{link} answers, but {reason}")
    return f"{link} {_describe(heard)}"


def _udp_link(args: argparse.Namespace, robot: Robot) -> Link:
    if args.interface:
        raise UserError(f"the {robot.name} is reached by --address; for another robot, give its --model")
    simulated = args.address == LOOPBACK
    if _has_controller(args.address, args.port):
        raise UserError("a program on this computer is talking to that robot; stop it first")
    if not (simulated or args.resting or _confirmed()):
        raise UserError("a standing robot would sink; lay it down (L2+B) or hang it up, then add --resting")
    local_port = 0 if simulated else protocol_of(robot).local_port
    return Link(args.address, args.port, local_port, args.sdk_library, args.sdk)


def _dds_link(args: argparse.Namespace, robot: Robot) -> DdsLink:
    """Nothing is commanded over it, so the robot may be in any posture."""
    if args.address or args.sdk or args.sdk_library:
        raise UserError(f"the {robot.name} speaks DDS; give --interface, and no address or library")
    return DdsLink(args.interface, args.domain)


def listen(robot: Robot, link: Link | DdsLink) -> Heard:
    """What answers a second of damping commands. A robot that lies on the floor does not move."""
    states: list[RobotState] = []
    arrivals_s: list[float] = []
    with contextlib.closing(protocol_of(robot).open(link)) as transport:
        discovered_by = time.monotonic() + DISCOVERY_S * isinstance(link, DdsLink)
        while time.monotonic() < discovered_by and not (transport.receive() or transport.bad_packets):
            time.sleep(PERIOD_S)
        for _ in range(PROBE_COMMANDS):
            transport.send(DAMPING)
            time.sleep(PERIOD_S)
            if arrived := transport.receive():
                states += arrived
                arrivals_s += [time.monotonic()] * len(arrived)
        return Heard(states, arrivals_s[-1] - arrivals_s[0] if states else 0.0, transport.bad_packets)


def probe(robot: Robot, link: Link | DdsLink) -> list[RobotState]:
    return listen(robot, link).states


def _describe(heard: Heard) -> str:
    first, last = heard.states[0], heard.states[-1]
    advance_ms = (last.tick - first.tick) % TICK_WRAP_MS
    damaged = f" and {heard.bad_packets} damaged ones" if heard.bad_packets else ""
    battery = "" if last.battery is None else f"battery {last.battery}%, "
    forces = zip(LEGS, zip(*(state.foot_force for state in heard.states), strict=True), strict=True)
    feet = ", ".join(f"{leg} {statistics.median(readings):.0f}" for leg, readings in forces)
    return (
        f"sent {len(heard.states)} states{damaged} in {1000 * heard.duration_s:.0f} ms, "
        f"or {advance_ms} ms by its own clock; sensors plausible, {battery}"
        f"motors up to {max(last.temperature)} C; foot forces {feet}"
    )


def _has_controller(address: str, port: int) -> bool:
    """Whether a socket of this computer is connected to the robot. Finding out sends nothing."""
    connect(Link(address, port)).close()  # refuses a bad address or port in one line
    peer = f"{int.from_bytes(socket.inet_aton(address), sys.byteorder):08X}:{port:04X}"
    return any(line.split()[2] == peer for line in Path("/proc/net/udp").read_text().splitlines())


def _confirmed() -> bool:
    if not sys.stdin.isatty():
        return False
    print("Is the robot lying down or hanging? [y/N] ", end="", file=sys.stderr, flush=True)
    return sys.stdin.readline().strip().lower() in ("y", "yes")
