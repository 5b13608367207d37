"""Behaviors as data. Each is one file, which docs/behaviors.md describes.

Code may branch on a behavior's kind, never on its name or its id.
"""

from bcamp.behaviors.behavior import FIRST_USER_ID, HELD, Behavior, Command, Hold, Kind, Move, home_of
from bcamp.behaviors.files import BehaviorFile, read, shipped_names
from bcamp.behaviors.needs import Needs
from bcamp.behaviors.path import Waypoint
from bcamp.behaviors.stride import Stride

__all__ = [
    "FIRST_USER_ID",
    "HELD",
    "Behavior",
    "BehaviorFile",
    "Command",
    "Hold",
    "Kind",
    "Move",
    "Needs",
    "Stride",
    "Waypoint",
    "home_of",
    "read",
    "shipped_names",
]
