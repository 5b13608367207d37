"""Launch arguments, discovery, and `make run` in a terminal."""

import os
import pty
import select
import shlex
import shutil
import subprocess
import sys
import termios
import time
from dataclasses import replace
from pathlib import Path
from xml.etree import ElementTree

import pytest

from bcamp import robots
from bcamp.errors import UserError
from bcamp.ros import discovery
from bcamp.safety.messages import Mode, Sample
from bcamp.safety.state import ZEROS, RobotState
from bcamp.wire.go2 import cyclone
from bcamp.wire.transport import DdsLink, bind
from bcamp_msgs import msg
from bcamp_policy import convert
from bcamp_policy.arguments import LaunchArguments, nest_namespace, read_arguments
from bcamp_policy.processes import Launch
from bcamp_policy.session import START_TIMEOUT_S

ROOT = Path(__file__).parents[2]
RUNNER = [sys.executable, "-m", "bcamp_policy.runner"]


def commands(remaps=(), **given):
    return {process.name: process.command for process in Launch(read_arguments(given), remaps).processes()}


def test_by_default_only_a_simulated_robot_is_addressed():
    started = commands()
    port = started["sim"][started["sim"].index("--port") + 1]
    assert {'address:="127.0.0.1"', f"port:={port}", "simulated:=true"} <= set(started["bridge"])
    assert {"policy", "teleop", "gamepad", "recorder"} <= set(started)


def test_a_real_robot_gets_no_simulator_and_none_of_its_allowances():
    started = commands(robot="real", address="127.0.0.1")
    assert "simulated:=false" in started["bridge"] and not {"sim", "ground_truth"} & set(started)


def test_a_go1_is_addressed_from_its_own_port_and_through_its_own_library():
    bridge = commands(model="go1", robot="real", address="127.0.0.1", transport="sdk")["bridge"]
    assert {"local_port:=8090", "sdk:=true"} <= set(bridge)


def test_a_simulated_go2_gets_a_domain_of_its_own_on_loopback():
    started = commands(model="go2")
    (domain,) = (word.partition("=")[2] for word in started["sim"] if word.startswith("--domain="))
    assert {'interface:="lo"', f"dds_domain:={domain}"} <= set(started["bridge"]) and int(domain) > 200
    with cyclone.claim(cyclone.SIMULATED_ROBOT, DdsLink("lo", 9)), pytest.raises(UserError, match="in use"):
        commands(model="go2", dds_domain="9")


@pytest.mark.parametrize("ros_domain", ["", "0", " 00"])
def test_ros_stays_off_a_go2s_domain_and_interface(ros_domain, monkeypatch):
    monkeypatch.setenv("ROS_DOMAIN_ID", ros_domain)
    real = {"model": "go2", "robot": "real", "interface": "lo", "dds_domain": "0"}
    with pytest.raises(UserError, match=r"share DDS domain 0 .* ROS_DOMAIN_ID=7"):
        commands(**real)
    monkeypatch.setenv("ROS_DOMAIN_ID", "7")
    assert {"dds_domain:=0", "simulated:=false"} <= set(commands(**real)["bridge"])
    with pytest.raises(UserError, match="discovery:=network would put ROS on cable"):
        discovery.keep_off(DdsLink("cable"), "network")


def test_unlock_reaches_the_bridge():
    assert 'unlock:="jump, biped"' in commands(unlock="jump, biped")["bridge"]


def test_a_samples_locks_survive_the_message():
    state = RobotState([1.0, 0, 0, 0], [0.0] * 3, [0.0] * 3, ZEROS, ZEROS)
    sample, message = (
        Sample(7, Mode.POLICY, False, state, 20.0, 900.0, (8, 10), 2500.0, "hot"),
        msg.RobotState(),
    )
    convert.write_sample(sample, message)
    assert replace(convert.read_sample(message), state=state) == sample


def test_without_lockstep_the_simulated_robot_is_treated_as_a_real_one():
    started = commands(lockstep="false")
    assert "simulated:=false" in started["bridge"] and "--lockstep" not in started["sim"]


