"""Lists the joints that are past a stop, and the parts that are in the ground or in each other."""

import numpy as np

from bcamp_training.physics.fast.algebra import (
    HALF, NOUGHT, ONE, TINY, ZERO, Array, Matrix, Record, Scalar, Vector, add, along, apply, clamp,
    compiled, dot, get, get_matrix, length, put, rotation, sub, times, undo,
)  # fmt: skip
from bcamp_training.physics.fast.layout import (
    CAPSULE_PAIRS, CAPSULES, DT, GROUND, GROUND_POS, GROUND_QUAT, JOINTS, MAX_CONTACTS, QPOS, SPHERES,
)  # fmt: skip

CLOSING = np.float32(10) * DT  # m; no two parts of the robot come nearer by more in one step


@compiled
def _note(
    work: Record, count: int, key: int, bodies: tuple[int, int], depth: Scalar, point: Vector, normal: Vector
) -> int:
    """Returns the new count. The normal pushes the first body out of the second."""
    if depth <= NOUGHT or count == MAX_CONTACTS:
        put(work.impulse, 3 * key, ZERO)
        return count
    work.key[count], work.body[count], work.other[count], work.depth[count] = key, bodies[0], bodies[1], depth
    put(work.points, 3 * count, point)
    put(work.normals, 3 * count, normal)
    return count + 1


@compiled
def _located(work: Record, body: int, point: Vector) -> Vector:
    return add(get(work.frames, 12 * body + 9), apply(get_matrix(work.frames, 12 * body), point))


@compiled
def _stops(shape: Record, work: Record) -> int:
    count = 0
    for joint in range(JOINTS):
        angle = work.state[QPOS + 7 + joint]
        under, over = shape.joint_range[joint, 0] - angle, angle - shape.joint_range[joint, 1]
        axis, parent = (
            times(get(work.motions, 6 * joint), ONE if under > over else -ONE),
            joint if joint % 3 else 0,
        )
        count = _note(work, count, joint, (joint + 1, parent), max(under, over), ZERO, axis)
    return count


@compiled
def _on_ground(shape: Record, work: Record, trunk: Matrix, count: int) -> int:
    for leg in range(4):
        up = rotation(work.state, GROUND_QUAT + 4 * leg)[2]
        normal, height = (
            undo(trunk, up),
            dot(up, sub(get(work.state, QPOS), get(work.state, GROUND_POS + 3 * leg))),
        )
        for sphere in range(leg * SPHERES // 4, (leg + 1) * SPHERES // 4):
            body, radius = np.int64(shape.sphere_body[sphere]), shape.sphere_radius[sphere]
            centre = _located(work, body, get(shape.spheres, 3 * sphere))
            depth = radius - height - dot(normal, centre)
            point = along(centre, normal, HALF * depth - radius)
            count = _note(work, count, JOINTS + sphere, (body, GROUND), depth, point, normal)
    return count


@compiled
def _nearest(capsules: Array, first: int, second: int) -> tuple[Vector, Vector]:
    p, u = get(capsules, 6 * first), get(capsules, 6 * first + 3)
    q, v = get(capsules, 6 * second), get(capsules, 6 * second + 3)
    uu, uv, vv, ur, vr = dot(u, u), dot(u, v), dot(v, v), dot(u, sub(p, q)), dot(v, sub(p, q))
    s = clamp((uv * vr - ur * vv) / max(uu * vv - uv * uv, TINY), NOUGHT, ONE)
    t = clamp((uv * s + vr) / vv, NOUGHT, ONE)
    return along(p, u, clamp((uv * t - ur) / uu, NOUGHT, ONE)), along(q, v, t)


@compiled
def _on_itself(shape: Record, work: Record, count: int) -> int:
    for capsule in range(CAPSULES):
        body, at = np.int64(shape.capsule_body[capsule]), 6 * capsule
        start = _located(work, body, get(shape.capsules, at))
        put(work.capsules, at + 3, apply(get_matrix(work.frames, 12 * body), get(shape.capsules, at + 3)))
        put(work.capsules, at, start)
    for pair in range(CAPSULE_PAIRS):
        work.gap[pair] -= CLOSING
        if work.gap[pair] > NOUGHT:
            continue
        first, second = np.int64(shape.pairs[pair, 0]), np.int64(shape.pairs[pair, 1])
        p, q = _nearest(work.capsules, first, second)
        distance, radius = length(sub(p, q)), shape.capsule_radius[first]
        work.gap[pair] = gap = distance - radius - shape.capsule_radius[second]
        bodies = np.int64(shape.capsule_body[first]), np.int64(shape.capsule_body[second])
        normal = times(sub(p, q), ONE / distance)
        point = along(p, normal, -HALF * gap - radius)
        count = _note(work, count, JOINTS + SPHERES + pair, bodies, -gap, point, normal)
    return count


@compiled
def find(shape: Record, work: Record, trunk: Matrix) -> int:
    return _on_itself(shape, work, _on_ground(shape, work, trunk, _stops(shape, work)))
