"""Each reward, penalty and termination on one robot, against a figure worked out by hand."""

import math

import numpy as np
import pytest
import torch

from bcamp import robots
from bcamp.kinematics import FEATURES
from bcamp.robots import Scale
from bcamp_training.policy.guides import Aim
from bcamp_training.task.body import Body
from bcamp_training.task.flights import Flight
from bcamp_training.task.goal import Goal
from bcamp_training.task.obstacles import Surroundings
from bcamp_training.task.selection import BUILT_IN
from bcamp_training.task.tracking import MoveError
from bcamp_training.task.transition import Motors, Transition

A1 = robots.load()
TERMS = {term.name: term for term in BUILT_IN if term.kind in ("reward", "penalty", "termination")}
STAND = A1.stand_pose

MOVE = {"in_gait": False, "in_move": True, "height": 0.55}
HOLD = {
    "in_gait": False,
    "in_hold": True,
    "holding": True,
    "risen": 1.0,
    "supports": [False, False, True, True],
}
RECOVER = {"in_gait": False, "recovering": True}
SCRIPTED = MOVE | {"guided": True, "scripted": True, "height": 0.3}
NO_FOOT = [False] * 4


def filled(kind, values):
    """A named tuple for a batch of one. The fields that no test here needs are None."""
    tensors = {name: torch.tensor(np.array(value)[None]) for name, value in values.items()}
    tensors = {name: each if each.dtype == torch.bool else each.float() for name, each in tensors.items()}
    return kind(**dict.fromkeys(kind._fields) | tensors)


def body(joints=STAND, spin=(0, 0, 0), gravity=(0, 0, -1), knees=0.16, shoulders=0.3, **changes):
    around = {name: torch.tensor([changes.pop(name, False)]) for name in ("near_edge", "at_wall")}
    features = np.zeros(46)
    features[FEATURES["gravity"]] = gravity
    values = {
        "qpos": [0, 0, 0.3, 1, 0, 0, 0, *joints],
        "qvel": [0, 0, 0, *spin, *[0] * 12],
        "features": features,
        "height": 0.3,
        "down": gravity,
        "legs_trunk": A1.legs.points(np.array(joints)),
        "clearance": [np.broadcast_to(each, 4) for each in (shoulders, knees, 0.02)],
        "foot_height": [0] * 4,
        "contact": [True] * 4,
        "velocity": [0, 0, 0],
        "foot_velocity": np.zeros((4, 3)),
        "joint_speed": [0] * 12,
        "foot_force": np.zeros((4, 3)),
        "limb_force": np.zeros((4, 3)),
        "trunk_force": [0, 0, 0],
        "belly_clearance": [1] * 5,
        "grade": 0,
    }
    return filled(Body, values | changes)._replace(
        surroundings=Surroundings.bare(1, torch.device("cpu"))._replace(**around)
    )


def transition(
    goal=(),
    now=(),
    before=(),
    motors=(),
    flight=(),
    aim=(),
    move_error=(),
    mean_error=(0, 0, 0),
    air_time=0,
    reeling=False,
    told=True,
):
    """A robot that stands still in `walk`, but for what is given."""
    flags = (
        "in_move",
        "in_hold",
        "recovering",
        "rising",
        "holding",
        "lowering",
        "stepping",
        "guided",
        "scripted",
    )
    standing = dict.fromkeys(flags, False) | {"in_gait": True, "supports": [True] * 4, "foot_lift": [0] * 4}
    standing |= {
        "velocity": [0, 0, 0],
        "speed": 0,
        "height": 0.3,
        "slot": 0,
        "progress": 0,
        "down": [0, 0, -1],
        "risen": 0,
        "since_take_off": -1e6,
    }
    idle = dict.fromkeys(("asked", "target", "last_target", "older_target"), STAND)
    idle |= {"torque": [0] * 12, "room": [1] * 12, "speed_limit": [21] * 12}
    grounded = {"apex": 0.3, "is_high": False, "on_ledge": False, "leeway": [0, 0]}
    return Transition(
        robot=A1,
        goal=filled(Goal, standing | dict(goal))._replace(
            aim=filled(Aim, Aim.blank(A1)._asdict() | dict(aim))
        ),
        move_error=filled(MoveError, {"place": [0, 0], "attitude": 0} | dict(move_error)),
        body=body(**dict(now)),
        before=body(**dict(before)),
        motors=filled(Motors, idle | dict(motors)),
        flight=filled(Flight, grounded | dict(flight)),
        mean_velocity_error=torch.tensor([mean_error]).float(),
        air_time=torch.tensor([air_time]).float(),
        reeling=torch.tensor([reeling]),
        behavior_is_told=told,
    )


def trot(speed):
    return {"velocity": [speed, 0, 0], "speed": speed, "stepping": True}


