"""The learner's settings."""

from typing import Annotated, Literal

from pydantic import Field

from bcamp.schema import Record

Layers = Annotated[
    tuple[Annotated[int, Field(gt=0, le=8192, multiple_of=2)], ...], Field(min_length=1, max_length=8)
]
Share = Annotated[float, Field(ge=0, le=1)]
Positive = Annotated[float, Field(gt=0)]
Weight = Annotated[float, Field(ge=0)]


class PriorSettings(Record):
    layers: Layers = (128, 64)
    updates: int = Field(default=2, ge=0)  # for each PPO iteration; 0 switches the prior off
    batch: int = Field(default=512, gt=0)  # pairs from the policy, and as many from the library
    learning_rate: Positive = 5e-4
    gradient_penalty: Weight = 5.0
    head_penalty: Weight = 0.05  # on the squared weights of the last layer
    weight_decay: Weight = 1e-4
    # Added to both sides' normalised features, so that exploration does not give the policy away.
    noise: Weight = 0.4


class LearnerSettings(Record):
    # The widths of the hidden layers.
    actor: Layers = (256, 128, 64)
    critic: Layers = (256, 128, 64)
    estimator: Layers = (128, 64)
    symmetric: bool = True  # left-right symmetric networks, which on a CPU also cost half as much
    optimiser: Literal["adam", "muon"] = "muon"  # for the hidden layers
    horizon: int = Field(default=16, gt=1, le=1024)  # steps of each robot for one iteration
    epochs: int = Field(default=2, gt=0)  # passes over each iteration's samples
    critic_epochs: int | None = Field(default=None, gt=0)  # the first so many of them, if not all
    minibatches: int = Field(default=8, gt=0)
    discount: Share = 0.975
    gae_lambda: Share = 0.87
    clip: Positive = 0.25
    entropy: Weight = 0.004  # the weight of the entropy bonus
    learning_rate: Positive = 1e-3
    target_kl: Weight = 0.05  # the actor's step size follows it; 0 keeps the step size fixed
    initial_std: Positive = 0.4  # of the exploration noise
    # Both fall evenly from the first to the second value over the run. With small batches, lower values
    # shrink the actor's step size until it stops learning.
    min_std: tuple[Positive, Positive] = (0.27, 0.1)
    noise_factors: dict[str, Positive] = Field(default_factory=dict)  # on `min_std`, by group
    pace: tuple[Positive, Positive] = (1.3, 0.35)  # a factor on `target_kl` and the other networks' step size
    cloning_updates: int = Field(default=1000, ge=0)  # on the library's clips, before PPO starts
    normalise_per_group: bool = True  # scale each behavior's advantages by themselves
    precision: Literal["auto", "float32", "bfloat16"] = "auto"  # auto: bfloat16 if the hardware has it
    prior: PriorSettings = PriorSettings()
