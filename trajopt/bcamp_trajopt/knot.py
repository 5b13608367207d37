"""What the costs and constraints measure at one knot in time. Built once, it serves a robot's every motion.

The unknowns are configurations and foot forces. Velocity, acceleration and jerk are differences of
neighbouring configurations, which is semi-implicit Euler integration with the velocities eliminated.
Horizontal position and yaw are relative to a frame that travels at the commanded velocity, so a
cycle, even a turning one, is simply periodic.
"""

from functools import lru_cache
from itertools import accumulate, pairwise
from typing import Any, NamedTuple

import casadi as ca
import numpy as np

from bcamp.motion import USUAL_KD, USUAL_KP
from bcamp.robots import JOINT_NAMES, LEGS, Robot
from bcamp_trajopt.dynamics import (
    HEIGHT,
    HORIZONTAL,
    JOINTS,
    POSITION,
    SIZE,
    X_AXIS,
    YAW,
    Z_AXIS,
    AngleOrder,
    Dynamics,
    LegPoints,
    rotation,
)

Velocity = tuple[float, float, float]  # forward m/s, leftward m/s, yaw rad/s

WINDOW = 4  # configurations that a knot sees: the one before it, its own and the next two
BEFORE, OWN, AFTER = range(3)  # their places in the window
FRICTION_SIDES = 8  # of the pyramid inscribed in the friction cone
# The nose and the tail, which a URDF's collision box leaves out. In leg lengths.
OVERHANG, HALF_THICKNESS = 0.18, 0.1  # beyond the hips; above and below them
NEIGHBOURS = (("FR", "RR"), ("FL", "RL"), ("FR", "FL"), ("RR", "RL"))  # legs that can hit one another


class _Quantity(NamedTuple):
    value: ca.SX
    typical_size: float  # in SI units; tolerances are relative to it


class _Parameters(NamedTuple):
    dt: ca.SX
    friction: ca.SX
    frame_before: ca.SX  # x, y and yaw of the travelling frame, relative to the knot's own
    frame_after: ca.SX
    contact: ca.SX


_PARAMETER_SIZES = (1, 1, 3, 3, len(LEGS))


def travelled(velocity: Velocity, times: np.ndarray) -> np.ndarray:
    """x, y and yaw (..., 3) of the travelling frame, which follows an arc."""
    forward, leftward, yaw_rate = velocity
    yaw = yaw_rate * times
    chord = complex(forward, leftward) * times * np.exp(0.5j * yaw) * np.sinc(yaw / (2 * np.pi))
    return np.stack([chord.real, chord.imag, yaw], -1)


def parameters(dt: float, friction: float, velocity: Velocity, contact: np.ndarray) -> np.ndarray:
    """A row for each knot, laid out as `_Parameters`."""
    shared = [dt, friction, *travelled(velocity, np.array([-dt, dt])).ravel()]
    return np.hstack([np.tile(shared, (len(contact), 1)), contact])


