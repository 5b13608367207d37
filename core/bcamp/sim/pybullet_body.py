"""Loading a robot into PyBullet: PyBullet's own model where it has one, and else the description's URDF."""

import tempfile
from pathlib import Path
from typing import NamedTuple
from xml.etree import ElementTree

import pybullet as bullet
import pybullet_data

from bcamp import robots
from bcamp.robots import JOINT_NAMES, LEGS, Robot

_FLAGS = bullet.URDF_USE_INERTIA_FROM_FILE | bullet.URDF_USE_SELF_COLLISION | bullet.URDF_IGNORE_VISUAL_SHAPES
_JOINT_NAME, _LINK_NAME = 1, 12  # entries of getJointInfo
_NO_INERTIA = """<inertial><mass value="0"/>
    <inertia ixx="0" ixy="0" ixz="0" iyy="0" iyz="0" izz="0"/></inertial>"""
_PAYLOAD = "bcamp_payload"
_PAYLOAD_JOINT = f"""<joint name="{_PAYLOAD}" type="fixed">
    <parent link="trunk"/><child link="{_PAYLOAD}"/></joint>"""


class Body(NamedTuple):
    """PyBullet numbers a joint as it does the link that the joint moves."""

    id: int
    links: list[int]  # all but the trunk
    joints: list[int]  # in the order of `JOINT_NAMES`
    feet: list[int]  # in the order of `LEGS`
    payload: int  # a link at the trunk's origin with next to no mass


def load(robot: Robot, client: int) -> Body:
    return _own_a1(client) if robot.urdf == robots.load("a1").urdf else _described(robot, client)


def _own_a1(client: int) -> Body:
    path = Path(pybullet_data.getDataPath()) / "a1" / "a1.urdf"
    body = bullet.loadURDF(str(path), flags=_FLAGS, physicsClientId=client)
    links = _numbers(body, _LINK_NAME, client)
    for leg in LEGS:  # two shapes of one housing, which overlap
        pair = links[f"{leg}_upper_shoulder"], links[f"{leg}_upper"]
        bullet.setCollisionFilterPair(body, body, *pair, False, physicsClientId=client)
    joints = [links[f"{leg}_{part}"] for leg in LEGS for part in ("hip", "upper", "lower")]
    return Body(body, list(links.values()), joints, [links[f"{leg}_toe"] for leg in LEGS], links["imu_link"])


def _described(robot: Robot, client: int) -> Body:
    urdf = ElementTree.fromstring(robot.urdf)
    urdf.extend([ElementTree.Element("link", name=_PAYLOAD), ElementTree.fromstring(_PAYLOAD_JOINT)])
    for link in urdf.findall("link"):
        if link.find("inertial") is None:  # PyBullet would make it weigh 1 kg
            link.append(ElementTree.fromstring(_NO_INERTIA))
    limits = urdf.findall("joint[@type!='fixed']/limit")
    for limit, lower_stop in zip(limits, robot.lower_stop, strict=True):
        limit.set("lower", str(lower_stop))
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "robot.urdf"
        path.write_bytes(ElementTree.tostring(urdf))
        body = bullet.loadURDF(str(path), flags=_FLAGS, physicsClientId=client)
    links, by_joint = _numbers(body, _LINK_NAME, client), _numbers(body, _JOINT_NAME, client)
    for leg in LEGS:  # a foot is part of its calf, and links that share a hinge do not collide
        pair = links[f"{leg}_foot"], by_joint[f"{leg}_thigh_joint"]
        bullet.setCollisionFilterPair(body, body, *pair, False, physicsClientId=client)
    joints, feet = [by_joint[name] for name in JOINT_NAMES], [links[f"{leg}_foot"] for leg in LEGS]
    return Body(body, list(links.values()), joints, feet, links[_PAYLOAD])


def _numbers(body: int, name_entry: int, client: int) -> dict[str, int]:
    count = bullet.getNumJoints(body, physicsClientId=client)
    return {
        bullet.getJointInfo(body, i, physicsClientId=client)[name_entry].decode(): i for i in range(count)
    }
