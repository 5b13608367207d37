"""From described motions to clips. A motion that fails, misses a pose or breaks a limit is an error."""

import multiprocessing
import signal
from collections.abc import Sequence
from concurrent.futures import ProcessPoolExecutor

import numpy as np
from scipy.spatial.transform import Rotation
from threadpoolctl import threadpool_limits
from tqdm import tqdm

from bcamp.errors import UserError
from bcamp.motion import Clip, Label
from bcamp_trajopt import dynamics, knot, limits, problem, solver
from bcamp_trajopt.dynamics import HEIGHT, HORIZONTAL, JOINTS, POSITION, TRUNK, YAW, X, Y
from bcamp_trajopt.motions import Motion
from bcamp_trajopt.timeline import Timeline, lay_out

POSE_TOLERANCE = np.repeat([0.02, 0.1, 0.15], [3, 3, 12])  # position in m; attitude and joints in rad
END_TOLERANCE = 0.2  # m/s or rad/s, on the trunk's velocity at each end and on its mean
BINDING_PRESSURE = 1  # from which a limit counts as being in the way
STEPS_PER_PROCESS = 500  # fewer are solved before another process has started
_OBSTACLES = {
    "pose": "the reach of a leg",
    "velocity": "the flight time that the apex needs",
    "joint_speed": "the speed limit of a joint",
    "torque": "the torque limit of a joint",
    "drive": "the torque that a motor has left at speed",
    "target": "the torque that a joint target inside its range can ask for",
    "spare_budget": "the power limit",
    "friction": "balance and grip (a foot would have to pull or slide)",
    "foot_height": "the ground under a lifted foot",
    "clearance": "the ground under a knee or the trunk",
    "leg_gap": "the room between two legs",
}


def solve(motion: Motion) -> Clip:
    def infeasible(reason: object) -> UserError:
        return UserError(
            f"motion {motion.name} is infeasible: {reason}; change its phases, poses or velocity"
        )

    timeline = lay_out(motion)
    posed = problem.build(motion, timeline)
    solution = solver.solve(posed)
    if not solution.converged:
        raise infeasible(_obstacle(timeline, solution))
    if miss := _missed_pose(timeline, solution) or _missed_velocity(motion, solution):
        raise infeasible(miss)
    clip = _clip(motion, timeline, posed.window, solution)
    if excesses := limits.excesses(clip, motion.power):
        raise infeasible(excesses[0])
    return clip


