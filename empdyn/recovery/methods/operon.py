"""Operon on spline derivatives: a front of fit against length for each state, with constants optimized."""

import numpy as np
from pyoperon.sklearn import SymbolicRegressor

from empdyn.base.model import Model
from empdyn.recovery.data import Dataset
from empdyn.recovery.peers import best_of_fronts, plain_names, smoothed

_SYMBOLS = "add,sub,mul,div,sin,cos,exp,log,constant,variable"
_DECIMALS = 20


def find(data: Dataset, seed: int, evaluations: int = 100_000, length: int = 20) -> Model:
    """`evaluations` is the budget of one equation, and `length` the most nodes that it may have."""
    smooth, fronts = smoothed(data), []
    for rates in smooth.rates.T:
        search = SymbolicRegressor(
            allowed_symbols=_SYMBOLS, objectives=["r2", "length"], optimizer="lm", optimizer_iterations=5,
            max_length=length, max_evaluations=evaluations, n_threads=1, random_state=seed,
        )  # fmt: skip
        search.fit(np.asfortranarray(smooth.features), np.ascontiguousarray(rates))
        trees = (member["tree"] for member in search.pareto_front_)
        fronts.append([search.get_model_string(tree, _DECIMALS, plain_names(data)) for tree in trees])
    return best_of_fronts(data, smooth, fronts)
