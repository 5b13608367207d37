"""Shows a launch in the browser. It only subscribes, so nothing done on the page reaches the robot."""

import os
import time

import numpy as np
from nav_msgs.msg import Odometry

from bcamp import metrics, robots
from bcamp.kinematics import JOINT_POS, POSITION, QUAT_WXYZ, rotation
from bcamp.policy import Policy
from bcamp.robots import Robot
from bcamp.ros.node import NEWEST, BaseNode
from bcamp.sim import scenes
from bcamp.viewer.address import Address
from bcamp.viewer.companion import NICEST
from bcamp.viewer.snapshot import Snapshot, SpeedHistory
from bcamp.viewer.viewer import FRAME_S, View, Viewer
from bcamp_msgs.msg import GroundTruth, JointTargets, RobotState, Status

SILENT_S = 1.0  # after which the page says that what it shows is old
LIMP_MODES = ("passive", "damping")


class WatchingLaunch(View):
    """Its attributes are the latest messages. A real robot is placed by `odom`."""

    def __init__(self, robot: Robot, title: str) -> None:
        self._robot, self._history, self._title = robot, SpeedHistory(), title
        self.status = Status(not_ready="waiting for the bridge")
        self.state: RobotState | None = None
        self.targets: JointTargets | None = None
        self.truth: GroundTruth | None = None
        self.odom: Odometry | None = None
        self.state_heard_at = 0.0

    def advance(self, elapsed_s: float) -> list[Snapshot]:
        state, truth, status = self.state, self.truth, self.status
        self.title = self._title if state else f"{self._title}; {status.fault or status.not_ready}"
        if state is None:
            return []
        qpos, velocity = self._by_truth(truth) if truth else self._by_odometry(state)
        if (
            not np.isfinite(qpos).all() or not qpos[QUAT_WXYZ].any()
        ):  # a faulty state still has a fault to tell
            qpos = self._robot.standing_qpos
        command = np.array(self.targets.command) if self.targets else np.full(4, np.nan)
        mode = status.mode.replace("_", " ")
        silence = "no state arrives from the robot" * (time.monotonic() > self.state_heard_at + SILENT_S)
        not_ready = status.not_ready if status.mode in LIMP_MODES else ""
        snapshot = Snapshot(
            name=self._robot.name,
            robot=self._robot,
            qpos=qpos,
            velocity=velocity,
            command=command,
            speeds=self._history.add(time.monotonic(), command, velocity),
            doing=f"{mode}: {status.behavior_name}" if status.mode == "policy" else mode,
            alert=status.fault or silence or status.notice or not_ready,
            contact=np.array(truth.foot_contact) if truth else None,
            torque=np.array(state.torque),
            temperature_c=np.array(state.temperature, float),
        )
        return [snapshot]

    def _by_truth(self, truth: GroundTruth) -> tuple[np.ndarray, np.ndarray]:
        qpos = np.concatenate([truth.position, truth.quat_wxyz, truth.joint_pos])
        return qpos, metrics.heading_velocity(truth.quat_wxyz, truth.velocity, truth.gyro)

    def _by_odometry(self, state: RobotState) -> tuple[np.ndarray, np.ndarray]:
        qpos, velocity_trunk = self._robot.standing_qpos, np.full(3, np.nan)
        qpos[QUAT_WXYZ], qpos[JOINT_POS] = state.quat_wxyz, state.joint_pos
        if self.odom:
            pose, linear = self.odom.pose.pose, self.odom.twist.twist.linear
            place, attitude = pose.position, pose.orientation
            qpos[POSITION], velocity_trunk[:] = (place.x, place.y, place.z), (linear.x, linear.y, linear.z)
            qpos[QUAT_WXYZ] = attitude.w, attitude.x, attitude.y, attitude.z
        velocity_world = rotation(qpos[QUAT_WXYZ]) @ velocity_trunk
        return qpos, metrics.heading_velocity(qpos[QUAT_WXYZ], velocity_world, state.gyro)


class ViewerNode(BaseNode):
    def __init__(self) -> None:
        os.nice(NICEST)  # before the threads of this node and of the server start, which inherit it
        super().__init__("viewer")
        model, simulated = self.parameter("model", ""), self.parameter("simulated", False)
        policy = Policy(self.parameter("policy", "") or None, robots.load(model) if model else None)
        robot = f"the {'simulated' if simulated else 'real'} {policy.robot.name.upper()}"
        self._view = view = WatchingLaunch(
            policy.robot, f"{policy.path.name} on {robot}; this page only watches"
        )

        self._viewer = Viewer(
            Address(self.parameter("viewer_port", 0) or None, self.parameter("headless", False))
        )
        self._viewer.stage.set_scene(scenes.load(self.parameter("scene", "flat")))
        self._viewer.update(view, 0.0)
        self._viewer.announce()

        # Best effort and one deep: a viewer that falls behind holds up no publisher.
        self.follow_status()
        self.create_subscription(RobotState, "robot_state", self._on_state, NEWEST)
        self.create_subscription(
            JointTargets, "joint_targets", lambda got: setattr(view, "targets", got), NEWEST
        )
        if simulated:
            self.create_subscription(
                GroundTruth, "ground_truth", lambda got: setattr(view, "truth", got), NEWEST
            )
        else:
            self.create_subscription(Odometry, "odom", lambda got: setattr(view, "odom", got), NEWEST)
        self.create_timer(FRAME_S, self._show)

    def _on_state(self, state: RobotState) -> None:
        self._view.state, self._view.state_heard_at = state, time.monotonic()

    def _show(self) -> None:
        if self._viewer.is_watched:
            self._view.status = self.status
            self._viewer.update(self._view, FRAME_S)


main = ViewerNode.main