def test_max_speed_reaches_the_policy_node_and_stamped_cmd_vel_teleop():
    started = commands(max_speed="0.5", stamped_cmd_vel="true")
    assert "max_speed:=0.5" in started["policy"] and "stamped_cmd_vel:=true" in started["teleop"]


@pytest.mark.parametrize("profile", ["sdl", "xbox"])
def test_the_gamepad_is_read_by_our_own_node(profile):
    assert commands(gamepad_profile=profile)["gamepad"][0].endswith("bcamp_teleop/gamepad")


def test_a_parents_remapping_reaches_every_node():
    nodes = [command for name, command in commands(remaps=["/tf:=tf"]).items() if name != "sim"]
    assert all("/tf:=tf" in command for command in nodes)


@pytest.mark.parametrize(
    ("parent", "own", "nested"),
    [
        ("", "", "/"),
        ("", "a1", "/a1"),
        ("/fleet", "", "/fleet"),
        ("/fleet", "a1", "/fleet/a1"),
        ("/fleet", "/a1/", "/a1"),
        ("/fleet/a1", "a1", "/fleet/a1"),
        ("/fleet_a1", "a1", "/fleet_a1/a1"),
    ],
)
def test_a_namespace_nests_below_a_parents(parent, own, nested):
    assert nest_namespace(parent, own) == nested


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"max_sped": "2"}, "did you mean 'max_speed'"),
        ({"max_speed": "nan"}, "max_speed"),
        ({"robot": "a1"}, "'sim' or 'real'"),
        ({"model": "a2"}, "unknown model"),
        ({"address": "127.0.0.1"}, "robot:=real"),
        ({"transport": "sdk"}, "sdk_library"),
        ({"model": "go1", "transport": "sdk", "sdk_library": "a.so"}, "leave sdk_library out"),
        ({"interface": "lo"}, "robot:=real"),
        ({"dds_domain": "1"}, "speaks UDP"),
        ({"model": "go2", "robot": "real"}, "no interface is named"),
        ({"model": "go2", "robot": "real", "interface": "nowhere"}, "no network interface 'nowhere'"),
        ({"model": "go2", "robot": "real", "address": "127.0.0.1"}, "speaks DDS"),
        ({"unlock": "jupm"}, "did you mean 'jump'"),
        ({"namespace": "my robot"}, "letters"),
        ({"gamepad_profile": "xbx"}, "did you mean 'xbox'"),
        ({"gamepad": "keyboard", "gamepad_profile": "xbox"}, "one layout"),
        ({"policy": __file__}, "not an ONNX file"),
    ],
)
def test_a_bad_argument_is_named_before_anything_starts(given, message):
    with pytest.raises(UserError, match=message):
        commands(**given)


def test_a_robot_of_ones_own_needs_a_policy_made_for_it(arguments, tmp_path):
    folder = shutil.copytree(Path(robots.__file__).with_name("a1"), tmp_path / "rex")
    with pytest.raises(UserError, match="no policy ships for the robot 'rex'"):
        commands(model=str(folder))
    with pytest.raises(UserError, match="rex"):
        commands(model=str(folder), policy=str(arguments["policy"]))


def test_every_argument_is_in_the_manual():
    manual = (ROOT / "docs/ros.md").read_text()
    assert [name for name in LaunchArguments.model_fields if f"| `{name}` |" not in manual] == []


def test_a_port_in_use_is_one_line(words):
    with bind("127.0.0.1", 0) as taken:
        port = taken.getsockname()[1]
        result = subprocess.run([*RUNNER, *words, f"port:={port}"], capture_output=True, text=True)
    assert (result.returncode, result.stderr.count("\n")) == (2, 1)
    assert f"port {port} is in use" in result.stderr


