"""A bag's robot topics as columns, with a count of everything else and an account of any damage."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from tqdm import tqdm

from bcamp import robot, schema
from bcamp.bags import cdr, definitions, storage
from bcamp.bags.cdr import Columns
from bcamp.errors import UserError

SUFFIXES = (".mcap", ".db3", ".mcap.zstd", ".db3.zstd")
MAX_METADATA = 8 * 2**20
ABSURD = 1e9  # no figure of a robot is this large, and squares of smaller ones cannot overflow


def _paths(words: str) -> dict[str, tuple[int, ...]]:
    """From "name:3 other" to the shape of each field."""
    pairs = (word.partition(":") for word in words.split())
    return {name: (int(length),) if length else () for name, _, length in pairs}


_STAMP = "header.stamp.sec header.stamp.nanosec"
_ODOMETRY = {"pose.pose.position": "z", "pose.pose.orientation": "wxyz"}
_ODOMETRY |= {"twist.twist.linear": "xyz", "twist.twist.angular": "xyz"}

# type: (its topic, the fields that are read). bcamp's own types are known under any name.
TOPICS = {
    "bcamp_msgs/RobotState": (
        "robot_state",
        f"""{_STAMP} seq mode quat_wxyz:4 gyro:3 accel:3 joint_pos:12 joint_vel:12 torque:12 temperature:12
        foot_force:4 tick""",
    ),
    "bcamp_msgs/JointTargets": (
        "joint_targets",
        f"{_STAMP} seq names:12 positions:12 kp:12 kd:12 behavior command:4",
    ),
    "bcamp_msgs/GroundTruth": (
        "ground_truth",
        f"""{_STAMP} time position:3 quat_wxyz:4 velocity:3 gyro:3 joint_pos:12 torque:12 foot_contact:4
        trunk_contact work""",
    ),
    "bcamp_msgs/Status": ("status", f"{_STAMP} mode behavior behavior_name fault"),
    "bcamp_msgs/PolicyInfo": ("policy_info", "name sha256 control_dt behaviors.name:0 behaviors.id:0"),
    "geometry_msgs/Twist": ("cmd_vel", "linear.x linear.y angular.z"),
    "geometry_msgs/TwistStamped": ("cmd_vel", "twist.linear.x twist.linear.y twist.angular.z"),
    "nav_msgs/Odometry": (
        "odom",
        " ".join([_STAMP, *(f"{path}.{axis}" for path, axes in _ODOMETRY.items() for axis in axes)]),
    ),
}
_TEXT = {"mode", "names", "behavior_name", "fault", "name", "sha256", "behaviors.name"}


@dataclass(frozen=True)
class Bag:
    path: Path
    counts: dict[str, int]  # of every topic
    # By namespace, then topic. Each also has `stamp`, in seconds, and is sorted by it.
    robots: dict[str, dict[str, Columns]]
    problems: list[str]
    notes: list[str]


def read_bag(path: Path) -> Bag:
    """`path` is a bag's folder, its metadata.yaml or one of its files. Refuses a bag with no robot in it."""
    found = storage.Findings()
    path = path.parent if path.name == "metadata.yaml" else path
    files, counted = _contents(path, found) if path.is_dir() else ([path], None)
    counts: Counter[str] = Counter()
    collector = _Collector(found)
    size = sum(file.stat().st_size for file in files)
    with tqdm(
        desc=path.name, total=size, unit="B", unit_scale=True, delay=1, leave=False, disable=None
    ) as bar:
        for file in files:
            for batch in storage.batches(file, found, bar.update):
                counts[batch.topic.name] += len(batch.starts)
                collector.add(batch)
    robots = collector.finish()
    if counted is not None and counted != counts.total():
        found.problems.append(f"metadata.yaml counts {counted} messages, but {counts.total()} were read")
    if not robots:
        damage = "; ".join(found.problems[:3] or found.notes[:1])
        raise UserError(
            f"{path}: {counts.total()} messages on {len(counts)} topics, but no robot topics"
            + (f" ({damage})" if damage else "; record robot_state, joint_targets, status and policy_info")
        )
    return Bag(path, dict(counts), robots, found.problems, found.notes)


