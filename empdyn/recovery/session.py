"""What `empdyn recovery` does: choose the jobs, run them, and print each suite's tables."""

import os
import shlex
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import click
import pandas as pd
import yaml
from loky import BrokenProcessPool, ProcessPoolExecutor
from tabulate import tabulate

from empdyn.errors import EmpdynError, SettingError, suggest
from empdyn.output.text import counted
from empdyn.recovery import results
from empdyn.recovery.data import Observation
from empdyn.recovery.files import built_in
from empdyn.recovery.runner import Job, Outcome, Unavailable, run_job
from empdyn.recovery.statistics import failed
from empdyn.recovery.suite import Subset, Suite, built_in_suites, load_suite
from empdyn.recovery.summary import tables_of, targets_of
from empdyn.toolchain.files import shipped

RESULTS = Path("recovery") / "results"
TRIALS = Path("recovery") / "trials"


@dataclass(frozen=True)
class Request:
    """The command's arguments."""

    suites: Sequence[str]
    everything: bool
    quick: bool
    methods: Sequence[str]
    systems: Sequence[str]
    seeds: int | None
    conditions: Sequence[str]
    catalogue: Path | None
    out: Path | None
    again: bool
    show: bool
    workers: int | None
    scheduler: str | None


def carry_out(request: Request) -> None:
    if not (request.suites or request.everything or request.quick):
        _list_suites()
        return
    suites = [load_suite(name, request.catalogue) for name in request.suites]
    if not suites:
        every = [
            load_suite(suite.name, request.catalogue if suite.plan.outside else None) for suite in built_in_suites()
        ]
        suites = [suite for suite in every if suite.plan.quick or not request.quick]
        for suite in [suite for suite in suites if not (suite.is_available or request.show)]:
            click.echo(f"Skipping {suite.name}: {suite.plan.catalogue} is absent. Give it with --catalogue.", err=True)
            suites.remove(suite)
    offered = [method for suite in suites for method in suite.plan.methods]
    for method in set(request.methods) - set(offered):
        raise SettingError(f'No method "{method}" in the chosen suites.{suggest(method, offered)}')
    if request.show:
        for suite in suites:
            nearest = RESULTS if (RESULTS / suite.name).is_dir() else shipped("recovery") / "results"
            saved = results.saved_results(request.out or nearest, suite)
            chosen = {name: each.rows for name, each in saved.items() if name in (request.methods or saved)}
            _print(suite, results.as_table(chosen), whole=True)
        return
    # Every job is checked before the first one runs.
    planned = [(suite, _jobs(suite, request)) for suite in suites]
    failures = [each for suite, jobs in planned if jobs for each in _run_suite(suite, jobs, request)]
    if any(failures) and (request.quick or all(failures)):
        raise EmpdynError(f"{sum(failures)} of {counted(len(failures), 'case')} failed.")


def _list_suites() -> None:
    lines = [(suite.name, suite.plan.title, ", ".join(suite.plan.methods)) for suite in built_in_suites()]
    click.echo(tabulate(lines, ["Suite", "Title", "Methods"], maxcolwidths=[None, 45, 45]))
    click.echo("\nRun one with `empdyn recovery SUITE`, or a little of each with `empdyn recovery --quick`.")


def _jobs(suite: Suite, request: Request) -> list[Job]:
    if request.quick and suite.plan.quick is None:
        raise SettingError(f"The suite {suite.name} has no quick tier. Narrow it with --system and --seeds.")
    conditions = dict(_condition(text, suite) for text in request.conditions)
    chosen = Subset(systems=list(request.systems) or None, seeds=request.seeds, conditions=conditions)
    quick = suite.plan.quick if request.quick else None
    subsets = [subset for subset in (quick, chosen) if subset is not None and subset != Subset()]
    out = request.out or (TRIALS if request.quick or subsets or _is_stand_in(suite) else RESULTS)
    existing = next(path for path in (out, *out.parents) if path.exists())
    if existing.is_file() or not os.access(existing, os.W_OK):
        raise SettingError(f'Cannot write results into "{out}". Choose another folder with --out.')
    wanted = request.methods or (quick and quick.methods) or suite.plan.methods
    names = [name for name in suite.plan.methods if name in wanted]
    for name in names:
        suite.cases(name, subsets)
    shared = (out, subsets, request.again, request.workers or 1, request.scheduler)
    return [Job(suite, name, *shared, _command(suite, name, request)) for name in names]


