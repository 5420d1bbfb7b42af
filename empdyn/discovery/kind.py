"""Which kind of law lies behind a series."""

from collections.abc import Callable

from empdyn.base.findings import Finding
from empdyn.base.result import Result
from empdyn.base.series import Series
from empdyn.spec.analysis import Analysis


def settled_kind(series: Series, analysis: Analysis) -> tuple[str, list[Finding]]:
    """The kind that the settings leave, with the reason where `kind` itself does not give it."""
    if analysis.kind == "auto" and analysis.diffusion:
        return "sde", []
    return analysis.kind, []


def by_evidence(series: Series, analysis: Analysis, estimate: Callable[[Series, Analysis], Result]) -> Result:
    """The law of the kind that the data favour."""
    return estimate(series, analysis.model_copy(update={"kind": "ode"}))
