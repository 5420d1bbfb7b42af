"""Fits that are repeated on other data, and may fail."""

from collections.abc import Callable, Iterable
from typing import Any, TypeVar

import numpy as np

from empdyn.base.expression import Node, map_leaves, parameter
from empdyn.base.model import Model
from empdyn.base.result import Result
from empdyn.base.series import Series
from empdyn.base.workers import thread_map
from empdyn.discovery.estimate import estimate, serial_blas
from empdyn.discovery.terms import Equation, expanded
from empdyn.errors import EmpdynError

_Item = TypeVar("_Item")
_Value = TypeVar("_Value")


def attempt(work: Callable[..., _Value], *arguments: Any) -> tuple[_Value | None, str]:
    """The value and no message, or no value and why. Such a failure is a result, to be counted and shown."""
    try:
        return work(*arguments), ""
    except (EmpdynError, ArithmeticError, np.linalg.LinAlgError) as error:
        return None, str(error) or type(error).__name__


def each_fit(work: Callable[[_Item], _Value], items: Iterable[_Item], threads: int | None, label: str) -> list[_Value]:
    """`thread_map` for fits. Each would otherwise take milliseconds to limit BLAS for itself."""
    with serial_blas():
        return thread_map(work, items, threads, label)


def repeated(result: Result, series: Series, any_kind: bool = True) -> Result:
    """The whole search, or the fit from its own starts, on other data. Without `any_kind`, it keeps the kind."""
    analysis = result.analysis
    # A result holds the kind that was chosen, and a finding if the user left that choice to the evidence.
    was_open = not analysis.equations and any(each.code == "kind" for each in result.findings)
    kind = "auto" if any_kind and was_open else result.model.kind
    search = analysis.search.model_copy(update={"checkpoint": None})
    return estimate(series, analysis.model_copy(update={"kind": kind, "hypotheses": {}, "search": search}))


def equation_of(model: Model, law: Node) -> Equation:
    """One of a model's laws as a sum of terms, with the constants of its first run."""
    values = dict(zip(model.parameters, model.values(model.runs[0] if model.by_run else None), strict=True))
    return expanded(map_leaves(law, lambda leaf: parameter(value=values[leaf.name]) if leaf.op == "par" else leaf))


def form_of(model: Model) -> tuple[tuple[str, ...], ...]:
    """The terms of each state's law, and of an SDE's diffusion, whatever their constants."""
    parts = (model.laws, model.noise_laws) if model.kind == "sde" else (model.laws,)
    return ((model.kind,), *(equation_of(model, part[state]).shape for part in parts for state in sorted(part)))
