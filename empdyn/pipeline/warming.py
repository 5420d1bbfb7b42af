"""Compiling the numerical kernels ahead of the first analysis."""

import numpy as np
import pandas as pd

from empdyn.api import discover
from empdyn.base.workers import progress
from empdyn.validate.validation import validate


def compile_kernels() -> None:
    """Find and validate a small law of each kind, which calls, and so compiles, what an analysis needs."""
    random, times = np.random.default_rng(0), np.arange(80) / 8
    shocks = random.normal(size=len(times))
    walk = pd.Series(shocks).ewm(alpha=0.3).mean()
    for kind, values in progress(
        "Compiling", [("ode", np.exp(-times / 3) + shocks / 100), ("sde", walk), ("map", walk)]
    ):
        validate(discover(pd.DataFrame({"t": times, "x": values}), kind=kind))
