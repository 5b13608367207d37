"""Where the launch arguments say that the robot is."""

from typing import Any

from bcamp.errors import UserError
from bcamp.robots import Robot
from bcamp.ros import discovery
from bcamp.wire.go2 import cyclone
from bcamp.wire.protocols import protocol_of
from bcamp.wire.transport import LOOPBACK, LOOPBACK_INTERFACE, ROBOT_ADDRESS, ROBOT_PORT, DdsLink, Link
from bcamp_policy.arguments import LaunchArguments


def choose_link(robot: Robot, arguments: LaunchArguments, simulator_port: int) -> Link | DdsLink:
    protocol = protocol_of(robot)
    if protocol.link_type is DdsLink:
        return _dds_link(robot, arguments)
    if arguments.interface or arguments.dds_domain is not None:
        raise UserError(f"the robot {robot.name} speaks UDP; leave interface and dds_domain out")
    library, sdk = str(arguments.sdk_library or "") or None, arguments.transport == "sdk"
    if sdk and protocol.sdk_is_a_file != bool(library):
        cure = "give sdk_library:=PATH" if protocol.sdk_is_a_file else "leave sdk_library out"
        raise UserError(f"for transport:=sdk on the robot {robot.name}, {cure}")
    if arguments.robot == "sim":
        return Link(LOOPBACK, simulator_port, 0, library, sdk)
    address, port = str(arguments.address or ROBOT_ADDRESS), arguments.port or ROBOT_PORT
    return Link(address, port, protocol.local_port, library, sdk)


def _dds_link(robot: Robot, arguments: LaunchArguments) -> DdsLink:
    real = arguments.robot == "real"
    if arguments.address or (real and arguments.port) or arguments.transport == "sdk":
        raise UserError(
            f"the robot {robot.name} speaks DDS; leave address, port and transport out, and name a real "
            "one's interface"
        )
    if real or arguments.dds_domain is not None:
        link = DdsLink.on(arguments.interface if real else LOOPBACK_INTERFACE, arguments.dds_domain)
    else:
        link = cyclone.spare_link()
    cyclone.check_without_loading(link)
    discovery.keep_off(link, arguments.discovery)
    if not real:  # or the bridge would drive someone else's
        cyclone.claim(cyclone.SIMULATED_ROBOT, link).close()
    return link


def as_parameters(link: Link | DdsLink) -> dict[str, Any]:
    """Those of the bridge."""
    if isinstance(link, DdsLink):
        return {"interface": link.interface, "dds_domain": link.domain}
    return vars(link)
