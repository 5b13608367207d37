"""Fit command delay, motor strength, joint friction and joint offsets to a recording of your robot.

Record about 20 s of walking, sidestepping and turning on a level floor, both low and high. The robot file
goes to `bcamp train`, `eval`, `play` and `sim` as --robot FILE. See docs/calibration.md.

    bcamp calibrate ~/bcamp_bags/a1_2026-05-04_10-12-30 --payload 1.2 --out my_a1.yaml
"""

import argparse
import json
import sys
from pathlib import Path
from typing import Any

import yaml

from bcamp import outputs, robots
from bcamp.bags.policies import robot_of, text
from bcamp.bags.reader import read_bag
from bcamp.calibration import clips, fit, unknowns
from bcamp.errors import UserError
from bcamp.files import write_atomically
from bcamp.robots import Robot
from bcamp.schema import read_yaml, validate
from bcamp.sim import Conditions

WORST_FIT = 0.04  # rad RMS; a model that misses by more has not explained the recording
DECIMALS = 4
HEADER = "# Fitted by bcamp calibrate. Units: kg, s, N m and rad.\n"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("bag", type=Path, metavar="BAG")
    add("-o", "--out", type=Path, default=Path("robot.yaml"), metavar="FILE", help="default: %(default)s")
    add("--payload", type=float, metavar="KG", help="what the robot carried; weigh it, as it is not fitted")
    add("--robot", type=Path, metavar="FILE", help="what else is known, such as the floor's `friction`")
    robots.add_model_option(parser, f"the one that the bag names, or else {robots.DEFAULT}")
    outputs.add_force_option(parser)
    add("--json", action="store_true")


def run(args: argparse.Namespace) -> None:
    given = read_yaml(args.robot) if args.robot else {}
    validate(Conditions, given, args.robot)  # by itself first, so that a mistake is laid at the right door
    given |= {} if args.payload is None else {"payload": args.payload}
    known = validate(Conditions, given, "--payload")

    with outputs.claim_file(args.out, force=args.force, inputs=_inputs(args)):
        robot, pieces = _read_clips(args.bag, robots.chosen_model(args))
        found = fit.fit(robot, pieces, known)
        if not found.rms_after < WORST_FIT or unknowns.is_at_a_bound(found.values):
            raise UserError(
                f"no {text(robot.name).upper()} on a level floor explains this bag (the best misses its "
                f"joint angles by {found.rms_after:.3f} rad), so nothing was written; check the payload, "
                "and record again with no leash or stand"
            )
        fields: dict[str, Any] = {"format": 1, "model": robot.name, "payload": known.payload}
        fields |= given | unknowns.by_key(found.values.round(DECIMALS))
        fields = validate(Conditions, fields, args.out).model_dump(mode="json", exclude_unset=True)
        document = yaml.safe_dump(fields, sort_keys=False, default_flow_style=None, width=200)
        write_atomically(args.out, (HEADER + document).encode())

    if args.json:
        _print_json(found, len(pieces), fields, args.out)
    else:
        _print_table(found, len(pieces), args.out)


def _inputs(args: argparse.Namespace) -> list[Path | None]:
    """With the files in the folders of the bag and of the model, which has a robot.yaml of its own."""
    folders = [Path(name) for name in (args.bag, args.model) if name and Path(name).is_dir()]
    return [args.bag, args.robot, *(file for folder in folders for file in folder.iterdir())]


def _read_clips(path: Path, model: Robot | None) -> tuple[Robot, list[clips.Clip]]:
    try:
        bag = read_bag(path, only=clips.TOPICS)
    except MemoryError:
        raise UserError(f"{path}: out of memory; calibrate from a recording of about 20 s") from None
    namespaces = [name for name, topics in bag.robots.items() if topics] or list(bag.robots)
    if len(namespaces) > 1:
        raise UserError(f"{path} holds several robots ({text(', '.join(namespaces))}); record one alone")
    for problem in bag.problems:
        print(f"bcamp: {text(problem)}; going on with the rest", file=sys.stderr)
    (namespace,) = namespaces
    robot = robot_of(bag.policies[namespace], model, path) or robots.load()
    return robot, clips.cut(robot, bag.robots[namespace])


def _print_json(found: fit.Fit, clip_count: int, fields: dict[str, Any], out: Path) -> None:
    quality = {"clips": clip_count, "rms_before": found.rms_before, "rms_after": found.rms_after}
    errors = unknowns.by_key(found.errors.round(DECIMALS + 1))
    print(json.dumps({"file": str(out), "robot": fields, "errors": errors, **quality}, indent=1))


def _print_table(found: fit.Fit, clip_count: int, out: Path) -> None:
    rows = [(label, unknown.unit) for unknown in unknowns.UNKNOWNS for label in unknown.labels]
    for (label, unit), value, error in zip(rows, found.values, found.errors, strict=True):
        print(f"{label:26}{value:8.4f} ± {error:.4f} {unit}")
    print(
        f"\nOver {clip_count} clips of {clips.CLIP_S:g} s, the simulation misses the joint angles by "
        f"{found.rms_after:.4f} rad RMS; it was {found.rms_before:.4f} before.\nWrote {out}"
    )
