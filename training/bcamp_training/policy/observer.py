"""Everything between the sensors and the actor's input: the sequencer, the history, and the observations."""

from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor, nn

from bcamp_training import terms
from bcamp_training.policy import observations, sequencer
from bcamp_training.policy.footfalls import footfall_table
from bcamp_training.policy.guides import Tracks
from bcamp_training.policy.inputs import Inputs
from bcamp_training.policy.observations import Measurements, Readings
from bcamp_training.policy.sequencer import Cue, Sequencer
from bcamp_training.settings import CONTROL_DT, TaskSettings
from bcamp_training.terms import Term

# A running mean over about half a second shows payload, slope and sensor offsets at the cost of one frame.
MEAN_RATE = 0.06


class Observed(NamedTuple):
    history: tuple[Tensor, ...]  # the frames, newest first, and their running mean
    present: Tensor  # the terms of the group `actor`
    cue: Cue
    state: Tensor

    @property
    def actor(self) -> Tensor:
        return torch.cat([*self.history, self.present], 1)


class Observer(nn.Module):
    """Its state is the sequencer's, a flag that is 1 once started, a move's turn error, and the history."""

    def __init__(
        self, settings: TaskSettings, own_terms: Sequence[Term] = (), tracks: Tracks | None = None
    ) -> None:
        super().__init__()
        available = [*terms.defined_in(vars(observations)), *own_terms]
        self.sequencer = Sequencer(settings, tracks or {})
        self.footfalls = footfall_table(settings.by_slot)
        self.frame = Inputs(terms.select("frame", settings.observations.frame, available), settings)
        self.present = Inputs(terms.select("actor", settings.observations.actor, available), settings)
        self.stand_pose = nn.Buffer(torch.tensor(settings.robot.stand_pose).float(), persistent=False)

        self.frames, self.frame_width = settings.history, len(self.frame.columns)
        self.state_widths = [sequencer.STATE_SIZE, 1, 1, self.frames * self.frame_width]
        self.state_size = sum(self.state_widths)
        ages = [*map(str, range(self.frames)), "mean"]
        self.columns = [f"{column}@{age}" for age in ages for column in self.frame.columns]
        self.columns += self.present.columns
        self.mirror = self.frame.mirror * len(ages) + self.present.mirror

    def forward(
        self, measured: Measurements, last_target: Tensor, command: Tensor, wanted: Tensor, state: Tensor
    ) -> Observed:
        sequence, started_flag, turn_error, memory = state.split(self.state_widths, 1)
        cue, sequence = self.sequencer(command, wanted, sequence)
        started = started_flag > 0
        last_target = torch.where(started, last_target, measured.joint_pos)
        turn_error = _turn_error(turn_error, measured, cue)
        readings = Readings(
            *measured, last_target, self.stand_pose, cue, self.footfalls(cue.slot), turn_error
        )

        frame = self.frame(readings)
        memory = torch.where(started, memory, torch.cat([frame] * self.frames, 1))
        past, mean = memory.split([(self.frames - 1) * self.frame_width, self.frame_width], 1)
        mean = mean + MEAN_RATE * (frame - mean)
        kept = past[:, : -self.frame_width]
        state = torch.cat([sequence, torch.ones_like(started_flag), turn_error, frame, kept, mean], 1)
        return Observed((frame, past, mean), self.present(readings), cue, state)

    def initial_state(self, sequence: Tensor) -> Tensor:
        """For a robot that has seen nothing yet, and whose sequencer is in the given state."""
        return nn.functional.pad(sequence, (0, self.state_size - sequencer.STATE_SIZE))


def _turn_error(so_far: Tensor, measured: Measurements, cue: Cue) -> Tensor:
    """By how much more than its clip a tracked move has turned about the vertical, by the gyro."""
    guide = cue.guide
    excess_rate = (guide.gyro * guide.down - measured.gyro * measured.gravity).sum(1, keepdim=True)
    in_tracked_move = guide.guided * cue.stage.in_move > 0
    return torch.where(in_tracked_move, so_far + CONTROL_DT * excess_rate, torch.zeros_like(so_far))
