"""The reference page for the analysis file, written from the schema. `python -m empdyn.spec.reference` prints it."""

import json
import textwrap
from collections.abc import Iterator
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin

from pydantic.fields import FieldInfo

from empdyn.spec.analysis import nested_section
from empdyn.spec.data import DataSettings
from empdyn.spec.law import LawSettings
from empdyn.spec.regression import RegressionSettings
from empdyn.spec.report import ReportSettings
from empdyn.spec.running import RunSettings
from empdyn.spec.section import Section
from empdyn.spec.stochastic import StochasticSettings
from empdyn.spec.validation import ValidationSettings

_PARTS: dict[str, type[Section]] = {
    "Data": DataSettings,
    "The law": LawSettings,
    "Stochastic laws": StochasticSettings,
    "Maps, derivatives and residuals": RegressionSettings,
    "Validation and forecasts": ValidationSettings,
    "The report": ReportSettings,
    "Templates and batches": RunSettings,
}
_WORDS = {str: "text", int: "whole number", float: "number", bool: "`true`, `false`", Any: "anything"}
_BOUNDS = {"gt": ">", "ge": "≥", "lt": "<", "le": "≤"}
_BAR = r"\|"
_HEAD = """# Settings

<!-- Written by `python -m empdyn.spec.reference > docs/settings.md`. Edit the schema in empdyn/spec/ instead. -->

Every key of the analysis file, whose `format_version` is 1. The same keys are the arguments of `-p KEY=VALUE` and the
keyword settings of `empdyn.discover` and `empdyn.fit`. A dotted key is nested: `search.degree` is `degree` under
`search`. [Running an analysis](running.md) gives the syntax.
"""


def _kind(annotation: Any) -> str:
    origin, args = get_origin(annotation), get_args(annotation)
    if origin is Annotated:
        return _kind(args[0]) + _bounds(args[1:])
    if origin in (Union, UnionType):
        return " or ".join(dict.fromkeys(_kind(each) for each in args if each is not NoneType))
    if origin is Literal:
        return ", ".join(f"`{each if isinstance(each, str) else json.dumps(each)}`" for each in args)
    if origin is list:
        return f"list of ({inner})" if " or " in (inner := _kind(args[0])) or "," in inner else f"list of {inner}"
    if origin is tuple:
        return f"pair of {_kind(args[0])}"
    if origin is dict:
        return f"{{{'name' if args[0] is str else _kind(args[0])}: {_kind(args[1])}}}"
    return "the keys below" if nested_section(annotation) else _WORDS.get(annotation, "value")


def _bounds(constraints: Any) -> str:
    found = [(sign, getattr(each, name, None)) for each in constraints for name, sign in _BOUNDS.items()]
    return ",".join(f" {sign} {value:,}" for sign, value in found if value is not None)


def description(field: FieldInfo) -> str:
    """A field's line of help."""
    return " ".join((field.description or "").split())


def default_text(field: FieldInfo) -> str:
    """A field's default as it would be typed; empty where it is nothing."""
    if field.is_required():
        return "required"
    value = field.get_default(call_default_factory=True)
    if isinstance(value, Section) or value in (None, [], {}):
        return ""
    return value if isinstance(value, str) else json.dumps(value)


def _rows(section: type[Section], prefix: str = "") -> Iterator[tuple[str, str, str, str]]:
    for name, field in section.model_fields.items():
        yield prefix + name, _kind(field.annotation) + _bounds(field.metadata), default_text(field), description(field)
        if inner := nested_section(field.annotation):
            yield from _rows(inner, f"{prefix}{name}.{'NAME.' * (get_origin(field.annotation) is dict)}")


def reference() -> str:
    """The page, as Markdown."""
    lines = [_HEAD]
    for title, section in _PARTS.items():
        lines += [f"## {title}\n", "| Key | Takes | Default | Meaning |", "|----|----|--|--------|"]
        for key, kind, default, meaning in _rows(section):
            cells = (f"`{key}`", kind, default and f"`{default}`", meaning)
            lines.append(f"| {' | '.join(cell.replace('|', _BAR) for cell in cells)} |")
        lines.append("")
    return "\n".join(lines)


def listing() -> str:
    """The same for a terminal."""
    lines = []
    for title, section in _PARTS.items():
        lines += ["", title.upper()]
        for key, kind, default, meaning in _rows(section):
            lines.append(f"  {key}: {kind.replace('`', '')}" + (f"  [default: {default}]" if default else ""))
            lines += textwrap.wrap(meaning, 110, initial_indent=" " * 6, subsequent_indent=" " * 6)
    return "\n".join(lines[1:])


if __name__ == "__main__":
    print(reference(), end="")
