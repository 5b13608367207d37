"""Frames, leg kinematics and the motion prior's features.

Every function takes NumPy arrays or torch tensors with any leading dimensions. `xp` is the array
module (`numpy` or `torch`), so the motion library and the simulator go through the same code.
"""

from typing import Any, NamedTuple

import numpy as np

Array = Any

GRAVITY = 9.81  # m/s^2

# A state is laid out as in MuJoCo. The columns of `qpos`:
POSITION, HEIGHT, QUAT_WXYZ, JOINT_POS, QPOS_SIZE = slice(0, 3), 2, slice(3, 7), slice(7, 19), 19
# Those of `qvel`. The linear velocity is in the world frame, and the angular one in the trunk frame.
LINEAR_VEL, ANGULAR_VEL, JOINT_VEL, QVEL_SIZE = slice(0, 3), slice(3, 6), slice(6, 18), 18
# The columns of any twelve joint values:
HIPS, THIGHS, CALVES = slice(0, None, 3), slice(1, None, 3), slice(2, None, 3)
# The points of a leg, as `Legs.points` gives them:
SHOULDER, KNEE, FOOT = range(3)

FEATURES = {
    "height": slice(0, 1),
    "gravity": slice(1, 4),
    "velocity": slice(4, 7),
    "angular_velocity": slice(7, 10),
    "joint_pos": slice(10, 22),
    "joint_vel": slice(22, 34),
    "feet": slice(34, 46),
}
FEATURE_COUNT = 46


def rotation(quat_wxyz: Array, xp: Any = np) -> Array:
    """The matrix (..., 3, 3) that takes trunk-frame vectors to the world frame."""
    w, x, y, z = (quat_wxyz[..., i] for i in range(4))
    half = [
        0.5 - y * y - z * z, x * y - w * z, x * z + w * y,
        x * y + w * z, 0.5 - x * x - z * z, y * z - w * x,
        x * z - w * y, y * z + w * x, 0.5 - x * x - y * y,
    ]  # fmt: skip
    return 2 * xp.stack(half, -1).reshape(*quat_wxyz.shape[:-1], 3, 3)


def gravity(quat_wxyz: Array, xp: Any = np) -> Array:
    """The unit down vector in the trunk frame. Yaw has no effect on it."""
    w, x, y, z = (quat_wxyz[..., i] for i in range(4))
    return 2 * xp.stack([w * y - x * z, -y * z - w * x, x * x + y * y - 0.5], -1)


def turned(quat_wxyz: Array, yaw: Array, xp: Any = np) -> Array:
    """An attitude, turned about the vertical."""
    cos, sin = xp.cos(yaw / 2), xp.sin(yaw / 2)
    w, x, y, z = (quat_wxyz[..., i] for i in range(4))
    return xp.stack([cos * w - sin * z, cos * x - sin * y, cos * y + sin * x, cos * z + sin * w], -1)


def to_heading(matrix: Array, vector_world: Array, xp: Any = np) -> Array:
    """A world vector as (forward, leftward, up).

    Forward is the trunk's y axis crossed with the vertical, which holds through an upright pose.
    """
    x, y = matrix[..., 1, 1], -matrix[..., 0, 1]
    length = xp.sqrt(x * x + y * y + 1e-12)
    vx, vy = vector_world[..., 0], vector_world[..., 1]
    return xp.stack([(x * vx + y * vy) / length, (x * vy - y * vx) / length, vector_world[..., 2]], -1)


class Legs(NamedTuple):
    """The skeleton of a robot's four legs."""

    # For each leg, its hip joint's x, y and z in the trunk frame, and the shoulder's offset to the left of
    # that. Replace it with a tensor to save a copy to the GPU at every call.
    mounts: Array
    thigh_length: float
    calf_length: float

    @property
    def length(self) -> float:
        return self.thigh_length + self.calf_length

    def points(self, joint_pos: Array, xp: Any = np) -> Array:
        """Centres of the shoulders, knees and feet in the trunk frame, (..., 3 points, 4 legs, xyz)."""
        hip, thigh, calf = joint_pos[..., None, HIPS], joint_pos[..., THIGHS], joint_pos[..., CALVES]
        knee_x, knee_z = -self.thigh_length * xp.sin(thigh), -self.thigh_length * xp.cos(thigh)
        foot_x = knee_x - self.calf_length * xp.sin(thigh + calf)
        foot_z = knee_z - self.calf_length * xp.cos(thigh + calf)
        zero = xp.zeros_like(thigh)
        x, z = xp.stack([zero, knee_x, foot_x], -2), xp.stack([zero, knee_z, foot_z], -2)
        like = {} if xp is np else {"dtype": joint_pos.dtype, "device": joint_pos.device}
        mounts = xp.asarray(self.mounts, **like)
        origin, y = mounts[:, :3], mounts[:, 3]
        sin, cos = xp.sin(hip), xp.cos(hip)
        return xp.stack([x, y * cos - z * sin, y * sin + z * cos], -1) + origin

    def feet(self, joint_pos: Array, xp: Any = np) -> Array:
        """Centres of the feet in the trunk frame, (..., 4 legs, xyz)."""
        return self.points(joint_pos, xp)[..., FOOT, :, :]

    def features(self, qpos: Array, qvel: Array, xp: Any = np) -> Array:
        """The paper's 46 features (Eq. 15), laid out as in `FEATURES`, for ground at z = 0."""
        matrix, points = rotation(qpos[..., QUAT_WXYZ], xp), self.points(qpos[..., JOINT_POS], xp)
        return features_of(qpos[..., HEIGHT], matrix, points, qpos, qvel, xp)


def features_of(height: Array, matrix: Array, points: Array, qpos: Array, qvel: Array, xp: Any = np) -> Array:
    """`Legs.features`, for a caller that has the rotation and the legs' points already."""
    velocity_trunk = (matrix * qvel[..., LINEAR_VEL, None]).sum(-2)
    feet = points[..., FOOT, :, :].reshape(*qpos.shape[:-1], 12)
    trunk = [height[..., None], -matrix[..., 2, :], velocity_trunk, qvel[..., ANGULAR_VEL]]
    return xp.concatenate([*trunk, qpos[..., JOINT_POS], qvel[..., JOINT_VEL], feet], -1)
