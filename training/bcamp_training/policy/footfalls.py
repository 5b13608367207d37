"""Which feet carry the robot in each behavior, and when each of them swings."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

from torch import Tensor

from bcamp.behaviors import Behavior
from bcamp.robots import LEGS
from bcamp_training.policy.sequencer import Cue
from bcamp_training.policy.table import Table

LATER_GAIT_KNEE_LIFT = 0.5  # rad; without it, a policy that trots would keep to its trot


class Footfalls(NamedTuple):
    """The first three have a column for each leg. The rest is a behavior's `Stride`."""

    supports: Any  # 1 for the feet that a hold stands on; in any other behavior, for all
    steps: Any  # 1 for the feet that take part in the stride
    touchdown: Any
    duty: Any
    duty_per_speed: Any
    least_duty: Any
    lift: Any
    knee_lift: Any


def footfall_table(behaviors: Sequence[Behavior]) -> Table[Footfalls]:
    return Table([_footfalls(each, each.kind == "gait" and slot > 0) for slot, each in enumerate(behaviors)])


def swing(cue: Cue, footfalls: Footfalls) -> Tensor:
    """How far up each foot should be in the stride, 0 to 1."""
    since_touchdown = (cue.phase - footfalls.touchdown) % 1
    duty = (footfalls.duty + footfalls.duty_per_speed * cue.speed).maximum(footfalls.least_duty)
    through_swing = ((since_touchdown - duty) / (1 - duty)).clamp(min=0)
    return (math.pi * through_swing).sin() * cue.stepping * footfalls.steps


def _footfalls(behavior: Behavior, is_later_gait: bool) -> Footfalls:
    hold, stride = behavior.hold, behavior.stride
    touchdown: dict[Any, float] = stride.touchdown if stride else {}
    return Footfalls(
        supports=[not hold or leg in hold.feet for leg in LEGS],
        steps=[leg in touchdown for leg in LEGS],
        touchdown=[touchdown.get(leg, 0) for leg in LEGS],
        duty=stride.duty if stride else 0,
        duty_per_speed=stride.duty_per_speed if stride else 0,
        least_duty=stride.least_duty if stride else 0,
        lift=stride.lift if stride else 0,
        knee_lift=hold.knee_lift if hold else LATER_GAIT_KNEE_LIFT * is_later_gait,
    )
