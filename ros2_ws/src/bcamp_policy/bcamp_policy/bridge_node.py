"""Connects the motor loop to its topics. The loop is another process, so nothing here can stall it."""

import sys
import threading
import time
from dataclasses import asdict
from pathlib import Path

from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus, KeyValue
from sensor_msgs.msg import Imu, JointState, Joy
from std_msgs.msg import String

from bcamp import robots
from bcamp.errors import UserError
from bcamp.motor_loop.motors import Motors
from bcamp.policy import Policy
from bcamp.robots import JOINT_NAMES, Robot
from bcamp.ros import discovery
from bcamp.ros.node import LATCHED, NEWEST, RECENT, BaseNode
from bcamp.safety.limits import Limits, read_limits
from bcamp.safety.locks import parse_names
from bcamp.safety.messages import Request, Sample, Status
from bcamp.safety.state import RobotState
from bcamp.schema import unknown
from bcamp.wire.protocols import protocol_of
from bcamp.wire.remote import RemoteWatch
from bcamp.wire.transport import LOOPBACK, LOOPBACK_INTERFACE, ROBOT_PORT, DdsLink, Link
from bcamp_msgs import msg, srv
from bcamp_policy import convert
from bcamp_policy.urdf import robot_description

REQUESTS = {request.name.lower(): request for request in Request}
LONGEST_NAME = 40  # of a mode that is asked for; the rest is not read
COUNT_PUBLISHERS_S, DIAGNOSE_S = 0.2, 1.0


