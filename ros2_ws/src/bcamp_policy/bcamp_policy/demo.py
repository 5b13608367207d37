"""A scripted gamepad takes the simulated robot through its skills, over ROS topics and its own protocol.

What is printed is measured on the simulator's ground truth. Launch arguments are passed on.

example: python -m bcamp_policy.demo policy:=runs/mine/policy.onnx
"""

import argparse
import json
import shlex
import sys
from collections.abc import Iterator
from dataclasses import asdict

from bcamp.behaviors import Behavior
from bcamp.report import write_report
from bcamp.ros.exits import one_line_errors
from bcamp.safety.locks import parse_names
from bcamp_policy.arguments import split_arguments
from bcamp_policy.scenario import Scenario, Step, choose_skills
from bcamp_policy.session import SessionError, SimSession

DEFAULT_ARGUMENTS = {"max_speed": "3.0", "bags": "runs/demo"}


def _steps_until_stuck(session: SimSession, skills: list[Behavior]) -> Iterator[Step]:
    try:
        yield from Scenario(session).steps(skills)
    except SessionError as reason:
        yield Step("the rest", False, str(reason), {})


@one_line_errors
def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("arguments", nargs="*", metavar="NAME:=VALUE", help="launch arguments")
    parser.add_argument("--json", action="store_true", help="print the figures as JSON")
    parser.add_argument(
        "--skills", type=parse_names, metavar="NAME,...", help="default: all but the mirror images"
    )
    options = parser.parse_intermixed_args()
    out = sys.stderr if options.json else sys.stdout

    steps = []
    session = SimSession(**DEFAULT_ARGUMENTS | split_arguments(options.arguments))
    skills = choose_skills(session.policy.info.behaviors, options.skills)
    with session:
        where = f"in ROS domain {session.domain} as {session.namespace}"
        print(f"{session.info.name} on the simulated {session.policy.robot.name}, {where}\n", file=out)
        for step in _steps_until_stuck(session, skills):
            print(f"  {'ok' if step.done else 'FAILED':6} {step.name:14} {step.text}", file=out, flush=True)
            steps.append(step)
        bag = session.bag
    result = {"policy": session.info.sha256, "steps": [asdict(step) for step in steps]}
    if bag:
        result |= {"bag": str(bag), "report": str(write_report(bag))}
        print(f"\nReport: {result['report']}", file=out)
        print(f"Watch it: {shlex.join(['.venv/bin/bcamp', 'play', str(bag)])}", file=out)
    if options.json:
        print(json.dumps(result, indent=2))
    return 0 if all(step.done for step in steps) else 1


if __name__ == "__main__":
    sys.exit(main())
