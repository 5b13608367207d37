"""PPO with an asymmetric critic, an estimator in the loop, and an optional motion prior."""

import copy
from collections.abc import Callable, Collection, Sequence
from functools import partial
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn

from bcamp_training.learning import ranks
from bcamp_training.learning.advantages import advantages, normalise
from bcamp_training.learning.cuda_graph import CudaGraph
from bcamp_training.learning.interface import Environment
from bcamp_training.learning.losses import clipped_objective, kl_divergence, log_prob
from bcamp_training.learning.networks import VALUE, Actor, Mlp
from bcamp_training.learning.optimiser import Optimiser
from bcamp_training.learning.passes import Passes, fastest_passes, training_dtype
from bcamp_training.learning.prior import MotionPrior, References, style_reward
from bcamp_training.learning.settings import LearnerSettings
from bcamp_training.learning.symmetry import SymmetricLinear
from bcamp_training.learning.workers import side_by_side

Figures = dict[str, Tensor]
Epochs = list[Sequence[Tensor]]  # each epoch's minibatches, as row numbers

# After each iteration the actor's step size is multiplied by (wanted KL / measured KL) to this power.
RATE_RESPONSE, RATE_FACTORS, ACTOR_RATES = 0.3, (0.5, 1.2), (1e-6, 3e-3)
KEEPING_WEIGHT = 30.0  # on the squared change of a kept group's action, against PPO's objective
ESTIMATOR_HUBER = 0.1  # the error beyond which its loss grows linearly


class Rollout(NamedTuple):
    """One row for each step of each robot, step by step. The networks' inputs are `Passes.prepare`d."""

    actor_input: Tensor
    estimator_input: Tensor
    mean: Tensor
    action: Tensor
    critic: Tensor  # from here on, see `Observation` and `Outcome`
    truth: Tensor
    group: Tensor
    reward: Tensor
    failed: Tensor
    cut: Tensor
    motion: Tensor
    style_weight: Tensor
    figures: Tensor


