"""The whole stage, for a result of any kind."""

from dataclasses import dataclass

import numpy as np

from empdyn.base.findings import Finding
from empdyn.base.result import Result
from empdyn.discovery.regression.gls import Gls
from empdyn.errors import DataError, FitError
from empdyn.residuals.diffusion import Diffusion, diffusion_of
from empdyn.residuals.panel import Panel, panel
from empdyn.residuals.steps import steps_of
from empdyn.spec.analysis import Analysis

_NOTABLE_RATIO = 1.1


@dataclass(frozen=True, eq=False)
class Examination:
    """What a law leaves unexplained."""

    panels: tuple[Panel, ...]
    """One for each state that has residuals."""
    diffusions: tuple[Diffusion, ...]
    """One for each state of an SDE or a map that has process noise."""
    gls: Gls | None
    findings: tuple[Finding, ...]


def examine(result: Result, analysis: Analysis | None = None) -> Examination:
    """Test the residuals, estimate the noise's size from them, and set ordinary least squares beside GLS.

    The settings are those of `analysis`, by default the result's own. The result is not changed.
    """
    analysis, model = analysis or result.analysis, result.model
    states = [
        state for state, cells in zip(result.series.states, result.residuals.T, strict=True) if np.isfinite(cells).any()
    ]
    panels = tuple(panel(result, state, analysis.residuals) for state in states)
    findings = [finding for each in panels for finding in _test_findings(each, result.estimator == "derivative")]
    noisy = [state for state in states if state in model.noise_laws or state in model.scatter]
    wanted, diffusions, gls = analysis.residuals.gls, [], None
    if wanted and "gls" in result.tables:
        gls = Gls.from_tables(result.tables)
    missing = gls is None and (wanted is True or (wanted == "auto" and bool(noisy)))
    if noisy or missing:
        try:
            steps = steps_of(result, analysis)
            diffusions = [diffusion_of(result, steps, state, analysis) for state in noisy]
            if missing and steps.constants.free.any():
                gls = steps.gls(analysis)
                findings += gls.findings()
        except (DataError, FitError) as error:
            message = f"The noise's size is not estimated afresh, nor OLS set beside GLS. {error}"
            findings.append(Finding("residuals", "info", message))
    findings += [finding for each in diffusions for finding in _diffusion_findings(each, result)]
    return Examination(panels, tuple(diffusions), gls, tuple(findings))


def _test_findings(panel: Panel, smoothed: bool) -> list[Finding]:
    tests = panel.tests
    failed = [test for test, passed in tests.passed.items() if passed is False]
    if tests.passed.isna().all():
        message = f'The residuals of "{panel.state}" are not tested: they are too few, or no more than rounding.'
        return [Finding("residuals", "info", message)]
    if not failed:
        return []
    named = f"{', '.join(failed[:-1])} and {failed[-1]} tests" if len(failed) > 1 else f"{failed[0]} test"
    message = f'The residuals of "{panel.state}" fail the {named}. '
    if smoothed and "Ljung–Box" in failed:
        message += (
            "Those of an estimated derivative are tied together by its smoothing, however right the law is, and that "
            "upsets every test. `against: observations` gives residuals that can be tested."
        )
        return [Finding("residuals", "info", message)]
    return [Finding("residuals", "warning", message + tests.advice[failed[0]])]


def _diffusion_findings(diffusion: Diffusion, result: Result) -> list[Finding]:
    """Why the plain estimate differs from the model's noise, where the model's estimator explains it."""
    ratio, state = diffusion.ratio, diffusion.state
    if not np.isfinite(ratio) or 1 / _NOTABLE_RATIO < ratio < _NOTABLE_RATIO:
        return []
    if diffusion.method == "residuals" and result.model.kind == "sde":
        cause = "The residuals of a derivative keep only what its smoothing left of the noise"
    elif result.model.measurements:
        cause = "Raw steps also hold the measurement noise, which the model keeps apart"
    elif result.estimator == "transition":
        cause = "Raw increments take the drift as constant over a step, which the model's likelihood does not"
    else:
        return []
    message = f"""The plain estimate of the noise in "{state}" is {ratio:.2g} times the model's. """
    return [Finding("diffusion", "info", f"{message}{cause}, so rely on the model's.")]
