"""The way in to every estimator. Each family is imported when it is needed, so that none pays for another."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from importlib import import_module
from threading import Lock
from typing import Any

from threadpoolctl import threadpool_limits

from empdyn.base.result import Result
from empdyn.base.series import Series
from empdyn.discovery.evidence import completed
from empdyn.discovery.kind import by_evidence, settled_kind
from empdyn.spec.analysis import Analysis

# For each family, the modules that hold its `discover`, and its `fit` and `refit`.
_FAMILIES = {
    "ode": ("ode.search", "ode.fitting"),
    "sde": ("sde.search", "sde.fitting"),
    "map": ("regression.maps", "regression.maps"),
    "derivative": ("regression.derivative", "regression.derivative"),
}


class _SerialBlas:
    """Holds BLAS to one thread, whose sums then have one order and which leaves the cores to our own threads.

    The limit belongs to the process, so it is lifted only when the last of its holders leaves.
    """

    def __init__(self) -> None:
        self._lock, self._holders, self._limits = Lock(), 0, ExitStack()

    @contextmanager
    def __call__(self) -> Iterator[None]:
        with self._lock:
            if not self._holders:
                self._limits.enter_context(threadpool_limits(1, "blas"))
            self._holders += 1
        try:
            yield
        finally:
            with self._lock:
                self._holders -= 1
                if not self._holders:
                    self._limits.close()


serial_blas = _SerialBlas()


def _entry(kind: str, analysis: Analysis, name: str) -> Callable[..., Result]:
    searching, fitting = _FAMILIES["derivative" if analysis.against == "derivative" else kind]
    module: Any = import_module(f"empdyn.discovery.{searching if name == 'discover' else fitting}")
    return getattr(module, name)


def _of_kind(series: Series, analysis: Analysis) -> Result:
    return _entry(analysis.kind, analysis, "fit" if analysis.equations else "discover")(series, analysis)


def estimate(series: Series, analysis: Analysis) -> Result:
    """Fit the analysis's equations, or search for a law where it gives none."""
    with serial_blas():
        kind, reasons = settled_kind(series, analysis)
        if kind == "auto" and analysis.against != "derivative":
            result = by_evidence(series, analysis, _of_kind)
        else:
            result = _of_kind(series, analysis.model_copy(update={"kind": kind}))
        findings = tuple(dict.fromkeys([*series.findings, *reasons, *result.findings]))
        return completed(replace(result, findings=findings), estimate)


def refit(result: Result, series: Series, warm: bool) -> Result:
    """Fit the result's form to other data, by the same estimator. Only with `warm` does it start from its constants."""
    with serial_blas():
        return _entry(result.model.kind, result.analysis, "refit")(result, series, warm)
