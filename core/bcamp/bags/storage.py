"""Every message of one MCAP or sqlite3 file, in batches, whatever state the file was left in.

Indexes are not trusted and not needed, so an unfinished file reads like any other. The `mcap` and
`rosbags` readers make several objects of each message, which is most of their time.
"""

import contextlib
import os
import shutil
import sqlite3
import struct
import tempfile
import zlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import BinaryIO, NamedTuple

import lz4.frame
import numpy as np
import zstandard

from bcamp.bags.cdr import PADDING
from bcamp.errors import UserError

MCAP, SQLITE, ZSTD = b"\x89MCAP0\r\n", b"SQLite format 3\0", b"\x28\xb5\x2f\xfd"
BATCH_BYTES = 4 * 2**20
MAX_RECORD = 256 * 2**20  # bytes of one chunk or message, once decompressed
MAX_EXPANSION = 1000  # of a file that was compressed whole

_FOOTER, _SCHEMA, _CHANNEL, _MESSAGE, _CHUNK, _STATISTICS = 2, 3, 4, 5, 6, 11
_RECORD = struct.Struct("<BQ")
_MESSAGE_HEAD = np.dtype(
    [("op", "u1"), ("size", "<i8"), ("channel", "<u2"), ("seq", "<u4"), ("time", "<i8"), ("sent", "<i8")]
)


class Topic(NamedTuple):
    name: str
    kind: str
    definition: str  # empty if the file has none in .msg form


class Batch(NamedTuple):
    topic: Topic
    data: bytes  # ends with PADDING
    starts: np.ndarray
    ends: np.ndarray
    times_ns: np.ndarray


@dataclass
class Findings:
    problems: list[str] = field(default_factory=list)  # damage: messages that were recorded are lost
    notes: list[str] = field(default_factory=list)


def batches(path: Path, found: Findings, progress: Callable[[int], object]) -> Iterator[Batch]:
    """`progress` is given the bytes read since its last call."""
    with contextlib.ExitStack() as exits:
        name, file = path.name, exits.enter_context(path.open("rb"))
        if file.peek(4).startswith(ZSTD):
            progress(path.stat().st_size)
            path, progress = Path(exits.enter_context(tempfile.TemporaryDirectory())) / "expanded", int
            _expand(file, path, name, found)
            file = exits.enter_context(path.open("rb"))
        head = file.peek(16)
        if head.startswith(MCAP):
            yield from _Mcap(file, name, found).batches(progress)
        elif head.startswith(SQLITE):
            yield from _sqlite(path, name, found)
            progress(path.stat().st_size)
        else:
            found.problems.append(f"{name} is {'neither MCAP nor sqlite3' if head else 'empty'}")


def expand_messages(batch: Batch) -> Batch:
    """Undoes `--compression-mode message`. CDR starts with a zero, so it cannot be taken for zstd."""
    if batch.data[batch.starts[0] : batch.starts[0] + 4] != ZSTD:
        return batch
    expander, messages = zstandard.ZstdDecompressor(), []
    for start, end in zip(batch.starts.tolist(), batch.ends.tolist(), strict=True):
        try:
            messages.append(expander.stream_reader(batch.data[start:end]).read(2**13))  # a robot's are small
        except zstandard.ZstdError:
            messages.append(b"")
    return _join(batch.topic, messages, batch.times_ns)


def _join(topic: Topic, messages: list[bytes], times_ns: np.ndarray) -> Batch:
    sizes = np.fromiter(map(len, messages), np.int64, len(messages))
    ends = sizes.cumsum()
    return Batch(topic, b"".join([*messages, PADDING]), ends - sizes, ends, times_ns)


def _expand(file: BinaryIO, target: Path, name: str, found: Findings) -> None:
    limit = MAX_EXPANSION * os.fstat(file.fileno()).st_size + 2**20
    with target.open("wb") as out:
        try:
            for piece in zstandard.ZstdDecompressor().read_to_iter(file):
                if out.write(piece) and out.tell() > limit:
                    raise UserError(f"{name} expands over {MAX_EXPANSION} times; unpack it with `zstd -d`")
        except zstandard.ZstdError:
            found.problems.append(f"{name} does not decompress to its end")


