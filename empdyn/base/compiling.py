"""Where compiled kernels are kept, and the message that says why a first run is slow."""

import sys
from collections.abc import Callable
from typing import Any

import numba
from numba.core import event

from empdyn.toolchain.files import PACKAGE, cache_folder, code_digest, shipped


class _Notice(event.Listener):
    given = False

    def on_start(self, compilation: Any) -> None:
        if not self.given and compilation.data["dispatcher"].py_func.__module__.startswith("empdyn."):
            self.given = True
            print("Compiling numerical kernels. Each is compiled once for an installation.", file=sys.stderr)

    def on_end(self, compilation: Any) -> None:
        pass


event.register("numba:compile", _Notice())
# numba notices a change only in a kernel's own file, and an upgrade leaves its cache behind. An installed package
# therefore keeps its kernels under a fingerprint of all its source, in a folder that the user can write.
_CONFIG: Any = numba.config
_INSTALLED = shipped("templates").is_relative_to(PACKAGE)
_FOLDER = f"{_CONFIG.CACHE_DIR or cache_folder()}/kernels/{code_digest()}" if _INSTALLED else _CONFIG.CACHE_DIR


def compiled(function: Callable[..., Any], **options: Any) -> Any:
    """The function under numba, with its machine code kept on disk."""
    users_folder, _CONFIG.CACHE_DIR = _CONFIG.CACHE_DIR, _FOLDER
    try:
        return numba.njit(cache=True, **options)(function)
    except RuntimeError:
        # No folder at all can be written, as in some containers.
        return numba.njit(**options)(function)
    finally:
        _CONFIG.CACHE_DIR = users_folder
