"""Everything that can be set for a run, with its default."""

from functools import cache
from pathlib import Path
from typing import Annotated, Literal

from pydantic import AfterValidator, Field, model_validator

from bcamp import behaviors, robots, schema
from bcamp.behaviors import Behavior
from bcamp.motion import USUAL_KD, USUAL_KP
from bcamp.robots import Robot, RobotFiles
from bcamp.schema import Record
from bcamp_training.learning.settings import LearnerSettings, Positive, Share, Weight
from bcamp_training.term_defaults import EASED, OBSTACLE_INPUTS, PENALTIES, REWARDS, TERMINATIONS
from bcamp_training.trainable import check_trainable

FORMAT = 2
CONTROL_DT = 0.03  # s from one step of the policy to the next
MIX = {"walk": 0.42, "jump": 0.23, "biped": 0.35}  # how often the operator orders each behavior
NARROWEST_TREAD = 0.15  # m; with less, a leg is near more steps than the fast engine follows
UNLISTED_SHARE = 0.5  # of a behavior that `task.mix` does not name
FOCUS_SHARE = 0.7  # of the orders, for the behaviors of `task.focus` together


def _ordered(pair: tuple[float, float]) -> tuple[float, float]:
    if pair[0] > pair[1]:
        raise ValueError("a range is [low, high]")
    return pair


def _fits_a_foot(treads: tuple[float, float]) -> tuple[float, float]:
    if treads[0] < NARROWEST_TREAD:
        raise ValueError(f"a tread is at least {NARROWEST_TREAD} m")
    return treads


Range = Annotated[tuple[Weight, Weight], AfterValidator(_ordered)]
PositiveRange = Annotated[tuple[Positive, Positive], AfterValidator(_ordered)]
PayloadRange = Annotated[tuple[Annotated[float, Field(ge=-3)], float], AfterValidator(_ordered)]
DelayRange = Annotated[tuple[Weight, Annotated[float, Field(le=CONTROL_DT)]], AfterValidator(_ordered)]


class Variation(Record):
    """Domain randomisation. A single number is the largest deviation either way.

    The motors' ranges are given for the default robot. Another's lie in the same proportion to its own
    figures.
    """

    friction: PositiveRange = (0.35, 1.3)
    payload: PayloadRange = (-0.7, 3.2)  # kg
    com_offset: Weight = 0.025  # m
    gain: PositiveRange = (0.85, 1.15)
    strength: PositiveRange = (0.8, 1.05)
    no_load_speed: PositiveRange = (17.5, 25.0)  # rad/s; low with a sagging battery
    back_emf: PositiveRange = (1.6, 3.4)  # N m s; at 1.6 torque falls linearly from a standstill
    delay: DelayRange = (0.0, 0.02)  # s
    armature: PositiveRange = (0.001, 0.016)  # kg m^2
    damping: Range = (0.0, 0.1)  # N m s
    joint_friction: Range = (0.0, 0.35)  # N m
    contact_time: PositiveRange = (0.01, 0.022)  # s
    joint_offset: Weight = 0.025  # rad
    attitude_bias: Weight = 0.03  # rad
    attitude_drift: Weight = 0.15  # rad/s while airborne, when the accelerometer cannot see gravity
    gyro_bias: Weight = 0.03  # rad/s
    sensor_noise: Weight = 1.0  # a factor on the noise in task/sensors.py
    kick: Weight = 1.8  # m/s, in the first gait
    nudge: Weight = 0.25  # m/s, in every other behavior
    rough_share: Share = 0.04  # of the robots; they only walk
    slope: Weight = 0.3  # rad
    bumps: Weight = 0.07  # m, from trough to crest
    ledge: Weight = 0.28  # m by which the ground may rise under a high jump


class ObstacleSizes(Record):
    """The height of each kind of obstacle, in m for the default robot. All but a wall grow with success."""

    kerb: PositiveRange = (0.04, 0.45)
    ledge: PositiveRange = (0.1, 0.55)  # down
    stairs_up: PositiveRange = (0.04, 0.27)  # of each step
    stairs_down: PositiveRange = (0.05, 0.33)
    blocks: PositiveRange = (0.04, 0.22)  # of the highest
    wall: PositiveRange = (0.55, 1.2)  # too high to climb


