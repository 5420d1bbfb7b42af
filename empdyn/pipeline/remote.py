"""A report made on a machine that shares no disk: its inputs and cache travel out, and its files and cache back."""

import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from empdyn.pipeline.build import Built, build
from empdyn.pipeline.cache import Cache
from empdyn.pipeline.plan import plan_for
from empdyn.spec.analysis import Analysis, analysis_from
from empdyn.spec.paths import input_files, portable, with_paths
from empdyn.toolchain.files import files_under, write_atomically


class Order(NamedTuple):
    """All that a worker needs."""

    settings: dict[str, Any]
    inputs: dict[str, bytes]
    cache: dict[str, bytes]
    formats: Sequence[str]


def _cached(folder: Path) -> dict[str, Path]:
    # The files at the top, such as the lock and the manifest, belong to the folder and not to the run.
    return {name: path for name, path in files_under(Cache(folder).root).items() if "/" in name}


def _packed(folder: Path) -> dict[str, bytes]:
    return {name: path.read_bytes() for name, path in _cached(folder).items()}


def unpack(cache: Mapping[str, bytes], folder: Path) -> None:
    """Replace the folder's cache. The marks of finished stages go first and come back last."""
    for _, path in sorted(_cached(folder).items(), key=lambda item: not item[0].endswith("done.json")):
        path.unlink()
    for name in sorted(cache, key=lambda name: name.endswith("done.json")):
        write_atomically(Cache(folder).root / name, cache[name])


def order_for(analysis: Analysis, folder: Path, formats: Sequence[str]) -> Order:
    inputs = {key: path.read_bytes() for key, path in input_files(analysis).items()}
    return Order(portable(analysis), inputs, _packed(folder), formats)


def fulfil(order: Order) -> tuple[Built, dict[str, bytes]]:
    """Make the report in a temporary folder. Returns it with the new cache."""
    with tempfile.TemporaryDirectory(prefix="empdyn-") as scratch:
        folder = Path(scratch)
        analysis = analysis_from(with_paths(order.settings, lambda key, name: str(folder / key / name)))
        for key, path in input_files(analysis).items():
            write_atomically(path, order.inputs[key])
        unpack(order.cache, folder)
        return build(plan_for(analysis, order.formats), folder, order.formats, quiet=True), _packed(folder)
