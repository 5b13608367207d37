"""Measure what each behavior of a policy needs, and write that into the policy file.

The pilot refuses an order for which the ground is too steep, or the limits of torque or power too low, and
goes by these figures. Measure them after any training, before the policy drives a real robot. Nothing else in
the file changes. docs/evaluation.md gives the method.

    bcamp needs mine.onnx
    bcamp needs mine.onnx --behavior backflip --dry-run
"""

import argparse
import json
import sys
from pathlib import Path

import yaml

from bcamp import robots
from bcamp.commands.eval import split_names
from bcamp.evaluation import needs


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("policy", type=Path, metavar="POLICY")
    add("--behavior", nargs="+", metavar="NAME", help="only these, and their mirror images (default: all)")
    robots.add_model_option(parser, "the policy's")
    add("--dry-run", action="store_true", help="print the needs, and leave the file as it is")
    add("--json", action="store_true", help="print JSON in place of YAML")


def run(args: argparse.Namespace) -> int:
    """The status is 1 if the policy cannot perform one of the behaviors."""
    find = needs.survey if args.dry_run else needs.update
    measured = find(args.policy, split_names(args.behavior) or None, robots.chosen_model(args))
    shown = {
        name: each.model_dump(mode="json", exclude_defaults=True) for name, each in measured.needs.items()
    }
    if args.json:
        print(json.dumps(shown))
    elif shown:
        print(yaml.safe_dump(shown, default_flow_style=None, sort_keys=False), end="")
    for name, failure in measured.failures.items():
        print(f"The policy cannot perform {name} ({failure}), so that keeps its needs.", file=sys.stderr)
    if measured.needs and not args.dry_run:
        print(f"Wrote the needs of {', '.join(measured.needs)} into {args.policy}.", file=sys.stderr)
    return int(bool(measured.failures))
