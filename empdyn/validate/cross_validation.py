"""Cross-validation in time, beside the forecasts that need no law."""

from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from empdyn.base.checks import check_seeding
from empdyn.base.findings import Finding
from empdyn.base.folds import Fold, blocked, rolling
from empdyn.base.result import Result, check_result
from empdyn.base.series import Series
from empdyn.discovery.estimate import refit
from empdyn.errors import SettingError, suggest
from empdyn.spec.analysis import analysis_from
from empdyn.spec.validation import FoldSettings
from empdyn.validate.record import bounded_rows, trusted_values
from empdyn.validate.refitting import each_fit, form_of, repeated
from empdyn.validate.scores import by_horizon, by_state, r_squared, relative_errors
from empdyn.validate.trials import Trial, run_fold

_FOLDS = 5
_LONGEST_MAP_HORIZON = 10
_SHORTEST_RUN = 4


@dataclass(frozen=True, eq=False)
class CrossValidation:
    """Errors on rows that a fit has not seen. R² is measured against the mean of each fold's training rows."""

    scheme: str
    folds: pd.DataFrame
    scores: pd.DataFrame
    """By state and method. The model's are NaN if a fold failed."""
    successful: pd.DataFrame
    """The same over the folds that did not fail, which flatters the model."""
    by_horizon: pd.DataFrame
    """By state and rows ahead: the RMSE of each method, over the folds that did not fail."""
    restarted: pd.DataFrame
    """For an SDE or a map, the same from many origins in each test window, with the fold's constants frozen."""
    predictions: pd.DataFrame
    constants: pd.DataFrame
    """By fold: the refitted constants and noise levels."""
    r_squared: float
    """Pooled over folds and standardized states, as a ratio of sums. NaN if a fold failed."""
    failures: int
    searched: bool
    note: str
    findings: tuple[Finding, ...] = ()


def cross_validate(result: Result, *, seed: int = 0, threads: int | None = None, **settings: Any) -> CrossValidation:
    """Refit the law in each fold, from nothing, and forecast the rows that were left out.

    The settings are the keys under `validation`: folds, scheme, horizon, window, gap, refit_derivative,
    repeat_search and max_rows.
    """
    check_result(result)
    for key in settings.keys() - FoldSettings.model_fields.keys():
        raise SettingError(f'Cross-validation has no setting "{key}".{suggest(key, FoldSettings.model_fields)}')
    check_seeding(seed, threads)
    return cross_validated(result, analysis_from({"validation": settings}).validation, seed, threads)


def cross_validated(result: Result, settings: FoldSettings, seed: int, threads: int | None) -> CrossValidation:
    whole, is_rolling = result.series, settings.scheme != "blocks"
    kept = bounded_rows(whole, settings.max_rows, at_end=True)
    if is_rolling and (long := np.diff(whole.edges) >= _SHORTEST_RUN).any():
        kept &= long[whole.run_of_row]
    leaky = result.estimator == "derivative" and not settings.refit_derivative
    series = (_with_derivatives(result) if leaky else whole).take(kept)
    folds = _folds(series, settings, result.model.kind)
    searched = settings.repeat_search and not result.analysis.equations
    fit = partial(repeated, result) if searched else partial(refit, result, warm=False)
    trusted = trusted_values(result)[kept]

    def trial(index: int) -> Trial:
        # A gross error is not scored, but each fit must find those among its training rows for itself.
        values = np.where(folds[index].test[:, None], trusted, series.values)
        return run_fold(result, replace(series, values=values), folds[index], is_rolling, fit, [seed, index])

    trials = each_fit(trial, range(len(folds)), threads, "Cross-validating")
    predictions = pd.concat({n: each.predictions for n, each in enumerate(trials, 1)}, names=["fold"])
    predictions = predictions.reset_index("fold").reset_index(drop=True)
    failed = [n for n, each in enumerate(trials, 1) if each.message]
    successful, restarted = predictions[~predictions["fold"].isin(failed)], pd.concat(each.restarted for each in trials)
    variances = predictions["state"].map(dict(zip(series.states, pd.DataFrame(trusted).var(ddof=0), strict=True)))
    return CrossValidation(
        "rolling" if is_rolling else "blocks",
        _fold_table(result, series, folds, trials, predictions, variances),
        by_state(predictions),
        by_state(successful),
        by_horizon(successful),
        by_horizon(restarted),
        predictions.drop(columns=["mean", "lead"]),
        pd.DataFrame([_estimates(each) for each in trials], index=pd.RangeIndex(1, len(trials) + 1, name="fold")),
        r_squared(predictions, "model", variances),
        len(failed),
        searched,
        _note(result, searched, is_rolling, leaky, int(kept.sum())),
        tuple(_findings(result, trials, restarted if len(restarted) else successful, searched)),
    )


