"""One analysis, from its file to its report."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any

from empdyn.errors import EmpdynError, SettingError, suggest
from empdyn.pipeline.build import Built, build
from empdyn.pipeline.cache import read_json
from empdyn.pipeline.folder import Folder, claimed
from empdyn.pipeline.plan import Plan, plan_for
from empdyn.pipeline.provenance import resolved_file
from empdyn.pipeline.render import FORMATS, formats_from
from empdyn.pipeline.schedule import Failure
from empdyn.spec.analysis import Analysis, analysis_from
from empdyn.spec.file import settings_of
from empdyn.spec.stages import STAGES, StageName

DEFAULT_FORMATS = ("html", "pdf")


@dataclass(frozen=True)
class Report:
    """A finished report."""

    folder: Path
    documents: tuple[Path, ...]
    summary: Mapping[str, Any]
    """The head of results.json: kind, equations, parameters, findings and the like."""
    ran: tuple[StageName, ...] = ()
    """The stages that were run. The others were unchanged."""
    warnings: tuple[str, ...] = ()
    """What Quarto could not typeset, and any earlier document that was removed as out of date."""


def run(
    source: str | PathLike[str],
    settings: Mapping[str, Any] | None = None,
    *,
    out: str | PathLike[str] | None = None,
    formats: str | Sequence[str] = DEFAULT_FORMATS,
    stage: StageName | None = None,
    quiet: bool = False,
) -> Report:
    """Run an analysis file, or a data file with the defaults, and write its report to the folder `out`.

    `settings` override the file's. Stages whose data, settings, template and code are unchanged are not run again.
    With `stage`, only that stage's page is made, in `out`/stages/NAME.
    """
    analysis = analysis_from(settings_of(source, settings))
    if analysis.grid or analysis.each_group:
        raise SettingError("`grid` and `each_group` make a batch. Run it with `empdyn run` or `empdyn.run_batch`.")
    return run_analysis(analysis, Path(out or f"{Path(source).stem}-report"), formats_from(formats), stage, quiet)


def run_analysis(
    analysis: Analysis, out: Path, formats: Sequence[str], stage: StageName | None = None, quiet: bool = False
) -> Report:
    """As `run`, for settings that have been validated."""
    if stage is not None and stage not in STAGES:
        raise SettingError(f'There is no stage "{stage}".{suggest(stage, STAGES)}')
    plan, out = plan_for(analysis, formats), out.expanduser().absolute()
    if stage is None:
        return deliver(plan, out, formats, lambda: build(plan, out, formats, quiet=quiet))
    with claimed(out):
        built = build(plan, out, formats, stage, quiet)
        return deliver(plan, out / "stages" / stage, formats, lambda: built, stem=stage)


def _documents(formats: Sequence[str], stem: str) -> list[str]:
    return [f"{stem}.{FORMATS[name][1]}" for name in formats]


def is_current(plan: Plan, out: Path, formats: Sequence[str]) -> bool:
    """Whether the folder already holds this report whole. It is refused if the report would replace a user's file."""
    folder, names = Folder(out), [*_documents(formats, "report"), "results.json", "resolved.yml"]
    folder.check(names)
    return folder.holds(plan.edition, names) and (out / "resolved.yml").read_text("utf-8") == resolved_file(
        plan.analysis, out
    )


def deliver(plan: Plan, out: Path, formats: Sequence[str], make: Callable[[], Built], stem: str = "report") -> Report:
    """Put what `make` builds into the folder, unless it is there already. A failure spares an earlier report."""
    documents = tuple(out / name for name in _documents(formats, stem))
    with claimed(out) as folder:
        if stem == "report" and is_current(plan, out, formats):
            return Report(out, documents, _summary(out))
        built = make()
        if built.failure:
            raise _failed(folder, built.files, built.failure)
        resolved = {"resolved.yml": resolved_file(plan.analysis, out).encode()}
        removed = folder.publish(built.files | resolved, plan.edition)
    notes = [
        f"Removed {name}, which showed an earlier run." for name in removed if name in _documents(list(FORMATS), stem)
    ]
    return Report(out, documents, _summary(out), tuple(built.ran), (*built.warnings, *notes))


def _summary(out: Path) -> dict[str, Any]:
    return {key: value for key, value in (read_json(out / "results.json") or {}).items() if key != "result"}


def _failed(folder: Folder, files: Mapping[str, bytes], failure: Failure) -> EmpdynError:
    stage, reason, by_input = failure
    if stage == STAGES[0] and by_input:
        # Data that cannot be read: no work has been done, so there is nothing to keep.
        return EmpdynError(reason)
    place = "unfinished/" if "results.json" in folder.written else ""
    folder.publish({place + name: content for name, content in files.items()}, None)
    return EmpdynError(
        f"The {stage} stage failed: {reason}\nIts notebook and those of the finished stages are in "
        f"{folder.path / place / 'notebooks'}, and the next run will go on from there."
    )
