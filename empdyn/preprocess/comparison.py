"""Differentiation methods side by side, with a recommendation."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from empdyn.base.arrays import Floats
from empdyn.errors import EmpdynError
from empdyn.preprocess.derivatives import Derivative, checked, of_column
from empdyn.spec.analysis import analysis_from
from empdyn.spec.data import METHOD_OPTIONS, DerivativeSettings


@dataclass(frozen=True, eq=False)
class Comparison:
    results: Mapping[str, Derivative]
    """Each method that could take the data."""
    table: pd.DataFrame
    """method, settings, score (the RMSE expected at a held-out row), roughness, and a note on any refusal or doubt.

    Roughness is the derivative's total variation over that of the recommended one.
    """
    recommended: str
    reason: str


def compare_derivatives(
    values: ArrayLike, times: ArrayLike, methods: Sequence[str] = tuple(METHOD_OPTIONS)
) -> Comparison:
    """Apply several methods, each with settings chosen from the data, and recommend one."""
    settings = analysis_from({"derivative": {"compare": list(methods)}}).derivative
    column, moments, _ = checked(values, times)
    return compared(moments, column, np.ones(len(column)), settings)


def compared(
    times: Floats, values: Floats, weights: Floats, settings: DerivativeSettings, advised: Derivative | None = None
) -> Comparison:
    """The method in use keeps its options. `advised` is the automatic choice, where it has already been made."""
    advised = advised or of_column(times, values, weights, DerivativeSettings())
    results, notes = {}, {}
    for method in dict.fromkeys([advised.method, settings.method, *settings.compare]):
        own = settings if method == settings.method else DerivativeSettings.model_validate({"method": method})
        if method == advised.method != settings.method:
            results[method] = advised
        elif method != "auto":
            try:
                results[method] = of_column(times, values, weights, own)
            except EmpdynError as error:
                notes[method] = str(error)
    order = np.argsort(times)

    def variation(result: Derivative) -> float:
        slopes = result.derivative[order]
        return float(np.abs(np.diff(slopes[~np.isnan(slopes)])).sum())

    usual = variation(advised) or np.nan
    rows = [
        {
            "method": method,
            "settings": ", ".join(f"{name} {value:.3g}" for name, value in result.settings.items()),
            "score": result.prediction_error,
            "roughness": variation(result) / usual,
            "note": _note(result),
        }
        for method, result in results.items()
    ]
    rows += [{"method": method, "settings": "", "note": note} for method, note in notes.items()]
    table = pd.DataFrame(rows, columns=["method", "settings", "score", "roughness", "note"])
    reason, scores = advised.reason, table.set_index("method").score.dropna()
    if advised.method in scores and 1.02 * scores.min() < scores[advised.method]:
        reason += " Another method scores lower, but the score is of the values and does not see a noisy slope."
    return Comparison(results, table, advised.method, reason)


def _note(result: Derivative) -> str:
    if any(finding.code == "gibbs" for finding in result.findings):
        return "Not periodic, so it rings at the ends."
    if result.solver:
        return f"{result.solver}: {result.status}"
    return "No smoothing." if result.method == "finite_difference" else ""
