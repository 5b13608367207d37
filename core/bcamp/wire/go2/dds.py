"""A participant on one named interface, which reads and writes samples as bytes.

Nothing here blocks, and no thread of the library ever calls Python: the binding writes with Python's lock
held, so a listener could deadlock it.
"""

import contextlib
import ctypes
import functools
import struct
from typing import Any
from xml.sax.saxutils import quoteattr

from cyclonedds._clayer import ddspy_take, ddspy_write
from cyclonedds.core import DDSException
from cyclonedds.domain import Domain, DomainParticipant
from cyclonedds.internal import DDS
from cyclonedds.pub import DataWriter
from cyclonedds.qos import Policy, Qos
from cyclonedds.sub import DataReader
from cyclonedds.topic import Topic

from bcamp.errors import UserError
from bcamp.loopback import tie_udp_sockets
from bcamp.wire.transport import DdsLink

NamedType = tuple[str, Any]  # a topic's name and its type

# Reliable, which suits readers of either kind. Only the newest sample is kept, so none is ever waited for,
# and no old command arrives after a pause of the link.
_WRITING = Qos(
    Policy.Reliability.Reliable(max_blocking_time=0),
    Policy.History.KeepLast(1),
    Policy.DataRepresentation(use_cdrv0_representation=True),
)
_CONFIGURATION = """<CycloneDDS><Domain Id="any">
<General><Interfaces><NetworkInterface name={interface}/></Interfaces></General>
</Domain></CycloneDDS>"""


class Writer:
    def __init__(self, participant: DomainParticipant, topic: Topic) -> None:
        self._writer = DataWriter(participant, topic, _WRITING)

    def write(self, packet: bytes) -> None:
        """A failure is silence, as on UDP."""
        ddspy_write(self._writer._ref, packet)

    def write_message(self, message: Any) -> None:
        with contextlib.suppress(DDSException):
            self._writer.write(message)


class Reader:
    """Keeps the newest `depth` samples that others wrote."""

    def __init__(self, participant: DomainParticipant, topic: Topic, depth: int) -> None:
        qos = Qos(
            Policy.Reliability.BestEffort, Policy.History.KeepLast(depth), Policy.IgnoreLocal.Participant
        )
        self._reader, self._type, self._depth = DataReader(participant, topic, qos), topic.data_type, depth

    def take(self) -> list[bytes]:
        return [packet for packet, info in ddspy_take(self._reader._ref, self._depth) if info.valid_data]

    def take_messages(self) -> list[Any]:
        messages = []
        for packet in self.take():
            with contextlib.suppress(struct.error, ValueError, IndexError):  # one that is malformed
                messages.append(self._type.deserialize(packet))
        return messages


class Participant:
    def __init__(self, link: DdsLink) -> None:
        self._domain = _join(link)
        self._participant = DomainParticipant(link.domain)
        self._topics: dict[str, Topic] = {}
        if link.loopback:
            with contextlib.suppress(PermissionError):  # only a simulated robot is on loopback
                tie_udp_sockets()  # the library listens on every interface, whichever it sends on

    def writer(self, topic: NamedType) -> Writer:
        return Writer(self._participant, self._topic(*topic))

    def reader(self, topic: NamedType, depth: int) -> Reader:
        return Reader(self._participant, self._topic(*topic), depth)

    def close(self) -> None:
        self._participant.__del__()  # the binding's only way to delete an entity, with all that it holds

    def _topic(self, name: str, data_type: Any) -> Topic:
        if name not in self._topics:
            self._topics[name] = Topic(self._participant, name, data_type)
        return self._topics[name]


@functools.cache
def _join(link: DdsLink) -> Domain:
    """Once for each process. With a configuration given, the library ignores CYCLONEDDS_URI."""
    _silence_log()
    try:
        return Domain(link.domain, _CONFIGURATION.format(interface=quoteattr(link.interface)))
    except (DDSException, UnicodeError):
        raise UserError(
            f"{link} cannot be joined; check the cable, and that it has an IPv4 address"
        ) from None


def _silence_log() -> None:
    """With the link down it prints a line for each packet, and a full terminal would stall the caller."""
    ignore = ctypes.CDLL(None).getpid  # any C function that has no effect and reads no argument
    DDS._dll_handle.dds_set_log_sink(ignore, None)