def _is_stand_in(suite: Suite) -> bool:
    """Whether other systems, or another file, go by the name of a built-in suite."""
    if not suite.is_built_in:
        return suite.name in built_in("suites")
    given = suite.given_catalogue
    return given is not None and not (suite.plan.outside and given.name == suite.plan.catalogue)


def _condition(text: str, suite: Suite) -> tuple[str, Any]:
    key, equals, values = text.partition("=")
    known = [*suite.plan.conditions, *(Observation.model_fields if suite.catalogue_path else ())]
    if key not in known:
        raise SettingError(f'The suite {suite.name} has no condition "{key}".{suggest(key, known)}')
    try:
        if equals and (levels := yaml.safe_load(f"[{values.strip('[]')}]")):
            return key, levels
    except yaml.YAMLError:
        pass
    raise SettingError(f'Cannot read the condition "{text}". Write it as {key}=VALUE or {key}=VALUE,VALUE.')


def _command(suite: Suite, method: str, request: Request) -> str:
    """The command that repeats one job, without the paths of this machine."""
    words = [suite.name if suite.is_built_in else suite.path.name, "--method", method, *["--quick"] * request.quick]
    for option, values in (
        ("--system", request.systems),
        ("--condition", request.conditions),
        ("--seeds", [request.seeds] if request.seeds else []),
        ("--catalogue", [request.catalogue.name] if request.catalogue else []),
        ("--workers", [request.workers] if (request.workers or 1) > 1 else []),
    ):
        words += [word for value in values for word in (option, str(value))]
    return shlex.join(["empdyn", "recovery", *words])


def _run_suite(suite: Suite, jobs: list[Job], request: Request) -> list[bool]:
    """Run the jobs, print the tables, and return whether each case failed."""
    fresh = {}
    for job in jobs:
        try:
            outcome = run_job(job) if request.quick or len(jobs) == len(request.suites) == 1 else _isolated(job)
        except Unavailable as reason:
            if job.method in request.methods:
                raise Unavailable(f"Cannot run {job.method}: {reason}") from None
            click.echo(f"Skipping {job.method}: {reason}", err=True)
            continue
        fresh[job.method] = outcome.rows
        reused = f" ({outcome.reused} cases were already done)" if outcome.reused else ""
        click.echo(f"Saved {results.path_of(job.out, suite, job.method)}{reused}", err=True)
    rows, whole = results.as_table(fresh), not jobs[0].subsets
    saved = {name: each.rows for name, each in results.saved_results(jobs[0].out, suite).items()}
    _print(suite, results.as_table(saved) if whole else rows, whole)
    lost = rows[failed(rows)]
    for row in lost.head(5).to_dict("records"):
        click.echo(f"Failed: {row['method']} on {row['system']}, seed {row['seed']}: {row['failure']}", err=True)
    return failed(rows).tolist()


def _isolated(job: Job) -> Outcome:
    """Run a job in a process of its own, so that its peak memory owes nothing to the job before."""
    try:
        with ProcessPoolExecutor(1) as pool:
            return pool.submit(run_job, job).result()
    except BrokenProcessPool:
        raise EmpdynError(f"The process that ran {job.method} died. Run the command again to resume.") from None


def _print(suite: Suite, rows: pd.DataFrame, whole: bool) -> None:
    click.secho(f"\n{suite.plan.title}", bold=True)
    if rows.empty:
        click.echo("No results.")
        return
    tables = tables_of(suite.plan, rows)
    if whole and suite.plan.targets:
        tables.append(("", targets_of(suite.plan, rows)))
    for caption, cells in tables:
        click.echo(f"{caption}\n{tabulate(cells, 'keys', showindex=False, disable_numparse=True)}\n")
