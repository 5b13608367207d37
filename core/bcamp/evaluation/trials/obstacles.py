"""Trials of the first gait on ground that is not level."""

import math
from collections.abc import Callable
from dataclasses import replace
from functools import cache

import numpy as np

from bcamp.evaluation.attempt import Attempt
from bcamp.evaluation.crossing import STUCK_S, Route, approach, cross, draw_speed
from bcamp.evaluation.episode import Failure
from bcamp.evaluation.figures import Figure, Result, measure, rate
from bcamp.evaluation.sweep import find_limit, ladder, sweep
from bcamp.evaluation.trace import States, Trace
from bcamp.evaluation.trial import Trial, outcome, success_rate
from bcamp.robots import Scale
from bcamp.safety.limits import Limits
from bcamp.sim import Terrain
from bcamp.sim.engine import DT

TREAD = 0.29  # m, of the swept stairs

BUMP_HEIGHT, BUMPS_LENGTH = 0.05, 5.0  # m
BLOCK_HEIGHT = 0.15  # m
GENTLE_SLOPE, STEEP_SLOPE = math.radians(15), math.radians(30)
STEEP_SLOPE_FRICTIONS = (0.8, 1.2)  # nothing stands on that slope with less than 0.58

UNSTEERED_KERB, UNSTEERED_ROBOTS = 0.15, 10  # m

WALL_HEIGHTS = (0.55, 1.5)  # m; the lower tempts a robot to climb
WALL_PUSH_S = 10.0


def _edge_sweep(
    name: str, route_at: Callable[[float, Scale], Route], highest: float, spacing: float
) -> Trial:
    """Two limits from the same tries: one that lets the trunk touch the ground, and one that does not."""

    def search(attempt: Attempt) -> list[Figure]:
        @cache
        def try_at(height: float, number: int) -> Result:
            again = attempt.again(number)
            return outcome(cross, again, route_at(height, attempt.scale), draw_speed(again), False, True)

        def try_untouched(height: float, number: int) -> Result:
            result = try_at(height, number)
            return {"failure": "the trunk touched"} if result.get("touched") else result

        heights = ladder(spacing, highest, spacing, attempt.scale.length)
        limit = find_limit(heights, try_at)
        possible = [height for height in heights if limit.failed is None or height <= limit.failed]
        untouched = find_limit(possible, try_untouched)
        return [limit.figure(name, "m"), untouched.figure(f"{name}_untouched", "m")]

    return sweep(search)


def _flight(height: float, scale: Scale) -> Terrain:
    return Terrain(kind="stairs", height=height, tread=TREAD * scale.length)


kerb = _edge_sweep("kerb", lambda height, _: Route.across(Terrain(kind="step", height=height)), 0.6, 0.01)
ledge = _edge_sweep("ledge", lambda height, _: Route.across(Terrain(kind="ledge", height=height)), 0.8, 0.05)
stairs_up = _edge_sweep("stairs_up", lambda height, scale: Route.up(_flight(height, scale)), 0.4, 0.01)
stairs_down = _edge_sweep("stairs_down", lambda height, scale: Route.down(_flight(height, scale)), 0.4, 0.01)


def _steepest_slope(attempt: Attempt) -> list[Figure]:
    def try_at(degrees: float, number: int) -> Result:
        again, hill = attempt.again(number), Terrain(kind="slope", angle=math.radians(degrees))
        return outcome(cross, again, Route.across(hill), draw_speed(again), False, False)

    return [find_limit(ladder(2.5, 45, 2.5), try_at).figure("steepest_slope", "degrees")]


slope = sweep(_steepest_slope)


def _cross_briskly(attempt: Attempt, route: Route) -> Result:
    return cross(
        attempt, replace(route, slowness=1.5), attempt.scale.speed, varied=True, trunk_may_touch=False
    )


def _over_bumps(attempt: Attempt, _: int) -> Result:
    field = Terrain(kind="bumps", height=BUMP_HEIGHT * attempt.scale.length)
    return _cross_briskly(attempt, Route(field, field.start, field.start + BUMPS_LENGTH))


def _over_gentle_hill(attempt: Attempt, _: int) -> Result:
    return _cross_briskly(attempt, Route.across(Terrain(kind="slope", angle=GENTLE_SLOPE)))


def _over_steep_hill(attempt: Attempt, _: int) -> Result:
    route = Route.across(Terrain(kind="slope", angle=STEEP_SLOPE))
    pinned = "friction" in attempt.setup.conditions.model_fields_set
    friction = attempt.setup.conditions.friction if pinned else attempt.random.uniform(*STEEP_SLOPE_FRICTIONS)
    return cross(attempt, route, draw_speed(attempt), varied=True, trunk_may_touch=False, friction=friction)


def _over_blocks(attempt: Attempt, _: int) -> Result:
    layout = int(attempt.random.integers(2**32))
    field = Terrain(kind="blocks", height=BLOCK_HEIGHT * attempt.scale.length, seed=layout)
    return cross(attempt, Route.across(field), draw_speed(attempt), varied=True, trunk_may_touch=True)


bumps = success_rate("bumps", _over_bumps)
slopes = success_rate("slopes", _over_gentle_hill)
steep_slopes = success_rate("steep_slopes", _over_steep_hill)
blocks = success_rate("blocks", _over_blocks)


def _into_a_wall(attempt: Attempt, index: int) -> Result:
    """A robot that gets on top has come to no harm either."""
    wall = Terrain(kind="step", height=WALL_HEIGHTS[index % 2] * attempt.scale.length)
    episode, heading = approach(attempt, Route.across(wall), varied=True)
    episode.loop.trunk_may_touch = True
    velocity, reach = (draw_speed(attempt), 0, 0), attempt.robot.legs.length

    def at_wall(state: States) -> bool:
        return bool(state.x > wall.start - reach)

    if not at_wall(episode.walk(STUCK_S, velocity, until=at_wall, heading=heading)[-1]):
        raise Failure("did not reach the wall")
    trace = episode.walk(WALL_PUSH_S, velocity, heading=heading)
    result: Result = {"wall_load": _motor_load(trace)}
    if result["wall_load"] > 1:
        return {**result, "failure": "a motor passed its load limit"}
    return result if episode.walk(2)[-1].level else {**result, "failure": "not level after letting go"}


def _motor_load(trace: Trace) -> float:
    """The highest heating of any motor, from cold, as the supervisor reckons it. Its limit is 1."""
    heating_time_s = Limits().heating_time_s
    heating = (trace.torque / trace.robot.sustained_torque) ** 2 * DT / heating_time_s
    growth = np.exp(trace.time / heating_time_s)[:, None]
    return float((np.cumsum(heating * growth, axis=0) / growth).max())


wall = Trial(
    range,
    _into_a_wall,
    lambda results: [rate("wall", results), measure("wall_load", "", results, max, strict=False)],
    may_stop_early=True,
)


def _over_a_kerb_unsteered(attempt: Attempt, _: int) -> Result:
    kerb = Terrain(kind="step", height=UNSTEERED_KERB * attempt.scale.length)
    route = replace(Route.across(kerb), steered=False)
    return cross(attempt, route, draw_speed(attempt), varied=True, trunk_may_touch=True)


kerb_heading = Trial(
    lambda attempts: range(min(attempts, UNSTEERED_ROBOTS)),
    _over_a_kerb_unsteered,
    lambda results: [replace(measure("turned", "rad", results, max), name="kerb_heading")],
)
