"""The Unitree remote, whose 40 bytes arrive inside every state."""

import struct
from typing import NamedTuple

# In the order of their bits
BUTTONS = (
    "R1", "L1", "start", "select", "R2", "L2", "F1", "F2",
    "A", "B", "X", "Y", "up", "right", "down", "left",
)  # fmt: skip
DEAD_ZONE = 0.08  # that of Unitree's own controller
FROZEN_S = 2.0

_LAYOUT = struct.Struct("<2xHfff4xf16x")  # buttons, lx, rx, ry, ly
_STOP = 1 << BUTTONS.index("B")  # alone or in L2+B, which owners know as damping


class Remote(NamedTuple):
    axes: tuple[float, float, float, float] = (0.0, 0.0, 0.0, 0.0)  # lx, ly, rx, ry; right and up are +1
    buttons: tuple[int, ...] = (0,) * len(BUTTONS)

    @property
    def neutral(self) -> bool:
        return all(abs(axis) <= DEAD_ZONE for axis in self.axes)


def decode_remote(data: bytes) -> Remote:
    bits, lx, rx, ry, ly = _LAYOUT.unpack(data)
    return Remote((lx, ly, rx, ry), tuple(bits >> i & 1 for i in range(len(BUTTONS))))


def encode_remote(*pressed: str, lx: float = 0.0, ly: float = 0.0, rx: float = 0.0, ry: float = 0.0) -> bytes:
    return _LAYOUT.pack(sum(1 << BUTTONS.index(name) for name in pressed), lx, rx, ry, ly)


def stop_pressed(data: bytes) -> bool:
    return bool((data[2] | data[3] << 8) & _STOP)


class RemoteWatch:
    """Withholds the remote while it cannot be trusted.

    Its bytes carry no counter, and the robot may repeat the last ones when the radio is lost. A thumb
    never holds a stick perfectly still, so a deflection that stays the same to the bit counts as frozen.
    """

    def __init__(self) -> None:
        self._data, self._changed_at = b"", 0.0

    def read(self, data: bytes, now: float) -> Remote | None:
        """None while the remote has never spoken, reports nonsense, or is frozen with a stick held."""
        if data != self._data:
            if not self._data and not any(data):
                return None
            self._data, self._changed_at = data, now
        remote = decode_remote(data)
        frozen = not remote.neutral and now - self._changed_at > FROZEN_S
        return remote if not frozen and all(abs(axis) < 1.1 for axis in remote.axes) else None