OBSTACLE_KINDS = tuple(ObstacleSizes.model_fields)
OBSTACLE_MIX = {
    "kerb": 0.18, "ledge": 0.04, "stairs_up": 0.5, "stairs_down": 0.14, "blocks": 0.1, "wall": 0.04,
}  # fmt: skip


class ObstacleSettings(Record):
    """Ground with edges; see task/obstacles.py. Lengths and speeds are for the default robot."""

    share: Share = 0.45  # of the robots; they only walk
    mix: dict[str, Weight] = OBSTACLE_MIX
    sizes: ObstacleSizes = ObstacleSizes()
    tread: Annotated[PositiveRange, AfterValidator(_fits_a_foot)] = (0.24, 0.36)  # m
    heading: float = Field(default=0.6, ge=0, le=1.2)  # rad off square, at most
    speed: PositiveRange = (0.25, 1.3)  # m/s
    episode_s: Positive = 10.0
    eased: dict[str, Share] = EASED

    @model_validator(mode="after")
    def _has_kinds(self) -> "ObstacleSettings":
        for name in self.mix.keys() - OBSTACLE_KINDS:
            raise ValueError(schema.unknown("obstacle in mix", name, list(OBSTACLE_KINDS)))
        if not any(self.mix.values()):
            raise ValueError("mix leaves no obstacle")
        return self


class Observations(Record):
    """The networks' inputs, by name: from policy/observations.py, and task/critic_observations.py."""

    frame: tuple[str, ...] = Field(
        default=("gravity", "gyro", "joint_pos", "joint_vel", "joint_error"), min_length=1
    )
    actor: tuple[str, ...] = Field(
        default=(
            "u_cmd", "velocity", "height", "pitch", "stepping", "stride_clock", "move_clock", "risen", "way",
            "ramping",
        ),
        min_length=1,
    )  # fmt: skip
    critic: tuple[str, ...] = Field(
        default=(
            "features", "true_joint_error", "target_change", "foot_contact", "foot_height", "ground_normal",
            "mean_velocity_error", "apex_error", "on_ledge", "bump_height", "order_waiting", "traits",
            *OBSTACLE_INPUTS, "power_excess",
        ),
        min_length=1,
    )  # fmt: skip


def _built_in_behaviors() -> dict[str, Behavior]:
    return {
        name: behaviors.read(name, robots.load()).behavior() for name in ("walk", "jump", "biped", "recover")
    }


@cache
def _restore_robot(model: str, files: RobotFiles | None) -> Robot:
    return robots.restore(model, files, "task.model")