def solve_all(motions: Sequence[Motion], jobs: int = 1) -> list[Clip]:
    """A clip for each motion, on up to `jobs` cores."""
    jobs = min(jobs, sum(motion.steps for motion in motions) // STEPS_PER_PROCESS)
    bar = {"total": len(motions), "unit": "clip", "disable": None, "leave": False}
    if jobs <= 1:
        with threadpool_limits(1):
            return [solve(motion) for motion in tqdm(motions, **bar)]
    with ProcessPoolExecutor(jobs, multiprocessing.get_context("spawn"), _start_worker) as pool:
        return list(tqdm(pool.map(solve, motions), **bar))


def _start_worker() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's to answer
    threadpool_limits(1)  # the matrices are too small to share out


def _obstacle(timeline: Timeline, solution: solver.Solution) -> str:
    pressures = {name: rows for name, rows in solution.pressure.items() if name in _OBSTACLES}
    if max(rows.max() for rows in pressures.values()) < BINDING_PRESSURE:
        return "no solution was found, since its contacts contradict its velocity or the laws of motion"
    hardest = max(pressures, key=lambda name: pressures[name].sum())
    time = pressures[hardest].sum(1).argmax() * timeline.dt
    return f"no solution was found, and the hardest limit is {_OBSTACLES[hardest]} at {time:.2f} s"


def _missed_pose(timeline: Timeline, solution: solver.Solution) -> str:
    """Poses are costs, so that a near miss still solves. This is where a wide miss is refused."""
    poses = solution.rows["pose"]
    found, wanted = np.vstack([poses, poses.mean(0)]), np.vstack([timeline.required, timeline.mean])
    miss = np.nan_to_num(np.abs(found - wanted)) / POSE_TOLERANCE
    if miss.max() <= 1:
        return ""
    row, coordinate = np.unravel_index(miss.argmax(), miss.shape)
    when = f"at {row * timeline.dt:.2f} s" if row < len(poses) else "on average"
    asked = f"{dynamics.COORDINATE_NAMES[coordinate]} {wanted[row, coordinate]:g} {when}"
    return f"it asks for {asked}, and the nearest found is {found[row, coordinate]:.2f}"


def _missed_velocity(motion: Motion, solution: solver.Solution) -> str:
    if motion.cyclic:
        return ""
    for end, at_knot in (("start", 0), ("end", -1)):
        if np.abs(solution.rows["velocity"][at_knot, TRUNK]).max() > END_TOLERANCE:
            return f"the trunk cannot be steady at the {end}"
    lag = np.linalg.norm(solution.rows["pose"][-1, HORIZONTAL]) / motion.duration
    if any(motion.velocity) and lag > END_TOLERANCE:
        return f"it misses its velocity by {lag:.2f} m/s"
    return ""


def _clip(motion: Motion, timeline: Timeline, window: np.ndarray, solution: solver.Solution) -> Clip:
    dt = timeline.dt
    knots = np.arange(motion.steps + 1) % len(window)  # a cycle's last frame is its first knot again
    with_neighbours = [window[0, knot.BEFORE], *window[knots, knot.OWN], window[knots[-1], knot.AFTER]]
    times = (np.arange(len(with_neighbours)) - 1) * dt
    path = _in_world(solution.configurations[with_neighbours], knot.travelled(motion.velocity, times))
    q, rates = path[1:-1], (path[2:] - path[:-2]) / (2 * dt)
    quat_wxyz, spin_trunk = _attitude(q, rates, timeline.angle_order)

    apexes = [flight.apex for flight in timeline.flights if flight.apex]
    height = motion.height or max([timeline.reference[:, HEIGHT].max(), *apexes])
    label = Label(
        name=motion.name,
        behavior=motion.behavior,
        weight=motion.weight,
        command=(*motion.velocity, height),
        dt=dt,
        cyclic=motion.cyclic,
    )
    return Clip(
        label,
        qpos=np.hstack([q[:, POSITION], quat_wxyz, q[:, JOINTS]]),
        qvel=np.hstack([rates[:, POSITION], spin_trunk, rates[:, JOINTS]]),
        torque=solution.rows["torque"][knots],
        contact=timeline.contact[knots].astype(float),
        robot=motion.robot,
    )


def _in_world(configurations: np.ndarray, travelling_frame: np.ndarray) -> np.ndarray:
    x, y, yaw = travelling_frame.T
    offset = (configurations[:, X] + 1j * configurations[:, Y]) * np.exp(1j * yaw)
    moved = configurations.copy()
    moved[:, X], moved[:, Y], moved[:, YAW] = x + offset.real, y + offset.imag, yaw + configurations[:, YAW]
    return moved


def _attitude(q: np.ndarray, rates: np.ndarray, order: dynamics.AngleOrder) -> tuple[np.ndarray, np.ndarray]:
    """The trunk's quaternion wxyz, which stays continuous through a flip, and its angular velocity."""
    attitude, spin_trunk = Rotation.identity(len(q)), np.zeros((len(q), 3))
    for angle in order:
        axis = np.eye(3)[dynamics.AXIS_OF[angle]]
        turn = Rotation.from_rotvec(q[:, [angle]] * axis)
        attitude, spin_trunk = attitude * turn, turn.inv().apply(spin_trunk) + rates[:, [angle]] * axis
    return np.roll(attitude.as_quat(), 1, axis=1), spin_trunk
