"""What runs in the kernel when it starts, and before each template."""

import gc
import os
import sys
import warnings
from contextlib import suppress
from typing import Any

_NOTEBOOK_STDERR = sys.stderr


def _show_in_notebook(message: Any, category: type[Warning], *rest: Any) -> None:
    print(f"{category.__name__}: {message}", file=_NOTEBOOK_STDERR)


def _import_ahead(imports: list[tuple[str, list[str]]]) -> None:
    for module, names in imports:
        # The template will report any that fails.
        with suppress(Exception):
            __import__(module, fromlist=names)


def begin(imports: list[tuple[str, list[str]]]) -> None:
    """Make the first template's imports."""
    # By default the collector would search the libraries' objects again and again while they are imported.
    gc.set_threshold(100_000)
    _import_ahead(imports)


def enter(folder: str, shell: Any, imports: list[tuple[str, list[str]]]) -> None:
    """Work in the stage's folder, with none of the names that the stage before has left."""
    os.chdir(folder)
    # Progress bars and messages go straight to the user's terminal, and libraries' warnings to the notebook.
    sys.stderr, warnings.showwarning = sys.__stderr__, _show_in_notebook  # type: ignore[assignment]
    for name in set(shell.user_ns) - set(shell.user_ns_hidden):
        del shell.user_ns[name]
    _import_ahead(imports)