class TaskSettings(Record):
    model: str = robots.DEFAULT  # the robot's name
    model_files: RobotFiles | None = None  # its description, if it does not ship with bcamp
    kp: float = Field(default=USUAL_KP, gt=0, le=200)
    kd: float = Field(default=USUAL_KD, ge=0, le=1.5)  # more is unstable at the 5 ms physics step
    action_scale: Positive = 0.5  # rad
    history: int = Field(default=3, ge=2, le=32)  # frames of sensors
    sequencer: bool = True  # off: the actor gets the bare command and U_cmd
    u_cmd: bool = True  # off: the networks are not told the behavior, as in plain AMP
    labelled_prior: bool = True  # off: any clip's style will do, whatever the behavior
    drift_from: Literal["legs", "estimate"] = "legs"  # how a hold measures its drift; see policy/station.py
    keeps_heading: bool = True  # a hold that drifts by its legs also turns back to its heading
    recovery_margin: Weight = 0.1  # rad that the targets keep from the joints' stops while the robot gets up
    # By name. A settings file may give a behavior file in place of the keys. A behavior's place here is its
    # slot.
    behaviors: dict[str, Behavior] = Field(default_factory=_built_in_behaviors, max_length=32)
    mix: dict[str, Weight] = MIX
    # If it names any behaviors, they get most of the orders, and the others keep acting as they did at first.
    focus: tuple[str, ...] = ()
    shoves: dict[str, Weight] = Field(default_factory=dict)  # m/s by behavior, in a later gait or a held pose
    run_share: Share = 0.45  # of the orders to a gait; they range up to its top speed
    recover_share: Share = 0.04  # of the robots; they always start fallen, and have to get up
    clip_starts: Share = 0.5  # of the other episodes
    fallen_starts: Share = 0.0
    episode_s: Positive = 20.0
    command_s: PositiveRange = (1.0, 5.0)
    variation: Variation = Variation()
    obstacles: ObstacleSettings = ObstacleSettings()
    observations: Observations = Observations()
    rewards: dict[str, Weight] = REWARDS
    penalties: dict[str, Weight] = PENALTIES
    terminations: tuple[str, ...] = TERMINATIONS
    # Changes to the keyword arguments of the last three, by term.
    parameters: dict[str, dict[str, float]] = Field(default_factory=dict)

    @property
    def robot(self) -> Robot:
        return _restore_robot(self.model, self.model_files)

    @property
    def by_slot(self) -> list[Behavior]:
        """The behaviors, and after them the mirror images of the lopsided ones."""
        described = list(self.behaviors.values())
        return described + [behavior.mirrored() for behavior in described if behavior.mirror]

    @property
    def groups(self) -> tuple[str, ...]:
        """Each has its own exploration noise, scale of advantages and curves: a slot, or the obstacles."""
        names = [behavior.name for behavior in self.by_slot]
        return (*names, f"{names[0]}+obstacles") if self.obstacles.share else tuple(names)

    def shares(self) -> list[float]:
        """How often the operator orders each behavior, by slot."""
        shares = {
            name: 0.0 if behavior.kind == "recover" else self.mix.get(name, UNLISTED_SHARE)
            for name, behavior in self.behaviors.items()
        }
        others = sum(share for name, share in shares.items() if name not in self.focus) or 1
        shares |= {name: others * FOCUS_SHARE / (1 - FOCUS_SHARE) / len(self.focus) for name in self.focus}
        return [
            shares[behavior.mirror_of or behavior.name] / (2 if behavior.mirror or behavior.mirror_of else 1)
            for behavior in self.by_slot
        ]

    def trained_behaviors(self) -> tuple[Behavior, ...]:
        return tuple(
            behavior
            for behavior, share in zip(self.by_slot, self.shares(), strict=True)
            if share or (behavior.kind == "recover" and self.recover_share)
        )

    @model_validator(mode="after")
    def _consistent(self) -> "TaskSettings":
        check_trainable(self.behaviors, self.by_slot)
        ordered = [name for name, behavior in self.behaviors.items() if behavior.kind != "recover"]
        for setting in ("mix", "focus", "shoves"):
            for name in set(getattr(self, setting)).difference(ordered):
                raise ValueError(schema.unknown(f"behavior in {setting}", name, ordered))
        if not self.sequencer and any(behavior.tracked for behavior in self.trained_behaviors()):
            raise ValueError("a tracked behavior needs the sequencer")
        if not any(self.shares()):
            raise ValueError("mix leaves no behavior to train")
        if (
            self.obstacles.share
            and self.obstacles.share + self.variation.rough_share + self.recover_share > 1
        ):
            raise ValueError("obstacles.share, variation.rough_share and recover_share add up to more than 1")
        weighted = [*REWARDS, *PENALTIES, *self.rewards, *self.penalties]
        for name in self.obstacles.eased.keys() - weighted:
            raise ValueError(schema.unknown("term in obstacles.eased", name, weighted))
        kinds = {behavior.kind for behavior in self.trained_behaviors()}
        if not self.u_cmd and (self.sequencer or self.labelled_prior or kinds - {"gait", "move"}):
            raise ValueError(
                "u_cmd: false allows only gaits and moves, and no sequencer, labelled_prior or recover_share"
            )
        return self


class Settings(Record):
    format: Literal[2] = 2
    seed: int = Field(default=0, ge=0, lt=2**31)
    steps: int = Field(default=14_000_000, gt=0)  # control steps of all robots on all ranks
    envs: int = Field(default=1024, ge=16, le=2**17)  # on each rank
    curriculum_steps: int = Field(default=4_000_000, ge=0)  # until speeds, kicks and terrain are at full size
    validate_every: int = Field(default=10_000_000, gt=0)
    library: Path | None = None  # the shipped one if not given
    task: TaskSettings = Field(default_factory=TaskSettings)
    learner: LearnerSettings = LearnerSettings(noise_factors={"walk": 0.7, "jump": 0.7})

    @model_validator(mode="after")
    def _consistent(self) -> "Settings":
        for name in self.learner.noise_factors.keys() - self.task.groups:
            raise ValueError(schema.unknown("group in learner.noise_factors", name, list(self.task.groups)))
        if self.learner.minibatches > self.envs * self.learner.horizon:
            raise ValueError(
                "learner.minibatches is more than the envs x learner.horizon samples to share out"
            )
        return self
