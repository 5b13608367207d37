"""Keeping the network away from sockets that a library has opened on every interface."""

import os
import socket
import stat
from collections.abc import Iterator

LOOPBACK = "127.0.0.1"
INTERFACE_NAME_BYTES = 16


def tie_udp_sockets() -> None:
    """Ties each UDP socket of this process to loopback. Before Linux 5.7, that is a PermissionError."""
    for udp in _udp_sockets():
        is_tied = udp.getsockopt(socket.SOL_SOCKET, socket.SO_BINDTODEVICE, INTERFACE_NAME_BYTES)
        if udp.getsockname()[0] != LOOPBACK and not is_tied:
            udp.setsockopt(socket.SOL_SOCKET, socket.SO_BINDTODEVICE, b"lo")


def _udp_sockets() -> Iterator[socket.socket]:
    for descriptor in map(int, os.listdir("/proc/self/fd")):
        try:
            if not stat.S_ISSOCK(os.fstat(descriptor).st_mode):
                continue
            duplicate = socket.socket(fileno=os.dup(descriptor))
        except OSError:  # closed since it was listed
            continue
        with duplicate:
            if duplicate.getsockopt(socket.SOL_SOCKET, socket.SO_PROTOCOL) == socket.IPPROTO_UDP:
                yield duplicate
