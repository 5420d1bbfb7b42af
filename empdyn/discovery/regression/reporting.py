"""What the results of maps and of fits to a derivative have in common."""

import numpy as np

from empdyn.base.arrays import Bools, Floats
from empdyn.base.findings import Finding
from empdyn.base.result import Result
from empdyn.discovery.regression.table import Constants
from empdyn.spec.analysis import Analysis


def ranges_of(names: tuple[str, ...], columns: Floats) -> dict[str, tuple[float, float]]:
    seen = {name: column[np.isfinite(column)] for name, column in zip(names, columns.T, strict=True)}
    return {name: (float(column.min()), float(column.max())) for name, column in seen.items() if len(column)}


def fit_findings(constants: Constants, undetermined: Bools, converged: bool) -> list[Finding]:
    """Doubts about the optimum itself."""

    def listed(which: Bools) -> str:
        return ", ".join(f'"{name}"' for name, chosen in zip(constants.names, which, strict=False) if chosen)

    findings = []
    if names := listed(undetermined):
        message = f"The data do not determine {names}: other values fit as well. Fix one of them, or simplify the law."
        findings.append(Finding("unidentified", "warning", message))
    if names := listed(constants.free & ((constants.values == constants.low) | (constants.values == constants.high))):
        message = (
            f"The fit stops at a bound of {names}, where an interval does not hold. Check the bound, or fix the value."
        )
        findings.append(Finding("bound", "warning", message))
    if not converged:
        message = "The fit was still improving when it was stopped. Give `start` or `bounds`, or simplify the law."
        findings.append(Finding("not_converged", "warning", message))
    return findings


def for_refit(result: Result, warm: bool) -> tuple[Analysis, dict[str, float] | None]:
    """The settings that apply to the result's constants, and their values if the refit is to start from them."""
    analysis = result.analysis
    if not analysis.equations:
        analysis = analysis.model_copy(update={"start": {}, "fixed": {}, "bounds": {}})
    if not warm:
        return analysis, None
    estimates = result.parameters.estimate.to_dict()
    # A run that the result does not know starts from the values of any other.
    return analysis, {name.partition("[")[0]: value for name, value in estimates.items()} | estimates
