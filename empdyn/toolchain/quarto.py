"""Quarto: from PATH or the `quarto` extra, else from conda-forge."""

import os
import re
import shutil
import subprocess
import sysconfig
from collections.abc import Sequence
from pathlib import Path

from empdyn.toolchain.conda import Program, ToolError, install

PACKAGES = ("quarto>=1.6,<2",)
# conda-forge's build finds its parts through these. Its own activation script breaks on a prefix with a space.
_PARTS = {
    "QUARTO_DENO": "bin/deno",
    "QUARTO_PANDOC": "bin/pandoc",
    "QUARTO_ESBUILD": "bin/esbuild",
    "QUARTO_TYPST": "bin/typst",
    "QUARTO_DART_SASS": "bin/sass",
    "QUARTO_SHARE_PATH": "share/quarto",
    "QUARTO_CONDA_PREFIX": "",
}


def find() -> Program:
    """Quarto, which is installed first if there is none."""
    if found := shutil.which("quarto") or shutil.which("quarto", path=sysconfig.get_path("scripts")):
        return Program([found], dict(os.environ))
    if os.name == "nt":
        raise ToolError("Quarto is not on PATH. Install it from quarto.org, or with `pip install quarto-cli`.")
    prefix = install("quarto", PACKAGES)
    parts = {name: str(prefix / part) for name, part in _PARTS.items()}
    parts["QUARTO_DENO_DOM"] = str(next(prefix.glob("lib/deno_dom.*")))
    return Program([str(prefix / "bin" / "quarto")], {**os.environ, **parts})


def quarto(arguments: Sequence[str], cwd: Path) -> str:
    """Run Quarto in a folder, and return its log."""
    program = find()
    done = subprocess.run(
        [*program.command, *arguments],
        cwd=cwd,
        env=program.environment,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        encoding="utf-8",
        errors="replace",
    )
    log = re.sub(r"\x1b\[[0-9;]*m", "", done.stdout)
    if done.returncode:
        failure = re.search(r"(?ims)^\W*error.*?(?=^Stack trace|\Z)", log)
        raise ToolError(f"Quarto failed: {(failure[0][:2000] if failure else log[-2000:]).strip()}")
    return log
