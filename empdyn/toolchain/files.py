"""Where empdyn's own files are, fingerprints of content, and writing that a crash cannot leave half done."""

import hashlib
import json
import os
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Any
from uuid import uuid4

PACKAGE = Path(__file__).resolve().parents[1]


def shipped(name: str) -> Path:
    """One of the folders `templates`, `julia`, `recovery` and `analyses`: in the wheel, or at a checkout's root."""
    inside = PACKAGE / "_shipped" / name
    return inside if inside.is_dir() else PACKAGE.parent / name


def cache_folder() -> Path:
    """The user's folder for installed programs. `EMPDYN_CACHE` moves it."""
    from platformdirs import user_cache_path

    return Path(os.environ.get("EMPDYN_CACHE") or user_cache_path("empdyn")).absolute()


def write_atomically(path: Path, content: str | bytes) -> None:
    """Replace the file in one step, so that a reader sees all of the old content or all of the new."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{uuid4().hex}.part")
    try:
        draft.write_bytes(content.encode() if isinstance(content, str) else content)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def json_text(document: Mapping[str, Any]) -> str:
    """Strict JSON with a line for each top-level key, so that the file's head can be read by eye."""
    lines = (f" {json.dumps(key)}: {json.dumps(value, allow_nan=False)}" for key, value in document.items())
    return "{\n" + ",\n".join(lines) + "\n}\n"


def digest(*parts: Any) -> str:
    """A fingerprint of JSON values."""
    return hashlib.sha256(json.dumps(parts).encode()).hexdigest()[:32]


def file_digest(path: Path) -> str:
    """The SHA-256 of a file's content."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def files_under(folder: Path) -> dict[str, Path]:
    """Every file in and below a folder, by its path from there."""
    return {path.relative_to(folder).as_posix(): path for path in sorted(folder.rglob("*")) if path.is_file()}


@cache
def code_digest() -> str:
    """A fingerprint of empdyn's source."""
    sources = [path for path in sorted(PACKAGE.rglob("*.py")) if "_shipped" not in path.relative_to(PACKAGE).parts]
    return digest([file_digest(path) for path in (*sources, *sorted(shipped("julia").glob("*.jl")))])
