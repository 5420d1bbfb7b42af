"""Finding and validating the declarative files of `recovery/`."""

import json
from importlib import import_module
from pathlib import Path
from pkgutil import iter_modules
from types import ModuleType
from typing import Any, TypeVar

import yaml
from pydantic import TypeAdapter, ValidationError

from empdyn.errors import SettingError, suggest
from empdyn.toolchain.files import shipped

_Schema = TypeVar("_Schema")


class UnknownModule(SettingError):
    """A suite names a benchmark or a method that does not exist."""


def built_in(folder: str) -> dict[str, Path]:
    """The files of `recovery/suites` or `recovery/systems`, by name."""
    return {path.stem: path for path in sorted((shipped("recovery") / folder).glob("*.yml"))}


def located(name: str | Path, folder: str, beside: Path = Path()) -> Path:
    """A built-in file by its name, or any file by its path, which may be relative to `beside`."""
    known = built_in(folder)
    if str(name) in known:
        return known[str(name)]
    path = beside / Path(name).expanduser()
    if not path.is_file():
        what = "suite" if folder == "suites" else "catalogue"
        raise SettingError(f'No {what} "{name}", and no file of that name.{suggest(str(name), known)}')
    return path


def content_of(path: Path) -> Any:
    """What a YAML or JSON file holds."""
    try:
        return (json.loads if path.suffix == ".json" else yaml.safe_load)(path.read_bytes())
    except (yaml.YAMLError, ValueError, OSError, RecursionError) as error:
        raise SettingError(f"Cannot read {path.name}: {error}") from None


def validated(schema: type[_Schema], content: Any, path: Path) -> _Schema:
    """The content as the schema's type, or an error that names the key at fault."""
    try:
        return TypeAdapter(schema).validate_python(content)
    except ValidationError as error:
        problems = error.errors()
        problem = next((each for each in problems if each["type"] == "extra_forbidden"), problems[0])
        where = ".".join(str(part) for part in problem["loc"] if "[" not in str(part))
        reason = "there is no such key" if problem["type"] == "extra_forbidden" else problem["msg"]
        raise SettingError(f"In {path.name}, {where or 'the file'}: {reason.removeprefix('Value error, ')}.") from None


def module_of(package: str, name: str) -> ModuleType:
    """One of the modules in `benchmarks` or `methods`."""
    known = [module.name for module in iter_modules(import_module(package).__path__)]
    if name not in known:
        raise UnknownModule(f'There is no "{name}" among the {package.rpartition(".")[2]}.{suggest(name, known)}')
    return import_module(f"{package}.{name}")
