"""How much of an SDE's diffusion is left in the residuals of a smoothed derivative. The method is `noise.method`."""

import numpy as np

from empdyn.api import fit
from empdyn.base.formula import to_text
from empdyn.discovery.terms import expanded, named
from empdyn.preprocess.derivatives import of_series
from empdyn.recovery.case import Case, Measures
from empdyn.recovery.catalogue import TIME
from empdyn.recovery.data import evaluated
from empdyn.recovery.scoring import score


def run(case: Case) -> Measures:
    data = case.data()
    truth, count = data.truth, len(data.states)
    forms = named([expanded(truth.numeric(law)) for law in (*truth.laws.values(), *truth.noise_laws.values())]).laws
    texts = [to_text(form) for form in forms]
    result = fit(
        dict(zip(truth.laws, texts[:count], strict=True)),
        data.frame,
        diffusion=dict(zip(truth.noise_laws, texts[count:], strict=True)),
        time=TIME,
        inputs=data.inputs,
        against="derivative",
        derivative={"method": "savitzky_golay", "window": case.conditions["window"], "order": 2},
        noise={"method": case.method},
        threads=1,
    )
    misses = of_series(result.series, result.analysis).derivative - data.rates
    found, true = (evaluated(model, model.noise_laws, data.complete) for model in (result.model, truth))
    scores = score(data, result)
    return {
        "derivative_rmse": float(np.sqrt(np.mean(misses**2))),
        "kept": float(np.sqrt(np.mean(found**2) / np.mean(true**2))),
        "diffusion_rmse": scores["diffusion_rmse"],
        "drift_rmse": scores["drift_rmse"],
    }
