"""Solve, combine, check, preview and convert motion clips.

A source is a behavior file (.yaml), a library (.npz), an Isaac Gym AMP clip (.json, .txt) or the word
`shipped` for the library that comes with bcamp. With no source, that library is solved afresh.

  bcamp motions --out motions.npz
  bcamp motions --model my_robot --out my_robot.npz
  bcamp motions shipped examples/skills/side_hop.yaml --out mine.npz --preview pictures
  bcamp motions examples/skills/side_flip.yaml --view
  bcamp motions trot0.txt pace0.txt --behavior walk --out imported.npz
  bcamp motions shipped --only 'jump*' --export-amp clips
"""

import argparse
import json
import os
import re
import sys
from collections import Counter
from contextlib import ExitStack
from dataclasses import asdict
from fnmatch import fnmatchcase
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from bcamp import outputs, robots
from bcamp.behaviors.behavior import behavior_name
from bcamp.errors import UserError
from bcamp.files import write_atomically
from bcamp.motion import Clip, load_library, save_library
from bcamp.viewer import address
from bcamp_trajopt import amp, limits, optimise, sources
from bcamp_trajopt.sources import Contents

Notes = dict[str, list[str]]  # by the name of an imported clip


def leg_order(text: str) -> tuple[str, ...]:
    legs = tuple(text.upper().replace(",", " ").split())
    if sorted(legs) != sorted(robots.LEGS):
        raise argparse.ArgumentTypeError("name each of FR, FL, RR and RL once, as in FL,FR,RL,RR")
    return legs


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("sources", nargs="*", metavar="SOURCE")
    robots.add_model_option(parser, f"that of a library among the sources, or else {robots.DEFAULT}")
    add("--out", type=Path, metavar="FILE.npz", help="save the library; without this, nothing is saved")
    add("--only", metavar="PATTERN", default="*", help="keep the clips whose name or behavior matches")
    add("--behavior", type=behavior_name, default="walk", help="that of AMP clips (default: walk)")
    add("--leg-order", type=leg_order, metavar="LEGS", help="that of AMP clips, such as FL,FR,RL,RR")
    add("--preview", type=Path, metavar="FOLDER", help="plot and film the new clips, or all if none is new")
    add("--view", action="store_true", help="replay those clips in the browser")
    address.add_options(parser)
    add("--export-amp", type=Path, metavar="FOLDER", help="write each clip as Isaac Gym AMP JSON")
    add("--jobs", type=int, default=os.cpu_count() or 1, help="cores to solve on (default: all)")
    add("--json", action="store_true", help="print the figures as JSON")
    outputs.add_force_option(parser)


def run(args: argparse.Namespace) -> None:
    if args.out and args.out.suffix.lower() != ".npz":
        raise UserError(f"--out {args.out}: a library's name ends in .npz")
    where = address.chosen(args) if args.view else None
    everything = sources.read(args.sources, robots.chosen_model(args), args.behavior, args.leg_order)
    contents = everything.only(lambda *words: any(fnmatchcase(word, args.only) for word in words))
    _check_names(contents, args.only)

    with ExitStack() as claims:
        _claim_outputs(args, contents, claims)
        new = [each.clip for each in contents.imported] + optimise.solve_all(contents.to_solve, args.jobs)
        clips = contents.stored + new
        if args.export_amp:
            _export(clips, args.export_amp, args.force)
        if args.out:
            save_library(args.out, clips)
        if args.preview:
            from bcamp_trajopt import preview  # plotting and rendering are slow to import

            preview.write({_file_stem(clip.label.name): clip for clip in new or clips}, args.preview)

    notes = {each.clip.label.name: each.notes for each in contents.imported}
    if args.json:
        _print_json(clips, notes)
    else:
        _print_table(new or clips, notes)
    outcome = f"saved in {args.out}" if args.out else "not saved as a library; --out FILE.npz saves them"
    print(f"{len(clips)} clips ({len(new)} new), {outcome}", file=sys.stderr)
    if left_out := len(everything.labels) - len(clips):
        print(f"--only left out {left_out} other clips", file=sys.stderr)
    if where:
        from bcamp_trajopt import preview

        preview.view(new or clips, where)


