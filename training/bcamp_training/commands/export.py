"""Turn a checkpoint into a policy file, and check the file against the torch networks.

example:
  bcamp export runs/paper/best.pt --out paper.onnx
"""

import argparse
import tempfile
from pathlib import Path

from bcamp import outputs
from bcamp.errors import UserError
from bcamp.files import write_atomically
from bcamp_training import checkpoint, terms
from bcamp_training.export import export


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "checkpoint", type=Path, help="a run's best.pt or last.pt, `shipped`, or a robot's name"
    )
    parser.add_argument("--out", type=Path, metavar="FILE", help="default: the checkpoint's name, with .onnx")
    terms.add_extend_option(parser)
    outputs.add_force_option(parser)


def run(args: argparse.Namespace) -> None:
    loaded = checkpoint.load(args.checkpoint)
    out = args.out or args.checkpoint.with_suffix(".onnx")
    if out.suffix != ".onnx":
        raise UserError(f"--out {out}: a policy file's name ends in .onnx")
    # Only the very same file is sure to lose nothing by being replaced, so the export comes before the claim.
    with tempfile.TemporaryDirectory() as scratch:
        draft = Path(scratch, out.name)
        difference, policy = export(loaded, draft, terms.load_files(args.extend)), draft.read_bytes()
    with outputs.claim_file(
        out, force=args.force, inputs=[args.checkpoint], remakeable=lambda path: path.read_bytes() == policy
    ):
        write_atomically(out, policy)
    print(f"Wrote {out}; it differs from the torch networks by at most {difference:.1e}.")
