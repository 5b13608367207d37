"""The whole chain in one process and in simulated time: pilot, motor loop, watchdog, packets and physics."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from bcamp.motor_loop.loop import MotorLoop
from bcamp.motor_loop.watchdog import Alarm
from bcamp.runtime.pilot import Pilot
from bcamp.runtime.policy_file import Policy
from bcamp.safety.faults import RESPONSES, Cause, Response
from bcamp.safety.limits import Limits
from bcamp.safety.messages import Mode, PolicySummary, Reply, Request, Sample, Targets
from bcamp.safety.state import DAMPING, MotorCommand, RobotState
from bcamp.safety.supervisor import Supervisor
from bcamp.sim.engine import DT
from bcamp.sim.simulated_robot import SimulatedRobot
from bcamp.simulated.client import Faults
from bcamp.wire.transport import Transport

STEPS_PER_BEAT = 5  # of the watchdog
STEPS_PER_ORDER = 25  # the operator's input is repeated at 20 Hz


class Cable(Transport):
    def __init__(self, sim: SimulatedRobot) -> None:
        self.sim = sim
        self.inbox: list[bytes] = []
        self._command, self._packet = DAMPING, sim.protocol.encode_command(DAMPING)

    def send(self, command: MotorCommand) -> None:
        if command is not self._command:
            self._command, self._packet = command, self.sim.protocol.encode_command(command)
        self.sim.receive(self._packet)

    def receive(self) -> list[RobotState]:
        packets, self.inbox = self.inbox, []
        return [state for state in map(self.sim.protocol.decode_state, packets) if state]


class Chain:
    """The supervisor has the limits of a real robot, unless `simulated`."""

    def __init__(
        self,
        policy: Policy,
        sim: SimulatedRobot,
        limits: Limits | None = None,
        simulated: bool = False,
        responses: Mapping[Cause, Response] = RESPONSES,
        unlock: Sequence[str] = (),
    ) -> None:
        self.sim, self.cable = sim, Cable(sim)
        self.supervisor = Supervisor(sim.robot, limits, sim.protocol.gain_steps, simulated, responses, unlock)
        self.supervisor.configure(PolicySummary.of(policy.info))
        self.pilot = Pilot(policy, lambda: self.now)
        self.cmd_vel: tuple[float, float, float] | None = None
        self.stopped: set[str] = set()  # the parts that are frozen: policy, loop or watchdog
        self.deliver: Callable[[Targets], list[Targets]] = lambda answer: [answer]  # to the motor loop
        self.sample: Sample | None = None  # the latest
        self._unread: Sample | None = None
        self.loop = MotorLoop(self.cable, self.supervisor, self._post, lambda: self.now)
        self._watchdog = Alarm(self.supervisor.limits.watchdog_timeout_s, self.now)

    @property
    def now(self) -> float:
        return self.sim.engine.time

    @property
    def mode(self) -> Mode:
        return self.supervisor.mode

    def request(self, request: Request) -> Reply:
        return self.supervisor.request(request, self.now)

    def inject(self, **faults: Any) -> None:
        self.sim.faults = Faults(**dict(self.sim.faults) | faults)

    def run(self, seconds: float) -> None:
        for _ in range(round(seconds / DT)):
            self.step()

    def run_until(self, condition: Callable[[], object], seconds: float) -> bool:
        """False if the time ran out first."""
        for _ in range(round(seconds / DT)):
            if condition():
                return True
            self.step()
        return bool(condition())

    def step(self) -> None:
        self.cable.inbox += self.sim.step()
        steps = self.sim.engine.steps
        if steps % STEPS_PER_ORDER == 0:
            self.operate()
        if "watchdog" not in self.stopped and self._watchdog.rings(self.now):
            self.cable.send(DAMPING)
        if "loop" in self.stopped or self.loop.finished:
            return
        self.loop.receive()
        if self._unread and "policy" not in self.stopped and not self.pilot.finished:
            answer, self._unread = self.pilot.step(self._unread), None
            for targets in self.deliver(answer) if answer else []:
                self.loop.handle(targets)
        self.loop.tick()
        if steps % STEPS_PER_BEAT == 0:
            self._watchdog.beat(self.now)

    def operate(self) -> None:
        """Hands the operator's input to the pilot."""
        if self.cmd_vel:
            self.pilot.set_velocity(*self.cmd_vel)

    def _post(self, message: object) -> None:
        if isinstance(message, Sample):
            self.sample = self._unread = message  # a policy node that falls behind gets only the newest
