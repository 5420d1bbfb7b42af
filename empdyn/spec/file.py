"""The analysis file and `-p` overrides.

YAML's own guesses at types are not used: they turn a column called `no` into false and `010` into 8, and leave `1e-3`
as text. The schema says where text is expected, and only elsewhere is a value read as a number or a truth value.
"""

import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from os import PathLike
from pathlib import Path
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin

import yaml

from empdyn.errors import SettingError
from empdyn.spec.analysis import Analysis, analysis_from, nested_section
from empdyn.spec.paths import anchored, given

SUFFIXES = (".yml", ".yaml")
MAX_BYTES = 1_000_000
MAX_VALUES = 200_000
_TRUTH = {"true": True, "false": False, "yes": True, "no": False, "on": True, "off": False}
_NOTHING = ("", "~", "null", "Null", "NULL")
_NUMBER = re.compile(r"[-+]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][-+]?[0-9]+)?")
_PROSE = ("authors", "hypotheses")
"""Lists in which one item may well hold a comma."""
_HINT = (
    'Check the indentation and the space after each ":". Put single quotes around a Windows path, and around text '
    'that holds ": " or starts with a sign such as ` * [ {.'
)
_TABS = "Indent with spaces, not tabs."
_NO_BREAK = "The file holds no-break spaces, as text copied from a web page does. Type plain spaces in their place."


def settings_of(source: str | PathLike[str], overrides: Mapping[str, Any] | None = None) -> dict[str, Any]:
    """The settings of an analysis file, or of a data file alone, under the overrides, with absolute paths."""
    if not isinstance(source, str | PathLike):
        raise SettingError(f"Give the path of an analysis file or a data file, not a {type(source).__name__}.")
    path = Path(source).expanduser()
    settings = _read(path) if path.suffix.lower() in SUFFIXES else {"data": path.name}
    return _filled(overridden(anchored(settings, path.parent), anchored(overridden({}, overrides or {}), Path.cwd())))


def _filled(settings: Mapping[str, Any]) -> dict[str, Any]:
    """The settings without the keys that were left empty, which therefore keep their defaults."""
    kept = {key: _filled(value) if isinstance(value, Mapping) else value for key, value in settings.items()}
    return {key: value for key, value in kept.items() if value is not None}


def _read(path: Path) -> dict[str, Any]:
    try:
        if path.stat().st_size > MAX_BYTES:
            raise SettingError(f"{path} is larger than the limit of {MAX_BYTES:,} bytes for an analysis file.")
        return parse(path.read_bytes(), str(path))
    except OSError as error:
        raise SettingError(f"Cannot read {path}: {error.strerror}.") from None


def parse(text: str | bytes, name: str = "the analysis file") -> dict[str, Any]:
    """The settings in the text of an analysis file, not yet validated."""
    root = _composed(text, name)
    if not isinstance(root, yaml.MappingNode):
        raise SettingError(f'Expected lines of the form "key: value" in {name}. `empdyn init DATA` writes a start.')
    settings = overridden({}, _Reader(name).value(root, Analysis, ""))
    if str(version := settings.get("format_version", 1)) not in ("1", "1.0"):
        raise SettingError(f"{name} has format_version {version}, and this release reads version 1. Upgrade empdyn.")
    return _filled(settings)


def parse_overrides(pairs: Iterable[str]) -> dict[str, Any]:
    """The values of `KEY=VALUE` arguments, by dotted key. A value is written as in the analysis file."""
    overrides: dict[str, Any] = {}
    for pair in pairs:
        key, equals, text = (part.strip() for part in pair.partition("="))
        if not key or not equals:
            raise SettingError(f'Write -p as KEY=VALUE, such as -p time=Year, not "{pair}".')
        wanted, where = _annotation(Analysis, _path(key)), f"-p {key}"
        takes_lists = any(get_origin(each) in (list, tuple, dict) for each in _choices(wanted))
        structured = takes_lists or nested_section(wanted) or wanted is Any
        # Text needs no quotes here, whatever it holds: the shell has already taken one pair.
        is_yaml = text[:1] in (tuple("[{\"'") if structured else ()) or re.fullmatch(r"\"[^\"]*\"|'[^']*'", text)
        node = _composed(text, where) if is_yaml else yaml.ScalarNode("", text)
        overrides[key] = _Reader(where).value(node, wanted, key)
    return overrides


def overridden(settings: Mapping[str, Any], overrides: Mapping[str, Any]) -> dict[str, Any]:
    """The settings with others laid over them, key by key. Keys may be dotted."""
    merged = dict(settings)
    for key, value in overrides.items():
        head, *rest = path = _path(key)
        if head in merged and (rest or isinstance(value, Mapping)) and nested_section(_annotation(Analysis, [head])):
            # A short form, such as `forecast: 10`, is written out, or a key laid over it would wipe it away.
            with suppress(SettingError):
                merged[head] = given(analysis_from({head: merged[head]}))[head]
        merged = _laid(merged, path, value)
    return merged


def _laid(under: Any, path: list[str], value: Any) -> Any:
    if not path and not (isinstance(value, Mapping) and value):
        return value
    merged = dict(under) if isinstance(under, Mapping) else {}
    for key, item in {path[0]: value}.items() if path else value.items():
        merged[key] = _laid(merged.get(key), path[1:], item)
    return merged


