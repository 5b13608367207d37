"""One simulated A1 behind a narrow interface, on physics that nothing trains on."""

from bcamp.physics.conditions import Conditions
from bcamp.physics.engine import Engine, Sensors
from bcamp.physics.mujoco_engine import MujocoEngine
from bcamp.physics.terrain import Terrain

__all__ = ["Conditions", "Engine", "MujocoEngine", "Sensors", "Terrain"]
