"""The exploration stage: each state's rate against the states and inputs."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from empdyn.base.arrays import Floats, Ints
from empdyn.base.expression import velocity
from empdyn.base.findings import Finding
from empdyn.base.series import Series
from empdyn.base.workers import progress
from empdyn.errors import SettingError, quoted_list, suggest
from empdyn.explore.evidence import Evidence, from_increments, from_rates
from empdyn.explore.relations import Relation, Shapes, standardized
from empdyn.explore.surface import Surface, surface
from empdyn.preprocess.derivatives import SeriesDerivatives, of_series
from empdyn.preprocess.prepare import prepare
from empdyn.preprocess.record import scaled_record
from empdyn.preprocess.sampling import longest_stretch
from empdyn.preprocess.spline import is_rough
from empdyn.spec.analysis import Analysis, analysis_from

_SHOWN_ROWS, _TESTED_ROWS, _FEWEST_ROWS = 2_000, 20_000, 4


@dataclass(frozen=True, eq=False)
class Exploration:
    points: pd.DataFrame
    """Time, states (smoothed, unless they are rough) and inputs, thinned for plotting."""
    rates: pd.DataFrame
    """Each state's rate at the same rows: its second derivative, where the law is of second order."""
    runs: tuple[str, ...]
    """The run of each of those rows."""
    relations: tuple[Relation, ...]
    interactions: pd.DataFrame
    """Every pair tested: state, first, second, coefficient, p_value, adjusted_p_value (Holm) and significant."""
    surfaces: tuple[Surface, ...]
    hypotheses: tuple[str, ...]
    table: pd.DataFrame
    """For each relation: state, predictor, form, lower, upper, turns, saturation and r_squared."""
    findings: tuple[Finding, ...]


def explore_rates(data: Any, **settings: Any) -> Exploration:
    """The shape of each state's rate in each state and input, and their interactions, for a table or a file.

    The settings are the keys of the analysis file.
    """
    analysis = analysis_from(settings)
    return explore(prepare(data, analysis), analysis)


def explore(series: Series, analysis: Analysis, derivatives: SeriesDerivatives | None = None) -> Exploration:
    """Find whether each rate is straight, bent or saturating in each predictor, and which predictors interact.

    These are hints. Along a trajectory the predictors move together, so one may stand in for another.
    """
    derivatives, level = derivatives or of_series(series, analysis), analysis.explore.level
    rough = [state for column, state in enumerate(series.states) if _is_rough(series, column, analysis)]
    levels, rates = _levels_and_rates(series, derivatives, rough)
    predictors = _predictors(series, levels, derivatives, analysis)
    shown = np.unique(np.linspace(0, len(series) - 1, _SHOWN_ROWS).astype(np.int64))
    relations, tests, surfaces, findings = [], [], [], []
    for column, state in enumerate(progress("Exploring", series.states)):
        direct = state in rough or state in series.rates or analysis.order == 2
        evidence = _evidence(series, column, levels[state], rates[state], predictors, direct)
        if evidence is None or not predictors:
            findings.append(Finding("unexplored", "info", f'"{state}" has too few rates, or no predictor, to explore.'))
            continue
        shapes = Shapes(evidence, predictors, rates[state], level)
        relations += [shapes.relation(state, name, shown) for name in shapes.names]
        own = [{"state": state, **test} for test in shapes.interactions()]
        tests += own
        if own:
            strongest = min(own, key=lambda test: test["p_value"])
            pair = {name: predictors[name][shown] for name in (strongest["first"], strongest["second"])}
            surfaces.append(surface(state, pair, rates[state][shown]))
        if len(shapes.names) < len(predictors):
            message = f'The rate of "{state}" was explored against its {len(shapes.names)} likeliest predictors only.'
            findings.append(Finding("unexplored", "info", f"{message} Choose others with `explore.predictors`."))
    table = _summary(relations)
    explained = table.groupby("state", sort=False).r_squared.max()
    for state in explained.index[(explained < 0.05) & ~explained.index.isin(rough)]:
        message = (
            f'No predictor explains the rate of "{state}". A state may be missing (try `order: 2`), or noise may '
            "drive the path, and a smoothed derivative then hides its drift (try `kind: sde`)."
        )
        findings.append(Finding("unexplained", "info", message))
    if rough:
        message = f"Rates are explored as forward differences where a path is not smooth: {quoted_list(rough)}."
        findings.insert(0, Finding("rough", "info", message))
    points = {series.time: series.times} | levels | dict(zip(series.inputs, series.input_values.T, strict=True))
    return Exploration(
        pd.DataFrame({name: values[shown] for name, values in (points | predictors).items()}),
        pd.DataFrame({state: values[shown] for state, values in rates.items()}),
        tuple(series.runs[run] for run in series.run_of_row[shown]),
        tuple(relations),
        _adjusted(tests, level),
        tuple(surfaces),
        tuple(analysis.explore.hypotheses),
        table,
        tuple(findings),
    )


