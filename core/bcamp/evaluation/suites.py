"""Which experiments each suite runs, and the targets that their figures are held to."""

import operator
from dataclasses import dataclass

from bcamp.evaluation import jumping, manners, skills, walking
from bcamp.evaluation.experiment import Experiment, Figure

_COMPARE = {"<=": operator.le, ">=": operator.ge, "<": operator.lt, ">": operator.gt}

Target = tuple[str, float]


@dataclass(frozen=True)
class Suite:
    trials: int  # for each success rate
    experiments: dict[str, Experiment]
    targets: dict[str, dict[str, Target]]  # by engine, then by figure


def meets(figure: Figure, target: Target) -> bool:
    """A figure that is not a rate misses its target if any of its trials failed."""
    if figure.value is None or (figure.failures and figure.interval is None):
        return False
    return _COMPARE[target[0]](figure.value, target[1])


_QUICK: dict[str, Target] = {
    "speed_error": ("<=", 0.05),
    "yaw_rate_error": ("<=", 0.10),
    "top_speed": (">=", 3.0),
    "apex_error": ("<=", 0.05),
    "flight_time": (">=", 0.2),
    "biped_stand": (">=", 0.9),
    "changes": (">=", 0.9),
}

_RATES = {
    "jump_landed": 0.99,
    "step": 0.90,
    "biped_stand": 0.98,
    "rise_in_time": 0.98,
    "biped_walk": 0.90,
    **{"_to_".join(change): 0.99 for change in skills.CHANGES},
    "get_up": 0.95,
    "bumps": 0.98,
    "slopes": 0.98,
    "weak_motors": 0.98,
}
_ON_FEET = ("walk", "run", "jump", "biped")
_FULL_MUJOCO: dict[str, Target] = {
    "speed_error": ("<=", 0.02),
    "yaw_rate_error": ("<=", 0.03),
    "top_speed": (">=", 4.0),
    "cost_of_transport": ("<=", 0.35),
    "kick_survived": (">=", 3.0),
    "height_error": ("<=", 0.015),
    "apex_error": ("<=", 0.03),
    "flight_time": (">=", 0.2),
    **{name: (">=", least) for name, least in _RATES.items()},
    "rear_feet_split": ("<=", 0.06),
    "stand_stamps": ("<=", 0),
    "stand_creep": ("<=", 0.02),
    "trot_phase_error": ("<=", 0.1),
    "trot_asymmetry": ("<=", 0.05),
    "foot_lift": (">=", 0.03),
    **{f"{name}_{what}": ("<=", 0) for name in _ON_FEET for what in ("knee_contact", "self_collision")},
    **{f"{name}_on_stops": ("<=", 0.01) for name in _ON_FEET},
}
# The best PyBullet figures of three published A1 walking policies, and 90% for every rate.
_FULL_PYBULLET: dict[str, Target] = {
    "speed_error": ("<", 0.036),
    "yaw_rate_error": ("<", 0.036),
    "top_speed": (">", 3.56),
    "cost_of_transport": ("<", 0.425),
    "kick_survived": (">", 2.5),
    **dict.fromkeys(_RATES, (">=", 0.9)),
}

SUITES = {
    "quick": Suite(
        20,
        {
            "tracking": walking.tracking,
            "top_speed": walking.top_speed,
            "apex": jumping.apex(speeds=[0], apexes=[0.45, 0.50, 0.55, 0.60]),
            "biped_stand": skills.biped_stand(10, varied=False),
            "changes": skills.changes(varied=False),
        },
        {"mujoco": _QUICK, "pybullet": _QUICK},
    ),
    "full": Suite(
        300,
        {
            "tracking": walking.tracking,
            "top_speed": walking.top_speed,
            "efficiency": walking.efficiency,
            "kicks": walking.kicks,
            "height": walking.height,
            "apex": jumping.apex(speeds=[0, 0.75, 1.5], apexes=[0.45, 0.50, 0.55, 0.60, 0.65, 0.70]),
            "landing": jumping.landing,
            "step": jumping.step,
            "biped_stand": skills.biped_stand(60, varied=True),
            "biped_walk": skills.biped_walk,
            "changes": skills.changes(varied=True),
            "get_up": skills.get_up,
            "bumps": walking.bumps,
            "slopes": walking.slopes,
            "weak_motors": skills.weak_motors,
            "standing": manners.standing,
            "trot": manners.trot,
            **{name: manners.routine(name) for name in manners.ROUTINES},
        },
        {"mujoco": _FULL_MUJOCO, "pybullet": _FULL_PYBULLET},
    ),
}
