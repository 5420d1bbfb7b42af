"""What the results of several estimators have in common."""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from empdyn.base.arrays import Bools, Floats
from empdyn.base.findings import Finding
from empdyn.base.result import Result
from empdyn.spec.analysis import Analysis


def ranges_of(names: Sequence[str], columns: Floats) -> dict[str, tuple[float, float]]:
    """The least and greatest value of each of the [row, name] columns that has any."""
    seen = {name: column[np.isfinite(column)] for name, column in zip(names, columns.T, strict=True)}
    return {name: (float(column.min()), float(column.max())) for name, column in seen.items() if len(column)}


def optimum_findings(undetermined: Iterable[str], pressed: Iterable[str], converged: bool) -> Iterator[Finding]:
    """Doubts about the optimum itself. `pressed` are the constants that stand at a bound."""
    if names := ", ".join(f'"{name}"' for name in undetermined):
        message = f"The data do not determine {names}: other values fit as well. Fix one of them, or simplify the law."
        yield Finding("unidentified", "warning", message)
    if names := ", ".join(f'"{name}"' for name in pressed):
        message = f"The fit stops at a bound of {names}, where an interval is only a guide."
        yield Finding("bound", "warning", f"{message} Check the bound, or fix the value.")
    if not converged:
        message = "The fit was still improving when it was stopped. Give `start` or `bounds`, or simplify the law."
        yield Finding("not_converged", "warning", message)


def outlier_finding(flagged: Bools, where: str) -> Finding:
    """`where` says where such a cell lies."""
    count = int(flagged.sum())
    cells, listed = ("1 cell lies", "It is") if count == 1 else (f"{count} cells lie", "They are")
    message = f"{cells} {where}. {listed} listed and given no weight; `outliers: keep` fits every cell."
    return Finding("outliers", "warning", message)


def own_settings(result: Result) -> Analysis:
    """The settings that apply to the result's constants. After a search, those given belong to the hypotheses."""
    analysis = result.analysis
    return analysis if analysis.equations else analysis.model_copy(update={"start": {}, "fixed": {}, "bounds": {}})


def warm_start(result: Result) -> dict[str, float]:
    """The result's estimates. A run that it does not know starts from the values of any other."""
    estimates = result.parameters.estimate.to_dict()
    return {name.partition("[")[0]: value for name, value in estimates.items()} | estimates
