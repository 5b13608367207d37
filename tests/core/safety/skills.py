"""Tracked behaviors with paths made by hand, and the states of a robot that follows them."""

import math

import numpy as np

from bcamp import kinematics, robots
from bcamp.behaviors import Behavior, Waypoint, envelope

A1, DT = robots.load("a1"), 0.03
STAND = A1.stand_height


def attitude(pitch=0.0, roll=0.0):
    (cos_p, cos_r), (sin_p, sin_r) = np.cos([pitch / 2, roll / 2]), np.sin([pitch / 2, roll / 2])
    return np.array([cos_p * cos_r, cos_p * sin_r, sin_p * cos_r, -sin_p * sin_r])


def waypoint(progress, pitch=0.0, roll=0.0, height=STAND, feet=0.0):
    down = tuple(kinematics.gravity(attitude(pitch, roll)))
    place = {"forward": 0, "leftward": 0, "turned": 0}
    return Waypoint(progress=progress, down=down, height=height, foot_heights=(feet,) * 4, **place)


def tracked(name, identifier, **keys):
    commands = dict.fromkeys(("command_min", "command_max", "command_default"), (0, 0, 0, STAND))
    return Behavior(name=name, id=identifier, tracked=True, **{"tilt_limit": 3.15} | commands | keys)


def move(name, identifier, pose_at, duration_s=1.5, take_off_s=None, **keys):
    steps = round(duration_s / DT)
    path = [waypoint(step / steps, **pose_at(step * DT)) for step in range(1, steps + 1)]
    clock = {"duration_s": duration_s, "take_off_s": take_off_s}
    return tracked(name, identifier, kind="move", move=clock, path=path, **keys)


def hold(name, identifier, pose_at, cycle_steps=1):
    stages = [step / 30 for step in range(1, 30)]
    stages = [*stages, *[1.0] * cycle_steps, *(1 + stage for stage in stages)]
    path = [waypoint(stage, **pose_at(1 - abs(stage - 1))) for stage in stages]
    pose = {"pitch": pose_at(1).get("pitch", 0), "feet": ["FR"], "way_in_s": 0.9, "way_out_s": 0.9}
    return tracked(name, identifier, kind="hold", hold=pose, path=path)


def flip_pose(seconds):
    flown = min(max((seconds - 0.45) / 0.51, 0), 1)
    rise = 0.45 * math.sin(math.pi * flown) if 0 < flown < 1 else 0
    return {"pitch": -2 * math.pi * flown, "height": STAND + rise, "feet": rise}


def roll_pose(seconds):
    """It lies down, rolls over its back with its feet in the air, and stands up."""
    rolled = np.interp(seconds, [0.6, 2.4], [0, 2 * math.pi])
    height = np.interp(seconds, [0, 0.6, 2.4, 3], [STAND, 0.08, 0.08, STAND])
    return {"roll": rolled, "height": height, "feet": 0.08 * (1 - math.cos(rolled))}


def towards(height):
    return lambda share: STAND + share * (height - STAND)


FLIP = move("flip", 30, flip_pose, take_off_s=0.45, needs={"power": 1800})
ROLL = move("roll", 31, roll_pose, duration_s=3.0)
NOD = move("nod", 32, lambda seconds: {"pitch": 0.9 * math.sin(math.pi * seconds / 1.5) ** 2})
HANDSTAND = hold("on_hands", 33, lambda share: {"pitch": 1.4 * share, "height": towards(0.45)(share)})
LEAN = hold("lean", 34, lambda share: {"roll": 1.0 * share}, cycle_steps=150)
LIE = hold("lie", 35, lambda share: {"height": towards(0.08)(share)})
SIT = hold("sit", 36, lambda share: {"pitch": -0.8 * share, "height": towards(0.19)(share)})
SKILLS = [FLIP, ROLL, NOD, HANDSTAND, LEAN, LIE, SIT]


def performance(behavior, held_s=1.0):
    """The progress that a graph reports at each control step."""
    stages = sorted({each.progress for each in behavior.path})
    stay = [1.0] * round(held_s / DT) if behavior.hold else []
    return sorted(stages + stay)


def on_path(behavior, progress, late_s=0.0):
    """The down vector, and the trunk's height above the lowest foot."""
    wanted = envelope.progress_at(behavior, envelope.seconds_at(behavior, progress) - late_s)
    nearest = min(behavior.path, key=lambda each: abs(each.progress - wanted))
    return nearest.down, nearest.height - min(nearest.foot_heights)
