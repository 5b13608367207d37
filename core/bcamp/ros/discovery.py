"""Keeping the nodes out of the network's reach, yet in sight of the ROS tools on the same computer."""

import os
from importlib import metadata
from pathlib import Path

from rclpy.utilities import get_rmw_implementation_identifier

from bcamp.errors import UserError
from bcamp.loopback import tie_udp_sockets
from bcamp.schema import unknown
from bcamp.wire.transport import DdsLink

VARIABLE = "BCAMP_DISCOVERY"  # for nodes that are started one by one; the launch sets it from `discovery`
CHOICES = ["host", "network"]
HUMBLE, JAZZY = 3, 7  # rclpy's major version, which the wheels have too, unlike ROS_DISTRO
SUGGESTED_DOMAIN = 7

CANNOT_KEEP_TO_HOST = "bcamp cannot keep other computers from commanding the robot"
ACCEPT_NETWORK = "accept that with discovery:=network"

# Each of these would change Fast DDS's transports or peers behind the profile's back.
OVERRIDES = {
    "ROS_AUTOMATIC_DISCOVERY_RANGE": "SYSTEM_DEFAULT",  # with LOCALHOST it still listens on every interface
    "ROS_LOCALHOST_ONLY": "",
    "ROS_STATIC_PEERS": "",
    "ROS_DISCOVERY_SERVER": "",
    "ROS2_EASY_MODE": "",
    "SKIP_DEFAULT_XML_FILE": "1",  # a profile in the working directory
}


def chosen() -> str:
    return os.environ.get(VARIABLE, "host")


def environment(discovery: str) -> dict[str, str]:
    """The variables that a node needs before it starts. `network` leaves ROS's own settings as they are."""
    if discovery not in CHOICES:
        raise UserError(f"{VARIABLE}: {unknown('discovery', discovery, CHOICES)}")
    if discovery == "network":
        return {VARIABLE: discovery}
    middleware = os.environ.get("RMW_IMPLEMENTATION") or get_rmw_implementation_identifier()
    return host_only(middleware, int(metadata.version("rclpy").partition(".")[0]))


def host_only(middleware: str, rclpy_major: int) -> dict[str, str]:
    if not middleware.startswith("rmw_fastrtps"):
        # Cyclone DDS on loopback alone is hidden from unconfigured tools, and Zenoh's router listens on the
        # network whatever its nodes are told.
        raise UserError(
            f"with {middleware}, {CANNOT_KEEP_TO_HOST}; "
            f"run `export RMW_IMPLEMENTATION=rmw_fastrtps_cpp` in each of your shells, or {ACCEPT_NETWORK}"
        )
    profile = Path(__file__).with_name("host_only_humble.xml" if rclpy_major <= HUMBLE else "host_only.xml")
    library = "FASTRTPS" if rclpy_major <= JAZZY else "FASTDDS"
    return OVERRIDES | {VARIABLE: "host", f"{library}_DEFAULT_PROFILES_FILE": str(profile)}


def tie_sockets_to_loopback() -> None:
    """Has the kernel keep the network from each UDP socket of this process that is not on loopback.

    Call it as soon as a node exists, and before any link to a robot. Only Humble's profile leaves such
    sockets.
    """
    if os.environ.get(VARIABLE) != "host":
        return
    try:
        tie_udp_sockets()
    except PermissionError:
        raise UserError(f"before Linux 5.7, {CANNOT_KEEP_TO_HOST}; {ACCEPT_NETWORK}") from None


def keep_off(link: DdsLink, discovery: str) -> None:
    """Refuses a ROS graph that could meet the robot's own programs, which another DDS can crash.

    The domain is not changed for the user, because their own ROS tools would stay behind in the robot's.
    """
    if _ros_domain() == link.domain:
        raise UserError(
            f"ROS would share DDS domain {link.domain} with the robot's own programs, and can crash them; "
            f"run `export ROS_DOMAIN_ID={SUGGESTED_DOMAIN + (link.domain == SUGGESTED_DOMAIN)}` in each of "
            "your shells"
        )
    if discovery == "network" and not link.loopback:
        raise UserError(f"discovery:=network would put ROS on {link.interface}, with the robot; leave it out")


def _ros_domain() -> int:
    text = os.environ.get("ROS_DOMAIN_ID") or "0"
    try:
        return int(text)
    except ValueError:
        raise UserError(f"ROS_DOMAIN_ID is {text!r}; set it to a number") from None