@pytest.mark.parametrize("middleware", ["rmw_cyclonedds_cpp", "rmw_zenoh_cpp", "rmw_connextdds"])
def test_a_middleware_that_cannot_be_kept_to_this_computer_is_refused(middleware, monkeypatch):
    monkeypatch.setenv("RMW_IMPLEMENTATION", middleware)
    with pytest.raises(UserError, match=f"{middleware}.*rmw_fastrtps_cpp.*discovery:=network"):
        discovery.environment("host")
    assert discovery.environment("network") == {"BCAMP_DISCOVERY": "network"}


@pytest.mark.parametrize(("rclpy_major", "library"), [(3, "FASTRTPS"), (7, "FASTRTPS"), (9, "FASTDDS")])
def test_each_release_gets_a_loopback_profile_that_other_tools_can_see(rclpy_major, library):
    variables = discovery.host_only("rmw_fastrtps_cpp", rclpy_major)
    profile = ElementTree.parse(variables[f"{library}_DEFAULT_PROFILES_FILE"])
    assert {address.text for address in profile.iterfind(".//{*}address")} == {"127.0.0.1"}
    assert variables["ROS_LOCALHOST_ONLY"] == ""  # with it, only tools that set it too would see the nodes


HUMBLE_NODE = """
import os, subprocess, rclpy
from bcamp.ros import discovery
from bcamp.ros.node import BaseNode
variables = discovery.host_only("rmw_fastrtps_cpp", discovery.HUMBLE)
os.environ.update(variables, FASTDDS_DEFAULT_PROFILES_FILE=variables["FASTRTPS_DEFAULT_PROFILES_FILE"])
rclpy.init(domain_id=38)
node = BaseNode("humble")
sockets = subprocess.check_output(["ss", "-Huanp"], text=True).splitlines()
print(*(line.split()[3].rpartition(":")[0] for line in sockets if f"pid={os.getpid()}," in line))
"""


def test_with_humbles_profile_the_kernel_keeps_the_network_from_the_sockets():
    addresses = subprocess.check_output([sys.executable, "-c", HUMBLE_NODE], text=True).split()
    assert "0.0.0.0%lo" in addresses
    assert all(address == "127.0.0.1" or address.endswith("%lo") for address in addresses)


def test_the_keyboard_drives_under_make_run_and_ctrl_c_after_a_fault_says_what_happened(words):
    ours, theirs = pty.openpty()
    launch_arguments = shlex.join([*words, "gamepad:=keyboard", "record:=false", "namespace:=keys"])
    built = [f"{name}={os.environ[name]}" for name in ("ROS_VENV", "ROS_INSTALL")]
    command = ["setsid", "--ctty", "make", "--old-file=workspace", "run", *built, f"ARGS={launch_arguments}"]
    environment = os.environ | {"ROS_DOMAIN_ID": "39", "MAKEFLAGS": "", "MAKELEVEL": ""}
    make = subprocess.Popen(command, stdin=theirs, stdout=theirs, stderr=theirs, env=environment, cwd=ROOT)

    def read():
        return os.read(ours, 65536).decode(errors="replace") if select.select([ours], [], [], 0)[0] else ""

    def expect(text, typing=b"", every_s=0.05):
        seen, deadline = "", time.monotonic() + START_TIMEOUT_S
        while text not in seen:
            assert time.monotonic() < deadline, seen[-1000:]
            os.write(ours, typing)
            time.sleep(every_s)
            seen += read()
        return seen

    try:
        expect("policy: walk", typing=b"u", every_s=0.3)  # a press is refused while it starts or sways
        expect("+1.00 +0.00 m/s", typing=b"w")
        expect("+0.00 +0.00 m/s")
        expect("stopped by the operator", typing=b" ")
        os.write(ours, b"\x03")
        farewell = expect("bcamp: stopped\r")
        make.wait(START_TIMEOUT_S)
        assert "the last fault was: stopped by the operator" in farewell
        assert "make:" not in farewell + read()
        assert termios.tcgetattr(theirs)[3] & termios.ECHO
    finally:
        os.close(ours)  # the hang-up stops whatever is left
        os.close(theirs)
        make.wait()
