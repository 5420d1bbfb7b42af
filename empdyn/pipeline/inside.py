"""What runs in the kernel before each template."""

import os
import sys
import warnings
from typing import Any

_NOTEBOOK_STDERR = sys.stderr


def _show_in_notebook(message: Any, category: type[Warning], *rest: Any) -> None:
    print(f"{category.__name__}: {message}", file=_NOTEBOOK_STDERR)


def enter(folder: str, shell: Any) -> None:
    """Work in the stage's folder, with none of the names that the stage before has left."""
    os.chdir(folder)
    # Progress bars and messages go straight to the user's terminal, and libraries' warnings to the notebook.
    sys.stderr, warnings.showwarning = sys.__stderr__, _show_in_notebook  # type: ignore[assignment]
    for name in set(shell.user_ns) - set(shell.user_ns_hidden):
        del shell.user_ns[name]
