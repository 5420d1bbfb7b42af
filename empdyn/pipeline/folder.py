"""Putting files into a report's folder without ever replacing one that empdyn did not write.

A manifest holds the hash of every file as empdyn wrote it. A file that is not in it, or has been edited since, is the
user's.
"""

import hashlib
import json
import shutil
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path

from empdyn.errors import EmpdynError
from empdyn.pipeline.cache import read_json
from empdyn.pipeline.plan import STATE
from empdyn.toolchain.files import file_digest, write_atomically


class OutputError(EmpdynError):
    """The report cannot be written where it was asked for."""


def write_new(path: Path, text: str) -> None:
    """Write a file for the user to edit, unless there is one of that name."""
    try:
        with path.open("x", encoding="utf-8") as file:
            file.write(text)
    except FileExistsError:
        raise OutputError(f"{path} exists, so it is left alone. Choose another name with --out.") from None
    except OSError as error:
        raise OutputError(f"Cannot write {path}: {error.strerror}. Choose another place with --out.") from None


class Folder:
    """A folder that empdyn writes to."""

    def __init__(self, path: Path) -> None:
        self.path, self._manifest = path, path / STATE / "written.json"
        manifest = read_json(self._manifest) or {"edition": None, "files": {}}
        self.edition: str | None = manifest["edition"]
        self.written: dict[str, list[str]] = manifest["files"]

    def _is_ours(self, name: str) -> bool:
        path = self.path / name
        return path.is_file() and not path.is_symlink() and file_digest(path) in self.written.get(name, ())

    def holds(self, edition: str, names: Iterable[str]) -> bool:
        """Whether the folder holds this edition whole, with these files."""
        return self.edition == edition and all(self._is_ours(name) for name in {*names, *self.written})

    def check(self, names: Iterable[str]) -> None:
        """Refuse if any of these files is the user's."""
        for name in names:
            path = self.path / name
            if (path.exists() or path.is_symlink()) and not self._is_ours(name):
                why = "has been changed since empdyn wrote it" if name in self.written else "was not written by empdyn"
                raise OutputError(f"{path} {why}, so it is left alone. Move it, or choose another folder with --out.")

    def publish(self, files: Mapping[str, bytes], edition: str | None) -> list[str]:
        """Write the files. Those of another edition are deleted, and their names returned; None deletes nothing."""
        hashes = {name: hashlib.sha256(content).hexdigest() for name, content in files.items()}
        present = {name for name in files if (self.path / name).is_file()}
        changed = [name for name in files if name not in present or file_digest(self.path / name) != hashes[name]]
        self.check(changed)
        kept = {} if edition not in (None, self.edition) else dict(self.written)
        stale = [name for name in self.written if name not in kept and name not in files and self._is_ours(name)]
        # Until the last file is in place, both its old and its new content count as ours.
        self._record(None, self.written | {name: [*self.written.get(name, ()), hashes[name]] for name in files})
        for name in changed:
            write_atomically(self.path / name, files[name])
        for name in stale:
            (self.path / name).unlink()
            with suppress(OSError):
                for parent in Path(name).parents[:-1]:
                    (self.path / parent).rmdir()
        self._record(edition, kept | {name: [value] for name, value in hashes.items()})
        return stale

    def _record(self, edition: str | None, written: dict[str, list[str]]) -> None:
        self.edition, self.written = edition, written
        write_atomically(self._manifest, json.dumps({"edition": edition, "files": written}))


@contextmanager
def claimed(path: Path) -> Iterator[Folder]:
    """The folder, for this run alone. If nothing comes of a first run, nothing is left of it."""
    from filelock import FileLock, Timeout

    state, existed = path / STATE, path.exists()
    try:
        state.mkdir(parents=True, exist_ok=True)
        with FileLock(state / "lock", timeout=0):
            (state / ".gitignore").write_text("*\n")
            try:
                yield Folder(path)
            finally:
                if not (state / "written.json").exists() and not (state / "values").exists():
                    shutil.rmtree(state, ignore_errors=True)
                    if not existed and not any(path.iterdir()):
                        path.rmdir()
    except Timeout:
        raise OutputError(f"Another run is writing to {path}. Wait for it, or choose another --out.") from None
    except OSError as error:
        raise OutputError(f"Cannot write the report to {path}: {error}. Choose another folder with --out.") from None
