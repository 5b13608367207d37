"""Reading a robot: a shipped one by its name, a user's by its folder, or a copy in another file."""

from functools import cache
from pathlib import Path

from pydantic import Field

from bcamp import schema
from bcamp.errors import UserError
from bcamp.robots.datasheet import Datasheet
from bcamp.robots.robot import JOINT_NAMES, Robot, all_legs
from bcamp.robots.scale import Scale
from bcamp.robots.urdf import Urdf

DEFAULT = "a1"
SHIPPED = Path(__file__).parent
DATASHEET = "robot.yaml"
MAX_URDF_BYTES = 2**20


class RobotFiles(schema.Record):
    """A user's robot as policy files and checkpoints carry it, so that they work without its folder."""

    urdf: str = Field(max_length=MAX_URDF_BYTES)
    datasheet: Datasheet

    @staticmethod
    def of(robot: Robot) -> "RobotFiles | None":
        """None for a robot that ships with bcamp, whose name is enough."""
        if robot.name in shipped_names() and robot == _shipped(robot.name):
            return None
        return RobotFiles(urdf=robot.urdf, datasheet=robot.datasheet)


@cache
def shipped_names() -> tuple[str, ...]:
    return tuple(sorted(path.parent.name for path in SHIPPED.glob(f"*/{DATASHEET}")))


def load(model: str | Path = DEFAULT) -> Robot:
    """`model` is the name of a shipped robot, or a folder. A robot in a folder is named after it."""
    name = str(model).strip().lower()
    if name in shipped_names():
        return _shipped(name)
    folder = Path(model).expanduser()
    if not folder.is_dir():
        choice = schema.unknown("model", str(model), list(shipped_names()))
        raise UserError(f"{choice} (or give a robot's folder)")
    return _read_folder(folder)


def restore(name: str, files: RobotFiles | None, source: object) -> Robot:
    """The robot that another file names, from the copy in that file if it has one."""
    if files:
        return _build(name, files, source, source)
    if name not in shipped_names():
        raise UserError(f"{source}: made for the robot {name!r}, which this bcamp does not have; upgrade it")
    return _shipped(name)


@cache
def _shipped(name: str) -> Robot:
    return _read_folder(SHIPPED / name)


def _read_folder(folder: Path) -> Robot:
    urdfs = [path for path in folder.glob("*.urdf") if not path.name.startswith(".")]
    if len(urdfs) != 1 or not (folder / DATASHEET).exists():
        raise UserError(
            f"{folder}: a robot's folder holds one .urdf file and {DATASHEET}; copy {SHIPPED / DEFAULT}"
        )
    (urdf,), datasheet = urdfs, folder / DATASHEET
    fields = schema.read_yaml(datasheet)
    if urdf.stat().st_size > MAX_URDF_BYTES:
        raise UserError(f"{urdf}: larger than the limit of {MAX_URDF_BYTES // 2**20} MiB")
    text = urdf.read_text(encoding="utf-8-sig", errors="replace")
    files = RobotFiles(urdf=text, datasheet=schema.validate(Datasheet, fields, datasheet))
    return _build(folder.resolve().name, files, urdf, datasheet, is_default=folder == SHIPPED / DEFAULT)


def _build(
    name: str, files: RobotFiles, urdf_source: object, datasheet_source: object, is_default: bool = False
) -> Robot:
    figures = Urdf(files.urdf, urdf_source).figures()
    scale = Scale()
    if not is_default:
        default = _shipped(DEFAULT)
        scale = Scale(figures["legs"].length / default.legs.length, figures["mass"] / default.mass)
    robot = Robot(name, files.urdf, files.datasheet, scale=scale, **figures)
    _check_poses(robot, datasheet_source)
    return robot


def _check_poses(robot: Robot, source: object) -> None:
    for pose, angles in robot.datasheet.poses:
        joints = all_legs(angles)
        lowest = robot.lower_stop if pose == "rest" else robot.joint_lower  # only that one is never commanded
        outside = (joints < lowest) | (joints > robot.joint_upper)
        if outside.any():
            joint = JOINT_NAMES[outside.argmax()]
            raise UserError(f"{source}: the pose {pose} puts {joint} outside its range")