def leaning(chord):
    """A trunk whose down vector is this far from the wanted one."""
    angle = 2 * math.asin(chord / 2)
    return {"gravity": (math.sin(angle), 0, -math.cos(angle))}


def one_joint(value, rest=0.0, index=0):
    return np.where(np.arange(12) == index, value, rest)


def feet_moved(*shifts):
    legs = A1.legs.points(STAND)
    legs[2] += shifts
    return {"legs_trunk": legs}


def feet_moving(*speeds):
    return {"foot_velocity": [[speed, 0, 0] for speed in speeds]}


LIFTED = {"stepping": True, "foot_lift": [0, 0.05, 0.05, 0]}
STILL = (0, 0, 0)
# The term, the situation, and the figure.
CASES = [
    # An error of 0.4 is the width, 0.25 + 0.15, and 0.4 of the 1.4 that earns no progress.
    ("velocity", {"goal": trot(1), "now": {"velocity": [0.6, 0, 0]}}, (1 / 1.4 + 0.5) / 2),
    ("velocity", {"goal": HOLD, "now": leaning(0.45)}, 0.5),  # half-way from a lean of 0.75 to one of 0.15
    ("mean_velocity", {"goal": trot(1), "mean_error": (0.072, 0.096, 9)}, 0.5),
    ("sprint", {"goal": trot(3), "now": {"velocity": [2.5, 0, 0]}}, 0.5 * 0.8),
    ("sprint", {"goal": trot(3) | MOVE, "now": {"velocity": [3, 0, 0]}}, 0),
    ("yaw_rate", {"now": {"velocity": [0, 0, 1]}}, 1 / 5),
    ("mean_yaw_rate", {"mean_error": (9, 9, -0.15)}, 1 / math.e),
    ("posture", {"now": leaning(0.2)}, 1 / 5),
    ("posture", {"goal": MOVE, "now": leaning(0.2)}, 1 / 2),
    ("height", {"goal": trot(1), "now": {"height": 0.27}}, (0.5 + 0.75) / 2),
    (
        "height",
        {"goal": HOLD | {"holding": False, "rising": True}, "now": {"height": 0.22}},
        (0.5 + 1 / 3) / 2,
    ),
    ("height", {"goal": MOVE | {"height": 0.3}}, 0),
    ("contact", {"goal": LIFTED, "now": {"contact": [True, True, False, True]}}, 0.75**2),
    ("contact", {"goal": HOLD}, 0.5**2),
    ("contact", {"goal": MOVE | {"since_take_off": -8}, "now": {"contact": NO_FOOT}}, 0),
    ("contact", {"goal": MOVE | trot(1) | {"since_take_off": -8}, "now": {"contact": NO_FOOT}}, 1),
    ("contact", {"goal": MOVE | {"since_take_off": 3}}, 0),
    ("contact", {"goal": MOVE | {"since_take_off": 3}, "flight": {"on_ledge": True}}, 1),
    ("swing", {"goal": trot(2) | LIFTED, "now": {"foot_height": [0, 0.05, 0.01, -0.01]}}, 0.5),
    ("swing", {}, 0),
    ("march", {"goal": HOLD | LIFTED, "now": {"foot_height": [0.4, 0.4, 0.02, 0]}}, 0.5),
    ("march", {"goal": LIFTED}, 0),
    (
        "footfalls",
        {
            "goal": LIFTED | {"slot": 4},
            "now": {"contact": [True, False, True, True], "foot_height": [0, 0.03, 0, 0]},
        },
        0.75**4,
    ),
    ("footfalls", {"goal": LIFTED}, 0),
    ("velocity", {"goal": SCRIPTED}, 0),
    ("clip_joints", {"goal": SCRIPTED, "now": {"joints": STAND + 0.2}}, 0.5),
    ("clip_joints", {"goal": HOLD | {"guided": True}, "now": {"joints": STAND + one_joint(9, index=11)}}, 1),
    ("clip_attitude", {"goal": SCRIPTED, "move_error": {"attitude": 0.15}}, (0.5 + 0.9) / 2),
    ("clip_attitude", {}, 0),
    (
        "clip_ending",
        {"goal": SCRIPTED | {"progress": 0.8}, "move_error": {"place": [0.1, 0], "attitude": 0.3}},
        0.75 * 0.5,
    ),
    ("clip_ending", {"goal": SCRIPTED | {"progress": 0.6}}, 0),
    ("clip_height", {"goal": SCRIPTED, "now": {"height": 0.4}}, ((1 / 5 + 0.5) / 2 + 1) / 2),
    (
        "clip_velocity",
        {"goal": SCRIPTED, "aim": {"end_velocity": [0, 0, 0.4], "end_gyro": [0, 3, 0]}},
        (0.5 + 0.2) / 2,
    ),
    ("clip_place", {"goal": SCRIPTED, "move_error": {"place": [0.144, 0.192]}}, (0.1 + 0.6) / 2),
    (
        "clip_feet",
        {"goal": SCRIPTED, "aim": {"must_touch": [1, 1, 0, 0], "must_lift": [0, 0, 1, 0]}},
        0.75**2,
    ),
    ("wobble", {"goal": SCRIPTED, "aim": {"end_gyro": [0, -10, 0]}, "now": {"spin": (0, -12, 0)}}, 4),
    ("off_clip", {"goal": SCRIPTED | {"height": 0.56}}, True),
    ("off_clip", {"goal": SCRIPTED | {"height": 0.54}}, False),
    ("off_clip", {"goal": SCRIPTED, "move_error": {"attitude": 1.2}}, True),
    ("off_clip", {"goal": SCRIPTED, "now": {"trunk_force": [0, 0, 5]}}, True),
    ("low_belly", {"now": {"belly_clearance": [1, 1, 1, 0.07, -0.065], "near_edge": True}}, 0.5),
    ("stalled", {"goal": trot(-0.8), "mean_error": (0.6, 9, 9), "now": {"near_edge": True}}, 0.5),
    ("stalled", {"goal": trot(0.8), "mean_error": (0.6, 0, 0), "now": {"near_edge": True}}, 0),  # too fast
    ("stalled", {"goal": trot(0.8), "mean_error": (-0.8, 0, 0)}, 0),
    ("leaning", {"now": {"gravity": (-0.4, 0, -0.917), "at_wall": True}}, 0.5),
    ("leaning", {"goal": trot(1), "now": {"gravity": (-0.4, 0, -0.917), "at_wall": True}}, 0),
    ("past_tilt_limit", {"now": {"gravity": (0.92, 0, -0.39)}}, True),
    ("past_tilt_limit", {"goal": HOLD, "now": {"gravity": (1, 0, 0)}}, False),
    ("stance", {"now": feet_moved((0.09, 0, 0), STILL, STILL, STILL)}, 0.5),
    ("stance", {"goal": HOLD, "now": feet_moved((0.1, 0, 0), STILL, (0, 0, 0.02), STILL)}, 0.5),
    ("planted", {"goal": HOLD, "now": feet_moving(5, 5, 0.1, 0.3)}, 1 / 5),
    # 0.025 m short is the width, and a twelfth of the rise from 0.25 to 0.55.
    ("apex", {"goal": MOVE | {"since_take_off": -1}, "flight": {"apex": 0.525}}, 0.6 * 11 / 12 + 0.4 * 0.5),
    ("apex", {"goal": MOVE | {"since_take_off": -2}, "flight": {"apex": 0.55}}, 0),
    ("tuck", {"goal": MOVE | {"since_take_off": 5}, "now": {"foot_height": [0.3, 0.155, 0.3, 0.3]}}, 0.5),
    # A rise of 0.19 m is 13.1 steps in the air.
    ("tuck", {"goal": MOVE | {"since_take_off": 13}, "now": {"foot_height": [0.3] * 4}}, 0),
    (
        "hurdle",
        {
            "goal": MOVE | trot(1),
            "now": {"velocity": [0.55, 0, 0]},
            "flight": {"is_high": True, "leeway": [0.2, 0.6]},
        },
        0.2,
    ),
    ("hurdle", {"goal": MOVE | trot(0.5), "flight": {"is_high": True, "leeway": [1, 1]}}, 0),
    ("rise", {"goal": HOLD, "now": leaning(0.2)}, 0.75),
    ("righting", {"goal": RECOVER, "now": {"gravity": (0, 0, 1)}}, 0.1),
    # On its side it is half level, and its legs count half. Each is 0.1 + 0.15 rad astray, of 3.
    ("righting", {"goal": RECOVER, "now": {"gravity": (0, 1, 0)}}, 0.1 + 0.2 + 0.3 * 0.5 * (1 - 0.25 / 3)),
    ("righting", {"goal": RECOVER, "now": {"joints": [0, 0.9, -1.9] * 4}}, 1),
    ("paper_velocity", {"now": {"velocity": [0.3, 0.4, 9]}}, 1 / math.e),
    ("paper_yaw_rate", {"now": {"velocity": [9, 9, 0.5]}}, 1 / math.e),
    ("paper_air_time", {"goal": MOVE, "air_time": 0.21}, 0.21),
    ("paper_height", {"goal": MOVE | {"height": 0.8}}, 1 / math.e),
    ("paper_posture", {"goal": HOLD}, 0.2 / math.hypot(0.2, 1)),
    ("paper_posture", {"goal": HOLD, "now": {"gravity": (-1, 0, 0)}}, 100 + 1 / math.hypot(0.2, 1)),
    # Braking earns nothing back, and at 4 m/s effort counts an eighth.
    (
        "power",
        {"goal": trot(4), "motors": {"torque": one_joint(10, -5)}, "now": {"joint_speed": [8] * 12}},
        10,
    ),
    ("torque", {"goal": MOVE, "motors": {"torque": one_joint(10)}}, 15),
    ("torque", {"goal": {"height": 0.65 * A1.stand_height}, "motors": {"torque": one_joint(10)}}, 35),
    ("chatter", {"motors": {"last_target": STAND + one_joint(0.25)}}, 0.25),
    ("joint_stops", {"motors": {"room": one_joint(0.03, 1)}}, 0.05),
    ("joint_speed", {"now": {"joint_speed": one_joint(-20)}}, 20 - 18.9),
    ("joint_speed", {"goal": RECOVER, "now": {"joint_speed": one_joint(8)}}, 2),
    ("overreach", {"motors": {"asked": STAND + one_joint(0.5)}}, 0.25),
    ("splay", {"now": {"joints": STAND + one_joint(0.3)}}, 0.09),
    ("flail", {"goal": MOVE | {"since_take_off": 1}, "now": {"joints": STAND + one_joint(1, index=4)}}, 0.15),
    ("wobble", {"now": {"spin": (1, -2, 9)}}, 5),
    ("slip", {"now": feet_moving(0.2, 0.3, 0, 0), "before": {"contact": [True, False, True, True]}}, 0.2),
    ("hop", {"goal": HOLD, "now": feet_moving(0, 0, 0.1, 0.4)}, 0.1),
    ("impact", {"before": {"contact": [False, True, True, True], "foot_velocity": [[1, 0, -2]] * 4}}, 4),
    ("knees", {"now": {"knees": [0.01, 0.0325, 0.045, 0.2]}}, 1.5),
    ("crossing", {}, 0),
    # The front feet stand 0.2641 m apart; this leaves 0.04 m between them, and 0.152 between the shins.
    ("crossing", {"now": feet_moved((0, 0.2241, 0), STILL, STILL, STILL)}, 0.03),
    ("body_on_ground", {"now": {"shoulders": [0.3, 0.055, 0.3, 0.3]}}, True),
    ("body_on_ground", {"now": {"shoulders": 0.057, "height": 0.091}}, False),
    ("tipped_over", {"now": leaning(0.9)}, False),
    ("tipped_over", {"goal": HOLD, "now": leaning(0.9)}, True),
    ("tipped_over", {"now": leaning(1.5), "told": False}, False),
    ("kneeling", {"goal": HOLD, "now": {"knees": [0.2, 0.2, 0.03, 0.2]}}, True),
    ("kneeling", {"now": {"knees": 0.03}}, False),
    ("sagged", {"goal": HOLD | {"height": 0.4}}, True),
    ("sagged", {"goal": HOLD | {"height": 0.38}}, False),
    ("sagged", {"goal": HOLD | {"height": 0.4}, "reeling": True}, False),
    ("tipped_over", {"goal": HOLD, "now": leaning(0.9), "reeling": True}, False),
    ("tipped_over", {"goal": HOLD, "now": {"gravity": (0, 0.9, -0.436)}, "reeling": True}, True),
    (
        "catch",
        {
            "goal": HOLD | {"down": [-1, 0, 0]},
            "now": {"gravity": (-math.sin(0.7), 0, -math.cos(0.7))},
            "reeling": True,
        },
        0.5,
    ),
    ("catch", {"goal": HOLD | {"down": [-1, 0, 0]}}, 0),
    ("rose_too_low", {"goal": HOLD | {"holding": False, "rising": True, "height": 0.43}}, True),
    ("rose_too_low", {"goal": HOLD | {"holding": False, "rising": True, "height": 0.41}}, False),
]


@pytest.mark.parametrize(("name", "situation", "figure"), CASES, ids=[case[0] for case in CASES])
def test_a_term_gives_its_hand_worked_figure(name, situation, figure):
    assert float(TERMS[name](transition(**situation))) == pytest.approx(float(figure), abs=1e-4)


def test_every_term_has_a_case():
    in_test_obstacles = {"limb_contact", "trunk_contact", "scraped", "pushing", "low_swing", "peak_power"}
    assert {name for name, _, _ in CASES} == set(TERMS) - in_test_obstacles


def test_a_parameter_can_be_changed_and_grows_with_the_robot():
    low = transition(now={"height": 0.2})
    assert float(TERMS["height"].bind({"width": 0.1, "farthest": 0.2}, Scale())(low)) == pytest.approx(0.5)
    assert float(TERMS["height"].bind({"farthest": 0.05}, Scale(length=4))(low)) == pytest.approx(0.5)
