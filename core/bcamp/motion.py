"""The motion library: weighted clips of one robot, each labelled with its behavior, and their file."""

import io
import json
import zipfile
import zlib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from pydantic import Field

from bcamp import kinematics, robots
from bcamp.behaviors import Command
from bcamp.behaviors.path import OTHER_SIDE_ORDER
from bcamp.errors import UserError
from bcamp.files import write_atomically
from bcamp.robots import JOINT_NAMES, LEGS, Robot, RobotFiles
from bcamp.schema import Record, validate

FORMAT = 2
SHIPPED_LIBRARY = Path(__file__).parent / "data" / "motions.npz"
USUAL_KP, USUAL_KD = 40.0, 1.0  # the gains with which a policy plays its clips, N m/rad and N m s/rad
MAX_BYTES = 512 * 2**20  # unpacked
_WIDTHS = {
    "qpos": kinematics.QPOS_SIZE,
    "qvel": kinematics.QVEL_SIZE,
    "torque": len(JOINT_NAMES),
    "contact": len(LEGS),
}
# The phase of the stride at which a foot lands. The first of these feet that takes a step sets the clock.
_LANDING_PHASES = {"FR": 0.0, "RL": 0.0, "FL": 0.5, "RR": 0.5}


class Label(Record):
    name: str
    behavior: str
    weight: float = Field(gt=0)  # relative to the other clips of its behavior
    command: Command
    dt: float = Field(gt=0)
    cyclic: bool  # the last frame is the first again, one or more strides on


class _Header(Record):
    format: int
    robot: str = "a1"  # format 1 had no other
    robot_files: RobotFiles | None = None
    clips: tuple[Label, ...]


