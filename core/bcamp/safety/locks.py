"""Which skills a real robot performs only once its owner has named them, and the power that those get."""

from collections.abc import Iterable, Sequence

from bcamp.behaviors import Behavior, envelope
from bcamp.behaviors.behavior import HEIGHT
from bcamp.errors import UserError
from bcamp.robots import Robot
from bcamp.schema import unknown

LONGEST_NAME = 64  # characters of an unknown name that an error repeats


def hazard(robot: Robot, behavior: Behavior) -> str:
    """Why the behavior is locked on a real robot; empty if it is not."""
    if behavior.kind not in ("move", "hold"):  # a gait is slowed to what the guard allows
        return ""
    if envelope.turns_over(behavior):
        return "it turns the robot over"
    least_w, guard_w = (
        behavior.needs.power_at(0.0, behavior.command_min[HEIGHT]),
        robot.datasheet.power.guard_w,
    )
    return f"its {least_w:.0f} W pass the maker's guard of {guard_w:.0f} W" if least_w > guard_w else ""


def refusal(robot: Robot, behavior: Behavior) -> str:
    """What an order for a locked behavior is answered with."""
    name = behavior.mirror_of or behavior.name
    return f"{behavior.name} is locked, as {hazard(robot, behavior)}; to allow it, launch with unlock:={name}"


def parse_names(text: str) -> tuple[str, ...]:
    """Of the launch argument `unlock`. Commas or spaces part them, and a list may be in brackets."""
    return tuple(name.strip("'\"").lower() for name in text.strip().strip("[]").replace(",", " ").split())


def unlocked_ids(names: Iterable[str], behaviors: Sequence[Behavior]) -> frozenset[int]:
    """A mirror image and its original go together, whichever is named."""
    originals = {each.name.lower(): each.mirror_of or each.name for each in behaviors}
    unlocked = set()
    for name in names:
        if name not in originals:
            raise UserError(f"unlock: {unknown('behavior', name[:LONGEST_NAME], list(originals))}")
        unlocked.add(originals[name])
    return frozenset(each.id for each in behaviors if (each.mirror_of or each.name) in unlocked)


class Locks:
    """Of one policy on one robot. Nothing is locked in simulation."""

    def __init__(
        self,
        robot: Robot,
        behaviors: Sequence[Behavior] = (),
        unlock: Iterable[str] = (),
        simulated: bool = False,
    ) -> None:
        named = unlocked_ids(unlock, behaviors)
        hazardous = {behavior.id for behavior in behaviors if hazard(robot, behavior)}
        self.unlocked = frozenset(hazardous if simulated else hazardous & named)
        self.locked = tuple(sorted(hazardous - self.unlocked))
