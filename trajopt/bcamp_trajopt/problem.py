"""From a described motion to an optimal control problem, and from its solution to a clip."""

import numpy as np
from scipy.spatial.transform import Rotation

from bcamp import robot
from bcamp.errors import UserError
from bcamp.motion import Clip, Label
from bcamp_trajopt import knot, solver
from bcamp_trajopt.dynamics import HEIGHT, JOINTS, PITCH, ROLL, SIZE, YAW
from bcamp_trajopt.knot import ROWS
from bcamp_trajopt.language import Motion

_CHANNELS = {
    "height": [HEIGHT],
    "yaw": [YAW],
    "roll": [ROLL],
    "pitch": [PITCH],
    "front": [*range(6, 12)],
    "rear": [*range(12, 18)],
}


def _trunk_and_joints(trunk, leg):
    return np.concatenate([np.broadcast_to(trunk, 6), np.resize(leg, 12)])


_WEIGHTS = {
    "pose": _trunk_and_joints([0, 0, 3000, 300, 300, 300], [30, 3, 3]),
    "velocity": _trunk_and_joints([3, 3, 1, 0.3, 0.3, 0.3], 0.003),
    "acceleration": _trunk_and_joints(1e-3, 1e-5),
    "jerk": _trunk_and_joints(3e-6, 1e-9),
    "torque": 1e-2,
    "force": 1e-5,
}
_UNITS = {
    "joint_speed": 10,
    "dynamics": 50,
    "torque": 20,
    "force": 50,
    "friction": 50,
    "foot_height": 0.05,
    "foot_slip": 0.05,
    "clearance": 0.1,
}


def schedule(motion):
    if motion.gait:
        gait = motion.gait
        steps = 2 * round(0.5 / gait.frequency / motion.dt)
        contact = np.zeros((steps, 4), bool)
        for leg, start in gait.touchdown.items():
            contact[:, robot.LEGS.index(leg)] = (np.arange(steps) - round(start * steps)) % steps < round(
                gait.duty * steps + 0.5
            )
        return 1 / gait.frequency / steps, contact, None
    ends = np.cumsum([0, *(phase.duration for phase in motion.phases)])
    steps = round(ends[-1] / motion.dt)
    dt = ends[-1] / steps
    ends = np.rint(ends / dt).astype(int)
    contact = np.zeros((steps + 1, 4), bool)
    for phase, start, end in zip(motion.phases, ends, ends[1:]):
        contact[start : end + 1, [robot.LEGS.index(leg) for leg in phase.contact]] = True
    if motion.cyclic:
        contact[0] |= contact[-1]
        contact = contact[:-1]
    return dt, contact, ends


def bent(height):
    thigh = np.arccos(
        np.clip((height - robot.FOOT_RADIUS) / (robot.THIGH_LENGTH + robot.CALF_LENGTH), 0.25, 0.88)
    )
    return np.multiply.outer(thigh, [0, 1, -2])


def reference(motion, times):
    result = np.zeros((len(times), SIZE))
    result[:, HEIGHT] = 0.3
    for name, columns in _CHANNELS.items():
        keys = [(pose.time, getattr(pose, name)) for pose in motion.poses if getattr(pose, name) is not None]
        if keys:
            values = np.array([np.resize(value, len(columns)) for _, value in keys], float)
            place = np.interp(times, [time for time, _ in keys], range(len(keys)))
            index, blend = place.astype(int), place[:, None] % 1
            blend = blend**2 * (3 - 2 * blend)
            result[:, columns] = (
                values[index] * (1 - blend) + values[np.minimum(index + 1, len(keys) - 1)] * blend
            )
        elif name in ("front", "rear"):
            result[:, columns] = np.tile(bent(result[:, HEIGHT]), 2)
    return result


