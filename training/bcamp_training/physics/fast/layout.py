"""The records that the kernel reads and writes, and their values for a MuJoCo model.

Body 0 is the trunk, and joint j moves body j + 1. Degrees of freedom are the joints, then the trunk's
turning, then its travel. Vectors are in the trunk's frame and moments are about its origin.
"""

import mujoco
import numpy as np

from bcamp_training.physics.model import TIMESTEP, Robots, training_spec, varied_fields

JOINTS, BODIES, DOFS, TURN, TRAVEL = 12, 13, 18, 12, 15
SPHERES, CAPSULES, CAPSULE_PAIRS = 16, 12, 32
MAX_CONTACTS = 20  # joint stops count; a robot in a heap has about 12
GROUND = BODIES  # in place of a body
DT = np.float32(TIMESTEP)

# One robot's row of the array that is exchanged with the task. The first three are written back.
QPOS, QVEL, PREVIOUS, TARGET, GROUND_POS, GROUND_QUAT, WIDTH = 0, 19, 37, 49, 61, 73, 89


def _record(whole: dict[str, tuple[int, ...]], **real: int | tuple[int, ...]) -> np.dtype:
    return np.dtype(
        [(name, "f4", shape) for name, shape in real.items()]
        + [(name, "u1", shape) for name, shape in whole.items()],
        align=True,
    )


SHAPE = _record(
    {"sphere_body": (SPHERES,), "capsule_body": (CAPSULES,), "pairs": (CAPSULE_PAIRS, 2)},
    gravity=(),
    impedance=(),
    stop_time=(),
    joint_pos=3 * JOINTS,
    joint_range=(JOINTS, 2),
    joint_give=JOINTS,  # with `body_give`, MuJoCo's inverse weights, which set how soft a constraint is
    body_give=BODIES + 1,
    spheres=3 * SPHERES,
    sphere_radius=SPHERES,
    capsules=6 * CAPSULES,  # a start and a span
    capsule_radius=CAPSULES,
)
ROBOT = _record(
    {"delay": ()},
    mass=BODIES,
    centre=3 * BODIES,
    inertia=9 * BODIES,
    **dict.fromkeys(("kp", "kd", "back_emf", "stall", "limit", "damping", "armature"), JOINTS),
    friction=(),
    contact_time=(),
)
WORK = _record(
    dict.fromkeys(("key", "body", "other"), (MAX_CONTACTS,)),
    state=WIDTH,
    velocity=DOFS,
    change=DOFS,  # of the velocity in this step
    frames=12 * BODIES,  # three axes and an origin
    motions=6 * JOINTS,  # the turning and the travel that each joint causes
    factor=27 * 5,  # of the mass matrix: three blocks for each leg and for the trunk
    capsules=6 * CAPSULES,
    gap=CAPSULE_PAIRS,
    impulse=3 * (JOINTS + SPHERES + CAPSULE_PAIRS),  # by key; each step starts from the last one's
    depth=MAX_CONTACTS,
    **dict.fromkeys(("points", "normals", "goal", "gains"), 3 * MAX_CONTACTS),
    rows=3 * MAX_CONTACTS * DOFS,
)


def _matrix(quat: np.ndarray) -> np.ndarray:
    matrix = np.zeros(9)
    mujoco.mju_quat2Mat(matrix, quat)
    return matrix.reshape(3, 3)


def _filled(kind: np.dtype, count: int, **values: np.ndarray) -> np.ndarray:
    records = np.zeros(count, kind)
    for name, value in values.items():
        records[name] = np.reshape(value, records[name].shape)
    return records


def describe(robots: Robots) -> tuple[np.ndarray, np.ndarray]:
    """One `SHAPE`, and a `ROBOT` for each of the batch."""
    model = training_spec().compile()
    trunk = model.body("trunk").id
    bodies = slice(trunk, trunk + BODIES)
    assert (model.body_quat[bodies, 0] == 1).all() and (model.jnt_axis[1:].argmax(1) == [0, 1, 1] * 4).all()

    pairs = np.stack([model.pair_geom1, model.pair_geom2], 1)
    on_ground = (model.geom_type[pairs] == mujoco.mjtGeom.mjGEOM_PLANE).any(1)
    planes, spheres = np.take_along_axis(pairs, model.geom_type[pairs].argsort(1), 1)[on_ground].T
    spheres = spheres[planes.argsort(kind="stable")]  # leg by leg
    capsules, touching = np.unique(pairs[~on_ground], return_inverse=True)
    half = np.array([_matrix(model.geom_quat[geom])[:, 2] * model.geom_size[geom, 1] for geom in capsules])
    shape = _filled(
        SHAPE,
        1,
        gravity=-model.opt.gravity[2],
        impedance=model.pair_solimp[0, 1],
        stop_time=model.jnt_solref[1, 0],
        joint_pos=model.body_pos[bodies][1:],
        joint_range=model.jnt_range[1:],
        joint_give=model.dof_invweight0[6:],
        body_give=np.append(model.body_invweight0[bodies, 0], 0),
        spheres=model.geom_pos[spheres],
        sphere_radius=model.geom_size[spheres, 0],
        sphere_body=model.geom_bodyid[spheres] - trunk,
        capsules=np.hstack([model.geom_pos[capsules] - half, 2 * half]),
        capsule_radius=model.geom_size[capsules, 0],
        capsule_body=model.geom_bodyid[capsules] - trunk,
        pairs=touching,
    )

    varied = varied_fields(model, robots)
    axes = np.array([_matrix(quat) for quat in model.body_iquat[bodies]])
    return shape, _filled(
        ROBOT,
        len(robots),
        mass=varied["body_mass"][:, bodies],
        centre=varied["body_ipos"][:, bodies],
        inertia=np.einsum("bik,nbk,bjk->nbij", axes, varied["body_inertia"][:, bodies], axes),
        kp=robots.kp,
        kd=robots.kd,
        back_emf=-varied["actuator_biasprm"][:, JOINTS:, 2],
        stall=varied["actuator_forcerange"][:, :JOINTS, 1],
        limit=varied["jnt_actfrcrange"][:, 1:, 1],
        damping=varied["dof_damping"][:, 6:],
        armature=varied["dof_armature"][:, 6:],
        friction=robots.friction,
        contact_time=robots.contact_time,
        delay=robots.delay,
    )
