"""From a bag to its reports, one for each robot in it."""

from datetime import datetime, timezone
from pathlib import Path
from typing import Any

import numpy as np

from bcamp.bags.reader import Bag, read_bag
from bcamp.files import write_atomically
from bcamp.policy import Policy
from bcamp.report import charts, figures, page, replay
from bcamp.report.run import MEASURED, Run, text

FORMAT = 1
Report = dict[str, Any]

# topic: what a report lacks without it
NEEDED = {
    "robot_state": "temperature or latency",
    "joint_targets": "commanded height or latency",
    "status": "faults",
    "policy_info": "name or hash of the policy",
}


def report_bag(path: Path, policy: Policy | None = None) -> list[Report]:
    """Each can be written as JSON. Its `charts` are for the page alone."""
    bag = read_bag(path)
    return [_report(bag, namespace, policy) for namespace in sorted(bag.robots)]


def page_path(bag: Path) -> Path:
    """Beside the bag, and never in it."""
    bag = bag.absolute().parent if bag.name == "metadata.yaml" else bag.resolve()
    return bag.with_name(f"{bag.name}.html")


def write_report(bag: Path) -> Path:
    write_atomically(page_path(bag), page.render(report_bag(bag)).encode())
    return page_path(bag)


def _report(bag: Bag, namespace: str, policy: Policy | None) -> Report:
    run = Run(bag.robots[namespace])
    policies = zip(run.info["name"], run.info["sha256"], strict=True) if run.info else ()
    report = {
        "name": text(f"{bag.path.resolve().name} {namespace * (len(bag.robots) > 1)}").strip(),
        "bag": text(str(bag.path)),
        "namespace": namespace,
        "started": datetime.fromtimestamp(max(run.started, 0), timezone.utc).isoformat(timespec="seconds"),
        "policies": [
            {"name": text(name), "sha256": text(digest)} for name, digest in dict.fromkeys(policies)
        ],
        "source": run.motion.source if run.motion else None,
        "problems": [text(line) for line in bag.problems],
        "notes": [text(line) for line in bag.notes] + _omissions(run),
        "messages": bag.counts,
        **figures.analyse(run),
    }
    difference = None
    if policy:
        difference = replay.differences(run, policy)
        report["replay"] = found = replay.describe(run, policy, difference)
        report["figures"] |= figures.label(
            {"replay_rms": found["rms"], "replay_max": found["largest"]}, MEASURED
        )
    return _plain(report) | {"charts": charts.charts(run, difference)}


def _omissions(run: Run) -> list[str]:
    notes = [
        f"the bag has no {name}, so no {lost}" for name, lost in NEEDED.items() if name not in run.topics
    ]
    if run.motion is None:
        notes.append("without robot_state, ground_truth or odom, nothing tells how the robot moved")
    if (run.behavior.values < 0).all():
        notes.append("no policy drove the robot in this bag")
    if run.state:
        steps = np.diff(run.state["seq"])
        if lost := int((steps[(steps > 0) & (steps < 2**31)] - 1).sum()):
            notes.append(f"{lost} states were not recorded, and {len(steps) + 1} were")
    return notes


def _plain(value: Any) -> Any:
    """With Python's own numbers, rounded, and None for NaN."""
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, float):
        return round(value, 6) if abs(value) < float("inf") else None
    if isinstance(value, dict):
        return {key: _plain(item) for key, item in value.items()}
    return [_plain(item) for item in value] if isinstance(value, list) else value
