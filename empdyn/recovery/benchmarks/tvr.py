"""Banded TVR against the dense textbook statement of the same problem, and against PyNumDiff's `tvrdiff`."""

import numpy as np

from empdyn.base.arrays import Floats
from empdyn.preprocess.derivatives import differentiate
from empdyn.recovery.benchmarks.derivatives import relative_rmse, signal
from empdyn.recovery.case import Case, Measures


def dense_tvr(values: Floats, times: Floats, penalty: float) -> Floats:
    """The smoothed values, with the slope in each step as the unknown and a full matrix to integrate it."""
    import cvxpy as cp

    steps = np.diff(times) / np.median(np.diff(times))
    scaled = (values - values.mean()) / values.std()
    slopes, start = cp.Variable(len(steps)), cp.Variable()
    state = start + (np.tri(len(times), len(steps), -1) * steps) @ slopes
    cp.Problem(cp.Minimize(cp.sum_squares(state - scaled) / 2 + penalty * cp.tv(slopes))).solve("CLARABEL")
    return values.mean() + values.std() * state.value


def run(case: Case) -> Measures:
    times, values, truth, _ = signal(case.name, case.rng(), case.conditions["rows"], case.conditions["noise"])
    penalty = case.conditions.get("penalty")
    settings = {} if penalty is None else {"penalty": penalty, "order": 1}
    if case.method == "empdyn":
        with case.timed():
            result = differentiate(values, times, "tvr", **settings)
        return {"rmse": relative_rmse(result.derivative, truth), "optimal": result.status == "optimal"}
    if case.method == "dense":
        with case.timed():
            smoothed = dense_tvr(values, times, settings["penalty"])
        derivative = np.gradient(smoothed, times)
    else:
        from pynumdiff import tvrdiff
        from pynumdiff.utils.utility import robust_data_scale

        # Its squares are not halved, and it scales the values by a robust deviation.
        gamma = 2 * settings["penalty"] * values.std() / robust_data_scale(values)
        with case.timed():
            smoothed, derivative = tvrdiff(values, times[1] - times[0], 1, gamma)
    banded = differentiate(values, times, "tvr", **settings).smoothed
    return {
        "rmse": relative_rmse(derivative, truth),
        "difference": float(np.abs(smoothed - banded).max() / values.std()),
    }
