"""The files of one report: the stages that are out of date are run, and the notebooks rendered."""

import sys
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path
from typing import Any, NamedTuple

from empdyn.errors import SettingError
from empdyn.output.front import front_matter
from empdyn.pipeline import provenance
from empdyn.pipeline.cache import NOTEBOOK, Cache, read_json
from empdyn.pipeline.plan import Plan
from empdyn.pipeline.render import markdown_cell, merged, render
from empdyn.pipeline.schedule import Failure, Schedule
from empdyn.spec.paths import portable
from empdyn.spec.stages import STAGES, StageName
from empdyn.toolchain.files import json_text


class Built(NamedTuple):
    """What a run has made."""

    files: dict[str, bytes]
    """By their places in the report's folder. After a failure, those of the stages so far."""
    ran: list[StageName]
    """The stages that were run, as opposed to reused."""
    warnings: list[str]
    failure: Failure | None = None


def build(
    plan: Plan, folder: Path, formats: Sequence[str], only: StageName | None = None, quiet: bool = False
) -> Built:
    """Make the report, or the page of `only` one stage. Nothing but the folder's cache is written to."""
    stages = [*plan.needs(only), only] if only else STAGES
    with closing(Schedule(plan, Cache(folder), stages, only, quiet)) as schedule:
        schedule.run()
        return _assembled(schedule, formats)


def _assembled(schedule: Schedule, formats: Sequence[str]) -> Built:
    plan, cache, stages, only = schedule.plan, schedule.cache, schedule.stages, schedule.forced
    ran, failure = schedule.ran, schedule.failure
    shown = stages[: stages.index(failure.stage) + 1] if failure else [only] if only else stages
    paths = {name: path for stage in shown for name, path in cache.products(stage).items()}
    files = {name: path.read_bytes() for name, path in paths.items()}
    if failure:
        return Built(files, ran, [], failure)

    cells = merged({stage: cache.root / stage / NOTEBOOK for stage in shown})
    cells.append(markdown_cell(provenance.appendix(plan.analysis, plan.files)))
    if only in (None, "discover"):
        files["results.json"] = json_text(_results(plan, cache, only)).encode()
    if formats and not schedule.quiet:
        print(f"Rendering {', '.join(formats)}", file=sys.stderr)
    documents, warnings = render(cells, front_matter(plan.analysis), paths, formats, only or "report")
    if not only:
        cache.prune()
    # One stage's page may well refer to another's.
    return Built(files | documents, ran, [line for line in warnings if not (only and "crossref" in line)])


def _results(plan: Plan, cache: Cache, only: StageName | None) -> dict[str, Any]:
    saved = cache.saved_by(["discover"] if only else STAGES)
    stored = read_json(cache.value_path(saved["result"]["key"])) if "result" in saved else None
    if not stored or "summary" not in stored:
        raise SettingError('The discover template must save a Result under the name "result".')
    listed = [finding for entry in (saved["result"], *saved.values()) for finding in entry["findings"]]
    return stored["summary"] | {
        "findings": list({(each["code"], each["message"]): each for each in listed}.values()),
        "provenance": provenance.record(plan.analysis, plan.files),
        "analysis": portable(plan.analysis),
        "result": stored["value"],
    }
