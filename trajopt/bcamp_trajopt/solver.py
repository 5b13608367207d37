"""A primal-dual interior-point method with a Gauss-Newton Hessian, on the band that a trajectory forms."""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import solveh_banded

from bcamp_trajopt import knot
from bcamp_trajopt.dynamics import SIZE

MAX_ITERATIONS = 200
PATIENCE = 30  # iterations without progress towards the constraints
TOLERANCE = 1e-4  # on constraints, in `knot.UNITS`
MAX_STEP = 0.4  # rad or m
STIFFNESS = 1e6  # of the augmented Lagrangian on equalities; much more would spoil the factorisation
_POSES = knot.WINDOW * SIZE


class Problem:
    """Minimise the sum of `weight * (row - target)**2` with `lower <= row <= upper`, over knots and rows.

    `window` lists the configurations that each knot sees. `poses` and `forces` are the first guess.
    """

    def __init__(
        self, window: np.ndarray, parameters: np.ndarray, poses: np.ndarray, forces: np.ndarray
    ) -> None:
        self.window, self.parameters, self.poses, self.forces = window, parameters, poses, forces
        shape = len(window), knot.OUTPUTS
        self.target, self.weight = np.zeros(shape), np.zeros(shape)
        self.lower, self.upper = np.full(shape, -np.inf), np.full(shape, np.inf)

    def inputs(self, poses: np.ndarray, forces: np.ndarray) -> np.ndarray:
        return np.hstack([poses[self.window].reshape(len(forces), -1), forces])


@dataclass(frozen=True)
class Solution:
    converged: bool
    poses: np.ndarray
    rows: np.ndarray
    pressure: np.ndarray  # knots x rows: how hard each inequality holds the motion back


class _Newton:
    """Solves the normal equations. Forces belong to one knot each, so they are eliminated first."""

    def __init__(self, window: np.ndarray) -> None:
        self.index = (window[:, :, None] * SIZE + np.arange(SIZE)).reshape(len(window), -1)
        row, column = self.index[:, :, None], self.index[:, None, :]
        self.shape = self.index.max() + 1, np.ptp(self.index, axis=1).max() + 1
        self.below = np.flatnonzero(row >= column)
        self.slot = (column * (self.shape[1] - 1) + row).ravel()[self.below]

    def step(
        self, jacobian: np.ndarray, weight: np.ndarray, residual: np.ndarray, damping: float
    ) -> tuple[np.ndarray, np.ndarray]:
        hessian = _transposed(jacobian) @ (weight[:, :, None] * jacobian)
        gradient = _transposed(jacobian) @ residual[:, :, None]
        root = np.linalg.inv(np.linalg.cholesky(hessian[:, _POSES:, _POSES:]))
        coupling, free = root @ hessian[:, _POSES:, :_POSES], root @ gradient[:, _POSES:]
        reduced = hessian[:, :_POSES, :_POSES] - _transposed(coupling) @ coupling
        band = np.bincount(self.slot, reduced.ravel()[self.below], np.prod(self.shape)).reshape(self.shape)
        band[:, 0] += damping + 1e-14 * band[:, 0]
        right = np.bincount(self.index.ravel(), (_transposed(coupling) @ free - gradient[:, :_POSES]).ravel())
        poses = solveh_banded(band.T, right, lower=True, overwrite_ab=True, check_finite=False)
        forces = -_transposed(root) @ (free + coupling @ poses[self.index][:, :, None])
        return poses.reshape(-1, SIZE), forces[:, :, 0]


def _transposed(matrices: np.ndarray) -> np.ndarray:
    return matrices.swapaxes(1, 2)


def _room(positive: np.ndarray, change: np.ndarray) -> float:
    """The share of `change` that keeps every value positive."""
    return 1 / max(1, (-change / positive).max() / 0.99)


def solve(p: Problem) -> Solution:
    poses, forces, newton = p.poses.copy(), p.forces.copy(), _Newton(p.window)
    equal = p.lower == p.upper
    stiffness, level = equal * STIFFNESS / knot.UNITS**2, np.where(equal, p.lower, 0)
    # Inequality i is scale[i] * (rows.flat[at[i]] - bound[i]) = slack[i] > 0.
    low, high = (np.flatnonzero(np.isfinite(limit) & ~equal) for limit in (p.lower, p.upper))
    at, bound = np.concatenate([low, high]), np.concatenate([p.lower.flat[low], p.upper.flat[high]])
    scale = np.repeat([1, -1], [len(low), len(high)]) / knot.UNITS[at % knot.OUTPUTS]

    def by_row(values: np.ndarray) -> np.ndarray:
        return np.bincount(at, values, equal.size).reshape(equal.shape)

    rows = knot.values(p.inputs(poses, forces), p.parameters)
    slack, barrier = np.maximum(scale * (rows.take(at) - bound), 0.3), 0.1
    dual, multiplier = barrier / slack, np.zeros_like(rows)
    damping, previous, stale, converged, violations = 1e-2, np.zeros_like(poses), np.inf, False, []
    for _ in range(MAX_ITERATIONS):
        if stale > 0.02:  # rad or m; nearer than this, the last Jacobian is as good
            jacobian, stale = knot.jacobians(p.inputs(poses, forces), p.parameters), 0.0
        ratio = 1 / (slack / dual + 0.1 / STIFFNESS)
        pull = dual + ratio * (barrier / dual - scale * (rows.take(at) - bound))
        weight = p.weight + stiffness + by_row(ratio * scale**2)
        residual = (
            p.weight * (rows - p.target) + multiplier + stiffness * (rows - level) - by_row(scale * pull)
        )
        try:
            d_poses, d_forces = newton.step(jacobian, weight, residual, damping)
        except np.linalg.LinAlgError:
            break
        d_rows = (jacobian @ p.inputs(d_poses, d_forces)[:, :, None])[:, :, 0]
        d_dual = pull - dual - ratio * scale * d_rows.take(at)
        d_slack = (barrier - slack * (dual + d_dual)) / dual
        size = np.abs(d_poses).max()
        share = min(_room(slack, d_slack), MAX_STEP / max(size, MAX_STEP))
        poses += share * d_poses
        forces += share * d_forces
        stale += share * size
        slack += share * d_slack
        dual += _room(dual, d_dual) * d_dual
        multiplier += share * stiffness * (rows + d_rows - level)
        barrier = max(1e-4, slack @ dual / len(at) * max(0.1, (1 - share) ** 2))
        rows = knot.values(p.inputs(poses, forces), p.parameters)
        # Gauss-Newton ignores the curvature of the constraints, which shows as steps that undo each other.
        if np.vdot(previous, d_poses) < -0.3 * np.vdot(previous, previous):
            damping = max(4 * damping, 1)
        previous = d_poses
        violation = (np.maximum(p.lower - rows, rows - p.upper) / knot.UNITS).max()
        converged = violation < TOLERANCE and size < 1e-2 and barrier < 1e-3
        violations.append(violation)
        stuck = len(violations) > PATIENCE and violation > max(0.9 * violations[-PATIENCE], 100 * TOLERANCE)
        if converged or stuck:
            break
    return Solution(converged, poses, rows, by_row(dual))
