"""Turn bags into one HTML page of figures and charts. It needs no ROS, and compares several side by side.

A bag is a folder, or one .mcap or .db3 file. The exit status is 1 if a threshold is missed or a bag is
damaged. docs/bags.md defines each figure.

    bcamp report ~/bcamp_bags/a1_2026-05-04_10-12-30
    bcamp report before after --out compared.html --max faults=0 --min upright_time=5
    bcamp report ~/bcamp_bags/a1_2026-05-04_10-12-30 --export tables
"""

import argparse
import contextlib
import json
import math
import sys
from pathlib import Path
from typing import Any, NamedTuple, TextIO

from bcamp import outputs, robots
from bcamp.errors import UserError
from bcamp.files import write_atomically
from bcamp.report import build, page, series
from bcamp.report.figures import FIGURES
from bcamp.report.page import Report
from bcamp.schema import unknown

PAGE_SUFFIXES = (".html", ".htm")
Check = dict[str, Any]


class Threshold(NamedTuple):
    bound: str  # max or min
    figure: str
    limit: float


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("bags", nargs="+", type=Path, metavar="BAG")
    add("-o", "--out", type=Path, metavar="PAGE", help="default: BAG.html, or report.html for several")
    add("--export", type=Path, metavar="FOLDER", help="also write the bag's time series there, as CSV")
    add("--replay", type=Path, metavar="POLICY", help="show where this policy's targets would have differed")
    for bound in ("max", "min"):
        add(f"--{bound}", action="append", default=[], metavar="FIGURE=VALUE", help="may be given many times")
    robots.add_model_option(parser, f"the one that the bag names, or else {robots.DEFAULT}")
    outputs.add_force_option(parser)
    add("--json", action="store_true")
    parser.epilog = f"figures: {', '.join(FIGURES)}"


def run(args: argparse.Namespace) -> int:
    thresholds = [_threshold(bound, words) for bound in ("max", "min") for words in getattr(args, bound)]
    # `bcamp report ~/bcamp_bags/*` also names the pages of earlier reports.
    bags = [path for path in args.bags if path.suffix.lower() not in PAGE_SUFFIXES] or args.bags
    for bag in bags:
        bag.stat()  # a mistyped name is told before anything is made for it
    out = args.out or (build.page_path(bags[0]) if len(bags) == 1 else Path("report.html"))
    if out.suffix.lower() not in PAGE_SUFFIXES:
        raise UserError(f"{out}: the name of the page must end in .html")
    if args.export and len(bags) > 1:
        raise UserError("--export takes one bag at a time; give each a folder of its own")

    with contextlib.ExitStack() as claims:
        inputs = [*bags, args.replay]
        claims.enter_context(
            outputs.claim_file(out, force=args.force, inputs=inputs, remakeable=page.is_report)
        )
        if args.export:
            claims.enter_context(outputs.claim_folder(args.export))
            for path in series.csv_files(args.export):
                outputs.check_file(path, force=args.force, inputs=bags)
        reports = [report for bag in bags for report in _report(bag, args)]
        checks = [_check(report, threshold) for report in reports for threshold in thresholds]
        write_atomically(out, page.render(reports, checks).encode())

    passed = all(check["passed"] for check in checks) and not any(report["problems"] for report in reports)
    if args.json:
        runs = [{key: value for key, value in report.items() if key != "charts"} for report in reports]
        whole = {"format": build.FORMAT, "passed": passed, "page": str(out), "checks": checks, "runs": runs}
        print(json.dumps(whole, indent=1))
    else:
        print(page.table(reports))
    stream = sys.stderr if args.json else sys.stdout
    _print_remarks(reports, checks, stream)
    if args.export:
        print(f"Time series: {args.export}", file=stream)
    print(f"Report: {out}", file=stream)
    return int(not passed)


def _report(path: Path, args: argparse.Namespace) -> list[Report]:
    try:
        bag = build.load(path, robots.chosen_model(args), args.replay)
        reports = build.reports(bag)
        if args.export:
            series.write_csv(bag, args.export)
    except MemoryError:
        raise UserError(f"{path}: out of memory; a report needs up to 2 GB") from None
    return reports


def _print_remarks(reports: list[Report], checks: list[Check], stream: TextIO) -> None:
    for report in reports:
        lines = [f"fault at {row['time']:.1f} s: {row['fault']}" for row in report["faults"]]
        lines += [f"fall at {row['time']:.1f} s: {row['cause']}" for row in report["falls"]]
        failed = (row for row in report["skills"] if row["failed"])
        lines += [f"{row['behavior']} at {row['time']:.1f} s: {row['result']}" for row in failed]
        lines += report["notes"] + [f"DAMAGED: {problem}" for problem in report["problems"]]
        for line in lines:
            print(f"{report['name']}: {line}", file=stream)
    for check in checks:
        print("met:   " if check["passed"] else "MISSED:", check["text"], file=stream)


def _threshold(bound: str, words: str) -> Threshold:
    figure, _, number = (word.strip() for word in words.partition("="))
    if figure not in FIGURES:
        raise UserError(unknown("figure", figure, list(FIGURES)))
    try:
        limit = float(number)
    except ValueError:
        limit = math.nan
    if not math.isfinite(limit):
        raise UserError(f"{words!r} is no threshold; write it as {figure}=0.5")
    return Threshold(bound, figure, limit)


def _check(report: Report, threshold: Threshold) -> Check:
    """A figure that the bag cannot give is a miss."""
    bound, figure, limit = threshold
    value = report["figures"].get(figure, {}).get("value")
    passed = value is not None and (value <= limit if bound == "max" else value >= limit)
    found = "is not in this bag" if value is None else f"is {value:g}"
    extreme = "most" if bound == "max" else "least"
    text = f"{report['name']}: {figure} {found}, and must be at {extreme} {limit:g}"
    return {
        "run": report["name"],
        "figure": figure,
        bound: limit,
        "value": value,
        "passed": passed,
        "text": text,
    }
