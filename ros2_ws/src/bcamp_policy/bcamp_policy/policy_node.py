"""Connects `Pilot` to its topics. Each `robot_state` is answered as it arrives; there is no timer."""

from importlib.util import find_spec

from geometry_msgs.msg import TransformStamped, Twist, TwistStamped
from nav_msgs.msg import Odometry
from std_msgs.msg import Float32

from bcamp import robots
from bcamp.policy import Policy
from bcamp.ros.cmd_vel import CmdVelListener
from bcamp.ros.node import LATCHED, NEWEST, BaseNode
from bcamp.runtime.commands import DEFAULT_MAX_SPEED
from bcamp.runtime.pilot import Pilot
from bcamp_msgs import msg, srv
from bcamp_policy import convert

# Rough standard deviations, for filters that refuse zeros: of x, y, z, then of the rotations about them.
POSE_SIGMA = (1.0, 1.0, 0.02, 0.02, 0.02, 0.3)
TWIST_SIGMA = (0.1, 0.1, 0.1, 0.05, 0.05, 0.05)
DIAGONAL = slice(None, None, 7)  # of a covariance, which is 6 by 6 and flat


class PolicyNode(BaseNode):
    def __init__(self) -> None:
        super().__init__("policy")
        model = self.parameter("model", "")
        policy = Policy(self.parameter("policy", "") or None, robots.load(model) if model else None)
        self._pilot = Pilot(policy, max_speed=self.parameter("max_speed", DEFAULT_MAX_SPEED))
        self._targets, self._odometry = msg.JointTargets(), Odometry(child_frame_id="base_link")
        self._odometry.header.frame_id = "odom"
        self._odometry.pose.covariance[DIAGONAL] = [sigma**2 for sigma in POSE_SIGMA]
        self._odometry.twist.covariance[DIAGONAL] = [sigma**2 for sigma in TWIST_SIGMA]

        self._joint_targets = self.create_publisher(msg.JointTargets, "joint_targets", NEWEST)
        self._odom = self.create_publisher(Odometry, "odom", 10)
        self._tf = None
        if find_spec("tf2_ros"):
            from tf2_ros import TransformBroadcaster

            self._tf = TransformBroadcaster(self)
        self.create_publisher(msg.PolicyInfo, "policy_info", LATCHED).publish(convert.policy_info(policy))

        # What is ready at the same moment is handled in this order.
        self.create_subscription(msg.RobotState, "robot_state", self._on_state, NEWEST)
        self.create_subscription(msg.Operator, "operator", self._on_operator, NEWEST)
        self._cmd_vel = CmdVelListener(self, self._on_cmd_vel, NEWEST)
        self.create_subscription(Float32, "cmd_height", self._on_cmd_height, NEWEST)
        self.create_service(srv.SetBehavior, "U_cmd", self._select)

    def wind_down(self, since_signal_s: float) -> bool:
        self._pilot.shutdown()
        return self._pilot.finished

    def destroy_node(self) -> None:
        self._cmd_vel.close()
        super().destroy_node()

    def _on_state(self, state: msg.RobotState) -> None:
        sample = convert.read_sample(state)
        if sample and (targets := self._pilot.step(sample)):
            message = self._targets
            convert.write_targets(targets, message)
            message.header.stamp = self.stamp()
            message.command[:], message.estimate[:] = self._pilot.command, self._pilot.estimate
            self._joint_targets.publish(message)
            self._odometry.header.stamp = state.header.stamp
            self._publish_odometry()

    def _publish_odometry(self) -> None:
        estimate, message = self._pilot.odometry, self._odometry
        if not (self._tf or self._odom.get_subscription_count()):
            return
        convert.set_xyz(message.pose.pose.position, estimate.position)
        convert.set_wxyz(message.pose.pose.orientation, estimate.quat_wxyz)
        convert.set_xyz(message.twist.twist.linear, estimate.velocity_trunk)
        convert.set_xyz(message.twist.twist.angular, estimate.gyro)
        self._odom.publish(message)
        if self._tf:
            frame = TransformStamped(header=message.header, child_frame_id=message.child_frame_id)
            convert.set_xyz(frame.transform.translation, estimate.position)
            frame.transform.rotation = message.pose.pose.orientation
            self._tf.sendTransform(frame)

    def _on_operator(self, operator: msg.Operator) -> None:
        if operator.connected:
            self._pilot.set_sticks(operator.sticks_neutral)
        if operator.driving:
            forward, leftward, yaw_rate = operator.velocity.tolist()
            self._pilot.set_velocity(forward, leftward, yaw_rate, teleop=True)
        elif operator.connected:
            self._pilot.release_teleop()

    def _on_cmd_vel(self, message_type: type, message: Twist | TwistStamped) -> None:
        twist = message.twist if message_type is TwistStamped else message
        self._pilot.set_velocity(twist.linear.x, twist.linear.y, twist.angular.z)

    def _on_cmd_height(self, height: Float32) -> None:
        self._pilot.set_height(height.data)

    def _select(self, request: srv.SetBehavior.Request, response: srv.SetBehavior.Response) -> object:
        response.accepted, response.reason = self._pilot.select(
            request.name or request.id, request.height, request.count
        )
        return response


main = PolicyNode.main
