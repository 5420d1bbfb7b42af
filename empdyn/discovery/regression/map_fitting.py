"""Fitting a map whose form is given."""

import math
from collections.abc import Iterable, Mapping, Sequence
from itertools import islice
from typing import TypeVar

import numpy as np

from empdyn.base.arrays import Floats
from empdyn.base.expression import Node, names, parameter, with_numbers
from empdyn.base.measurement import Measurement
from empdyn.discovery.counts import COUNTS
from empdyn.discovery.magnitudes import magnitudes
from empdyn.discovery.patterns import is_rounding
from empdyn.discovery.regression.direct import NO_CONSTANTS, Predictor, Regression, regress
from empdyn.discovery.regression.families import families_for, family_price, standardized
from empdyn.discovery.regression.filtering import SHARES, Filter, Filtered, Noise, initial_name
from empdyn.discovery.regression.lattice import Lattice, depth_of, leaves_in
from empdyn.discovery.regression.noise import (
    correlation_of,
    full_noises,
    is_measured,
    may_be_measured,
    noise_price,
    pair_count,
    simplest_noise,
)
from empdyn.discovery.regression.table import Constants, Table, packed, stretches
from empdyn.discovery.starts import drawn_starts, regressed_starts, size_of
from empdyn.errors import DataError, FitError
from empdyn.spec.analysis import Analysis

Fit = Regression | Filtered
_Fit = TypeVar("_Fit", bound=Fit)
_TRIAL_ROWS = 10_000
_HIDDEN_DRAWS = 30


def require_steps(state: str, table: Table, constants: int) -> None:
    if len(table) < constants + 2:
        raise DataError(
            f'"{state}" has {len(table)} steps between complete rows, and this map needs at least {constants + 2}. '
            "Give more rows, fewer lags or fewer constants."
        )


def finished(fit: Fit, lattice: Lattice) -> Fit:
    """The same form and noise, fitted closely to the lattice from the values that it has."""
    if isinstance(fit, Filtered):
        return Filter(fit, lattice).fitted()
    return regress(fit.laws, lattice.tables(fit.laws), fit.errors, fit.constants)


def predictions(fit: Fit, lattice: Lattice, values: Floats) -> tuple[Floats, Floats]:
    """[row, state]: the predictions from the lattice's earlier rows, and the standardized residuals of `values`."""
    if isinstance(fit, Filtered):
        filtering = Filter(fit, lattice)
        means, variances, _, _ = filtering.run(fit.vector)
        return filtering.unscaled(means), (filtering.scaled(values) - means) / np.sqrt(variances)
    means, residuals = np.full((2, *values.shape), np.nan)
    for column, (state, table) in enumerate(lattice.tables(fit.laws, np.nan_to_num(values)).items()):
        means[table.where, column] = mean = Predictor(fit.laws[state], table, fit.constants)(fit.constants.values)
        seen = np.isfinite(values[table.where, column])
        errors = fit.errors[state]
        residuals[table.where[seen], column] = standardized(errors, table.target[seen], mean[seen], table.weights[seen])
    return means, residuals


def hidden_states(lattice: Lattice) -> list[str]:
    return [state for state, column in zip(lattice.states, lattice.values.T, strict=True) if np.isnan(column).all()]


def map_constants(
    laws: Mapping[str, Node], values: Mapping[str, float], lattice: Lattice, by_run: Sequence[str], analysis: Analysis
) -> Constants:
    """The laws' constants, and then the first value of each unobserved state."""
    hidden = {initial_name(state): state for state in hidden_states(lattice)}
    known = {name: analysis.initial[state] for name, state in hidden.items() if state in analysis.initial}
    varying = [name for name in hidden if name not in known and len(lattice.series.runs) > 1]
    values = {name: values[state] for name, state in hidden.items() if state in values} | {**values}
    analysis = analysis.model_copy(update={"fixed": analysis.fixed | known})
    nodes = [*laws.values(), *map(parameter, hidden)]
    return packed(nodes, values, lattice.series.runs, [*by_run, *varying], analysis)


def starts_for(laws: Mapping[str, Node], lattice: Lattice, analysis: Analysis) -> list[dict[str, float]]:
    """Starting values for the constants and for the unobserved states."""
    leaves, hidden = leaves_in(laws.values()), hidden_states(lattice)
    if hidden:
        columns = [*zip(lattice.states, lattice.values.T, strict=True)]
        columns += zip((lattice.series.time, *lattice.series.inputs), lattice.drivers.T, strict=True)
        sizes = {name: size_of(column) for name, column in columns if name not in hidden}
        known = {state: with_numbers(law, analysis.fixed) for state, law in laws.items()}
        usual = magnitudes(known, sizes, {state: sizes.get(state, 1.0) for state in laws})
        usual = {name: usual.get(name, 1.0) for name in (*names(laws.values(), "par"), *hidden)}
        return list(islice(drawn_starts(usual, analysis), _HIDDEN_DRAWS))
    source = lattice.filled() if lattice.is_sparse(depth_of(leaves)) else lattice
    usable = source.history > depth_of(leaves)
    return regressed_starts(laws, leaves, source.rows(leaves)[usable], lattice.values[usable], analysis)


