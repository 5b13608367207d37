"""Compare the responses to each fault, at a walk, at a run, in a jump, upright and in each tracked skill.

Each cell of the table gives the falls onto the side or the back, and the trunk's mean speed in m/s as it
reaches the ground. The response that the supervisor takes is in bold. It runs in simulated time on one
core, so the figures do not depend on the computer; the whole table takes about six minutes.

example: bcamp bench faults --only "late" --situation run --chosen --trials 50
"""

import argparse
import json
import statistics
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from bcamp import robots
from bcamp.errors import UserError
from bcamp.policy import Policy
from bcamp.safety.faults import Response
from bcamp.schema import unknown
from bcamp_experiments.benchmarks.fault_trials import MISHAPS, Mishap, Situation, run_trial, situations

MOST_TRIALS = 1000
COLUMNS = (Response.DAMP, Response.HOLD_ON, Response.HALT, Response.BRAKE, Response.LOWER)


class Cell(NamedTuple):
    falls: int
    impact_speed: float  # m/s, the mean, with 0 for a trunk that stayed up
    grounded: int  # trials in which the trunk reached the ground at all
    faults: int  # trials that ended with a fault latched


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--policy", type=Path, help="default: the shipped one")
    robots.add_model_option(parser, "the policy's")
    parser.add_argument("--trials", type=int, default=5, help="for each cell (default: %(default)s)")
    parser.add_argument("--only", metavar="TEXT", default="", help="the faults whose name contains this")
    parser.add_argument(
        "--situation", help="walk, run, 'in flight', upright or a tracked skill (default: all)"
    )
    parser.add_argument("--summary", action="store_true", help="one row for each fault, over all situations")
    parser.add_argument("--chosen", action="store_true", help="only the response that the supervisor takes")
    parser.add_argument("--json", action="store_true", help="print the figures as JSON")


def run(args: argparse.Namespace) -> None:
    if not 1 <= args.trials <= MOST_TRIALS:
        raise UserError(f"--trials goes from 1 to {MOST_TRIALS}")
    rows = _rows(Policy(args.policy, robots.chosen_model(args)), args)
    if args.json:
        table: dict[str, dict] = {}
        for name, situation, cells in rows:
            figures = {response.value: cell._asdict() for response, cell in cells.items()}
            table.setdefault(name, {})[situation] = figures
        print(json.dumps(table, indent=1))
        return
    _print_row("Fault", "Situation", *(response.value.capitalize() for response in COLUMNS))
    _print_row(*["---"] * (2 + len(COLUMNS)))
    for name, situation, cells in rows:
        chosen = MISHAPS[name].chosen
        _print_row(name, situation, *(_text(cells.get(each), each is chosen) for each in COLUMNS))


def measure(
    policy: Policy, group: Sequence[Situation], mishap: Mishap, response: Response, trials: int
) -> Cell:
    outcomes = [run_trial(policy, each, mishap, response, seed) for each in group for seed in range(trials)]
    return Cell(
        falls=sum(outcome.fell for outcome in outcomes),
        impact_speed=round(statistics.mean(outcome.impact_speed for outcome in outcomes), 2),
        grounded=sum(outcome.impact_speed > 0 for outcome in outcomes),
        faults=sum(bool(outcome.fault) for outcome in outcomes),
    )


def _rows(policy: Policy, args: argparse.Namespace) -> Iterator[tuple[str, str, dict[Response, Cell]]]:
    mishaps = {name: mishap for name, mishap in MISHAPS.items() if args.only.lower() in name.lower()}
    if not mishaps:
        raise UserError(f"no fault's name contains {args.only!r}; they are: {', '.join(MISHAPS)}")
    chosen = situations(policy)
    if args.situation:
        if args.situation not in chosen:
            raise UserError(unknown("situation", args.situation, list(chosen)))
        chosen = {args.situation: chosen[args.situation]}

    def rows() -> Iterator[tuple[str, str, dict[Response, Cell]]]:
        for name, mishap in mishaps.items():
            responses = [mishap.chosen] if args.chosen else mishap.responses
            met = {label: each for label, each in chosen.items() if mishap.befalls(each.behavior)}
            groups = {label: [each] for label, each in met.items()}
            if args.summary and met:
                groups = {f"{len(met) * args.trials} trials": list(met.values())}
            for label, group in groups.items():
                yield (
                    name,
                    label,
                    {each: measure(policy, group, mishap, each, args.trials) for each in responses},
                )

    return rows()


def _text(cell: Cell | None, bold: bool) -> str:
    if cell is None:
        return "-"
    text = f"{cell.falls}, {cell.impact_speed:.1f}"
    return f"**{text}**" if bold else text


def _print_row(*cells: str) -> None:
    print(f"| {' | '.join(cells)} |", flush=True)
