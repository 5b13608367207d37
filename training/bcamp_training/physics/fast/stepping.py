"""One robot through one control step: six rounds of motors, dynamics, contacts and semi-implicit Euler."""

import math

from bcamp_training.physics.fast import collisions, contacts, dynamics
from bcamp_training.physics.fast.algebra import (
    HALF, NOUGHT, ONE, Array, Record, Z, add, along, apply, clamp, compiled, cross, dot, get, put, rotation,
    times, undo,
)  # fmt: skip
from bcamp_training.physics.fast.layout import (
    DT, JOINTS, PREVIOUS, QPOS, QVEL, TARGET, TRAVEL, TURN, WIDTH,
)  # fmt: skip
from bcamp_training.physics.model import SUBSTEPS


@compiled
def _drive(robot: Record, work: Record, targets: int) -> None:
    for j in range(JOINTS):
        speed, error = work.velocity[j], work.state[targets + j] - work.state[QPOS + 7 + j]
        lost = robot.back_emf[j] * speed
        torque = clamp(
            robot.kp[j] * error - robot.kd[j] * speed, -robot.stall[j] - lost, robot.stall[j] - lost
        )
        work.change[j] = DT * (clamp(torque, -robot.limit[j], robot.limit[j]) - robot.damping[j] * speed)


@compiled
def _move(work: Record) -> None:
    state = work.state
    put(state, QPOS, along(get(state, QPOS), get(state, QVEL), DT))
    w, u, turn = state[QPOS + 3], get(state, QPOS + 4), times(get(work.velocity, TURN), HALF * DT)
    w, u = w - dot(u, turn), add(along(u, turn, w), cross(u, turn))
    shrink = ONE / math.sqrt(w * w + dot(u, u))
    state[QPOS + 3] = w * shrink
    put(state, QPOS + 4, times(u, shrink))
    for j in range(JOINTS):
        state[QPOS + 7 + j] += DT * work.velocity[j]


@compiled
def advance(shape: Record, robot: Record, work: Record, exchange: Array, row: int) -> None:
    """Nothing is carried over in `work`, so a robot's step does not depend on which thread takes it."""
    state = work.state
    for k in range(WIDTH):
        state[k] = exchange[row, k]
    for k in range(len(work.impulse)):
        work.impulse[k] = NOUGHT
    for k in range(len(work.gap)):
        work.gap[k] = NOUGHT
    for j in range(JOINTS):
        work.velocity[j] = state[QVEL + 6 + j]
    put(work.velocity, TURN, get(state, QVEL + 3))

    for substep in range(SUBSTEPS):
        trunk = rotation(state, QPOS + 3)
        put(work.velocity, TRAVEL, undo(trunk, get(state, QVEL)))
        _drive(robot, work, PREVIOUS if substep < robot.delay else TARGET)
        dynamics.prepare(shape, robot, work, undo(trunk, Z))
        contacts.resolve(shape, robot, work, collisions.find(shape, work, trunk))
        put(state, QVEL, add(get(state, QVEL), apply(trunk, dynamics.accelerate(work))))
        _move(work)

    put(state, QVEL + 3, get(work.velocity, TURN))
    for j in range(JOINTS):
        state[QVEL + 6 + j], state[PREVIOUS + j] = work.velocity[j], state[TARGET + j]
    for k in range(TARGET):
        exchange[row, k] = state[k]
