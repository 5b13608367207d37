"""Turns the operator's order, which may change at any moment, into a cue that a robot can follow.

It ramps the command, keeps the stride's phase, and walks through the stages of `timeline`, so that whatever
has begun is finished before the next behavior starts. It reads no sensor. Every tensor here is N x width.
"""

from typing import NamedTuple

import torch
from torch import Tensor, nn

from bcamp.behaviors.stride import TURNING_RADIUS
from bcamp_training.policy.guides import Guide, Tracks
from bcamp_training.policy.table import Table
from bcamp_training.policy.timeline import Stage, Timeline, order_of
from bcamp_training.settings import CONTROL_DT, TaskSettings

# These are for the default robot.
ACCELERATION = 4.0  # m/s^2
YAW_ACCELERATION = 8.0  # rad/s^2
CROUCH_SPEED = 0.3  # m/s
CORNERING_SPEED = 1.8  # m/s; above it the sideways and turning ranges shrink, to stay within the feet's grip
LOOK_AHEAD_STEPS = 8


class State(NamedTuple):
    """All zeros for a robot that stands still."""

    velocity: Tensor
    crouch: Tensor  # the stance height, from that of a stand
    phase: Tensor
    apex: Tensor  # of the last move that began
    stage: Tensor  # its index in the timeline


STATE_WIDTHS = [3, 1, 1, 1, 1]
STATE_SIZE = sum(STATE_WIDTHS)
STAGE_COLUMN = STATE_SIZE - 1


class Cue(NamedTuple):
    stage: Stage  # of the behavior under way, which may lag the one that is selected
    guide: Guide
    velocity: Tensor  # forward, leftward, yaw rate
    ramping: Tensor  # where that velocity is going, -1 to 1 for each part
    speed: Tensor  # how fast the feet must go for it
    height: Tensor  # in a move, the apex
    stepping: Tensor  # 0 or 1
    phase: Tensor  # of the stride, 0 to 1

    @property
    def slot(self) -> Tensor:
        return self.stage.slot[:, 0].long()


class Sequencer(nn.Module):
    def __init__(self, settings: TaskSettings, tracks: Tracks) -> None:
        super().__init__()
        self.enabled = settings.sequencer
        self.timeline = timeline = Timeline(settings.by_slot, tracks, settings.u_cmd)
        slots = range(len(timeline.behaviors))
        self.orders = Table([order_of(behavior) for behavior in settings.by_slot])
        self.stages = Table(
            timeline.stages if self.enabled else [timeline.bare_stage(slot) for slot in slots]
        )
        self.guides = Table(timeline.rows(Guide.blank(settings.robot)))
        self.successors = Table(
            [
                timeline.successor(index, wanted, may_start)
                for index in range(len(timeline.stages))
                for may_start in (False, True)
                for wanted in slots
            ]
        )
        self.slot_count, self.stand_height = len(slots), timeline.stand_height

        scale = settings.robot.scale
        self.cornering_speed = CORNERING_SPEED * scale.speed
        self.crouch_step = CROUCH_SPEED * scale.speed * CONTROL_DT
        accelerations = [ACCELERATION, ACCELERATION, YAW_ACCELERATION / scale.length]
        self.velocity_step = _constant(accelerations, CONTROL_DT)
        self.narrowing_per_speed = _constant([0, 1, 1], 1 / self.cornering_speed)
        # From a velocity's squares to those of the speed of travel and of the feet's speed in turning.
        self.to_foot_speeds = _constant([[1, 0], [1, 0], [0, (TURNING_RADIUS * scale.length) ** 2]])
        self.both = _constant([[1], [1]])

    def forward(self, command: Tensor, wanted: Tensor, state: Tensor) -> tuple[Cue, Tensor]:
        """`wanted` is the slot of the selected behavior, for each robot."""
        order = self.orders(wanted)
        asked_velocity, asked_height = command.clamp(order.command_min, order.command_max).split([3, 1], 1)
        if not self.enabled:
            return self._bare_cue(wanted, asked_velocity, asked_height), state
        old = State(*state.split(STATE_WIDTHS, 1))

        too_fast = self.stepping_speed(old.velocity - old.velocity.clamp(order.start_min, order.start_max))
        may_start = (too_fast < order.start_margin).float()
        situation = ((2 * old.stage + may_start) * self.slot_count).long()[:, 0] + wanted
        index, follows_command = self.successors(situation)
        row = index.long()[:, 0]
        stage = self.stages(row)

        forward_speed = old.velocity[:, :1].abs()
        narrowing = (forward_speed * self.narrowing_per_speed).clamp(min=1)
        goal = asked_velocity.clamp(stage.velocity_min / narrowing, stage.velocity_max / narrowing)
        gap = (goal * follows_command - old.velocity) * (1 - stage.keeps_velocity)
        change = gap.clamp(-self.velocity_step, self.velocity_step)
        velocity = old.velocity + change
        # Without this, braking and holding a speed look alike, and the policy runs 10% slow.
        ramping = ((gap - change) / (LOOK_AHEAD_STEPS * self.velocity_step)).clamp(-1, 1)

        is_walking = forward_speed <= self.cornering_speed  # a run keeps the trunk at its usual height
        wanted_crouch = torch.where(is_walking, (asked_height - self.stand_height) * order.sets_stance, 0)
        crouch = old.crouch + (wanted_crouch - old.crouch).clamp(-self.crouch_step, self.crouch_step)
        apex = torch.where(stage.starts_move > 0, asked_height, old.apex)
        stance = crouch * stage.stance_share + (self.stand_height * stage.stance_share + stage.pose_height)
        height = torch.where(stage.in_move > 0, apex, stance)

        speed = self.stepping_speed(velocity)
        stepping = (speed > stage.steps_above).float()
        advance = CONTROL_DT * stage.frequency + CONTROL_DT * stage.frequency_per_speed * speed
        phase = (old.phase + advance * stepping.maximum(stage.stride_runs)).fmod(1)

        cue = Cue(stage, self.guides(row), velocity, ramping, speed, height, stepping, phase)
        return cue, torch.cat(State(velocity, crouch, phase, apex, index), 1)

    def stepping_speed(self, velocity: Tensor) -> Tensor:
        """`bcamp.behaviors.stride.stepping_speed`, in few operations."""
        return ((velocity * velocity) @ self.to_foot_speeds).sqrt() @ self.both

    def _bare_cue(self, wanted: Tensor, velocity: Tensor, height: Tensor) -> Cue:
        zero = torch.zeros_like(height)
        stage, guide = self.stages(wanted), self.guides(0 * wanted)
        return Cue(stage, guide, velocity, 0 * velocity, self.stepping_speed(velocity), height, zero, zero)


def _constant(values: list, factor: float = 1.0) -> Tensor:
    return nn.Buffer(torch.tensor(values, dtype=torch.float32) * factor, persistent=False)
