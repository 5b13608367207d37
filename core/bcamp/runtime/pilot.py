"""From the operator's orders and the robot's states to joint targets. It is the policy node without ROS."""

import math
import secrets
import time
from collections.abc import Callable

from bcamp.behaviors import Behavior, envelope
from bcamp.behaviors.behavior import HEIGHT
from bcamp.runtime.allowance import HEIGHT_ROUNDING, height_in_range
from bcamp.runtime.commands import STILL, Commands, Velocity, clamp, within_speed
from bcamp.runtime.odometry import Odometry
from bcamp.runtime.policy_file import Policy
from bcamp.runtime.progress import Progress
from bcamp.runtime.readiness import SKILLS, Readiness
from bcamp.safety.limits import SHUTDOWN_S
from bcamp.safety.messages import DRIVEN, Mode, Reply, Sample, Targets
from bcamp.safety.sensors import down_vector, implausible, tilt
from bcamp.safety.state import RobotState
from bcamp.schema import unknown

BRIDGE_SILENT_S = 0.5  # after which a new run of the bridge is believed
BRIDGE_GONE_S = 2.0  # after which orders are refused, and a pilot that is leaving waits no longer
RUN_SHIFT = 32  # the bits of a sample's number above these name the run of the bridge
MOST_MISSED_SAMPLES = 10  # a longer gap counts as this many steps
LONGEST_NAME = 40  # characters of an unknown name that a refusal repeats
MOST_REPEATS = 100
BEGIN_WITHIN_S = 3.0  # for the gait to slow from a run to what a move can start from
NOTICE_S = 3.0  # for which a notice stays in the targets

# The default robot has settled once it has kept within all of these for SETTLED_S.
SETTLED_TILT = 0.35  # rad
SETTLED_SPEED = 0.2  # m/s
SETTLED_TURN_RATE = 0.8  # rad/s
SETTLED_HEIGHT = 0.8  # at least this share of the gait's lowest height
SETTLED_S = 0.6  # outlasts a slow rock on three feet
STAGGERING = 3.0  # times those speeds; a tracked skill waits while the robot moves so much
# After which a hold is given up; that is before the supervisor would find it to have failed.
LOST_POSE_S = 0.2


