"""How the robot moved, in the few numbers for each sample that a report needs.

`from_truth` and `from_sensors` each turn a stretch of a bag into the columns of a `Motion`.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from bcamp import falls, kinematics, metrics
from bcamp.bags import legs
from bcamp.bags.clock import GAP_S
from bcamp.bags.columns import Columns, Rows
from bcamp.behaviors import envelope
from bcamp.report import estimate
from bcamp.robots import Robot

TRUTH, ESTIMATE, MEASURED = "ground truth", "estimate", "measured"
FRONT_FEET, REAR_FEET = slice(0, 2), slice(2, 4)
LEAST_CLEARANCE = 0.003  # m between the legs and the floor, at some time in a flight


@dataclass(frozen=True)
class Motion:
    """What the bag cannot tell is NaN, or None."""

    robot: Robot
    source: str
    time: np.ndarray
    velocity: np.ndarray  # forward, leftward, yaw rate
    height: np.ndarray
    travel: np.ndarray  # along the world's x and y, from each sample to the next
    down_trunk: np.ndarray  # these three are a `falls.Posture`
    clearance: np.ndarray
    trunk_down: np.ndarray
    heading: np.ndarray | None = None  # rad from the world's x axis
    contact: np.ndarray | None = None  # by foot
    airborne: np.ndarray | None = None
    power: np.ndarray | None = None  # from each sample to the next, as are the next two
    rms_torque: np.ndarray | None = None  # by motor
    peak_torque: np.ndarray | None = None  # of the most loaded motor

    @cached_property
    def has_velocity(self) -> bool:
        return bool(np.isfinite(self.velocity[:, 0]).any())

    @cached_property
    def has_attitude(self) -> bool:
        return bool(np.isfinite(self.down_trunk[:, 0]).any())

    @cached_property
    def weight(self) -> np.ndarray:
        """The seconds that each sample stands for. A gap in the recording has no weight."""
        periods = np.diff(self.time, append=self.time[-1])
        periods[periods >= self.gap_s] = 0
        return periods

    @cached_property
    def gap_s(self) -> float:
        """A longer silence is a gap, unless the topic is always that slow."""
        return max(GAP_S, 2 * float(np.median(np.diff(self.time[:1000], prepend=self.time[0]))))

    @cached_property
    def upright(self) -> np.ndarray:
        front_down = np.asarray(False) if self.contact is None else self.contact[:, FRONT_FEET].max(1)
        return metrics.is_upright(self.down_trunk, self.height, front_down, self.robot.scale)

    def tilt(self, rows: Rows) -> np.ndarray:
        return metrics.tilt_of(self.down_trunk[rows])

    def posture(self, rows: Rows) -> falls.Posture:
        return falls.Posture(self.down_trunk[rows], self.clearance[rows], self.trunk_down[rows])

    def path(self) -> np.ndarray:
        """The position on the floor, from where the recording starts."""
        position = np.zeros(self.travel.shape)
        np.cumsum(self.travel[:-1], 0, float, position[1:])
        return position

    def mean(self, values: np.ndarray, rows: Rows) -> np.ndarray:
        with np.errstate(invalid="ignore"):
            return self.weight[rows] @ values[rows] / self.weight[rows].sum()

    def moving_mean(self, values: np.ndarray, seconds: float, time: np.ndarray) -> np.ndarray:
        """Of one column, over a window that is centred on each `time`."""
        integral = np.zeros(len(values))
        np.cumsum(values[:-1] * self.weight[:-1], out=integral[1:])
        change = np.interp(time + seconds / 2, self.time, integral)
        change -= np.interp(time - seconds / 2, self.time, integral)
        return change / seconds


def from_truth(robot: Robot, time: np.ndarray, truth: Columns) -> Columns:
    quat, height = truth["quat_wxyz"], truth["position"][:, kinematics.HEIGHT]
    points = robot.legs.points(truth["joint_pos"])
    posture = falls.posture(robot, quat, points, trunk_contact=truth["trunk_contact"])

    # The feet are also free while the robot rests on its knees, or hangs from a hand. Neither is a flight.
    airborne = ~truth["foot_contact"].any(1) & ~truth["trunk_contact"]
    spans, rows = metrics.spans(airborne), np.flatnonzero(airborne)
    if len(spans):
        above_floor = np.zeros(len(time))
        above_floor[rows] = height[rows] - estimate.standing_height(
            robot, posture.down_trunk[rows], points[rows]
        )
        cleared = np.maximum.reduceat(above_floor, spans[:, 0]) > LEAST_CLEARANCE
        flown = cleared & (metrics.durations(time, spans) < estimate.MAX_FLIGHT_S)
        airborne[rows] = np.repeat(flown, np.diff(spans)[:, 0])

    work, period = np.diff(truth["work"], append=0), np.diff(time, append=np.inf)
    power = np.divide(np.maximum(work, 0), period, out=np.zeros(len(time)), where=period > estimate.NO_TIME_S)
    torque = np.abs(truth["torque"])
    return {
        "velocity": metrics.heading_velocity(quat, truth["velocity"], truth["gyro"]),
        "heading": metrics.heading(quat),
        "height": height,
        "travel": travel(truth["position"]),
        **posture._asdict(),
        "contact": truth["foot_contact"],
        "airborne": airborne,
        **estimate.Effort(power, torque, torque)._asdict(),
    }


def from_sensors(robot: Robot, time: np.ndarray, sensed: Columns, targets: Columns | None = None) -> Columns:
    """`sensed` has the columns of `robot_state`, though it may lack `accel` and `torque`."""
    quat, points = sensed["quat_wxyz"], robot.legs.points(sensed["joint_pos"])
    posture = falls.posture(robot, quat, points, sensed.get("accel"))
    stance = legs.stance(robot, sensed)
    # In a flip the accelerometer feels the spin, and a leg that swings seems to push on a floor overhead.
    overturned = metrics.tilt_of(posture.down_trunk) > envelope.OVERTURNED
    stance.contact[overturned], stance.velocity_world[overturned] = False, np.nan
    trunk = estimate.trunk(time, sensed, stance, estimate.standing_height(robot, posture.down_trunk, points))
    periods = np.diff(time, append=time[-1])
    columns = {
        "velocity": metrics.heading_velocity(quat, trunk.velocity_world, sensed["gyro"]),
        "heading": metrics.heading(quat),
        "height": trunk.height,
        "travel": trunk.velocity_world[:, :2] * np.where(periods < GAP_S, periods, 0)[:, None],
        **posture._asdict(),
        "contact": stance.contact,
    }
    if "accel" in sensed:
        columns["airborne"] = trunk.airborne
    if "torque" in sensed:
        columns |= estimate.effort(robot, time, sensed, targets)._asdict()
    return columns


def travel(position: np.ndarray) -> np.ndarray:
    return np.diff(position[:, :2], axis=0, append=position[-1:, :2])
