"""Several specified laws, compared with each other and with the result."""

import math
from collections.abc import Callable
from dataclasses import replace

import numpy as np
import pandas as pd

from empdyn.base.expression import names, velocity
from empdyn.base.findings import Finding
from empdyn.base.formula import to_text
from empdyn.base.parser import parse, parse_operators
from empdyn.base.result import Result
from empdyn.base.series import Series
from empdyn.discovery.front import RIVAL_MARGIN
from empdyn.discovery.specified import with_states
from empdyn.errors import FitError, SettingError
from empdyn.spec.analysis import Analysis
from empdyn.spec.law import SearchSettings


def _settings(result: Result, label: str, equations: dict[str, str]) -> Analysis:
    """The result's analysis with other equations: the same kind and errors, and the settings that still apply."""
    analysis, series, model = result.analysis, result.series, result.model
    observed = [
        state for state, column in zip(series.states, series.values.T, strict=True) if np.isfinite(column).any()
    ]
    if missing := [state for state in observed if state not in equations]:
        raise SettingError(f'The hypothesis "{label}" has no equation for "{missing[0]}", so it cannot be compared.')
    diffusion = {}
    if model.kind == "sde":
        diffusion = {state: to_text(law) for state, law in model.noise_laws.items() if state in equations}
    variables = {*equations, *map(velocity, equations), series.time, *series.inputs}
    operators = parse_operators(analysis.search.custom_operators)
    formulas = [parse(text, variables, operators) for text in (*equations.values(), *diffusion.values())]
    used = {*names(formulas, "par"), *equations, *map(velocity, equations)}
    changes = {
        key: {name: value for name, value in getattr(analysis, key).items() if name in used}
        for key in ("start", "bounds", "fixed", "initial")
    }
    by_run = analysis.by_run if isinstance(analysis.by_run, bool) else [n for n in analysis.by_run if n in used]
    own = {"equations": equations, "diffusion": diffusion, "hypotheses": {}, "kind": model.kind, "by_run": by_run}
    search = SearchSettings.model_validate({"custom_operators": analysis.search.custom_operators})
    return analysis.model_copy(update=changes | own | {"search": search})


def _row(label: str, result: Result) -> dict[str, object]:
    deviance, count, cells = -2 * result.log_likelihood, result.estimated, result.observations
    return {
        "hypothesis": label,
        "equations": "; ".join(result.model.lines()),
        "estimated": count,
        "log_likelihood": result.log_likelihood,
        "aicc": deviance + 2 * count * cells / max(cells - count - 1, 1),
        "bic": deviance + count * math.log(cells),
        "status": "misfit" if any(finding.code == "misfit" for finding in result.findings) else "ok",
    }


def compare(result: Result, estimate: Callable[[Series, Analysis], Result]) -> tuple[pd.DataFrame, Finding]:
    """Fit each hypothesis to the same cells, and rank all by BIC. One that cannot be fitted keeps its row."""
    series, values = result.series, result.series.values.copy()
    if "outliers" in result.tables:
        values[np.isnan(result.residuals)] = np.nan
    series = replace(series, values=values, findings=())
    rows = [_row("specified law" if result.analysis.equations else "discovered law", result)]
    for label, equations in result.analysis.hypotheses.items():
        analysis = _settings(result, label, equations).model_copy(update={"outliers": "keep"})
        observed = tuple(state for state in equations if state in series.states)
        try:
            rows.append(_row(label, estimate(with_states(series, observed), analysis)))
        except FitError:
            rows.append({"hypothesis": label, "equations": "; ".join(equations.values()), "status": "failed"})
    table = pd.DataFrame(rows).sort_values("bic", kind="stable").reset_index(drop=True)
    table["excess"] = table.bic - table.bic.min()
    table["weight"] = np.exp(-table.excess / 2) / np.exp(-table.excess / 2).sum()
    best, *close = table.hypothesis[table.excess < RIVAL_MARGIN]
    message = f'Of the laws compared, "{best}" has the lowest BIC'
    message += f", but the data cannot tell it from {', '.join(map(repr, close))}." if close else ", by a clear margin."
    return table, Finding("hypotheses", "info", message)
