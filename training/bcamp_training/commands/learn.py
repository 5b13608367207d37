"""Teach a policy one more behavior: solve its file, preview it, fine-tune, and score the result.

The policy's other behaviors are kept. Each stage prints the command that does the same by itself.
docs/new-skill.md is the tutorial.

examples:
  bcamp learn examples/skills/side_hop.yaml
  bcamp learn canter.yaml canter0.json canter1.json --out runs/canter
  bcamp learn wave.yaml --start-from runs/hop/best.pt
"""

import argparse
import shlex
import sys
import tempfile
from pathlib import Path

import yaml

from bcamp import behaviors, cli, motion, outputs, robots
from bcamp.behaviors import Behavior, BehaviorFile
from bcamp.errors import UserError
from bcamp.files import write_atomically
from bcamp_training import checkpoint, terms
from bcamp_training.clips import load_clips
from bcamp_training.describe import describe
from bcamp_training.run_folder import POLICY, PRODUCTS
from bcamp_training.settings import FORMAT, Settings

LIBRARY, SETTINGS, PREVIEW = "library.npz", "training.yaml", "preview"
PASSED_TO_TRAIN = ("seed", "steps", "robot")
INTERRUPTED = 130


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("file", type=Path, metavar="FILE.yaml", help="the behavior file")
    add(
        "clips",
        nargs="*",
        type=Path,
        metavar="CLIP",
        help="more clips of it: Isaac Gym AMP files, or a library",
    )
    add("--start-from", type=Path, default=Path("shipped"), metavar="CHECKPOINT", help="default: `shipped`")
    robots.add_model_option(parser, "the checkpoint's")
    add("--out", type=Path, metavar="RUN", help="the run's folder (default: runs/DATE-TIME)")
    add("--trials", type=int, default=50, help="varied robots that the new behavior is scored on")
    add("--no-preview", action="store_true", help="do not plot and film the clips")
    for name in PASSED_TO_TRAIN:
        add(f"--{name}", help="as for `bcamp train`")
    add("--set", action="append", default=[], metavar="NAME=VALUE", help="as for `bcamp train`")
    terms.add_extend_option(parser)
    outputs.add_force_option(parser)


def run(args: argparse.Namespace) -> int:
    """The status is 1 if the policy misses a target of the new behavior."""
    model = robots.chosen_model(args)
    start = checkpoint.load(args.start_from, model).settings
    robot = start.task.robot
    if model and not model.is_same_model(robot):
        raise UserError(
            f"{args.start_from} is for the {robot.name}; first fine-tune it with `bcamp train --model`"
        )
    if not model and start.task.model_files:
        raise UserError(f"{args.start_from} is for a robot of your own; give its folder with --model")
    args.model = args.model or robot.name
    file = behaviors.read(args.file, robot)
    if not (file.motions or args.clips):
        raise UserError(f"{args.file}: has no `motions`, and no clips are given")
    if args.trials < 1:
        raise UserError("--trials must be at least 1")

    folder = args.out or outputs.new_dated_folder(Path("runs"))
    behavior = _prepare(args, file, start, folder)
    mirror = f", and its mirror image is {behavior.mirror.name}" if behavior.mirror else ""
    print(f"{behavior.name} is a {behavior.kind} with the id {behavior.id}{mirror}.", file=sys.stderr)

    passed_on = [
        f"--{name}={value}" for name in PASSED_TO_TRAIN if (value := getattr(args, name)) is not None
    ]
    passed_on += [f"--set={change}" for change in args.set] + [f"--extend={path}" for path in args.extend]
    base = ["--start-from", args.start_from, "--model", args.model, "--preset", "skill"]
    _stage("train", *base, "--settings", folder / SETTINGS, *passed_on, "--out", folder)
    policy = folder / POLICY
    if not policy.exists():  # it was interrupted, and has said how to continue
        return INTERRUPTED
    _stage("needs", policy, "--behavior", behavior.name)
    _stage("eval", policy)
    scoring = ["--behavior", behavior.name, "--motions", folder / LIBRARY, "--trials", args.trials]
    return _stage("eval", policy, "--suite", "full", *scoring, "--check")


def _prepare(args: argparse.Namespace, file: BehaviorFile, start: Settings, folder: Path) -> Behavior:
    """Solves and previews the clips, and writes the library and the settings that `bcamp train` takes."""
    library = load_clips(start)
    inputs = [file.path, *args.clips, args.start_from, start.library]
    with (
        outputs.claim_folder(
            folder, force=args.force, products=(*PRODUCTS, LIBRARY, SETTINGS), inputs=inputs
        ),
        tempfile.TemporaryDirectory() as scratch,
    ):
        solved, preview = (
            Path(scratch, "clips.npz"),
            [] if args.no_preview else ["--preview", folder / PREVIEW],
        )
        _stage(
            "motions",
            file.path,
            *args.clips,
            "--model",
            args.model,
            "--behavior",
            file.name,
            *preview,
            "--out",
            solved,
        )
        own_clips = [clip for clip in motion.load_library(solved) if clip.label.behavior == file.name]
        behavior = describe(file, own_clips, start.task.by_slot)
        others = [clip for clip in library if clip.label.behavior != file.name]
        motion.save_library(folder / LIBRARY, others + own_clips)
        task = {"behaviors": {file.name: str(file.path.resolve())}, "focus": [file.name]}
        settings = {"format": FORMAT, "library": LIBRARY, "task": task}
        write_atomically(folder / SETTINGS, yaml.safe_dump(settings, sort_keys=False).encode())
    return behavior


def _stage(*words: object) -> int:
    """Runs another of bcamp's commands."""
    command = [str(word) for word in words]
    print(f"\n$ bcamp {shlex.join(command)}", file=sys.stderr, flush=True)
    return cli.dispatch(command)
