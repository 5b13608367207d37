"""Behavior cloning: fits the actor to given actions before PPO starts."""

import math
from collections.abc import Collection

import torch
from torch import Tensor, nn

from bcamp_training.learning.optimiser import Optimiser
from bcamp_training.learning.ppo import Learner

BATCH, OWN_BATCH = 512, 1024
RATE, FINE_RATE = 3e-3, 3e-4  # the second for an actor that has been trained
HUBER = 0.3  # the error beyond which the loss grows linearly
OWN_EXAMPLE_STEPS = 150


def clone(learner: Learner, observation: Tensor, action: Tensor, known: Collection[str] = ()) -> None:
    """The estimate is to make no difference.

    In the `known` groups the actor is fitted to what it does now.
    """
    optimiser, updates = Optimiser(learner.actor.mean.parameters(), 0), learner.settings.cloning_updates
    actor, device = learner.passes["actor"], learner.device
    own_examples = _own_examples(learner, known) if known else None

    def descend() -> None:
        rows = torch.randint(len(action), (BATCH,), device=device)
        estimate = torch.randn(len(rows), len(learner.env.spaces.truth), device=device)
        inputs, wanted = actor.prepare(torch.cat([observation[rows], estimate], 1)), action[rows]
        if own_examples:
            own_inputs, own_actions = own_examples
            rows = torch.randint(len(own_actions), (OWN_BATCH,), device=device)
            inputs, wanted = torch.cat([inputs, own_inputs[rows]]), torch.cat([wanted, own_actions[rows]])
        optimiser.descend(nn.functional.smooth_l1_loss(actor(inputs), wanted, beta=HUBER))

    step = learner.recorded(descend)
    for update in range(updates):
        optimiser.rate.fill_((FINE_RATE if known else RATE) * (1 - update / updates))
        step()


def _own_examples(learner: Learner, groups: Collection[str]) -> tuple[Tensor, Tensor]:
    """The actor's prepared inputs and its mean actions, as it plays those groups."""
    flags, inputs, actions = learner.flags(groups), [], []
    for _ in range(math.ceil(OWN_EXAMPLE_STEPS / learner.settings.horizon)):
        batch = learner.collect()
        inputs.append(batch.actor_input[flags[batch.group]])
        actions.append(batch.mean[flags[batch.group]])
    return torch.cat(inputs), torch.cat(actions)