class _Mcap:
    def __init__(self, file: BinaryIO, name: str, found: Findings) -> None:
        self._file, self._name, self._found = file, name, found
        self._size = os.fstat(file.fileno()).st_size
        self._schemas: dict[int, tuple[str, str]] = {}
        self._topics: dict[int, Topic] = {}
        self._counted = self._read = self._bad = 0
        self._zstd = zstandard.ZstdDecompressor()

    def batches(self, progress: Callable[[int], object]) -> Iterator[Batch]:
        file, closed = self._file, self._read_summary()
        at = reported = file.seek(len(MCAP))
        pending, size, op = [], 0, 0
        while op != _FOOTER and at + _RECORD.size <= self._size:
            op, length = _RECORD.unpack(head := file.read(_RECORD.size))
            if not op or length > self._size - at - _RECORD.size:
                op = 0
                break
            at += _RECORD.size + length
            if not _SCHEMA <= op <= _CHUNK:
                file.seek(at)
                continue
            self._check_size(length)
            pending.append(self._open_chunk(file.read(length)) if op == _CHUNK else head + file.read(length))
            if (size := size + len(pending[-1])) > BATCH_BYTES:
                yield from self._split(b"".join([*pending, PADDING]))
                progress(at - reported)
                pending, size, reported = [], 0, at
        yield from self._split(b"".join([*pending, PADDING]))
        progress(self._size - reported)

        if self._bad or self._read < self._counted or (closed and op != _FOOTER):
            of = f" of its {self._counted}" if self._counted else ""
            self._found.problems.append(f"{self._name} is damaged: {self._read}{of} messages could be read")
        elif op != _FOOTER:
            rest = f"; its last {self._size - at} bytes hold no whole record" if at < self._size else ""
            self._found.notes.append(f"{self._name} was never closed, or was cut short{rest}")

    def _read_summary(self) -> bool:
        """Learns the topics from the end of a closed file, so that a damaged first chunk loses no more."""
        self._file.seek(max(self._size - 28, 0))
        footer = self._file.read()
        if len(footer) < 28 or not footer.endswith(MCAP):
            return False
        start, _, checksum = struct.unpack_from("<QQI", footer)
        if 0 < start < self._size < start + MAX_RECORD:
            self._file.seek(start)
            summary = self._file.read()[: -len(MCAP)]
            if checksum in (0, zlib.crc32(summary[:-4])):
                list(self._split(summary + PADDING))
        return True

    def _check_size(self, size: int) -> None:
        if size > MAX_RECORD:
            raise UserError(f"{self._name} is damaged, or has a record over the limit of {MAX_RECORD} bytes")

    def _open_chunk(self, body: bytes) -> bytes:
        with contextlib.suppress(struct.error, zstandard.ZstdError, RuntimeError):  # the last is lz4's
            size, checksum, length = struct.unpack_from("<16xQII", body)
            method, records = body[32 : 32 + length], body[40 + length :]
            self._check_size(size)
            if method == b"zstd":
                records = self._zstd.stream_reader(records).read(size)
            elif method == b"lz4":
                records = lz4.frame.LZ4FrameDecompressor().decompress(records, size)
            if len(records) == size and checksum in (0, zlib.crc32(records)):
                return records
        self._bad += 1
        return b""

    def _split(self, data: bytes) -> Iterator[Batch]:
        places: list[int] = []
        at, end, unpack, keep = 0, len(data) - len(PADDING), _RECORD.unpack_from, places.append
        while at < end:  # the only Python that runs for each message
            op, length = unpack(data, at)
            if op == _MESSAGE:
                keep(at)
            else:
                self._learn(op, data[at + 9 : at + 9 + length])
            at += 9 + length
        if at > end:
            self._bad += 1
            del places[-1:]
        starts = np.array(places, np.int64)
        windows = np.lib.stride_tricks.sliding_window_view(np.frombuffer(data, "u1"), _MESSAGE_HEAD.itemsize)
        heads = windows[starts].view(_MESSAGE_HEAD)[:, 0]
        ends = starts + 9 + heads["size"]
        starts = np.minimum(starts + _MESSAGE_HEAD.itemsize, ends)
        order = np.argsort(heads["channel"], kind="stable")
        channels, firsts = np.unique(heads["channel"][order], return_index=True)
        for channel, rows in zip(channels.tolist(), np.split(order, firsts[1:]), strict=False):
            if channel in self._topics:
                self._read += len(rows)
                yield Batch(self._topics[channel], data, starts[rows], ends[rows], heads["time"][rows])
            else:
                self._bad += 1

    def _learn(self, op: int, body: bytes) -> None:
        try:
            if op == _SCHEMA:
                kind, encoding, text = _strings(body, 2, 3)
                self._schemas[struct.unpack_from("<H", body)[0]] = kind, text if encoding == "ros2msg" else ""
            elif op == _CHANNEL:
                channel, schema = struct.unpack_from("<HH", body)
                (name,) = _strings(body, 4, 1)
                self._topics[channel] = Topic(name, *self._schemas.get(schema, ("", "")))
            elif op == _STATISTICS:
                (self._counted,) = struct.unpack_from("<Q", body)
        except struct.error:
            self._bad += 1


