"""The robot's description as a MuJoCo specification, for each simulator to finish in its own way."""

import mujoco

from bcamp import robot


def robot_spec(visuals: bool = False) -> mujoco.MjSpec:
    """A free-floating A1 with named collision geoms, and no ground, actuators or joint friction."""
    options = f'<mujoco><compiler fusestatic="true" discardvisual="{str(not visuals).lower()}"/></mujoco>'
    floating = """<link name="world"/>
        <joint name="root" type="floating"><parent link="world"/><child link="trunk"/></joint>"""
    text = robot.URDF.read_text().replace("</robot>", f"{options}{floating}</robot>")
    spec = mujoco.MjSpec.from_string(text)
    spec.body("trunk").pos = [0, 0, robot.STAND_HEIGHT]
    return spec
