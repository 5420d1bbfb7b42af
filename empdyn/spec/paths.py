"""The settings that name files."""

from collections.abc import Callable, Mapping
from copy import deepcopy
from pathlib import Path
from typing import Any

from empdyn.spec.analysis import Analysis
from empdyn.spec.stages import STAGES

CHECKPOINT = "search.checkpoint"
PATH_KEYS = ("data", "validation.draws", *(f"templates.{stage}" for stage in STAGES), CHECKPOINT)
_WORDS = ("bootstrap", "posterior")
"""Values of `validation.draws` that are no file."""


def given(analysis: Analysis) -> dict[str, Any]:
    """The settings that were given, as plain values."""
    return analysis.model_dump(mode="json", exclude_unset=True)


def with_paths(settings: Mapping[str, Any], change: Callable[[str, str], str | None]) -> dict[str, Any]:
    """A copy of the settings in which each path is `change(key, path)`."""
    copy = deepcopy(dict(settings))
    for key in PATH_KEYS:
        head, _, name = key.rpartition(".")
        holder = copy.get(head) if head else copy
        if isinstance(holder, dict) and isinstance(path := holder.get(name), str | Path) and path not in _WORDS:
            holder[name] = change(key, str(path))
        if isinstance(grid := copy.get("grid"), dict) and isinstance(grid.get(key), list):
            grid[key] = [each if each in _WORDS else change(key, str(each)) for each in grid[key]]
    return copy


def anchored(settings: Mapping[str, Any], folder: Path) -> dict[str, Any]:
    """The settings with their paths made absolute, from `folder`."""
    return with_paths(settings, lambda key, path: str((folder / Path(path).expanduser()).absolute()))


def portable(analysis: Analysis) -> dict[str, Any]:
    """The given settings with files by name alone, so that nothing depends on, or tells of, the user's folders."""
    return with_paths(given(analysis), lambda key, path: Path(path).name)


def input_files(analysis: Analysis) -> dict[str, Path]:
    """The files that an analysis reads, by key."""
    found: dict[str, str] = {}
    with_paths(given(analysis), found.setdefault)
    return {key: Path(path) for key, path in found.items() if key != CHECKPOINT}
