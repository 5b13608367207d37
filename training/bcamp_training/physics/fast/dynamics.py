"""One robot's rigid-body dynamics: Newton-Euler for the forces, composite bodies for the mass matrix.

The mass matrix is factorised in 3 x 3 blocks, legs first, so that no leg's block meets another's. In the
factor's coordinates, called white, the mass matrix is the identity: an impulse is its own change of velocity.
"""

import math

from bcamp_training.physics.fast.algebra import (
    ZERO, Matrix, Record, Scalar, Vector, X, Y, Z, add, along, apply, compiled, cross, diagonal, dot, get,
    get_matrix, minus, outer, plus, put, put_matrix, sub, times, undo, whitener,
)  # fmt: skip
from bcamp_training.physics.fast.layout import DT, QPOS, TRAVEL, TURN

Spatial = tuple[Vector, Vector]  # a turning and a travel, or a torque and a force
Inertia = tuple[Scalar, Vector, Matrix]  # mass, and its first and second moments
Frame = tuple[Matrix, Vector, Spatial, Spatial]  # axes, origin, velocity, and acceleration with no torques
Body = tuple[Inertia, Spatial]  # with the load that gives it that acceleration


@compiled
def motion(work: Record, joint: int) -> Spatial:
    return get(work.motions, 6 * joint), get(work.motions, 6 * joint + 3)


@compiled
def power(a: Spatial, b: Spatial) -> Scalar:
    return dot(a[0], b[0]) + dot(a[1], b[1])


@compiled
def _momentum(inertia: Inertia, velocity: Spatial) -> Spatial:
    (mass, first, second), (turning, travel) = inertia, velocity
    return add(apply(second, turning), cross(first, travel)), along(cross(turning, first), travel, mass)


@compiled
def _body(robot: Record, work: Record, body: int, frame: Frame) -> Body:
    axes, origin, velocity, drift = frame
    mass, centre = robot.mass[body], add(origin, apply(axes, get(robot.centre, 3 * body)))
    first, own = times(centre, mass), outer(outer(axes, get_matrix(robot.inertia, 9 * body)), axes)
    shift = minus(diagonal(dot(first, centre)), outer((first, ZERO, ZERO), (centre, ZERO, ZERO)))
    inertia = mass, first, plus(own, shift)
    (spin, momentum), (torque, force) = _momentum(inertia, velocity), _momentum(inertia, drift)
    put_matrix(work.frames, 12 * body, axes)
    put(work.frames, 12 * body + 9, origin)
    torque = add(torque, add(cross(velocity[0], spin), cross(velocity[1], momentum)))
    return inertia, (torque, add(force, cross(velocity[0], momentum)))


@compiled
def _joined(a: Body, b: Body) -> Body:
    inertia = a[0][0] + b[0][0], add(a[0][1], b[0][1]), plus(a[0][2], b[0][2])
    return inertia, (add(a[1][0], b[1][0]), add(a[1][1], b[1][1]))


@compiled
def _hinge(shape: Record, work: Record, joint: int, about_x: bool, parent: Frame) -> tuple[Frame, Spatial]:
    (x, y, z), origin, velocity, drift = parent
    origin = add(origin, apply((x, y, z), get(shape.joint_pos, 3 * joint)))
    angle, speed = work.state[QPOS + 7 + joint], work.velocity[joint]
    sin, cos = math.sin(angle), math.cos(angle)
    if about_x:
        axis, y, z = x, along(times(y, cos), z, sin), along(times(z, cos), y, -sin)
    else:
        axis, z, x = y, along(times(z, cos), x, sin), along(times(x, cos), z, -sin)
    lever = cross(origin, axis)
    put(work.motions, 6 * joint, axis)
    put(work.motions, 6 * joint + 3, lever)
    turning, travel = times(axis, speed), times(lever, speed)
    drift = (
        add(drift[0], cross(velocity[0], turning)),
        add(drift[1], add(cross(velocity[0], travel), cross(velocity[1], turning))),
    )
    return ((x, y, z), origin, (add(velocity[0], turning), add(velocity[1], travel)), drift), (axis, lever)


