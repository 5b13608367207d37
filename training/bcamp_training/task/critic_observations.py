"""What only the critic sees. The setting `task.observations.critic` chooses among these and orders them."""

from typing import NamedTuple

import torch
from torch import Tensor

from bcamp_training.policy.mirrors import FEATURES, JOINTS, SCALAR, TWIST, VECTOR, per_leg
from bcamp_training.task.body import Body
from bcamp_training.task.flights import Flights
from bcamp_training.task.goal import Goal
from bcamp_training.task.obstacles import AHEAD_OF_FOOT, WAY
from bcamp_training.task.terrain import Terrain
from bcamp_training.terms import observation

TRAITS = ("friction", "payload", "strength", "no_load_speed", "back_emf", "delay", "armature")
HIGHEST_FOOT = 0.3  # m; more makes no difference to the value
HIGHEST_GROUND = 0.7  # m, above or below the feet; likewise


class Privileged(NamedTuple):
    """What only a simulator knows. Each tensor has a row for each robot."""

    body: Body
    goal: Goal
    features: Tensor  # the body's, in the spreads of the motion library
    target: Tensor  # of the joints
    last_target: Tensor
    mean_velocity_error: Tensor
    ordered_slot: Tensor  # of the behavior that the operator has selected
    traits: Tensor  # each of `TRAITS`, in the spreads of the batch
    power_excess: Tensor  # as in `Motors`
    flights: Flights
    place_error: Tensor  # as in `MoveError`
    terrain: Terrain


@observation(FEATURES, group="critic")
def features(truth: Privileged) -> Tensor:
    return truth.features


@observation(JOINTS, scale=2, group="critic")
def true_joint_error(truth: Privileged) -> Tensor:
    return truth.target - truth.body.joint_pos


@observation(JOINTS, scale=2, group="critic")
def target_change(truth: Privileged) -> Tensor:
    return truth.target - truth.last_target


@observation(per_leg(SCALAR), group="critic")
def foot_contact(truth: Privileged) -> Tensor:
    return truth.body.contact


@observation(per_leg(SCALAR), scale=10, group="critic", unit="length")
def foot_height(truth: Privileged) -> Tensor:
    return truth.body.foot_height.clamp(max=HIGHEST_FOOT)


@observation(VECTOR, scale=2, group="critic")
def ground_normal(truth: Privileged) -> Tensor:
    return truth.body.down


@observation(TWIST, scale=5, group="critic")
def mean_velocity_error(truth: Privileged) -> Tensor:
    return truth.mean_velocity_error


@observation(SCALAR, scale=8, group="critic", unit="length")
def apex_error(truth: Privileged) -> Tensor:
    reached = truth.flights.reached
    return (reached - truth.goal.height) * (reached > 0)


@observation(SCALAR, group="critic")
def on_ledge(truth: Privileged) -> Tensor:
    return truth.flights.on_ledge


@observation(SCALAR, scale=30, group="critic")
def bump_height(truth: Privileged) -> Tensor:
    return truth.terrain.amplitude


@observation(SCALAR, group="critic")
def order_waiting(truth: Privileged) -> Tensor:
    return truth.ordered_slot != truth.goal.slot


@observation(SCALAR * len(TRAITS), scale=0.5, group="critic")
def traits(truth: Privileged) -> Tensor:
    return truth.traits


@observation(SCALAR * len(WAY), scale=3, group="critic", unit="length")
def way_heights(truth: Privileged) -> Tensor:
    return truth.body.surroundings.way_heights.clamp(-HIGHEST_GROUND, HIGHEST_GROUND)


@observation(per_leg(SCALAR * len(AHEAD_OF_FOOT)), scale=4, group="critic", unit="length")
def heights_ahead_of_feet(truth: Privileged) -> Tensor:
    return truth.body.surroundings.foot_heights.flatten(1).clamp(-HIGHEST_GROUND, HIGHEST_GROUND)


@observation(SCALAR, group="critic")
def at_wall(truth: Privileged) -> Tensor:
    return truth.body.surroundings.at_wall


@observation(SCALAR, group="critic")
def scraped(truth: Privileged) -> Tensor:
    return truth.body.scraped


@observation(SCALAR, scale=2, group="critic")
def power_excess(truth: Privileged) -> Tensor:
    return truth.power_excess


@observation(VECTOR, scale=6, group="critic", unit="length")
def clip_trunk_error(truth: Privileged) -> Tensor:
    height_error = (truth.body.height - truth.goal.height) * truth.goal.scripted
    return torch.cat([truth.place_error, height_error[:, None]], 1)
