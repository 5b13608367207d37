"""The evaluation model in MuJoCo: every collision shape, self-collision, elliptic cones, joint friction."""

from typing import Any

import mujoco
import numpy as np

from bcamp.kinematics import ANGULAR_VEL, JOINT_VEL, LINEAR_VEL
from bcamp.mujoco_model import body_spec
from bcamp.robots import JOINT_NAMES, LEGS, Robot
from bcamp.robots.datasheet import RevisedTrunk
from bcamp.sim import engine
from bcamp.sim.engine import QPOS, QVEL, Engine, Joints
from bcamp.sim.scenes import Ground, add_ground

CONTACT_TIME_S = 0.01
GRIP_TIME_S = 0.05  # of the hand in `hold`
PAYLOAD_HEIGHT = 0.7  # above the trunk's origin, in heights of its box
_MEASURED = slice(QVEL.stop, None)  # the columns of a frame that MuJoCo's sensors fill
_SLIDING = 0  # the column of a geom's friction


class MujocoEngine(Engine):
    model: mujoco.MjModel
    data: mujoco.MjData

    def kick(self, velocity: Any, angular_velocity: Any = (0, 0, 0)) -> None:
        self.data.qvel[LINEAR_VEL] += velocity
        self.data.qvel[ANGULAR_VEL] += angular_velocity
        self.qvel[:] = self.data.qvel

    def hold(self, position: Any, quat_wxyz: Any = (1, 0, 0, 0)) -> None:
        """Pulls the trunk to a pose as a firm hand would, until `release`. Move the pose to carry it."""
        self.data.mocap_pos[0], self.data.mocap_quat[0], self.data.eq_active[0] = position, quat_wxyz, True

    def release(self) -> None:
        self.data.eq_active[0] = False

    def change(self, payload: float, friction: float) -> None:
        """Takes effect at once, without a reset."""
        self.conditions = self.conditions.model_copy(update={"payload": payload, "friction": friction})
        self._apply_payload_and_friction(scratch=mujoco.MjData(self.model))

    def _build(self) -> None:
        self.model = model = evaluation_spec(self.robot, self.terrain).compile()
        self.data = mujoco.MjData(model)
        trunk = model.body("trunk")
        self._bare_trunk = float(trunk.mass[0]), trunk.ipos.copy(), trunk.inertia.copy()
        _, self._stiffness, self._damping, *_ = model.actuator_biasprm.T
        self._least_torque, self._most_torque = model.actuator_forcerange.T

    def _reset(self, qpos: np.ndarray) -> None:
        model, data = self.model, self.data
        model.dof_frictionloss[JOINT_VEL] = self.conditions.joint_friction
        self._apply_payload_and_friction(scratch=data)
        self._least_torque[:], self._most_torque[:] = -self._motors.peak_torque, self._motors.peak_torque
        self._derated = False
        self._stiffness[:] = self._damping[:] = 0
        mujoco.mj_resetData(model, data)
        data.qpos[:] = qpos
        mujoco.mj_forward(model, data)
        self.frame[:] = np.concatenate([data.qpos, data.qvel, data.sensordata])

    def _apply_payload_and_friction(self, scratch: mujoco.MjData) -> None:
        """A shape of the scene that has a priority keeps its own friction."""
        self.model.geom_friction[self.model.geom_priority == 0, _SLIDING] = self.conditions.friction
        self._load_trunk()
        mujoco.mj_setConst(self.model, scratch)

    def _load_trunk(self) -> None:
        trunk, (mass, centre, inertia) = self.model.body("trunk"), self._bare_trunk
        revised = self.robot.datasheet.revised_trunk if self.conditions.revised_trunk else RevisedTrunk()
        mass, centre = mass + revised.extra_mass, centre + revised.centre_shift
        principal_axes = np.empty(9)
        mujoco.mju_quat2Mat(principal_axes, trunk.iquat)
        inertia = inertia * (np.array(revised.inertia_factors) @ principal_axes.reshape(3, 3) ** 2)

        payload, (_, _, trunk_height) = self.conditions.payload, self.robot.trunk_size
        payload_centre = np.array([0, 0, PAYLOAD_HEIGHT * trunk_height])
        trunk.mass = total = mass + payload
        trunk.ipos = (mass * centre + payload * payload_centre) / total
        trunk.inertia = inertia * total / mass

    def _set_motors(self, constant: np.ndarray, kp: Joints, kd: Joints) -> None:
        self.data.ctrl[:], self._stiffness[:], self._damping[:] = constant, -kp, -kd

    def _advance(self, frames: np.ndarray) -> None:
        # MuJoCo's actuators run the motor law. Python steps in only while speed costs a joint torque.
        model, data, motors = self.model, self.data, self._motors
        parts = data.qpos, data.qvel, data.sensordata
        joint_vel = data.qvel[JOINT_VEL]
        for frame in frames:
            fast = max(map(abs, joint_vel.tolist())) > motors.always_strong_below
            if fast or self._derated:
                self._least_torque[:], self._most_torque[:] = motors.torque_range(
                    joint_vel, data.actuator_force
                )
                self._derated = fast
            mujoco.mj_step(model, data)
            frame[QPOS], frame[QVEL], frame[_MEASURED] = parts
        self.frame[:] = frames[-1]


