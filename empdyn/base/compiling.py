"""Where compiled kernels are kept, and the message that says why a first run is slow."""

import sys
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import numba
from numba.core import event
from numba.core.caching import CompileResultCacheImpl, FunctionCache
from numba.core.runtime import rtsys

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


class _Stored(CompileResultCacheImpl):
    def reduce(self, cres: Any) -> Any:
        # An environment is stored for each function that the kernel calls, and loading it imports that function's
        # module. Without Python objects, the machine code never looks at it.
        *rest, environments = super().reduce(cres)
        return (*rest, tuple(each for each in environments if each.consts))


class _Cache(FunctionCache):
    _impl_class = _Stored

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        # numba would first import all that it can compile, SciPy included, which takes longer than a small search.
        # Finished machine code needs only the memory allocator.
        rtsys.initialize(target_context)
        with suppress(PermissionError):  # Windows, while another process replaces the file
            return self._load_overload(sig, target_context)


def compiled(function: Callable[..., Any], **options: Any) -> Any:
    """The function under numba, with its machine code kept on disk."""
    dispatcher: Any = numba.njit(**options)(function)
    users_folder, _CONFIG.CACHE_DIR = _CONFIG.CACHE_DIR, _FOLDER
    try:
        # A RuntimeError means that no folder at all can be written, as in some containers.
        with suppress(RuntimeError):
            dispatcher._cache = _Cache(function)
    finally:
        _CONFIG.CACHE_DIR = users_folder
    return dispatcher