class Pilot:
    """Call it from one thread. `max_speed`, in m/s, binds every source of commands.

    `clock` only tells whether the bridge is still there. All else goes by the robot's time, counted in the
    policy's steps, so a simulation may run at any pace.
    """

    def __init__(
        self,
        policy: Policy,
        clock: Callable[[], float] = time.monotonic,
        command_timeout_s: float = 0.5,
        max_speed: float = math.inf,
    ) -> None:
        self.policy = policy
        self.behavior = policy.home  # the selected one; `policy.progress` has the one under way
        self._height = self.behavior.command_default[HEIGHT]
        self.command = [*STILL, self._height]  # as last given to the policy
        self.estimate = [0.0, 0.0, 0.0, 0.0]  # the policy's: trunk height, trunk-frame velocity
        self.odometry = Odometry(policy.robot)

        self._clock, self._max_speed = clock, max_speed
        self._commands = Commands(command_timeout_s)
        self._readiness = Readiness(policy)
        self._by_name = {behavior.name.lower(): behavior for behavior in policy.info.behaviors}
        self._by_id = {str(behavior.id): behavior for behavior in policy.info.behaviors}
        self._recover = next((each for each in policy.info.behaviors if each.kind == "recover"), None)
        self._kp, self._kd = policy.kp.tolist(), policy.kd.tolist()
        self._source = secrets.randbits(32)

        # As of the last sample
        self._seq, self._mode, self._halting = 0, Mode.PASSIVE, False
        self._stands = False  # the graph is in a gait, and does not step
        self._heard_at = -math.inf  # by `clock`
        # By the robot's time
        self._time, self._leave_by = 0.0, math.inf
        self._moved_at = self._waiting_since = self._in_pose_at = self._notice_at = -math.inf
        self._notice = ""
        self._repeats_left = 0

    @property
    def notice(self) -> str:
        """Why something was just cancelled or limited; else empty."""
        return self._notice if self._time - self._notice_at < NOTICE_S else ""

    def set_velocity(self, forward: float, leftward: float, yaw_rate: float, teleop: bool = False) -> None:
        """Repeat it for as long as it is not zero: silence halts the robot."""
        self._commands.set_velocity(Velocity(forward, leftward, yaw_rate), teleop, self._time)

    def set_sticks(self, neutral: bool) -> None:
        """The heartbeat of a connected gamepad. When it stops, the robot halts."""
        self._commands.set_sticks(neutral, self._time)

    def release_teleop(self) -> None:
        """The operator has let go on purpose. The robot stops, and the behavior stays."""
        self._commands.release_teleop()

    def set_height(self, height: float) -> None:
        # A stance height that is still being published is no apex.
        if math.isfinite(height) and (self.behavior.kind != "move" or height_in_range(height, self.behavior)):
            self._height = self._affordable_height(height)

    def select(self, behavior: int | str, height: float | None = None, count: int = 0) -> Reply:
        """U_cmd. A move is made `count` times, where 0 means once, and then the first gait takes over.

        No `height`, or 0, stands for the behavior's default, or for as much of it as the power limit allows.
        """
        key = str(behavior).strip().lower()
        chosen = self._by_name.get(key) or self._by_id.get(key)
        if chosen is None:
            return Reply(False, unknown("behavior", str(behavior)[:LONGEST_NAME], list(self._by_name)))
        refusal = (
            _bad_order(chosen, height, count)
            or self._bad_moment(chosen)
            or self._readiness.refusal(chosen, height)
        )
        if refusal:
            return Reply(False, refusal)
        self._switch(chosen)
        self._height = self._affordable_height(height or self._height)
        self._repeats_left, self._waiting_since = max(count, 1), self._time
        return Reply(True)

    def shutdown(self) -> None:
        """Asks the bridge to lie down. Keep stepping until `finished`."""
        self._leave_by = min(self._leave_by, self._time + SHUTDOWN_S + self._ending_s)

    @property
    def finished(self) -> bool:
        needed = self._mode in DRIVEN and not self._bridge_gone and self._time < self._leave_by
        return self._leaving and not needed

    def step(self, sample: Sample) -> Targets | None:
        """The answer to a sample. None for one that is old or from another run, as a replayed bag's are."""
        elapsed_s = self._accept(sample)
        if elapsed_s is None:
            return None
        state, driven = sample.state, self._mode in DRIVEN
        self._follow_bridge_and_sources()
        self._watch_skill(state)
        behavior = self.behavior
        velocity = self._velocity() if driven and not self._halting and behavior.kind != "recover" else STILL
        self.command = list(map(clamp, (*velocity, self._height), behavior.command_min, behavior.command_max))

        before = self.policy.progress
        sensors = state.quat_wxyz, state.gyro, state.accel, state.joint_pos, state.joint_vel
        joint_targets, estimate = self.policy.step(*sensors, self.command, self._order(state).id)
        progress, self.estimate = self.policy.progress, estimate.tolist()
        if math.isfinite(sum(self.estimate)):
            self.odometry.update(state, self.estimate if driven else None, elapsed_s)
        self._stands = progress.behavior.kind == "gait" and progress == before

        in_skill = behavior.kind in SKILLS or progress.behavior.kind in SKILLS
        if any(velocity) or in_skill or not self._still(state):
            self._moved_at = self._time
        settled = self._time - self._moved_at > SETTLED_S * self.policy.robot.scale.time
        if behavior.kind == "move":
            self._count_repeats(before, progress)
        elif behavior.kind == "recover" and settled:
            self._switch(self.policy.home)
        return Targets(
            seq=sample.seq,
            positions=joint_targets.tolist(),
            kp=self._kp,
            kd=self._kd,
            behavior=behavior.id,
            settled=settled,
            neutral=self._commands.neutral,
            leaving=self._leaving,
            source=self._source,
            under_way=progress.behavior.id,
            progress=progress.value,
            notice=self.notice,
        )

    @property
    def _leaving(self) -> bool:
        return self._leave_by < math.inf

    @property
    def _bridge_gone(self) -> bool:
        return self._clock() - self._heard_at > BRIDGE_GONE_S

    @property
    def _ending_s(self) -> float:
        return envelope.longest_ending_s(self.policy.progress.behavior, self.policy.info.control_dt)

    def _accept(self, sample: Sample) -> float | None:
        """Takes note of a sample that is to be answered, and returns the robot's time since the last."""
        now = self._clock()
        follows = sample.seq >> RUN_SHIFT == self._seq >> RUN_SHIFT and sample.seq > self._seq
        if not (follows or now - self._heard_at > BRIDGE_SILENT_S) or implausible(sample.state):
            return None
        if not (follows and sample.mode in DRIVEN and self._mode in DRIVEN):
            self.policy.reset()
            self._readiness.forget()
            self._moved_at = self._time
        steps = min(sample.seq - self._seq, MOST_MISSED_SAMPLES) if follows else 1
        elapsed_s = steps * self.policy.info.control_dt
        self._time += elapsed_s
        self._seq, self._heard_at = sample.seq, now
        self._mode, self._halting = Mode(sample.mode), sample.halt or self._leaving
        self._readiness.observe(sample)
        return elapsed_s

    def _bad_moment(self, behavior: Behavior) -> str:
        if self._mode is not Mode.POLICY or self._bridge_gone:
            return "the policy is not running; stand up and start it first"
        if self._halting:
            return "the robot is coming to a halt"
        if self.behavior.kind == "recover" and behavior.kind != "recover":
            return "the robot is getting up"
        return ""

    def _affordable_height(self, height: float) -> float:
        behavior = self.behavior
        top = max(self._readiness.allowance(behavior).top_height(behavior), behavior.command_min[HEIGHT])
        if height > top + HEIGHT_ROUNDING:
            self._tell(f"{behavior.name} is held to {top:.3f} m by {self._power_limit}")
        return min(height, top)

    def _velocity(self) -> Velocity:
        wanted = self._commands.velocity
        if self._commands.ignores_cmd_vel:
            self._remind("cmd_vel is ignored until it sends a zero or pauses")
        affordable = self._readiness.allowance(self.behavior).top_speed(self.behavior)
        top = min(self._max_speed, affordable)
        velocity = within_speed(wanted, top)
        if velocity != wanted:
            cause = self._power_limit if affordable < self._max_speed else "max_speed"
            self._remind(f"the speed is held to {top:.3g} m/s by {cause}")
        return velocity

    @property
    def _power_limit(self) -> str:
        return f"the power limit, {self._readiness.allowance(self.behavior).power:.0f} W"

    def _follow_bridge_and_sources(self) -> None:
        loss = self._commands.expire(self._time)
        if self._mode is Mode.RECOVERING and self._recover:
            self._switch(self._recover)
        elif self._mode not in DRIVEN:
            self._cancel("the policy no longer drives")
            self._height = self.behavior.command_default[HEIGHT]
        elif self.behavior.kind == "recover":  # a robot on its back has to get up before it can halt
            return
        elif self._halting:
            self._cancel("the robot is coming to a halt")
            self._height = self.behavior.command_default[HEIGHT]
        elif loss:
            self._tell(f"halted: {loss}")
            self._cancel(loss)

    def _watch_skill(self, state: RobotState) -> None:
        """Cancels an order whose needs are not met as it is about to begin, and a hold that has been lost."""
        behavior, (under_way, progress) = self.behavior, self.policy.progress
        robot, lost = self.policy.robot, False
        if under_way is not behavior or (behavior.move and progress >= envelope.end_of(behavior)):
            if behavior.kind != "recover" and (refusal := self._readiness.refusal(behavior)):
                self._cancel(refusal)
        elif behavior.hold:
            error = envelope.at(robot, behavior, progress).attitude_error(down_vector(state.quat_wxyz))
            lost = error > envelope.lasting_margin(behavior)
        if not lost:
            self._in_pose_at = self._time
        elif self._time - self._in_pose_at > LOST_POSE_S * robot.scale.time:
            self._cancel("the robot has lost its pose")

    def _order(self, state: RobotState) -> Behavior:
        """The graph reads no sensor, so it would begin a flip while the robot is still catching a shove."""
        must_wait = self.behavior.tracked and self._stands and not self._still(state, STAGGERING)
        return self.policy.home if must_wait else self.behavior

    def _count_repeats(self, before: Progress, progress: Progress) -> None:
        """The graph repeats a move for as long as it is selected, and lands one that has left the ground."""
        move = self.behavior
        same_flight = _has_taken_off(move, before) and before.value <= progress.value
        if _has_taken_off(move, progress) and not same_flight:
            self._repeats_left -= 1
        if progress.behavior.kind in SKILLS and progress != before:  # this move, or the end of another skill
            self._waiting_since = self._time
        patience_s = BEGIN_WITHIN_S * self.policy.robot.scale.time
        if progress.behavior.hold and progress.behavior.path:  # it may have a cycle to finish
            patience_s += self._ending_s
        if self._repeats_left <= 0:
            self._switch(self.policy.home)
        elif self._time - self._waiting_since > patience_s:
            self._cancel("the policy did not begin it")

    def _still(self, state: RobotState, leeway: float = 1.0) -> bool:
        """Whether the robot stands level and at rest. `leeway` multiplies the speeds that count as rest."""
        scale = self.policy.robot.scale
        height, *velocity_trunk = self.estimate
        return (
            tilt(state.quat_wxyz) < SETTLED_TILT
            and height > SETTLED_HEIGHT * self.policy.home.command_min[HEIGHT]
            and math.hypot(*velocity_trunk) < leeway * SETTLED_SPEED * scale.speed
            and math.hypot(*state.gyro) < leeway * SETTLED_TURN_RATE / scale.time
        )

    def _switch(self, behavior: Behavior) -> None:
        if behavior is not self.behavior:
            self.behavior, self._height = behavior, behavior.command_default[HEIGHT]
            self._moved_at = self._time

    def _cancel(self, reason: str) -> None:
        if self.behavior is not self.policy.home:
            self._tell(f"{self.behavior.name} cancelled: {reason}")
            self._switch(self.policy.home)

    def _tell(self, notice: str) -> None:
        self._notice, self._notice_at = notice, self._time

    def _remind(self, notice: str) -> None:
        """Tells of a lasting state, without pushing out the news of an event."""
        if self.notice in ("", notice):
            self._tell(notice)


def _bad_order(behavior: Behavior, height: float | None, count: int) -> str:
    if height and not height_in_range(height, behavior):
        low, high = behavior.command_min[HEIGHT], behavior.command_max[HEIGHT]
        return f"the height of {behavior.name} goes from {low:g} to {high:g} m, not {height:g}"
    if not 0 <= count <= (MOST_REPEATS if behavior.kind == "move" else 1):
        return f"a count is for moves, such as a jump, and goes up to {MOST_REPEATS}"
    return ""


def _has_taken_off(behavior: Behavior, progress: Progress) -> bool:
    """A move that stays on the ground counts from its first step."""
    move = behavior.move
    if not move or progress.behavior is not behavior:
        return False
    return progress.value >= (move.take_off_s or 0) / move.duration_s
