"""An ensemble of ODE trajectories, against a loop over SciPy's solver at the same tolerance."""

import numpy as np
import sympy
from scipy.integrate import solve_ivp

from empdyn.base.arrays import Floats
from empdyn.base.model import Model
from empdyn.base.scales import absolute_tolerance
from empdyn.recovery.case import Case, Measures

_ROWS = 101
_CHECKED = 10


def run(case: Case) -> Measures:
    data, paths, tolerance = case.data(), case.conditions["paths"], case.conditions["tolerance"]
    model, times = data.truth, np.linspace(0, case.conditions["duration"], _ROWS)
    starts = data.clean[data.states].to_numpy()[0] * case.rng().uniform(0.9, 1.1, (paths, len(data.states)))
    if case.method == "solve_ivp":
        with case.timed():
            values = _looped(model, starts, times, tolerance, case.options["method"])
    else:
        with case.timed():
            table = model.simulate(starts, times, tolerance=tolerance, **case.options)
        values = table[data.states].to_numpy().reshape(paths, _ROWS, -1)
    exact = _looped(model, starts[:_CHECKED], times, 1e-12, "DOP853")
    return {"error": float(np.abs(values[:_CHECKED] - exact).max() / np.abs(exact).max())}


def _looped(model: Model, starts: Floats, times: Floats, tolerance: float, method: str) -> Floats:
    """The right-hand side is plain arithmetic on floats, as one would write it by hand."""
    rates = sympy.lambdify(list(map(sympy.Symbol, model.states)), list(model.equations.values()), "math")
    options = {"t_eval": times, "rtol": tolerance, "atol": absolute_tolerance(model, starts, tolerance)}
    solutions = (
        solve_ivp(lambda _, state: rates(*state.tolist()), times[[0, -1]], start, method, **options) for start in starts
    )
    return np.array([each.y.T for each in solutions])
