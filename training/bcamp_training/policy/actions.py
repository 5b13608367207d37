"""From the actor's output to joint targets."""

import math
from typing import NamedTuple

import torch
from torch import Tensor, nn

from bcamp.kinematics import CALVES, THIGHS
from bcamp_training.policy.footfalls import footfall_table, swing
from bcamp_training.policy.observations import Measurements
from bcamp_training.policy.sequencer import Cue
from bcamp_training.settings import TaskSettings

FREE_REACH = 2 * math.pi  # rad; more than any joint's range
BEND_KNEE = (0, 0.5, -1)  # hip, thigh and calf: it lifts a foot straight up

# While the robot gets up. Angles are in rad.
FALLEN_REACH = 0.45  # at kp 40 a jammed leg then pushes with 18 N m
UPRIGHT_REACH = 0.1
TUCK = (0, 0.5, -1.05)  # from a stand to the feet folded under the shoulders
UPRIGHT_GRAVITY_Z, FALLEN_GRAVITY_Z = -0.75, -0.25  # between these, the robot counts as partly fallen
UNDER_SHOULDER, ASTRAY = 0.3, 0.7  # a leg's angle from straight down, between which it folds more and more


class ActionRange(NamedTuple):
    origin: Tensor  # the joint targets of a zero action
    reach: Tensor  # how far an action may move them
    margin: Tensor  # that they keep from the joints' stops


def _ramp(value: Tensor, start: float, end: float) -> Tensor:
    return ((value - start) / (end - start)).clamp(0, 1)


class Actions(nn.Module):
    def __init__(self, settings: TaskSettings) -> None:
        super().__init__()
        robot, behaviors = settings.robot, settings.by_slot
        self.scale, self.recovery_margin = settings.action_scale, settings.recovery_margin
        self.stand_pose, self.lower, self.upper, self.tuck, self.bend_knee = (
            nn.Buffer(torch.tensor(angles, dtype=torch.float32), persistent=False)
            for angles in (robot.stand_pose, robot.joint_lower, robot.joint_upper, TUCK * 4, BEND_KNEE)
        )
        self.recover_slot = [behavior.kind for behavior in behaviors].index("recover")
        self.footfalls = footfall_table(behaviors)

    def range(self, measured: Measurements, cue: Cue) -> ActionRange:
        usual, fallen = self.usual_range(cue), self.recovery_range(measured.gravity, measured.joint_pos)
        recovering = self.is_recovering(cue)
        return ActionRange(*(torch.where(recovering, a, b) for a, b in zip(fallen, usual, strict=True)))

    def is_recovering(self, cue: Cue) -> Tensor:
        return cue.stage.slot == self.recover_slot

    def targets(self, action: Tensor, within: ActionRange) -> Tensor:
        offset = (self.scale * action).clamp(-within.reach, within.reach)
        return (within.origin + offset).clamp(self.lower + within.margin, self.upper - within.margin)

    def usual_range(self, cue: Cue) -> ActionRange:
        """Around a stand, or around the clip of a tracked behavior.

        With a `knee_lift`, a zero action already steps.
        """
        footfalls, pose = self.footfalls(cue.slot), cue.guide.target
        bend = (swing(cue, footfalls) * footfalls.knee_lift)[..., None] * self.bend_knee
        origin = torch.where(footfalls.knee_lift > 0, pose + bend.flatten(1), pose)
        return ActionRange(origin, torch.full_like(cue.height, FREE_REACH), torch.zeros_like(cue.height))

    def recovery_range(self, gravity: Tensor, joint_pos: Tensor) -> ActionRange:
        """A fallen robot acts relative to its joints, which explores far and pushes gently.

        Once it is belly down, a zero action folds each foot under its shoulder, and then stands.
        """
        fallen = _ramp(gravity[:, 2:], UPRIGHT_GRAVITY_Z, FALLEN_GRAVITY_Z)
        leg_angle = (joint_pos[:, THIGHS] + joint_pos[:, CALVES] / 2).abs().amax(1, keepdim=True)
        goal = self.stand_pose + _ramp(leg_angle, UNDER_SHOULDER, ASTRAY) * self.tuck
        origin = joint_pos + (1 - fallen) * (goal - joint_pos).clamp(-FALLEN_REACH, FALLEN_REACH)
        reach = UPRIGHT_REACH + (FALLEN_REACH - UPRIGHT_REACH) * fallen
        return ActionRange(origin, reach, torch.full_like(reach, self.recovery_margin))
