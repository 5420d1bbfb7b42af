"""The search for one form whose constants may differ between runs."""

import math
from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from empdyn.base.model import Model
from empdyn.base.result import Result
from empdyn.base.series import Series
from empdyn.discovery.front import RIVAL_MARGIN, Entry, choose
from empdyn.discovery.ode.fitting import fit_form
from empdyn.discovery.ode.judge import Candidate, form_of
from empdyn.discovery.ode.rivals import rival_finding, with_experiments
from empdyn.discovery.ode.rounds import Rounds
from empdyn.discovery.ode.selection import model_of
from empdyn.errors import FitError, SettingError
from empdyn.spec.analysis import Analysis

_RUNS_SEARCHED, _FORMS_OF_A_RUN = 4, 4


class _Fitted(NamedTuple):
    score: float
    complexity: int
    result: Result


def varying_by_run(series: Series, analysis: Analysis, search: Callable[[Series], Rounds]) -> Result:
    """Search the longest runs one by one, fit their best forms to all runs, and share each constant that can be."""
    if analysis.by_run is not True:
        raise SettingError(
            "A search has no named constants. Set `by_run: true`, or give the `equations` that name them."
        )
    forms: dict[object, tuple[Model, Candidate]] = {}
    for run in np.argsort(-np.diff(series.edges), kind="stable")[:_RUNS_SEARCHED]:
        judge = search(series.take(series.run_of_row == run)).judge
        for each in judge.ranked()[:_FORMS_OF_A_RUN]:
            forms.setdefault(form_of(each.law), (model_of(judge, each, series), each))
    plain = analysis.model_copy(update={"start": {}, "bounds": {}, "fixed": {}})

    def fitted(model: Model, varying: tuple[str, ...], length: float) -> tuple[float, Result]:
        form = replace(model, by_run=varying, runs=series.runs if varying else ())
        result = fit_form(form, series, plain, model.constants)
        return -2 * result.log_likelihood + length + len(result.parameters) * math.log(result.observations), result

    found = []
    for model, candidate in forms.values():
        try:
            score, result = fitted(model, model.parameters, candidate.length)
            while trials := [
                fitted(model, tuple(name for name in result.model.by_run if name != shared), candidate.length)
                for shared in result.model.by_run
            ]:
                if (better := min(trials, key=lambda trial: trial[0]))[0] > score:
                    break
                score, result = better
        except FitError:
            continue
        found.append(_Fitted(score, sum(equation.complexity for equation in candidate.law), result))
    if not found:
        raise FitError("No form found in one run can be followed over all of them. Analyse the runs apart.")
    found.sort(key=lambda each: each.score)
    entries = [
        Entry("; ".join(result.model.lines()), complexity, len(result.parameters), -2 * result.log_likelihood, score)
        for score, complexity, result in found
    ]
    front, index = choose(entries, found[0].result.observations, analysis.search.select)
    chosen = found.pop(index)
    close = [
        (each.result.model, each.score - chosen.score) for each in found if each.score < chosen.score + RIVAL_MARGIN
    ]
    rivals = with_experiments(chosen.result, close)
    findings = (*chosen.result.findings, *([rival_finding(rivals)] if rivals else ()))
    runner_up = found[0].result.model if found else None
    return replace(chosen.result, analysis=analysis, front=front, rivals=rivals, findings=findings, runner_up=runner_up)
