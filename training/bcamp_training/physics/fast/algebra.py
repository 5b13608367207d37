"""Vectors as tuples, which the compiler keeps in registers. A matrix is its three columns."""

import math
from typing import Any

import numba
import numpy as np

Vector = tuple[Any, Any, Any]
Matrix = tuple[Vector, Vector, Vector]
Array = Any
Record = Any  # of `layout`
Scalar = Any

# A plain Python number would make its whole expression double precision, which most GPUs are slow at.
NOUGHT, HALF, ONE, TWO, TINY = map(np.float32, (0, 0.5, 1, 2, 1e-12))
ZERO, X, Y, Z = (NOUGHT, NOUGHT, NOUGHT), (ONE, NOUGHT, NOUGHT), (NOUGHT, ONE, NOUGHT), (NOUGHT, NOUGHT, ONE)

index = np.uint64  # Numba tests a signed index for counting from the end, which stops vectorisation

compiled = numba.njit(  # type: ignore[call-overload]
    fastmath=True,
    error_model="numpy",
    forceinline=True,
    no_cpython_wrapper=True,
    no_cfunc_wrapper=True,
    _nrt=False,
)


@compiled
def get(values: Array, at: int) -> Vector:
    return values[index(at)], values[index(at + 1)], values[index(at + 2)]


@compiled
def put(values: Array, at: int, a: Vector) -> None:
    values[index(at)], values[index(at + 1)], values[index(at + 2)] = a


@compiled
def get_matrix(values: Array, at: int) -> Matrix:
    return get(values, at), get(values, at + 3), get(values, at + 6)


@compiled
def put_matrix(values: Array, at: int, m: Matrix) -> None:
    put(values, at, m[0])
    put(values, at + 3, m[1])
    put(values, at + 6, m[2])


@compiled
def add(a: Vector, b: Vector) -> Vector:
    return a[0] + b[0], a[1] + b[1], a[2] + b[2]


@compiled
def sub(a: Vector, b: Vector) -> Vector:
    return a[0] - b[0], a[1] - b[1], a[2] - b[2]


@compiled
def times(a: Vector, k: Scalar) -> Vector:
    return a[0] * k, a[1] * k, a[2] * k


@compiled
def along(start: Vector, direction: Vector, distance: Scalar) -> Vector:
    return add(start, times(direction, distance))


@compiled
def dot(a: Vector, b: Vector) -> Scalar:
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]


@compiled
def cross(a: Vector, b: Vector) -> Vector:
    return a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]


@compiled
def length(a: Vector) -> Scalar:
    return math.sqrt(dot(a, a) + TINY)


@compiled
def clamp(x: Scalar, low: Scalar, high: Scalar) -> Scalar:
    return min(max(x, low), high)


@compiled
def apply(m: Matrix, a: Vector) -> Vector:
    return along(along(times(m[0], a[0]), m[1], a[1]), m[2], a[2])


@compiled
def undo(m: Matrix, a: Vector) -> Vector:
    """The transpose, applied."""
    return dot(m[0], a), dot(m[1], a), dot(m[2], a)


@compiled
def _rotate(w: Scalar, u: Vector, a: Vector) -> Vector:
    return along(a, cross(u, along(cross(u, a), a, w)), TWO)


@compiled
def rotation(values: Array, at: int) -> Matrix:
    """Of the wxyz quaternion that starts there."""
    w, u = values[at], get(values, at + 1)
    return _rotate(w, u, X), _rotate(w, u, Y), _rotate(w, u, Z)


@compiled
def plus(a: Matrix, b: Matrix) -> Matrix:
    return add(a[0], b[0]), add(a[1], b[1]), add(a[2], b[2])


@compiled
def minus(a: Matrix, b: Matrix) -> Matrix:
    return sub(a[0], b[0]), sub(a[1], b[1]), sub(a[2], b[2])


@compiled
def diagonal(k: Scalar) -> Matrix:
    return (k, NOUGHT, NOUGHT), (NOUGHT, k, NOUGHT), (NOUGHT, NOUGHT, k)


@compiled
def outer(a: Matrix, b: Matrix) -> Matrix:
    """`a` times the transpose of `b`."""
    return apply(a, undo(b, X)), apply(a, undo(b, Y)), apply(a, undo(b, Z))


@compiled
def whitener(m: Matrix) -> Matrix:
    """The inverse of a symmetric matrix's Cholesky factor. It reads the upper triangle."""
    a = ONE / math.sqrt(m[0][0])
    ba, ca = m[1][0] * a, m[2][0] * a
    b = ONE / math.sqrt(m[1][1] - ba * ba)
    cb = (m[2][1] - ca * ba) * b
    c = ONE / math.sqrt(m[2][2] - ca * ca - cb * cb)
    return (a, -ba * a * b, (ba * cb * b - ca) * a * c), (NOUGHT, b, -cb * b * c), (NOUGHT, NOUGHT, c)
