"""PPO with an asymmetric critic, an estimator in the loop, and an optional motion prior."""

from collections.abc import Callable
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn

from bcamp_training.learning import ranks
from bcamp_training.learning.advantages import advantages, normalise
from bcamp_training.learning.interface import Environment
from bcamp_training.learning.networks import VALUE, Actor, Mlp
from bcamp_training.learning.optimiser import Optimiser
from bcamp_training.learning.prior import MotionPrior, References, style_reward
from bcamp_training.learning.replay import Replay
from bcamp_training.learning.settings import LearnerSettings


class Rollout(NamedTuple):
    """Steps x robots, flattened."""

    inputs: Tensor  # the actor's observation and its estimate
    critic: Tensor
    truth: Tensor
    group: Tensor
    mean: Tensor
    action: Tensor
    reward: Tensor
    failed: Tensor
    cut: Tensor
    motion: Tensor
    style_weight: Tensor
    figures: Tensor


def has_bfloat16(device: torch.device) -> bool:
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    capabilities = torch.cpu.get_capabilities()
    return any(capabilities.get(name, False) for name in ("avx512_bf16", "amx_bf16", "bf16"))


def clipped_objective(ratio: Tensor, advantage: Tensor, clip: float) -> Tensor:
    return torch.minimum(ratio * advantage, ratio.clamp(1 - clip, 1 + clip) * advantage).mean()


def _log_density(action: Tensor, mean: Tensor, log_std: Tensor) -> Tensor:
    return -(0.5 * ((action - mean) * (-log_std).exp()).square() + log_std).sum(1)


