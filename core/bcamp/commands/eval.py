"""Score policy files on fixed trials, on physics that nothing trains on.

The quick suite checks that each skill works. The full suite measures everything: it sweeps
obstacles and disturbances until the policy fails, and takes success rates from varied robots.
docs/evaluation.md gives the methods.

    bcamp eval
    bcamp eval mine.onnx theirs.onnx --suite full --only kerb,kicks --engine pybullet
    bcamp eval mine.onnx --suite full --behavior backflip --trials 300
    bcamp eval --scene course
"""

import argparse
import importlib
import json
import os
from pathlib import Path

from bcamp import robots
from bcamp.errors import UserError
from bcamp.evaluation import runner, table
from bcamp.evaluation.attempt import Setup
from bcamp.evaluation.suites import SUITES
from bcamp.motion import load_library
from bcamp.policy import Policy
from bcamp.runtime.policy_info import shipped_policy
from bcamp.schema import read_yaml, unknown, validate
from bcamp.sim import Conditions, scenes

MAX_TRIALS = 100_000


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("policies", nargs="*", type=Path, metavar="POLICY", help="default: the shipped one")
    add("--suite", choices=[name for name in SUITES if name != "scene"], help="default: quick")
    scenes.add_scene_option(parser, "in place of a suite, go through this scene")
    add("--engine", choices=["mujoco", "pybullet"], default="mujoco")
    add("--only", nargs="+", metavar="NAME", help="some of the trials; --list names them")
    add("--behavior", nargs="+", metavar="NAME", help="only the trials of these, and of their mirror images")
    add("--list", action="store_true", help="name the suite's trials for these policies, and run none")
    add("--trials", type=int, help="attempts for each success rate (default: until its verdict is clear)")
    robots.add_model_option(parser, "the policy's")
    add("--robot", type=Path, metavar="FILE", help="conditions to hold fixed, such as `payload: 2`")
    add("--motions", type=Path, metavar="FILE", help="clips to measure style against")
    add("--no-supervisor", action="store_true", help="send the policy's targets straight to the motors")
    add("--seed", type=int, default=0)
    add("--jobs", type=int, help="processes (default: one for each core)")
    add("--check", action="store_true", help="exit with status 1 if a target is missed")
    add("--json", action="store_true")


def run(args: argparse.Namespace) -> int:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    jobs = cores if args.jobs is None else args.jobs
    if not (args.trials is None or 1 <= args.trials <= MAX_TRIALS) or jobs < 1 or args.seed < 0:
        raise UserError(f"--trials must be 1 to {MAX_TRIALS}, --jobs at least 1 and --seed at least 0")
    if args.scene is not None:
        if args.suite or args.behavior:
            raise UserError("--scene takes the place of a suite; leave --suite and --behavior out")
        scenes.load(args.scene)  # a bad one is told here, not in each worker
    args.suite = args.suite or ("scene" if args.scene else "quick")
    robot = robots.chosen_model(args)
    paths = args.policies or [shipped_policy(robot)]
    policies = [Policy(path, robot) for path in paths]
    names = _chosen_trials(args, policies)
    if args.list:
        print("\n".join(names))
        return 0

    given = read_yaml(args.robot) if args.robot else {}
    if args.engine == "pybullet":
        importlib.import_module("pybullet")  # say here, not in each worker, if it is missing
        given = {"joint_friction": 0.0, **given}  # as PyBullet ships its A1
    for policy in policies if args.motions else ():
        load_library(args.motions, policy.robot)  # a bad file should not wait for the last trials
    conditions = validate(Conditions, given, args.robot)
    setup = Setup(args.engine, conditions, not args.no_supervisor, args.motions, robot, args.scene)
    report = runner.evaluate(paths, setup, args.suite, names, args.trials, args.seed, min(jobs, cores))
    print(json.dumps(report, indent=1) if args.json else table.render(report))
    return int(args.check and not all(policy["passed"] for policy in report["policies"]))


def split_names(words: list[str] | None) -> list[str]:
    """Commas and spaces both separate them."""
    names = list(dict.fromkeys(" ".join(words or ()).replace(",", " ").split()))
    if words and not names:
        raise UserError(f"{' '.join(words)!r} holds no name")
    return names


def _chosen_trials(args: argparse.Namespace, policies: list[Policy]) -> list[str]:
    """Those that --only names, and those of the behaviors that --behavior names."""
    names, behaviors = split_names(args.only), split_names(args.behavior)
    known = runner.trial_names(policies, args.suite)
    for name in names:
        if name not in known:
            raise UserError(_no_such_trial(name, known, args, policies))
    if not behaviors:
        return names or known
    for behavior in behaviors:
        if not runner.trial_names(policies, args.suite, [behavior]):
            raise UserError(f"{behavior} needs --suite full")
    return list(dict.fromkeys([*names, *runner.trial_names(policies, args.suite, behaviors)]))


def _no_such_trial(name: str, known: list[str], args: argparse.Namespace, policies: list[Policy]) -> str:
    if args.scene or name not in runner.trial_names(policies, "full"):
        return unknown("trial", name, known)
    is_behavior = any(policy.has(name) for policy in policies)
    return f"{name} needs --suite full" + f"; for all of its trials, give --behavior {name}" * is_behavior
