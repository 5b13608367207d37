"""Sweeps of what a walking robot has to put up with: kicks, a slippery floor, a payload and delay."""

import math
from collections.abc import Callable
from dataclasses import replace
from functools import cache
from typing import Any

from bcamp import metrics
from bcamp.behaviors.behavior import FORWARD, YAW_RATE
from bcamp.evaluation.attempt import Attempt
from bcamp.evaluation.episode import Failure
from bcamp.evaluation.figures import Figure, Result, rate
from bcamp.evaluation.sweep import find_limit, ladder, sweep
from bcamp.evaluation.trial import Trial, outcome
from bcamp.evaluation.trials.gaits import CRUISING_SPEED, LEAST_PACE, check_pace
from bcamp.robots import Scale
from bcamp.sim.conditions import HEAVIEST_PAYLOAD

KICKED_AT = 0.5  # m/s of walking
KICK_DIRECTIONS = 8
KICK_RECOVERY_S = 2.5
TURN_RATE = 1.0  # rad/s
STOPPED = 0.25  # m/s


def _kick(attempt: Attempt, speed: float, direction: int) -> Result:
    episode, velocity = attempt.episode(), attempt.velocity(KICKED_AT)
    episode.walk(attempt.random.uniform(1.5, 2), velocity)
    episode.shove(speed, 2 * math.pi * direction / KICK_DIRECTIONS)
    episode.walk(KICK_RECOVERY_S, velocity)
    check_pace(episode.walk(1, velocity), velocity[FORWARD])
    return {}


def _hardest_kick(attempt: Attempt) -> list[Figure]:
    @cache
    def kick(speed: float, direction: int) -> Result:
        return outcome(_kick, attempt.again(direction), speed, direction)

    limit = find_limit(ladder(1, 8, 0.5, attempt.scale.speed), kick, tries=KICK_DIRECTIONS)
    figures = [replace(limit.figure("kick_survived", "m/s"), value=limit.passed or 0.0)]
    if limit.failed is not None:
        harder = [kick(limit.failed, direction) for direction in range(KICK_DIRECTIONS)]
        figures.append(rate("next_harder_kick", harder))
    return figures


kicks = sweep(_hardest_kick)


def _walk_turn_and_stop(attempt: Attempt, conditions: dict[str, Any]) -> Result:
    episode = attempt.episode(**conditions)
    ahead, turn = attempt.velocity(CRUISING_SPEED), attempt.velocity(0, 0, TURN_RATE)
    episode.walk(attempt.random.uniform(1.5, 2), ahead)
    walk = episode.walk(1.5, ahead)
    check_pace(walk, ahead[FORWARD])
    if (list(map(metrics.rms, walk.torque.T)) > attempt.robot.sustained_torque).any():
        raise Failure("a motor would overheat")
    if episode.walk(1.5, turn).velocity[:, YAW_RATE].mean() < LEAST_PACE * turn[YAW_RATE]:
        raise Failure("did not turn")
    episode.walk(1)
    if abs(episode.walk(0.5).speed) > STOPPED * attempt.scale.speed:
        raise Failure("did not stop")
    return {}


def _condition_sweep(key: str, name: str, unit: str, levels: Callable[[Scale], list[float]]) -> Trial:
    def search(attempt: Attempt) -> list[Figure]:
        def try_at(level: float, number: int) -> Result:
            return outcome(_walk_turn_and_stop, attempt.again(number), {key: level})

        return [find_limit(levels(attempt.scale), try_at).figure(name, unit)]

    return sweep(search)


def _payloads(scale: Scale) -> list[float]:
    return [mass for mass in ladder(1, 24, 1, scale.mass) if mass <= HEAVIEST_PAYLOAD]


friction = _condition_sweep("friction", "lowest_friction", "", lambda _: ladder(0.6, 0.02, 0.02))
payload = _condition_sweep("payload", "heaviest_payload", "kg", _payloads)
delay = _condition_sweep("delay", "longest_delay", "s", lambda _: ladder(0.004, 0.1, 0.004))
