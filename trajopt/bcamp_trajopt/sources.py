"""What the sources on the command line hold: finished clips, clips to import and motions to solve."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from bcamp import behaviors, robots
from bcamp.errors import UserError
from bcamp.motion import SHIPPED_LIBRARY, Clip, load_library, shipped_library
from bcamp.robots import Robot
from bcamp_trajopt import amp
from bcamp_trajopt.motions import Motion, motions_of, shipped_motions

SHIPPED = "shipped"
LIBRARY, AMP_CLIP, BEHAVIOR_FILE = (".npz",), (".json", ".txt"), (".yaml", ".yml")


@dataclass
class Contents:
    robot: Robot
    stored: list[Clip] = field(default_factory=list)
    imported: list[amp.Import] = field(default_factory=list)
    to_solve: list[Motion] = field(default_factory=list)

    @property
    def labels(self) -> list[tuple[str, str]]:
        """The name and the behavior of every clip to be."""
        clips = [*self.stored, *(each.clip for each in self.imported)]
        finished = [(clip.label.name, clip.label.behavior) for clip in clips]
        return finished + [(motion.name, motion.behavior) for motion in self.to_solve]

    def only(self, is_wanted: Callable[[str, str], bool]) -> "Contents":
        """`is_wanted` gets a name and a behavior."""
        return Contents(
            self.robot,
            [clip for clip in self.stored if is_wanted(clip.label.name, clip.label.behavior)],
            [each for each in self.imported if is_wanted(each.clip.label.name, each.clip.label.behavior)],
            [motion for motion in self.to_solve if is_wanted(motion.name, motion.behavior)],
        )


def path_of(source: str) -> Path:
    return SHIPPED_LIBRARY if source == SHIPPED else Path(source).expanduser()


def read(
    sources: Sequence[str], robot: Robot | None, amp_behavior: str, amp_legs: tuple[str, ...] | None
) -> Contents:
    """Without `robot`, it is that of the first library file, or else the default one."""
    paths = [path_of(source) for source in sources if source != SHIPPED]
    for path in paths:
        if path.suffix.lower() not in LIBRARY + AMP_CLIP + BEHAVIOR_FILE:
            raise UserError(f"{path}: a source ends in .yaml, .npz, .json or .txt, or is the word `shipped`")
    contents = Contents(robot or _robot_of_libraries(paths))
    robot = contents.robot
    if not sources:
        contents.to_solve += shipped_motions(robot)

    files = {path: behaviors.read(path, robot) for path in paths if path.suffix.lower() in BEHAVIOR_FILE}
    for path in paths:
        if path.suffix.lower() in LIBRARY:
            contents.stored += load_library(path, robot)
        elif path.suffix.lower() in AMP_CLIP:
            is_move = _is_move(amp_behavior, list(files.values()), robot)
            contents.imported.append(amp.read_clip(path, robot, amp_behavior, is_move=is_move, legs=amp_legs))
        elif files[path].motions or files[path].name == amp_behavior:
            contents.to_solve += motions_of(files[path], robot)
        else:
            raise UserError(f"{path}: has no `motions` to solve")
    return _after_shipped(contents) if SHIPPED in sources else contents


def _after_shipped(own: Contents) -> Contents:
    """The shipped clips and then `own`. A shipped clip gives way to one of the same name and behavior."""
    robot, labels = own.robot, set(own.labels)
    library = shipped_library(robot)
    everything = (
        Contents(robot, stored=load_library(library, robot))
        if library
        else Contents(robot, to_solve=shipped_motions(robot))
    )
    shipped = everything.only(lambda *label: label not in labels)
    return Contents(robot, shipped.stored + own.stored, own.imported, shipped.to_solve + own.to_solve)


def _robot_of_libraries(paths: list[Path]) -> Robot:
    clips = (clip for path in paths if path.suffix.lower() in LIBRARY for clip in load_library(path))
    return next((clip.robot for clip in clips), robots.load())


def _is_move(name: str, files: list[behaviors.BehaviorFile], robot: Robot) -> bool:
    if name in behaviors.shipped_names():
        files = [*files, behaviors.read(name, robot)]
    return any(file.keys.kind == "move" for file in files if file.name == name)
