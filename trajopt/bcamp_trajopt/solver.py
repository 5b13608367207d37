"""An interior-point method with a Gauss-Newton Hessian, on the banded structure of a trajectory."""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import solveh_banded

from bcamp_trajopt import knot
from bcamp_trajopt.dynamics import SIZE

MAX_ITERATIONS = 150
TOLERANCE = 1e-4  # in each row's unit
_POSES = knot.WINDOW * SIZE


@dataclass
class Problem:
    """Minimise the sum of `weight * (row - target)**2 / 2` with `lower <= row <= upper`, knot by knot."""

    window: np.ndarray  # for each knot, the configurations that it sees
    parameters: np.ndarray
    poses: np.ndarray  # the first guess
    forces: np.ndarray
    target: np.ndarray
    weight: np.ndarray
    lower: np.ndarray
    upper: np.ndarray
    unit: np.ndarray  # a typical size of each row


@dataclass
class Solution:
    poses: np.ndarray
    rows: np.ndarray
    violation: np.ndarray  # of each row at each knot, in its unit
    iterations: int
    converged: bool


class _Newton:
    def __init__(self, window: np.ndarray) -> None:
        self.index = (window[:, :, None] * SIZE + np.arange(SIZE)).reshape(len(window), -1)
        self.size = self.index.max() + 1
        row, column = np.broadcast_arrays(self.index[:, :, None], self.index[:, None, :])
        self.below = np.flatnonzero(row >= column)
        self.width = (row - column).max() + 1
        self.slot = (column * self.width + row - column).ravel()[self.below]

    def step(self, jacobian, weight, gradient, damping):
        hessian = jacobian.mT @ (weight[:, :, None] * jacobian)
        gradient = jacobian.mT @ gradient[:, :, None]
        root = np.linalg.inv(np.linalg.cholesky(hessian[:, _POSES:, _POSES:]))
        coupling, free = root @ hessian[:, _POSES:, :_POSES], root @ gradient[:, _POSES:]
        reduced = hessian[:, :_POSES, :_POSES] - coupling.mT @ coupling
        band = np.bincount(self.slot, reduced.ravel()[self.below], self.size * self.width).reshape(
            -1, self.width
        )
        band[:, 0] += damping
        right = np.bincount(self.index.ravel(), (coupling.mT @ free - gradient[:, :_POSES]).ravel())
        poses = solveh_banded(band.T, right, lower=True, overwrite_ab=True, check_finite=False)
        return poses.reshape(-1, SIZE), -(root.mT @ (free + coupling @ poses[self.index][:, :, None]))[
            :, :, 0
        ]


def solve(p: Problem, verbose=False) -> Solution:
    poses, forces = p.poses.copy(), p.forces.copy()
    newton = _Newton(p.window)

    def inputs(poses, forces):
        return np.hstack([poses[p.window].reshape(len(forces), -1), forces])

    equal = p.lower == p.upper
    stiffness = equal * 1e6 / p.unit**2
    level = np.where(equal, p.lower, 0)
    low, high = (np.flatnonzero(np.isfinite(b) & ~equal) for b in (p.lower, p.upper))
    at = np.concatenate([low, high])
    sign = np.repeat([1, -1], [len(low), len(high)]) / p.unit[at % knot.OUTPUTS]
    bound = np.concatenate([p.lower.flat[low], p.upper.flat[high]])

    def spread(v):
        return np.bincount(at, v, p.lower.size).reshape(p.lower.shape)

    rows = knot.values(inputs(poses, forces), p.parameters)
    slack = np.maximum(sign * (rows.flat[at] - bound), 0.3)
    barrier = 0.1
    dual, multiplier = barrier / slack, np.zeros_like(rows)
    damping, relax, previous = 1e-2, 1.0, None
    for iteration in range(MAX_ITERATIONS):
        jacobian = knot.jacobians(inputs(poses, forces), p.parameters)
        gap = sign * (rows.flat[at] - bound) - slack
        ratio = 1 / (slack / dual + 1e-7)
        pull = dual + ratio * (barrier / dual - slack - gap)
        weight = p.weight + stiffness + spread(ratio * sign**2)
        gradient = (
            p.weight * (rows - p.target) + multiplier + stiffness * (rows - level) - spread(sign * pull)
        )
        d_poses, d_forces = newton.step(jacobian, weight, gradient, damping)
        d_rows = (jacobian @ inputs(d_poses, d_forces)[:, :, None])[:, :, 0]
        d_dual = pull - dual - ratio * sign * d_rows.flat[at]
        d_slack = (barrier - slack * (dual + d_dual)) / dual
        size = np.abs(d_poses).max()
        primal = min(1 / max(1, (-d_slack / slack).max() / 0.99), 0.4 / size)
        poses += primal * d_poses
        forces += primal * d_forces
        slack += primal * d_slack
        dual += d_dual / max(1, (-d_dual / dual).max() / 0.99)
        multiplier += primal * stiffness * (rows + d_rows - level)
        rows = knot.values(inputs(poses, forces), p.parameters)
        violation = np.maximum(p.lower - rows, rows - p.upper).clip(0) / p.unit
        if previous is not None and np.vdot(previous, d_poses) < -0.3 * np.vdot(previous, previous):
            damping = max(damping * 4, 1)
        previous = d_poses
        barrier = max(1e-4, (slack @ dual) / len(at) * max(0.1, (1 - primal) ** 2))
        if verbose:
            print(
                iteration,
                f"cost {(p.weight * (rows - p.target) ** 2).sum():.3f} viol {violation.max():.1e} step {size:.1e} a {primal:.2f} mu {barrier:.1e} damp {damping}",
            )
        if violation.max() < TOLERANCE and size < 1e-2 and barrier < 1e-3:
            return Solution(poses, rows, violation, iteration + 1, True)
    return Solution(poses, rows, violation, MAX_ITERATIONS, False)
