"""Running one method over a suite's cases, from where any earlier run of the same code stopped."""

import fnmatch
import hashlib
import json
import warnings
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from empdyn.errors import EmpdynError
from empdyn.pipeline.executors import execute
from empdyn.recovery import benchmarks, results
from empdyn.recovery.case import Case, Measures
from empdyn.recovery.files import UnknownModule, module_of
from empdyn.recovery.suite import Plan, Subset, Suite
from empdyn.toolchain.conda import ToolError
from empdyn.toolchain.files import code_digest

_warm: set[str] = set()


class Unavailable(EmpdynError):
    """A method cannot run here at all, as when its package is not installed."""


@dataclass(frozen=True)
class Job:
    """One method on some cases of one suite."""

    suite: Suite
    method: str
    out: Path
    subsets: Sequence[Subset] = ()
    again: bool = False
    workers: int | None = 1
    scheduler: str | None = None
    command: str = ""


@dataclass(frozen=True)
class Outcome:
    rows: list[Measures]
    reused: int
    """How many of the cases were taken from an earlier run."""


def run_job(job: Job) -> Outcome:
    """Run the cases that have no saved result from this code, and save them all.

    Finished cases go to a journal. The method's file is replaced only at the end, so an interruption loses nothing.
    """
    plan, cases = job.suite.plan, job.suite.cases(job.method, job.subsets)
    header = results.Saved(
        command=job.command, date=results.today(), code=code_digest()[:12], hardware=results.hardware(),
        versions=results.versions(f"{job.method} {cases[0].method}"), credit=plan.credit, rows=[],
    )  # fmt: skip
    keys = [_key(case, plan, header) for case in cases]
    path = results.path_of(job.out, job.suite, job.method)
    journal = path.with_name(f".{path.stem}.part")
    earlier = results.read(path) if path.is_file() else None
    known = _finished(earlier, journal)
    waiting = [index for index, key in enumerate(keys) if job.again or key not in known]
    work = partial(_attempt, plan.benchmark, f"{job.suite.name}/{job.method}" if plan.warm_up else None)
    label = f"{job.suite.name}: {job.method}"
    outcomes = execute(work, [cases[i] for i in waiting], scheduler=job.scheduler, workers=job.workers, label=label)
    for outcome in outcomes:
        if isinstance(outcome.value, EmpdynError):
            raise outcome.value
        index = waiting[outcome.index]
        measured = outcome.value if outcome.error is None else [{"failure": outcome.error[:200]}]
        known[keys[index]] = _labelled(cases[index], keys[index], measured, plan.omit)
        path.parent.mkdir(parents=True, exist_ok=True)
        with journal.open("a", encoding="utf-8") as file:
            file.write("\n" + results.line_of(known[keys[index]]))
    rows = [row for key in keys for row in known[key]]
    # Part of a suite adds to a file from the same code, and never mixes with one from other code.
    same = earlier is not None and (earlier.code, earlier.versions) == (header.code, header.versions)
    replaced = {_identity(row, cases[0]) for row in rows}
    others = [row for row in earlier.rows if _identity(row, cases[0]) not in replaced] if earlier and same else []
    rows_to_save = [*others, *rows] if job.subsets else rows
    if earlier is None or earlier.rows != rows_to_save:
        results.write(path, header.model_copy(update={"rows": rows_to_save}))
    journal.unlink(missing_ok=True)
    return Outcome(rows, len(cases) - len(waiting))


def _key(case: Case, plan: Plan, header: results.Saved) -> str:
    """A digest of all that the case's measures depend on."""
    parts = (case.name, case.system, case.seed, sorted(case.conditions.items()), case.method, case.options)
    setting = (plan.benchmark, plan.omit, header.code, header.versions, header.hardware)
    return hashlib.sha256(repr((parts, setting)).encode()).hexdigest()[:10]


def _identity(row: Measures, case: Case) -> str:
    return repr([row.get(column) for column in ("system", "seed", *case.conditions)])


def _labelled(case: Case, key: str, measured: list[Measures], omit: Sequence[str]) -> list[Measures]:
    label = {"system": case.name, "seed": case.seed, **case.conditions}
    omitted = {name for measures in measured for pattern in omit for name in fnmatch.filter(measures, pattern)}
    kept = ({name: value for name, value in measures.items() if name not in omitted} for measures in measured)
    return [{**label, **results.plain(measures), "case": key} for measures in kept]


def _finished(earlier: results.Saved | None, journal: Path) -> dict[str, list[Measures]]:
    known: dict[str, list[Measures]] = {}
    for row in earlier.rows if earlier else ():
        known.setdefault(row.get("case", ""), []).append(row)
    for line in journal.read_bytes().splitlines() if journal.is_file() else ():
        # A run that was killed may have left half a line.
        with suppress(ValueError):
            rows = json.loads(line)
            known[rows[0]["case"]] = rows
    # A failure may have been the machine's, so it is tried again.
    return {key: rows for key, rows in known.items() if "failure" not in rows[0]}


def _attempt(benchmark: str, warm_key: str | None, case: Case) -> list[Measures] | EmpdynError:
    """The rows of one case; or, returned so that it crosses from a worker, the reason why no case can run."""
    try:
        with warnings.catch_warnings(action="ignore"):
            run = module_of(benchmarks.__name__, benchmark).run
            if warm_key is not None and warm_key not in _warm:
                _warm.add(warm_key)
                run(replace(case, cost={}))
            with case.timed():
                measured = run(case)
    except ModuleNotFoundError as error:
        if (error.name or "").startswith("empdyn"):
            raise
        return Unavailable(
            f'it needs the module {error.name}, which the extra `peers` installs: `pip install ".[peers]"`.'
        )
    except ToolError as error:
        return Unavailable(str(error))
    except UnknownModule as error:
        return error
    except Exception as error:  # a peer may raise anything, and each such case counts against it
        measured = {"failure": f"{type(error).__name__}: {error}"[:200]}
    cost = {name: float(f"{value:.4g}") for name, value in case.cost.items()}
    return [{**cost, **measures} for measures in ([measured] if isinstance(measured, Mapping) else measured or [{}])]
