"""The validation stage: every check that the analysis asks for."""

from dataclasses import dataclass, replace

import pandas as pd

from empdyn.base.findings import Finding
from empdyn.base.result import Result
from empdyn.errors import SettingError
from empdyn.preprocess.reading import read
from empdyn.spec.analysis import Analysis
from empdyn.validate.behaviour import Behaviour, behaviour_of
from empdyn.validate.bifurcation import Sweep, family_of, sweep_of
from empdyn.validate.bootstrap import Bootstrap, bootstrap
from empdyn.validate.checks import checked
from empdyn.validate.comparison import Comparison, compare_with_data
from empdyn.validate.cross_validation import CrossValidation, cross_validated
from empdyn.validate.draw_sweep import DrawSweep, sweep_draws
from empdyn.validate.forecast import Forecast, forecast_of
from empdyn.validate.sensitivity import Sensitivity, sensitivities
from empdyn.validate.system import system_of

_POSTERIOR_DRAWS = 100
_MOST_DRAWS = 1_000


@dataclass(frozen=True, eq=False)
class Validation:
    """The stage's results. A part that was not asked for, or does not apply, is None or empty."""

    cross_validation: CrossValidation | None
    comparison: Comparison | None
    bootstrap: Bootstrap | None
    sensitivity: Sensitivity | None
    behaviour: Behaviour
    sweeps: tuple[Sweep, ...]
    draw_sweeps: tuple[DrawSweep, ...]
    checks: pd.DataFrame
    forecast: Forecast | None
    findings: tuple[Finding, ...]
    """Those of every part."""


def validate(result: Result, analysis: Analysis | None = None) -> Validation:
    """Run the stage as `validation` and `forecast` set it. Quick parts come first, so a bad setting fails early."""
    analysis = analysis or result.analysis
    settings, seed, threads = analysis.validation, analysis.seed, analysis.threads
    within, held, run = settings.within, settings.hold, settings.run
    if settings.draws is not None and not settings.sweep:
        raise SettingError("`validation.draws` repeats a sweep over draws. Give `validation.sweep` too.")
    families = [family_of(result, name, low, high, within, held, run) for name, (low, high) in settings.sweep.items()]
    ahead = forecast_of(result, analysis.forecast, seed, threads, settings.method) if analysis.forecast else None
    system = system_of(result, within, held, run)
    found = behaviour_of(system, run, seed)
    checks = checked(system, found, settings.expect)
    folds = None if settings.folds == 0 else cross_validated(result, settings, seed, threads)
    comparison = compare_with_data(
        result, paths=settings.paths, level=settings.level, method=settings.method, max_rows=settings.max_rows,
        seed=seed, threads=threads,
    )  # fmt: skip
    sensitivity = sensitivities(result, step=settings.finite_step, group=run, max_rows=settings.max_rows)
    resampled = None
    if settings.bootstrap or settings.draws == "bootstrap":
        options = dict(settings.bootstrap or {})
        resampled = bootstrap(result, **options, level=settings.level, seed=seed, threads=threads)
    sweeps = tuple(sweep_of(family, settings.sweep_points, threads) for family in families)
    draw_sweeps = _draw_sweeps(result, analysis, resampled)
    findings = [
        each for part in (folds, comparison, resampled, found, *sweeps, ahead) if part for each in part.findings
    ]
    for each in checks[~checks["passed"].astype(bool)].itertuples():
        message = f"An expectation failed ({each.check}): expected {each.expected}, found {each.found}."
        findings.append(Finding("expectation", "warning", f"{message} Question the law, or the expectation."))
    return Validation(
        folds, comparison, resampled, sensitivity if len(sensitivity.table) else None, found, sweeps, draw_sweeps,
        checks, ahead, tuple(dict.fromkeys(findings)),
    )  # fmt: skip


def _draw_sweeps(result: Result, analysis: Analysis, resampled: Bootstrap | None) -> tuple[DrawSweep, ...]:
    settings = analysis.validation
    if settings.draws is None:
        return ()
    draws: pd.DataFrame | int = _POSTERIOR_DRAWS
    if settings.draws != "posterior":
        table = resampled.draws if resampled and settings.draws == "bootstrap" else read(settings.draws)
        if not len(table):
            return ()
        draws = table.iloc[:: -(-len(table) // _MOST_DRAWS)]
    sweeps = (
        sweep_draws(
            result, name, low, high, draws, points=settings.sweep_points // 2 + 1, level=settings.level,
            within=settings.within, inputs=settings.hold, group=settings.run, seed=analysis.seed,
            threads=analysis.threads,
        )
        for name, (low, high) in settings.sweep.items()
    )  # fmt: skip
    return tuple(replace(each, source="bootstrap") if settings.draws == "bootstrap" else each for each in sweeps)
