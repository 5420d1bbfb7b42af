"""The analyses that a batch stands for: each file, each point of its grid, and each of its groups."""

import math
import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from itertools import chain, count, product
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple

from empdyn.errors import EmpdynError, SettingError
from empdyn.spec.analysis import Analysis, analysis_from
from empdyn.spec.file import overridden, settings_of
from empdyn.spec.paths import PATH_KEYS, given

MAX_ANALYSES = 10_000


class Job(NamedTuple):
    """One analysis of a batch, or the reason why its settings make none."""

    label: str
    analysis: Analysis | None
    error: str | None = None


def jobs_for(sources: Sequence[str | PathLike[str]], overrides: Mapping[str, Any]) -> dict[str, Job]:
    """The jobs, by the names of their folders. A file or a value that is at fault fails alone."""
    named: dict[str, Job] = {}
    stems = [Path(source).stem for source in sources]
    uses = Counter(stems)
    for source, stem in zip(sources, stems, strict=True):
        title = [] if len(sources) == 1 else [stem if uses[stem] == 1 else str(source)]
        try:
            jobs = list(_expanded(analysis_from(settings_of(source, overrides)), title))
        except EmpdynError as error:
            if len(sources) == 1:
                raise
            jobs = [Job(title[0], None, str(error))]
        for job in jobs:
            slug = re.sub(r"[^\w.]+", "-", job.label.replace("=-", "=minus-")).strip("-.").lower()[:80] or "analysis"
            names = chain([slug], (f"{slug}-{number}" for number in count(2)))
            named[next(name for name in names if name not in named)] = job._replace(label=job.label or stem)
    return named


def _expanded(analysis: Analysis, title: list[str]) -> Iterator[Job]:
    grid = analysis.grid
    if (size := math.prod(map(len, grid.values()))) > MAX_ANALYSES or size == 0:
        raise SettingError(f"The grid has {size:,} combinations; it must have from 1 to {MAX_ANALYSES:,}.")
    settings = {key: value for key, value in given(analysis).items() if key != "grid"}
    for values in product(*grid.values()):
        point = dict(zip(grid, values, strict=True))
        parts = [*title, *(f"{key}={_shown(key, value)}" for key, value in point.items())]
        # A value of the grid replaces the file's whole, or one set of equations would inherit from another.
        cleared = overridden(settings, dict.fromkeys(point))
        try:
            yield from _groups(analysis_from(overridden(cleared, point)), parts)
        except EmpdynError as error:
            if not grid or str(error).startswith("Unknown setting"):
                raise
            yield Job(", ".join(parts), None, str(error))


def _shown(key: str, value: Any) -> str:
    if isinstance(value, Mapping):
        return "; ".join(f"{name}: {item}" for name, item in value.items())
    if isinstance(value, list):
        return " ".join(map(str, value))
    return Path(value).name if key in PATH_KEYS and isinstance(value, str) else str(value)


def _groups(analysis: Analysis, parts: list[str]) -> Iterator[Job]:
    settings = {key: value for key, value in given(analysis).items() if key != "each_group"}
    if not analysis.each_group:
        yield Job(", ".join(parts), analysis_from(settings))
        return
    from empdyn.preprocess.prepare import table_of
    from empdyn.preprocess.selection import chosen_rows, labels_of, require_columns

    column = analysis.group
    if column is None or analysis.data is None:
        raise SettingError("`each_group` needs `data`, and `group`: the column that tells the groups apart.")
    table = table_of(analysis.data, analysis)
    require_columns(table, [column], "group")
    labels = list(dict.fromkeys(labels_of(table[column][chosen_rows(table, analysis)].dropna())))
    if len(labels) > MAX_ANALYSES:
        raise SettingError(f'"{column}" has {len(labels):,} groups; the limit for a batch is {MAX_ANALYSES:,}.')
    for label in labels:
        one = overridden(settings, {"where": {column: [label]}})
        yield Job(", ".join([*parts, f"{column}: {label}"]), analysis_from(one))
