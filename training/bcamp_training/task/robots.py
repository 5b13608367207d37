"""Draws the robots of a batch: masses, motors, delays and grip."""

import numpy as np

from bcamp_training.physics.model import TIMESTEP, Robots
from bcamp_training.settings import TaskSettings


def draw_robots(count: int, settings: TaskSettings, rng: np.random.Generator) -> Robots:
    v = settings.variation

    def within(bounds: tuple[float, float], *shape: int) -> np.ndarray:
        return rng.uniform(*bounds, (count, *shape))

    def gains(nominal: float) -> np.ndarray:
        return nominal * (0.6 * within(v.gain, 1) + 0.4 * within(v.gain, 12))

    payload = v.payload[0] + (v.payload[1] - v.payload[0]) * within((0, 1)) ** 1.5  # most robots carry little
    carried_high = np.outer(payload.clip(0) * within((0, 0.012)), [0, 0, 1])
    return Robots(
        kp=gains(settings.kp),
        kd=gains(settings.kd),
        strength=within(v.strength),
        no_load_speed=within(v.no_load_speed),
        back_emf=np.maximum(within(v.back_emf), within(v.back_emf)),
        delay=rng.integers(round(v.delay[0] / TIMESTEP), round(v.delay[1] / TIMESTEP) + 1, count),
        friction=within(v.friction),
        contact_time=within(v.contact_time),
        payload=payload,
        com_offset=within((-v.com_offset, v.com_offset), 3) * [1, 0.6, 0.6] + carried_high,
        armature=within(v.armature),
        damping=within(v.damping),
    )
