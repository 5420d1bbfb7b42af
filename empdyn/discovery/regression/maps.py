"""Difference equations x[k+1] = f(x[k], earlier rows, inputs): the way in."""

from dataclasses import replace

import numpy as np

from empdyn.base.expression import Node, with_numbers
from empdyn.base.formula import quoted
from empdyn.base.measurement import Measurement
from empdyn.base.result import Result
from empdyn.base.series import Series
from empdyn.discovery.counts import COUNTS, check_family
from empdyn.discovery.regression.lattice import checked_lags, lattice_of
from empdyn.discovery.regression.map_fitting import fit_form, refit_form
from empdyn.discovery.regression.map_outliers import without_outliers
from empdyn.discovery.regression.map_result import map_result
from empdyn.discovery.regression.map_search import search
from empdyn.discovery.regression.noise import joined_noise, process_noise
from empdyn.discovery.regression.verdict import with_verdict
from empdyn.discovery.reporting import own_settings, warm_start
from empdyn.discovery.session import Session
from empdyn.discovery.specified import specify, with_states
from empdyn.errors import SettingError
from empdyn.spec.analysis import Analysis


def _check(series: Series, analysis: Analysis) -> None:
    check_family(series, analysis)
    observed = [
        state for state, column in zip(series.states, series.values.T, strict=True) if np.isfinite(column).any()
    ]
    for refused, message in (
        (analysis.order == 2, "A map has no second derivative. Leave out `order`: lag(x, 1) is the row before."),
        (analysis.diffusion, "A map has no `diffusion`. Choose how its steps scatter with `errors`, or use kind: sde."),
        (
            analysis.initial_time is not None or set(analysis.initial) & set(observed),
            "A map starts from its first row. `initial` is for its unobserved states, and `initial_time` for ODEs.",
        ),
        (
            analysis.measurement_noise is True and analysis.errors in COUNTS,
            f"With errors: {analysis.errors}, a map's counts are taken as exact. Leave out `measurement_noise`.",
        ),
    ):
        if refused:
            raise SettingError(message)


def discover(series: Series, analysis: Analysis) -> Result:
    """Search for a map."""
    _check(series, analysis)
    # An angle is unwrapped, so its next value is its last and something periodic.
    known = analysis.search.coefficients
    known = known | {angle: {quoted(angle): 1.0} | known.get(angle, {}) for angle in series.angles}
    settings = analysis.model_copy(update={"search": analysis.search.model_copy(update={"coefficients": known})})
    lattice, stop = lattice_of(series), Session(analysis.search)
    found, outliers = without_outliers(
        lattice, lambda each: search(each, settings, stop), lambda each: each.fit, analysis.outliers == "auto"
    )
    result, chosen = map_result(found.fit, lattice, outliers, analysis), found.verdict.chosen
    nothing = {
        state: "a random walk" if law.known else "white noise"
        for state, law in zip(series.states, chosen.laws, strict=True)
    }
    result = replace(result, findings=(*result.findings, *stop.findings()))
    return with_verdict(result, found.verdict, nothing, -2 * result.log_likelihood - chosen.deviance)


def fit(series: Series, analysis: Analysis) -> Result:
    """Fit the analysis's equations as a map."""
    specification = specify(series, analysis)
    series = with_states(series, tuple(specification.laws))
    _check(series, analysis)
    # A lag that is a fixed constant is a number of rows; the other fixed constants keep their names.
    laws = {state: checked_lags(_fixed_lags(law, analysis)) for state, law in specification.laws.items()}
    lattice = lattice_of(series)
    fitted, outliers = without_outliers(
        lattice,
        lambda each: fit_form(laws, each, specification.by_run, analysis),
        lambda each: each,
        analysis.outliers == "auto",
    )
    return map_result(fitted, lattice, outliers, analysis)


def _fixed_lags(law: Node, analysis: Analysis) -> Node:
    if law.op == "lag":
        return with_numbers(law, analysis.fixed)
    return law._replace(args=tuple(_fixed_lags(arg, analysis) for arg in law.args))


def refit(result: Result, series: Series, warm: bool) -> Result:
    """Fit the result's form and kind of noise to other data."""
    model, analysis, start = result.model, own_settings(result), warm_start(result) if warm else None
    lattice = lattice_of(with_states(series, model.states), model.step)
    noise = (
        joined_noise(model)
        if result.estimator == "filter"
        else dict.fromkeys(model.states, Measurement()) | process_noise(model)
    )
    fitted, outliers = without_outliers(
        lattice,
        lambda each: refit_form(model.laws, each, model.by_run, analysis, noise, start),
        lambda each: each,
        analysis.outliers == "auto",
    )
    return map_result(fitted, lattice, outliers, result.analysis)
