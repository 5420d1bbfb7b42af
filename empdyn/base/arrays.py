"""Array types, and the one way in which numerical kernels are compiled."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numpy as np
from numpy.typing import NDArray

from empdyn.base.compiling import compiled

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]
Bools = NDArray[np.bool_]

_Function = TypeVar("_Function", bound=Callable[..., Any])
# Fused multiply-add and reordered sums, but infinities and NaN keep their meaning: blow-ups are detected by them.
_OPTIONS: dict[str, Any] = {"nogil": True, "error_model": "numpy", "fastmath": {"contract", "reassoc"}}


def kernel(function: _Function) -> _Function:
    """Compile once for an installation; the result releases the interpreter lock and divides by zero as NumPy does."""
    return cast(_Function, compiled(function, **_OPTIONS))


def inner_kernel(function: _Function) -> _Function:
    """A `kernel` that allocates nothing. It skips reference counting, which would dominate an inner loop."""
    return cast(_Function, compiled(function, **_OPTIONS, _nrt=False))


def floats(values: Any) -> Floats:
    """A contiguous, writable float array: any other layout would compile a second copy of a kernel."""
    return np.require(values, np.float64, ["C", "W"])


def matrix_root(matrix: Floats) -> Floats:
    """The symmetric square root of a covariance, which unlike Cholesky's factor exists where it is singular."""
    values, vectors = np.linalg.eigh(matrix)
    return floats((vectors * np.sqrt(np.maximum(values, 0))) @ vectors.T)
