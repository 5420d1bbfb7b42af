"""The size of the noise, estimated afresh from what the law leaves, to set beside the model's own."""

import math
from dataclasses import dataclass
from typing import get_args

import numpy as np
import pandas as pd

from empdyn.base.arrays import Floats
from empdyn.base.expression import Node
from empdyn.base.formula import to_text
from empdyn.base.result import Result
from empdyn.discovery.regression.diffusion import main_leaf
from empdyn.discovery.regression.direct import Predictor
from empdyn.discovery.regression.table import Table, packed
from empdyn.residuals.steps import Steps
from empdyn.spec.analysis import Analysis
from empdyn.spec.regression import DiffusionForm, DiffusionMethod

_MOST_BINS = 20


@dataclass(frozen=True, eq=False)
class Diffusion:
    """One state's noise: g in g·dW, or the standard deviation of a map's step."""

    state: str
    method: DiffusionMethod
    form: DiffusionForm
    law: Node
    along: str
    """The column along which the noise changes most."""
    points: pd.DataFrame
    """Bins along it: level, estimate, lower, upper, and the root mean square of `law` (fitted) and of the model's."""
    forms: pd.DataFrame
    """form, formula, constants, bic and selected."""

    @property
    def ratio(self) -> float:
        """The size of the shocks over that which the model gives them."""
        with np.errstate(all="ignore"):
            return float(np.sqrt(np.mean((self.points.estimate / self.points.model) ** 2)))


def diffusion_of(result: Result, steps: Steps, state: str, analysis: Analysis) -> Diffusion:
    """Fit every form to the state's shocks; `noise.form` says which is reported."""
    model, chosen = result.model, analysis.noise.form
    shocks = steps.noise.shocks(state, steps.laws[state], steps.constants)
    own_law = model.noise_laws.get(state, steps.laws[state])
    constants = packed([own_law], model.constants, result.series.runs, model.by_run)
    own = Predictor(own_law, shocks, constants)(constants.values)
    if state not in model.noise_laws:
        own = model.scatter[state].deviation(own) if state in model.scatter else np.zeros(len(shocks))
    table = shocks.on([leaf for leaf in shocks.leaves if leaf.name != model.time])
    fits = {form: steps.noise.estimate(state, shocks, form) for form in get_args(DiffusionForm)}
    along = main_leaf(table)
    name = table.leaves[along].name or to_text(table.leaves[along])
    rows = [
        (
            form,
            f"a rolling median along {name}" if form == "smooth" and fit.law.args else to_text(fit.numeric, 4),
            fit.count,
            fit.evaluation.deviance + fit.count * math.log(len(table)),
            form == chosen,
        )
        for form, fit in fits.items()
    ]
    return Diffusion(
        state,
        analysis.noise.method if model.kind == "sde" else "residuals",
        chosen,
        fits[chosen].numeric,
        name,
        _binned(table, along, fits[chosen].at(shocks), np.nan_to_num(own)),
        pd.DataFrame(rows, columns=["form", "formula", "constants", "bic", "selected"]),
    )


def _binned(table: Table, along: int, fitted: Floats, own: Floats) -> pd.DataFrame:
    level = table.rows[:, along]
    edges = np.quantile(level, np.linspace(0, 1, int(np.clip(len(table) // 30, 2, _MOST_BINS)) + 1)[1:-1])
    columns = {"level": level, "estimate": table.target**2, "fitted": fitted**2, "model": own**2}
    bins = pd.DataFrame(columns).groupby(np.searchsorted(edges, level))
    means = bins.mean()
    # The interval is taken on the logarithm, so that it stays above zero.
    factor = np.exp(1.96 * (bins["estimate"].sem() / means.estimate).fillna(0) / 2)
    points = np.sqrt(means[["estimate", "fitted", "model"]]).assign(level=means.level)
    points = points.assign(lower=points.estimate / factor, upper=points.estimate * factor)
    return points[["level", "estimate", "lower", "upper", "fitted", "model"]].reset_index(drop=True)
