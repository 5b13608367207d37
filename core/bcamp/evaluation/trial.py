"""A trial is a list of cases, a way to attempt one, and the figures that sum up the attempts."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from bcamp.evaluation.attempt import Attempt
from bcamp.evaluation.episode import Failure
from bcamp.evaluation.figures import Figure, Result, rate


@dataclass(frozen=True)
class Trial:
    cases: Callable[[int], Sequence[Any]]  # from the number of attempts that a success rate is to have
    attempt: Callable[[Attempt, Any], Result]
    figures: Callable[[list[Result]], Iterable[Figure]]
    may_stop_early: bool = False  # its cases are random draws, and its rates count them
    attempts: int | None = None  # for each rate by default, if that is not the suite's number
    # the target's name, where it is not the figure's.
    held_to: Mapping[str, str] = field(default_factory=dict)


def outcome(attempt: Callable[..., Result | None], *arguments: Any) -> Result:
    """The attempt's result, or the cause of its failure. A mere check has an empty result."""
    try:
        return attempt(*arguments) or {}
    except Failure as failure:
        return {"failure": str(failure)}


def success_rate(name: str, attempt: Callable[[Attempt, int], Result]) -> Trial:
    return Trial(range, attempt, lambda results: [rate(name, results)], may_stop_early=True)
