"""A motion's costs and constraints (the paper's Eq. 4-10), as targets and bounds on the rows of a knot."""

from itertools import pairwise

import numpy as np
from numpy.typing import ArrayLike

from bcamp.kinematics import GRAVITY
from bcamp.robots import JOINT_NAMES, LEG_PARTS
from bcamp_trajopt import knot
from bcamp_trajopt.dynamics import HEIGHT, HORIZONTAL, JOINTS, SIZE
from bcamp_trajopt.motions import Motion
from bcamp_trajopt.solver import Problem
from bcamp_trajopt.timeline import Timeline

HEADROOM = 0.97  # the share of the torque, speed and power limits that a motion may use
JOINT_MARGIN, WIDE_JOINT_MARGIN = 0.03, 0.1  # rad from each stop; the second with a `strength`
CLEARANCE, WIDE_CLEARANCE = 0.05, 0.14  # leg lengths under knees, shoulders and trunk; likewise
LEG_GAP = 2.5  # foot radii, from the centre of a foot to the axis of another leg's calf
MIN_SWING_HEIGHT = 0.001  # m
APEX_SPEED = 0.1  # m/s up or down, at the knot nearest to an apex


def _by_coordinate(
    horizontal: float = 0, height: float = 0, attitude: float = 0, legs: ArrayLike = 0
) -> np.ndarray:
    """`legs` is one number, or those of hip, thigh and calf."""
    return np.r_[[horizontal] * 2, height, [attitude] * 3, np.resize(legs, len(JOINT_NAMES))]


# Each weight multiplies the square of a quantity in SI units.
WEIGHTS: dict[str, ArrayLike] = {
    "pose": _by_coordinate(height=3000, attitude=300, legs=[30, 3, 3]),
    "velocity": _by_coordinate(horizontal=3, height=1, attitude=0.3, legs=0.003),
    "acceleration": _by_coordinate(horizontal=1e-3, height=1e-3, attitude=1e-3, legs=1e-5),
    "jerk": _by_coordinate(horizontal=3e-6, height=3e-6, attitude=3e-6, legs=1e-9),
    "torque": 1e-2,
    "force": 1e-5,
}
REQUIRED_POSE_WEIGHT = _by_coordinate(horizontal=1e6, height=1e6, attitude=3e4, legs=3e4)
TRAVEL_WEIGHT = 30  # on the way to a pose's x and y
PACE_WEIGHT = 3000  # on keeping up with the commanded velocity, which a cycle does by construction
JUMP_HEIGHT_SHARE = 0.5  # of the height's usual weight, to leave room for the push and the landing
FREE_LEG_WEIGHT = 30  # on the pose of a leg in flight, or of one that never touches the ground
LIFT_WEIGHT = 2e4
LIFT_SHARPNESS = 1.5  # the power of the sine along which a foot is lifted
# On a foot's force, by the knots around it that are in the air. Smooth joints alone would land with a bang.
SOFT_CONTACT_WEIGHTS = (3e-4, 4e-3, 0, 4e-3, 3e-4)
# At the ends of a motion that is no cycle: on the velocity if it travels or rests, and on coming to rest.
STEADY_WEIGHT = _by_coordinate(horizontal=1e4, height=1e4, attitude=1e4)
REST_WEIGHT = STEADY_WEIGHT + _by_coordinate(legs=100)
SETTLING_WEIGHT = _by_coordinate(horizontal=0.1, height=0.1, attitude=0.1, legs=2e-5)


def build(motion: Motion, timeline: Timeline) -> Problem:
    robot, contact, knots = motion.robot, timeline.contact, len(timeline.contact)
    window = _window(knots, motion.cyclic)
    configurations = np.zeros((window.max() + 1, SIZE))
    configurations[window[0]], configurations[window[-1]] = timeline.reference[[0, -1]]
    configurations[window[:, knot.OWN]] = timeline.reference

    mean_support = robot.mass * GRAVITY * knots / contact.sum()
    own_unknowns = (contact[:, :, None] * [0, 0, mean_support]).reshape(knots, -1)
    if motion.power:
        budgets = np.full((knots, len(JOINT_NAMES)), HEADROOM * motion.power / len(JOINT_NAMES))
        own_unknowns = np.hstack([own_unknowns, budgets])

    problem = Problem(
        knot.knot_for(robot, timeline.angle_order, motion.power is not None, motion.strength is not None),
        window,
        knot.parameters(timeline.dt, motion.friction, motion.velocity, contact),
        configurations,
        own_unknowns,
    )
    _constrain(problem, motion, timeline)
    for quantity, weight in WEIGHTS.items():
        problem.weight[:, problem.knot.rows[quantity]] = weight
    _weigh_poses(problem, motion, timeline)
    _weigh_steps(problem, motion, timeline)
    if not motion.cyclic:
        _weigh_ends(problem, motion)
    return problem


def _window(knots: int, cyclic: bool) -> np.ndarray:
    """For each knot, the configurations that it sees."""
    seen = np.arange(knots)[:, None] + np.arange(knot.WINDOW)
    if not cyclic:
        return seen
    # Storing a cycle folded in two (first, last, second, ...) keeps all neighbours within a narrow band.
    place = np.minimum(2 * np.arange(knots), 2 * (knots - np.arange(knots)) - 1)
    return place[(seen - knot.OWN) % knots]