def evaluation_spec(robot: Robot, ground: Ground) -> mujoco.MjSpec:
    spec = body_spec(robot)
    spec.option.timestep = engine.DT
    spec.option.cone, spec.option.impratio = mujoco.mjtCone.mjCONE_ELLIPTIC, 10
    spec.option.tolerance = 1e-6
    spec.option.disableflags |= mujoco.mjtDisableBit.mjDSBL_AUTORESET  # it would stand a diverged robot up
    add_ground(spec, ground)
    for geom in spec.geoms:
        geom.solref = [CONTACT_TIME_S, 1]
    for name, rotor_inertia, torque_limit, lower_stop in zip(
        JOINT_NAMES, robot.rotor_inertia, robot.torque_limit, robot.lower_stop, strict=True
    ):
        joint = spec.joint(name)
        joint.range[0] = lower_stop
        joint.armature, joint.solref_limit = rotor_inertia, [CONTACT_TIME_S, 1]
        joint.actfrclimited = mujoco.mjtLimited.mjLIMITED_FALSE
        spec.add_actuator(
            name=name,
            target=name,
            trntype=mujoco.mjtTrn.mjTRN_JOINT,
            biastype=mujoco.mjtBias.mjBIAS_AFFINE,
            forcerange=[-torque_limit, torque_limit],
        )
    spec.worldbody.add_body(name="hand", mocap=True).add_site(name="hand")
    spec.body("trunk").add_site(name="imu")
    grip = spec.add_equality(
        type=mujoco.mjtEq.mjEQ_WELD, objtype=mujoco.mjtObj.mjOBJ_SITE, name1="hand", name2="imu"
    )
    grip.active, grip.solref = False, [GRIP_TIME_S, 1]
    _add_sensors(spec, robot)
    return spec


def _add_sensors(spec: mujoco.MjSpec, robot: Robot) -> None:
    """In the order of a frame's columns."""
    kinds, objects = mujoco.mjtSensor, mujoco.mjtObj
    for name in JOINT_NAMES:
        spec.add_sensor(type=kinds.mjSENS_ACTUATORFRC, objtype=objects.mjOBJ_ACTUATOR, objname=name)
    spec.add_sensor(type=kinds.mjSENS_ACCELEROMETER, objtype=objects.mjOBJ_SITE, objname="imu")
    feet = [f"{leg}_foot" for leg in LEGS]
    for name in feet:
        foot = spec.geom(name)
        foot.parent.add_site(name=name, pos=foot.pos, size=[1.05 * robot.foot_radius] * 3, group=4)
        spec.add_sensor(type=kinds.mjSENS_TOUCH, objtype=objects.mjOBJ_SITE, objname=name)
    world, whole_robot = (objects.mjOBJ_BODY, "world"), (objects.mjOBJ_XBODY, "trunk")
    pairs = [((objects.mjOBJ_GEOM, name), world) for name in feet]
    pairs += [((objects.mjOBJ_BODY, "trunk"), world), (whole_robot, world), (whole_robot, whole_robot)]
    for (objtype, objname), (reftype, refname) in pairs:
        sensor = spec.add_sensor(type=kinds.mjSENS_CONTACT, objtype=objtype, objname=objname)
        sensor.reftype, sensor.refname = reftype, refname
        sensor.intprm[:3] = 1, 0, 1  # report `found`, unreduced, in one slot: the number of contacts
