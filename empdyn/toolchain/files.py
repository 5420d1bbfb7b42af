"""Where empdyn's own files are, and writing that a crash cannot leave half done."""

import os
from pathlib import Path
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
