"""PyBullet, a second opinion that shares no physics with MuJoCo."""

from functools import partial
from typing import Any

import mujoco
import numpy as np
import pybullet as bullet

from bcamp.kinematics import ANGULAR_VEL, GRAVITY, JOINT_POS, JOINT_VEL, LINEAR_VEL, POSITION, QUAT_WXYZ
from bcamp.robots import LEGS
from bcamp.sim import engine, pybullet_body, terrain
from bcamp.sim.conditions import JOINTS
from bcamp.sim.engine import Engine, Joints
from bcamp.sim.scenes import Scene
from bcamp.sim.shapes import Kind

_BASE = -1  # PyBullet's number for the first link of a body, which in a robot is the trunk
_CONJUGATE = np.array([1, -1, -1, -1])
_EMPTY_MASS, _EMPTY_INERTIA = 0.001, 0.0001  # kg and kg m^2, of the link that carries the payload
_PAYLOAD_INERTIA = 0.005  # kg m^2 for each kg


class PybulletEngine(Engine):
    def kick(self, velocity: Any, angular_velocity: Any = (0, 0, 0)) -> None:
        linear, angular = bullet.getBaseVelocity(self._body.id, **self._client)
        spin = _rotate(self.qpos[QUAT_WXYZ], np.array(angular_velocity, float))
        bullet.resetBaseVelocity(self._body.id, np.add(linear, velocity), angular + spin, **self._client)
        self._read_state()

    def __del__(self) -> None:
        if bullet and bullet.isConnected(**self._client):
            bullet.disconnect(**self._client)

    def _build(self) -> None:
        self._client = {"physicsClientId": bullet.connect(bullet.DIRECT)}

    def _load(self) -> None:
        client = self._client
        bullet.resetSimulation(**client)
        bullet.setGravity(0, 0, -GRAVITY, **client)
        bullet.setPhysicsEngineParameter(fixedTimeStep=engine.DT, deterministicOverlappingPairs=1, **client)
        self._add_ground()
        self._body = body = pybullet_body.load(self.robot, client["physicsClientId"])
        self._leg_of_foot = {link: leg for leg, link in enumerate(body.feet)}
        bullet.changeDynamics(body.id, _BASE, linearDamping=0, angularDamping=0, **client)
        # PyBullet's base pose is that of the centre of mass and its principal axes, not the trunk's origin.
        _mass, _friction, _inertia, centre, axes_xyzw, *_ = bullet.getDynamicsInfo(body.id, _BASE, **client)
        self._centre, self._axes = np.array(centre), np.roll(axes_xyzw, 1)
        self._from_axes = self._axes * _CONJUGATE

    def _add_ground(self) -> None:
        ground, add = self.terrain, self._add_solid
        if isinstance(ground, Scene):
            self._add_scene(ground)
            return
        add(bullet.GEOM_PLANE)
        for box in ground.boxes():
            add(bullet.GEOM_BOX, box.centre, box.quat_wxyz, halfExtents=box.half_size)
        if ground.kind == "bumps":
            add(
                bullet.GEOM_HEIGHTFIELD,
                (ground.start + terrain.HALF_WIDTH, 0, ground.height / 2),
                meshScale=[terrain.BUMP_SPACING, terrain.BUMP_SPACING, ground.height],
                heightfieldData=terrain.bumps().ravel().tolist(),
                numHeightfieldRows=terrain.BUMP_POINTS,
                numHeightfieldColumns=terrain.BUMP_POINTS,
            )

    def _add_scene(self, scene: Scene) -> None:
        """As in MuJoCo, a mesh collides by its convex hull."""
        for shape in scene.shapes:
            if not shape.solid:
                continue
            add = partial(self._add_solid, friction=shape.friction)
            if shape.kind == Kind.mjGEOM_PLANE:
                add(bullet.GEOM_PLANE, shape.position, shape.quat_wxyz)
            elif shape.kind == Kind.mjGEOM_BOX:
                add(bullet.GEOM_BOX, shape.position, shape.quat_wxyz, halfExtents=shape.size)
            else:
                vertices, faces = shape.triangles()
                if shape.kind == Kind.mjGEOM_HFIELD:  # with its faces, a mesh keeps its hollows
                    add = partial(add, indices=faces.ravel().tolist())
                add(bullet.GEOM_MESH, vertices=vertices.tolist())

    def _add_solid(
        self,
        kind: int,
        position: Any = (0, 0, 0),
        quat_wxyz: Any = (1, 0, 0, 0),
        friction: float | None = None,
        **shape: Any,
    ) -> None:
        geometry = bullet.createCollisionShape(kind, **shape, **self._client)
        body = bullet.createMultiBody(0, geometry, -1, position, np.roll(quat_wxyz, -1), **self._client)
        factor = 1 if friction is None else friction / self.conditions.friction  # of the robot's own
        bullet.changeDynamics(body, _BASE, lateralFriction=factor, **self._client)

    def _reset(self, qpos: np.ndarray) -> None:
        self._load()  # afresh, because the solver's order of contacts outlives any lesser reset
        body, client, quat_wxyz = self._body, self._client, qpos[QUAT_WXYZ]
        for link in (_BASE, *body.links):
            bullet.changeDynamics(body.id, link, lateralFriction=self.conditions.friction, **client)
        self._load_trunk()
        centre, axes = qpos[POSITION] + _rotate(quat_wxyz, self._centre), _product(quat_wxyz, self._axes)
        bullet.resetBasePositionAndOrientation(body.id, centre, np.roll(axes, -1), **client)
        for joint, angle in zip(body.joints, qpos[JOINT_POS], strict=True):
            bullet.resetJointState(body.id, joint, angle, **client)
        friction = [self.conditions.joint_friction] * JOINTS  # a motor that tries to stay still is friction
        bullet.setJointMotorControlArray(
            body.id, body.joints, bullet.VELOCITY_CONTROL, forces=friction, **client
        )
        self._read_state()
        self.frame[engine.ACCEL] = _rotate(quat_wxyz * _CONJUGATE, np.array([0, 0, GRAVITY]))

    def _load_trunk(self) -> None:
        """PyBullet cannot move a centre of mass, so all that is added sits at the trunk's origin."""
        added = self.conditions.payload
        if self.conditions.revised_trunk:
            added += self.robot.datasheet.revised_trunk.extra_mass
        mass, inertia = _EMPTY_MASS + added, [_EMPTY_INERTIA + _PAYLOAD_INERTIA * added] * 3
        body = self._body
        bullet.changeDynamics(body.id, body.payload, mass=mass, localInertiaDiagonal=inertia, **self._client)

    def _set_motors(self, constant: np.ndarray, kp: Joints, kd: Joints) -> None:
        self._motor_law = constant, kp, kd

    def _advance(self, frames: np.ndarray) -> None:
        body, client, (constant, kp, kd) = self._body, self._client, self._motor_law
        joint_pos, joint_vel, torque = self.qpos[JOINT_POS], self.qvel[JOINT_VEL], self.frame[engine.TORQUE]
        motors = self._motors
        full_range = -motors.peak_torque, motors.peak_torque
        for frame in frames:
            fast = max(map(abs, joint_vel.tolist())) > motors.always_strong_below
            least, most = motors.torque_range(joint_vel, torque) if fast else full_range
            torque[:] = np.minimum(np.maximum(constant - kp * joint_pos - kd * joint_vel, least), most)
            forces = torque.tolist()
            bullet.setJointMotorControlArray(
                body.id, body.joints, bullet.TORQUE_CONTROL, forces=forces, **client
            )
            bullet.stepSimulation(**client)
            in_free_fall = self.qvel[LINEAR_VEL] - (0, 0, GRAVITY * engine.DT)
            to_world = self._read_state()
            self.frame[engine.ACCEL] = (self.qvel[LINEAR_VEL] - in_free_fall) @ to_world / engine.DT
            self._read_contacts()
            frame[:] = self.frame

    def _read_state(self) -> np.ndarray:
        """Fills `qpos` and `qvel`, and returns the trunk's rotation matrix."""
        body, client, qpos, qvel = self._body, self._client, self.qpos, self.qvel
        centre, (x, y, z, w) = bullet.getBasePositionAndOrientation(body.id, **client)
        centre_velocity, spin = map(np.array, bullet.getBaseVelocity(body.id, **client))
        qpos[QUAT_WXYZ] = _product(np.array([w, x, y, z]), self._from_axes)
        entries, swept = np.empty(9), np.empty(3)
        mujoco.mju_quat2Mat(entries, qpos[QUAT_WXYZ])
        to_world = entries.reshape(3, 3)
        arm = to_world @ self._centre
        mujoco.mju_cross(swept, spin, arm)
        qpos[POSITION] = centre - arm
        qvel[LINEAR_VEL], qvel[ANGULAR_VEL] = centre_velocity - swept, spin @ to_world
        joint_states = bullet.getJointStates(body.id, body.joints, **client)
        qpos[JOINT_POS], qvel[JOINT_VEL], *_ = zip(*joint_states, strict=True)
        return to_world

    def _read_contacts(self) -> None:
        force, feet = [0.0] * len(LEGS), [0] * len(LEGS)
        trunk = ground = own = 0
        for point in bullet.getContactPoints(self._body.id, **self._client):
            _, _, other_body, link, _, _, _, _, distance, normal_force, *_ = point
            if distance > 0 and normal_force <= 0:  # PyBullet also lists near misses
                continue
            if other_body == self._body.id:
                own += 1
                continue
            ground += 1
            trunk += link == _BASE
            if (leg := self._leg_of_foot.get(link)) is not None:
                feet[leg] += 1
                force[leg] += normal_force
        self.frame[engine.FOOT_FORCE.start :] = *force, *feet, trunk, ground, own


def _rotate(quat_wxyz: np.ndarray, vector: np.ndarray) -> np.ndarray:
    result = np.empty(3)
    mujoco.mju_rotVecQuat(result, vector, quat_wxyz)
    return result


def _product(first_wxyz: np.ndarray, second_wxyz: np.ndarray) -> np.ndarray:
    result = np.empty(4)
    mujoco.mju_mulQuat(result, first_wxyz, second_wxyz)
    return result