def build(motion):
    dt, contact, ends = schedule(motion)
    count = len(contact)
    shape = count, knot.OUTPUTS
    target, weight, lower, upper = (
        np.zeros(shape),
        np.zeros(shape),
        np.full(shape, -np.inf),
        np.full(shape, np.inf),
    )
    unit = np.ones(knot.OUTPUTS)
    for name, value in _WEIGHTS.items():
        weight[:, ROWS[name]] = value
    for name, value in _UNITS.items():
        unit[ROWS[name]] = value

    def bound(name, low, high=np.inf, where=True):
        np.copyto(lower[:, ROWS[name]], low, where=where)
        np.copyto(upper[:, ROWS[name]], high, where=where)

    wanted = target[:, :SIZE] = reference(motion, np.arange(count) * dt)
    weight[0, :2] = 1e3
    lower[:, JOINTS], upper[:, JOINTS] = robot.JOINT_LOWER + 0.03, robot.JOINT_UPPER - 0.03
    bound("joint_speed", -0.97 * robot.SPEED_LIMIT, 0.97 * robot.SPEED_LIMIT)
    bound("torque", -0.97 * robot.TORQUE_LIMIT, 0.97 * robot.TORQUE_LIMIT)
    bound("dynamics", 0, 0)
    bound("friction", 0, where=np.repeat(contact, 8, 1))
    bound("clearance", 0.02)
    bound("foot_height", 0.001)
    bound("foot_height", 0, 0, contact)
    stays = contact & np.vstack([contact[1:], contact[0 if motion.cyclic else -1]])
    bound("foot_slip", 0, 0, np.repeat(stays, 2, 1))
    padded = np.pad(contact, ((2, 2), (0, 0)), "wrap" if motion.cyclic else "edge")
    near = sum(~padded[i : i + count] * w for i, w in enumerate([3e-4, 4e-3, 0, 4e-3, 3e-4]))
    weight[:, ROWS["force"]] += np.repeat(near, 3, 1)
    flying = np.zeros(count, bool)
    for i, phase in enumerate(motion.phases):
        if phase.apex:
            start, end = ends[i : i + 2]
            middle = (start + end) // 2
            flying[start + 1 : end] = True
            lower[middle, HEIGHT] = upper[middle, HEIGHT] = phase.apex
            bound("velocity", -0.1, 0.1, np.outer(np.arange(count) == middle, np.arange(SIZE) == HEIGHT))
    weight[flying, HEIGHT] = 0
    weight[flying, JOINTS] = 30
    if flying.any():
        weight[:, HEIGHT] *= 0.5
    for leg in range(4):
        down = np.flatnonzero(contact[:, leg])
        if not len(down):
            weight[:, 6 + 3 * leg : 9 + 3 * leg] = 30
            continue
        if motion.cyclic:
            down = np.append(down, down[0] + count)
        for start, end in zip(down, down[1:]):
            swing = np.arange(start + 1, end) % count
            if motion.lift and len(swing) and not flying[swing].any():
                row = ROWS["foot_height"].start + leg
                target[swing, row] = (
                    motion.lift * np.sin(np.pi * np.arange(1, end - start) / (end - start)) ** 1.5
                )
                weight[swing, row] = 2e4
    for pose in motion.poses:
        k = round(pose.time / dt) % count
        if pose.exact:
            for name, columns in _CHANNELS.items():
                if getattr(pose, name) is not None:
                    weight[k, columns] = 1e6 if name == "height" else 3e4
        if pose.steady:
            weight[k, ROWS["velocity"]] = _trunk_and_joints(1e4, 0 if any(motion.velocity) else 100)
            if not any(motion.velocity):
                weight[k, ROWS["acceleration"]] = _trunk_and_joints(0.1 if k else 1e-3, 2e-5)
    seen = np.arange(count)[:, None] + np.arange(knot.WINDOW)
    if motion.cyclic:
        order = np.argsort(np.argsort(np.minimum(2 * np.arange(count), 2 * (count - np.arange(count)) - 1)))
        window = order[(seen - 1) % count]
    else:
        window = seen
    poses = np.zeros((window.max() + 1, SIZE))
    poses[window[0]], poses[window[-1]] = wanted[0], wanted[-1]
    poses[window[:, 1]] = wanted
    forces = np.zeros((count, 4, 3))
    forces[..., 2] = contact * robot.MASS * robot.GRAVITY * count / contact.sum()
    return solver.Problem(
        window,
        knot.parameters(dt, motion.friction, motion.velocity, contact),
        poses,
        forces.reshape(count, 12),
        target,
        weight,
        lower,
        upper,
        unit,
    )


def solve(motion: Motion, behavior: str, verbose=False) -> Clip:
    problem = build(motion)
    solution = solver.solve(problem, verbose)
    dt, contact, _ = schedule(motion)
    if not solution.converged:
        k, row = np.unravel_index(solution.violation.argmax(), solution.violation.shape)
        raise UserError(
            f"{motion.name}: {k} {[n for n, s in ROWS.items() if s.start <= row < s.stop]} {solution.violation.max()}"
        )
    frames = np.arange(len(contact) + motion.cyclic) % len(contact)
    window = problem.window[frames]
    q = solution.poses[[window[0, 0], *window[:, 1], window[-1, 2]]]
    frame = knot.travelled(motion.velocity, (np.arange(len(q)) - 1) * dt)
    xy = (q[:, 0] + 1j * q[:, 1]) * np.exp(1j * frame[:, 2])
    q[:, [0, 1, YAW]] = frame + np.stack([xy.real, xy.imag, q[:, YAW]], 1)
    qvel, q = (q[2:] - q[:-2]) / (2 * dt), q[1:-1]
    yaw_rate, roll_rate, pitch_rate = qvel[:, 3:6].T.copy()
    spin = np.stack([roll_rate, pitch_rate + yaw_rate * np.sin(q[:, ROLL]), yaw_rate * np.cos(q[:, ROLL])], 1)
    qvel[:, 3:6] = Rotation.from_euler("y", -q[:, [PITCH]]).apply(spin)
    quat = Rotation.from_euler("ZXY", q[:, 3:6]).as_quat()[:, [3, 0, 1, 2]]
    label = Label(
        name=motion.name,
        behavior=behavior,
        weight=motion.weight,
        command=(*motion.velocity, motion.height),
        dt=dt,
        cyclic=motion.cyclic,
    )
    solve.its = solution.iterations
    return Clip(
        label,
        np.hstack([q[:, :3], quat, q[:, JOINTS]]),
        qvel,
        solution.rows[frames, ROWS["torque"]],
        contact[frames].astype(float),
    )
