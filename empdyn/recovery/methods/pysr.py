"""PySR on spline derivatives, with its own defaults but for the operators."""

from typing import Any

from empdyn.base.model import Model
from empdyn.discovery.pysr.process import Worker
from empdyn.recovery.data import Dataset
from empdyn.recovery.peers import best_of_fronts, smoothed

_OPERATORS = {"binary_operators": ["+", "-", "*", "/"], "unary_operators": ["sin", "cos", "exp", "log"]}
_WORKER = Worker(stock=True)


def find(data: Dataset, seed: int, **options: Any) -> Model:
    """Options are arguments of `PySRRegressor`."""
    smooth = smoothed(data)
    request = {
        "rows": smooth.features.tolist(),
        "definitions": [],
        "options": {**_OPERATORS, "random_state": seed, **options},
    }
    return best_of_fronts(
        data, smooth, [_WORKER.ask({**request, "target": rates.tolist()}) for rates in smooth.rates.T]
    )