class Learner:
    def __init__(
        self, env: Environment, settings: LearnerSettings, references: References | None = None
    ) -> None:
        self.env, self.settings = env, settings
        self.device = device = env.observation.actor.device
        self._dtype = dtype = training_dtype(settings.precision, device)

        self.actor = Actor(env.spaces, settings).to(device)
        self.critic = Mlp(env.spaces.critic, settings.critic, VALUE, settings.symmetric).to(device)
        self.networks = nn.ModuleDict({"actor": self.actor, "critic": self.critic})
        mlps = {"actor": self.actor.mean, "critic": self.critic}
        if self.actor.estimator:
            mlps["estimator"] = self.actor.estimator
        self.passes = {name: fastest_passes(mlp, dtype) for name, mlp in mlps.items()}
        self.optimisers = {
            name: Optimiser(
                [*mlp.parameters(), *([self.actor.log_std] if name == "actor" else [])],
                settings.learning_rate,
                muon=mlp.hidden if settings.optimiser == "muon" else (),
                muon_dtype=dtype,
            )
            for name, mlp in mlps.items()
        }
        self.prior = None
        if references and settings.prior.updates:
            self.prior = MotionPrior(references, settings.prior, settings.symmetric, dtype)
            self.networks["prior"], self.optimisers["prior"] = self.prior.network, self.prior.optimiser

        self.stalled: list[str] = []  # the networks whose updates were all skipped in the last iteration
        self._figure_names: list[str] = []
        self._one_hot = torch.eye(len(env.spaces.groups), device=device)
        factors = [settings.noise_factors.get(group, 1.0) for group in env.spaces.groups]
        self._noise_factors = torch.tensor(factors, device=device)[:, None]
        self._kept = torch.zeros(len(factors), device=device)  # 1 for the groups that `keep` has named
        self._teacher: Passes | None = None
        self._pace, self._min_std = torch.ones((), device=device), torch.ones((), device=device)
        if device.type == "cuda" and env.recordable:
            self.collect = CudaGraph(self.collect, env.recordable)  # type: ignore[method-assign]
        self._learn = self.recorded(self._learn)  # type: ignore[method-assign]

    def recorded(self, function: Callable[..., Any]) -> Callable[..., Any]:
        return CudaGraph(function) if self.device.type == "cuda" and ranks.count() == 1 else function

    @property
    def skipped_updates(self) -> int:
        return sum(int(optimiser.skipped) for optimiser in self.optimisers.values())

    def keep(self, groups: Collection[str]) -> None:
        """From now on, the actor is held to what it now does in these groups, and learns only in the rest."""
        self._kept = self.flags(groups).float()
        self._teacher = fastest_passes(copy.deepcopy(self.actor.mean), self._dtype)

    def flags(self, groups: Collection[str]) -> Tensor:
        return torch.tensor([group in groups for group in self.env.spaces.groups], device=self.device)

    def iterate(self, progress: float) -> dict[str, float]:
        """Collects one batch and learns from it. `progress` goes from 0 to 1 over the run."""
        for value, (first, last) in (self._pace, self.settings.pace), (self._min_std, self.settings.min_std):
            value.fill_(first + (last - first) * progress)
        applied = {name: int(optimiser.applied) for name, optimiser in self.optimisers.items()}
        report = self._report(*self._learn(self.collect(), self.env.observation.critic))
        self.stalled = [name for name, before in applied.items() if self.optimisers[name].applied == before]
        return report

    @torch.no_grad()
    def collect(self) -> Rollout:
        actor, estimator = self.passes["actor"], self.passes.get("estimator")
        std, steps = self.actor.spread().exp(), []
        for _ in range(self.settings.horizon):
            seen = self.env.observation
            inputs, estimator_input = seen.actor, seen.actor[:, :0]
            if estimator:
                estimator_input = estimator.prepare(seen.actor)
                inputs = torch.cat([seen.actor, estimator(estimator_input)], 1)
            actor_input = actor.prepare(inputs)
            mean = actor(actor_input)
            action = mean + std.index_select(0, seen.group) * torch.randn_like(mean)
            outcome = self.env.step(action)
            steps.append(
                Rollout(
                    actor_input=actor_input,
                    estimator_input=estimator_input,
                    mean=mean,
                    action=action,
                    critic=seen.critic,
                    truth=seen.truth,
                    group=seen.group,
                    reward=outcome.reward,
                    failed=outcome.failed,
                    cut=outcome.cut,
                    motion=outcome.motion,
                    style_weight=outcome.style_weight,
                    figures=torch.stack([*outcome.figures.values()]).T,
                )
            )
        self._figure_names = list(outcome.figures)
        return Rollout(*map(torch.cat, zip(*steps, strict=True)))

    def _learn(self, batch: Rollout, last_critic: Tensor) -> tuple[Figures, Tensor]:
        """Returns figures for the learner, and a table of them for each group. Nothing waits for a GPU."""
        settings, robots = self.settings, len(last_critic)
        members = self._one_hot.index_select(0, batch.group) * ~batch.cut[:, None]
        (critic_input, value), style = side_by_side(
            self.device, partial(self._values, batch.critic, last_critic), partial(self._style, batch)
        )
        reward = batch.reward + batch.style_weight * style
        rewards, failed, cut, values = (x.view(-1, robots) for x in (reward, batch.failed, batch.cut, value))
        advantage = advantages(rewards, failed, cut, values, settings.discount, settings.gae_lambda).flatten()
        returns = advantage + value[:-robots]
        advantage = normalise(
            advantage, members if settings.normalise_per_group else members.sum(1, keepdim=True)
        )

        size = len(returns) // settings.minibatches
        epochs: Epochs = [
            torch.rand_like(returns).argsort().split(size)[: settings.minibatches]
            for _ in range(settings.epochs)
        ]
        jobs = [
            partial(self._improve_actor, batch, advantage, epochs),
            partial(self._fit_critic, critic_input, returns, epochs[: settings.critic_epochs]),
        ]
        if self.actor.estimator:
            jobs.append(partial(self.fit_estimator, batch, epochs[-1]))
        if self.prior:
            styled = (batch.style_weight > 0) & ~batch.cut
            jobs.append(partial(self.prior.update, batch.motion, batch.group, styled))
        losses = {name: x for figures in side_by_side(self.device, *jobs) for name, x in figures.items()}

        counts = members.sum(0)[:, None]
        totals = [members.T @ x for x in (batch.figures, torch.stack([style, reward], 1))]
        std = self.actor.spread().detach().exp().mean(1, keepdim=True)
        return losses, torch.cat([counts / len(members), torch.cat(totals, 1) / counts, std], 1)

    @torch.no_grad()
    def _values(self, observations: Tensor, last_observation: Tensor) -> tuple[Tensor, Tensor]:
        """The critic's prepared input, and the values, which go on for one step after the batch."""
        critic = self.passes["critic"]
        prepared = critic.prepare(observations)
        return prepared, torch.cat([critic(prepared), critic(critic.prepare(last_observation))]).flatten()

    def _style(self, batch: Rollout) -> Tensor:
        if not self.prior:
            return torch.zeros_like(batch.reward)
        return style_reward(self.prior.score(batch.motion, batch.group))

    def _improve_actor(self, batch: Rollout, advantage: Tensor, epochs: Epochs) -> Figures:
        settings, actor, optimiser = self.settings, self.passes["actor"], self.optimisers["actor"]
        one_hot = self._one_hot.index_select(0, batch.group)
        old_log_prob = log_prob(batch.action, batch.mean, one_hot @ self.actor.spread().detach())
        kept = one_hot @ self._kept
        # A gradient grows as the noise falls, and a quiet group would else drown out the rest.
        advantage = advantage * (1 - kept) * (one_hot @ self._noise_factors[:, 0])
        with torch.no_grad():
            taught = self._teacher(batch.actor_input) if self._teacher else None
        for rows in (rows for minibatches in epochs for rows in minibatches):
            mean = actor(batch.actor_input.index_select(0, rows))
            # A product, as the gradient of indexing is slow.
            log_std = one_hot.index_select(0, rows) @ self.actor.spread()
            new_log_prob = log_prob(batch.action.index_select(0, rows), mean, log_std)
            ratio = (new_log_prob - old_log_prob.index_select(0, rows)).exp()
            objective = clipped_objective(ratio, advantage.index_select(0, rows), settings.clip)
            is_kept = kept.index_select(0, rows)
            loss = -objective - settings.entropy * (log_std.sum(1) * (1 - is_kept)).mean()
            if taught is not None:
                change = (mean - taught.index_select(0, rows)).square().sum(1)
                loss = loss + KEEPING_WEIGHT * (change * is_kept).mean()
            optimiser.descend(loss)

        kl = kl_divergence(mean.detach(), batch.mean.index_select(0, rows), log_std.detach())
        if settings.target_kl:
            factor = (settings.target_kl * self._pace / ranks.mean(kl)) ** RATE_RESPONSE
            optimiser.rate.mul_(factor.nan_to_num(1).clamp(*RATE_FACTORS)).clamp_(*ACTOR_RATES)
        self.actor.log_std.data.clamp_(min=(self._min_std * self._noise_factors).log()).clamp_(max=0)
        return {"kl": kl, "actor_rate": optimiser.rate}

    def _fit_critic(self, inputs: Tensor, returns: Tensor, epochs: Epochs) -> Figures:
        critic, optimiser = self.passes["critic"], self.optimisers["critic"]
        optimiser.rate.copy_(self.settings.learning_rate * self._pace)
        for rows in (rows for minibatches in epochs for rows in minibatches):
            value = critic(inputs.index_select(0, rows)).flatten()
            loss = optimiser.descend(nn.functional.mse_loss(value, returns.index_select(0, rows)))
        return {"critic": loss}

    def fit_estimator(self, batch: Rollout, minibatches: Sequence[Tensor]) -> Figures:
        estimator, optimiser = self.passes["estimator"], self.optimisers["estimator"]
        optimiser.rate.copy_(self.settings.learning_rate * self._pace)
        for rows in minibatches:
            estimate = estimator(batch.estimator_input.index_select(0, rows))
            truth = batch.truth.index_select(0, rows)
            loss = optimiser.descend(nn.functional.smooth_l1_loss(estimate, truth, beta=ESTIMATOR_HUBER))
        return {"estimator": loss}

    def _report(self, losses: Figures, table: Tensor) -> dict[str, float]:
        report = {f"learner/{name}": float(value) for name, value in losses.items()}
        report["learner/skipped_updates"] = self.skipped_updates
        names = ["share", *self._figure_names, "style", "reward", "std"]
        for group, row in zip(self.env.spaces.groups, table.tolist(), strict=True):
            figures = dict(zip(names, row, strict=True))
            if figures["share"]:
                report |= {f"{group}/{name}": value for name, value in figures.items()}
        return report

    def state(self) -> dict[str, Any]:
        return {
            "networks": {name: network.state_dict() for name, network in self.networks.items()},
            "moments": {name: optimiser.moments() for name, optimiser in self.optimisers.items()},
            "actor_rate": float(self.optimisers["actor"].rate),
        }

    def restore(self, state: dict[str, Any]) -> None:
        """Raises a RuntimeError if the saved networks are of another shape, or lack this one's symmetry."""
        for name in self.networks.keys() & state["networks"].keys():
            self.networks[name].load_state_dict(state["networks"][name])
        for layer in self.networks.modules():
            if isinstance(layer, SymmetricLinear) and not layer.is_symmetric():
                raise RuntimeError("the saved weights are not symmetric")
        for name, optimiser in self.optimisers.items():
            optimiser.restore(state["moments"].get(name, []))
        if self.settings.target_kl:
            self.optimisers["actor"].rate.fill_(state["actor_rate"])
