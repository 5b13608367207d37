"""Impulses of stops and contacts: soft like MuJoCo's, with Coulomb friction, by projected Gauss-Seidel."""

import math

import numpy as np

from bcamp_training.physics.fast.algebra import (
    HALF, NOUGHT, ONE, TINY, TWO, ZERO, Array, Matrix, Record, Scalar, X, Y, add, along, compiled, cross,
    dot, get, get_matrix, length, put, put_matrix, sub, times,
)  # fmt: skip
from bcamp_training.physics.fast.dynamics import Spatial, motion, power, whiten_leg, whiten_trunk
from bcamp_training.physics.fast.layout import DOFS, DT, GROUND, JOINTS, TRAVEL, TURN

SWEEPS = 12
SETTLED = np.float32(0.004**2)  # (N s)^2; a sweep that changes the impulses by less is the last

Wide = tuple[Matrix, Matrix]  # a value for each degree of freedom


@compiled
def _wide(values: Array, row: int) -> Wide:
    return get_matrix(values, DOFS * row), get_matrix(values, DOFS * row + 9)


@compiled
def _overlap(a: Wide, b: Wide) -> Scalar:
    (p, q), (r, s) = a, b
    return (
        dot(p[0], r[0])
        + dot(p[1], r[1])
        + dot(p[2], r[2])
        + dot(q[0], s[0])
        + dot(q[1], s[1])
        + dot(q[2], s[2])
    )


@compiled
def _pushed(change: Wide, row: Wide, k: Scalar) -> Wide:
    (p, q), (r, s) = change, row
    return (
        (along(p[0], r[0], k), along(p[1], r[1], k), along(p[2], r[2], k)),
        (along(q[0], s[0], k), along(q[1], s[1], k), along(q[2], s[2], k)),
    )


@compiled
def _moves(joint: int, body: int) -> Scalar:
    return ONE if joint < body <= joint - joint % 3 + 3 else NOUGHT


@compiled
def _row(work: Record, row: int, body: int, other: int, load: Spatial) -> Scalar:
    """Stores the white impulse of a load between two bodies. Returns their speed along that load."""
    on_trunk = load if other == GROUND else (ZERO, ZERO)
    speed = power(on_trunk, (get(work.velocity, TURN), get(work.velocity, TRAVEL)))
    for leg in range(4):
        at, white = 3 * leg, ZERO
        if _moves(at, body) + _moves(at, other) > NOUGHT:
            impulse = (
                power(motion(work, at), load) * (_moves(at, body) - _moves(at, other)),
                power(motion(work, at + 1), load) * (_moves(at + 1, body) - _moves(at + 1, other)),
                power(motion(work, at + 2), load) * (_moves(at + 2, body) - _moves(at + 2, other)),
            )
            speed += dot(impulse, get(work.velocity, at))
            white, on_trunk = whiten_leg(work, leg, impulse, on_trunk)
        put(work.rows, DOFS * row + at, white)
    turning, travel = whiten_trunk(work, on_trunk)
    put(work.rows, DOFS * row + TURN, turning)
    put(work.rows, DOFS * row + TRAVEL, travel)
    return speed


@compiled
def _admit(shape: Record, robot: Record, work: Record, contact: int, change: Wide) -> Wide:
    """Makes a contact a critically damped spring, and applies the impulse that it had in the last step."""
    key, body, other = (
        np.int64(work.key[contact]),
        np.int64(work.body[contact]),
        np.int64(work.other[contact]),
    )
    point, normal, stop = get(work.points, 3 * contact), get(work.normals, 3 * contact), key < JOINTS
    sideways = cross(normal, Y if abs(normal[1]) < HALF else X)
    sideways = times(sideways, ONE / length(sideways))
    give = shape.joint_give[key] if stop else shape.body_give[body] + shape.body_give[other]
    softness, time = (
        give * (ONE - shape.impedance) / shape.impedance,
        shape.stop_time if stop else robot.contact_time,
    )
    rate, across, aside = DT / (shape.impedance * time), NOUGHT, NOUGHT
    for axis in range(3):
        row, direction = (
            3 * contact + axis,
            normal if axis == 0 else sideways if axis == 1 else cross(normal, sideways),
        )
        load = (direction, ZERO) if stop else (cross(point, direction), direction)
        work.goal[row] = -TWO * rate * _row(work, row, body, other, load)
        white = _wide(work.rows, row)
        change, mobility = _pushed(change, white, work.impulse[3 * key + axis]), _overlap(white, white)
        across, aside = (across, max(aside, mobility)) if axis else (mobility, aside)
    work.goal[3 * contact] += rate * work.depth[contact] / time
    put(work.gains, 3 * contact, (ONE / (across + softness), ONE / (aside + softness), softness))
    return change


@compiled
def _relax(robot: Record, work: Record, contact: int, change: Wide) -> tuple[Wide, Scalar]:
    """Improves a contact's impulse, across the surface and then along it. Also returns the change squared."""
    row, key = 3 * contact, np.int64(work.key[contact])
    old, goal, (across, aside, softness) = (
        get(work.impulse, 3 * key),
        get(work.goal, row),
        get(work.gains, row),
    )
    rows = _wide(work.rows, row), _wide(work.rows, row + 1), _wide(work.rows, row + 2)
    normal = max(old[0] + across * (goal[0] - _overlap(rows[0], change) - softness * old[0]), NOUGHT)
    change = _pushed(change, rows[0], normal - old[0])
    a = old[1] + aside * (goal[1] - _overlap(rows[1], change) - softness * old[1])
    b = old[2] + aside * (goal[2] - _overlap(rows[2], change) - softness * old[2])
    held = NOUGHT if key < JOINTS else min(robot.friction * normal / math.sqrt(a * a + b * b + TINY), ONE)
    step = sub((normal, a * held, b * held), old)
    put(work.impulse, 3 * key, add(old, step))
    return _pushed(_pushed(change, rows[1], step[1]), rows[2], step[2]), dot(step, step)


@compiled
def resolve(shape: Record, robot: Record, work: Record, count: int) -> None:
    """Adds the impulses of the contacts that were found to `work.change`."""
    change = _wide(work.change, 0)
    for contact in range(count):
        change = _admit(shape, robot, work, contact, change)
    for _ in range(SWEEPS):
        moved = NOUGHT
        for contact in range(count):
            change, step = _relax(robot, work, contact, change)
            moved += step
        if moved < SETTLED:
            break
    put_matrix(work.change, 0, change[0])
    put_matrix(work.change, 9, change[1])
