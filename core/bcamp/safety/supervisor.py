"""The state machine between any controller and the motors. Its caller brings the time, which is monotonic."""

import math
from collections.abc import Mapping, Sequence

from bcamp.robots import Robot
from bcamp.safety.faults import FALLS, RESPONSES, Cause, Fault, Response
from bcamp.safety.limiter import Limiter
from bcamp.safety.limits import COMING_TO_REST_S, SETTLE_S, Limits, MotorLimits
from bcamp.safety.messages import (
    DRIVEN,
    LIMP,
    NOT_REPORTED,
    Mode,
    PolicySummary,
    Reply,
    Request,
    Sample,
    Status,
    Targets,
)  # fmt: skip
from bcamp.safety.monitor import Monitor
from bcamp.safety.ramps import Ramp
from bcamp.safety.sensors import tilt
from bcamp.safety.state import DAMPING, EXACT_GAINS, ZEROS, GainSteps, MotorCommand, RobotState

BRAKING_S = 1.2  # enough to land, or to stop from a run
ARMING_LOAD = 0.7  # share of the limit on a motor's heating
ARMING_TILT = 0.8  # share of `standing_tilt`


class Supervisor:
    """`simulated` lifts the maker's power guard and the locks; `unlock` names skills for a real robot.

    `responses` is for measuring others than the chosen ones.
    """

    def __init__(
        self,
        robot: Robot,
        limits: Limits | None = None,
        gain_steps: GainSteps = EXACT_GAINS,
        simulated: bool = False,
        responses: Mapping[Cause, Response] = RESPONSES,
        unlock: Sequence[str] = (),
    ) -> None:
        self.robot, self.limits, self.responses = robot, limits or Limits(), responses
        self.motor_limits = MotorLimits.of(robot, self.limits, simulated)
        self.limiter = Limiter(self.motor_limits, gain_steps)
        self.monitor = Monitor(robot, self.limits, self.motor_limits, self.limiter)
        self.feed, self.controller = self.monitor.feed, self.monitor.controller
        self.mode, self.behavior = Mode.PASSIVE, 0
        self.fault = self.last_fault = ""
        self.closing = False
        self._unlock, self._simulated = unlock, simulated
        self._causes: set[Cause] = set()  # of the latched fault
        self._next_policy: PolicySummary | None = None  # takes effect while no policy drives
        self._wanted = self._sent = DAMPING  # before and after limiting
        self._ramp: Ramp | None = None
        self._next_mode: Mode | None = None  # to enter once standing, or once the policy has halted
        self._halt_by = self._commanded_at = math.inf
        self._first_seq = 0  # answers to earlier samples were computed for a robot that was not driven

    @property
    def halting(self) -> bool:
        return self.mode in DRIVEN and self._next_mode is not None

    def status(self, now: float) -> Status:
        not_ready = "" if self.mode in DRIVEN else self._not_ready(now)
        notice = self.controller.targets.notice if self.controller.targets else ""
        return Status(self.mode, self.behavior, self.fault, self.last_fault, self.halting, not_ready, notice)

    def configure(self, policy: PolicySummary) -> None:
        self._next_policy = policy
        self._adopt_policy()

    def observe(self, state: RobotState, now: float) -> Sample | None:
        """Takes a state from the robot, and returns it as a sample if the controller's turn has come."""
        if self.watch(state, now) and self.controller.turn_has_come(now, self.feed.robot_ms):
            return self.ask_about(state, now)
        return None

    def ask_about(self, state: RobotState, now: float) -> Sample:
        limits = self.motor_limits
        return Sample(
            self.controller.ask(now),
            self.mode,
            self.halting,
            state,
            torque_limit=max(limits.torque),
            power_limit=limits.peak_power,
            locked=self.controller.locks.locked,
            unlocked_power_limit=limits.unlocked_power,
            unfit_for_skills=self.monitor.unfit_for_skills(state),
        )

    def watch(self, state: RobotState, now: float) -> bool:
        """Like `observe`, without the controller. True if the state was believed."""
        if state.stop_pressed:
            self.respond(Fault(Cause.STOP_BUTTON, "stopped from the Unitree remote"), now)
        if self.feed.state and self.feed.lost(now):
            self._check_timing(now)  # before this state hides the silence that it ends
        if not self.feed.accept(state, now, at_rest=self.mode not in DRIVEN):
            return False
        if self.mode not in LIMP:
            for fault in self.monitor.state_faults(state, self.mode, self._sent, now):
                self.respond(fault, now)
        return True

    def submit(self, targets: Targets, now: float) -> bool:
        """Takes an answer. True if it changed what the motors should get."""
        if not self.controller.take(targets, now):
            return False
        if targets.leaving:
            self._lie_down(now)
        if self.mode not in DRIVEN or targets.seq < self._first_seq:
            return False
        if self.controller.targets is None:
            self.respond(Fault(Cause.NO_TARGETS, self.controller.flaw), now)
        else:
            self._follow(self.controller.targets, now)
        return True

    def command(self, now: float) -> MotorCommand:
        """What to send to the motors. Call it every few milliseconds: it also runs the time-outs."""
        self._check_timing(now)
        self._commanded_at = now
        if self._ramp:
            self._wanted = self.limiter.within_range(*self._ramp.targets(now))
            if now >= self._ramp.ends:
                self._end_ramp(now)
        if self._wanted is DAMPING:
            self.limiter.book(ZEROS, ZEROS, now)
            self._sent = DAMPING
        else:
            state = self._state
            self._sent = self.limiter.limit(self._wanted, state.joint_pos, state.joint_vel, now)
        return self._sent

    def request(self, request: Request, now: float) -> Reply:
        refusal = ""
        if request == Request.DAMP:
            self.respond(Fault(Cause.STOP_BUTTON, "stopped by the operator"), now)
        elif request == Request.LIE_DOWN:
            self._lie_down(now)
        elif request == Request.CLEAR_FAULT:
            refusal = self._clear_fault(now)
        elif self.closing:
            refusal = "shutting down"
        elif self.fault and not (request == Request.RECOVER and self._causes <= FALLS):
            refusal = f"clear the fault first: {self.fault}"
        elif request == Request.RECOVER:
            refusal = self._recover(now)
        elif request == Request.STAND_UP:
            refusal = self._stand_up(now)
        elif request == Request.POLICY:
            refusal = self._run_policy(now)
        else:
            refusal = f"there is no request {request}"
        return Reply(not refusal, refusal)

    def respond(self, fault: Fault, now: float) -> None:
        """Latches a fault, and acts on it. While the robot is limp, only a stop counts."""
        response = self.responses[fault.cause]
        if response is Response.HOLD_ON or (self.mode in LIMP and fault.cause is not Cause.STOP_BUTTON):
            return
        if fault.cause not in self._causes:
            self._causes.add(fault.cause)
            self.fault = self.last_fault = (
                f"{self.fault}; then {fault.reason}" if self.fault else fault.reason
            )
        if response is Response.DAMP:
            self._enter(Mode.DAMPING, now)
        elif response is Response.HALT:
            self._lie_down(now)
        elif response is Response.BRAKE:
            self._brake(now)
        elif self.mode is not Mode.LYING_DOWN:
            self._enter(Mode.LYING_DOWN, now)

    def shutdown(self, now: float) -> None:
        self.closing = True
        self._lie_down(now)

    def take_over(self, mode: Mode, now: float) -> None:
        """Starts the policy without the checks of arming, for a simulated robot that is placed at will."""
        self._enter(mode, now)

    @property
    def _state(self) -> RobotState:
        assert self.feed.state
        return self.feed.state

    def _follow(self, targets: Targets, now: float) -> None:
        assert self.controller.policy
        self._wanted = self.limiter.within_range(targets.positions, targets.kp, targets.kd)
        self.behavior = targets.behavior
        if targets.settled and self._next_mode is not None:
            self._enter(self._next_mode, now)
        elif targets.settled and self.mode is Mode.RECOVERING:
            self._enter(Mode.POLICY if targets.neutral else Mode.STANDING_UP, now)
        else:
            self.monitor.behavior_guard.follow(self.controller.policy, targets, now)
            performed = targets.behavior if targets.under_way == NOT_REPORTED else targets.under_way
            self.limiter.unlocked = performed in self.controller.locks.unlocked

    def _check_timing(self, now: float) -> None:
        if self.mode in LIMP:
            return
        for fault in self.monitor.timing_faults(self.mode, self._commanded_at, now):
            self.respond(fault, now)
        if self._next_mode is Mode.DAMPING and now > self._halt_by:
            self._enter(Mode.DAMPING, now)
        elif self.halting and now > self._halt_by:
            self.respond(Fault(Cause.NOT_AT_REST, "did not come to rest in time"), now)

    def _not_ready(self, now: float) -> str:
        if reason := self.feed.not_ready(now) or self.controller.not_ready(now):
            return reason
        return "the motors have worked hard; let them cool" if self.limiter.load > ARMING_LOAD else ""

    def _clear_fault(self, now: float) -> str:
        if self.mode is Mode.DAMPING:
            self.fault, self._causes = "", set()
            self._enter(Mode.PASSIVE, now)
        return "wait until the robot has lain down" if self.fault else ""

    def _stand_up(self, now: float) -> str:
        if self.mode in DRIVEN:
            self._halt(Mode.STANDING_UP, now)
        elif self.mode in (Mode.PASSIVE, Mode.LYING_DOWN):
            if reason := self._not_ready(now):
                return reason
            if tilt(self._state.quat_wxyz) > ARMING_TILT * self.limits.standing_tilt:
                return "the robot is not on its belly; turn it over, or ask for recover"
            self._enter(Mode.STANDING_UP, now)
        else:
            self._next_mode = None
        return ""

    def _run_policy(self, now: float) -> str:
        if self.mode in DRIVEN:
            return "coming to a halt; ask again once the robot stands" if self.halting else ""
        if self.mode not in (Mode.STANDING_UP, Mode.STANDING):
            return "stand up first"
        if reason := self._not_ready(now):
            return reason
        if self.mode is Mode.STANDING:
            self._enter(Mode.POLICY, now)
        else:
            self._next_mode = Mode.POLICY
        return ""

    def _recover(self, now: float) -> str:
        if self.mode not in LIMP:
            return "" if self.mode is Mode.RECOVERING else "the robot is already up"
        if reason := self._not_ready(now):
            return reason
        if not (self.controller.policy and self.controller.policy.can_recover):
            return "this policy cannot get up; turn the robot over by hand"
        self.fault, self._causes = "", set()
        self._enter(Mode.RECOVERING, now)
        return ""

    def _lie_down(self, now: float) -> None:
        if self.mode in DRIVEN:
            self._halt(Mode.LYING_DOWN, now)
        elif self.mode in (Mode.STANDING_UP, Mode.STANDING):
            self._enter(Mode.LYING_DOWN, now)

    def _brake(self, now: float) -> None:
        if self.mode in DRIVEN and self.monitor.behavior_guard.can_brake:
            self._halt(Mode.DAMPING, now)
            self._halt_by = min(self._halt_by, now + BRAKING_S)
        else:
            self._enter(Mode.DAMPING, now)

    def _halt(self, then: Mode, now: float) -> None:
        if self._next_mode is None:
            self._halt_by = now + max(SETTLE_S, self.monitor.behavior_guard.ending_s + COMING_TO_REST_S)
        if self._next_mode is not Mode.DAMPING:
            self._next_mode = then

    def _end_ramp(self, now: float) -> None:
        if self.mode is Mode.LYING_DOWN:
            self._enter(Mode.DAMPING if self.fault else Mode.PASSIVE, now)
        else:
            self._enter(Mode.POLICY if self._next_mode and not self._not_ready(now) else Mode.STANDING, now)

    def _enter(self, mode: Mode, now: float) -> None:
        """In STANDING, and in a driven mode until its first targets, the last command stays in force."""
        if self.mode not in DRIVEN:
            self._first_seq = self.controller.seq + 1
        self.mode, self._ramp, self._next_mode = mode, None, None
        self.monitor.behavior_guard.reset()
        self.limiter.unlocked = False
        self._adopt_policy()
        if mode in LIMP:
            self._wanted = DAMPING
            self.monitor.reset()
        elif mode in (Mode.STANDING_UP, Mode.LYING_DOWN):
            self._ramp = Ramp(self.robot, mode is Mode.STANDING_UP, self._state.joint_pos, self._wanted, now)

    def _adopt_policy(self) -> None:
        if self._next_policy and self.mode not in DRIVEN:
            self.controller.adopt(self._next_policy, self._unlock, self._simulated)
            self._next_policy = None