def _constrain(problem: Problem, motion: Motion, timeline: Timeline) -> None:
    def bound(
        quantity: str, low: ArrayLike = -np.inf, high: ArrayLike = np.inf, where: np.ndarray | bool = True
    ) -> None:
        np.copyto(problem.lower[:, problem.knot.rows[quantity]], low, where=where)
        np.copyto(problem.upper[:, problem.knot.rows[quantity]], high, where=where)

    def bound_one(quantity: str, at_knot: int, coordinate: int | slice, low: float, high: float) -> None:
        where = np.zeros(timeline.reference.shape, bool)
        where[at_knot, coordinate] = True
        bound(quantity, low, high, where)

    robot, free_trunk = motion.robot, np.full(JOINTS.start, np.inf)
    margin = WIDE_JOINT_MARGIN if motion.strength else JOINT_MARGIN
    lowest, highest = robot.joint_lower + margin, robot.joint_upper - margin
    bound("pose", np.r_[-free_trunk, lowest], np.r_[free_trunk, highest])
    bound_one("pose", 0, HORIZONTAL, 0, 0)  # it starts above the origin
    bound("joint_speed", -HEADROOM * robot.speed_limit, HEADROOM * robot.speed_limit)
    torque = HEADROOM * (motion.strength or 1) * robot.torque_limit
    bound("torque", -torque, torque)
    if motion.strength:
        stall_torque = motion.strength * robot.back_emf * robot.speed_limit
        bound("drive", -stall_torque, stall_torque)
        bound("target", robot.joint_lower, robot.joint_upper)
    if motion.power:
        bound("spare_budget", low=0)
        bound("power", high=HEADROOM * motion.power)
    bound("dynamics", 0, 0)
    bound("clearance", low=(WIDE_CLEARANCE if motion.strength else CLEARANCE) * robot.legs.length)
    bound("leg_gap", low=LEG_GAP * robot.foot_radius)

    contact = timeline.contact
    next_contact = np.vstack([contact[1:], contact[0 if motion.cyclic else -1]])
    bound("friction", low=0, where=np.repeat(contact, knot.FRICTION_SIDES, axis=1))
    bound("foot_height", low=MIN_SWING_HEIGHT, where=~contact)
    bound("foot_height", 0, 0, where=contact)
    bound("foot_slip", 0, 0, where=np.repeat(contact & next_contact, 2, axis=1))
    for first, last, apex in timeline.flights:
        if apex:
            middle = (first + last) // 2
            bound_one("pose", middle, HEIGHT, apex, apex)
            bound_one("velocity", middle, HEIGHT, -APEX_SPEED, APEX_SPEED)


def _flying(timeline: Timeline) -> np.ndarray:
    flying = np.zeros(len(timeline.contact), bool)
    for flight in timeline.flights:
        flying[flight.first_knot + 1 : flight.last_knot] = True
    return flying


def _weigh_poses(problem: Problem, motion: Motion, timeline: Timeline) -> None:
    rows = problem.knot.rows["pose"]
    target, weight, flying = problem.target[:, rows], problem.weight[:, rows], _flying(timeline)
    target[:] = timeline.reference
    if flying.any():
        weight[:, HEIGHT] *= np.where(flying, 0, JUMP_HEIGHT_SHARE)
    free_legs = flying[:, None] | ~timeline.contact.any(0)
    weight[:, JOINTS][np.repeat(free_legs, len(LEG_PARTS), axis=1)] = FREE_LEG_WEIGHT
    if timeline.reference[:, HORIZONTAL].any():
        weight[:, HORIZONTAL] = TRAVEL_WEIGHT
    elif any(motion.velocity) and not motion.cyclic:
        weight[:, HORIZONTAL] = PACE_WEIGHT

    required = ~np.isnan(timeline.required)
    np.copyto(target, timeline.required, where=required)
    np.copyto(weight, REQUIRED_POSE_WEIGHT, where=required)


def _weigh_steps(problem: Problem, motion: Motion, timeline: Timeline) -> None:
    """Feet land and leave softly, and rise in an arc between two contacts."""
    contact, knots, flying = timeline.contact, len(timeline.contact), _flying(timeline)
    reach = len(SOFT_CONTACT_WEIGHTS) // 2
    in_air = ~np.pad(contact, ((reach, reach), (0, 0)), "wrap" if motion.cyclic else "edge")
    softness = sum(in_air[i : i + knots] * weight for i, weight in enumerate(SOFT_CONTACT_WEIGHTS))
    problem.weight[:, problem.knot.rows["force"]] += np.repeat(softness, 3, axis=1)

    rows = problem.knot.rows["foot_height"]
    target, weight = problem.target[:, rows], problem.weight[:, rows]
    for leg, on_ground in enumerate(contact.T):
        down = np.flatnonzero(on_ground)
        for lift_off, touchdown in pairwise([*down, *down[:1] + knots] if motion.cyclic else down):
            swing = np.arange(lift_off + 1, touchdown)
            if motion.lift and not flying[swing % knots].any():
                arc = np.sin(np.pi * (swing - lift_off) / (touchdown - lift_off)) ** LIFT_SHARPNESS
                target[swing % knots, leg], weight[swing % knots, leg] = motion.lift * arc, LIFT_WEIGHT


def _weigh_ends(problem: Problem, motion: Motion) -> None:
    """It starts and ends at its commanded velocity, which may be rest."""
    rows, ends = problem.knot.rows, [0, -1]
    if any(motion.velocity):
        problem.weight[ends, rows["velocity"]] = STEADY_WEIGHT
    else:
        problem.weight[ends, rows["velocity"]] = REST_WEIGHT
        problem.weight[-1, rows["acceleration"]] = SETTLING_WEIGHT
