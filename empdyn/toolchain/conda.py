"""Programs from conda-forge, installed into the user's cache folder. No conda is needed."""

import shutil
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from empdyn.errors import EmpdynError
from empdyn.toolchain.files import cache_folder, write_atomically

_MARK = "empdyn-installed.txt"


class ToolError(EmpdynError):
    """An outside program is missing or has failed."""


class Program(NamedTuple):
    """How to start an outside program."""

    command: list[str]
    environment: Mapping[str, str]
    """The whole environment of its process."""


def installed(name: str, packages: Sequence[str]) -> Path | None:
    """The prefix of a finished installation of these packages."""
    mark = cache_folder() / name / _MARK
    return mark.parent if mark.is_file() and mark.read_text() == " ".join(packages) else None


def install(name: str, packages: Sequence[str]) -> Path:
    """Install the packages unless that has been done, and return the prefix.

    A prefix cannot be moved once it is linked, so it counts as installed only when a mark is written last of all.
    """
    if prefix := installed(name, packages):
        return prefix
    from filelock import FileLock

    prefix = cache_folder() / name
    try:
        prefix.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(prefix.with_suffix(".lock")):
            if not installed(name, packages):
                print(f"Downloading {', '.join(packages)} from conda-forge into {prefix}.", file=sys.stderr)
                shutil.rmtree(prefix, ignore_errors=True)
                _link(name, packages, prefix)
                write_atomically(prefix / _MARK, " ".join(packages))
    except OSError as error:
        raise ToolError(f"Cannot install {name}: {error}. Set EMPDYN_CACHE to a folder that you can write.") from None
    return prefix


def _link(name: str, packages: Sequence[str], prefix: Path) -> None:
    import asyncio
    from concurrent.futures import ThreadPoolExecutor

    import rattler

    async def link() -> None:
        downloads = cache_folder() / "downloads"
        records = await rattler.solve(
            ["conda-forge"],
            packages,
            gateway=rattler.Gateway(downloads / "index"),
            virtual_packages=rattler.VirtualPackage.detect(),
        )
        await rattler.install(records, prefix, downloads / "packages", show_progress=sys.stderr.isatty())

    try:
        # On a thread of its own, because Jupyter already runs an event loop on this one.
        with ThreadPoolExecutor(1) as pool:
            pool.submit(asyncio.run, link()).result()
    except Exception as error:  # rattler's errors share no base
        raise ToolError(
            f"Cannot install {name} from conda-forge: {error}\nCheck the network, then run `empdyn setup {name}`."
        ) from None
