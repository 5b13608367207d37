"""A bag's time series as flat tables: arrays for a program, and CSV files for anything else."""

import contextlib
import csv
import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from bcamp import robots
from bcamp.bags import topics
from bcamp.bags.columns import Columns, blocks, concatenate
from bcamp.bags.policies import text
from bcamp.bags.reader import BagReader
from bcamp.behaviors.behavior import FORWARD, LEFTWARD, YAW_RATE
from bcamp.report import build, mishaps
from bcamp.report.motion import Motion
from bcamp.report.run import IDLE, Run

TABLES = ("motion", *(name for name in topics.LAYOUTS if name != "policy_info"))
CSV_ROWS = 5000  # turned into text at a time
TIME_DECIMALS = 6
FORMULA_SIGNS = ("=", "+", "-", "@")  # a spreadsheet would run a cell that starts with one of these


def time_series(bag: str | Path, model: str | Path | None = None) -> dict[str, Columns]:
    """Every time series of a bag, by table and column, exactly as `bcamp report --export` writes them.

    Each column is a one-dimensional array whose name ends in its unit, so `pandas.DataFrame` takes a table
    as it is. `model` is as `--model`. The whole bag is held in memory.
    """
    loaded = build.load(Path(bag).expanduser(), robots.load(model) if model else None)
    parts: dict[str, list[Columns]] = defaultdict(list)
    for table, columns in _parts(loaded):
        parts[table].append(columns)
    return {table: concatenate(parts.pop(table)) for table in list(parts)}


def write_csv(bag: build.LoadedBag, folder: Path) -> None:
    """One file for each table, written piece by piece.

    Once all are complete, they replace any earlier export.
    """
    finished: dict[Path, Path] = {}
    try:
        with contextlib.ExitStack() as open_files:
            writers: dict[str, Any] = {}
            for table, columns in _parts(bag):
                if table not in writers:
                    partial = folder / f".{table}.csv.partial"
                    finished[partial] = folder / f"{table}.csv"
                    file = open_files.enter_context(partial.open("w", encoding="utf-8", newline=""))
                    writers[table] = csv.writer(file)
                    writers[table].writerow(columns)
                for rows in blocks(len(columns["time_s"]), CSV_ROWS):
                    writers[table].writerows(
                        zip(*(_cells(column[rows]) for column in columns.values()), strict=True)
                    )
        for earlier in csv_files(folder):
            earlier.unlink()
        for partial, path in finished.items():
            partial.replace(path)
    finally:
        for partial in finished:
            partial.unlink(missing_ok=True)


def csv_files(folder: Path) -> list[Path]:
    """Those that are named as `write_csv` names its own."""
    return sorted(path for path in folder.glob("*.csv") if path.stem.rpartition(".")[2] in TABLES)


def _cells(column: np.ndarray) -> list[Any]:
    if column.dtype.kind == "U":
        return [
            f"'{words}" if words.lstrip().startswith(FORMULA_SIGNS) else words for words in column.tolist()
        ]
    if column.dtype.kind == "f":  # with the fewest digits that give the same number back
        return np.where(np.isnan(column), "", column.astype(str)).tolist()
    return (column.astype(np.uint8) if column.dtype.kind == "b" else column).tolist()


def _parts(bag: build.LoadedBag) -> Iterator[tuple[str, Columns]]:
    """Each table's rows in order, a few minutes at a time. It reads the bag a second time."""
    prefixes = _prefixes(list(bag.runs))
    for namespace, run in bag.runs.items():
        if run.motion:
            for columns in _motion(run, run.motion):
                yield f"{prefixes[namespace]}motion", columns
    for piece in BagReader(bag.reader.path).pieces():
        for namespace in sorted(piece.keys() & bag.runs.keys()):
            for role, columns in piece[namespace].items():
                time = bag.runs[namespace].recording.clock.time_s(columns).round(TIME_DECIMALS)
                yield (
                    prefixes[namespace] + role,
                    {"time_s": time, "stamp_s": columns["stamp"], **_flat(role, columns)},
                )


def _prefixes(namespaces: list[str]) -> dict[str, str]:
    """What tells the tables of several robots apart. A namespace is the bag's word, so it makes no path."""
    if len(namespaces) == 1:
        return {namespaces[0]: ""}
    names = [re.sub(r"\W", "_", namespace.strip("/"))[:100] or "root" for namespace in namespaces]
    if len(set(names)) < len(names):
        names = [f"{name}_{number}" for number, name in enumerate(names, 1)]
    return {namespace: f"{name}." for namespace, name in zip(namespaces, names, strict=True)}


def _flat(role: str, columns: Columns) -> Columns:
    flat = {}
    for name, column in topics.LAYOUTS[role].items():
        if column.unit == topics.TEXT:
            if not column.items:
                distinct, which = np.unique(
                    columns.get(name, np.zeros_like(columns["stamp"], "S1")), return_inverse=True
                )
                flat[name] = np.array([text(raw) for raw in distinct.tolist()])[which]
        elif column.items:
            for item, values in zip(column.items, columns[name].T, strict=True):
                flat["_".join(filter(None, [name.removesuffix("_wxyz"), item, column.unit]))] = values
        else:
            flat["_".join(filter(None, [name, column.unit]))] = columns[name]
    return flat


def _motion(run: Run, motion: Motion) -> Iterator[Columns]:
    """What the report derives, and draws in its charts."""
    path, falls = motion.path().astype(np.float32), mishaps.find_falls(run, motion)
    fallen = np.zeros(len(motion.time), bool)
    for fall in falls:
        fallen[np.searchsorted(motion.time, fall.time) : np.searchsorted(motion.time, fall.end, "right")] = (
            True
        )
    for rows in blocks(len(motion.time)):
        time, velocity = motion.time[rows], motion.velocity[rows]
        ids, which = np.unique(run.shown.at(time), return_inverse=True)
        columns = {
            "time_s": time.round(TIME_DECIMALS),
            "behavior": np.array(["" if key == IDLE else run.behavior(key).name for key in ids.tolist()])[
                which
            ],
            "x_m": path[rows, 0],
            "y_m": path[rows, 1],
            "height_m": motion.height[rows],
            "forward_m_s": velocity[:, FORWARD],
            "leftward_m_s": velocity[:, LEFTWARD],
            "yaw_rate_rad_s": velocity[:, YAW_RATE],
            "tilt_rad": motion.tilt(rows),
        }
        if run.command:
            items = topics.LAYOUTS["joint_targets"]["command"].items
            columns |= {
                f"command_{item}": values for item, values in zip(items, run.command.at(time).T, strict=True)
            }
        if motion.contact is not None:
            columns |= {
                f"contact_{leg}": down for leg, down in zip(robots.LEGS, motion.contact[rows].T, strict=True)
            }
        known = {"airborne": motion.airborne, "fallen": fallen if motion.has_attitude else None}
        known |= {"power_W": motion.power, "highest_torque_Nm": motion.peak_torque}
        yield columns | {name: values[rows] for name, values in known.items() if values is not None}
