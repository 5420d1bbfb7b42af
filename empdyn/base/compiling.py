"""Where compiled kernels are kept, and the message that says why a first run is slow."""

import sys
from collections.abc import Callable
from typing import Any

from numba import config, njit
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
_INSTALLED = shipped("templates").is_relative_to(PACKAGE)
_FOLDER = f"{config.CACHE_DIR or cache_folder()}/kernels/{code_digest()}" if _INSTALLED else config.CACHE_DIR


def compiled(function: Callable[..., Any], **options: Any) -> Any:
    """The function under numba, with its machine code kept on disk."""
    users_folder, config.CACHE_DIR = config.CACHE_DIR, _FOLDER
    try:
        return njit(cache=True, **options)(function)
    except RuntimeError:
        # No folder at all can be written, as in some containers.
        return njit(**options)(function)
    finally:
        config.CACHE_DIR = users_folder
