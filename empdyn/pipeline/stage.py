"""What a template uses: the analysis, the values of earlier stages, and computations that are done once."""

import json
from collections.abc import Callable
from dataclasses import asdict
from os import PathLike
from pathlib import Path
from typing import Any, TypeVar

from empdyn.base.encoding import decode, encode
from empdyn.base.findings import Finding
from empdyn.base.result import Result
from empdyn.base.storage import summary
from empdyn.errors import SettingError, suggest
from empdyn.pipeline.cache import Cache, read_json
from empdyn.pipeline.plan import STATE
from empdyn.spec.stages import STAGES, StageName
from empdyn.toolchain.files import digest, write_atomically

_Value = TypeVar("_Value")


class Stage:
    """One stage of the run in a report's folder."""

    def __init__(self, cache: Cache, name: StageName) -> None:
        plan = cache.read_plan()
        self.name, self.analysis, self.figure_formats = name, plan.analysis, tuple(plan.figure_formats)
        self._cache, self._key = cache, plan.computation_key(name)
        self._earlier, self._trace = cache.saved_by(plan.needs(name)), cache.trace(name)

    def compute(self, name: str, function: Callable[..., _Value], *arguments: Any, **options: Any) -> _Value:
        """Call the function and save its value, unless the same call has been saved for the same data and settings.

        Only empdyn's own functions are spared: what another function depends on cannot be known.
        """
        if not getattr(function, "__module__", "").startswith("empdyn."):
            return self.save(name, function(*arguments, **options))
        call = encode([arguments, options], self.analysis)
        key = digest(self._key, function.__module__, function.__qualname__, call)
        stored = read_json(self._cache.value_path(key))
        if stored is None:
            stored = self._stored(function(*arguments, **options))
            write_atomically(self._cache.value_path(key), json.dumps(stored))
        self._note(name, key, stored)
        # A fresh value takes the same road as a saved one, so that a first run and a rerun show the same.
        return decode(stored["value"], self.analysis, own=True)

    def save(self, name: str, value: _Value) -> _Value:
        """Keep a value for later stages."""
        stored = self._stored(value)
        write_atomically(self._cache.value_path(stored["digest"]), json.dumps(stored))
        self._note(name, stored["digest"], stored)
        return value

    def get(self, name: str) -> Any:
        """The value that this stage or an earlier one saved under a name, or None."""
        entry = self._trace["saved"].get(name)
        if entry is None:
            entry = self._earlier.get(name)
            self._trace["loaded"][name] = entry and entry["digest"]
            self._cache.write_trace(self.name, self._trace)
        return entry and decode(read_json(self._cache.value_path(entry["key"]))["value"], self.analysis, own=True)

    def load(self, name: str) -> Any:
        """The value that this stage or an earlier one saved under a name."""
        if name not in (known := self._earlier | self._trace["saved"]):
            raise SettingError(f'No stage before "{self.name}" has saved "{name}".{suggest(name, known)}')
        return self.get(name)

    def _stored(self, value: Any) -> dict[str, Any]:
        tree = encode(value, self.analysis)
        findings = [asdict(each) for each in getattr(value, "findings", ()) if isinstance(each, Finding)]
        stored = {"value": tree, "digest": digest(tree), "findings": findings}
        return stored | {"summary": summary(value)} if isinstance(value, Result) else stored

    def _note(self, name: str, key: str, stored: dict[str, Any]) -> None:
        self._trace["saved"][name] = {"key": key, "digest": stored["digest"], "findings": stored["findings"]}
        self._cache.write_trace(self.name, self._trace)


def open_stage(folder: str | PathLike[str], name: StageName) -> Stage:
    """The stage `name` of the run whose report is in `folder`, or in a folder above it."""
    if name not in STAGES:
        raise SettingError(f'There is no stage "{name}".{suggest(name, STAGES)}')
    start = Path(folder).resolve()
    for each in (start, *start.parents):
        if (each / STATE / "plan.json").is_file():
            return Stage(Cache(each), name)
    raise SettingError(f"{start} holds no run. Set `folder` to the folder that `empdyn run` wrote.")
