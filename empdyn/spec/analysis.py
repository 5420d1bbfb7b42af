"""The whole schema, and its validation into plain messages."""

from collections.abc import Mapping
from typing import Any, Literal, get_args

from pydantic import ValidationError

from empdyn.errors import SettingError, suggest
from empdyn.spec.data import DataSettings
from empdyn.spec.law import LawSettings
from empdyn.spec.regression import RegressionSettings
from empdyn.spec.report import ReportSettings
from empdyn.spec.running import RunSettings
from empdyn.spec.section import Section
from empdyn.spec.stochastic import StochasticSettings
from empdyn.spec.validation import ValidationSettings


class Analysis(
    RunSettings, ReportSettings, ValidationSettings, RegressionSettings, StochasticSettings, LawSettings, DataSettings
):
    """Every setting of an analysis."""

    format_version: Literal[1] = 1
    """The version of the analysis file's format."""


def nested_section(annotation: Any) -> type[Section] | None:
    """The group of settings that a field holds, if it holds one."""
    if isinstance(annotation, type) and issubclass(annotation, Section):
        return annotation
    return next(filter(None, map(nested_section, get_args(annotation))), None)


def dotted_keys(section: type[Section] = Analysis) -> list[str]:
    """Every key, dotted where nested."""
    keys = []
    for name, field in section.model_fields.items():
        inner = nested_section(field.annotation)
        keys += [name, *(f"{name}.{key}" for key in dotted_keys(inner))] if inner else [name]
    return keys


def analysis_from(settings: Mapping[str, Any]) -> Analysis:
    """Validate settings from a file, the command line or keyword arguments."""
    try:
        return Analysis.model_validate(dict(settings))
    except ValidationError as error:
        raise SettingError(_explain(error)) from None


def _explain(error: ValidationError) -> str:
    keys = dotted_keys()
    problems = error.errors()
    problem = next((each for each in problems if each["type"] == "extra_forbidden"), problems[0])
    path = [str(part) for part in problem["loc"]]
    if problem["type"] == "extra_forbidden":
        key = ".".join(path)
        elsewhere = [known for known in keys if known.rpartition(".")[2] == path[-1]]
        return f'Unknown setting "{key}".' + (f' Did you mean "{elsewhere[0]}"?' if elsewhere else suggest(key, keys))
    # A union reports each of its alternatives under a label that is no key.
    while path and ".".join(path) not in keys:
        path.pop()
    reasons = dict.fromkeys(
        each["msg"].removeprefix("Value error, ").rstrip(".")
        for each in problems
        if [str(part) for part in each["loc"][: len(path)]] == path
    )
    if not path:
        return "; ".join(reasons) + "."
    return f'Setting "{".".join(path)}" cannot be {str(problem["input"])[:80]!r}: {"; or: ".join(reasons)}.'