def _strings(body: bytes, at: int, count: int) -> Iterator[str]:
    for _ in range(count):
        (length,) = struct.unpack_from("<I", body, at)
        at += 4 + length
        yield body[at - length : at].decode(errors="replace")


def _sqlite(path: Path, name: str, found: Findings) -> Iterator[Batch]:
    with contextlib.ExitStack() as exits:
        options = "immutable=1"
        # sqlite finishes an interrupted file by writing to it, which it may do to a copy only.
        beside = {end: Path(f"{path}{end}") for end in ("-wal", "-journal")}
        if leftovers := [end for end, file in beside.items() if file.exists() and file.stat().st_size]:
            copy = Path(exits.enter_context(tempfile.TemporaryDirectory())) / "copy"
            for end in ("", *leftovers):
                shutil.copyfile(f"{path}{end}", f"{copy}{end}")
            path, options = copy, "mode=rw"
            found.notes.append(f"{name} was never closed")
        try:
            database = sqlite3.connect(f"{path.absolute().as_uri()}?{options}", uri=True)
            exits.callback(database.close)
            yield from _rows(database)
        except (sqlite3.Error, UnicodeDecodeError) as error:
            found.problems.append(f"{name} is damaged: {error}")


def _rows(database: sqlite3.Connection) -> Iterator[Batch]:
    database.text_factory = lambda raw: raw.decode(errors="replace")
    texts = {}
    if database.execute("SELECT 1 FROM sqlite_master WHERE name = 'message_definitions'").fetchone():
        query = "SELECT topic_type, encoded_message_definition FROM message_definitions WHERE encoding = ?"
        texts = dict(database.execute(query, ["ros2msg"]))
    topics = {
        key: Topic(str(name), str(kind), str(texts.get(kind, "")))
        for key, name, kind in database.execute("SELECT id, name, type FROM topics")
    }
    # Only a robot's messages are decoded, and they are small; a camera's need only be counted.
    rows = database.execute(
        """SELECT CAST(topic_id AS INTEGER), CAST(timestamp AS INTEGER),
        CASE WHEN length(data) < 8192 THEN CAST(data AS BLOB) ELSE x'' END
        FROM messages WHERE topic_id NOT NULL AND timestamp NOT NULL"""
    )
    while some := rows.fetchmany(10_000):
        keys, times, messages = zip(*some, strict=True)
        key_column, time_column = np.array(keys), np.array(times)
        for key in set(keys) & set(topics):
            chosen = np.flatnonzero(key_column == key)
            yield _join(topics[key], [messages[row] for row in chosen.tolist()], time_column[chosen])
