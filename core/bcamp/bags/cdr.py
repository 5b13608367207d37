"""Decoding many CDR messages at once, straight into columns.

Each message has a cursor, and all cursors pass each field together. So the Python that runs depends on
the number of fields, and not on the number of messages.
"""

from collections.abc import Collection

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from bcamp.bags.definitions import PRIMITIVES, SEQUENCE, Field

MAX_TEXT = 400  # bytes of a string that are kept
MAX_ITEMS = 128  # in an array; only a field that is not wanted may have more
MAX_FIELDS = 4000  # passed in one message, with every nested type and item counted
MAX_DEPTH = 8
PADDING = bytes(8 * MAX_ITEMS)  # must follow the last message, so that a read of fixed width stays in bounds

Columns = dict[str, np.ndarray]


def decode(
    types: dict[str, list[Field]],
    kind: str,
    wanted: Collection[str],
    data: bytes,
    starts: np.ndarray,
    ends: np.ndarray,
) -> tuple[Columns, np.ndarray]:
    """The `wanted` fields by dotted path, and which messages were sound. Strings are left as bytes.

    Items past the end of a message's sequence are empty or zero. A bad definition is a ValueError.
    """
    cursors = _Cursors(types, wanted, np.frombuffer(data, np.uint8), starts, ends)
    columns = cursors.message(kind, "", np.ones(len(starts), bool))
    return columns, cursors.sound & (ends - cursors.at < 8)  # more than padding is left of another type


class _Cursors:
    def __init__(
        self,
        types: dict[str, list[Field]],
        wanted: Collection[str],
        data: np.ndarray,
        starts: np.ndarray,
        ends: np.ndarray,
    ) -> None:
        self._types, self._wanted, self._data, self._ends = types, wanted, data, ends
        self._origin = starts + 4  # alignment counts from after the encapsulation header
        self.sound = (self._origin <= ends) & (data[starts] == 0) & (data[starts + 1] == 1)  # little-endian
        self.at = np.minimum(self._origin, ends)
        self._passed = 0

    def message(self, kind: str, prefix: str, active: np.ndarray) -> Columns:
        if kind not in self._types or prefix.count(".") > MAX_DEPTH:
            raise ValueError(f"{kind} is undefined, or nested deeper than {MAX_DEPTH}")
        columns: Columns = {}
        for field in self._types[kind]:
            columns |= self._field(field.kind, field.length, prefix + field.name, active)
        return columns

    def _field(self, kind: str, length: int | None, path: str, active: np.ndarray) -> Columns:
        self._passed += 1
        if self._passed > MAX_FIELDS:
            raise ValueError(f"more than {MAX_FIELDS} fields")
        wanted = path in self._wanted
        if length is None and kind == "string":
            sizes = self._count(active)
            start = self._advance(sizes, 1, active)
            return {path: self._text(start, sizes * active)} if wanted else {}
        if length is None and kind not in PRIMITIVES:
            return self.message(kind, path + ".", active)

        counts = self._count(active) if length == SEQUENCE else 1 if length is None else length
        if kind in PRIMITIVES and not (wanted and length == SEQUENCE):
            dtype = np.dtype(PRIMITIVES[kind])
            start = self._advance(counts * dtype.itemsize, dtype.itemsize, active & (counts > 0))
            if not wanted or (length or 0) > MAX_ITEMS:
                return {}
            values = self._read(start, dtype, length or 1)
            values[~active] = 0
            return {path: values[:, 0] if length is None else values}

        self.sound &= ~active | (counts <= MAX_ITEMS)
        most = max(int(np.max(counts * (active & self.sound))), 1)
        items = [self._field(kind, None, path, active & (index < counts)) for index in range(most)]
        return {key: np.stack([item[key] for item in items], 1) for key in items[0]}

    def _count(self, active: np.ndarray) -> np.ndarray:
        return self._read(self._advance(4, 4, active), np.dtype("<u4"), 1)[:, 0].astype(np.int64)

    def _advance(self, size: np.ndarray | int, alignment: int, active: np.ndarray) -> np.ndarray:
        start = self.at + ((self._origin - self.at) & (alignment - 1))
        end = np.where(active, start + size, self.at)
        self.sound &= end <= self._ends
        self.at = np.minimum(end, self._ends)
        return np.minimum(start, self._ends)

    def _read(self, start: np.ndarray, dtype: np.dtype, count: int) -> np.ndarray:
        raw = sliding_window_view(self._data, count * dtype.itemsize)[start]
        return raw != 0 if dtype.kind == "b" else raw.view(dtype)

    def _text(self, start: np.ndarray, sizes: np.ndarray) -> np.ndarray:
        width = int(np.clip((sizes * self.sound).max(), 1, MAX_TEXT))
        raw = self._read(start, np.dtype("u1"), width)
        raw *= np.arange(width) < sizes[:, None]
        return raw.view(f"S{width}")[:, 0]
