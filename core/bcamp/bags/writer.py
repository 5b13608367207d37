"""A rosbag2 MCAP bag that survives its writer being killed, and that cannot fill the disk."""

import itertools
import os
import shutil
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import yaml
from mcap.writer import Writer

from bcamp.files import write_atomically

FLUSH_S = 0.4  # how often to call `flush`: what has come since the last call is lost to kill -9
LIMIT_MB = 2000
KEEP_FREE_MB = 500


class BagWriter:
    """Makes a new folder in `parent`, and never touches anything else there."""

    def __init__(self, parent: Path, limit_mb: float = LIMIT_MB, keep_free_mb: float = KEEP_FREE_MB) -> None:
        self.path = _new_folder(parent)
        self._limit_mb, self._keep_free_mb = limit_mb, keep_free_mb
        self._name = f"{self.path.name}_0.mcap"
        self._file = (self.path / self._name).open("xb")
        self._writer = Writer(self._file)
        self._writer.start(profile="ros2", library="bcamp")
        self._topics: dict[int, tuple[str, str]] = {}
        self._counts: Counter[int] = Counter()
        self._first_ns = self._last_ns = 0
        # The battery is pulled more often than the recorder is killed, but a slow card must not hold it up.
        self._disk = ThreadPoolExecutor(1)
        self._syncing = self._disk.submit(os.fsync, self._file.fileno())

    def add_topic(self, name: str, kind: str, definition: str) -> int:
        schema = self._writer.register_schema(kind, "ros2msg", definition.encode())
        channel = self._writer.register_channel(name, "cdr", schema, {"offered_qos_profiles": ""})
        self._topics[channel] = name, kind
        return channel

    def write(self, channel: int, time_ns: int, data: bytes) -> None:
        self._writer.add_message(channel, time_ns, data, time_ns)
        self._counts[channel] += 1
        self._first_ns, self._last_ns = min(self._first_ns or time_ns, time_ns), max(self._last_ns, time_ns)

    def flush(self) -> str:
        """Returns why the bag has to be closed now; empty while there is room."""
        self._writer.flush()
        if self._syncing.done():
            self._syncing = self._disk.submit(os.fsync, self._file.fileno())
        if self._file.tell() > self._limit_mb * 1e6:
            return f"the bag reached its limit of {self._limit_mb:g} MB (bag_limit_mb)"
        if shutil.disk_usage(self.path).free < self._keep_free_mb * 1e6:
            return f"less than {self._keep_free_mb:g} MB of the disk was free"
        return ""

    def close(self, stopped_early: str = "") -> None:
        with self._file:
            self._disk.shutdown()
            self._writer.finish()
            self._file.flush()
            os.fsync(self._file.fileno())
        span = {
            "starting_time": {"nanoseconds_since_epoch": self._first_ns},
            "duration": {"nanoseconds": self._last_ns - self._first_ns},
            "message_count": self._counts.total(),
        }
        usual = {"serialization_format": "cdr", "offered_qos_profiles": ""}
        information = {
            "version": 6,  # the newest that needs no type hashes; Humble reads it, and so does all since
            "storage_identifier": "mcap",
            **span,
            "topics_with_message_count": [
                {"topic_metadata": {"name": name, "type": kind, **usual}, "message_count": self._counts[key]}
                for key, (name, kind) in self._topics.items()
            ],
            "compression_format": "",
            "compression_mode": "",
            "relative_file_paths": [self._name],
            "files": [{"path": self._name, **span}],
            "custom_data": {"stopped_early": stopped_early},
        }
        text = yaml.dump({"rosbag2_bagfile_information": information}, Dumper=_Plain, sort_keys=False)
        write_atomically(self.path / "metadata.yaml", text.encode())


class _Plain(yaml.SafeDumper):
    def ignore_aliases(self, data: object) -> bool:
        return True


def _new_folder(parent: Path) -> Path:
    parent.mkdir(parents=True, exist_ok=True)
    name = time.strftime("a1_%Y-%m-%d_%H-%M-%S")
    for number in itertools.count(2):
        try:
            (parent / name).mkdir()
            break
        except FileExistsError:
            name = f"{name.partition('+')[0]}+{number}"
    return parent / name
