"""Saved results: for each suite a folder, and in it a small JSON file for each method."""

import json
import math
import os
import platform
from collections.abc import Iterable, Mapping
from contextlib import suppress
from datetime import UTC, datetime
from importlib import metadata
from pathlib import Path
from typing import Any, Literal

import numpy as np
import pandas as pd
import psutil
from pydantic import BaseModel

from empdyn.pipeline import provenance
from empdyn.recovery.case import Measures
from empdyn.recovery.files import content_of, validated
from empdyn.recovery.suite import Suite
from empdyn.toolchain import julia
from empdyn.toolchain.files import write_atomically

_LIBRARIES = ("empdyn", "python", "numba", "numpy", "pandas", "scipy")
_PEERS = {
    "pysindy": "pysindy",
    "operon": "pyoperon",
    "sfi": "StochasticForceInference",
    "pynumdiff": "pynumdiff",
    "pysr": "pysr",
}


class Saved(BaseModel):
    """One method's file."""

    format_version: Literal[1] = 1
    command: str
    date: str
    code: str
    """A digest of the source that ran."""
    versions: dict[str, str]
    hardware: str
    credit: str = ""
    rows: list[Measures]


def versions(method: str) -> dict[str, str]:
    """Of Python, the numerical libraries, and the peer that the method is named after."""
    found = {name: provenance.versions()[name] for name in _LIBRARIES}
    for package in (package for word, package in _PEERS.items() if word in method.lower()):
        with suppress(metadata.PackageNotFoundError):
            found[package] = metadata.version(package)
    if "pysr" in method and "pysr" not in found:
        found |= dict(pin.split("=") for pin in julia.PACKAGES if pin.startswith(("pysr=", "julia=")))
    return found


def hardware() -> str:
    listing = Path("/proc/cpuinfo")
    lines = listing.read_text().splitlines() if listing.is_file() else []
    chip = next((line.partition(":")[2].strip() for line in lines if line.startswith("model name")), None)
    memory = psutil.virtual_memory().total / 2**30
    return f"{chip or platform.machine()}, {os.cpu_count()} cores, {memory:.0f} GiB, {platform.system()}"


def today() -> str:
    return datetime.now(UTC).date().isoformat()


def plain(value: Any) -> Any:
    """A measure as JSON holds it: numbers to six digits, and None for one that is not finite."""
    if isinstance(value, np.generic | np.ndarray):
        value = value.tolist()
    if isinstance(value, float):
        return float(f"{value:.6g}") if math.isfinite(value) else None
    if isinstance(value, Mapping):
        return {str(key): plain(each) for key, each in value.items()}
    return [plain(each) for each in value] if isinstance(value, list | tuple) else value


def line_of(content: Any) -> str:
    return json.dumps(content, separators=(",", ":"), ensure_ascii=False)


def write(path: Path, saved: Saved) -> None:
    """Write a row to a line, so that a change reads well as a difference."""
    head = json.dumps(saved.model_dump(exclude={"rows"}), indent=1, ensure_ascii=False).removesuffix("\n}")
    write_atomically(path, head + ',\n "rows": [\n' + ",\n".join(map(line_of, saved.rows)) + "\n ]\n}\n")


def read(path: Path) -> Saved:
    return validated(Saved, content_of(path), path)


def path_of(folder: Path, suite: Suite, method: str) -> Path:
    return folder / suite.name / f"{method}.json"


def saved_results(folder: Path, suite: Suite) -> dict[str, Saved]:
    """The files that exist, in the order of the suite's methods."""
    paths = {method: path_of(folder, suite, method) for method in suite.plan.methods}
    return {method: read(path) for method, path in paths.items() if path.is_file()}


def as_table(results: Mapping[str, Iterable[Measures]]) -> pd.DataFrame:
    """Each method's rows in one table, with a column for the method."""
    return pd.DataFrame([{**row, "method": method} for method, rows in results.items() for row in rows])
