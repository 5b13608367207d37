"""Running a suite's trials, in parallel, into a report."""

import multiprocessing
import signal
import zlib
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from tqdm import tqdm

from bcamp.behaviors import Behavior
from bcamp.behaviors.behavior import HEIGHT
from bcamp.errors import UserError
from bcamp.evaluation.attempt import Attempt, Setup
from bcamp.evaluation.figures import Figure, Result
from bcamp.evaluation.suites import SUITES, Entry, Suite
from bcamp.evaluation.targets import Target, better, meets
from bcamp.evaluation.trial import outcome
from bcamp.policy import Policy
from bcamp.robots import Robot
from bcamp.schema import unknown

FORMAT = 1
ROUND = (
    12  # attempts between two looks at whether a rate is settled; trials deal out cases in 2s, 3s, 4s or 6s
)
WIDEST_INTERVAL = 0.2  # of a settled rate, so that policies which both miss a target can still be ranked
NO_SPEED_LIMIT = 10.0  # m/s and rad/s


class Job(NamedTuple):
    policy: Path
    setup: Setup
    suite: str
    trial: str
    case: Any
    seed: tuple[int, ...]


@dataclass
class _Tally:
    """One policy's attempts at one trial."""

    entry: Entry
    robot: Robot
    targets: dict[str, Target]
    jobs: list[Job]
    stop_early: bool
    results: list[Result] = field(default_factory=list)

    def next_round(self) -> list[Job]:
        remaining = self.jobs[len(self.results) :]
        if not self.stop_early:
            return remaining
        return [] if self._settled() else remaining[:ROUND]

    def judged(self) -> Iterator[tuple[Figure, Target | None]]:
        for figure in self.entry.trial.figures(self.results):
            target = self.targets.get(self._target_name(figure)) if self.entry.judged else None
            yield figure, target and target.for_robot(self.robot, figure)

    def report(self) -> dict[str, dict[str, Any]]:
        figures = {}
        for figure, target in self.judged():
            name, met = self.entry.with_subject(figure.name), target and meets(figure, target)
            figures[name] = {**asdict(figure), "name": name, "target": target, "met": met}
            figures[name]["better"] = better(self._target_name(figure))
        return figures

    def _target_name(self, figure: Figure) -> str:
        return self.entry.trial.held_to.get(figure.name, figure.name)

    def _settled(self) -> bool:
        """Whether every case has been met, and each rate's interval lies wholly on one side of its target."""
        distinct_cases = {job.case for job in self.jobs if isinstance(job.case, str)}
        if len(self.results) < max(len(distinct_cases), 1):
            return False
        rates = [(figure.interval, target) for figure, target in self.judged() if figure.interval and target]
        return bool(rates) and all(
            high - low <= WIDEST_INTERVAL and target.admits(low) == target.admits(high)
            for (low, high), target in rates
        )


def trial_names(policies: Sequence[Policy], suite: str, behaviors: Sequence[str] = ()) -> list[str]:
    """Those of these policies, and those that they lack a shipped behavior for.

    With `behaviors`, only those that try one of them or its mirror image.
    """
    plans = [SUITES[suite].plan(policy.info.behaviors, policy.robot) for policy in policies]
    if not behaviors:
        return list(dict.fromkeys(name for plan in [SUITES[suite].usual_plan(), *plans] for name in plan))
    chosen = {each.name for each in with_mirror_images(policies, behaviors)}
    return list(dict.fromkeys(name for plan in plans for name, entry in plan.items() if entry.about & chosen))


def with_mirror_images(policies: Sequence[Policy], names: Sequence[str]) -> list[Behavior]:
    """The behaviors that a user has named."""
    offered = [behavior for policy in policies for behavior in policy.info.behaviors]
    known = list(dict.fromkeys(behavior.name.lower() for behavior in offered))
    wanted = [name.lower() for name in names]
    for name in wanted:
        if name not in known:
            raise UserError(unknown("behavior", name, known))
    return [each for each in offered if each.name.lower() in wanted or each.mirror_of in wanted]


