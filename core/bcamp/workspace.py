"""Reaching the ROS workspace, which has a Python environment of its own, from the `bcamp` command."""

import os
from pathlib import Path

from bcamp.errors import UserError

CLONE = Path(__file__).parents[2]


def ros_python(*arguments: str) -> list[str]:
    """The command that runs the workspace's Python with no network but loopback."""
    if not (CLONE / "scripts/with-ros").exists():
        raise UserError("the ROS nodes are not part of the wheel; in a clone of bcamp, run: make demo")
    if not Path(os.environ.get("ROS_INSTALL", CLONE / "ros2_ws/install"), "setup.bash").exists():
        raise UserError(f"the ROS workspace is not built; in {CLONE}, run: make workspace")
    return [str(CLONE / "scripts/isolated"), str(CLONE / "scripts/with-ros"), "python", *arguments]