def _is_rough(series: Series, column: int, analysis: Analysis) -> bool:
    if analysis.order == 2 or series.states[column] in series.rates or analysis.kind == "ode":
        return False
    if analysis.kind != "auto":
        return True
    seen = longest_stretch(series, column)
    return len(seen) >= 30 and is_rough(
        scaled_record(series.times[seen], series.values[seen, column], series.weights[seen])[0]
    )


def _filled(series: Series, values: Floats) -> Floats:
    """With missing cells interpolated within each run, so that no row is lost to another column's gap."""
    filled = values.copy()
    for rows in series.slices():
        seen = ~np.isnan(values[rows])
        if seen.any() and not seen.all():
            filled[rows] = np.interp(series.times[rows], series.times[rows][seen], values[rows][seen])
    return np.where(np.isnan(filled), np.nanmean(filled), filled) if not np.isnan(filled).all() else filled


def _levels_and_rates(
    series: Series, derivatives: SeriesDerivatives, rough: list[str]
) -> tuple[dict[str, Floats], dict[str, Floats]]:
    """A smoothed derivative looks ahead, which cancels the drift of a rough path. Forward differences do not."""
    levels, rates = {}, {}
    steps = np.where(np.diff(series.run_of_row) == 0, np.diff(series.times), np.nan)
    for column, state in enumerate(series.states):
        values = series.values[:, column]
        levels[state] = _filled(series, values if state in rough else derivatives.smoothed[:, column])
        if state in rough:
            rates[state] = np.append(np.diff(values) / steps, np.nan)
        else:
            rates[state] = (derivatives.derivative if derivatives.second is None else derivatives.second)[:, column]
    return levels, rates


def _predictors(
    series: Series, levels: Mapping[str, Floats], derivatives: SeriesDerivatives, analysis: Analysis
) -> dict[str, Floats]:
    known = {
        name: np.angle(np.exp(1j * values)) if name in series.angles else values for name, values in levels.items()
    }
    if analysis.order == 2:
        known |= {
            velocity(state): _filled(series, rate)
            for state, rate in zip(series.states, derivatives.derivative.T, strict=True)
        }
    known |= dict(zip(series.inputs, series.input_values.T, strict=True))
    wanted = analysis.explore.predictors or list(known)
    known[series.time] = series.times
    for name in wanted:
        if name not in known:
            raise SettingError(
                f'`explore.predictors` names "{name}", which is no state, input or time.{suggest(name, known)}'
            )
    return {name: known[name] for name in wanted if known[name].std() > 1e-14 * np.abs(known[name]).max()}


def _evidence(
    series: Series, column: int, level: Floats, rate: Floats, predictors: Mapping[str, Floats], direct: bool
) -> Evidence | None:
    seen = np.flatnonzero(~np.isnan(rate))
    if len(seen) < _FEWEST_ROWS:
        return None
    if direct:
        return from_rates(rate, seen[:: -(-len(seen) // (5 * _TESTED_ROWS))], series.weights)
    # A long record is thinned as far as its motion allows, and then cut into stretches.
    rows_to_move = 0.05 * level.std() / (np.sqrt(np.mean(rate[seen] ** 2)) * series.typical_step + 1e-300)
    seen = seen[:: int(np.clip(rows_to_move, 1, -(-len(seen) // _TESTED_ROWS)))]
    pairs: Ints = np.flatnonzero(np.diff(series.run_of_row[seen]) == 0)
    pairs = pairs[np.arange(len(pairs)) // 1000 % -(-len(pairs) // _TESTED_ROWS) == 0]
    if len(pairs) < _FEWEST_ROWS:
        return None
    scaled = [standardized(values) for values in predictors.values()]
    terms = [np.ones(len(series)), *(values**power for power in (1, 2, 3) for values in scaled)]
    flexible = terms[: min(max(len(pairs) // 3, 2), 20)]
    return from_increments(
        series.times, series.values[:, column], series.weights, seen[pairs], seen[pairs + 1], flexible
    )


def _adjusted(tests: list[dict[str, Any]], level: float) -> pd.DataFrame:
    """Holm's correction, over the pairs of all states."""
    table = pd.DataFrame(tests, columns=["state", "first", "second", "coefficient", "p_value", "large"])
    ordered = table.p_value.astype(float).sort_values()
    table["adjusted_p_value"] = (ordered * np.arange(len(table), 0, -1)).cummax().clip(upper=1)
    table["significant"] = (table.adjusted_p_value < level) & table.pop("large").astype(bool)
    return table


def _summary(relations: list[Relation]) -> pd.DataFrame:
    rows = [
        (
            each.state,
            each.predictor,
            each.form,
            each.lower,
            each.upper,
            bool(each.turning_points),
            each.saturation or "",
            each.scores.set_index("form").r_squared[each.form],
        )
        for each in relations
    ]
    return pd.DataFrame(
        rows, columns=["state", "predictor", "form", "lower", "upper", "turns", "saturation", "r_squared"]
    )