def figures(clip: Clip) -> dict[str, Any]:
    return clip.label.model_dump() | {
        "duration": clip.duration,
        "peak_height": clip.height.max(),
        "peak_torque": np.abs(clip.torque).max() or None,  # an imported clip has no torques
        "peak_joint_speed": limits.joint_speeds(clip).max(),
        "peak_power": clip.power.max() if clip.torque.any() else None,
    }


def _check_names(contents: Contents, pattern: str) -> None:
    if not contents.labels:
        raise UserError(f"no clip's name or behavior matches {pattern!r}; without --only they are listed")
    ((name, count),) = Counter(_file_stem(name).lower() for name, _ in contents.labels).most_common(1)
    if count > 1:
        raise UserError(f"{count} clips are named {name}; rename one, or leave its source out")


def _claim_outputs(args: argparse.Namespace, contents: Contents, claims: ExitStack) -> None:
    """Refuses an output that may not be written, before the solver has taken any time."""
    inputs = [sources.path_of(source) for source in args.sources]
    stems = [_file_stem(name) for name, _ in contents.labels]
    if args.out:
        is_remade = partial(_all_clips_are_remade, contents)
        claims.enter_context(
            outputs.claim_file(args.out, force=args.force, inputs=inputs, remakeable=is_remade)
        )
    for folder in {folder.resolve(): folder for folder in (args.export_amp, args.preview) if folder}.values():
        claims.enter_context(outputs.claim_folder(folder))
    if args.export_amp:
        for stem in stems:  # whether it would only be written again is not known until it is solved
            outputs.check_file(args.export_amp / f"{stem}.json", force=True, inputs=inputs)
    if args.preview:
        from bcamp_trajopt import preview

        preview.check_outputs(stems[len(contents.stored) :] or stems, args.preview, args.force)


def _all_clips_are_remade(contents: Contents, library: Path) -> bool:
    labels = {(clip.label.name, clip.label.behavior) for clip in load_library(library, contents.robot)}
    return labels <= set(contents.labels)


def _export(clips: list[Clip], folder: Path, force: bool) -> None:
    texts = {folder / f"{_file_stem(clip.label.name)}.json": amp.to_json(clip).encode() for clip in clips}
    for path in texts:
        outputs.check_file(path, force=force, remakeable=lambda old: old.read_bytes() == texts[old])
    for path, text in texts.items():
        write_atomically(path, text)


def _file_stem(name: str) -> str:
    return re.sub(r"^\.|[^\w.-]", "_", name)


def _print_json(clips: list[Clip], notes: Notes) -> None:
    rows = [
        figures(clip)
        | {"excesses": list(map(asdict, limits.excesses(clip))), "notes": notes.get(clip.label.name, [])}
        for clip in clips
    ]
    print(json.dumps({"robot": clips[0].robot.name, "clips": rows}, indent=1))


def _print_table(clips: list[Clip], notes: Notes) -> None:
    print(
        f"{'clip':26} {'behavior':10} {'weight':>6} {'s':>5} {'top, m':>7} {'N m':>5} {'rad/s':>6} {'W':>5}"
    )
    for clip in clips:
        row = figures(clip)
        torque = f"{row['peak_torque']:.1f}" if row["peak_torque"] else "-"
        power = f"{row['peak_power']:.0f}" if row["peak_torque"] else "-"
        print(
            f"{row['name']:26} {row['behavior']:10} {row['weight']:6.2f} {row['duration']:5.2f}"
            f" {row['peak_height']:7.3f} {torque:>5} {row['peak_joint_speed']:6.1f} {power:>5}"
        )
        for note in notes.get(clip.label.name, []):
            print(f"  {note}")
        for excess in limits.excesses(clip):
            print(f"  beyond the {clip.robot.name.capitalize()}: {excess}")
