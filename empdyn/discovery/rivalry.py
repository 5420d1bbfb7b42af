"""The other laws that a search has judged, as evidence on the chosen one."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from typing import TypeVar

from empdyn.base.findings import Finding
from empdyn.base.model import Model
from empdyn.base.result import Result, Rival
from empdyn.discovery.front import RIVAL_MARGIN
from empdyn.discovery.terms import Equation

_Candidate = TypeVar("_Candidate")
_MOST_RIVALS = 3


def terms_of(equations: Iterable[Equation]) -> set[tuple[int, str]]:
    """Each term's shape, with the number of its equation."""
    return {(index, shape) for index, equation in enumerate(equations) for shape in equation.shape}


def with_rivals(
    result: Result,
    others: Sequence[tuple[_Candidate, float]],
    is_unlike: Callable[[_Candidate], bool],
    model_of: Callable[[_Candidate], Model],
) -> Result:
    """The result with its rivals and its runner-up. `others` are the laws not chosen, best first, with their excess.

    The chosen law with a further term that the data do not need is no other explanation: it fails `is_unlike`.
    """
    if not others:
        return result
    unlike = [(each, excess) for each, excess in others if is_unlike(each)]
    close = [(each, excess) for each, excess in unlike if abs(excess) < RIVAL_MARGIN]
    rivals = tuple(Rival(model_of(each), excess) for each, excess in close[:_MOST_RIVALS])
    findings = (_finding(rivals), *result.findings) if rivals else result.findings
    return replace(result, findings=findings, rivals=rivals, runner_up=model_of((unlike or others)[0][0]))


def _finding(rivals: Sequence[Rival]) -> Finding:
    more = f", nor from {len(rivals) - 1} more" if len(rivals) > 1 else ""
    message = (
        f"The data cannot tell this law from {'; '.join(rivals[0].model.lines())}{more}. "
        "A longer record, above all over a wider range of the states, would separate them."
    )
    return Finding("rivals", "warning", message)
