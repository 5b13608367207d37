"""The phases and guiding poses of a jump, from its apex, its speed and the clock of its behavior.

The figures are for the default robot, in m, rad and s. The jump is laid out for that one, and then scaled.
"""

from typing import NamedTuple

import numpy as np

from bcamp.behaviors import Move
from bcamp.errors import UserError
from bcamp.kinematics import GRAVITY
from bcamp.robots import Robot, Scale
from bcamp_trajopt.language import FEET, STAND_HEIGHT, Phase, Pose, Velocity

TAKE_OFF_HEIGHT = 0.335  # of the trunk, as the feet leave the ground
FLIGHT_QUANTUM_S = 0.03  # two default time steps, so that a knot lies on the apex
CROUCH_BEFORE_S = 0.15  # the deepest crouch comes this long before take-off
SHORTEST_PUSH_S, SHORTEST_LANDING_S = 0.075, 0.075
ABSORB_S = 0.12  # from touchdown to the deepest crouch
SETTLE_S = 0.2  # a shorter landing ends in a crouch

# At speed, no foot can stay down until take-off, so each diagonal pair takes one step first.
_ALL, _DIAGONAL, _OTHER_DIAGONAL = FEET["all"], ("FR", "RL"), ("FL", "RR")
WALK_UP = ((0.015, _ALL), (0.105, _OTHER_DIAGONAL), (0.105, _DIAGONAL))
RUN_UP = ((0.015, _ALL), (0.105, _OTHER_DIAGONAL), (0.045, ()), (0.075, _DIAGONAL))
RUNNING_SPEED = 1.0  # m/s
# After landing they step again, if the trunk would otherwise travel further than this over its feet.
LONGEST_STANCE = 0.3
RUN_OUT = ((ABSORB_S, _ALL), (0.09, _DIAGONAL))
RUN_OUT_S = sum(duration for duration, _ in RUN_OUT)


class _Clock(NamedTuple):
    take_off_s: float
    duration_s: float


class _Crouch(NamedTuple):
    thigh: float  # the calf is at twice that the other way, which keeps the foot under the shoulder
    height: float | None = None

    def at(self, time: float) -> Pose:
        angles = 0, self.thigh, -2 * self.thigh
        return Pose(time=time, height=self.height, front=angles, rear=angles, loose=True)


STANDING, LOADED = _Crouch(0.8, STAND_HEIGHT), _Crouch(1.0, 0.24)
STRETCHED, ABSORBING = _Crouch(0.6, 0.35), _Crouch(0.95, 0.25)
TUCK_BY_APEX = {0.45: 0.95, 0.55: 1.25}  # the thigh's angle in mid-air
TUCK_FROM, TUCK_UNTIL = 0.35, 0.6  # shares of the flight


def lay_out(
    apex: float, velocity: Velocity, move: Move, robot: Robot
) -> tuple[tuple[Phase, ...], tuple[Pose, ...]]:
    scale = robot.scale
    apex, speed = apex / scale.length, float(np.hypot(*velocity[:2])) / scale.speed
    assert move.take_off_s
    clock = _Clock(move.take_off_s / scale.time, move.duration_s / scale.time)
    flight_s = _flight_s(apex, clock, scale)
    landing_s = clock.duration_s - clock.take_off_s - flight_s

    approach = () if speed == 0 else RUN_UP if speed > RUNNING_SPEED else WALK_UP
    push_s = clock.take_off_s - sum(duration for duration, _ in approach)
    if push_s < SHORTEST_PUSH_S or clock.take_off_s <= CROUCH_BEFORE_S:
        raise UserError("take_off_s leaves no time to crouch and push; make it later, or give `phases`")
    landing: tuple[tuple[float, tuple[str, ...]], ...] = ((landing_s, _ALL),)
    if landing_s * speed > LONGEST_STANCE and landing_s > RUN_OUT_S:
        landing = (*RUN_OUT, (landing_s - RUN_OUT_S, _OTHER_DIAGONAL))
    phases = [
        *(Phase(duration=duration, contact=feet) for duration, feet in (*approach, (push_s, _ALL))),
        Phase(duration=flight_s, contact=(), apex=apex),
        *(Phase(duration=duration, contact=feet) for duration, feet in landing),
    ]
    poses = _poses(apex, flight_s, clock)
    return tuple(phase.scaled(scale) for phase in phases), tuple(pose.scaled(scale) for pose in poses)


def _flight_s(apex: float, clock: _Clock, scale: Scale) -> float:
    """Ballistic, unless that leaves no time to absorb the landing."""
    ballistic_s = 2 * np.sqrt(2 * max(apex - TAKE_OFF_HEIGHT, 0) / GRAVITY)
    rounded_s = FLIGHT_QUANTUM_S * round(ballistic_s / FLIGHT_QUANTUM_S)
    longest_s = clock.duration_s - clock.take_off_s - SHORTEST_LANDING_S
    if rounded_s == 0:
        raise UserError(f"a jump's apex has to be above {TAKE_OFF_HEIGHT * scale.length:.2f} m")
    if longest_s < FLIGHT_QUANTUM_S:
        raise UserError("duration_s leaves no time to fly and land after take_off_s")
    return min(rounded_s, longest_s)


def _poses(apex: float, flight_s: float, clock: _Clock) -> list[Pose]:
    take_off, touchdown, end = clock.take_off_s, clock.take_off_s + flight_s, clock.duration_s
    tucked = _Crouch(float(np.interp(apex, list(TUCK_BY_APEX), list(TUCK_BY_APEX.values()))))
    poses = [
        Pose(height=STAND_HEIGHT, pitch=0),
        LOADED.at(take_off - CROUCH_BEFORE_S),
        STRETCHED.at(take_off),
        tucked.at(take_off + TUCK_FROM * flight_s),
        Pose(time=take_off + flight_s / 2, height=apex, loose=True),
        tucked.at(take_off + TUCK_UNTIL * flight_s),
        STRETCHED.at(touchdown),
    ]
    if end - touchdown > SETTLE_S:
        return [*poses, ABSORBING.at(touchdown + ABSORB_S), STANDING.at(end)]
    return [*poses, _Crouch(STANDING.thigh, ABSORBING.height).at(end)]
