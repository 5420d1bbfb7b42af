"""Operon on spline derivatives: a front of fit against length, and from it the shortest description."""

import numpy as np
from pyoperon.sklearn import SymbolicRegressor

from empdyn.base.model import Model
from empdyn.recovery.data import Dataset
from empdyn.recovery.peers import ode_from, plain_names, smoothed

_SYMBOLS = "add,sub,mul,div,sin,cos,exp,log,constant,variable"
_DECIMALS = 20


def find(data: Dataset, seed: int, evaluations: int = 100_000, length: int = 20, uncertainty: float = 0.1) -> Model:
    """`evaluations` is the budget of one equation. `uncertainty` is the error assumed in a rate, as a share of its
    standard deviation; the description length needs one."""
    smooth, formulas = smoothed(data), []
    for rates in smooth.rates.T:
        search = SymbolicRegressor(
            allowed_symbols=_SYMBOLS, objectives=["r2", "length"], optimizer="lm", optimizer_iterations=5,
            max_length=length, max_evaluations=evaluations, uncertainty=[uncertainty * float(rates.std())],
            n_threads=1, random_state=seed,
        )  # fmt: skip
        search.fit(np.asfortranarray(smooth.features), np.ascontiguousarray(rates))
        formulas.append(search.get_model_string(search.model_, _DECIMALS, plain_names(data)))
    return ode_from(data, formulas)
