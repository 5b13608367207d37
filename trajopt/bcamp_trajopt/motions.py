"""From a behavior file to the motions that the solver takes: spelt out, and in the robot's own size."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import product
from pathlib import Path
from typing import NamedTuple

from bcamp import behaviors
from bcamp.behaviors import BehaviorFile, Stride
from bcamp.behaviors.stride import Leg, stepping_speed
from bcamp.errors import UserError
from bcamp.robots import JOINT_NAMES, Robot
from bcamp.schema import validate
from bcamp_trajopt import jumps
from bcamp_trajopt.language import MAX_MOTIONS, GaitKeys, MotionKeys, MotionList, Phase, Pose, Velocity

MIN_STEPS, MAX_STEPS = 4, 1000  # of one motion
STEPS_PER_STRIDE = 28  # of a motion that takes its frequency from the behavior's stride
MAX_MIDDLE_ANGLE = 1.2  # rad; the solver's angles are singular where the middle one is a right angle
# Defaults, for the default robot.
DT_S = 0.015
LIFT = 0.06  # m


class Gait(NamedTuple):
    frequency: float
    duty: float
    touchdown: Mapping[Leg, float]


@dataclass(frozen=True)
class Motion:
    """The fields mean what the keys of the same names do. It has either `phases` or a `gait`."""

    name: str
    behavior: str
    robot: Robot
    weight: float
    cyclic: bool
    velocity: Velocity
    height: float | None
    phases: tuple[Phase, ...]
    gait: Gait | None
    poses: tuple[Pose, ...]
    lift: float
    friction: float
    power: float | None
    strength: float | None
    dt: float
    resized: bool  # it was written for a robot with other legs

    @property
    def duration(self) -> float:
        return 1 / self.gait.frequency if self.gait else sum(phase.duration for phase in self.phases)

    @property
    def steps(self) -> int:
        multiple = 2 if self.gait else 1  # an even count lets left and right be half a stride apart
        return multiple * round(self.duration / self.dt / multiple)

    @property
    def rolls_over(self) -> bool:
        return any(abs(pose.roll or 0) > MAX_MIDDLE_ANGLE for pose in self.poses)


def read_motions(source: str | Path, robot: Robot) -> list[Motion]:
    """`source` is a behavior file, or the name of a shipped behavior."""
    return motions_of(behaviors.read(source, robot), robot)


def shipped_motions(robot: Robot) -> list[Motion]:
    """The motions of the shipped library, in the order of their behaviors' ids."""
    files = [behaviors.read(name, robot) for name in behaviors.shipped_names()]
    files.sort(key=lambda file: file.keys.id or 0)
    return [motion for file in files for motion in motions_of(file, robot)]


def motions_of(file: BehaviorFile, robot: Robot) -> list[Motion]:
    entries = validate(MotionList, {"motions": file.motions}, file.path).motions
    if (count := sum(entry.each.count for entry in entries)) > MAX_MOTIONS:
        raise UserError(f"{file.path}: describes {count} motions, and the limit is {MAX_MOTIONS}")
    motions = []
    for keys in (variant for entry in entries for variant in _variants(entry)):
        try:
            motions.append(_complete(keys.scaled(file.scale), file, robot))
            _check_timing(motions[-1])
            _check_poses(motions[-1])
        except UserError as error:
            raise UserError(f"{file.path}: motion {keys.name}: {error}") from None
    return motions


def _variants(keys: MotionKeys) -> Iterator[MotionKeys]:
    """Each is named after its values, such as `trot_x0.5_yaw1`."""
    each = keys.each
    velocities: Sequence[Velocity | None] = each.velocities
    for apex, height, velocity in product(each.apex or [None], each.height or [None], velocities or [None]):
        forward, leftward, yaw_rate = velocity or (0, 0, 0)
        tags = [("h", apex), ("x", forward), ("y", leftward), ("yaw", yaw_rate), ("h", height)]
        name = "_".join([keys.name, *(f"{tag}{value:g}" for tag, value in tags if value)])
        values = {"name": name, "apex": apex, "height": height, "velocity": velocity}
        yield keys.model_copy(update={key: value for key, value in values.items() if value})


