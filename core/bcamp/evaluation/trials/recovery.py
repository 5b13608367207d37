"""The trial of getting up."""

import math

import numpy as np

from bcamp import metrics
from bcamp.evaluation.attempt import FLAT, Attempt
from bcamp.evaluation.episode import Episode, Failure
from bcamp.evaluation.figures import Result, measure, rate
from bcamp.evaluation.trace import States, time_reached
from bcamp.evaluation.trial import Trial
from bcamp.kinematics import HEIGHT, JOINT_POS, QUAT_WXYZ
from bcamp.robots import LEGS
from bcamp.safety.messages import Mode
from bcamp.sim.engine import DT

GET_UP_S = 4.0
DROP_HEIGHT, STANDING_HEIGHT = 1.17, 0.735  # shares of the robot's standing height
LEG_ANGLES = ([-0.5, 0, -2.6], [0.5, 2, -1])  # rad; the ranges of the hip, thigh and calf of a fallen robot
SETTLING_S, SETTLING_KD = 1.2, 2.0
LYING_TILT = 1.0  # rad; a robot that has rolled back to less is dropped again
MOST_DROPS = 100


def fallen(attempt: Attempt, on_back: bool, varied: bool) -> Episode:
    """Dropped on its back or a side with its legs anywhere, left to settle, and then told to get up."""
    robot, random = attempt.robot, attempt.random
    for _ in range(MOST_DROPS):
        roll = (math.pi if on_back else math.pi / 2) * random.choice([-1, 1])
        joint_pos = random.uniform(*LEG_ANGLES, (len(LEGS), 3)).ravel()
        qpos = robot.standing_qpos
        qpos[HEIGHT] *= DROP_HEIGHT
        qpos[QUAT_WXYZ] = math.cos(roll / 2), math.sin(roll / 2), 0, 0
        qpos[JOINT_POS] = joint_pos.clip(robot.joint_lower, robot.joint_upper)
        engine = attempt.engine(varied, FLAT, qpos)
        engine.drive(joint_pos, 0.0, SETTLING_KD)
        drop = States(engine.step(round(SETTLING_S / DT)), robot)
        if metrics.tilt(drop[-1].quat_wxyz) > LYING_TILT and not drop[0].self_collision:
            return attempt.start(engine, Mode.RECOVERING)
    raise Failure("the robot does not stay lying down")


def on_its_feet(states: States) -> np.ndarray:
    return states.level & (states.height > STANDING_HEIGHT * states.robot.stand_height) & ~states.limb_down


def _get_up(attempt: Attempt, index: int) -> Result:
    on_back, allowed_s = index % 2 == 0, GET_UP_S * attempt.scale.time
    episode = fallen(attempt, on_back, varied=True)
    taken = time_reached(on_its_feet(episode.follow(allowed_s + 1)))
    if taken is None:
        raise Failure(f"stayed on its {'back' if on_back else 'side'}")
    taken += attempt.policy.info.control_dt  # the loop's own first step
    if taken > allowed_s:
        raise Failure("too slow")
    return {"get_up_time": taken}


get_up = Trial(
    range,
    _get_up,
    lambda results: [rate("get_up", results), measure("get_up_time", "s", results, strict=False)],
    may_stop_early=True,
)
