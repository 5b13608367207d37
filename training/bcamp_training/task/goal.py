"""What each robot should be doing at this step: the sequencer's cue, in the form that rewards use."""

from typing import Any, NamedTuple

import torch
from torch import Tensor

from bcamp.behaviors import HELD, Behavior
from bcamp.robots import Robot
from bcamp_training.policy.footfalls import footfall_table, swing
from bcamp_training.policy.guides import Aim
from bcamp_training.policy.sequencer import Cue
from bcamp_training.policy.table import Table
from bcamp_training.policy.timeline import Timeline, steps_of


class Goal(NamedTuple):
    """Each tensor has one value for each robot, unless its comment gives more."""

    slot: Tensor  # of the behavior under way
    behavior_id: Tensor
    stage: Tensor  # its place in the timeline
    progress: Tensor
    # The kind of that behavior.
    in_gait: Tensor
    in_move: Tensor
    in_hold: Tensor
    recovering: Tensor
    # The part of a hold. Without a sequencer none of them is ever true.
    rising: Tensor
    holding: Tensor
    lowering: Tensor
    # In a tracked behavior. One that balances by stepping is not `scripted` while it holds its pose.
    guided: Tensor
    scripted: Tensor
    aim: Aim

    velocity: Tensor  # forward, leftward, yaw rate
    speed: Tensor  # how fast the feet must go for it
    height: Tensor  # of the trunk; in a move that is not tracked, its apex
    pitch: Tensor
    down: Tensor  # the unit vector into the ground, in the trunk frame
    risen: Tensor  # 0 on four feet to 1 in a hold's pose
    stepping: Tensor
    supports: Tensor  # for each foot, whether it may carry the robot
    foot_lift: Tensor  # for each foot, how high the stride should have it, m
    move_step: Tensor  # counted from 1 in a move, else 0
    since_take_off: Tensor  # control steps; negative before it, and outside a jump

    @property
    def shifting(self) -> Tensor:
        """On the way into a hold, or out of it."""
        return self.rising | self.lowering


class _Facts(NamedTuple):
    is_gait: Any
    is_move: Any
    is_hold: Any
    is_recover: Any
    take_off_step: Any


NO_TAKE_OFF = 1e6


class Goals:
    def __init__(self, timeline: Timeline, robot: Robot, device: torch.device) -> None:
        behaviors = timeline.behaviors
        self._aims = Table(timeline.rows(Aim.blank(robot))).to(device)
        self._facts = Table([_facts(behavior) for behavior in behaviors]).to(device)
        self._footfalls = footfall_table(behaviors).to(device)

    def of(self, cue: Cue) -> Goal:
        slot, stage = cue.slot, cue.stage
        facts, footfalls = _Facts(*(column[:, 0] for column in self._facts(slot))), self._footfalls(slot)
        behavior_id, progress = stage.report.unbind(1)
        in_hold = facts.is_hold > 0
        move_step = (stage.step * stage.in_move)[:, 0]
        number, pitch = stage.number[:, 0].long(), stage.pitch[:, 0]
        aim = Aim(*(column.squeeze(1) for column in self._aims(number)))
        guided, scripted = cue.guide.guided[:, 0] > 0, aim.scripted > 0
        pitched = torch.stack([pitch.sin(), torch.zeros_like(pitch), -pitch.cos()], 1)
        return Goal(
            stage=number,
            progress=progress,
            guided=guided,
            scripted=scripted,
            aim=aim,
            down=torch.where(guided[:, None], aim.end_down, pitched),
            slot=slot,
            behavior_id=behavior_id,
            in_gait=facts.is_gait > 0,
            in_move=facts.is_move > 0,
            in_hold=in_hold,
            recovering=facts.is_recover > 0,
            rising=in_hold & (progress > 0) & (progress < HELD),
            holding=in_hold & (progress == HELD),
            lowering=in_hold & (progress > HELD),
            velocity=cue.velocity,
            speed=cue.speed[:, 0],
            height=torch.where(scripted, aim.height, cue.height[:, 0]),
            pitch=pitch,
            risen=stage.risen[:, 0],
            stepping=cue.stepping[:, 0] > 0,
            supports=footfalls.supports > 0,
            foot_lift=swing(cue, footfalls) * footfalls.lift,
            move_step=move_step,
            since_take_off=move_step - facts.take_off_step,
        )


def _facts(behavior: Behavior) -> _Facts:
    take_off_s = behavior.move and not behavior.tracked and behavior.move.take_off_s
    return _Facts(
        is_gait=behavior.kind == "gait",
        is_move=behavior.kind == "move",
        is_hold=behavior.kind == "hold",
        is_recover=behavior.kind == "recover",
        take_off_step=steps_of(take_off_s) if take_off_s else NO_TAKE_OFF,
    )
