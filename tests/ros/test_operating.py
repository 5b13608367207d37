"""Sources of commands, and the gamepad's reader, through the real nodes."""

import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from geometry_msgs.msg import Twist, TwistStamped, Vector3

from bcamp.ros.node import NEWEST
from bcamp_msgs import msg

MAX_SPEED = 0.5
RELEASED_POLICY = Path(__file__).parents[1] / "released/a1.onnx"  # a file of the first format still drives

# The gamepad node, with a virtual pad whose B goes down at SIGUSR1.
READER = """
import signal
from bcamp.gamepad import Gamepad, sdl2
from bcamp_teleop.gamepad_node import main
Gamepad()
pad = sdl2.SDL_JoystickOpen(sdl2.SDL_JoystickAttachVirtual(sdl2.SDL_JOYSTICK_TYPE_GAMECONTROLLER, 6, 15, 0))
stop = sdl2.SDL_CONTROLLER_BUTTON_B
signal.signal(signal.SIGUSR1, lambda *_: sdl2.SDL_JoystickSetVirtualButton(pad, stop, 1))
main()
"""


@pytest.fixture(scope="module")
def driven(new_session):
    with new_session(policy=RELEASED_POLICY, max_speed=MAX_SPEED, record=False) as session:
        session.answers = session.collect(msg.JointTargets, "joint_targets", NEWEST)
        session.start_policy()
        session.wait_until(lambda: session.answers, "the policy's answers")
        yield session


class Navigator:
    def __init__(self, session, message_type):
        self._session, self._type = session, message_type
        session.let_go()
        session.wait_until(lambda: not session.operator.driving, "teleop to let go")
        session.pass_time(0.6)

    def __enter__(self):
        self._publisher = self._session.node.create_publisher(self._type, "cmd_vel", 1)
        return self

    def __exit__(self, *_):
        self._session.node.destroy_publisher(self._publisher)

    def send(self, forward):
        twist = Twist(linear=Vector3(x=forward))
        self._publisher.publish(twist if self._type is Twist else TwistStamped(twist=twist))

    def send_until(self, forward, condition, what):
        self._session.wait_until(lambda: self.send(forward) or condition(), what)

    def drive(self, forward, expected):
        answers = self._session.answers
        self.send_until(forward, lambda: answers[-1].command[0] == expected, f"a command of {expected}")


@pytest.mark.parametrize("message_type", [TwistStamped, Twist])
def test_either_type_drives_within_max_speed_and_is_the_topics_only_type(driven, message_type):
    def types():
        return dict(driven.node.get_topic_names_and_types())[f"{driven.namespace}/cmd_vel"]

    with Navigator(driven, message_type) as navigator:
        navigator.drive(4.0, MAX_SPEED)
        navigator.send_until(4.0, lambda: "by max_speed" in driven.status.notice, "the notice")
        navigator.send_until(
            4.0, lambda: types() == [f"geometry_msgs/msg/{message_type.__name__}"], "one type"
        )
        assert max(answer.command[0] for answer in driven.answers) == MAX_SPEED
        navigator.drive(0.0, 0.0)


def test_letting_go_does_not_hand_the_robot_to_a_live_navigator(driven):
    with Navigator(driven, Twist) as navigator:
        navigator.drive(0.25, 0.25)
        driven.hold()
        navigator.drive(0.25, 0.0)
        driven.hold(left_y=1)
        navigator.drive(0.25, MAX_SPEED)
        driven.gamepad.controls = {}
        navigator.send_until(0.25, lambda: "cmd_vel is ignored" in driven.status.notice, "the notice")
        first = len(driven.answers)
        driven.pass_time(1.0, lambda: navigator.send(0.25))
        assert not any(answer.command[0] for answer in driven.answers[first:])
        driven.pass_time(0.6, lambda: navigator.send(0.0))
        navigator.drive(0.25, 0.25)
        navigator.drive(0.0, 0.0)


def test_the_gamepads_stop_button_works_after_ctrl_c(session):
    session.rear_up()
    command = [sys.executable, "-c", READER, "--ros-args", "-r", f"__ns:={session.namespace}"]
    reader = subprocess.Popen(command, env=os.environ | {"ROS_DOMAIN_ID": str(session.domain)})
    try:
        session.let_go()
        joy = f"{session.namespace}/joy"
        session.wait_until(lambda: session.node.count_publishers(joy) == 2, "the reader")
        session.pass_time(1.0)
        session.gamepad.controls = None
        os.killpg(session.launcher.pid, signal.SIGINT)
        session.wait_until(lambda: session.status.shutting_down, "the bridge to begin its way out")
        reader.send_signal(signal.SIGINT)
        session.pass_time(0.2)
        reader.send_signal(signal.SIGUSR1)
        assert reader.wait(60) == 0
        session.launcher.wait(60)
    finally:
        reader.kill()
        reader.wait()
    assert "fault: stopped by the operator" in session.log
