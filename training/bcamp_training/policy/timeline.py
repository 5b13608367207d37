"""The behaviors laid out as stages, and the stage that follows each. This is all that the sequencer knows.

A gait, and getting up, have one stage each. A move has one for each control step. A hold has one for each
step of its way in and of its way out, and between them one in which it stays, or a cycle that it repeats.
Last come the stages of the first gait in which the robot comes to rest before a tracked behavior.
"""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple, TypeVar

from bcamp.behaviors import HELD, Behavior, envelope
from bcamp.behaviors.behavior import HEIGHT
from bcamp_training.policy.guides import Tracks
from bcamp_training.settings import CONTROL_DT

STILL = 0.01  # m/s; a slower command is no reason to step
NEVER = 1e9  # a speed that is never reached
ALWAYS = -1.0  # one that is always passed
PUSH_STEPS = 3  # before take-off, from which a move's velocity can no longer change
SETTLE_STEPS = 3  # at the end of a move, in which it can again
RESTING_STEPS = 12

Row = TypeVar("Row", bound=tuple)


class Stage(NamedTuple):
    """Numbers in the timeline; N x width tensors after a look-up. Flags are 0 or 1."""

    number: Any  # its place in the timeline
    slot: Any  # of its behavior
    report: Any  # the graph's output `progress`: the behavior's id and its progress
    reports_phase: Any  # what the stride's phase adds to that
    step: Any  # counted from 1 in a move or a hold, else 0
    u_cmd: Any  # the behavior, one-hot; a mirror image has its original's
    velocity_min: Any
    velocity_max: Any
    pitch: Any
    risen: Any  # 0 on four feet to 1 in a hold's pose
    way: Any  # goes to 1 and back on the way into a hold, and to -1 and back on the way out
    # The height to keep is the commanded stance times `stance_share`, plus `pose_height`, plus a move's apex.
    stance_share: Any
    pose_height: Any
    usual_height: Any  # from which the networks are told that height
    in_move: Any
    starts_move: Any
    keeps_velocity: Any
    move_clock: Any  # the sine and cosine of a move's progress, and of twice that
    steps_above: Any  # the speed above which the feet step
    stride_runs: Any  # the stride's clock runs even if they do not
    stride_shown: Any  # the networks see that clock even if they do not
    later_gait: Any  # the networks see each foot's own clock instead
    frequency: Any
    frequency_per_speed: Any


class Order(NamedTuple):
    """What selecting a behavior asks for."""

    command_min: Any
    command_max: Any
    # It may begin once the velocity is within `start_margin` of the range from `start_min` to `start_max`.
    start_min: Any
    start_max: Any
    start_margin: Any
    sets_stance: Any  # its height command moves the trunk while it walks


class Successor(NamedTuple):
    stage: Any  # its index
    follows_command: Any  # if not, the velocity ramps to zero


def steps_of(seconds: float) -> int:
    return max(round(seconds / CONTROL_DT), 1)


def order_of(behavior: Behavior) -> Order:
    low, high = behavior.command_min, behavior.command_max
    if behavior.tracked:
        start = (0, 0, 0), (0, 0, 0), STILL
    elif behavior.needs.speed is not None:
        start = (0, 0, 0), (0, 0, 0), behavior.needs.speed
    else:
        start = low[:3], high[:3], STILL  # type: ignore[assignment]
    return Order(low, high, *start, sets_stance=behavior.kind == "gait")