class Knot:
    """A function from a knot's unknowns to rows of named quantities, evaluated at all knots at once.

    Its inputs are the window's configurations and then the knot's own unknowns: the foot forces and, under a
    power limit, a power budget for each joint. The sum of |torque x speed| has kinks, on which Newton's
    method stalls. Bounding each joint by its budget, and the budgets by their sum, is the same but smooth.
    """

    def __init__(self, robot: Robot, angle_order: AngleOrder, limits_power: bool, limits_drive: bool) -> None:
        self._robot, self._dynamics = robot, Dynamics(robot, angle_order)
        self._limits_drive = limits_drive
        window = [ca.SX.sym(f"q{place}", SIZE) for place in range(WINDOW)]
        forces = ca.SX.sym("force", 3, len(LEGS))
        budgets = ca.SX.sym("power_budget", len(JOINT_NAMES) if limits_power else 0)
        given = _Parameters(*map(ca.SX.sym, _Parameters._fields, _PARAMETER_SIZES))
        quantities = self._quantities(window, forces, budgets, given)

        outputs = [ca.densify(ca.vec(quantity.value)) for quantity in quantities.values()]
        counts = [output.numel() for output in outputs]
        spans = pairwise(accumulate(counts, initial=0))
        self.rows = {name: slice(*span) for name, span in zip(quantities, spans, strict=True)}
        self.typical_sizes = np.repeat([quantity.typical_size for quantity in quantities.values()], counts)

        inputs = ca.vertcat(*window, ca.vec(forces), budgets)
        arguments = [inputs, ca.vertcat(*given)]
        # One quantity at a time, each gets the cheaper of forward and reverse differentiation.
        jacobian = ca.vertcat(*(ca.jacobian(ca.cse(output), inputs) for output in outputs))
        self._values = ca.Function("values", arguments, [ca.vertcat(*outputs)], {"cse": True})
        self._jacobian = ca.Function("jacobian", arguments, [jacobian], {"cse": True})

    def values(self, inputs: np.ndarray, given: np.ndarray) -> np.ndarray:
        return _nonzeros(self._values, inputs, given)

    def jacobians(self, inputs: np.ndarray, given: np.ndarray) -> np.ndarray:
        dense = np.zeros((len(inputs), *self._jacobian.size_out(0)))
        rows, columns = self._jacobian.sparsity_out(0).get_triplet()
        dense[:, rows, columns] = _nonzeros(self._jacobian, inputs, given)
        return dense

    def _quantities(
        self, window: list[ca.SX], forces: ca.SX, budgets: ca.SX, given: _Parameters
    ) -> dict[str, _Quantity]:
        (before, q, after, later), dt = window, given.dt
        previous, following = _in_frame(before, given.frame_before), _in_frame(after, given.frame_after)
        v, a = (following - previous) / (2 * dt), (following - 2 * q + previous) / dt**2
        ground_forces = forces * ca.repmat(given.contact.T, 3)
        missing_wrench, torques = self._dynamics.inverse(q, v, a, ground_forces)
        points, next_points = self._dynamics.leg_points(q), self._dynamics.leg_points(following)
        quantities = {
            "pose": _Quantity(q, 1),
            "velocity": _Quantity((after - before) / (2 * dt), 1),
            "acceleration": _Quantity((after - 2 * q + before) / dt**2, 1),
            "jerk": _Quantity((later - 3 * after + 3 * q - before) / dt**3, 1),
            "joint_speed": _Quantity((after - q)[JOINTS] / dt, 10),
            "dynamics": _Quantity(missing_wrench, 50),
            "torque": _Quantity(torques, 20),
            "force": _Quantity(forces, 50),
            "friction": _Quantity(_spare_grip(ground_forces, given.friction), 50),
            "foot_height": _Quantity(points.feet[Z_AXIS, :] - self._robot.foot_radius, 0.05),
            "foot_slip": _Quantity((next_points.feet - points.feet)[HORIZONTAL, :], 0.05),
            "clearance": _Quantity(self._clearances(q, points), 0.1),
            "leg_gap": _Quantity(self._leg_gaps(points), 0.1),
        }
        if self._limits_drive:
            joint_vel = v[JOINTS]
            quantities["drive"] = _Quantity(torques + self._robot.back_emf * joint_vel, 20)
            quantities["target"] = _Quantity(q[JOINTS] + (torques + USUAL_KD * joint_vel) / USUAL_KP, 0.5)
        if budgets.numel():
            # As `Clip.power` has it. The mean of two magnitudes is the greatest of these four.
            speed_in, speed_out = (q - before)[JOINTS] / dt, (after - q)[JOINTS] / dt
            powers = [torques * (i * speed_in + j * speed_out) / 2 for i in (1, -1) for j in (1, -1)]
            quantities["spare_budget"] = _Quantity(ca.vertcat(*(budgets - power for power in powers)), 200)
            quantities["power"] = _Quantity(ca.sum1(budgets), 1000)
        return quantities

    def _clearances(self, q: ca.SX, points: LegPoints) -> ca.SX:
        """The heights above the ground of the knees, the shoulders and the corners of nose and tail."""
        robot = self._robot
        reach = np.abs(robot.legs.mounts[:, X_AXIS]).max() + OVERHANG * robot.legs.length
        thickness = HALF_THICKNESS * robot.legs.length
        corners = [ca.DM([x, 0, z]) for x in (-reach, reach) for z in (-thickness, thickness)]
        up_in_trunk = self._dynamics.trunk_rotation(q)[Z_AXIS, :]
        return ca.horzcat(
            points.knees[Z_AXIS, :] - robot.foot_radius,
            points.shoulders[Z_AXIS, :] - robot.shoulder_radius,
            *(q[HEIGHT] + up_in_trunk @ corner for corner in corners),
        )

    def _leg_gaps(self, points: LegPoints) -> ca.SX:
        """The distances from the centre of each foot to the axes of the calves next to it."""
        gaps = []
        for pair in NEIGHBOURS:
            for own, other in (map(LEGS.index, pair), map(LEGS.index, reversed(pair))):
                knee = points.knees[:, other]
                to_foot, calf = points.feet[:, own] - knee, points.feet[:, other] - knee
                along = ca.fmin(ca.fmax(ca.dot(to_foot, calf) / self._robot.legs.calf_length**2, 0), 1)
                gaps.append(ca.sqrt(ca.sumsqr(along * calf - to_foot) + 1e-9))  # differentiable at zero
        return ca.horzcat(*gaps)


@lru_cache(8)
def knot_for(robot: Robot, angle_order: AngleOrder, limits_power: bool, limits_drive: bool) -> Knot:
    """Building one takes longer than solving most motions."""
    return Knot(robot, angle_order, limits_power, limits_drive)


def _in_frame(q: ca.SX, frame: ca.SX) -> ca.SX:
    x, y, yaw = ca.vertsplit(frame)
    position = rotation(Z_AXIS, yaw) @ q[POSITION] + ca.vertcat(x, y, 0)
    return ca.vertcat(position, q[YAW] + yaw, q[YAW + 1 :])


def _spare_grip(forces: ca.SX, friction: ca.SX) -> ca.SX:
    """How far each foot's force is inside each side of the friction pyramid."""
    angles = np.arange(FRICTION_SIDES) * 2 * np.pi / FRICTION_SIDES
    sideways = ca.DM(np.stack([np.cos(angles), np.sin(angles)], 1)) @ forces[HORIZONTAL, :]
    grip = friction * np.cos(np.pi / FRICTION_SIDES) * forces[Z_AXIS, :]
    return ca.repmat(grip, FRICTION_SIDES) - sideways


@lru_cache(16)
def _mapped(function: ca.Function, knots: int) -> ca.Function:
    return function.map(knots)


def _nonzeros(function: ca.Function, inputs: np.ndarray, given: np.ndarray) -> np.ndarray:
    """The non-zeros of `function` at each knot, without CasADi's slow conversions from NumPy."""
    result = np.empty((len(inputs), function.nnz_out(0)))
    buffer: Any  # CasADi's stubs give the signatures of C++, not of Python
    buffer, evaluate = _mapped(function, len(inputs)).buffer()
    buffer.set_arg(0, inputs.data)
    buffer.set_arg(1, given.data)
    buffer.set_res(0, result.data)
    evaluate()
    return result