def _folds(series: Series, settings: FoldSettings, kind: str) -> list[Fold]:
    shortest = int(np.diff(series.edges).min())
    if settings.scheme == "blocks":
        if settings.horizon or settings.window:
            raise SettingError("`horizon` and `window` shape rolling folds. Leave them out, or use `scheme: rolling`.")
        return blocked(series.edges, _FOLDS if settings.folds is None else settings.folds, settings.gap)
    count = settings.folds
    if count is None:
        count = max(min(_FOLDS, shortest // (2 * (settings.horizon or 1)), (shortest - 1) // 3), 1)
    horizon = settings.horizon
    if horizon is None and kind == "map" and count:
        horizon = min(max(shortest // (2 * count), 1), _LONGEST_MAP_HORIZON)
    return rolling(series.edges, count, horizon, settings.window, settings.gap)


def _with_derivatives(result: Result) -> Series:
    from empdyn.preprocess.derivatives import of_series

    series, found = result.series, of_series(result.series, result.analysis)
    rates = found.derivative if found.second is None else found.second
    return replace(series, rates=dict(zip(series.states, rates.T, strict=True)) | dict(series.rates))


def _estimates(trial: Trial) -> dict[str, float]:
    if trial.model is None:
        return {}
    return dict(trial.model.constants) | {f"noise[{state}]": sd for state, sd in trial.model.observation_noise.items()}


def _fold_table(
    result: Result,
    series: Series,
    folds: list[Fold],
    trials: list[Trial],
    predictions: pd.DataFrame,
    variances: pd.Series,
) -> pd.DataFrame:
    rows = []
    for number, (fold, trial) in enumerate(zip(folds, trials, strict=True), 1):
        own, times = predictions[predictions["fold"] == number], series.times[fold.test]
        rows.append(
            {
                "fold": number,
                "status": "failed" if trial.message else "ok",
                "train_rows": int(fold.train.sum()),
                "test_rows": len(times),
                "start": times.min(),
                "end": times.max(),
                "rmse": np.sqrt(((own["observed"] - own["model"]) ** 2).mean(skipna=False)),
                "r_squared": r_squared(own, "model", variances[own.index]),
                "same_form": trial.model is not None and form_of(trial.model) == form_of(result.model),
                "message": trial.message,
            }
        )
    return pd.DataFrame(rows)


def _note(result: Result, searched: bool, is_rolling: bool, leaky: bool, rows: int) -> str:
    if searched:
        parts = ["The search was repeated in each fold, so the scores include the cost of choosing the form."]
    elif result.analysis.equations:
        parts = ["The form was specified, and its constants were fitted afresh in each fold."]
    else:
        parts = [
            "The constants were fitted afresh in each fold, but the form was chosen on all rows, which flatters "
            "the scores. Set `validation.repeat_search: true` to search again in each fold."
        ]
    if not is_rolling:
        parts.append("Blocks also train on later rows, so they do not test forecasts.")
    if result.model.kind != "ode":
        parts.append("Noise or chaos limits how far any law can forecast: compare with the baselines, not with R² = 1.")
    if leaky:
        parts.append("Derivatives were taken once from all rows, so the test rows leak into training.")
    if rows < len(result.series):
        parts.append(f"The folds use {rows:,} of the {len(result.series):,} rows.")
    return " ".join(parts)


def _findings(result: Result, trials: list[Trial], forecasts: pd.DataFrame, searched: bool) -> list[Finding]:
    findings = []
    if failed := [(number, each.message) for number, each in enumerate(trials, 1) if each.message]:
        message = (
            f"{len(failed)} of {len(trials)} folds failed, so the cross-validated R² is undefined. "
            f"Fold {failed[0][0]}: {failed[0][1]} Fewer folds or a shorter horizon leave more rows to train on."
        )
        findings.append(Finding("folds", "warning", message))
    if len(forecasts):
        ratios = relative_errors(forecasts)
        best = max(ratios, key=lambda method: ratios[method])
        # A few rows can go either way, so fewer need a wider margin.
        if ratios[best] > 1.2 + 2 / np.sqrt(len(forecasts)):
            message = (
                f"On rows that it had not seen, the law's errors were {ratios[best]:.2g} times those of "
                f"{'persistence' if best == 'persistence' else 'a linear autoregression'}. Be wary of its forecasts."
            )
            findings.append(Finding("forecast_skill", "warning", message))
    if searched:
        same = sum(each.model is not None and form_of(each.model) == form_of(result.model) for each in trials)
        message = f"The search found the same form in {same} of {len(trials)} folds."
        findings.append(Finding("folds", "info" if 2 * same > len(trials) else "warning", message))
    return findings