class Timeline:
    """`behaviors` are in the order of their slots. The first is a gait, so stage 0 is a robot that stands."""

    def __init__(self, behaviors: Sequence[Behavior], tracks: Tracks, tells_u_cmd: bool = True) -> None:
        self.behaviors, self.tracks, self._tells_u_cmd = behaviors, tracks, tells_u_cmd
        self._originals = [behavior.name for behavior in behaviors if not behavior.mirror_of]
        self.stand_height = behaviors[0].command_default[HEIGHT]
        self.stages: list[Stage] = []
        self._spans: list[range] = []  # by slot, the indices of its stages
        self._cycles: dict[int, range] = {}  # by the slot of a hold, those in which it stays
        for slot, behavior in enumerate(behaviors):
            own = (
                self._move(slot)
                if behavior.move
                else self._hold(slot)
                if behavior.hold
                else [self._stage(slot)]
            )
            self._spans.append(self._append(own))
        rests = any(behavior.tracked for behavior in behaviors)
        self._resting = self._append([self.stages[0]] * RESTING_STEPS * rests)

    def stages_of(self, behavior: Behavior) -> list[Stage]:
        return [self.stages[index] for index in self._spans[self.behaviors.index(behavior)]]

    def cycle_steps(self, slot: int) -> int:
        return len(self._cycles[slot])

    def index(self, slot: int, step: int) -> int:
        """The stage of a behavior that has played `step` steps. A move or a hold has not begun at 0."""
        span = self._spans[slot]
        if not (self.behaviors[slot].move or self.behaviors[slot].hold):
            return span[0]
        return span[min(step, len(span)) - 1] if step else 0

    def rows(self, blank: Row) -> list[Row]:
        """For each stage, the fields of `blank` from its behavior's track, or else `blank` itself."""
        rows, row_type = [blank] * len(self.stages), type(blank)
        for behavior, span in zip(self.behaviors, self._spans, strict=True):
            if track := self.tracks.get(behavior.name):
                columns = [track[field] for field in row_type._fields]  # type: ignore[attr-defined]
                rows[span.start : span.stop] = map(row_type, *columns)
        return rows

    def successor(self, index: int, wanted: int, may_start: bool) -> Successor:
        """What has begun is finished. Then what is wanted begins, and until it may, the robot walks."""
        slot = self.stages[index].slot
        cycle = self._cycles.get(slot)
        if cycle and index in (cycle[0] - 1, cycle[-1]):
            following = cycle[0] if wanted == slot else cycle[-1] + 1
        elif index < self._spans[slot][-1]:
            following = index + 1
        elif not may_start:
            following = 0
        elif self.behaviors[wanted].tracked and index != self._resting[-1]:
            following = index + 1 if index in self._resting else self._resting[0]
        else:
            following = self._spans[wanted][0]
        # A robot stands still on its way into a hold and out of it, and while it waits for one.
        about_a_hold = self.stages[following].slot in self._cycles or wanted in self._cycles
        return Successor(following, follows_command=following in (cycle or ()) or not about_a_hold)

    def bare_stage(self, slot: int) -> Stage:
        """For a policy without a sequencer, which is told only the behavior and where it should end up."""
        behavior = self.behaviors[slot]
        return self._stage(slot)._replace(
            number=self._spans[slot][0],
            pitch=envelope.wanted_pitch(behavior, HELD),
            risen=envelope.risen(behavior, HELD),
        )

    def _append(self, stages: Sequence[Stage]) -> range:
        span = range(len(self.stages), len(self.stages) + len(stages))
        self.stages += [stage._replace(number=number) for stage, number in zip(stages, span, strict=True)]
        return span

    def _stage(self, slot: int, step: int = 0, progress: float = 0.0) -> Stage:
        behavior = self.behaviors[slot]
        stride, risen = behavior.stride, envelope.risen(behavior, progress)
        return Stage(
            number=0,
            slot=slot,
            report=(behavior.id, progress),
            reports_phase=(0, behavior.kind == "gait"),
            step=step,
            u_cmd=[
                self._tells_u_cmd and name == (behavior.mirror_of or behavior.name)
                for name in self._originals
            ],
            velocity_min=behavior.command_min[:3],
            velocity_max=behavior.command_max[:3],
            pitch=envelope.wanted_pitch(behavior, progress),
            risen=risen,
            way=math.sin(math.pi * progress) if behavior.hold else 0,
            stance_share=1 - risen,
            pose_height=behavior.command_default[HEIGHT] * risen,
            usual_height=self.stand_height,
            in_move=False,
            starts_move=False,
            keeps_velocity=False,
            move_clock=(0, 0, 0, 0),
            steps_above=STILL if behavior.kind == "gait" else NEVER,
            stride_runs=False,
            # A symmetric policy needs the clock to pick a side: the foot with which to catch its balance in a
            # hold, or the way to roll off its back.
            stride_shown=behavior.kind in ("hold", "recover") and (bool(stride) or not behavior.tracked),
            later_gait=behavior.kind == "gait" and slot > 0,
            frequency=stride.frequency if stride else 0,
            frequency_per_speed=stride.frequency_per_speed if stride else 0,
        )

    def _move(self, slot: int) -> list[Stage]:
        behavior = self.behaviors[slot]
        assert behavior.move
        steps, take_off = steps_of(behavior.move.duration_s), steps_of(behavior.move.take_off_s or 0)
        stages = []
        for step in range(1, steps + 1):
            angle = 2 * math.pi * step / steps
            stage = self._stage(slot, step, step / steps)._replace(
                stance_share=0,
                usual_height=(behavior.command_min[HEIGHT] + behavior.command_max[HEIGHT]) / 2,
                in_move=True,
                starts_move=step == 1,
                keeps_velocity=take_off - PUSH_STEPS <= step <= steps - SETTLE_STEPS,
                move_clock=(math.sin(angle), math.cos(angle), math.sin(2 * angle), math.cos(2 * angle)),
            )
            stages.append(stage)
        return stages

    def _hold(self, slot: int) -> list[Stage]:
        behavior = self.behaviors[slot]
        assert behavior.hold
        steps_in, steps_out = steps_of(behavior.hold.way_in_s), steps_of(behavior.hold.way_out_s)
        way_in = [self._stage(slot, step, HELD * step / steps_in) for step in range(1, steps_in + 1)]
        steps_above = ALWAYS if behavior.hold.march else STILL if behavior.stride else NEVER
        held = way_in[-1]._replace(steps_above=steps_above, stride_runs=True)
        way_out = [
            self._stage(slot, steps_in + step, HELD + step / steps_out) for step in range(1, steps_out)
        ]
        track = self.tracks.get(behavior.name)
        cycle_steps = len(track["guided"]) - len(way_in) - len(way_out) if track else 1
        self._cycles[slot] = range(len(self.stages) + steps_in, len(self.stages) + steps_in + cycle_steps)
        return [*way_in, *[held] * cycle_steps, *way_out]