def _contents(folder: Path, found: storage.Findings) -> tuple[list[Path], int | None]:
    """The data files in the order of their numbers, and how many messages the metadata counts."""
    names = {file.name for file in folder.iterdir() if file.name.endswith(SUFFIXES) and file.name[0] != "."}
    names -= {f"{name}.zstd" for name in names}  # unpacked by the user, or killed while being packed
    files = [folder / name for name in sorted(names, key=lambda name: (len(name), name))]
    metadata = folder / "metadata.yaml"
    if not metadata.exists():
        if not files:
            cure = (
                f"name the bags in it, as in {folder}/*" if any(folder.glob("*/*.mcap")) else "it is no bag"
            )
            raise UserError(f"{folder}: no .mcap or .db3 file here; {cure}")
        return files, None
    try:
        with metadata.open("rb") as file:
            information: Any = schema.parse_yaml(file.read(MAX_METADATA), metadata)
        information = information["rosbag2_bagfile_information"]
        counted = int(information["message_count"])
        listed = [Path(name).name for name in information["relative_file_paths"]]
    except (UserError, KeyError, TypeError, ValueError, OverflowError):
        found.notes.append(
            "metadata.yaml is unreadable, so the number of messages was not checked against it"
        )
        return files, None
    present = {name.removesuffix(".zstd") for name in names}
    found.problems += [f"{name} is missing" for name in listed if name.removesuffix(".zstd") not in present]
    if isinstance(custom := information.get("custom_data"), dict) and custom.get("stopped_early"):
        found.notes.append(f"recording stopped before the run did: {custom['stopped_early']}")
    return files, counted


class _Collector:
    def __init__(self, found: storage.Findings) -> None:
        self._found = found
        self._parts: dict[tuple[str, str], list[Columns]] = defaultdict(list)
        self._unsound: Counter[str] = Counter()
        self._foreign: dict[storage.Topic, str] = {}

    def add(self, batch: storage.Batch) -> None:
        topic, kind = batch.topic, definitions.short(batch.topic.kind)
        namespace, _, name = topic.name.rpartition("/")
        role, words = TOPICS.get(kind, ("", ""))
        if not role or (name != role and not kind.startswith("bcamp_msgs/")) or topic in self._foreign:
            return
        shapes = _paths(words)
        batch = storage.expand_messages(batch)
        try:
            types = definitions.parse(kind, topic.definition or definitions.compose(kind))
            columns, sound = cdr.decode(types, kind, shapes, batch.data, batch.starts, batch.ends)
            _check_fields(columns, shapes)
        except ValueError as error:
            self._foreign[topic] = f"{topic.name} has a definition that this bcamp cannot read: {error}"
            return
        columns = {
            path.removeprefix("twist." * (role == "cmd_vel")): column for path, column in columns.items()
        }
        stamp = batch.times_ns / 1e9
        if "header.stamp.sec" in columns:
            given = columns.pop("header.stamp.sec") + columns.pop("header.stamp.nanosec") / 1e9
            stamp = np.where(given > 0, given, stamp)
        for path, column in columns.items():
            if column.dtype.kind == "f":
                with np.errstate(all="ignore"):
                    sound &= (np.abs(column) < ABSURD).reshape(len(sound), -1).all(1)
                    if column.ndim > 1:  # half the memory; clocks and sums keep their digits
                        columns[path] = column.astype(np.float32, copy=False)
        if "names" in columns:
            sound &= _match_joints(columns)
        columns["stamp"] = stamp
        if not sound.all():
            self._unsound[topic.name] += int((~sound).sum())
            columns = {path: column[sound] for path, column in columns.items()}
        if sound.any():
            self._parts[namespace, role].append(columns)

    def finish(self) -> dict[str, dict[str, Columns]]:
        self._found.problems += self._foreign.values()
        for name, count in self._unsound.items():
            self._found.problems.append(f"{count} messages on {name} are malformed or not finite; left out")
        robots: dict[str, dict[str, Columns]] = defaultdict(dict)
        for (namespace, role), parts in self._parts.items():
            parts = parts[-1:] if role == "policy_info" and _ragged(parts) else parts
            order = np.argsort(np.concatenate([part["stamp"] for part in parts]), kind="stable")
            robots[namespace][role] = {
                path: np.concatenate([part.pop(path) for part in parts])[order] for path in list(parts[0])
            }
        # Any robot has odom and cmd_vel, and policy_info alone tells of no run.
        return {name: topics for name, topics in robots.items() if topics.keys() - _SAY_LITTLE}


_SAY_LITTLE = {"odom", "cmd_vel", "policy_info"}


def _ragged(parts: list[Columns]) -> bool:
    return len({part["behaviors.id"].shape[1] for part in parts}) > 1


def _check_fields(columns: Columns, shapes: dict[str, tuple[int, ...]]) -> None:
    for path, shape in shapes.items():
        column = columns.get(path)
        if column is None or (column.dtype.kind == "S") != (path in _TEXT) or column.ndim != 1 + len(shape):
            raise ValueError(f"it lacks {path}")
        if shape not in (column.shape[1:], (0,)):
            raise ValueError(f"its {path} does not have {shape[0]} items")


def _match_joints(columns: Columns) -> np.ndarray:
    """Puts targets and gains into the motors' order. Returns which messages name the A1's joints."""
    names, motors = columns.pop("names"), np.array(robot.JOINT_NAMES, "S")
    if (names == motors).all():
        return np.ones(len(names), bool)
    order = np.argsort(names, 1)[:, np.argsort(np.argsort(motors))]
    for path in ("positions", "kp", "kd"):
        columns[path] = np.take_along_axis(columns[path], order, 1)
    return (np.take_along_axis(names, order, 1) == motors).all(1)
