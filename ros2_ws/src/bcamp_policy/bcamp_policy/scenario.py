"""What the demo does with each kind of behavior, and how it judges the result from the ground truth."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from statistics import fmean

import numpy as np

from bcamp import metrics
from bcamp.behaviors import Behavior
from bcamp.behaviors.behavior import FORWARD, HEIGHT, HELD, YAW_RATE, home_of
from bcamp.behaviors.path import Waypoint
from bcamp.errors import UserError
from bcamp.robots import LEGS
from bcamp.schema import unknown
from bcamp_policy.ground_truth_log import GroundTruthLog, Stretch
from bcamp_policy.session import SimSession
from bcamp_teleop import teleop

# What counts as done. Heights are shares of the robot's standing height.
SPEED_TOLERANCE = 0.15  # as a share of the command
HEIGHT_TOLERANCE = 0.165
PATH_HEIGHT_TOLERANCE, TRAVEL_TOLERANCE = 0.33, 1.0
STANDING, LYING = 0.8, 0.5  # above the one it stands, below the other it lies
LEVEL_DEG = 20
PITCH_TOLERANCE_DEG, TURN_TOLERANCE_DEG = 22, 25

SETTLE_S = 1.2  # after the command has stopped changing
MEASURE_S = 1.5  # over which a speed is averaged
HOLD_S, BRIEF_HOLD_S = 5.0, 1.5  # of the first hold, and of each further one
PAUSE_S = 0.5  # for which the robot stands before a tracked behavior


@dataclass(frozen=True)
class Step:
    name: str
    done: bool
    text: str
    figures: dict[str, float]


def _step(name: str, done: object, text: str, **figures: float) -> Step:
    """`text` is a template for the figures."""
    figures = {key: round(float(value), 3) for key, value in figures.items()}
    return Step(name, bool(done), text.format(**figures), figures)


def choose_skills(behaviors: Sequence[Behavior], names: Sequence[str] | None = None) -> list[Behavior]:
    """Those that are named; or else all but the first gait, getting up and the mirror images."""
    home = home_of(behaviors)
    skills = {each.name: each for each in behaviors if each.kind != "recover" and each is not home}
    if names is None:
        return [skill for skill in skills.values() if not skill.mirror_of]
    for name in names:
        if name not in skills:
            raise UserError(f"--skills: {unknown('skill', name, list(skills))}")
    return [skills[name] for name in names]


def _cycle(hold: Behavior) -> list[Waypoint]:
    return [waypoint for waypoint in hold.path if waypoint.progress == HELD]


def _tilts_deg(waypoints: Sequence[Waypoint]) -> np.ndarray:
    return np.degrees(metrics.tilt_of(np.array([waypoint.down for waypoint in waypoints])))


class Scenario:
    def __init__(self, session: SimSession) -> None:
        self._session = session
        self._truth = GroundTruthLog(session)
        self._home = session.policy.home
        self._stand_height = session.policy.robot.stand_height

    def steps(self, skills: Sequence[Behavior]) -> Iterator[Step]:
        yield self._stand_up()
        start = self._truth.mark()
        yield from self._drive()
        falls = self._falls_since(start)
        first_hold = next((skill for skill in skills if skill.hold), None)
        for skill in skills:
            start = self._truth.mark()
            yield from self.perform(skill, HOLD_S if skill is first_hold else BRIEF_HOLD_S)
            lies = any(waypoint.height < LYING * self._stand_height for waypoint in skill.path)
            falls += 0 if lies else self._falls_since(start)
        yield self._lie_down(falls)

    def perform(self, behavior: Behavior, hold_s: float = HOLD_S) -> Iterator[Step]:
        """Ends at rest in the first gait."""
        if behavior.move:
            yield self._tracked_move(behavior) if behavior.path else self._jump(behavior)
        elif behavior.hold:
            yield self._hold(behavior, hold_s)
            yield self._come_down(behavior)
        else:
            self._select(behavior)
            yield self._follow(behavior.name, FORWARD, self._walking_speed(behavior), left_y=1)
            self._select(self._home)
            self._rest()

    def _stand_up(self) -> Step:
        before = self._height()
        self._session.start_policy()
        height = self._truth.watch(SETTLE_S).height[-1]
        text = "trunk from {before:.2f} to {height:.2f} m"
        return _step("stand up", height > STANDING * self._stand_height, text, before=before, height=height)

    def _drive(self) -> Iterator[Step]:
        top_speed = min(self._session.arguments.max_speed, self._home.command_max[FORWARD])
        yaw_rate = min(teleop.YAW_RATE, self._home.command_max[YAW_RATE])
        yield self._follow(self._home.name, FORWARD, self._walking_speed(self._home), left_y=1)
        yield self._follow("run", FORWARD, top_speed, left_y=1, right_shoulder=1)
        self._rest()
        yield self._follow("turn", YAW_RATE, yaw_rate, right_x=1)
        self._rest()

    def _follow(self, name: str, axis: int, command: float, **controls: float) -> Step:
        """Holds `controls`, which ask for `command` along one axis of the velocity."""
        self._session.hold(**controls)
        self._truth.watch(command / teleop.SPEEDING_UP[axis] + SETTLE_S / 2)
        seen = self._truth.watch(MEASURE_S)
        speed = metrics.heading_velocity(seen.quat_wxyz, seen.velocity, seen.gyro)[:, axis].mean()
        unit = "rad/s" if axis == YAW_RATE else "m/s"
        done = abs(speed - command) < SPEED_TOLERANCE * command
        return _step(
            name, done, "{speed:.2f} " + unit + " for {command:.2f} asked", speed=speed, command=command
        )

    def _jump(self, behavior: Behavior) -> Step:
        assert behavior.move
        start = self._truth.mark()
        self._session.start_behavior(behavior)
        self._truth.watch(behavior.move.duration_s + SETTLE_S)
        seen = self._truth.since(start)
        jumps = metrics.jumps(seen.time, seen.height, seen.foot_contact.sum(1) == 0)
        command, apex = behavior.command_default[HEIGHT], seen.height.max()
        return _step(
            behavior.name,
            len(jumps) == 1 and abs(apex - command) < HEIGHT_TOLERANCE * self._stand_height,
            "{jumps:.0f} for one tap: apex {apex:.2f} m for {command:.2f} asked, {flight:.2f} s in the air",
            jumps=len(jumps),
            apex=apex,
            command=command,
            flight=max((jump.flight_time for jump in jumps), default=0),
        )

    def _tracked_move(self, behavior: Behavior) -> Step:
        """It has to rise, tilt, travel and turn as its path does, and to end standing."""
        assert behavior.move
        self._session.start_behavior(behavior)
        seen = self._truth.watch(PAUSE_S + behavior.move.duration_s + SETTLE_S)
        path, end = behavior.path, behavior.path[-1]
        apex, wanted_apex = seen.height.max(), max(waypoint.height for waypoint in path)
        tilt_deg, wanted_tilt_deg = np.degrees(metrics.tilt(seen.quat_wxyz)), _tilts_deg(path).max()
        travel, wanted_travel = math.dist(*seen.position[[0, -1], :2]), math.hypot(end.forward, end.leftward)
        first_heading, last_heading = metrics.heading(seen.quat_wxyz[[0, -1]])
        turn_error_deg = math.degrees(math.remainder(last_heading - first_heading - end.turned, math.tau))
        return _step(
            behavior.name,
            abs(apex - wanted_apex) < PATH_HEIGHT_TOLERANCE * self._stand_height
            and abs(tilt_deg.max() - wanted_tilt_deg) < PITCH_TOLERANCE_DEG
            and abs(travel - wanted_travel) < TRAVEL_TOLERANCE * self._stand_height
            and abs(turn_error_deg) < TURN_TOLERANCE_DEG
            and self._stands(seen),
            "apex {apex:.2f} m, tilted up to {tilt:.0f} degrees, turned {turn:.0f}, went {travel:.2f} m",
            apex=apex,
            tilt=tilt_deg.max(),
            turn=math.degrees(end.turned) + turn_error_deg,
            travel=travel,
        )

    def _hold(self, behavior: Behavior, seconds: float) -> Step:
        """The pose is held while the trunk has its height and pitch, and no other foot is on the ground."""
        assert behavior.hold
        self._select(behavior)
        self._truth.watch(behavior.hold.way_in_s + 2 * SETTLE_S)
        seen = self._truth.watch(seconds)
        height, tilts_deg = behavior.command_default[HEIGHT], np.degrees([abs(behavior.hold.pitch)])
        if cycle := _cycle(behavior):
            height, tilts_deg = fmean(waypoint.height for waypoint in cycle), _tilts_deg(cycle)
        tilt_deg = np.degrees(metrics.tilt(seen.quat_wxyz))
        lifted = [leg not in behavior.hold.feet for leg in LEGS]
        held = (
            (np.abs(seen.height - height) < HEIGHT_TOLERANCE * self._stand_height)
            & (np.abs(tilt_deg[:, None] - tilts_deg).min(1) < PITCH_TOLERANCE_DEG)
            & ~seen.foot_contact[:, lifted].any(1)
        )
        feet = " and ".join(np.array(LEGS)[seen.foot_contact.any(0)])
        return _step(
            behavior.name,
            held.all(),
            "held for {seconds:.1f} s on " + feet + ", trunk at {height:.2f} m, tilted {tilt:.0f} degrees",
            seconds=metrics.time_in(seen.time, held),
            height=seen.height.mean(),
            tilt=tilt_deg.mean(),
        )

    def _come_down(self, behavior: Behavior) -> Step:
        assert behavior.hold
        self._select(self._home)
        cycle_s = len(_cycle(behavior)) * self._session.info.control_dt
        seen = self._truth.watch(cycle_s + behavior.hold.way_out_s + SETTLE_S)
        tilt, height = np.degrees(metrics.tilt(seen.quat_wxyz[-1])), seen.height[-1]
        text = "trunk at {height:.2f} m, {tilt:.0f} degrees from level"
        return _step("come down", self._stands(seen), text, height=height, tilt=tilt)

    def _lie_down(self, falls: int) -> Step:
        self._session.tap("back")
        self._session.wait_for_mode("passive")
        height = self._height()
        done = height < LYING * self._stand_height and not falls
        text = "trunk at {height:.2f} m, motors limp; {falls:.0f} falls on the way"
        return _step("lie down", done, text, height=height, falls=falls)

    def _select(self, behavior: Behavior) -> None:
        session = self._session
        session.start_behavior(behavior)
        session.wait_until(
            lambda: session.status.behavior == behavior.id or session.status.fault, behavior.name
        )

    def _stands(self, seen: Stretch) -> bool:
        """At its end."""
        level = np.degrees(metrics.tilt(seen.quat_wxyz[-1])) < LEVEL_DEG
        return bool(level and seen.height[-1] > STANDING * self._stand_height)

    def _falls_since(self, mark: int) -> int:
        return len(metrics.spans(self._truth.since(mark).trunk_contact))

    def _rest(self) -> None:
        self._session.hold()
        self._truth.watch(SETTLE_S)

    def _walking_speed(self, gait: Behavior) -> float:
        return min(teleop.WALKING_SPEED, self._session.arguments.max_speed, gait.command_max[FORWARD])

    def _height(self) -> float:
        return float(self._truth.since(self._truth.mark()).height[-1])