@dataclass(frozen=True)
class Clip:
    """Frames `label.dt` apart, on ground at z = 0. States are laid out as in `bcamp.kinematics`."""

    label: Label
    qpos: np.ndarray
    qvel: np.ndarray
    torque: np.ndarray
    contact: np.ndarray  # 1 where a foot is on the ground
    robot: Robot

    @property
    def duration(self) -> float:
        return (len(self.qpos) - 1) * self.label.dt

    @property
    def times(self) -> np.ndarray:
        return np.arange(len(self.qpos)) * self.label.dt

    @property
    def position(self) -> np.ndarray:
        return self.qpos[:, kinematics.POSITION]

    @property
    def height(self) -> np.ndarray:
        return self.qpos[:, kinematics.HEIGHT]

    @property
    def quat_wxyz(self) -> np.ndarray:
        return self.qpos[:, kinematics.QUAT_WXYZ]

    @property
    def joint_pos(self) -> np.ndarray:
        return self.qpos[:, kinematics.JOINT_POS]

    @property
    def joint_vel(self) -> np.ndarray:
        return self.qvel[:, kinematics.JOINT_VEL]

    @property
    def power(self) -> np.ndarray:
        """The sum over the joints of |torque x speed| in each frame, W.

        The speed is the mean magnitude over the steps before and after the frame. `joint_vel` would miss a
        joint that turns back at that frame.
        """
        speeds = np.abs(np.diff(self.joint_pos, axis=0)) / self.label.dt
        speeds = np.pad(speeds, ((1, 1), (0, 0)), "wrap" if self.label.cyclic else "edge")
        return (np.abs(self.torque) * (speeds[:-1] + speeds[1:]) / 2).sum(1)

    @property
    def sole_heights(self) -> np.ndarray:
        """Of each foot above the ground, m."""
        feet, down = self.robot.legs.feet(self.joint_pos), kinematics.gravity(self.quat_wxyz)
        return self.height[:, None] - (feet * down[:, None]).sum(2) - self.robot.foot_radius

    @property
    def turned(self) -> np.ndarray:
        """The angle about the vertical since the first frame. Unlike yaw, it makes sense through a flip."""
        rate = -(self.qvel[:, kinematics.ANGULAR_VEL] * kinematics.gravity(self.quat_wxyz)).sum(1)
        return np.r_[0, np.cumsum(rate[:-1] + rate[1:]) * self.label.dt / 2]

    @property
    def stride_period(self) -> float:
        if self.label.cyclic:
            return self.duration / max(np.median([len(self.landings(leg)) for leg in LEGS]), 1)
        periods = np.concatenate([np.diff(self.landings(leg)) for leg in LEGS])
        return float(np.median(periods)) if len(periods) else self.duration

    def mirrored(self) -> "Clip":
        """With left and right swapped."""

        def legs(values: np.ndarray) -> np.ndarray:
            return (values.reshape(-1, 4, 3)[:, OTHER_SIDE_ORDER] * [-1, 1, 1]).reshape(-1, 12)

        trunk_vel = self.qvel[:, : kinematics.JOINT_VEL.start] * [1, -1, 1, -1, 1, -1]
        command = tuple((np.multiply(self.label.command, [1, -1, -1, 1]) + 0).tolist())
        return Clip(
            self.label.model_copy(update={"command": command}),
            qpos=np.hstack(
                [self.position * [1, -1, 1], self.quat_wxyz * [1, -1, 1, -1], legs(self.joint_pos)]
            ),
            qvel=np.hstack([trunk_vel, legs(self.joint_vel)]),
            torque=legs(self.torque),
            contact=self.contact[:, OTHER_SIDE_ORDER],
            robot=self.robot,
        )

    def backwards(self) -> "Clip":
        """Played in reverse, which the laws of motion allow with the same torques."""
        qpos, qvel, torque, contact = (
            each[::-1] for each in (self.qpos, -self.qvel, self.torque, self.contact)
        )
        return Clip(self.label, qpos, qvel, torque, contact, self.robot)

    def from_origin(self) -> "Clip":
        """Moved and turned, so that it starts above the origin and faces along x."""
        qpos, qvel = self.qpos.copy(), self.qvel.copy()
        start = kinematics.rotation(self.quat_wxyz[0])
        qpos[:, kinematics.POSITION] = kinematics.to_heading(
            start, self.position - self.position[0] * [1, 1, 0]
        )
        qvel[:, kinematics.LINEAR_VEL] = kinematics.to_heading(start, self.qvel[:, kinematics.LINEAR_VEL])
        qpos[:, kinematics.QUAT_WXYZ] = kinematics.turned(
            self.quat_wxyz, np.arctan2(start[0, 1], start[1, 1])
        )
        return replace(self, qpos=qpos, qvel=qvel)

    def frames(self, times: np.ndarray) -> np.ndarray:
        """The index of the nearest frame."""
        return np.round(self._within(times) / self.label.dt).astype(int)

    def sample(self, times: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Interpolated `qpos` and `qvel`. A cycle repeats; any other clip holds its ends."""
        frames = self._within(times) / self.label.dt
        index = np.minimum(frames.astype(int), len(self.qpos) - 2)
        blend = (frames - index)[:, None]
        qpos, qvel = (x[index] * (1 - blend) + x[index + 1] * blend for x in (self.qpos, self.qvel))
        qpos[:, kinematics.QUAT_WXYZ] /= np.linalg.norm(qpos[:, kinematics.QUAT_WXYZ], axis=1, keepdims=True)
        return qpos, qvel

    def features(self, times: np.ndarray) -> np.ndarray:
        return self.robot.legs.features(*self.sample(times))

    def landings(self, leg: str) -> np.ndarray:
        """The times at which a foot touches down. A cycle's are before its end."""
        down = self.contact[:, LEGS.index(leg)] > 0
        if self.label.cyclic:
            down = down[:-1]
            return np.flatnonzero(down & ~np.roll(down, 1)) * self.label.dt
        return (np.flatnonzero(down[1:] & ~down[:-1]) + 1) * self.label.dt

    def stride_phase(self, times: np.ndarray) -> np.ndarray:
        """How far the stride has got, from 0 to 1, however many strides the clip has and wherever it starts.

        FR lands at 0. If it takes no step, RL lands at 0, or else FL or RR at 0.5. A clip without any step
        counts as one stride.
        """
        times = self._within(times)
        leg = next((leg for leg in _LANDING_PHASES if len(self.landings(leg))), None)
        if leg is None:
            return times / self.duration % 1
        landings = self.landings(leg)
        if self.label.cyclic:
            before, after = landings[-1] - self.duration, landings[0] + self.duration
        else:  # the strides at the ends are incomplete, so they go at the clip's usual pace
            period = self.stride_period
            offsets = period * np.arange(1, self.duration / period + 2)
            before, after = landings[0] - offsets[::-1], landings[-1] + offsets
        landings = np.hstack([before, landings, after])
        strides = np.interp(times, landings, np.arange(len(landings)))
        return (strides + _LANDING_PHASES[leg]) % 1

    def _within(self, times: np.ndarray) -> np.ndarray:
        return times % self.duration if self.label.cyclic else np.clip(times, 0, self.duration)


def shipped_library(robot: Robot) -> Path | None:
    """The file of the shipped motions, if the robot is one that ships."""
    if RobotFiles.of(robot):
        return None
    path = (
        SHIPPED_LIBRARY
        if robot.name == robots.DEFAULT
        else SHIPPED_LIBRARY.with_stem(f"{robot.name}_motions")
    )
    return path if path.exists() else None


def save_library(path: Path, clips: Sequence[Clip]) -> None:
    """`clips` are of one robot."""
    robot, labels = clips[0].robot, tuple(clip.label for clip in clips)
    if not all(clip.robot.is_same_model(robot) for clip in clips):
        raise UserError(f"{path}: a library holds the clips of one robot, and these are of several")
    header = _Header(format=FORMAT, robot=robot.name, robot_files=RobotFiles.of(robot), clips=labels)
    arrays = {f"{i}/{key}": getattr(clip, key) for i, clip in enumerate(clips) for key in _WIDTHS}
    buffer = io.BytesIO()
    np.savez_compressed(buffer, header=header.model_dump_json(), **arrays)
    write_atomically(path, buffer.getvalue())


def load_library(path: Path | str = SHIPPED_LIBRARY, robot: Robot | None = None) -> list[Clip]:
    """The clips in a library. With `robot`, a library that was made for another is refused."""
    header, arrays = _read_archive(Path(path))
    made_for = robots.restore(header.robot, header.robot_files, path)
    if robot and not robot.is_same_model(made_for):
        other = f"the {robot.name}" if robot.name != made_for.name else "this one, whose legs differ"
        raise UserError(
            f"{path}: its clips are for the robot {made_for.name}, not for {other}; "
            "`bcamp motions --model ROBOT --out FILE.npz` solves a library for that robot"
        )
    for label, columns in zip(header.clips, arrays, strict=True):
        frames = max(columns["qpos"].size // kinematics.QPOS_SIZE, 2)
        for key, values in columns.items():
            if values.shape != (frames, _WIDTHS[key]) or not np.isfinite(values).all():
                raise UserError(f"{path}: clip {label.name} has a malformed or non-finite {key}")
    labelled = zip(header.clips, arrays, strict=True)
    return [Clip(label, robot=robot or made_for, **columns) for label, columns in labelled]


def _read_archive(path: Path) -> tuple[_Header, list[dict[str, np.ndarray]]]:
    file = path.open("rb")
    try:
        with file, np.lib.npyio.NpzFile(file) as archive:
            if sum(entry.file_size for entry in zipfile.ZipFile(file).infolist()) > MAX_BYTES:
                raise UserError(f"{path}: unpacks to more than the limit of {MAX_BYTES // 2**20} MiB")
            fields = json.loads(str(archive["header"]))
            if fields["format"] > FORMAT:
                raise UserError(f"{path}: motion format {fields['format']} needs a newer bcamp; upgrade it")
            header = validate(_Header, fields, path)
            numbers = range(len(header.clips))
            return header, [{key: archive[f"{i}/{key}"].astype(float) for key in _WIDTHS} for i in numbers]
    except (zipfile.BadZipFile, zlib.error, EOFError, KeyError, OSError, RuntimeError, TypeError, ValueError):
        raise UserError(f"{path}: damaged, or not a motion library; `bcamp motions` builds one") from None
