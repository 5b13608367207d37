"""A report as text: policies side by side, then why trials failed."""

import math
from pathlib import Path
from typing import Any

from bcamp.evaluation.figures import describe

_UNRANKED = "not ranked, since attempts failed,"


def render(report: dict[str, Any]) -> str:
    policies = report["policies"]
    names = [Path(policy["path"]).stem for policy in policies]
    if len(set(names)) < len(names):
        names = [policy["path"] for policy in policies]
    rows = [["", "target", *names]]
    for name, figure in {k: v for policy in policies for k, v in policy["figures"].items()}.items():
        unit, target = figure["unit"], figure["target"]
        label = name.replace("_", " ") + (f", {unit}" if unit not in ("", "%") else "")
        rows.append(
            [label, _goal(target, unit), *(_cell(policy["figures"].get(name)) for policy in policies)]
        )
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    guard = "through the supervisor" if report["supervised"] else "without the supervisor"
    what = f"scene {report['scene']}" if report.get("scene") else f"{report['suite']} suite"
    lines = [f"The {what} in {report['engine']}, {guard}", ""]
    lines += ["   ".join(map(str.ljust, row, widths)).rstrip() for row in rows]
    for name, policy in zip(names, policies, strict=True):
        lines += ["", *_summary(name, policy)]
    for name, policy in list(zip(names, policies, strict=True))[1:]:
        lines += _comparison(f"{names[0]} against {name}", policies[0]["figures"], policy["figures"])
    return "\n".join(lines)


def _comparison(heading: str, ours: dict[str, Any], theirs: dict[str, Any]) -> list[str]:
    """In the figures that both policies have, and that can be better or worse."""
    standings: dict[str, list[str]] = {"ahead": [], "level": [], "behind": [], _UNRANKED: []}
    for name, figure in ours.items():
        if figure["better"] and name in theirs:
            standings[_standing(figure, theirs[name])].append(name.replace("_", " "))
    lines = [f"  {standing} in: {', '.join(names)}" for standing, names in standings.items() if names]
    return ["", f"{heading}:", *lines] if lines else []


def _standing(ours: dict[str, Any], theirs: dict[str, Any]) -> str:
    """A mean or an extreme that leaves out failed attempts ranks nothing."""
    if any(
        each["value"] is not None and each["failures"] and not each["interval"] for each in (ours, theirs)
    ):
        return _UNRANKED
    sign = 1 if ours["better"] == "higher" else -1
    our, their = (-math.inf if each["value"] is None else sign * each["value"] for each in (ours, theirs))
    return "ahead" if our > their else "level" if our == their else "behind"


def _goal(target: tuple[str, float] | None, unit: str) -> str:
    if target is None:
        return ""
    comparison, value = target
    return f"{comparison} {_number(value, unit)}"


def _number(value: float, unit: str) -> str:
    return f"{100 * value:.3g}%" if unit == "%" else f"{value:.0f}" if value >= 100 else f"{value:.3g}"


def _cell(figure: dict[str, Any] | None) -> str:
    if figure is None:
        return "-"
    text = "failed" if figure["value"] is None else _number(figure["value"], figure["unit"])
    if figure["interval"]:
        low, high = figure["interval"]
        text += f" ({100 * low:.1f}-{100 * high:.1f}, n={figure['trials']})"
    return text + (" MISS" if figure["met"] is False else "")


def _summary(name: str, policy: dict[str, Any]) -> list[str]:
    verdicts = [figure["met"] for figure in policy["figures"].values() if figure["target"]]
    lines = [f"{name} meets {sum(verdicts)} of {len(verdicts)} targets."]
    if policy["skipped"]:
        lines.append(f"  Skipped for want of a behavior: {', '.join(policy['skipped'])}")
    previous = None
    for key, figure in policy["figures"].items():
        if figure["note"]:
            lines.append(f"  {key.replace('_', ' ')} {figure['note']}")
        elif figure["failures"] and (figure["interval"] or figure["failures"] != previous):
            lines.append(
                f"  {key.replace('_', ' ')}, of {figure['trials']} trials: {describe(figure['failures'])}"
            )
        previous = figure["failures"]
    return lines
