"""The keys in which a behavior file describes its motions. Units are m, rad and s."""

from typing import Annotated, Any

from pydantic import BeforeValidator, Field, model_validator

from bcamp.behaviors.stride import Leg
from bcamp.robots import LEGS, Scale
from bcamp.schema import Record, unknown

MAX_MOTIONS = 200  # in one file
STAND_HEIGHT = 0.30  # m, of the default robot's trunk where no pose gives a height
FEET = {"all": LEGS, "front": ("FR", "FL"), "rear": ("RR", "RL"), "none": ()}


def _feet(value: Any) -> Any:
    """One word or a list of words, each a leg or a group of legs, as a list of legs."""
    words = value.replace(",", " ").split() if isinstance(value, str) else value
    if not isinstance(words, list | tuple):
        return value
    known = {leg.lower(): (leg,) for leg in LEGS} | FEET
    for word in words:
        if str(word).lower() not in known:
            raise ValueError(unknown("foot", str(word), [*LEGS, *FEET]))
    return [leg for word in words for leg in known[word.lower()]]


Height = Annotated[float, Field(ge=0.05, le=2)]
Distance = Annotated[float, Field(ge=-10, le=10)]
Turn = Annotated[float, Field(ge=-7, le=7)]
Speed = Annotated[float, Field(ge=-10, le=10)]
Velocity = tuple[Speed, Speed, Speed]  # forward, leftward, yaw rate
Angles = tuple[float, float, float]  # hip, thigh, calf
Share = Annotated[float, Field(ge=0, le=1)]


def _scaled(record: Record, **factors: float) -> dict[str, Any]:
    """The named fields times their factors, but for those that are not given."""
    values = {key: getattr(record, key) for key in factors}
    return {key: value * factors[key] for key, value in values.items() if value is not None}


class Phase(Record):
    duration: float = Field(gt=0, le=100)
    contact: Annotated[tuple[str, ...], BeforeValidator(_feet)]
    apex: Height | None = None  # of the trunk, halfway through the phase

    def scaled(self, scale: Scale) -> "Phase":
        return self.model_copy(update=_scaled(self, duration=scale.time, apex=scale.length))


class GaitKeys(Record):
    """What is left out is taken from the behavior's `stride`."""

    frequency: float | None = Field(default=None, ge=0.1, le=10)  # strides a second
    duty: float | None = Field(default=None, gt=0, lt=1)  # the share of a stride that a foot is on the ground
    touchdown: dict[Leg, Share] | None = Field(default=None, min_length=1)

    def scaled(self, scale: Scale) -> "GaitKeys":
        return self.model_copy(update=_scaled(self, frequency=1 / scale.time))


class Pose(Record):
    time: float = Field(default=0, ge=0)
    x: Distance | None = None  # forward of where the trunk starts
    y: Distance | None = None  # to the left of it
    height: Height | None = None
    yaw: Turn | None = None
    roll: Turn | None = None  # right side down is positive
    pitch: Turn | None = None  # nose down is positive
    front: Angles | None = None  # the left leg's; the right leg mirrors it
    rear: Angles | None = None
    FR: Angles | None = None
    FL: Angles | None = None
    RR: Angles | None = None
    RL: Angles | None = None
    loose: bool = False  # a suggestion, where any other pose has to be met

    @property
    def joint_pos(self) -> list[float | None]:
        """Twelve angles, with None where the pose says nothing. A leg's own go before those of its pair."""
        angles: list[float | None] = []
        for leg in LEGS:
            pair = self.front if leg in FEET["front"] else self.rear
            if pair and leg.endswith("R"):
                hip, thigh, calf = pair
                pair = -hip, thigh, calf
            angles += getattr(self, leg) or pair or (None, None, None)
        return angles

    def scaled(self, scale: Scale) -> "Pose":
        lengths = dict.fromkeys(("x", "y", "height"), scale.length)
        return self.model_copy(update=_scaled(self, time=scale.time, **lengths))


class Variants(Record):
    """Makes one motion of each apex at each height and each velocity."""

    apex: tuple[Height, ...] = ()
    height: tuple[Height, ...] = ()
    forward: tuple[Speed, ...] = ()  # short for velocities that go straight ahead
    velocity: tuple[Velocity, ...] = ()

    @property
    def velocities(self) -> list[Velocity]:
        return [*((forward, 0.0, 0.0) for forward in self.forward), *self.velocity]

    @property
    def count(self) -> int:
        return (len(self.apex) or 1) * (len(self.height) or 1) * (len(self.velocities) or 1)


class MotionKeys(Record):
    """One entry under `motions`. Footfalls come from `phases`, `gait`, `apex` or the behavior's stride."""

    name: str = Field(min_length=1, max_length=64, coerce_numbers_to_str=True)
    each: Variants = Variants()
    weight: float = Field(default=1, gt=0)
    cyclic: bool = False
    velocity: Velocity = (0, 0, 0)
    height: Height | None = None  # the command that the clip is labelled with
    phases: tuple[Phase, ...] = ()
    gait: GaitKeys | None = None
    apex: Height | None = None  # of a jump on the clock of the behavior's `move`
    poses: tuple[Pose, ...] = ()
    lift: float | None = Field(default=None, ge=0, le=0.3)  # of a foot in mid-step; 0 leaves it to the poses
    friction: float = Field(default=0.6, ge=0.05, le=2)
    power: float | None = Field(default=None, ge=1, le=1e6)  # W, on the sum of |torque x joint speed|
    # The share of each motor's torque-speed line that it may use. It then also keeps to what a policy can
    # ask.
    strength: float | None = Field(default=None, gt=0, le=1)
    dt: float | None = Field(default=None, ge=0.005, le=0.05)

    @model_validator(mode="after")
    def _consistent(self) -> "MotionKeys":
        each = self.each
        if bool(self.phases) + bool(self.gait) + bool(self.apex or each.apex) > 1:
            raise ValueError("give only one of `phases`, `gait` and `apex`")
        twice = {
            "apex": self.apex and each.apex,
            "height": self.height and each.height,
            "velocity": any(self.velocity) and each.velocities,
        }
        for key, is_twice in twice.items():
            if is_twice:
                raise ValueError(f"`{key}` is given both for the motion and under `each`")
        times = [pose.time for pose in self.poses]
        if len(set(times)) < len(times):
            time = max(times, key=times.count)
            raise ValueError(f"two poses are at {time:g} s; give each its own `time`, or merge them")
        return self

    def scaled(self, scale: Scale) -> "MotionKeys":
        """The same motion for a robot of another size. `each` has to be spelt out before."""
        forward, leftward, yaw_rate = self.velocity
        lengths = dict.fromkeys(("height", "apex", "lift"), scale.length)
        changes = _scaled(self, dt=scale.time, power=scale.power, **lengths) | {
            "velocity": (forward * scale.speed, leftward * scale.speed, yaw_rate / scale.time),
            "phases": tuple(phase.scaled(scale) for phase in self.phases),
            "poses": tuple(pose.scaled(scale) for pose in self.poses),
            "gait": self.gait and self.gait.scaled(scale),
        }
        return self.model_copy(update=changes)


class MotionList(Record):
    motions: tuple[MotionKeys, ...] = Field(max_length=MAX_MOTIONS)
