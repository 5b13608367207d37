"""Frames, leg kinematics and the motion prior's features.

Every function takes NumPy arrays or torch tensors with any leading dimensions. `xp` is the array
module (`numpy` or `torch`), so the motion library and the simulator go through the same code.

A state is MuJoCo's: `qpos` is position (3), quaternion wxyz (4) and joints (12); `qvel` is linear
velocity in the world frame (3), angular velocity in the trunk frame (3) and joints (12).
"""

from typing import Any

import numpy as np

from bcamp import robot

Array = Any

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
MOUNTS = np.column_stack([robot.HIP_POSITIONS, robot.THIGH_OFFSETS])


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


def to_heading(matrix: Array, vector_world: Array, xp: Any = np) -> Array:
    """A world vector as (forward, leftward, up).

    Forward is the trunk's y axis crossed with the vertical, which holds through an upright pose.
    """
    x, y = matrix[..., 1, 1], -matrix[..., 0, 1]
    length = xp.sqrt(x * x + y * y + 1e-12)
    vx, vy = vector_world[..., 0], vector_world[..., 1]
    return xp.stack([(x * vx + y * vy) / length, (x * vy - y * vx) / length, vector_world[..., 2]], -1)


def leg_points(joint_pos: Array, xp: Any = np, mounts: Array = MOUNTS) -> Array:
    """Centres of the shoulders, knees and feet in the trunk frame, (..., 3 points, 4 legs, xyz).

    Passing `MOUNTS` as a tensor saves its copy to a GPU.
    """
    hip, thigh, calf = joint_pos[..., None, 0::3], joint_pos[..., 1::3], joint_pos[..., 2::3]
    knee_x, knee_z = -robot.THIGH_LENGTH * xp.sin(thigh), -robot.THIGH_LENGTH * xp.cos(thigh)
    foot_x = knee_x - robot.CALF_LENGTH * xp.sin(thigh + calf)
    foot_z = knee_z - robot.CALF_LENGTH * xp.cos(thigh + calf)
    zero = xp.zeros_like(thigh)
    x, z = xp.stack([zero, knee_x, foot_x], -2), xp.stack([zero, knee_z, foot_z], -2)
    like = {} if xp is np else {"dtype": joint_pos.dtype, "device": joint_pos.device}
    mounts = xp.asarray(mounts, **like)
    origin, y = mounts[:, :3], mounts[:, 3]
    sin, cos = xp.sin(hip), xp.cos(hip)
    return xp.stack([x, y * cos - z * sin, y * sin + z * cos], -1) + origin


def features(qpos: Array, qvel: Array, xp: Any = np) -> Array:
    """The paper's 46 features (Eq. 15), laid out as in `FEATURES`, for ground at z = 0."""
    return features_of(
        qpos[..., 2], rotation(qpos[..., 3:7], xp), leg_points(qpos[..., 7:], xp), qpos, qvel, xp
    )


def features_of(height: Array, matrix: Array, legs: Array, qpos: Array, qvel: Array, xp: Any = np) -> Array:
    """The same, for a caller that has the rotation and the leg points already."""
    velocity_trunk = (matrix * qvel[..., :3, None]).sum(-2)
    feet = legs[..., 2, :, :].reshape(*qpos.shape[:-1], 12)
    parts = [height[..., None], -matrix[..., 2, :], velocity_trunk, qvel[..., 3:6]]
    return xp.concatenate([*parts, qpos[..., 7:], qvel[..., 6:], feet], -1)
