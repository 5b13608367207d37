"""The 500 Hz motor loop, which joins the supervisor to a transport and to the bridge.

A state is passed on the moment it arrives, and new targets go out the moment they do, so neither waits
for the next period.
"""

import math
import time
from collections.abc import Callable
from typing import Any

from bcamp.motor_loop.channel import Ask, Order, Publishers
from bcamp.motor_loop.lockstep import Lockstep
from bcamp.motor_loop.timing import Timing
from bcamp.safety.faults import Cause, Fault
from bcamp.safety.messages import DRIVEN, LIMP, Health, PolicySummary, Status, Targets
from bcamp.safety.sensors import legs_folded, tilt
from bcamp.safety.supervisor import Supervisor
from bcamp.wire.transport import PERIOD_S, Transport

STATE_PERIOD_S, REPORT_PERIOD_S = 0.01, 0.1
LAST_PACKETS = 50  # of damping before the loop exits, in case some are lost
MOTORS_TAKEN = Fault(Cause.MOTORS_TAKEN, "the robot's own controller, or another program, took the motors")


class MotorLoop:
    """`post` carries samples, states, status, health and replies to the bridge, and must not block."""

    def __init__(
        self,
        transport: Transport,
        supervisor: Supervisor,
        post: Callable[[Any], None],
        clock: Callable[[], float] = time.monotonic,
        lockstep: bool = False,
    ) -> None:
        self.transport, self.supervisor, self._post, self._clock = transport, supervisor, post, clock
        self.due = self._report_due = clock()
        self._state_due = -math.inf
        self._lockstep = Lockstep(PERIOD_S, clock()) if lockstep else None
        self._timing = Timing()
        self._status = Status()
        self._last_packets, self._handed_back = 0, False

    @property
    def finished(self) -> bool:
        return self._handed_back

    @property
    def now(self) -> float:
        """The supervisor's time. Packets and reports are always scheduled by the computer's clock."""
        return self._lockstep.now if self._lockstep else self._clock()

    def receive(self) -> None:
        states, wall_s, supervisor = self.transport.receive(), self._clock(), self.supervisor
        if not states:
            return
        if self._lockstep:
            self._lockstep.advance(states, wall_s)
        now, accepted = self.now, supervisor.feed.accepted
        for state in states[:-1]:
            supervisor.watch(state, now)  # a stop or a fault in any of them counts
        if sample := supervisor.observe(states[-1], now):
            self._post(sample)
            if sample.mode in DRIVEN:
                self._timing.asked(sample.seq, wall_s)
                self._timing.steps += 1
                self._timing.missed_deadlines += len(supervisor.controller.unanswered) > 1
        if now >= self._state_due and supervisor.feed.accepted > accepted:
            self._state_due = max(self._state_due, now - PERIOD_S) + STATE_PERIOD_S
            self._post(supervisor.feed.state)

    def handle(self, message: Any) -> None:
        now, supervisor = self.now, self.supervisor
        match message:
            case Targets():
                if supervisor.submit(message, now):
                    self.transport.send(supervisor.command(now))
                    self._timing.answered(message.seq, self._clock())
                if self._lockstep and not supervisor.controller.unanswered:
                    self._lockstep.answered()
            case Ask(request, number, _):
                if message.counts_at(self._clock()):
                    reply = supervisor.request(request, now)
                    self.transport.send(supervisor.command(now))
                    self._report()
                    self._post((number, reply))
            case PolicySummary():
                supervisor.configure(message)
            case Publishers(count):
                supervisor.controller.publishers = count
            case Order.SHUT_DOWN:
                supervisor.shutdown(now)
            case Order.RESET_HEALTH:
                self._timing = Timing()

    def tick(self) -> None:
        """Sends the periodic command. Call it when the clock has reached `due`."""
        wall_s, supervisor = self._clock(), self.supervisor
        if self._lockstep:
            self._lockstep.advance([], wall_s)
        self._hand_over(wall_s)
        command = supervisor.command(self.now)
        if not (self._lockstep and self._lockstep.waits(self._answer_due(), wall_s)):
            self.transport.send(command)
        self.due += PERIOD_S
        if self.due < wall_s:
            self._timing.late_ticks += 1
            self.due = wall_s + PERIOD_S
        self._last_packets += supervisor.closing and supervisor.mode in LIMP
        status = self._status
        told = status.mode, status.behavior, status.fault
        if wall_s >= self._report_due or told != (supervisor.mode, supervisor.behavior, supervisor.fault):
            self._report()

    def _hand_over(self, wall_s: float) -> None:
        """Takes the motors from the robot's own controller, keeps an eye on them, and gives them back."""
        supervisor, handover, now = self.supervisor, self.transport.handover, self.now
        state = None if supervisor.feed.lost(now) else supervisor.feed.state
        resting = state is not None and legs_folded(state, supervisor.robot)
        if self._last_packets >= LAST_PACKETS:
            on_its_belly = state and resting and tilt(state.quat_wxyz) < supervisor.limits.standing_tilt
            # The robot's own controller may stand it up.
            objection = "" if on_its_belly else "the robot is not lying on its belly"
            self._handed_back = handover.hand_back("of the fault" if supervisor.fault else objection, wall_s)
            return
        handover.update(resting, now)
        supervisor.feed.not_ours = handover.obstacle
        if handover.obstacle:
            supervisor.respond(MOTORS_TAKEN, now)

    def _answer_due(self) -> bool:
        """A controller that has not started yet, or may have left with the bridge, is not waited for."""
        supervisor = self.supervisor
        present = supervisor.controller.targets is not None and not supervisor.closing
        return bool(supervisor.controller.unanswered) and (present or supervisor.mode in DRIVEN)

    def health(self) -> Health:
        supervisor, timing = self.supervisor, self._timing
        feed, limiter = supervisor.feed, supervisor.limiter
        median_ms, p99_ms, longest_ms = timing.latencies_ms()
        battery = feed.state.battery if feed.state else None
        return Health(
            link_age_s=self.now - feed.heard_at,
            states=feed.accepted,
            bad_packets=feed.rejected + self.transport.bad_packets,
            rejected_targets=supervisor.controller.rejected,
            max_temperature=max(feed.state.temperature) if feed.state else 0,
            max_load=limiter.load,
            power_w=limiter.power,
            steps=timing.steps,
            missed_deadlines=timing.missed_deadlines,
            late_ticks=timing.late_ticks,
            latency_p50_ms=median_ms,
            latency_p99_ms=p99_ms,
            latency_max_ms=longest_ms,
            battery_percent=-1 if battery is None else battery,
        )

    def _report(self) -> None:
        """Repeated, because the bridge loses messages while it is stalled."""
        self._status, self._report_due = self.supervisor.status(self.now), self._clock() + REPORT_PERIOD_S
        self._post(self._status)
        self._post(self.health())