def _path(key: str) -> list[str]:
    """The parts of a dotted key. The last may be a column's name, with dots of its own."""
    path: list[str] = []
    while "." in key:
        head, _, rest = key.partition(".")
        inner = _annotation(Analysis, [*path, head])
        if not (nested_section(inner) or any(get_origin(each) is dict for each in _choices(inner))):
            break
        path, key = [*path, head], rest
    return [*path, key]


def _choices(annotation: Any) -> Iterator[Any]:
    origin, args = get_origin(annotation), get_args(annotation)
    if origin in (Annotated, Union, UnionType):
        for each in args[:1] if origin is Annotated else args:
            yield from _choices(each)
    elif origin is Literal:
        yield from map(type, args)
    elif annotation is not NoneType:
        yield annotation


def _annotation(annotation: Any, path: list[str]) -> Any:
    """What the schema expects under a path of keys; `Any` where it does not know."""
    for depth, key in enumerate(path):
        if depth == 1 and path[0] == "grid":
            return list[_annotation(Analysis, _path(key))]  # type: ignore[misc]
        tables = [each for each in _choices(annotation) if get_origin(each) is dict]
        if tables:
            annotation = get_args(tables[0])[1]
        elif (section := nested_section(annotation)) and key in section.model_fields:
            annotation = section.model_fields[key].annotation
        else:
            return Any
    return annotation


def _items(annotation: Any) -> Any:
    """What the schema expects in a list; None where it expects no list."""
    lists = [get_args(each)[0] for each in _choices(annotation) if get_origin(each) in (list, tuple)]
    return lists[0] if lists else None


def _composed(text: str | bytes, name: str) -> yaml.Node | None:
    try:
        return yaml.compose(text, yaml.BaseLoader)
    except yaml.MarkedYAMLError as error:
        marks = [mark for mark in (error.context_mark, error.problem_mark) if mark]
        hint = _TABS if "'\\t'" in str(error.problem) else _NO_BREAK if "\xa0" in (marks[0].buffer or "") else _HINT
        raise SettingError(f"Cannot read {name}, line {marks[0].line + 1}: {error.problem}. {hint}") from None
    except yaml.YAMLError:
        raise SettingError(f"{name} is not UTF-8 text. Save it again as plain text in UTF-8.") from None
    except RecursionError:
        raise SettingError(f"{name} is nested too deeply.") from None


class _Reader:
    def __init__(self, name: str) -> None:
        self.name, self.count = name, 0

    def value(self, node: Any, wanted: Any, key: str, depth: int = 0) -> Any:
        self.count += 1
        if self.count > MAX_VALUES or depth > 20:
            raise SettingError(f"{self.name} holds more than {MAX_VALUES:,} values, or is nested too deeply.")
        if isinstance(node, yaml.MappingNode):
            return self.mapping(node, wanted, key, depth)
        inner, choices = _items(wanted), set(_choices(wanted))
        if isinstance(node, yaml.SequenceNode):
            return [self.value(item, inner or Any, "", depth + 1) for item in node.value]
        text = node.value
        if node.style:
            return text if choices & {str, Any} or inner else _scalar(text, choices)
        if text in _NOTHING:
            return None
        if inner and "," in text and str not in choices and key.rpartition(".")[2] not in _PROSE:
            # A missing value may be a number with a decimal comma.
            parts = text.split(", ") if key == "missing" else _listed(text)
            return [_scalar(part.strip(), set(_choices(inner))) for part in parts if part.strip()]
        return _scalar(text, choices | set(_choices(inner or NoneType)))

    def mapping(self, node: yaml.MappingNode, wanted: Any, key: str, depth: int) -> dict[str, Any]:
        values: dict[str, Any] = {}
        for left, right in node.value:
            where, name = f"{self.name}, line {left.start_mark.line + 1}", left.value
            if not isinstance(name, str) or (node.flow_style and right.value == "" and not right.style):
                raise SettingError(
                    f'{where}: between {{ and }}, write "name: value" with a space after the colon, and put quotes '
                    "around a value that holds a comma."
                )
            if name.startswith("\xa0"):
                raise SettingError(f"{where}: {_NO_BREAK}")
            if name in values:
                raise SettingError(f'{where}: "{name}" is given twice. Keep one of them.')
            path = _path(name) if depth == 0 and not key else [name]
            inner = _annotation(Analysis, ["grid", name]) if key == "grid" else _annotation(wanted, path)
            values[name] = self.value(right, inner, name, depth + 1)
        return values


def _listed(text: str) -> list[str]:
    """The parts between the commas that stand outside brackets."""
    parts, depth = [""], 0
    for piece in text.split(","):
        parts[-1] += piece
        depth += piece.count("(") - piece.count(")")
        if depth > 0:
            parts[-1] += ","
        else:
            parts.append("")
    return parts


def _scalar(text: str, choices: set[Any]) -> Any:
    if any(nested_section(each) for each in choices if isinstance(each, type)):
        # The short form of a group of settings.
        choices = {bool, float}
    if text.lower() in _TRUTH and (bool in choices or (Any in choices and text.lower() in ("true", "false"))):
        return _TRUTH[text.lower()]
    if choices & {int, float, Any} and _NUMBER.fullmatch(number := text.replace("−", "-")):
        return int(number) if number.lstrip("+-").isdigit() and len(number) < 100 else float(number)
    return text
