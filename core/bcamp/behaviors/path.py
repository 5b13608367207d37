"""The course that the trunk takes through a tracked move or hold. It is read off the behavior's clips."""

from bcamp.robots import Scale
from bcamp.schema import Record

OTHER_SIDE_ORDER = (1, 0, 3, 2)  # of values for FR, FL, RR and RL, when left and right are swapped


class Waypoint(Record):
    """Where the clips have the robot at one control step. A hold that cycles has several at `HELD`."""

    progress: float
    down: tuple[float, float, float]  # the unit down vector in the trunk frame
    height: float  # m, of the trunk above the ground
    foot_heights: tuple[float, float, float, float]  # m, of each sole; 0 for a foot on the ground
    # From where the behavior began, and in the direction that the robot then faced.
    forward: float  # m
    leftward: float  # m
    turned: float  # rad about the vertical, positive to the left; it goes on past a full turn

    @property
    def airborne(self) -> bool:
        return min(self.foot_heights) > 0

    def scaled(self, scale: Scale) -> "Waypoint":
        lengths = {key: getattr(self, key) * scale.length for key in ("height", "forward", "leftward")}
        feet = tuple(height * scale.length for height in self.foot_heights)
        return self.model_copy(update=lengths | {"foot_heights": feet})

    def mirrored(self) -> "Waypoint":
        ahead, aside, upward = self.down
        changes = {
            "down": (ahead, 0 - aside, upward),
            "foot_heights": tuple(self.foot_heights[leg] for leg in OTHER_SIDE_ORDER),
            "leftward": 0 - self.leftward,
            "turned": 0 - self.turned,
        }
        return self.model_copy(update=changes)
