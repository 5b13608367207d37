"""Reports as one HTML page that needs no other file, and as a table for the terminal."""

from collections.abc import Sequence
from functools import cache
from itertools import groupby
from pathlib import Path
from typing import Any

import jinja2

from bcamp import robot
from bcamp.report.figures import FIGURES
from bcamp.report.run import ESTIMATE

Report = dict[str, Any]


def render(reports: Sequence[Report], checks: Sequence[dict[str, Any]] = ()) -> str:
    keys = _present(reports)
    groups = {group: list(members) for group, members in groupby(keys, lambda key: FIGURES[key].group)}
    return _template().render(
        reports=reports, checks=checks, groups=groups, kinds=FIGURES, legs=robot.LEGS, peak=robot.TORQUE_LIMIT
    )


def table(reports: Sequence[Report]) -> str:
    rows = [["", "", *(report["name"] for report in reports)]]
    for key in _present(reports):
        found = [report["figures"].get(key, {}) for report in reports]
        cells = [
            "~" * (f.get("source") == ESTIMATE) + number(f.get("value"), FIGURES[key].digits) for f in found
        ]
        rows.append([key, FIGURES[key].unit, *cells])
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    lines = [
        "  ".join(
            cell.ljust(width) if i < 2 else cell.rjust(width)
            for i, (cell, width) in enumerate(zip(row, widths, strict=True))
        )
        for row in rows
    ]
    if any(report["source"] == ESTIMATE for report in reports):
        lines.append("~ is an estimate from the robot's sensors")
    return "\n".join(lines)


def number(value: Any, digits: int = 2) -> str:
    return f"{round(value, digits) + 0.0:.{digits}f}" if isinstance(value, int | float) else "-"


def _present(reports: Sequence[Report]) -> list[str]:
    return [key for key in FIGURES if any(key in report["figures"] for report in reports)]


@cache
def _template() -> jinja2.Template:
    loader = jinja2.FileSystemLoader(Path(__file__).with_name("web"))
    templates = jinja2.Environment(loader=loader, autoescape=True, trim_blocks=True)
    templates.filters["number"] = number
    return templates.get_template("page.html")
