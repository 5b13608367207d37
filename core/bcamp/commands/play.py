"""Drive a policy or replay a bag in the browser, or film a policy. It needs no ROS.

docs/viewer.md describes the page. With --output, a tour of the behaviors or your own script
(docs/evaluation.md) becomes a video, an animation or a contact sheet of frames.

    bcamp play
    bcamp play mine.onnx theirs.onnx --scene stairs
    bcamp play ~/bcamp_bags/a1_2026-05-04_10-12-30
    bcamp play --scene course --output tour.gif
    bcamp play mine.onnx --script trot.yaml --output trot.png --start 2 --fps 25
"""

import argparse
import sys
from contextlib import closing
from pathlib import Path

import numpy as np
from tqdm import tqdm

from bcamp import outputs, robots
from bcamp.bags import storage
from bcamp.errors import UserError
from bcamp.playing.player import Player
from bcamp.playing.script import MAX_SECONDS, Script, behavior_of, play, tour
from bcamp.policy import Policy
from bcamp.runtime.policy_info import shipped_policy
from bcamp.schema import read_yaml, validate
from bcamp.sim import Conditions, MujocoEngine, engine, scenes
from bcamp.sim.scenes import Scene
from bcamp.viewer import address

SHEET_FRAMES = 24
SLOWEST_FPS, FASTEST_FPS = 0.1, 100
MOST_POLICIES = 2


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("files", nargs="*", type=Path, metavar="POLICY or BAG", help="default: the shipped policy")
    scenes.add_scene_option(parser, "the ground, in place of a script's", "--terrain")
    address.add_options(parser)
    add("-o", "--output", type=Path, help="a .mp4, a .gif, or a .png sheet of 24 frames")
    outputs.add_force_option(parser)
    add("--script", type=Path, help="timed behaviors and commands, as YAML (default: a tour)")
    robots.add_model_option(parser, "the policy's")
    add("--robot", type=Path, metavar="FILE", help="conditions, such as `payload: 2`")
    add("--no-supervisor", action="store_true", help="let the policy drive on after a fall")
    add("--start", type=float, default=0.0, help="seconds to leave out of the output")
    add("--fps", type=float, help="frames a second (default for a sheet: spread over the run)")
    add("--azimuth", type=float, default=115, help="of the camera, in degrees: 90 is side on, 180 head on")


def run(args: argparse.Namespace) -> None:
    paths = args.files or [shipped_policy(robots.chosen_model(args))]
    scene = None if args.scene is None else scenes.load(args.scene)
    if args.script and not args.output:
        raise UserError("a script is played into a file; add --output tour.mp4")
    if any(map(_is_bag, paths)):
        if len(paths) > 1 or args.output or args.robot:
            raise UserError(
                "a bag is replayed alone, in the viewer; leave out other files, --output and --robot"
            )
        _replay(paths[0], scene, args)
        return
    if len(paths) > (1 if args.output else MOST_POLICIES):
        raise UserError(f"the viewer takes up to {MOST_POLICIES} policies, and --output one")
    policies = [Policy(path, robots.chosen_model(args)) for path in paths]
    conditions = validate(Conditions, read_yaml(args.robot) if args.robot else {}, args.robot)
    if not args.output:
        _drive(policies, scene, conditions, args)
        return
    (policy,) = policies
    script = validate(Script, read_yaml(args.script), args.script) if args.script else tour(policy, scene)
    physics = MujocoEngine(conditions, scene or script.terrain, robot=policy.robot)
    _film(Player(policy, physics, not args.no_supervisor), script, args)


def _is_bag(path: Path) -> bool:
    return path.is_dir() or path.name == "metadata.yaml" or path.name.lower().endswith(storage.SUFFIXES)


