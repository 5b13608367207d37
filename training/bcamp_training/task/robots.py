"""Draws the robots of a batch: masses, motors, delays and grip."""

import numpy as np

from bcamp import robots
from bcamp_training.physics import Parameters
from bcamp_training.physics.model import JOINTS, TIMESTEP
from bcamp_training.settings import TaskSettings

SHARED_GAIN = 0.6  # of a motor's error of gain, the share that all twelve have in common
LIGHT_LOAD_BIAS = 1.5  # most robots carry little
RAISED_PER_KG = 0.012  # m, at most, by which a payload on the back raises the centre of mass
COM_SPREAD = (1, 0.6, 0.6)  # along x, y and z


def draw_robots(count: int, settings: TaskSettings, rng: np.random.Generator) -> Parameters:
    """The ranges are for the default robot. Another's lie in the same proportion to its own figures."""
    variation, robot, default = settings.variation, settings.robot, robots.load()

    def within(bounds: tuple[float, float], *shape: int) -> np.ndarray:
        return rng.uniform(*bounds, (count, *shape))

    def gains(nominal: float) -> np.ndarray:
        shared, own = within(variation.gain, 1), within(variation.gain, JOINTS)
        return nominal * (SHARED_GAIN * shared + (1 - SHARED_GAIN) * own)

    def back_emf() -> np.ndarray:
        """The flattest line of any robot is the one that reaches its peak torque at a standstill."""
        drawn = np.maximum(within(variation.back_emf, 1), within(variation.back_emf, 1))
        flattest, default_flattest = (each.torque_limit / each.speed_limit for each in (robot, default))
        towards_own = (drawn - default_flattest) / (default.back_emf - default_flattest)
        return np.maximum(
            flattest + towards_own * (robot.back_emf - flattest), drawn / default.back_emf * flattest
        )

    lightest, heaviest = variation.payload
    payload = lightest + (heaviest - lightest) * within((0, 1)) ** LIGHT_LOAD_BIAS
    carried_high = np.outer(payload.clip(0) * within((0, RAISED_PER_KG)), [0, 0, 1])
    shortest_delay, longest_delay = (round(seconds / TIMESTEP) for seconds in variation.delay)
    return Parameters(
        kp=gains(settings.kp),
        kd=gains(settings.kd),
        strength=within(variation.strength),
        no_load_speed=within(variation.no_load_speed, 1) * robot.speed_limit / default.speed_limit,
        back_emf=back_emf(),
        delay=rng.integers(shortest_delay, longest_delay + 1, count),
        friction=within(variation.friction),
        contact_time=within(variation.contact_time),
        payload=payload * robot.scale.mass,
        com_offset=(within((-variation.com_offset, variation.com_offset), 3) * COM_SPREAD + carried_high)
        * robot.scale.length,
        armature=within(variation.armature, 1) * robot.rotor_inertia / default.rotor_inertia,
        damping=within(variation.damping),
    )
