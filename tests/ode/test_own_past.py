import numpy as np
import pandas as pd
from validate.laws import law

import empdyn
from empdyn.recovery.catalogue import catalogue
from empdyn.recovery.data import generate

LAW, TRUTH = {"x": "r*x*(1 - lag(x, tau)/K)"}, pd.Series({"r": 1.0, "tau": 1.83, "K": 10.0})


def test_a_delay_at_a_coarse_step_has_honest_intervals():
    times = np.arange(60.0)
    clean = law(LAW, constants=dict(TRUTH)).simulate(3, np.append(-10, times))["x"].to_numpy()[1:]
    scores = []
    for seed in range(8):
        data = pd.DataFrame({"t": times, "x": clean + 0.08 * np.random.default_rng(seed).standard_normal(60)})
        result = empdyn.fit(LAW, data, kind="ode", start={"tau": 2})
        assert "misfit" not in {each.code for each in result.findings}
        # The likelihood is that of the noise that was added, so it compares with those of other laws.
        assert abs(result.log_likelihood / result.observations + np.log(0.08 * np.sqrt(2 * np.pi * np.e))) < 0.4
        scores.append((result.parameters["estimate"] - TRUTH) / result.parameters["std_error"])
    assert np.sqrt(np.mean(np.square(scores), axis=0)).max() < 1.6


def test_a_delay_is_not_taken_for_one_a_period_longer():
    for seed in (9, 10, 25):
        data = generate(catalogue("coverage")["delay"], seed, noise=0.1, noise_model="additive")
        delay = empdyn.fit(LAW, data.frame[:70], kind="ode").model.constants["tau"]
        assert abs(delay - data.truth.constants["b"]) < 0.05
