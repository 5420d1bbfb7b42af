"""What a run is made from, and which part of that each stage depends on."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from empdyn.errors import SettingError
from empdyn.pipeline.provenance import versions
from empdyn.pipeline.render import FIGURES
from empdyn.spec.analysis import Analysis
from empdyn.spec.paths import input_files, portable
from empdyn.spec.report import ReportSettings
from empdyn.spec.stages import STAGES, StageName
from empdyn.toolchain.files import code_digest, digest, file_digest, files_under, shipped

STATE = ".empdyn"
"""The folder, inside a report's, that holds the cache."""

_FRONT = ("title", "subtitle", "authors", "abstract", "paper")
_NO_STAGE = (*_FRONT, "threads", "templates", "grid", "each_group", "format_version")
_FROM_DISCOVER = ("discover", "residuals", "validate", "recovery", "output")
_READERS = {
    # A key that is not listed is taken to matter to every stage.
    **dict.fromkeys(_NO_STAGE, ()),
    **dict.fromkeys(("search", "backend", "gls", "noise"), _FROM_DISCOVER),
    "explore": ("explore", "output"),
    "residuals": ("residuals", "output"),
    "validation": ("validate", "output"),
    "forecast": ("validate", "output"),
    "appendix": ("recovery", "output"),
}


@dataclass(frozen=True)
class Plan:
    """An analysis with the fingerprints of everything else that its report depends on."""

    analysis: Analysis
    files: dict[str, str]
    """The SHA-256 of each input file, by its key."""
    code: str
    figure_formats: Sequence[str]

    def template(self, stage: StageName) -> Path:
        own = self.analysis.templates.get(stage)
        return Path(own) if own else shipped("templates") / f"{stage}.py"

    def needs(self, stage: StageName) -> list[StageName]:
        """The stages whose values this one may load."""
        loads_any = stage == "output" or self.analysis.templates
        return [each for each in STAGES[: STAGES.index(stage)] if loads_any or each in ("preprocess", "discover")]

    def _inputs(self, stage: StageName, pages: bool) -> list[Any]:
        # A user's own template may read more than ours does, so every key that its code names counts too.
        own = self.template(stage).read_bytes() if stage in self.analysis.templates else b""
        named = set(re.findall(rb"\w+", re.sub(rb"(?m)^#.*", b"", own))) - {b"templates"}

        def matters(key: str) -> bool:
            read = stage in _READERS.get(key, STAGES) or key.encode() in named
            return read and (pages or key not in ReportSettings.model_fields)

        files = {key: value for key, value in self.files.items() if matters(key.partition(".")[0])}
        settings = portable(self.analysis)
        return [self.code, files, {key: value for key, value in settings.items() if matters(key)}]

    def computation_key(self, stage: StageName) -> str:
        """Changes when anything does that a stage's numbers may depend on, apart from earlier stages' values."""
        return digest(self._inputs(stage, pages=False))

    def notebook_key(self, stage: StageName) -> str:
        """Changes when anything does that a stage's page may depend on, apart from earlier stages' values."""
        return digest(self._inputs(stage, pages=True), file_digest(self.template(stage)), list(self.figure_formats))

    @property
    def edition(self) -> str:
        """Changes when anything in the report may."""
        templates = [path for path in files_under(shipped("templates")).values() if path.suffix != ".pyc"]
        return digest(self.code, self.files, portable(self.analysis), [file_digest(path) for path in templates])


def plan_for(analysis: Analysis, formats: Sequence[str]) -> Plan:
    """Check that the analysis's files can be read, and take their fingerprints."""
    if analysis.data is None:
        raise SettingError('The analysis names no data. Add a line such as "data: series.csv".')
    files = {}
    for key, path in input_files(analysis).items():
        try:
            files[key] = file_digest(path)
        except OSError as error:
            raise SettingError(f"Cannot read {path} ({key}): {error.strerror}.") from None
    needed = [figure for document, figure in FIGURES.items() if document in formats]
    figure_formats = list(dict.fromkeys(["svg", *analysis.figure_formats, *needed]))
    return Plan(analysis, files, digest(code_digest(), versions()), figure_formats)
