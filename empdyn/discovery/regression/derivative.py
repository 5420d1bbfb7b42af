"""The classical route: differentiate, regress, reweight, and take an SDE's diffusion from what is left."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace

import numpy as np

from empdyn.base.expression import Node, names, walk
from empdyn.base.measurement import Measurement
from empdyn.base.result import Result
from empdyn.base.series import Series
from empdyn.discovery.regression.derivative_result import derivative_result
from empdyn.discovery.regression.derivative_search import DerivativeSearch, with_memory
from empdyn.discovery.regression.direct import NO_CONSTANTS, Regression, regress
from empdyn.discovery.regression.gls import Tables, iterate
from empdyn.discovery.regression.rates import NoiseEstimator, Rates, rates_of
from empdyn.discovery.regression.table import packed
from empdyn.discovery.regression.verdict import with_verdict
from empdyn.discovery.reporting import own_settings, warm_start
from empdyn.discovery.specified import specify, with_states
from empdyn.discovery.starts import regressed_starts
from empdyn.errors import DataError, FitError, SettingError
from empdyn.spec.analysis import Analysis


def _stochastic(analysis: Analysis) -> bool:
    return analysis.kind == "sde" or bool(analysis.diffusion)


def _check(analysis: Analysis, laws: Sequence[Node] = ()) -> None:
    delayed = analysis.search.delays or any(node.op == "lag" for law in laws for node in walk(law))
    for refused, what in (
        (analysis.kind == "map", "kind: map"),
        (delayed, "delays"),
        (analysis.errors not in ("auto", "additive"), f"errors: {analysis.errors}"),
        (analysis.initial or analysis.initial_time is not None, "initial values"),
        (analysis.order == 2 and _stochastic(analysis), "an SDE of second order"),
    ):
        if refused:
            raise SettingError(f"A fit against the derivative cannot use {what}. Use `against: observations`.")


def _iterated(
    rates: Rates, tables: Tables, solve: Callable[[Tables, Regression | None], Regression], noise: NoiseEstimator
) -> Result:
    given = list(noise.forms)
    gls, iterates = iterate(tables, solve, noise, noise.analysis.gls)
    chosen = iterates[gls.selected_iteration]
    amplitudes = noise.amplitudes(chosen.fit) if noise.stochastic else {}
    if any(each.evaluation.deviance == math.inf for each in amplitudes.values()):
        raise FitError("No constants were found that make `diffusion` positive at every row. Give `start` or `bounds`.")
    return derivative_result(rates, chosen, gls, amplitudes, given, noise.analysis)


def discover(series: Series, analysis: Analysis) -> Result:
    """Search for the law of each state's derivative."""
    _check(analysis)
    rates = rates_of(series, analysis)
    search = DerivativeSearch(rates, analysis, _stochastic(analysis))
    noise = NoiseEstimator(series, search.tables, analysis, _stochastic(analysis))
    result = _iterated(rates, search.tables, search.solve, noise)
    verdict = search.verdicts[int(result.tables["gls"].selected_iteration[0])]
    result = replace(result, findings=(*result.findings, *search.stop.findings()))
    return with_verdict(result, verdict, dict.fromkeys(series.states, "no change at all"))


def _fit_form(
    laws: Mapping[str, Node],
    noise_laws: Mapping[str, Node],
    by_run: Sequence[str],
    series: Series,
    analysis: Analysis,
    warm: Mapping[str, float] | None,
) -> Result:
    for state in laws:
        if state not in series.states:
            raise DataError(f'"{state}" is no column, so it has no derivative. Use `against: observations`.')
    if shared := set(names(laws.values(), "par")) & set(names(noise_laws.values(), "par")) - set(analysis.fixed):
        raise SettingError(
            f'The drift and the diffusion are fitted in turn, so they cannot share "{min(shared)}". '
            "Give it two names, or use `against: observations`."
        )
    rates = rates_of(series := with_states(series, tuple(laws)), analysis)
    errors, first = dict.fromkeys(laws, Measurement()), rates.tables[series.states[0]]
    targets = np.full((len(series), len(laws)), np.nan)
    for column, table in enumerate(rates.tables.values()):
        targets[table.where, column] = table.target
    starts = [warm] if warm else regressed_starts(laws, first.leaves, first.rows, targets[first.where], analysis)
    nodes = list(laws.values())
    fits = [regress(laws, rates.tables, errors, packed(nodes, each, series.runs, by_run, analysis)) for each in starts]
    if not fits or (best := min(fits, key=lambda each: each.deviance)).deviance == math.inf:
        raise FitError(NO_CONSTANTS)
    tables = {state: with_memory(table, best.means[state]) for state, table in rates.tables.items()}
    noise = NoiseEstimator(series, tables, analysis, _stochastic(analysis))
    for state, law in noise_laws.items():
        left = noise.shocks(state, laws[state], best.constants)
        sizes = np.abs(left.target[:, None]) * math.sqrt(math.pi / 2)
        # Least squares may let the size go negative somewhere, which the plain sizes of the constants seldom do.
        values = [warm] if warm else regressed_starts({state: law}, left.leaves, left.rows, sizes, analysis)
        values += [{name: abs(value) for name, value in each.items()} for each in values]
        if not values:
            raise FitError(NO_CONSTANTS)
        noise.forms[state] = law, [packed([law], each, series.runs, by_run, analysis) for each in values]
    return _iterated(
        rates, tables, lambda weighted, last: regress(laws, weighted, errors, (last or best).constants), noise
    )


def fit(series: Series, analysis: Analysis) -> Result:
    """Fit the analysis's equations to the derivatives."""
    specification = specify(series, analysis)
    _check(analysis, [*specification.laws.values(), *specification.noise_laws.values()])
    return _fit_form(specification.laws, specification.noise_laws, specification.by_run, series, analysis, None)


def refit(result: Result, series: Series, warm: bool) -> Result:
    """Differentiate other data afresh, and fit the result's form to them."""
    model, analysis, start = result.model, own_settings(result), warm_start(result) if warm else None
    # A rolling median has no constants to refit, and is taken again.
    noise_laws = {
        state: law for state, law in model.noise_laws.items() if names([law], "par") or state in analysis.diffusion
    }
    return replace(_fit_form(model.laws, noise_laws, model.by_run, series, analysis, start), analysis=result.analysis)