class Learner:
    def __init__(
        self, env: Environment, settings: LearnerSettings, references: References | None = None
    ) -> None:
        self.env, self.settings, self.iterations = env, settings, 0
        self.device = device = env.observation.actor.device
        self.actor = Actor(env.spaces, settings).to(device)
        self.critic = Mlp(env.spaces.critic, settings.critic, VALUE, settings.symmetric).to(device)
        self.networks = nn.ModuleDict({"actor": self.actor, "critic": self.critic})
        self.optimisers = {
            "actor": self._optimiser(self.actor.mean, self.actor.log_std),
            "critic": self._optimiser(self.critic),
        }
        if self.actor.estimator:
            self.optimisers["estimator"] = self._optimiser(self.actor.estimator)
        self.prior = None
        if references and settings.prior.updates:
            self.prior = MotionPrior(references, settings.prior, settings.symmetric)
            self.networks["prior"], self.optimisers["prior"] = self.prior.network, self.prior.optimiser
        self.bfloat16 = (
            has_bfloat16(device) if settings.precision == "auto" else settings.precision == "bfloat16"
        )
        self._figure_names: list[str] = []
        self._one_hot = torch.eye(len(env.spaces.groups), device=device)
        self._schedule = torch.ones(2, device=device)  # the pace and the least noise
        if device.type == "cuda" and env.recordable:
            self.collect = Replay(self.collect, env.recordable)  # type: ignore[method-assign]
        self._learn = self._replayed(self._learn)  # type: ignore[method-assign]

    def _replayed(self, function: Callable[..., Any]) -> Callable[..., Any]:
        return Replay(function) if self.device.type == "cuda" and ranks.count() == 1 else function

    def _optimiser(self, network: Mlp, *others: nn.Parameter) -> Optimiser:
        muon = network.hidden if self.settings.optimiser == "muon" else ()
        return Optimiser([*network.parameters(), *others], self.settings.learning_rate, muon=muon)

    @property
    def skipped_updates(self) -> int:
        return sum(int(optimiser.skipped) for optimiser in self.optimisers.values())

    def clone(self, observation: Tensor, action: Tensor) -> None:
        """Fit the actor to given actions, whatever the estimate."""
        optimiser, updates = Optimiser(self.actor.mean.parameters(), 0), self.settings.cloning_updates

        def descend() -> None:
            rows = torch.randint(len(action), (512,), device=self.device)
            estimate = torch.randn(len(rows), len(self.env.spaces.truth), device=self.device)
            mean = self.actor.mean(torch.cat([observation[rows], estimate], 1))
            optimiser.descend(nn.functional.smooth_l1_loss(mean, action[rows], beta=0.3))

        step = self._replayed(descend)
        for update in range(updates):
            optimiser.rate.fill_(3e-3 * (1 - update / updates))
            step()

    def iterate(self, progress: float) -> dict[str, float]:
        """Collect one batch and learn from it. `progress` goes from 0 to 1 over the run."""
        self.iterations += 1
        schedule = (a + (b - a) * progress for a, b in (self.settings.pace, self.settings.min_std))
        for place, value in zip(self._schedule, schedule, strict=True):
            place.fill_(value)
        return self._report(*self._learn(self.collect(), self.env.observation.critic))

    @torch.no_grad()
    def collect(self) -> Rollout:
        steps = []
        for _ in range(self.settings.horizon):
            seen = self.env.observation
            inputs, mean, action = self._act(seen.actor, seen.group)
            *outcome, figures = self.env.step(action)
            steps.append((inputs, *seen[1:], mean, action, *outcome, torch.stack([*figures.values()], 1)))
        self._figure_names = list(figures)
        return Rollout(*map(torch.cat, zip(*steps, strict=True)))

    def _learn(self, batch: Rollout, last_critic: Tensor) -> tuple[dict[str, Tensor], Tensor]:
        """Returns figures for the learner, and a table of them for each group. Nothing waits for a GPU."""
        settings, robots, (pace, min_std) = self.settings, len(last_critic), self._schedule
        members = self._one_hot[batch.group] * (~batch.cut[:, None]).float()
        with torch.no_grad(), self._autocast():
            value = self.critic(torch.cat([batch.critic, last_critic])).view(-1, robots)
            style = torch.zeros_like(batch.reward)
            if self.prior:
                style = style_reward(self.prior.score(batch.motion, batch.group))
        reward = batch.reward + batch.style_weight * style
        earned, failed, cut = (x.view(-1, robots) for x in (reward, batch.failed, batch.cut))
        advantage = advantages(earned, failed, cut, value, settings.discount, settings.gae_lambda).flatten()
        returns = advantage + value[:-1].flatten()
        advantage = normalise(
            advantage, members if settings.normalise_per_group else members.sum(1, keepdim=True)
        )

        for name in self.optimisers.keys() & {"critic", "estimator"}:
            self.optimisers[name].rate.copy_(settings.learning_rate * pace)
        losses = self._optimise(batch, advantage, returns)
        rate = self.optimisers["actor"].rate
        if settings.target_kl:
            change = (settings.target_kl * pace / ranks.mean(losses["kl"])) ** 0.3
            rate.mul_(change.nan_to_num(1).clamp(0.5, 1.2)).clamp_(1e-6, 3e-3)
        self.actor.log_std.data.clamp_(min=min_std.log()).clamp_(max=0)
        if self.prior:
            losses |= self.prior.update(batch.motion, batch.group, (batch.style_weight > 0) & ~batch.cut)
        skipped = torch.stack([optimiser.skipped for optimiser in self.optimisers.values()]).sum()
        losses |= {"actor_rate": rate, "skipped_updates": skipped}
        figures = torch.cat([batch.figures, style[:, None], reward[:, None]], 1)
        counts = members.sum(0)[:, None]
        std = self.actor.spread().detach().exp().mean(1, keepdim=True)
        return losses, torch.cat([counts / len(members), members.T @ figures / counts, std], 1)

    def _optimise(self, batch: Rollout, advantage: Tensor, returns: Tensor) -> dict[str, Tensor]:
        settings, losses = self.settings, {}
        log_std = self.actor.spread().detach()[batch.group]
        columns = [
            batch.action,
            batch.mean,
            _log_density(batch.action, batch.mean, log_std)[:, None],
            advantage[:, None],
        ]
        taken, size = torch.cat(columns, 1), len(returns) // settings.minibatches
        for epoch in range(settings.epochs):
            order = torch.rand_like(returns).argsort()
            for rows in order[: size * settings.minibatches].split(size):
                inputs = batch.inputs.index_select(0, rows)
                losses["kl"] = self._improve_actor(inputs, batch.group[rows], taken.index_select(0, rows))
                if epoch < (settings.critic_epochs or settings.epochs):
                    losses["critic"] = self._fit_critic(batch.critic.index_select(0, rows), returns[rows])
                if self.actor.estimator and epoch == settings.epochs - 1:
                    losses["estimator"] = self._fit_estimator(inputs, batch.truth[rows])
        return losses

    def _act(self, observation: Tensor, group: Tensor) -> tuple[Tensor, ...]:
        with self._autocast():
            inputs = self.actor.inputs(observation)
            mean = self.actor.mean(inputs)
        return inputs, mean, mean + self.actor.spread().exp()[group] * torch.randn_like(mean)

    def _improve_actor(self, inputs: Tensor, group: Tensor, taken: Tensor) -> Tensor:
        """Returns how far the mean has moved since the rollout, as a KL divergence."""
        action, old_mean = taken[:, :-2].chunk(2, 1)
        with self._autocast():
            mean = self.actor.mean(inputs)
        # A product, as the gradient of indexing is slow.
        log_std = self._one_hot[group] @ self.actor.spread()
        ratio = (_log_density(action, mean, log_std) - taken[:, -2]).exp()
        objective = clipped_objective(ratio, taken[:, -1], self.settings.clip)
        self.optimisers["actor"].descend(-objective - self.settings.entropy * log_std.sum(1).mean())
        return 0.5 * ((mean - old_mean) / log_std.exp()).detach().square().sum(1).mean()

    def _fit_critic(self, inputs: Tensor, returns: Tensor) -> Tensor:
        with self._autocast():
            value = self.critic(inputs)[:, 0]
        return self.optimisers["critic"].descend(nn.functional.mse_loss(value, returns))

    def _fit_estimator(self, inputs: Tensor, truth: Tensor) -> Tensor:
        assert self.actor.estimator
        with self._autocast():
            estimate = self.actor.estimator(inputs[:, : len(self.env.spaces.actor)])
        return self.optimisers["estimator"].descend(nn.functional.smooth_l1_loss(estimate, truth, beta=0.1))

    def _report(self, losses: dict[str, Tensor], table: Tensor) -> dict[str, float]:
        report = {f"learner/{name}": float(value) for name, value in losses.items()}
        names = ["share", *self._figure_names, "style", "reward", "std"]
        for group, row in zip(self.env.spaces.groups, table.tolist(), strict=True):
            if row[0]:
                report |= {f"{group}/{name}": value for name, value in zip(names, row, strict=True)}
        return report

    def _autocast(self) -> torch.autocast:
        return torch.autocast(self.device.type, torch.bfloat16, enabled=self.bfloat16, cache_enabled=False)

    def state(self) -> dict[str, Any]:
        return {
            "networks": {name: network.state_dict() for name, network in self.networks.items()},
            "moments": {name: optimiser.moments() for name, optimiser in self.optimisers.items()},
            "actor_rate": float(self.optimisers["actor"].rate),
        }

    def restore(self, state: dict[str, Any]) -> None:
        for name in self.networks.keys() & state["networks"].keys():
            self.networks[name].load_state_dict(state["networks"][name])
        for name, optimiser in self.optimisers.items():
            optimiser.restore(state["moments"].get(name, []))
        if self.settings.target_kl:
            self.optimisers["actor"].rate.fill_(state["actor_rate"])
