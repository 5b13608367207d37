"""What a tracked behavior's clips say at each of its stages."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from bcamp.robots import Robot

# One behavior's columns, by the names of the fields of `Guide` and `Aim`, with a row for each stage.
Track = Mapping[str, Any]
Tracks = Mapping[str, Track]  # by the behavior's name
LEVEL = (0.0, 0.0, -1.0)


class Guide(NamedTuple):
    """What the policy is given. It is the clip as a control step begins, in the trunk frame."""

    guided: Any  # 1 in a tracked behavior
    target: Any  # the joint targets that would play the clip
    joint_pos: Any
    down: Any
    gyro: Any
    velocity: Any
    contact: Any  # for each foot, 1 on the ground
    contact_soon: Any

    @staticmethod
    def blank(robot: Robot) -> "Guide":
        pose = robot.stand_pose
        return Guide(0, pose, pose, LEVEL, np.zeros(3), np.zeros(3), np.zeros(4), np.zeros(4))


class Aim(NamedTuple):
    """What only rewards know. It is the clip as a control step ends."""

    scripted: Any  # 1 where the trunk follows the clip; a hold that steps follows its command instead
    end_joint_pos: Any
    end_down: Any
    end_gyro: Any
    end_velocity: Any
    height: Any
    foot_heights: Any
    must_touch: Any  # for each foot; near a landing or a lift-off, neither this nor the next is 1
    must_lift: Any
    # From the place and the heading at which a move began.
    quat_wxyz: Any
    place: Any
    turned: Any
    peak_power: Any  # W, of all the behavior's clips

    @staticmethod
    def blank(robot: Robot) -> "Aim":
        vector, feet = np.zeros(3), np.zeros(4)
        return Aim(
            0, robot.stand_pose, LEVEL, vector, vector, 0, feet, feet, feet, (1, 0, 0, 0), (0, 0), 0, 0
        )
