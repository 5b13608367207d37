"""The base of bcamp's nodes: how they start, how they outlast a Ctrl-C, and their qualities of service."""

import os
import time
from typing import Any

import rclpy
from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy
from rclpy.signals import SignalHandlerOptions

from bcamp.ros import discovery
from bcamp.ros.exits import WIND_DOWN_S, one_line_errors
from bcamp.signals import StopSignals
from bcamp_msgs.msg import Status

LATCHED = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
NEWEST = QoSProfile(depth=1, reliability=ReliabilityPolicy.BEST_EFFORT)
RECENT = QoSProfile(depth=10, reliability=ReliabilityPolicy.BEST_EFFORT)  # hears any publisher

SIGNAL_POLL_S = 0.05
BRIDGE_REACTION_S = 1.0  # for the bridge to say that it got the signal too


def type_name(message_type: Any) -> str:
    """As the ROS graph and bags spell it, such as geometry_msgs/msg/Twist."""
    package = message_type.__module__.partition(".")[0]
    return f"{package}/msg/{message_type.__name__}"


class BaseNode(Node):
    """A node that, after a signal, works on for as long as the bridge is laying the robot down."""

    def __init__(self, name: str) -> None:
        super().__init__(name, start_parameter_services=False)  # parameters are read once, at the start
        discovery.tie_sockets_to_loopback()
        self.status = Status(not_ready="waiting for the bridge")

    def parameter(self, name: str, default: Any) -> Any:
        return self.declare_parameter(name, default).value

    def stamp(self) -> Any:
        return self.get_clock().now().to_msg()

    def follow_status(self) -> None:
        """Keeps `status` up to date with the bridge's."""
        self._status_subscription = self.create_subscription(Status, "status", self.on_status, LATCHED)

    def on_status(self, status: Status) -> None:
        self.status = status

    def wind_down(self, since_signal_s: float) -> bool:
        """Called again and again after a signal, until it returns True."""
        if not self.status.mode:  # there never was a bridge
            return True
        bridge_is_there = self.count_publishers(self._status_subscription.topic_name) > 0
        lying_down = bridge_is_there and self.status.shutting_down
        return since_signal_s > BRIDGE_REACTION_S and not lying_down

    @classmethod
    @one_line_errors
    def main(cls) -> int:
        signals = StopSignals()
        os.environ.update(discovery.environment(discovery.chosen()))
        rclpy.init(signal_handler_options=SignalHandlerOptions.NO)
        node = cls()  # type: ignore[call-arg]
        executor = SingleThreadedExecutor()
        executor.add_node(node)
        try:
            while not signals.received:
                executor.spin_once(timeout_sec=SIGNAL_POLL_S)
            signalled_at = time.monotonic()
            while (waited_s := time.monotonic() - signalled_at) < WIND_DOWN_S and not node.wind_down(
                waited_s
            ):
                executor.spin_once(timeout_sec=SIGNAL_POLL_S)
        finally:
            executor.shutdown()
            node.destroy_node()
            rclpy.shutdown()
        return 0
