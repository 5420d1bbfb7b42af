"""Compiling the numerical kernels ahead of the first analysis."""

import numpy as np
import pandas as pd

from empdyn.api import discover
from empdyn.base.workers import progress
from empdyn.preprocess.survey import survey
from empdyn.validate.validation import validate


def compile_kernels() -> None:
    """Analyse a small record of each kind, which calls, and so compiles, what an analysis needs."""
    times = np.arange(80) / 8
    shocks, errors = np.random.default_rng(0).normal(size=(2, len(times)))
    walk = pd.Series(shocks).ewm(alpha=0.3).mean() + errors / 10
    records = {"ode": np.exp(-times / 3) + errors / 100, "sde": walk, "map": walk}
    for kind, values in progress("Compiling", records.items()):
        result = discover(pd.DataFrame({"t": times, "x": values}), kind=kind)
        survey(result.series, result.analysis)
        validate(result)
