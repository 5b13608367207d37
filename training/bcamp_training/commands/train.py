"""Train a policy, keep the one that validates best, and export it.

Ctrl-C saves a checkpoint that --resume continues. docs/training.md lists the settings.

examples:
  bcamp train
  bcamp train --preset paper --seed 2 --set learner.epochs=4 --out runs/paper
  bcamp train --resume runs/paper --watch
  bcamp train --start-from shipped --settings my_skill.yaml
  torchrun --nproc-per-node 2 -m bcamp train
"""

import argparse
import contextlib
import math
import shlex
import signal
import threading
import time
from collections.abc import Iterator, Sequence
from pathlib import Path

import yaml

from bcamp import outputs, robots
from bcamp.errors import UserError
from bcamp.viewer import address, companion
from bcamp_training import checkpoint, hardware, overrides, run_folder, terms
from bcamp_training.checkpoint import Checkpoint
from bcamp_training.configuration import configure
from bcamp_training.export import export
from bcamp_training.learning import ranks
from bcamp_training.run_folder import BEST, LAST, POLICY
from bcamp_training.settings import Settings
from bcamp_training.trainer import Run

SHORT_OPTIONS = ("seed", "steps", "envs")
FINE_TUNE_STEPS, FINE_TUNE_VALIDATE_EVERY = 5_000_000, 1_000_000


def add_arguments(parser: argparse.ArgumentParser) -> None:
    presets = ", ".join(overrides.preset_names())
    parser.add_argument("--preset", help=f"one of {presets}; with --start-from, its changes are applied")
    base = parser.add_mutually_exclusive_group()
    base.add_argument("--resume", type=Path, metavar="RUN", help="continue a run, given its folder")
    base.add_argument(
        "--start-from",
        type=Path,
        metavar="CHECKPOINT",
        help="fine-tune a checkpoint, `shipped`, or a robot's name",
    )
    parser.add_argument("--settings", type=Path, metavar="FILE", help="YAML file of settings to change")
    parser.add_argument("--set", action="append", default=[], metavar="NAME=VALUE", help="change one setting")
    parser.add_argument(
        "--robot", type=Path, metavar="FILE", help="train for this robot (see `bcamp calibrate`)"
    )
    robots.add_model_option(parser, "the checkpoint's, or a1")
    terms.add_extend_option(parser)
    for name in SHORT_OPTIONS:
        parser.add_argument(f"--{name}", help=f"short for --set {name}=...")
    parser.add_argument("--out", type=Path, metavar="RUN", help="the run's folder (default: runs/DATE-TIME)")
    parser.add_argument("--minutes", type=float, default=math.inf, help="save and stop after this long")
    parser.add_argument("--show", action="store_true", help="print the settings as YAML and stop")
    parser.add_argument("--watch", action="store_true", help="drive the latest policy in the browser")
    address.add_options(parser)
    outputs.add_force_option(parser)
    hardware.add_arguments(parser)


def run(args: argparse.Namespace) -> None:
    deadline = time.monotonic() + 60 * args.minutes
    source = args.resume / LAST if args.resume else args.start_from
    start = checkpoint.load(source, robots.chosen_model(args)) if source else None
    own_terms = terms.load_files(args.extend)
    chosen = _settings(args, start, own_terms)
    if args.show:
        values = chosen.model_dump(mode="json")
        print(yaml.safe_dump(values, sort_keys=False, default_flow_style=None), end="")
        return
    where = address.chosen(args) if args.watch and ranks.rank() == 0 else None
    machine = hardware.choose(args.device, args.engine, args.compile)
    leader = ranks.rank() == 0  # the other ranks write nothing
    with contextlib.ExitStack() as cleanup:
        folder = args.out or args.resume or Path("runs")
        if leader and not (args.out or args.resume):
            folder = outputs.new_dated_folder(folder)
            cleanup.callback(_remove_if_empty, folder)
        # The run comes before the claim, so that --force deletes nothing for a run that cannot start.
        training = Run(chosen, folder, machine, start, bool(args.resume), own_terms)
        if leader:
            cleanup.enter_context(
                run_folder.claim(folder, chosen, force=args.force, resumed=args.resume, source=source)
            )
        if where:
            cleanup.enter_context(
                companion.beside("bcamp.viewer.training:watch", where, folder / LAST, args.extend)
            )
        training.warm_up(args.minutes)
        with _stop_requests() as stop:
            training.train(lambda: stop.is_set() or time.monotonic() > deadline)
        ranks.leave()
        if leader:
            _conclude(training, folder, args.extend)


def _remove_if_empty(folder: Path) -> None:
    if not any(folder.iterdir()):
        folder.rmdir()


def _settings(
    args: argparse.Namespace, start: Checkpoint | None, own_terms: Sequence[terms.Term]
) -> Settings:
    short = [f"{name}={value}" for name in SHORT_OPTIONS if (value := getattr(args, name)) is not None]
    return configure(
        _base_settings(args, start),
        model=robots.chosen_model(args),
        terms=own_terms,
        file=args.settings,
        assignments=args.set + short,
        robot_file=args.robot,
    )


def _base_settings(args: argparse.Namespace, start: Checkpoint | None) -> Settings:
    name = "default" if args.preset is None else args.preset
    if start is None:
        return overrides.preset(name)
    if args.resume:
        if args.preset is not None:
            raise UserError("--resume keeps the run's settings; to apply a --preset, use --start-from")
        return start.settings
    return overrides.change(_for_fine_tuning(start.settings), overrides.preset_file(name))


def _for_fine_tuning(inherited: Settings) -> Settings:
    """The same task and networks, in a run and in batches that suit a CPU, and with no easy beginning."""
    default = overrides.preset("default")
    assignments = [
        f"steps={FINE_TUNE_STEPS}",
        f"validate_every={FINE_TUNE_VALIDATE_EVERY}",
        "curriculum_steps=0",
        "task.focus=[]",
        f"envs={min(inherited.envs, default.envs)}",
        f"learner.prior.batch={min(inherited.learner.prior.batch, default.learner.prior.batch)}",
    ]
    return overrides.change(inherited, assignments=assignments)


@contextlib.contextmanager
def _stop_requests() -> Iterator[threading.Event]:
    """Within the block, Ctrl-C, a kill and a lost terminal only set the event."""
    stop = threading.Event()
    numbers = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
    earlier = {number: signal.signal(number, lambda *_: stop.set()) for number in numbers}
    try:
        yield stop
    finally:
        for number, handler in earlier.items():
            signal.signal(number, handler)


def _conclude(training: Run, folder: Path, extensions: Sequence[Path]) -> None:
    diverged, skipped = int(training.env.diverged), training.learner.skipped_updates
    if diverged or skipped:
        print(f"Skipped {diverged} diverged simulations and {skipped} non-finite updates.")
    if not training.finished:
        again = shlex.join(
            ["bcamp", "train", "--resume", str(folder), *(f"--extend={path}" for path in extensions)]
        )
        print(f"Stopped after {training.steps:,} steps. Continue with: {again}")
        return
    best = checkpoint.load(folder / BEST) if (folder / BEST).exists() else training.checkpoint()
    export(best, folder / POLICY, training.env.own_terms)
    play = shlex.join(["bcamp", "play", str(folder / POLICY)])
    print(f"Kept the policy of step {best.steps:,}. Run it with: {play}")
