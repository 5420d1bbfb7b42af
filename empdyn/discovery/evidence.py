"""Evidence that is added to every result, whatever its kind."""

from collections.abc import Callable
from dataclasses import replace

from empdyn.base.result import Result
from empdyn.base.series import Series
from empdyn.discovery.constants import recognised
from empdyn.discovery.hypotheses import compare
from empdyn.spec.analysis import Analysis


def completed(result: Result, estimate: Callable[[Series, Analysis], Result]) -> Result:
    """The result with its constants recognised, and its hypotheses fitted by `estimate` and compared."""
    findings, tables = [*result.findings, *recognised(result.parameters)], dict(result.tables)
    if result.analysis.hypotheses:
        tables["hypotheses"], verdict = compare(result, estimate)
        findings.append(verdict)
    return replace(result, findings=tuple(findings), tables=tables)
