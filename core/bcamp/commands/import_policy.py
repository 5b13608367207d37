"""Wrap a walking actor from legged_gym, Isaac Lab or their kin into a policy file.

The actor is TorchScript, ONNX, an rsl_rl checkpoint or plain weights (.npz). The description is
a short YAML or JSON file of its observations and gains; docs/policy-file.md has an example.

    bcamp import-policy policy_1.pt actor.yaml --output mine.onnx
    bcamp eval mine.onnx
"""

import argparse
from pathlib import Path

from bcamp.errors import UserError
from bcamp.files import write_atomically
from bcamp.importing.description import Description
from bcamp.importing.wrap import wrap
from bcamp.schema import read_yaml, validate


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("actor", type=Path, help="a .pt, .onnx or .npz file")
    parser.add_argument("description", type=Path, help="its conventions, as YAML or JSON")
    parser.add_argument("-o", "--output", type=Path, required=True, help="the policy file to write")


def run(args: argparse.Namespace) -> None:
    description = validate(Description, read_yaml(args.description), args.description)
    if args.output.exists() and any(map(args.output.samefile, (args.actor, args.description))):
        raise UserError(f"{args.output}: is one of the inputs; choose another --output")
    write_atomically(args.output, wrap(args.actor, description))
    print(f"Wrote {args.output}. Before it goes on a robot, score it: bcamp eval {args.output}")
