"""What runs in the kernel when it starts, and before each template."""

import gc
import os
import sys
import warnings
from contextlib import suppress
from importlib import import_module
from typing import Any

_NOTEBOOK_STDERR = sys.stderr


def _show_in_notebook(message: Any, category: type[Warning], *rest: Any) -> None:
    print(f"{category.__name__}: {message}", file=_NOTEBOOK_STDERR)


def begin(modules: list[str]) -> None:
    """Import the modules ahead of the template that needs them. It will report any that fails."""
    # By default the collector would search the libraries' objects again and again while they are imported.
    gc.set_threshold(100_000)
    for name in modules:
        with suppress(Exception):
            import_module(name)


def enter(folder: str, shell: Any) -> None:
    """Work in the stage's folder, with none of the names that the stage before has left."""
    os.chdir(folder)
    # Progress bars and messages go straight to the user's terminal, and libraries' warnings to the notebook.
    sys.stderr, warnings.showwarning = sys.__stderr__, _show_in_notebook  # type: ignore[assignment]
    for name in set(shell.user_ns) - set(shell.user_ns_hidden):
        del shell.user_ns[name]
