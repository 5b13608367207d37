"""Changing a run's settings: by a preset, by a user's file, or by assignments on the command line."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from bcamp import behaviors, robots, schema
from bcamp.behaviors import Behavior
from bcamp.errors import UserError
from bcamp.robots import Robot, RobotFiles
from bcamp_training import released_settings
from bcamp_training.clips import read_library
from bcamp_training.describe import describe
from bcamp_training.needed_terms import with_needed_terms
from bcamp_training.settings import FORMAT, Settings

PRESETS = Path(__file__).parent / "presets"


def merge(base: dict[str, Any], changes: dict[str, Any]) -> dict[str, Any]:
    both = {key for key in changes if isinstance(changes[key], dict) and isinstance(base.get(key), dict)}
    return base | changes | {key: merge(base[key], changes[key]) for key in both}


def preset_names() -> list[str]:
    return ["default", *sorted(path.stem for path in PRESETS.glob("*.yaml"))]


def preset_file(name: str) -> Path | None:
    """Its changes to the default."""
    if name not in preset_names():
        raise UserError(schema.unknown("preset", name, preset_names()))
    return None if name == "default" else PRESETS / f"{name}.yaml"


def preset(name: str) -> Settings:
    return change(Settings(), preset_file(name))


def change(settings: Settings, file: Path | None = None, assignments: Sequence[str] = ()) -> Settings:
    """`settings` with a YAML file's values on top, and then those of `a.b=value` assignments."""
    if file:
        settings = apply(settings, schema.read_yaml(file), file, file.parent)
    changes: dict[str, Any] = {}
    for assignment in assignments:
        path, equals, text = assignment.partition("=")
        if not equals:
            raise UserError(f"--set {assignment}: expected NAME=VALUE, such as learner.epochs=4")
        value = schema.parse_yaml(text, f"--set {path}")
        for key in reversed(path.strip().split(".")):
            value = {key: value}
        changes = merge(changes, value)
    return apply(settings, changes, "--set") if changes else settings


def apply(settings: Settings, changes: dict[str, Any], source: object, folder: Path = Path()) -> Settings:
    """`changes` is nested like the settings. The files that it names are relative to `folder`."""
    schema.refuse_newer_format(Settings, changes, source)
    changes = changes | {"format": FORMAT}
    if isinstance(changes.get("library"), str):
        changes["library"] = (folder / Path(changes["library"]).expanduser()).resolve()
    task = changes.get("task")
    if not isinstance(task, dict):
        return schema.validate(Settings, merge(settings.model_dump(), changes), source)

    task = dict(task)
    if isinstance(task.get("model"), str) and "model_files" not in task:
        model = task.pop("model")
        is_shipped = model.strip().lower() in robots.shipped_names()
        settings = for_robot(
            settings, robots.load(model if is_shipped else folder / Path(model).expanduser())
        )
    values = settings.model_dump()
    values["task"]["behaviors"] = released_settings.apply(values["task"]["behaviors"], task, source)
    if isinstance(task.get("behaviors"), dict):
        files = {name: file for name, file in task["behaviors"].items() if isinstance(file, str)}
        task["behaviors"] = {name: keys for name, keys in task["behaviors"].items() if name not in files}
        library = changes["library"] if isinstance(changes.get("library"), Path) else settings.library
        for name, behavior in _described(files, folder, settings, library).items():
            values["task"]["behaviors"][name] = behavior.model_dump()
    changed = schema.validate(Settings, merge(values, changes | {"task": task}), source)
    return changed.model_copy(update={"task": with_needed_terms(changed.task)})


def _described(
    files: dict[str, str], folder: Path, settings: Settings, library: Path | None
) -> dict[str, Behavior]:
    """Each of `files` is a behavior file, or the name of a shipped one."""
    robot, known = settings.task.robot, settings.task.by_slot
    described = {}
    for name, file in files.items():
        path = file if file in behaviors.shipped_names() else folder / Path(file).expanduser()
        read = behaviors.read(path, robot)
        behavior = described[name] = describe(read, read_library(library, robot, [read.name]), known)
        known += [behavior, behavior.mirrored()] if behavior.mirror else [behavior]
    return described


def for_robot(settings: Settings, robot: Robot) -> Settings:
    """The same run on another robot, with the behaviors scaled to its size."""
    scale = robot.scale_from(settings.task.robot)

    def scaled(behavior: Behavior) -> Behavior:
        """No policy takes more torque than its motors have, and a need of more would never be met."""
        behavior = behavior.scaled(scale)
        torque = min(behavior.needs.torque, float(robot.torque_limit.max()))
        return behavior.model_copy(update={"needs": behavior.needs.model_copy(update={"torque": torque})})

    changes = {
        "model": robot.name,
        "model_files": RobotFiles.of(robot),
        "behaviors": {name: scaled(behavior) for name, behavior in settings.task.behaviors.items()},
    }
    return settings.model_copy(update={"task": settings.task.model_copy(update=changes)})