@compiled
def _leg(shape: Record, robot: Record, work: Record, leg: int, trunk: Frame) -> Body:
    """Stores the leg's blocks of the factor, adds its loads to `work.change`, and returns it as one body."""
    at = 3 * leg
    hip_frame, hip_axis = _hinge(shape, work, at, True, trunk)
    hip = _body(robot, work, at + 1, hip_frame)
    thigh_frame, thigh_axis = _hinge(shape, work, at + 1, False, hip_frame)
    thigh = _body(robot, work, at + 2, thigh_frame)
    calf_frame, calf_axis = _hinge(shape, work, at + 2, False, thigh_frame)
    calf = _body(robot, work, at + 3, calf_frame)
    thigh = _joined(thigh, calf)
    hip = _joined(hip, thigh)

    loads = power(hip_axis, hip[1]), power(thigh_axis, thigh[1]), power(calf_axis, calf[1])
    put(work.change, at, along(get(work.change, at), loads, -DT))
    a, b, c = _momentum(hip[0], hip_axis), _momentum(thigh[0], thigh_axis), _momentum(calf[0], calf_axis)
    turning, travel = (a[0], b[0], c[0]), (a[1], b[1], c[1])
    axes, levers = (hip_axis[0], thigh_axis[0], calf_axis[0]), (hip_axis[1], thigh_axis[1], calf_axis[1])
    own = (
        along(add(undo(axes, a[0]), undo(levers, a[1])), X, robot.armature[at]),
        along(add(undo(axes, b[0]), undo(levers, b[1])), Y, robot.armature[at + 1]),
        along(add(undo(axes, c[0]), undo(levers, c[1])), Z, robot.armature[at + 2]),
    )
    white = whitener(own)
    _store(work, leg, white, outer(turning, white), outer(travel, white))
    return hip


@compiled
def _store(work: Record, part: int, a: Matrix, b: Matrix, c: Matrix) -> None:
    put_matrix(work.factor, 27 * part, a)
    put_matrix(work.factor, 27 * part + 9, b)
    put_matrix(work.factor, 27 * part + 18, c)


@compiled
def _blocks(work: Record, part: int) -> tuple[Matrix, Matrix, Matrix]:
    """A leg's whitener and its ties to turning and travel; for part 4, their own whiteners and tie."""
    at = 27 * part
    return get_matrix(work.factor, at), get_matrix(work.factor, at + 9), get_matrix(work.factor, at + 18)


@compiled
def whiten_leg(work: Record, leg: int, impulse: Vector, on_trunk: Spatial) -> tuple[Vector, Spatial]:
    """Also returns what is then left of the impulse on the trunk."""
    white, turning, travel = _blocks(work, leg)
    impulse = apply(white, impulse)
    return impulse, (sub(on_trunk[0], apply(turning, impulse)), sub(on_trunk[1], apply(travel, impulse)))


@compiled
def whiten_trunk(work: Record, impulse: Spatial) -> Spatial:
    turning, travel, tie = _blocks(work, 4)
    first = apply(turning, impulse[0])
    return first, apply(travel, sub(impulse[1], apply(tie, first)))


@compiled
def prepare(shape: Record, robot: Record, work: Record, up: Vector) -> None:
    """Takes the motors' impulses in `work.change`, adds gravity's and the motion's own, and whitens them."""
    # An observer who travels with the trunk sees the same forces.
    trunk = (X, Y, Z), ZERO, (get(work.velocity, TURN), ZERO), (ZERO, times(up, shape.gravity))
    whole, passed = _body(robot, work, 0, trunk), (ZERO, ZERO)
    turning = travel = tie = (ZERO, ZERO, ZERO)
    for leg in range(4):
        whole = _joined(whole, _leg(shape, robot, work, leg, trunk))
        _, a, b = _blocks(work, leg)
        turning, travel, tie = plus(turning, outer(a, a)), plus(travel, outer(b, b)), plus(tie, outer(b, a))
        white, passed = whiten_leg(work, leg, get(work.change, 3 * leg), passed)
        put(work.change, 3 * leg, white)
    (mass, first, second), load = whole
    turning = whitener(minus(second, turning))
    tie = outer(minus((cross(X, first), cross(Y, first), cross(Z, first)), tie), turning)
    _store(work, 4, turning, whitener(minus(diagonal(mass), plus(travel, outer(tie, tie)))), tie)
    passed = whiten_trunk(work, (along(passed[0], load[0], -DT), along(passed[1], load[1], -DT)))
    put(work.change, TURN, passed[0])
    put(work.change, TRAVEL, passed[1])


@compiled
def accelerate(work: Record) -> Vector:
    """Adds the white `work.change` to the joints' speeds and the turning. Returns the change in travel."""
    turning_white, travel_white, tie = _blocks(work, 4)
    travel = undo(travel_white, get(work.change, TRAVEL))
    turning = undo(turning_white, sub(get(work.change, TURN), undo(tie, travel)))
    for leg in range(4):
        white, a, b = _blocks(work, leg)
        change = undo(white, sub(get(work.change, 3 * leg), add(undo(a, turning), undo(b, travel))))
        put(work.velocity, 3 * leg, add(get(work.velocity, 3 * leg), change))
    put(work.velocity, TURN, add(get(work.velocity, TURN), turning))
    return travel
