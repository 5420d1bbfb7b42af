"""Several analyses at once, each with its report, and an index page that compares them."""

import sys
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from os import PathLike
from pathlib import Path
from typing import Any

from empdyn.errors import EmpdynError
from empdyn.pipeline import remote
from empdyn.pipeline.build import Built
from empdyn.pipeline.executors import execute
from empdyn.pipeline.folder import claimed
from empdyn.pipeline.index import INDEX_FILES, index_files
from empdyn.pipeline.jobs import jobs_for
from empdyn.pipeline.plan import Plan, plan_for
from empdyn.pipeline.render import formats_from
from empdyn.pipeline.run import DEFAULT_FORMATS, Report, deliver, is_current, run_analysis
from empdyn.spec.analysis import Analysis
from empdyn.toolchain import quarto


@dataclass(frozen=True)
class Batch:
    """The outcome of each analysis, by the name of its folder."""

    index: Path
    reports: Mapping[str, Report]
    failures: Mapping[str, str]


def run_batch(
    sources: Sequence[str | PathLike[str]],
    settings: Mapping[str, Any] | None = None,
    *,
    out: str | PathLike[str] | None = None,
    formats: str | Sequence[str] = DEFAULT_FORMATS,
    scheduler: str | None = None,
    workers: int | None = None,
) -> Batch:
    """Run each file, each point of its `grid` and, with `each_group`, each group, into a folder under `out`.

    An analysis that fails does so alone, and is listed in `failures`. Reports that are up to date are not made again.
    """
    sources = [sources] if isinstance(sources, str | PathLike) else sources
    jobs, wanted = jobs_for(sources, settings or {}), formats_from(formats)
    root = Path(out or (f"{Path(sources[0]).stem}-batch" if len(sources) == 1 else "batch")).expanduser().absolute()
    analyses = {root / name: job.analysis for name, job in jobs.items() if job.analysis}
    outcomes: dict[str, Report | str] = {name: job.error for name, job in jobs.items() if job.error}
    with claimed(root) as folder:
        folder.check(INDEX_FILES)
        # Here, so that the message about its download is seen, and once.
        quarto.find()
        print(f"Running {len(analyses):,} analyses", file=sys.stderr)
        running = _on_cluster(analyses, wanted, scheduler) if scheduler else _locally(analyses, wanted, workers)
        outcomes |= {path.name: outcome for path, outcome in running}
        reports = {name: each for name in jobs if isinstance(each := outcomes[name], Report)}
        failures = {name: each for name in jobs if isinstance(each := outcomes[name], str)}
        labels = {name: job.label for name, job in jobs.items()}
        folder.publish(index_files(labels, reports, failures), None)
    return Batch(root / "index.html", reports, failures)


def _run_one(formats: Sequence[str], job: tuple[Path, Analysis]) -> Report:
    return run_analysis(job[1], job[0], formats, quiet=True)


def _locally(
    analyses: Mapping[Path, Analysis], formats: Sequence[str], workers: int | None
) -> Iterator[tuple[Path, Report | str]]:
    work = list(analyses.items())
    for outcome in execute(partial(_run_one, formats), work, workers=workers, label="Analyses"):
        yield work[outcome.index][0], outcome.error or outcome.value


def _on_cluster(
    analyses: Mapping[Path, Analysis], formats: Sequence[str], scheduler: str
) -> Iterator[tuple[Path, Report | str]]:
    sent: list[tuple[Path, Plan]] = []
    for path, analysis in analyses.items():
        try:
            if is_current(plan := plan_for(analysis, formats), path, formats):
                yield path, run_analysis(analysis, path, formats, quiet=True)
            else:
                sent.append((path, plan))
        except EmpdynError as error:
            yield path, str(error)
    orders = [remote.order_for(plan.analysis, path, formats) for path, plan in sent]
    for outcome in execute(remote.fulfil, orders, scheduler=scheduler, label="Analyses"):
        path, plan = sent[outcome.index]
        try:
            yield path, outcome.error or deliver(plan, path, formats, partial(_received, path, *outcome.value))
        except EmpdynError as error:
            yield path, str(error)


def _received(folder: Path, built: Built, cache: Mapping[str, bytes]) -> Built:
    remote.unpack(cache, folder)
    return built
