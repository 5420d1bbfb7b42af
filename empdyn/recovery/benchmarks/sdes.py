"""The `laws` benchmark, with the measures that stochastic laws and the choice of kind need."""

import numpy as np

from empdyn.base.expression import ZERO, is_linear, names
from empdyn.base.result import Result
from empdyn.recovery.case import Case, Measures
from empdyn.recovery.data import evaluated
from empdyn.recovery.methods import adapter
from empdyn.recovery.scoring import score


def run(case: Case) -> Measures:
    find, data = adapter(case.method), case.data()
    with case.timed():
        found = find(data, case.seed, **case.options)
    truth, model = data.truth, found.model if isinstance(found, Result) else found
    measures = score(data, found)
    for name, laws in (("drift", truth.laws), ("diffusion", truth.noise_laws)):
        size = np.sqrt(np.mean(evaluated(truth, laws, data.complete) ** 2)) if laws else 0.0
        if size and f"{name}_rmse" in measures:
            measures[f"{name}_error"] = float(measures[f"{name}_rmse"]) / size
    # A noise that seems to depend on the state or on an input is a false term too.
    measures["no_term"] = bool(measures["empty"]) and not names(model.noise_laws.values(), "var")
    if truth.kind == "map":
        lawless = all(not names([law], "var") or law.name == state for state, law in truth.laws.items())
    else:
        lawless = all(truth.numeric(law) == ZERO for law in truth.laws.values())
    # At even steps, a linear SDE and a first-order autoregression are one process.
    linear = all(is_linear(law) and not model.program.lags for law in (*truth.laws.values(), *model.laws.values()))
    equivalent = linear and not truth.program.lags and {truth.kind, model.kind} == {"sde", "map"}
    measures["kind_right"] = bool(measures["empty"] if lawless else measures["right_kind"] or equivalent)
    return measures