def _drive(
    policies: list[Policy], scene: Scene | None, conditions: Conditions, args: argparse.Namespace
) -> None:
    from bcamp.viewer.driving import Driving
    from bcamp.viewer.viewer import Viewer

    first_look = not (args.files or scene)
    with Viewer(address.chosen(args)) as viewer:
        scene = scene or scenes.load("flat")
        viewer.run(Driving(viewer, policies, scene, conditions, not args.no_supervisor, stroll=first_look))


def _replay(bag: Path, scene: Scene | None, args: argparse.Namespace) -> None:
    from bcamp.viewer.bag_tracks import read_tracks
    from bcamp.viewer.replaying import Replaying
    from bcamp.viewer.viewer import Viewer

    where = address.chosen(args)
    tracks, problems = read_tracks(bag, robots.chosen_model(args))
    for problem in problems:
        print(f"bcamp: {bag}: {problem}", file=sys.stderr)
    if not tracks:
        raise UserError(
            f"{bag}: nothing in it shows the robot; record robot_state, odom, imu or joint_states"
        )
    with Viewer(where) as viewer:
        viewer.run(Replaying(viewer, tracks, scene or scenes.load("flat")))


def _film(player: Player, script: Script, args: argparse.Namespace) -> None:
    from bcamp.playing.film import FORMATS, is_our_film, write_film
    from bcamp.sim import view

    suffix = args.output.suffix.lower()
    if suffix not in FORMATS:
        raise UserError(f"{args.output}: --output must end in one of {', '.join(FORMATS)}")
    _check(script, player.policy, args)
    inputs = [player.policy.path, args.script, args.robot]
    with outputs.claim_file(args.output, force=args.force, inputs=inputs, remakeable=is_our_film):
        poses, captions = _record(player, script)
        size, is_sheet, seconds = FORMATS[suffix].size, suffix == ".png", len(poses) * engine.DT
        start_s = min(args.start, seconds - engine.DT)  # steps are rounded to the control period
        fps = args.fps or (SHEET_FRAMES / (seconds - start_s) if is_sheet else FORMATS[suffix].fps)
        times = np.arange(start_s, seconds, 1 / fps)[: SHEET_FRAMES if is_sheet else None]
        shown = np.minimum(np.rint(times / engine.DT).astype(int), len(poses) - 1)
        with closing(view.Camera(player.engine.terrain, size, player.engine.robot)) as camera:
            camera.camera.azimuth = args.azimuth
            pictures = (
                camera.picture(poses[i], f"{i * engine.DT:.2f} s  {captions[i]}" if is_sheet else captions[i])
                for i in tqdm(shown, unit="frame", leave=False, disable=None)
            )
            write_film(args.output, pictures, len(shown), size, fps)
    print(f"Wrote {args.output}: {len(shown)} frames, {args.output.stat().st_size / 1e6:.1f} MB.")
    for event in player.events:
        print(event)


def _check(script: Script, policy: Policy, args: argparse.Namespace) -> None:
    seconds = sum(step.seconds for step in script.steps)
    if seconds > MAX_SECONDS:
        raise UserError(f"{args.script}: lasts {seconds:g} s, past the limit of {MAX_SECONDS} s")
    if not (args.fps is None or SLOWEST_FPS <= args.fps <= FASTEST_FPS) or not np.isfinite(args.azimuth):
        raise UserError(f"--fps must be {SLOWEST_FPS} to {FASTEST_FPS}, and --azimuth a number")
    if not 0 <= args.start < seconds:
        raise UserError(f"--start must be from 0 to under the script's {seconds:g} s")
    for step in script.steps:
        behavior_of(step, policy)  # refuses an unknown one


def _record(player: Player, script: Script) -> tuple[np.ndarray, list[str]]:
    """The pose and the caption at each physics step."""
    poses: list[np.ndarray] = []
    captions: list[str] = []
    for frames, caption in play(script, player):
        poses.append(frames[:, engine.QPOS].copy())
        captions += [caption] * len(frames)
    if not poses:
        raise UserError("the script is over before it begins, because each `until_x` is behind the robot")
    return np.concatenate(poses), captions
