"""The whole policy as one module, from sensors to joint targets. It is what a policy file holds."""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor, nn

from bcamp.behaviors import HELD
from bcamp_training.learning.interface import Spaces
from bcamp_training.learning.networks import Actor
from bcamp_training.learning.symmetry import Mirror
from bcamp_training.policy import estimate, mirrors, sequencer
from bcamp_training.policy.actions import Actions
from bcamp_training.policy.guides import Tracks
from bcamp_training.policy.halved import HalvedMlp
from bcamp_training.policy.observations import Measurements
from bcamp_training.policy.observer import Observer
from bcamp_training.policy.station import EstimateStation, LegStation
from bcamp_training.settings import Settings
from bcamp_training.terms import Term

INPUTS = ("orientation", "gyro", "joint_pos", "joint_vel", "command", "behavior", "state")


class PolicyGraph(nn.Module):
    """For one robot. Its state is the last targets, the station's state and the observer's."""

    def __init__(
        self,
        settings: Settings,
        actor_weights: dict[str, Any],
        own_terms: Sequence[Term] = (),
        tracks: Tracks | None = None,
    ) -> None:
        super().__init__()
        task = settings.task
        self.observer = Observer(task, own_terms, tracks)
        self.actions = Actions(task)
        self.estimate_units = estimate.EstimateUnits(task)
        self.station = (
            LegStation(task.robot.legs, task.keeps_heading)
            if task.drift_from == "legs"
            else EstimateStation()
        )
        no_critic = Mirror.signs([])
        spaces = Spaces(self.observer.mirror, no_critic, estimate.MIRROR, mirrors.JOINTS, task.groups)
        actor = Actor(spaces, settings.learner)
        actor.load_state_dict(actor_weights)
        assert actor.estimator
        self.estimator, self.actor = (
            HalvedMlp(mlp) if mlp.symmetric else mlp for mlp in (actor.estimator, actor.mean)
        )
        self.gravity = Gravity()

        self.ids = nn.Buffer(torch.tensor([behavior.id for behavior in task.by_slot]), persistent=False)
        self.state_widths = [12, sum(self.station.STATE_WIDTHS), self.observer.state_size]
        self.state_size = sum(self.state_widths)
        self.stage_column = self.state_size - self.observer.state_size + sequencer.STAGE_COLUMN
        # Without a sequencer the graph does not know how far it has got.
        self.outputs = ("joint_target", "next_state", "estimate", *["progress"] * task.sequencer)

    def forward(
        self,
        orientation: Tensor,
        gyro: Tensor,
        joint_pos: Tensor,
        joint_vel: Tensor,
        command: Tensor,
        behavior: Tensor,
        state: Tensor,
    ) -> tuple[Tensor, ...]:
        last_target, station_state, observer_state = state.split(self.state_widths, 1)
        measured = Measurements(self.gravity(orientation), gyro, joint_pos, joint_vel)
        wanted = (behavior[:, None] == self.ids).int().argmax(1)  # an unknown id gives slot 0, a gait
        steered = self.station.steer(command, station_state)
        observed = self.observer(measured, last_target, steered, wanted, observer_state)
        cue, stage = observed.cue, observed.cue.stage

        observation = observed.actor
        raw_estimate = self.estimator(observation)
        action = self.actor(torch.cat([observation, raw_estimate], 1))
        estimated = self.estimate_units.to_si(raw_estimate)

        target = torch.where(
            self.actions.is_recovering(cue),
            self.actions.targets(action, self.actions.recovery_range(measured.gravity, joint_pos)),
            self.actions.targets(action, self.actions.usual_range(cue)),
        )

        # Any velocity in the operator's own command ends the watch on a hold's place.
        watching = (stage.report[:, 1:] == HELD) & (command[:, :3].abs().sum(1, keepdim=True) == 0)
        supports = self.actions.footfalls(cue.slot).supports
        tracked = self.station.track(
            station_state, watching, supports, measured, orientation, estimated[:, 1:]
        )
        station_state = torch.where(stage.risen > 0, tracked, torch.zeros_like(tracked))

        next_state = torch.cat([target, station_state, observed.state], 1)
        # A gait's progress is the phase of its stride, which the timeline cannot know.
        progress = stage.report + cue.phase * stage.reports_phase
        return (target, next_state, estimated, progress)[: len(self.outputs)]


class Gravity(nn.Module):
    """`kinematics.gravity` in four operations: it is linear in the products of the quaternion's parts."""

    def __init__(self) -> None:
        super().__init__()
        w, x, y, z = torch.eye(4)
        self.first = nn.Buffer(torch.stack([w, x, y, w, x, y], 1), persistent=False)
        self.second = nn.Buffer(torch.stack([y, z, z, x, x, y], 1), persistent=False)
        from_products = [[2.0, 0, 0], [-2, 0, 0], [0, -2, 0], [0, -2, 0], [0, 0, 2], [0, 0, 2]]
        self.from_products = nn.Buffer(torch.tensor(from_products), persistent=False)
        self.level = nn.Buffer(torch.tensor([0.0, 0, -1]), persistent=False)

    def forward(self, quat_wxyz: Tensor) -> Tensor:
        return torch.addmm(
            self.level, (quat_wxyz @ self.first) * (quat_wxyz @ self.second), self.from_products
        )
