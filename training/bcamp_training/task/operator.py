"""The simulated operator, who orders behaviors and commands at random moments and kicks the robot."""

import math

import torch
from torch import Tensor

from bcamp.behaviors.behavior import FORWARD, HEIGHT
from bcamp_training.settings import CONTROL_DT, TaskSettings
from bcamp_training.task.goal import Goal

HOME_SLOT = 0  # the first gait
EASY_SPEED = 1.5  # m/s for the default robot; the limit on rough ground, and where the curriculum starts

# Chances, for each order.
NEAR_TOP_SPEED = 0.5  # of a run; that is where the most is left to learn
MOVE_IN_PASSING = 0.3  # with the sticks left where they are
MOVE_NEAR_LIMITS = 3 / 7  # of the other moves: fast and high, as onto a step
IDLE_IN_GAIT, IDLE_OTHERWISE = 0.12, 0.45  # people often move no stick, and mostly one at a time
FORWARD_STICK, OTHER_STICK = 0.85, 0.5
USUAL_STANCE = 0.6  # a gait is left at its default height

# A uniform share of a range, raised to these powers, leans to the top of the range.
TOP_SPEED_BIAS, MOVE_LIMITS_BIAS, KICK_BIAS = 0.25, 0.2, 0.5
MOVE_TIME_SHARE = 0.6  # of `command_s`, since a move repeats quickly

NUDGE_INTERVAL_S, KICK_INTERVAL_S, HOLD_KICK_INTERVAL_S = 6.0, 3.0, 2.0  # on average
HARD_SHOVE, REELING_S = 0.5, 1.0  # m/s, and the time for which a hold may then give up its pose
FASTEST_KICKED = 2.0  # m/s; a faster robot is only nudged
RECOVERY_TIME_S = 1.0  # that a kicked robot is left before the next order


class Operator:
    def __init__(self, settings: TaskSettings, rough: Tensor) -> None:
        """`rough` says which robots are on rough ground or among obstacles. They only walk."""
        self.settings, self.rough = settings, rough
        behaviors, device = settings.by_slot, rough.device
        shares = torch.tensor(settings.shares(), device=device)
        self._thresholds = (shares / shares.sum()).cumsum(0)[:-1]
        self._lowest, self._highest, self._default = (
            torch.tensor(
                [getattr(behavior, key) for behavior in behaviors], dtype=torch.float32, device=device
            )
            for key in ("command_min", "command_max", "command_default")
        )
        self._is_gait, self._is_move = (
            torch.tensor([behavior.kind == kind for behavior in behaviors], device=device)
            for kind in ("gait", "move")
        )
        shoves = [settings.shoves.get(behavior.mirror_of or behavior.name, 0) for behavior in behaviors]
        self._shoves = torch.tensor(shoves, dtype=torch.float32, device=device)
        self._easy_speed = EASY_SPEED * settings.robot.scale.speed
        self.slot = torch.zeros_like(rough, dtype=torch.long)  # of the selected behavior
        self.command = torch.zeros(len(rough), 4, device=device)
        self.remaining_s = torch.zeros(len(rough), device=device)  # until the next order
        self.reeling_s = torch.zeros_like(self.remaining_s)

    def draw_slots(self) -> Tensor:
        return torch.where(self.rough, HOME_SLOT, (self._uniform()[:, None] > self._thresholds).sum(1))

    def assign(self, chosen: Tensor, slot: Tensor, command: Tensor, seconds: Tensor) -> None:
        self.slot = torch.where(chosen, slot, self.slot)
        self.command = torch.where(chosen[:, None], command, self.command)
        self.remaining_s = torch.where(chosen, seconds, self.remaining_s)

    def step(self, difficulty: Tensor) -> Tensor:
        """Returns which robots were given a new order."""
        self.remaining_s = self.remaining_s - CONTROL_DT
        due, slot = self.remaining_s <= 0, self.draw_slots()
        shortest, longest = self.settings.command_s
        seconds = shortest + self._uniform() * (longest - shortest)
        if self.settings.sequencer:
            seconds = seconds * torch.where(self._is_move[slot], MOVE_TIME_SHARE, 1.0)
        self.assign(due, slot, self._draw_commands(slot, difficulty), seconds)
        return due

    def kicks(self, goal: Goal, difficulty: Tensor) -> Tensor:
        """A step in horizontal velocity for each robot, nearly always zero."""
        variation, size = self.settings.variation, self._uniform()
        hardest = torch.where(goal.slot == HOME_SLOT, variation.kick, self._shoves[goal.slot])
        is_calm = (goal.in_gait | goal.holding) & (self.slot == goal.slot) & ~self.rough & (hardest > 0)
        is_calm &= (self.command[:, FORWARD] < FASTEST_KICKED) & (self.remaining_s > RECOVERY_TIME_S)
        speed = difficulty * torch.where(is_calm, size**KICK_BIAS * hardest, size * variation.nudge)
        interval_s = torch.where(goal.holding, HOLD_KICK_INTERVAL_S, KICK_INTERVAL_S)
        due = self._chance(CONTROL_DT / torch.where(is_calm, interval_s, NUDGE_INTERVAL_S))
        is_hard = due & goal.holding & (speed > HARD_SHOVE)
        self.reeling_s = torch.where(is_hard, REELING_S, (self.reeling_s - CONTROL_DT) * goal.holding)
        direction = 2 * math.pi * self._uniform()
        return (speed * (due & ~goal.recovering))[:, None] * torch.stack(
            [direction.cos(), direction.sin()], 1
        )

    def _draw_commands(self, slot: Tensor, difficulty: Tensor) -> Tensor:
        is_gait, is_move = self._is_gait[slot], self._is_move[slot]
        is_run = self._chance(self.settings.run_share)
        in_passing = is_move & self._chance(MOVE_IN_PASSING)
        near_limits = is_move & self._chance(MOVE_NEAR_LIMITS)
        near_top_speed = is_gait & is_run & self._chance(NEAR_TOP_SPEED)

        lowest, highest = self._lowest[slot].unbind(1), list(self._highest[slot].unbind(1))
        beyond_easy = difficulty * (highest[FORWARD] - self._easy_speed) * (is_run & ~self.rough)
        highest[FORWARD] = highest[FORWARD].minimum(self._easy_speed + beyond_easy)
        shares = [self._uniform() for _ in lowest]
        shares[FORWARD] = torch.where(near_top_speed, shares[FORWARD] ** TOP_SPEED_BIAS, shares[FORWARD])
        for part in (FORWARD, HEIGHT):
            shares[part] = torch.where(
                near_limits & ~in_passing, shares[part] ** MOVE_LIMITS_BIAS, shares[part]
            )
        forward, leftward, yaw_rate, height = map(torch.lerp, lowest, highest, shares)

        sticks = [
            forward * self._chance(FORWARD_STICK),
            leftward * self._chance(OTHER_STICK),
            yaw_rate * self._chance(OTHER_STICK),
        ]
        idle = self._chance(torch.where(is_gait, IDLE_IN_GAIT, IDLE_OTHERWISE))
        velocity = torch.where(
            in_passing[:, None], self.command[:, :3], torch.stack(sticks, 1) * ~idle[:, None]
        )
        height = torch.where(is_gait & self._chance(USUAL_STANCE), self._default[slot, HEIGHT], height)
        return torch.cat([velocity, height[:, None]], 1)

    def _uniform(self) -> Tensor:
        return torch.rand_like(self.remaining_s)

    def _chance(self, probability: Tensor | float) -> Tensor:
        return self._uniform() < probability
