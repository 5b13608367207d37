"""A policy driving a simulated robot through the pilot and the supervisor, as on ROS but in one process."""

import math
from collections.abc import Sequence
from itertools import groupby
from typing import NamedTuple

import numpy as np

from bcamp.behaviors import Behavior
from bcamp.behaviors.behavior import HEIGHT
from bcamp.falls import Cause, FallDetector
from bcamp.kinematics import JOINT_POS
from bcamp.runtime.commands import STILL
from bcamp.runtime.pilot import Pilot
from bcamp.runtime.policy_file import Policy
from bcamp.safety.inline import READINGS_USED, InlineSupervisor
from bcamp.safety.limits import Limits
from bcamp.safety.messages import LIMP, Mode, PolicySummary, Reply, Request, Sample, Targets
from bcamp.safety.state import MotorCommand, RobotState
from bcamp.sim.engine import DT, TRUNK_CONTACTS, Engine
from bcamp.wire.protocols import protocol_of

QUIET_STEPS = 5  # of the physics between two turns of the supervisor, while it weakens no command


class _Step(NamedTuple):
    """What the test for a fall needs of one control step."""

    behavior: Behavior
    progress: float
    time_s: float
    qpos: np.ndarray
    trunk_contact: bool


class ClosedLoop:
    """Takes over an engine as it stands, and makes a first control step, after which orders are accepted.

    `mode` is POLICY for a robot on its feet, and RECOVERING for one that has to get up first.
    """

    def __init__(
        self,
        policy: Policy,
        engine: Engine,
        supervised: bool = True,
        mode: Mode = Mode.POLICY,
        limits: Limits | None = None,
    ) -> None:
        self.policy, self.engine = policy, engine
        self.pilot = Pilot(policy, clock=lambda: engine.time)
        self.joint_targets = engine.qpos[JOINT_POS].copy()  # the policy's latest
        self.trunk_may_touch = False  # without that being a fall, as when it slides over an edge
        self._detector = FallDetector(engine.robot)
        self._fall, self._unjudged = Cause.NONE, list[_Step]()
        self._due_s = engine.time
        self._guard = _Supervised(policy, engine, mode, limits) if supervised else _Unsupervised(engine, mode)
        self.step()

    @property
    def fault(self) -> str:
        return self._guard.fault

    @property
    def fall(self) -> Cause:
        """Why the robot is down now."""
        self.new_falls()
        return self._fall

    @property
    def mode(self) -> Mode:
        return self._guard.mode

    def request(self, request: Request) -> Reply:
        """What an operator's button asks of the supervisor."""
        return self._guard.request(request)

    def select(self, behavior: Behavior, height: float | None = None, count: int = 0) -> Reply:
        """As `Pilot.select`. A limp robot can only get up, which is for the supervisor to allow."""
        if behavior.kind == "recover" and self.mode in LIMP:
            return self.request(Request.RECOVER)
        if behavior.id == self.pilot.behavior.id and behavior.kind != "move":
            self.pilot.set_height(height or behavior.command_default[HEIGHT])
            return Reply(True)
        return self.pilot.select(behavior.id, height, count if behavior.kind == "move" else 0)

    def step(self, velocity: Sequence[float] = STILL) -> np.ndarray:
        """One control step at a velocity command. Returns the frames passed through."""
        forward, leftward, yaw_rate = velocity
        self.pilot.set_velocity(forward, leftward, yaw_rate)
        targets = self.pilot.step(self._guard.sample())
        if targets:
            self.joint_targets = np.array(targets.positions)
        self._due_s += self.policy.info.control_dt
        frames = self._guard.follow(targets, max(round(self._due_s / DT) - self.engine.steps, 1))
        selected = self.pilot.behavior
        under_way = (selected, 0.0) if selected.kind == "recover" else self.policy.progress
        touched = not self.trunk_may_touch and bool(frames[:, TRUNK_CONTACTS].any())
        self._unjudged.append(_Step(*under_way, self.engine.time, self.engine.qpos.copy(), touched))
        return frames

    def new_falls(self) -> list[tuple[Behavior, Cause]]:
        """Each step at which the robot was down, since this or `fall` was last asked.

        Asking seldom is cheaper.
        """
        falls, steps, self._unjudged = [], self._unjudged, []
        for _, run in groupby(steps, lambda step: step.behavior.id):
            (behavior, *_), progress, time_s, qpos, touched = zip(*run, strict=True)
            arrays = np.array(qpos), behavior, np.array(progress), np.array(touched)
            causes = self._detector.update_many(time_s, *arrays)
            falls += [(behavior, cause) for cause in causes if cause]
            self._fall = causes[-1]
        return falls


class _Supervised:
    """The supervisor runs at the robot's 500 Hz while its command changes, and at 100 Hz otherwise."""

    def __init__(self, policy: Policy, engine: Engine, mode: Mode, limits: Limits | None) -> None:
        self._engine, gain_steps = engine, protocol_of(engine.robot).gain_steps
        summary = PolicySummary(
            engine.robot, policy.info.control_dt, {b.id: b for b in policy.info.behaviors}
        )
        self._inline = InlineSupervisor(summary, limits, gain_steps, mode)
        self._inline.supervisor.take_over(mode, engine.time)  # the engine may have been running
        self._sent: MotorCommand | None = None

    @property
    def fault(self) -> str:
        return self._inline.fault

    @property
    def mode(self) -> Mode:
        return self._inline.supervisor.mode

    def request(self, request: Request) -> Reply:
        return self._inline.supervisor.request(request, self._engine.time)

    def sample(self) -> Sample:
        return self._inline.sample(self._engine.sense(), self._engine.time)

    def follow(self, targets: Targets | None, steps: int) -> np.ndarray:
        engine, frames = self._engine, []
        last_step = engine.steps + steps
        if targets:
            self._inline.submit(targets, engine.time)
        while True:
            command = self._inline.command(engine.time)
            if command is self._sent:
                frames.append(engine.step(min(QUIET_STEPS, last_step - engine.steps)))
            else:
                engine.drive(*np.array([command.position, command.kp, command.kd]))
                frames.append(engine.step())
                self._sent = command
            if engine.steps == last_step:
                return np.concatenate(frames)
            self._inline.watch(engine.sense(), engine.time)


class _Unsupervised:
    """Targets go straight to the motors, and the policy drives whatever befalls the robot."""

    def __init__(self, engine: Engine, mode: Mode) -> None:
        self._engine, self.mode, self.fault = engine, mode, ""
        self._samples = 0

    def request(self, request: Request) -> Reply:
        return Reply(False, "there is no supervisor to ask")

    def sample(self) -> Sample:
        self._samples += 1
        readings = [values.tolist() for values in self._engine.sense()[:READINGS_USED]]
        return Sample(self._samples, self.mode, False, RobotState(*readings))

    def follow(self, targets: Targets | None, steps: int) -> np.ndarray:
        if targets is None:
            self.fault = "the robot's state is implausible"
        elif not math.isfinite(sum(targets.positions)):
            self.fault = "a target is not finite"
        else:
            self._engine.drive(*np.array([targets.positions, targets.kp, targets.kd]))
            if targets.settled:
                self.mode = Mode.POLICY
        return self._engine.step(steps)
