"""Write the examples' data files again: `python analyses/make_data.py`.

The simulations use SciPy and NumPy only, so that the examples owe nothing to empdyn's own integrators.
"""

from pathlib import Path

import numpy as np
import pandas as pd
from scipy.integrate import solve_ivp
from statsmodels.datasets import macrodata


def solved(rates, start, times):
    return solve_ivp(rates, times[[0, -1]], start, t_eval=times, rtol=1e-10, atol=1e-12).y


def predator_prey(rng):
    """Logistic prey and their predator, counted each month with 6% log-normal error."""

    def rates(_, state):
        prey, predators = state
        return 0.6 * prey * (1 - prey / 900) - 0.012 * prey * predators, 0.002 * prey * predators - 0.4 * predators

    months = np.arange(72)
    prey, predators = solved(rates, [60, 1], months) * rng.lognormal(0, 0.06, (2, len(months)))
    return pd.DataFrame({"month": months, "prey": prey.round(1), "predators": predators.round(2)})


def pendulum(rng):
    """The angle alone of a damped pendulum that is released at 2.4 rad, with errors of 0.03 rad."""
    times = np.arange(300) / 20
    angle, _ = solved(lambda _, state: (state[1], -9.81 * np.sin(state[0]) - 0.25 * state[1]), [2.4, 0], times)
    return pd.DataFrame({"time (s)": times, "theta": (angle + rng.normal(0, 0.03, len(times))).round(4)})


def beetles(rng):
    """Ricker's map, with a log-normal shock of 10% in each generation."""
    sizes = [40.0]
    for shock in rng.normal(0, 0.1, 79):
        sizes.append(sizes[-1] * np.exp(2.3 * (1 - sizes[-1] / 300) + shock))
    return pd.DataFrame({"generation": range(1, 81), "N": np.round(sizes, 1)})


def us_economy(_):
    """Real GDP and the three-month Treasury bill rate, from statsmodels' `macrodata` (public domain)."""
    table = macrodata.load_pandas().data
    quarters = [f"{year:.0f}Q{quarter:.0f}" for year, quarter in zip(table.year, table.quarter, strict=True)]
    return pd.DataFrame({"date": quarters, "gdp": table.realgdp, "rate": table.tbilrate})


def write(folder):
    for make in (predator_prey, pendulum, beetles, us_economy):
        name = make.__name__.replace("_", "-")
        make(np.random.default_rng(0)).to_csv(folder / f"{name}.csv", index=False, lineterminator="\n")


if __name__ == "__main__":
    write(Path(__file__).parent / "data")
