"""One robot's run: what it was told to do and what it did, each from the best topic that the bag has."""

import math
from collections.abc import Sequence
from functools import cached_property

import numpy as np

from bcamp.bags import steps
from bcamp.bags.policies import RecordedPolicy, assume_behavior, knows_pose, text
from bcamp.behaviors import HELD, Behavior, Kind, home_of
from bcamp.report.condense import Recording
from bcamp.report.held import Held
from bcamp.safety.messages import NOT_REPORTED

IDLE = -1  # in place of a behavior's id, while no policy drives
# For a bag that does not say how far a behavior has got: how much longer than its own times a hold may take.
SLOWING_DOWN_S, SETTLING_S = 3.0, 1.6


class Run:
    def __init__(self, recording: Recording, policies: Sequence[RecordedPolicy]) -> None:
        self.recording, self.policies = recording, policies
        self.robot, self.motion = recording.robot, recording.motion
        self.duration = recording.clock.duration_s
        self.state, self.targets = recording.tables.get("robot_state"), recording.tables.get("joint_targets")
        self.status = recording.tables.get("status")

        self._behaviors: dict[int, Behavior] = {}
        if self.status:
            named = zip(self.status["behavior"].tolist(), self.status["behavior_name"].tolist(), strict=True)
            self._behaviors = {key: assume_behavior(key, text(name)) for key, name in dict(named).items()}
        for policy in policies:
            self._behaviors |= {behavior.id: behavior for behavior in policy.behaviors}
        listed = policies[-1].behaviors if policies else ()
        self.home = home_of(listed or [assume_behavior(0)])

    def behavior(self, identifier: int) -> Behavior:
        """While no policy drives, the robot is judged as in its first gait."""
        if identifier == IDLE:
            return self.home
        if identifier not in self._behaviors:
            self._behaviors[identifier] = assume_behavior(identifier)
        return self._behaviors[identifier]

    def is_kind(self, signal: Held, *kinds: Kind) -> Held:
        """Where a signal of ids names a behavior of one of these kinds."""
        ids = [
            key
            for key in np.unique(signal.values).tolist()
            if key != IDLE and self.behavior(key).kind in kinds
        ]
        return Held(signal.time, np.isin(signal.values, ids))

    @property
    def tells_behaviors(self) -> bool:
        return bool(self.targets or self.status)

    @cached_property
    def reports_progress(self) -> bool:
        return bool(self.targets and (self.targets["under_way"] != NOT_REPORTED).any())

    def is_tracked(self, signal: Held, *kinds: Kind) -> Held:
        """As `is_kind`, for those that follow a path."""
        ids = [each.id for each in self._behaviors.values() if each.tracked and each.kind in kinds]
        return Held(signal.time, np.isin(signal.values, ids))

    @cached_property
    def mode(self) -> Held | None:
        """The bridge's, from the states, and from `status` before they begin and after they end."""
        told = Held(self.status["time"], self.status["mode"]) if self.status else None
        if not self.state:
            return told and told.changes()
        time, numbers = Held(self.state["time"], self.state["mode"]).changes()
        names = self.recording.mode_names[numbers]
        if told:
            early, late = told.time < time[0], told.time > self.state["time"][-1]
            time = np.concatenate([told.time[early], time, told.time[late]])
            names = np.concatenate([told.values[early], names, told.values[late]])
        return Held(time, names).changes()

    @cached_property
    def selected(self) -> Held:
        """U_cmd, or IDLE. A bag that does not tell is taken to be of walking."""
        source = self.targets or self.status
        return self._while_driven(
            Held(source["time"], source["behavior"]) if source else Held.constant(self.home.id)
        )

    @cached_property
    def shown(self) -> Held:
        """The selection, but a tracked behavior for just as long as it is under way.

        A flip is selected well before it begins, and let go at take-off.
        """
        under_way, _ = self.performance
        time = np.union1d(self.selected.time, under_way.time)
        tracked = [self.is_tracked(ids, "move", "hold").at(time) for ids in (self.selected, under_way)]
        return Held(time, np.where(np.any(tracked, 0), under_way.at(time), self.selected.at(time))).changes()

    @cached_property
    def active(self) -> np.ndarray:
        """At which samples of the motion a policy drove."""
        assert self.motion
        return Held(self.selected.time, self.selected.values != IDLE).at(self.motion.time)

    @cached_property
    def performance(self) -> tuple[Held, Held]:
        """The id of the behavior that is under way, which lags the selection, and its progress or NaN."""
        targets = self.targets
        if targets and self.reports_progress:
            reported = targets["under_way"] != NOT_REPORTED
            ids = Held(targets["time"], np.where(reported, targets["under_way"], targets["behavior"]))
            progress = np.where(reported, targets["progress"], np.float32(np.nan))
            return self._while_driven(ids), Held(targets["time"], progress)
        return self._presumed_performance()

    @cached_property
    def command(self) -> Held | None:
        """What the policy was given. From cmd_vel the height is NaN, as is all before the first message."""
        if self.targets:
            return Held(self.targets["time"], self.targets["command"])
        if twist := self.recording.tables.get("cmd_vel"):
            values = np.full((1 + len(twist["time"]), 4), np.nan, np.float32)
            values[1:, :3] = np.stack([twist["forward"], twist["leftward"], twist["yaw_rate"]], 1)
            return Held(np.concatenate([[0], twist["time"]]), values)
        return None

    def _while_driven(self, ids: Held) -> Held:
        ids = ids.changes()
        if self.mode is None:
            return ids
        time = np.union1d(ids.time, self.mode.time)
        driven = np.isin(self.mode.at(time), steps.DRIVEN_MODES)
        return Held(time, np.where(driven, ids.at(time), IDLE)).changes()

    def _presumed_performance(self) -> tuple[Held, Held]:
        """From the selection alone, and generously: a move or a hold is finished before the next begins."""
        rows, free_at = [(0.0, IDLE, math.nan)], 0.0
        for start, end, identifier in self.selected.segments(math.inf):
            behavior = self.behavior(identifier)
            if identifier != IDLE and behavior.kind != "recover":
                start = max(start, free_at)
            if start >= end:
                continue
            rows.append((start, identifier, math.nan))
            free_at = end + (behavior.move.duration_s if behavior.move else 0)
            if hold := behavior.hold:
                free_at += hold.way_out_s + SETTLING_S
                if knows_pose(behavior) and (risen := start + SLOWING_DOWN_S + hold.way_in_s) < end:
                    rows += [(risen, identifier, HELD), (end, identifier, math.nan)]
        time, ids, progress = map(np.array, zip(*rows, strict=True))
        return Held(time, ids), Held(time, progress)
