"""Making sure of CycloneDDS and of the link, before anything is sent. This module imports no DDS itself."""

import contextlib
import errno
import importlib
import os
import random
import socket
from importlib import metadata
from pathlib import Path

from bcamp.errors import UserError
from bcamp.wire.transport import LOOPBACK_INTERFACE, DdsLink

VERSION = "0.10."  # the robot's. Version 11 crashes a 0.10 peer as soon as it discovers one.
LAST_DOMAIN = 232  # whose ports still fit in 16 bits
SPARE_DOMAINS = range(215, LAST_DOMAIN + 1)  # their ports lie above those that the kernel gives out
CONTROLLER, SIMULATED_ROBOT = "controller", "simulated robot"  # a link has at most one of each
CURE = "in a clone of bcamp, run: make dds"


def check(link: DdsLink) -> None:
    check_without_loading(link)
    _check_library()


def check_without_loading(link: DdsLink) -> None:
    """For a process that ROS may give a CycloneDDS of its own."""
    _check_link(link)
    _check_binding()


def _check_binding() -> None:
    try:
        version = metadata.version("cyclonedds")
    except metadata.PackageNotFoundError:
        raise UserError(f"a Go2 needs CycloneDDS 0.10, which is not installed; {CURE}") from None
    if not version.startswith(VERSION):
        raise UserError(f"cyclonedds {version} can crash a Go2's own programs, which run on 0.10; {CURE}")


def _check_library() -> None:
    """The binding takes whichever C library it finds first, and that is what speaks to the robot."""
    try:
        importlib.import_module("cyclonedds.core")
        importlib.import_module("cyclonedds._clayer")
    except Exception as error:  # its loader's own class cannot be imported when that fails
        raise UserError(f"CycloneDDS cannot be loaded ({error}); {CURE}") from None
    mapped = {line.split(maxsplit=5)[-1] for line in Path("/proc/self/maps").read_text().splitlines()}
    check_library_files(sorted(path for path in mapped if Path(path).name.startswith("libddsc")))


def check_library_files(paths: list[str]) -> None:
    if len(paths) != 1 or f".so.{VERSION}" not in Path(paths[0]).name:
        raise UserError(
            f"a Go2 needs one CycloneDDS library, of version 0.10, but Python loaded {' and '.join(paths)}; "
            "set CYCLONEDDS_HOME as it was for `make dds`"
        )


def _check_link(link: DdsLink) -> None:
    names = [name for _, name in socket.if_nameindex()]
    if link.interface not in names:
        wrong = (
            f"there is no network interface {link.interface!r}" if link.interface else "no interface is named"
        )
        raise UserError(f"{wrong}; name the one with the robot's cable, among {', '.join(names)}")
    if not 0 <= link.domain <= LAST_DOMAIN:
        raise UserError(f"DDS domains go from 0 to {LAST_DOMAIN}; {link.domain} was given")


def claim(role: str, link: DdsLink) -> socket.socket:
    """Until it is closed, keeps this computer's other `role`s off the link, as a port does for UDP."""
    token = socket.socket(socket.AF_UNIX)
    try:
        token.bind(f"\0bcamp {role} {link}")
    except OSError as error:
        token.close()
        if error.errno == errno.EADDRINUSE:
            raise UserError(f"{link} is in use by another {role} on this computer; stop that first") from None
        raise
    return token


def spare_link() -> DdsLink:
    """On loopback, in a domain that no simulated robot has, and that is not the ROS graph's."""
    domains = [domain for domain in SPARE_DOMAINS if str(domain) != os.environ.get("ROS_DOMAIN_ID")]
    for domain in random.sample(domains, len(domains)):
        with (
            contextlib.suppress(UserError),
            claim(SIMULATED_ROBOT, link := DdsLink(LOOPBACK_INTERFACE, domain)),
        ):
            return link
    raise UserError(f"{len(domains)} simulated robots have taken every spare DDS domain; stop one")
