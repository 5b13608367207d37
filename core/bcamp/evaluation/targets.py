"""What each figure is held to. Names are a trial's own, without the behavior's; values are the A1's."""

import operator
from typing import NamedTuple

from bcamp.evaluation.figures import Figure
from bcamp.robots import Robot

_COMPARE = {"<=": operator.le, ">=": operator.ge, "<": operator.lt, ">": operator.gt}
EACH_CHANGE = "each_change"  # stands for the rate of every change from one behavior to another
# The heights of these are the world's, so their targets do not grow with the robot.
OBSTACLES = ("kerb", "kerb_untouched", "stairs_up_untouched", "stairs_down", "ledge")


class Target(NamedTuple):
    comparison: str
    value: float

    def admits(self, value: float) -> bool:
        return _COMPARE[self.comparison](value, self.value)

    def for_robot(self, robot: Robot, figure: Figure) -> "Target":
        """A target in watts is a share of the maker's power guard."""
        scale = robot.scale
        factors = {
            "m": min(scale.length, 1) if figure.name in OBSTACLES else scale.length,
            "m/s": scale.speed,
            "s": scale.time,
            "rad/s": 1 / scale.time,
            "W": robot.datasheet.power.guard_w,
        }
        return Target(self.comparison, self.value * factors.get(figure.unit, 1))


def at_most(value: float) -> Target:
    return Target("<=", value)


def at_least(value: float) -> Target:
    return Target(">=", value)


def meets(figure: Figure, target: Target) -> bool:
    """A figure that is not a rate misses its target if any of its attempts failed."""
    if figure.value is None or (figure.failures and figure.interval is None):
        return False
    return target.admits(figure.value)


def better(name: str) -> str | None:
    """Whether a figure should be "higher" or "lower", if it is one that ranks policies."""
    if target := FULL_IN_MUJOCO.get(name) or QUICK.get(name) or SCENE.get(name):
        return "higher" if target.comparison.startswith(">") else "lower"
    return _BETTER_WITHOUT_TARGET.get(name)


_BETTER_WITHOUT_TARGET = {
    **dict.fromkeys(("stairs_up", "steepest_slope", "heaviest_payload", "longest_delay"), "higher"),
    **dict.fromkeys(("lowest_friction", "peak_power_running"), "lower"),
}

SCENE = {"scene_crossed": at_least(0.9)}
QUICK = {
    "speed_error": at_most(0.05),
    "yaw_rate_error": at_most(0.10),
    "top_speed": at_least(3.0),
    "apex_error": at_most(0.05),
    "flight_time": at_least(0.2),
    "gait": at_least(0.9),
    "move": at_least(0.9),
    "stand": at_least(0.9),
    "changes": at_least(0.9),
}

_RATES = {
    "gait": 0.98,
    "move": 0.98,
    "landed": 0.99,
    "step": 0.90,
    "stand": 0.98,
    "rise_in_time": 0.98,
    "walk": 0.90,
    "shove": 0.98,
    EACH_CHANGE: 0.99,
    "other_changes": 0.98,
    "get_up": 0.95,
    "bumps": 0.98,
    "slopes": 0.98,
    "steep_slopes": 0.98,
    "blocks": 0.98,
    "house_stairs": 0.99,
    "stairs_manoeuvres": 0.90,
    "wall": 1.0,
    "weak_motors": 0.98,
}

FULL_IN_MUJOCO = {
    "speed_error": at_most(0.02),
    "yaw_rate_error": at_most(0.03),
    "top_speed": at_least(4.0),
    "cost_of_transport": Target("<", 0.297),  # that of go2_cts, a published policy, on this trial
    "kick_survived": at_least(4.0),
    "height_error": at_most(0.015),
    "kerb": at_least(0.40),
    "kerb_untouched": at_least(0.30),
    "stairs_up_untouched": at_least(0.25),
    "stairs_down": at_least(0.31),
    "ledge": at_least(0.50),
    "peak_power": Target("<", 1),
    "apex_error": at_most(0.03),
    "flight_time": at_least(0.2),
    "feet_split": at_most(0.06),
    "heading_drift": at_most(0.3),
    "place_drift": at_most(0.5),
    "stand_stamps": at_most(0),
    "stand_creep": at_most(0.02),
    "phase_error": at_most(0.1),
    "asymmetry": at_most(0.05),
    "foot_lift": at_least(0.03),
    "knee_contact": at_most(0),
    "self_collision": at_most(0),
    "on_stops": at_most(0.01),
    **{name: at_least(least) for name, least in _RATES.items()},
}

# The best PyBullet figures of three published A1 walking policies, and 90% for every rate.
FULL_IN_PYBULLET = {
    "speed_error": Target("<", 0.036),
    "yaw_rate_error": Target("<", 0.036),
    "top_speed": Target(">", 3.56),
    "cost_of_transport": Target("<", 0.425),
    "kick_survived": Target(">", 2.5),
    **dict.fromkeys(_RATES, at_least(0.9)),
}
