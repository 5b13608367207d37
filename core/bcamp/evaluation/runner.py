"""Running a suite's trials, in parallel, into a report."""

import multiprocessing
import signal
import zlib
from collections.abc import Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import asdict
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from tqdm import tqdm

from bcamp.evaluation.experiment import Result, Setup, Trial
from bcamp.evaluation.rig import Failure
from bcamp.evaluation.suites import SUITES, meets
from bcamp.policy import Policy

FORMAT = 1


class Job(NamedTuple):
    policy: Path
    setup: Setup
    suite: str
    experiment: str
    case: Any
    seed: tuple[int, ...]


def evaluate(
    paths: Sequence[Path],
    setup: Setup,
    suite_name: str,
    names: Sequence[str],
    trials: int,
    seed: int,
    jobs: int,
) -> dict[str, Any]:
    """Every policy meets the same robots and moments, whatever else is run and however many jobs run it."""
    suite, policies = SUITES[suite_name], [Policy(path) for path in paths]
    plans = [
        {
            name: [
                Job(policy.path, setup, suite_name, name, case, (seed, zlib.crc32(name.encode()), index))
                for index, case in enumerate(suite.experiments[name].cases(trials))
            ]
            for name in names
            if all(map(policy.has, suite.experiments[name].needs))
        }
        for policy in policies
    ]
    queue = [job for plan in plans for batch in plan.values() for job in batch]
    results = iter(
        list(tqdm(_run_all(queue, jobs), total=len(queue), unit="trial", leave=False, disable=None))
    )

    reports = []
    for policy, plan in zip(policies, plans, strict=True):
        figures = {}
        for name, batch in plan.items():
            for figure in suite.experiments[name].figures([next(results) for _ in batch]):
                target = suite.targets[setup.engine].get(figure.name)
                figures[figure.name] = {
                    **asdict(figure),
                    "target": target,
                    "met": target and meets(figure, target),
                }
        skipped = [name for name in names if name not in plan]
        passed = bool(figures) and all(figure["met"] is not False for figure in figures.values())
        identity = {"path": str(policy.path), "sha256": policy.sha256}
        reports.append({**identity, "passed": passed, "skipped": skipped, "figures": figures})
    return {
        "format": FORMAT,
        "suite": suite_name,
        "engine": setup.engine,
        "supervised": setup.supervised,
        "seed": seed,
        "conditions": setup.conditions.model_dump(),
        "policies": reports,
    }


def _run_all(queue: list[Job], jobs: int) -> Iterator[Result]:
    if jobs == 1:
        _policy.cache_clear()  # the file may have changed since an earlier evaluation in this process
        yield from map(_run, queue)
        return
    context = multiprocessing.get_context("spawn")
    pool = ProcessPoolExecutor(jobs, context, signal.signal, (signal.SIGINT, signal.SIG_IGN))
    try:
        yield from pool.map(_run, queue)
    finally:
        pool.shutdown(cancel_futures=True)


@cache
def _policy(path: Path) -> Policy:
    return Policy(path)


def _run(job: Job) -> Result:
    trial = Trial(_policy(job.policy), job.setup, np.random.default_rng(job.seed))
    try:
        result = SUITES[job.suite].experiments[job.experiment].trial(trial, job.case)
    except Failure as failure:
        result = {"failure": str(failure)}
    return {**result, "case": job.case}
