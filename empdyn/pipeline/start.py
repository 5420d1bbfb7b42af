"""A first analysis file for a data file."""

from collections.abc import Mapping
from os.path import relpath
from pathlib import Path
from typing import Any

from empdyn.pipeline.folder import write_new
from empdyn.preprocess.prepare import table_of
from empdyn.preprocess.roles import Roles, infer
from empdyn.spec.analysis import analysis_from
from empdyn.spec.file import settings_of
from empdyn.spec.paths import given, with_paths
from empdyn.spec.starter import starter


def write_starter(data: Path, overrides: Mapping[str, Any], path: Path) -> Roles:
    """Write a commented analysis file with the roles that can be inferred. It never replaces a file."""
    analysis = analysis_from(settings_of(data, overrides))
    roles = infer(table_of(analysis.data, analysis), analysis, strict=False)
    inferred = {"time": roles.time, "states": list(roles.states)}
    settings = {key: value for key, value in inferred.items() if value} | given(analysis)
    settings = with_paths(settings, lambda key, each: Path(relpath(each, path.absolute().parent)).as_posix())
    write_new(path, starter(settings, roles.set_aside, bool(roles.time_parts or analysis.step)))
    return roles
