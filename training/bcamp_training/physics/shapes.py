"""The spheres and capsules that stand for a robot's collision shapes in training.

Spheres meet the ground's planes and its boxes. Some capsules meet the boxes' edges, and the rest each other.
"""

import itertools
from typing import NamedTuple

import mujoco
import numpy as np

from bcamp.mujoco_model import body_spec
from bcamp.robots import LEGS, Robot

# Where a contact with the ground is reported: at one of four feet, at one of four limbs, or at the trunk.
FEET, LIMBS, TRUNK, SENSORS = 0, len(LEGS), 2 * len(LEGS), 2 * len(LEGS) + 1

# Radii, as shares of the trunk's height.
CORNER_RADIUS, EDGE_RADIUS, NOSE_RADIUS = 0.175, 0.22, 0.4
EDGE_INSET = 0.8  # of its radius, so that the rounded edge reaches the corner of the trunk's box
THINNEST_LIMB = 0.75  # of the foot's radius; a thinner one could pass through another in one physics step
THIGH_START = 0.15  # of its length; above that, the shoulder stands for it
ORIGIN, DOWN = np.zeros(3), np.array([0, 0, -1.0])
NEIGHBOURS = (("FR", "FL"), ("RR", "RL"), ("FR", "RR"), ("FL", "RL"))


class Sphere(NamedTuple):
    name: str
    body: str
    centre: np.ndarray
    radius: float
    sensor: int
    leg: int  # whose plane it meets


class Capsule(NamedTuple):
    name: str
    body: str
    start: np.ndarray
    end: np.ndarray
    radius: float
    sensor: int


class Part(NamedTuple):
    """A leg or the trunk. Its capsules run between its spheres."""

    spheres: list[Sphere]
    capsules: list[Capsule]


class Shapes:
    def __init__(self, robot: Robot) -> None:
        model = body_spec(robot).compile()
        limbs = {name: _limbs(robot, model, leg) for leg, name in enumerate(LEGS)}
        edges = {side: _trunk_edges(robot, side) for side in "RL"}
        self.parts = [
            *(_leg(robot, leg, *limbs[name]) for leg, name in enumerate(LEGS)),
            _trunk(robot, model),
        ]
        self.spheres = [sphere for part in self.parts for sphere in part.spheres]
        self.ground_capsules = [capsule for part in self.parts for capsule in part.capsules]
        self.capsules = list(itertools.chain(self.ground_capsules, *limbs.values(), *edges.values()))

        # No leg passes through its neighbours, or through the trunk's long edges.
        rivals = [(limbs[first], limbs[second]) for first, second in NEIGHBOURS]
        rivals += [(edges[side], limbs[f"F{side}"] + limbs[f"R{side}"]) for side in "RL"]
        self.pairs = [pair for first, second in rivals for pair in itertools.product(first, second)]


def _limb_radius(robot: Robot, model: mujoco.MjModel, body: str) -> float:
    """Half the width of the link's longest collision shape."""
    half_sizes = np.sort(model.geom_aabb[model.geom_bodyid == model.body(body).id, 3:])
    _, half_width, _ = half_sizes[half_sizes[:, -1].argmax()]
    return max(half_width, THINNEST_LIMB * robot.foot_radius)


def _limbs(robot: Robot, model: mujoco.MjModel, leg: int) -> list[Capsule]:
    """The thigh and the shin, as they meet the robot's other capsules."""
    thigh, calf = f"{LEGS[leg]}_thigh", f"{LEGS[leg]}_calf"
    knee, foot = robot.legs.thigh_length * DOWN, robot.legs.calf_length * DOWN
    return [
        Capsule(thigh, thigh, THIGH_START * knee, knee, _limb_radius(robot, model, thigh), LIMBS + leg),
        Capsule(calf, calf, ORIGIN, foot, _limb_radius(robot, model, calf), LIMBS + leg),
    ]