class BridgeNode(BaseNode):
    def __init__(self) -> None:
        super().__init__("bridge")
        sys.setswitchinterval(0.0005)  # the default would let this thread keep a state waiting for 5 ms
        robot = self._robot()
        link = self._link(robot)
        limits_file = self.parameter("limits", "")
        limits = read_limits(Path(limits_file), robot) if limits_file else Limits()

        self._hardware_id = str(link)
        self._remote_watch = RemoteWatch()
        self._behavior_names: dict[int, str] = {}
        self._shutting_down = False
        self._reporting = threading.Lock()  # the motors' thread reports too
        self._sample = msg.RobotState()
        self._sample.header.frame_id = "base_link"

        self._robot_state = self.create_publisher(msg.RobotState, "robot_state", NEWEST)
        self._joint_states = self.create_publisher(JointState, "joint_states", 10)
        self._imu = self.create_publisher(Imu, "imu", 10)
        self._remote = self.create_publisher(Joy, "joy_remote", 10)
        self._status = self.create_publisher(msg.Status, "status", LATCHED)
        self._diagnostics = self.create_publisher(DiagnosticArray, "/diagnostics", 10)
        self.create_publisher(String, "robot_description", LATCHED).publish(
            String(data=robot_description(robot))
        )

        simulated, unlock = self.parameter("simulated", False), parse_names(self.parameter("unlock", ""))
        callbacks = self._on_sample, self._on_state, self._report
        self._motors = Motors(robot, link, limits, *callbacks, simulated, unlock)
        # A deeper queue than the publisher's, so that a rival's message cannot push out the real answer.
        self._targets = self.create_subscription(msg.JointTargets, "joint_targets", self._on_targets, RECENT)
        self.create_subscription(msg.PolicyInfo, "policy_info", self._on_policy_info, LATCHED)
        self.create_service(srv.SetMode, "set_mode", self._set_mode)
        self.create_timer(COUNT_PUBLISHERS_S, self._count_publishers)
        self.create_timer(DIAGNOSE_S, self._diagnose)
        self._report()

    def wind_down(self, since_signal_s: float) -> bool:
        if not self._shutting_down:
            self._shutting_down = True
            self._motors.shutdown()
            self._report()
        return self._motors.finished

    def destroy_node(self) -> None:
        self._motors.close()
        self._shutting_down = False
        self._report()
        last_fault = f"; the last fault was: {self.status.last_fault}" if self.status.last_fault else ""
        motors = self._motors.farewell or "the motors are limp"
        self.get_logger().info(f"{motors}{last_fault}")
        super().destroy_node()

    def _robot(self) -> Robot:
        """The one that `model` names, or else the one that the file `policy` was made for."""
        model, policy = self.parameter("model", ""), self.parameter("policy", "")
        return Policy(policy).robot if policy and not model else robots.load(model or robots.DEFAULT)

    def _link(self, robot: Robot) -> Link | DdsLink:
        """By default it is where `bcamp sim` serves the robot."""
        if protocol_of(robot).link_type is DdsLink:
            usual = DdsLink.on(self.parameter("interface", LOOPBACK_INTERFACE))
            link = DdsLink(usual.interface, self.parameter("dds_domain", usual.domain))
            discovery.keep_off(link, discovery.chosen())
            return link
        address, port = self.parameter("address", LOOPBACK), self.parameter("port", ROBOT_PORT)
        library, sdk = self.parameter("sdk_library", "") or None, self.parameter("sdk", False)
        return Link(address, port, self.parameter("local_port", 0), library, sdk)

    def _on_sample(self, sample: Sample) -> None:
        convert.write_sample(sample, self._sample)
        self._sample.header.stamp = self.stamp()
        self._robot_state.publish(self._sample)
        if remote := self._remote_watch.read(sample.state.remote, time.monotonic()):
            self._remote.publish(Joy(header=self._sample.header, axes=remote.axes, buttons=remote.buttons))

    def _on_state(self, state: RobotState) -> None:
        if self._joint_states.get_subscription_count():
            joints = JointState(
                name=JOINT_NAMES,
                position=state.joint_pos,
                velocity=state.joint_vel,
                effort=state.torque,
            )
            joints.header.stamp = self.stamp()
            self._joint_states.publish(joints)
        if self._imu.get_subscription_count():
            imu = Imu()
            imu.header.stamp, imu.header.frame_id = self.stamp(), "base_link"
            convert.set_wxyz(imu.orientation, state.quat_wxyz)
            convert.set_xyz(imu.angular_velocity, state.gyro)
            convert.set_xyz(imu.linear_acceleration, state.accel)
            self._imu.publish(imu)

    def _on_targets(self, targets: msg.JointTargets) -> None:
        self._motors.submit(convert.read_targets(targets))

    def _on_policy_info(self, info: msg.PolicyInfo) -> None:
        self._behavior_names |= {behavior.id: behavior.name for behavior in info.behaviors}
        try:
            self._motors.configure(convert.read_policy_summary(info))
        except UserError as error:
            self.get_logger().error(str(error))
        self._report()

    def _count_publishers(self) -> None:
        self._motors.set_publishers(self.count_publishers(self._targets.topic_name))

    def _set_mode(self, request: srv.SetMode.Request, response: srv.SetMode.Response) -> object:
        name = "_".join(request.mode[:LONGEST_NAME].lower().replace("-", " ").split())
        if name in REQUESTS:
            response.accepted, response.reason = self._motors.request(REQUESTS[name])
        else:
            response.reason = unknown("mode", name, list(REQUESTS))
        return response

    def _report(self, status: Status | None = None) -> None:
        with self._reporting:
            status = status or self._motors.status
            message = msg.Status(**asdict(status) | {"mode": status.mode.name.lower()})
            message.header.stamp = self.stamp()
            message.behavior_name = self._behavior_names.get(status.behavior, "")
            message.shutting_down = self._shutting_down
            self._status.publish(message)
            before, self.status = self.status, message
        if message.fault and message.fault != before.fault:
            self.get_logger().error(f"fault: {message.fault}")
        if message.notice and message.notice != before.notice:
            self.get_logger().warning(message.notice)
        if message.mode != before.mode:
            self.get_logger().info(message.mode.replace("_", " "))

    def _diagnose(self) -> None:
        status = self.status
        level, text = DiagnosticStatus.OK, status.mode
        if status.fault:
            level, text = DiagnosticStatus.ERROR, status.fault
        elif status.not_ready:
            level, text = DiagnosticStatus.WARN, status.not_ready
        values = [KeyValue(key=key, value=str(value)) for key, value in asdict(self._motors.health).items()]
        name = self.get_fully_qualified_name()
        entry = DiagnosticStatus(
            level=level, name=name, message=text, hardware_id=self._hardware_id, values=values
        )
        message = DiagnosticArray(status=[entry])
        message.header.stamp = self.stamp()
        self._diagnostics.publish(message)


main = BridgeNode.main
