"""What one attempt at a trial is given: the policy, the options of the run, and its own random numbers."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from bcamp.evaluation.episode import Episode
from bcamp.evaluation.trace import HORIZONTAL
from bcamp.kinematics import HEIGHT, QUAT_WXYZ
from bcamp.policy import Policy
from bcamp.robots import JOINT_NAMES, Robot
from bcamp.safety.limits import Limits
from bcamp.safety.messages import Mode
from bcamp.sim import Conditions, Engine, MujocoEngine, Terrain
from bcamp.sim.closed_loop import ClosedLoop
from bcamp.sim.engine import DT
from bcamp.sim.scenes import Ground

FLAT = Terrain()
FRICTIONS = (0.4, 1.2)
USUAL_PAYLOAD = 3.0  # kg at the most, for the default robot
LONGEST_DELAY_S = 0.02
MOTOR_STRENGTHS = (0.85, 1.1)
SENSOR_BIAS = 0.02  # rad of each encoder and of the tilt, and rad/s of the gyro
FLIGHT_DRIFT = 0.1  # rad/s
KEPT_ENGINES = 8


@dataclass(frozen=True)
class Setup:
    engine: str = "mujoco"
    conditions: Conditions = Conditions()  # noqa: RUF009 (frozen); those given explicitly are not varied
    supervised: bool = True
    library: Path | None = None  # that style is measured against; None for the robot's shipped one
    robot: Robot | None = None  # None for the one that each policy was made for
    scene: str | None = None  # as `--scene` names it, for the suite `scene`
    limits: Limits | None = None  # None for the supervisor's own


class Attempt:
    def __init__(self, policy: Policy, setup: Setup, seed: Sequence[int] = (0,)) -> None:
        self.policy, self.setup, self._seed = policy, setup, tuple(seed)
        self.robot, self.scale = policy.robot, policy.robot.scale
        self.random = np.random.default_rng(self._seed)

    def again(self, number: int = 0) -> "Attempt":
        """Another attempt. Those of one `number` draw the same random numbers."""
        return Attempt(self.policy, self.setup, (*self._seed, 1 + number))

    def velocity(self, forward: float, leftward: float = 0.0, yaw_rate: float = 0.0) -> np.ndarray:
        """A command for the default robot, as one for this robot."""
        return np.array([forward * self.scale.speed, leftward * self.scale.speed, yaw_rate / self.scale.time])

    def episode(
        self,
        varied: bool = False,
        terrain: Ground = FLAT,
        at: tuple[float, float] = (0.0, 0.0),
        heading: float = 0.0,
        **conditions: Any,
    ) -> Episode:
        """A robot that stands on the terrain. `conditions` replace both the nominal and the drawn ones."""
        qpos = self.robot.standing_qpos
        qpos[HORIZONTAL], qpos[QUAT_WXYZ] = at, (math.cos(heading / 2), 0, 0, math.sin(heading / 2))
        qpos[HEIGHT] += terrain.elevation(*at)
        return self.start(self.engine(varied, terrain, qpos, **conditions))

    def start(self, engine: Engine, mode: Mode = Mode.POLICY) -> Episode:
        """The policy takes over the robot as it is."""
        return Episode(ClosedLoop(self.policy, engine, self.setup.supervised, mode, self.setup.limits))

    def engine(self, varied: bool, terrain: Ground, qpos: np.ndarray, **conditions: Any) -> Engine:
        drawn = self._draw_conditions() if varied else {}
        given = self.setup.conditions.model_dump(exclude_unset=True)
        engine = _engine(self.setup.engine, terrain, self.robot)
        engine.reset(qpos, Conditions(**drawn | given | conditions), int(self.random.integers(2**32)))
        return engine

    def _draw_conditions(self) -> dict[str, Any]:
        uniform = self.random.uniform
        return {
            "friction": uniform(*FRICTIONS),
            "payload": uniform(0, USUAL_PAYLOAD * self.scale.mass),
            "delay": DT * self.random.integers(round(LONGEST_DELAY_S / DT), endpoint=True),
            "motor_strength": uniform(*MOTOR_STRENGTHS),
            "joint_offsets": uniform(-SENSOR_BIAS, SENSOR_BIAS, len(JOINT_NAMES)).tolist(),
            "gyro_bias": uniform(-SENSOR_BIAS, SENSOR_BIAS, 3).tolist(),
            "tilt_bias": uniform(-SENSOR_BIAS, SENSOR_BIAS, 2).tolist(),
            "flight_drift": uniform(-FLIGHT_DRIFT, FLIGHT_DRIFT, 2).tolist(),
            "revised_trunk": uniform() < 0.5,
        }


def _engine(name: str, terrain: Ground, robot: Robot) -> Engine:
    if name == "mujoco":
        return _mujoco(terrain, robot)
    engine = _pybullet(robot)
    engine.terrain = terrain  # it builds its world anew at each reset
    return engine


@lru_cache(KEPT_ENGINES)
def _mujoco(terrain: Ground, robot: Robot) -> Engine:
    return MujocoEngine(terrain=terrain, robot=robot)


@lru_cache(KEPT_ENGINES)
def _pybullet(robot: Robot) -> Engine:
    from bcamp.sim.pybullet_engine import PybulletEngine

    return PybulletEngine(robot=robot)