def _likeliest(
    laws: Mapping[str, Node], starts: Sequence[Constants], lattice: Lattice, analysis: Analysis
) -> tuple[float, Regression]:
    """The regression with each state's best family, and its deviance with the families' price."""
    tables = lattice.tables(laws)
    options = {state: families_for(column, analysis) for state, column in zip(laws, lattice.values.T, strict=True)}

    def score(fit: Regression) -> float:
        return fit.deviance + sum(family_price(fit.errors[state], len(tables[state])) for state in laws)

    def fitted(errors: Mapping[str, Measurement], starts: Sequence[Constants]) -> Regression:
        return min((regress(laws, tables, errors, start, 1e-4) for start in starts), key=score)

    best = fitted({state: families[0] for state, families in options.items()}, starts)
    for state, (_, *families) in options.items():
        misses = tables[state].target - best.means[state]
        for errors in families if not misses @ misses < len(misses) * tables[state].floor ** 2 else ():
            best = min(best, fitted({**best.errors, state: errors}, [best.constants, *starts[:2]]), key=score)
    return score(best), best


def _filtered(
    laws: Mapping[str, Node], starts: Sequence[Constants], noises: Iterable[Noise], lattice: Lattice
) -> Filtered:
    forms = [Filtered(laws, start, noise) for noise in noises for start in starts]
    rough = sorted((Filter(form, lattice).fitted(2e-2, 15) for form in forms), key=lambda fit: fit.deviance)
    return min((Filter(fit, lattice).fitted(1e-2) for fit in rough[:3]), key=lambda fit: fit.deviance)


def _checked_starts(
    laws: Mapping[str, Node],
    lattice: Lattice,
    by_run: Sequence[str],
    analysis: Analysis,
    warm: Mapping[str, float] | None,
) -> list[Constants]:
    depth = depth_of(leaves_in(laws.values()))
    count = len([name for name in names(laws.values(), "par") if name not in analysis.fixed])
    if (cells := int(lattice.counted(depth).sum())) < count + 2 or not (lattice.age > depth).any():
        raise DataError(
            f"This map can predict {cells} cells, and its {count} constants need at least {count + 2}. "
            "Give more rows, fewer lags or fewer constants."
        )
    starts = [
        map_constants(laws, each, lattice, by_run, analysis)
        for each in ([warm] if warm is not None else starts_for(laws, lattice, analysis))
    ]
    if not starts:
        raise FitError(NO_CONSTANTS)
    return starts


def _possible(fit: _Fit) -> _Fit:
    if fit.deviance == math.inf:
        raise FitError(NO_CONSTANTS)
    return fit


def _across_gaps(
    laws: Mapping[str, Node], starts: Sequence[Constants], lattice: Lattice, analysis: Analysis
) -> Filtered:
    """A first fit where no regression is possible. Generous process noise keeps the filter near the data."""
    steps = np.diff(lattice.filled().values, axis=0)
    rough = {state: Measurement(floor=size_of(column)) for state, column in zip(laws, steps.T, strict=True)}
    return _possible(_filtered(laws, starts, full_noises(rough, None, lattice, analysis), lattice))


def fit_form(laws: Mapping[str, Node], whole: Lattice, by_run: Sequence[str], analysis: Analysis) -> Fit:
    """Fit laws from automatic starts, with the families and the measurement noise that the evidence favours."""
    lattice = whole.part(stretches(len(whole), _TRIAL_ROWS))
    starts = _checked_starts(laws, lattice, by_run, analysis, None)
    if lattice.is_sparse(depth_of(leaves_in(laws.values()))):
        if analysis.errors in COUNTS:
            raise DataError(
                f"errors: {analysis.errors} needs a map whose states are mostly observed together. Try proportional."
            )
        fit = _across_gaps(laws, starts, lattice, analysis)
        return _possible(finished(simplest_noise(fit, lattice, analysis), whole))
    score, direct = _likeliest(laws, starts, lattice, analysis)
    residuals = predictions(_possible(direct), lattice, lattice.values)[1]
    forced = analysis.measurement_noise is True
    if may_be_measured(analysis) and (forced or not is_rounding(residuals[np.isfinite(residuals)])):
        correlation, gain = correlation_of(residuals, analysis)
        score += pair_count(correlation) * math.log(len(lattice)) - gain
        fit = _filtered(laws, [direct.constants], full_noises(direct.errors, correlation, lattice, analysis), lattice)
        if fit.deviance < (math.inf if forced else score):
            fit = simplest_noise(fit, lattice, analysis)
            if forced or (is_measured(fit) and fit.deviance + noise_price(fit, len(lattice)) < score):
                return _possible(finished(fit, whole))
    return _possible(finished(direct, whole))


def refit_form(
    laws: Mapping[str, Node],
    lattice: Lattice,
    by_run: Sequence[str],
    analysis: Analysis,
    noise: Noise | Mapping[str, Measurement],
    warm: Mapping[str, float] | None,
) -> Fit:
    """Fit laws by regression with the given families, or by the filter with the given parts of the noise."""
    starts = _checked_starts(laws, lattice, by_run, analysis, warm)
    if not isinstance(noise, Noise):
        tables = lattice.tables(laws)
        for state, table in tables.items():
            require_steps(state, table, 0)
        return _possible(min((regress(laws, tables, noise, start) for start in starts), key=lambda fit: fit.deviance))
    if warm is None:
        if lattice.is_sparse(depth_of(leaves_in(laws.values()))):
            starts = [_across_gaps(laws, starts, lattice, analysis).constants]
        columns = dict(zip(laws, lattice.filled().values.T, strict=True))
        relative = {key: key[1] in SHARES or noise.errors[key[0]].family == "log" for key in noise.variances}
        variances = {
            (state, part): (0.2 * size_of(np.diff(columns[state])) / (size_of(columns[state]) if scaled else 1)) ** 2
            for (state, part), scaled in relative.items()
        }
        noise = Noise(noise.errors, variances, dict.fromkeys(noise.correlations, 0.0))
    return _possible(finished(_filtered(laws, starts, [noise], lattice), lattice))