def _leg(robot: Robot, leg: int, thigh: Capsule, shin: Capsule) -> Part:
    name, knee_radius = LEGS[leg], max(thigh.radius, shin.radius)
    spheres = [
        Sphere(f"{name}_foot", shin.body, shin.end, robot.foot_radius, FEET + leg, leg),
        Sphere(f"{name}_knee", shin.body, ORIGIN, knee_radius, LIMBS + leg, leg),
        Sphere(f"{name}_shoulder", thigh.body, ORIGIN, robot.shoulder_radius, TRUNK, leg),
    ]
    # They end at the spheres' surfaces, so that a foot or a knee on a face makes one contact.
    capsules = [
        thigh._replace(name=f"{name}_thigh_shaft", end=thigh.end - knee_radius * DOWN),
        shin._replace(name=f"{name}_shin", start=knee_radius * DOWN, end=shin.end - robot.foot_radius * DOWN),
    ]
    return Part(spheres, capsules)


def _ends(model: mujoco.MjModel) -> tuple[float, float]:
    """How far back and forward the collision shapes of the trunk and the hips reach."""
    data = mujoco.MjData(model)
    mujoco.mj_kinematics(model, data)
    bodies = [model.body(name).id for name in ("trunk", *(f"{leg}_hip" for leg in LEGS))]
    geoms = np.isin(model.geom_bodyid, bodies)
    reach = (np.abs(data.geom_xmat[geoms, :3]) * model.geom_aabb[geoms, 3:]).sum(1)
    return (data.geom_xpos[geoms, 0] - reach).min(), (data.geom_xpos[geoms, 0] + reach).max()


def _trunk(robot: Robot, model: mujoco.MjModel) -> Part:
    _, _, height = robot.trunk_size
    radius, nose_radius = CORNER_RADIUS * height, NOSE_RADIUS * height
    tail, nose = _ends(model)
    spheres, belly = [], {}
    for leg, (name, (hip_x, hip_y, *_)) in enumerate(zip(LEGS, robot.legs.mounts, strict=True)):
        back = (robot.trunk_size / 2 - radius) * [np.sign(hip_x), np.sign(hip_y), 1]
        belly[name] = back * [1, 1, -1]
        end = np.array([nose - nose_radius if hip_x > 0 else tail + nose_radius, hip_y, 0])
        spheres += [
            Sphere(f"{name}_back", "trunk", back, radius, TRUNK, leg),
            Sphere(f"{name}_belly", "trunk", belly[name], radius, TRUNK, leg),
            Sphere(f"{name}_end", "trunk", end, nose_radius, TRUNK, leg),
        ]
    is_ball = model.geom_type == mujoco.mjtGeom.mjGEOM_SPHERE
    for chin in map(model.geom, np.flatnonzero(is_ball & (model.geom_bodyid == model.body("trunk").id))[:1]):
        # A head with a chin is narrow, so one sphere will do for its nose. The engines take a fixed number.
        right, left = (index for index, each in enumerate(spheres) if each.name in ("FR_end", "FL_end"))
        spheres[right] = spheres[right]._replace(centre=spheres[right].centre * [1, 0, 1])
        spheres[left] = spheres[left]._replace(centre=chin.pos.copy(), radius=float(chin.size[0]))
    rails = [
        Capsule(f"{side}_belly", "trunk", belly[f"R{side}"], belly[f"F{side}"], radius, TRUNK)
        for side in "RL"
    ]
    return Part(spheres, rails)


def _trunk_edges(robot: Robot, side: str) -> list[Capsule]:
    _, _, height = robot.trunk_size
    radius = EDGE_RADIUS * height
    x, y, z = (robot.trunk_size / 2 - EDGE_INSET * radius) * [1, 1 if side == "L" else -1, 1]
    return [
        Capsule(f"{side}_{name}", "trunk", np.array([-x, y, up]), np.array([x, y, up]), radius, TRUNK)
        for name, up in (("top", z), ("bottom", -z))
    ]