def evaluate(
    paths: Sequence[Path],
    setup: Setup,
    suite_name: str,
    names: Sequence[str] | None = None,
    attempts: int | None = None,
    seed: int = 0,
    jobs: int = 1,
) -> dict[str, Any]:
    """Every policy meets the same robots and moments, whatever else is run and however many jobs run it.

    Without `attempts`, a success rate gets the suite's number, and stops early once it is settled.
    """
    _load.cache_clear()  # a file may have changed since an earlier evaluation in this process
    suite = SUITES[suite_name]
    loaded = [_load(path, setup.robot, suite_name) for path in paths]
    if names is None:
        names = trial_names([policy for policy, _ in loaded], suite_name)

    def tally(policy: Policy, name: str, entry: Entry) -> _Tally:
        cases = entry.trial.cases(_attempts(entry, suite, attempts))
        queue = [
            Job(policy.path, setup, suite_name, name, case, (seed, zlib.crc32(name.encode()), index))
            for index, case in enumerate(cases)
        ]
        stop_early = entry.trial.may_stop_early and attempts is None
        return _Tally(entry, policy.robot, suite.targets[setup.engine], queue, stop_early)

    tallies = [[tally(policy, name, plan[name]) for name in names if name in plan] for policy, plan in loaded]
    _run_in_rounds([each for of_policy in tallies for each in of_policy], jobs)

    reports = []
    for (policy, plan), of_policy in zip(loaded, tallies, strict=True):
        figures = {name: figure for each in of_policy for name, figure in each.report().items()}
        reports.append(
            {
                "path": str(policy.path),
                "sha256": policy.sha256,
                "robot": policy.robot.name,
                "passed": bool(figures) and all(figure["met"] is not False for figure in figures.values()),
                "skipped": [name for name in names if name not in plan],
                "figures": figures,
            }
        )
    return {
        "format": FORMAT,
        "suite": suite_name,
        "engine": setup.engine,
        "supervised": setup.supervised,
        "seed": seed,
        "scene": setup.scene,
        "conditions": setup.conditions.model_dump(),
        "policies": reports,
    }


def _attempts(entry: Entry, suite: Suite, asked: int | None) -> int:
    """A trial that has no target to reach never gets more than its own number."""
    usual = entry.trial.attempts or suite.attempts
    return usual if asked is None else asked if entry.judged else min(asked, usual)


def _run_in_rounds(tallies: list[_Tally], jobs: int) -> None:
    most = sum(len(tally.jobs) for tally in tallies)
    with _workers(jobs) as run_each, tqdm(total=most, unit="attempt", leave=False, disable=None) as progress:
        while batch := [(tally, job) for tally in tallies for job in tally.next_round()]:
            for (tally, _), result in zip(batch, run_each(_run, [job for _, job in batch]), strict=True):
                tally.results.append(result)
                progress.update()


@contextmanager
def _workers(count: int) -> Iterator[Callable]:
    """Gives a `map`."""
    if count == 1:
        yield map
        return
    context = multiprocessing.get_context("spawn")
    pool = ProcessPoolExecutor(count, context, signal.signal, (signal.SIGINT, signal.SIG_IGN))
    try:
        yield pool.map
    finally:
        pool.shutdown(cancel_futures=True)


@cache
def _load(path: Path, robot: Robot | None, suite: str) -> tuple[Policy, dict[str, Entry]]:
    policy = Policy(path, robot)
    if "imported" in policy.info.training:
        _lift_speed_limits(policy)
    return policy, SUITES[suite].plan(policy.info.behaviors, policy.robot)


def _lift_speed_limits(policy: Policy) -> None:
    """An imported actor's range of speeds is its importer's caution, which is not to lower its score."""
    home = policy.home
    widened = {
        "command_min": (*[-NO_SPEED_LIMIT] * HEIGHT, home.command_min[HEIGHT]),
        "command_max": (*[NO_SPEED_LIMIT] * HEIGHT, home.command_max[HEIGHT]),
    }
    policy.home = home.model_copy(update=widened)


def _run(job: Job) -> Result:
    policy, plan = _load(job.policy, job.setup.robot, job.suite)
    result = outcome(plan[job.trial].trial.attempt, Attempt(policy, job.setup, job.seed), job.case)
    return {**result, "case": job.case}
