"""The files of one report: the stages that are out of date are run, and the notebooks rendered."""

import shutil
import sys
from collections.abc import Sequence
from contextlib import ExitStack, closing
from pathlib import Path
from typing import Any, NamedTuple

from empdyn.errors import SettingError
from empdyn.output.front import front_matter
from empdyn.pipeline import provenance
from empdyn.pipeline.cache import NOTEBOOK, Cache, read_json
from empdyn.pipeline.plan import Plan
from empdyn.pipeline.render import markdown_cell, merged, render
from empdyn.spec.paths import portable
from empdyn.spec.running import STAGES, StageName
from empdyn.toolchain import julia
from empdyn.toolchain.files import json_text


class Built(NamedTuple):
    """What a run has made."""

    files: dict[str, bytes]
    """By their places in the report's folder. After a failure, those of the stages so far."""
    ran: list[StageName]
    """The stages that were run, as opposed to reused."""
    warnings: list[str]
    failure: tuple[StageName, str] | None = None


def build(
    plan: Plan, folder: Path, formats: Sequence[str], only: StageName | None = None, quiet: bool = False
) -> Built:
    """Make the report, or the page of `only` one stage. Nothing but the folder's cache is written to."""
    cache = Cache(folder)
    stages = _needed(plan, only) if only else STAGES
    ran, failure = _run_stages(plan, cache, stages, only, quiet)
    shown = stages[: stages.index(failure[0]) + 1] if failure else [only] if only else stages
    paths = {name: path for stage in shown for name, path in cache.products(stage).items()}
    files = {name: path.read_bytes() for name, path in paths.items()}
    if failure:
        return Built(files, ran, [], failure)

    cells = merged({stage: cache.root / stage / NOTEBOOK for stage in shown})
    cells.append(markdown_cell(provenance.appendix(plan.analysis, plan.files)))
    if only in (None, "discover"):
        files["results.json"] = json_text(_results(plan, cache, only)).encode()
    if formats and not quiet:
        print(f"Rendering {', '.join(formats)}", file=sys.stderr)
    documents, warnings = render(cells, front_matter(plan.analysis), paths, formats, only or "report")
    if not only:
        cache.prune()
    # One stage's page may well refer to another's.
    return Built(files | documents, ran, [line for line in warnings if not (only and "crossref" in line)])


def _needed(plan: Plan, stage: StageName) -> Sequence[StageName]:
    """The stage, after those whose values it may load."""
    loads_any = stage == "output" or plan.analysis.templates
    return [*(each for each in STAGES[: STAGES.index(stage)] if loads_any or each in ("preprocess", "discover")), stage]


def _run_stages(
    plan: Plan, cache: Cache, stages: Sequence[StageName], forced: StageName | None, quiet: bool
) -> tuple[list[StageName], tuple[StageName, str] | None]:
    cache.write_plan(plan)
    ran: list[StageName] = []
    with ExitStack() as stack:
        for number, stage in enumerate(stages, 1):
            key = plan.notebook_key(stage)
            current = stage != forced and cache.is_current(stage, key)
            if not quiet:
                print(f"[{number}/{len(stages)}] {stage}{' (unchanged)' if current else ''}", file=sys.stderr)
            if current:
                continue
            from empdyn.pipeline.kernel import Kernel, StageError

            if not ran:
                if plan.analysis.backend == "pysr" and not plan.analysis.equations:
                    julia.find()
                kernel = stack.enter_context(closing(Kernel(quiet)))
            ran.append(stage)
            # The mark goes first, so that a stage killed half way is never taken for a finished one.
            (cache.root / stage / "done.json").unlink(missing_ok=True)
            shutil.rmtree(cache.root / stage, ignore_errors=True)
            (cache.root / stage).mkdir(exist_ok=True)
            try:
                kernel.execute(plan.template(stage), cache.root / stage / NOTEBOOK)
            except StageError as error:
                return ran, (stage, str(error))
            cache.finish(stage, key)
    return ran, None


def _results(plan: Plan, cache: Cache, only: StageName | None) -> dict[str, Any]:
    saved = cache.trace("discover")["saved"] if only else cache.saved_before(None)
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
