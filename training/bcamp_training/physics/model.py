"""The MuJoCo model that training uses, and how it differs from one robot of the batch to the next."""

from dataclasses import dataclass

import mujoco
import numpy as np
from bcamp import robot
from bcamp.mujoco_model import robot_spec

TIMESTEP = 0.005
SUBSTEPS = 6
CONTROL_DT = TIMESTEP * SUBSTEPS
KNEE_RADIUS = 0.015
BACK_RADIUS = 0.02


@dataclass(frozen=True)
class Robots:
    """One row for each robot of the batch."""

    kp: np.ndarray  # N x 12
    kd: np.ndarray  # N x 12
    strength: np.ndarray  # share of the torque limit
    no_load_speed: np.ndarray  # rad/s at which the motor's driving torque reaches zero
    back_emf: np.ndarray  # N m lost for each rad/s, once that line is under the torque limit
    delay: np.ndarray  # whole physics steps
    friction: np.ndarray
    contact_time: np.ndarray  # s; larger is softer
    payload: np.ndarray  # kg
    com_offset: np.ndarray  # N x 3, m
    armature: np.ndarray  # kg m^2
    damping: np.ndarray  # N m s

    def __len__(self) -> int:
        return len(self.delay)


def training_spec() -> mujoco.MjSpec:
    """Sixteen spheres against four planes: each leg's foot, knee and shoulder, and its corner of the back."""
    spec = robot_spec()
    spec.option.timestep = TIMESTEP
    spec.option.iterations = 8
    spec.option.ls_iterations = 6
    spec.option.tolerance = 1e-4
    spec.option.disableflags |= mujoco.mjtDisableBit.mjDSBL_EULERDAMP | mujoco.mjtDisableBit.mjDSBL_ISLAND
    for geom in list(spec.geoms):
        spec.delete(geom)
    for leg, hip in zip(robot.LEGS, robot.HIP_POSITIONS, strict=True):
        ground = spec.worldbody.add_body(mocap=True)
        ground.add_geom(name=f"{leg}_ground", type=mujoco.mjtGeom.mjGEOM_PLANE, size=[0, 0, 1])
        corner = (robot.TRUNK_SIZE / 2 - BACK_RADIUS) * [*np.sign(hip[:2]), 1]
        for name, body, pos, radius in (
            ("foot", f"{leg}_calf", [0, 0, -robot.CALF_LENGTH], robot.FOOT_RADIUS),
            ("knee", f"{leg}_calf", [0, 0, 0], KNEE_RADIUS),
            ("shoulder", f"{leg}_thigh", [0, 0, 0], robot.SHOULDER_RADIUS),
            ("back", "trunk", corner, BACK_RADIUS),
        ):
            spec.body(body).add_geom(name=f"{leg}_{name}", pos=pos, size=[radius, 0, 0])
            spec.add_pair(geomname1=f"{leg}_ground", geomname2=f"{leg}_{name}", condim=3)
    for geom in spec.geoms:
        geom.contype = geom.conaffinity = 0
    # A motor is two actuators, so that the torque-speed limit holds at every physics step:
    # clip(PD + k w, +-stall) - k w is PD held between the lines +-stall - k w.
    for limited in (True, False):
        for joint in robot.JOINT_NAMES:
            actuator = spec.add_actuator(target=joint, trntype=mujoco.mjtTrn.mjTRN_JOINT)
            actuator.biastype = mujoco.mjtBias.mjBIAS_AFFINE
            actuator.forcelimited = limited
            actuator.forcerange = [-robot.TORQUE_LIMIT, robot.TORQUE_LIMIT]
    for joint in robot.JOINT_NAMES:
        spec.joint(joint).armature = 0.01
        spec.joint(joint).solref_limit = [2 * TIMESTEP, 1]
    return spec


def varied_fields(model: mujoco.MjModel, robots: Robots) -> dict[str, np.ndarray]:
    """The fields of `model` that differ between robots, each with a leading batch dimension."""
    fields: dict[str, np.ndarray] = {}

    def field(name: str) -> np.ndarray:
        return fields.setdefault(name, np.repeat(getattr(model, name)[None], len(robots), 0))

    trunk = model.body("trunk").id
    back_emf = robots.back_emf[:, None]
    field("actuator_gainprm")[:, :12, 0] = robots.kp
    field("actuator_biasprm")[:, :12, 1] = -robots.kp
    field("actuator_biasprm")[:, :12, 2] = back_emf - robots.kd
    field("actuator_biasprm")[:, 12:, 2] = -back_emf
    field("actuator_forcerange")[:, :12] = (robots.back_emf * robots.no_load_speed)[:, None, None] * [-1, 1]
    field("jnt_actfrcrange")[:] *= robots.strength[:, None, None]
    field("pair_friction")[:, :, :2] = robots.friction[:, None, None]
    field("pair_solref")[:, :, 0] = robots.contact_time[:, None]
    field("body_inertia")[:, trunk] *= 1 + robots.payload[:, None] / model.body_mass[trunk]
    field("body_mass")[:, trunk] += robots.payload
    field("body_subtreemass")[:, [0, trunk]] += robots.payload[:, None]
    field("body_ipos")[:, trunk] += robots.com_offset
    field("dof_armature")[:, 6:] = robots.armature[:, None]
    field("dof_damping")[:, 6:] = robots.damping[:, None]
    return fields
