"""Turn bags into one HTML page of figures and charts. It needs no ROS, and compares several side by side.

A bag is a folder, or one .mcap or .db3 file. The exit status is 1 if a threshold is missed or a bag is
damaged. docs/bags.md defines each figure.

    bcamp report ~/bcamp_bags/a1_2026-05-04_10-12-30
    bcamp report before after --out compared.html --max faults=0 --min upright_time=5
"""

import argparse
import json
import math
import sys
from pathlib import Path
from typing import Any

from bcamp.errors import UserError
from bcamp.files import write_atomically
from bcamp.policy import Policy
from bcamp.report import build, page
from bcamp.report.figures import FIGURES
from bcamp.schema import unknown


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("bags", nargs="+", type=Path, metavar="BAG")
    add("-o", "--out", type=Path, metavar="PAGE", help="default: BAG.html, or report.html for several")
    add("--replay", type=Path, metavar="POLICY", help="show where this policy's targets would have differed")
    for bound in ("max", "min"):
        add(f"--{bound}", action="append", default=[], metavar="FIGURE=VALUE", help="may be given many times")
    add("--json", action="store_true")
    parser.epilog = f"figures: {', '.join(FIGURES)}"


def run(args: argparse.Namespace) -> int:
    limits = [(bound, *_threshold(words)) for bound in ("max", "min") for words in getattr(args, bound)]
    # `bcamp report ~/bcamp_bags/*` also names the pages of earlier reports.
    bags = [path for path in args.bags if path.suffix != ".html"] or args.bags
    out = args.out or (build.page_path(bags[0]) if len(bags) == 1 else Path("report.html"))
    if out.suffix.lower() not in (".html", ".htm"):
        raise UserError(f"{out}: the name of the page must end in .html")
    policy = Policy(args.replay) if args.replay else None
    reports = [report for bag in bags for report in build.report_bag(bag, policy)]
    checks = [_check(report, *limit) for report in reports for limit in limits]
    try:
        write_atomically(out, page.render(reports, checks).encode())
    except OSError as error:
        raise UserError(f"{out}: {error.strerror}; choose another place with --out") from None

    passed = all(check["passed"] for check in checks) and not any(report["problems"] for report in reports)
    if args.json:
        runs = [{key: value for key, value in report.items() if key != "charts"} for report in reports]
        whole = {"format": build.FORMAT, "passed": passed, "page": str(out), "checks": checks, "runs": runs}
        print(json.dumps(whole, indent=1))
    else:
        print(page.table(reports))
    told = sys.stderr if args.json else sys.stdout
    for report in reports:
        lines = [f"fault at {row['time']:.1f} s: {row['fault']}" for row in report["faults"]] + report[
            "notes"
        ]
        for line in lines + [f"DAMAGED: {problem}" for problem in report["problems"]]:
            print(f"{report['name']}: {line}", file=told)
    for check in checks:
        print("met:   " if check["passed"] else "MISSED:", check["text"], file=told)
    print(f"Report: {out}", file=told)
    return int(not passed)


def _threshold(words: str) -> tuple[str, float]:
    name, _, number = (word.strip() for word in words.partition("="))
    if name not in FIGURES:
        raise UserError(unknown("figure", name, list(FIGURES)))
    try:
        limit = float(number)
    except ValueError:
        limit = math.nan
    if not math.isfinite(limit):
        raise UserError(f"{words!r} is no threshold; write it as {name}=0.5")
    return name, limit


def _check(report: build.Report, bound: str, name: str, limit: float) -> dict[str, Any]:
    """A figure that the bag cannot give is a miss."""
    value = report["figures"].get(name, {}).get("value")
    passed = value is not None and (value <= limit if bound == "max" else value >= limit)
    found = "is not in this bag" if value is None else f"is {value:g}"
    text = (
        f"{report['name']}: {name} {found}, and must be at {'most' if bound == 'max' else 'least'} {limit:g}"
    )
    return {
        "run": report["name"],
        "figure": name,
        bound: limit,
        "value": value,
        "passed": passed,
        "text": text,
    }
