"""Whether intervals and bands hold the truth as often as they claim."""

import numpy as np
import pandas as pd

import empdyn
from empdyn.base.formula import to_text
from empdyn.recovery.case import Case, Measures
from empdyn.recovery.data import generate

_HELD_OUT = 10
_MEASUREMENT_NOISE = 0.1


def run(case: Case) -> Measures:
    """Fit the true form to all but the last rows, from automatic starts, and forecast those rows."""
    assert case.system is not None
    # The other kinds have noise of their own.
    noise = _MEASUREMENT_NOISE if case.system.kind == "ode" else 0.0
    data = generate(case.system, case.seed, noise=noise, noise_model="additive")
    truth, times = data.truth, data.frame["t"].to_numpy()
    diffusion = {state: to_text(law) for state, law in truth.noise_laws.items() if truth.kind == "sde"}
    equations = {state: to_text(law) for state, law in truth.laws.items()}
    result = empdyn.fit(equations, data.frame[:-_HELD_OUT], time="t", kind=truth.kind, diffusion=diffusion, threads=1)
    limits = result.parameters
    measures = {
        name: limits["lower"][name] <= value <= limits["upper"][name] for name, value in truth.constants.items()
    }
    record = empdyn.compare_with_data(result, seed=case.seed, threads=1).bands
    ahead = empdyn.forecast(result, until=times[-1], seed=case.seed, threads=1).bands
    for name, whole in (("record", record), ("forecast", ahead)):
        bands = whole[whole["time"] > whole["time"].min()]
        measures[f"{name}_state"] = _share_inside(bands, data.clean, "lower", "upper")
        measures[f"{name}_measurement"] = _share_inside(bands, data.frame, "predicted_lower", "predicted_upper")
    return measures


def _share_inside(bands: pd.DataFrame, table: pd.DataFrame, lower: str, upper: str) -> float:
    inside = []
    for state, each in bands.groupby("state"):
        values = np.interp(each["time"], table["t"], table[state])
        inside.append((each[lower] <= values) & (values <= each[upper]))
    return round(float(pd.concat(inside).mean()), 3)