def _complete(keys: MotionKeys, file: BehaviorFile, robot: Robot) -> Motion:
    """Fills what the keys leave out from the behavior's own keys, or else with defaults."""
    stride, move = file.keys.stride, file.keys.move
    phases, poses, gait = keys.phases, keys.poses, None
    dt, lift = DT_S * robot.scale.time, LIFT * robot.scale.length
    if keys.apex:
        if move is None or move.take_off_s is None:
            raise UserError("a jump to an `apex` needs the behavior's `move`; add that, or give `phases`")
        phases, jump_poses = jumps.lay_out(keys.apex, keys.velocity, move, robot)
        poses = jump_poses + poses
    elif not phases:
        gait_keys = keys.gait or GaitKeys()
        gait = _gait(gait_keys, stride, stepping_speed(*keys.velocity, robot.scale))
        if stride and gait_keys.frequency is None:
            dt, lift = 1 / gait.frequency / STEPS_PER_STRIDE, stride.lift
    return Motion(
        name=keys.name,
        behavior=file.name,
        robot=robot,
        weight=keys.weight,
        cyclic=keys.cyclic or gait is not None,
        velocity=keys.velocity,
        height=keys.height,
        phases=phases,
        gait=gait,
        poses=poses,
        lift=lift if keys.lift is None else keys.lift,
        friction=keys.friction,
        power=keys.power,
        strength=keys.strength,
        dt=keys.dt or dt,
        resized=file.scale.length != 1,
    )


def _gait(keys: GaitKeys, stride: Stride | None, speed: float) -> Gait:
    given = keys.model_dump(exclude_none=True)
    if stride:
        return Gait(stride.frequency_at(speed), stride.duty_at(speed), stride.touchdown)._replace(**given)
    if not given:
        raise UserError("give either `phases` or `gait`, or a `stride` for the behavior")
    if missing := [key for key in Gait._fields if key not in given]:
        raise UserError(f"its `gait` lacks `{missing[0]}`, and the behavior has no `stride` to take it from")
    return Gait(**given)


def _check_timing(motion: Motion) -> None:
    duration, dt = motion.duration, motion.dt
    if not MIN_STEPS <= motion.steps <= MAX_STEPS:
        raise UserError(
            f"{duration:g} s is {motion.steps} steps of dt; {MIN_STEPS} to {MAX_STEPS} are allowed"
        )
    if any(phase.duration < 0.99 * dt for phase in motion.phases):
        raise UserError(f"a phase is shorter than dt, {dt:g} s; lengthen it or lower dt")
    if motion.phases and not any(phase.contact for phase in motion.phases):
        raise UserError("no phase has a foot on the ground")
    for pose in motion.poses:
        if pose.time > duration + 1e-6:
            raise UserError(f"the pose at {pose.time:g} s comes after the end, {duration:g} s")


def _check_poses(motion: Motion) -> None:
    robot = motion.robot
    for pose in motion.poses:
        if motion.rolls_over and abs(pose.pitch or 0) > MAX_MIDDLE_ANGLE:
            raise UserError(f"only one of roll and pitch may go beyond {MAX_MIDDLE_ANGLE} rad in a motion")
        if pose.x is not None or pose.y is not None:
            if any(motion.velocity) or motion.cyclic:
                raise UserError("`x` and `y` are for a motion from rest to rest; others travel by `velocity`")
            if pose.time == 0 and (pose.x or pose.y):
                raise UserError("`x` and `y` are measured from the start; give the pose a later `time`")
        joints = zip(JOINT_NAMES, pose.joint_pos, robot.joint_lower, robot.joint_upper, strict=True)
        for joint, angle, low, high in joints:
            if angle is not None and not low <= angle <= high:
                raise UserError(f"{joint} turns from {low:g} to {high:g} rad, so it cannot reach {angle:g}")
