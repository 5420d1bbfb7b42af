"""What a reader should know about a fitted SDE."""

from collections.abc import Iterator
from itertools import combinations

import numpy as np

from empdyn.base.expression import is_linear
from empdyn.base.findings import Finding
from empdyn.base.result import Result
from empdyn.discovery.patterns import SLIGHT, memory_of
from empdyn.discovery.reporting import optimum_findings, outlier_finding
from empdyn.discovery.sde.likelihood import correlation_name
from empdyn.discovery.sde.noises import wanted
from empdyn.discovery.sde.optimum import Fit
from empdyn.discovery.sde.working import broad_cells
from empdyn.discovery.starts import limits_of

CLEAR = 3.5
"""Standard errors beyond which a pattern in the residuals is no chance."""
COARSE, _CLOSURE = 0.1, 0.6
_FEW_RELAXATIONS = 10


def lacking(fit: Fit, columns: list[int]) -> list[tuple[str, str]]:
    """The drifts and diffusions whose errors depend on these columns of the model's arguments."""
    working, found = fit.working, []
    cells = broad_cells(working.arguments[:, columns])
    for key in working.scores:
        pooled = working.pooled(key, columns, cells)
        if pooled.lack_of_fit > CLEAR and pooled.unexplained > SLIGHT * pooled.within:
            found.append(key)
    return found


def paces_of(fit: Fit) -> tuple[float, float]:
    """The typical slowest and fastest rates of the drift over the data."""
    model, size = fit.model, len(fit.model.variables)
    rows = next(fit.record.series.slices())
    arguments = fit.record.arguments(fit.trace.filtered)[rows][:: (rows.stop - rows.start) // 500 + 1]
    slopes = np.nan_to_num(model.program.linearize(arguments, model.values(fit.record.series.runs[0]))[1][:, :, :size])
    fastest = np.abs(np.linalg.eigvals(slopes)).max(axis=1).mean()
    return float(np.abs(np.linalg.eigvals(slopes.mean(axis=0))).min()), float(fastest)


def _misfits(fit: Fit) -> Iterator[Finding]:
    record, model = fit.record, fit.model
    width = len(model.variables)
    faults = [f'the {part} of "{state}" departs from the data' for part, state in lacking(fit, record.columns())]
    remembering = [
        state for state, column in zip(model.states, fit.residuals.T, strict=True) if memory_of(column).clear
    ]
    faults += [f'the errors of "{state}" can be predicted from their past' for state in remembering]
    if len(record.series.runs) == 1 and not faults:
        faults += [f'the {part} of "{state}" changes with time' for part, state in lacking(fit, [width])]
    if faults:
        advice = (
            "a missing state or input, `order: 2`, or `kind: map` with lags"
            if remembering
            else "another form, or a missing input"
        )
        yield Finding(
            "misfit", "warning", f"The SDE does not explain all that the data show: {'; '.join(faults)}. Try {advice}."
        )


def _sampling(fit: Fit) -> Iterator[Finding]:
    record, (slowest, fastest) = fit.record, paces_of(fit)
    pace = fastest * record.step
    if pace > COARSE and record.analysis.likelihood == "euler":
        message = (
            f"The step is {pace:.2g} of the drift's time scale, which biases Euler's rates by about {pace / 2:.0%}."
        )
        yield Finding("sampling", "warning", f"{message} `likelihood: corrected` removes the bias.")
    elif pace > 2.5:
        message = f"The step is {pace:.2g} times the drift's time scale, so each row has nearly forgotten the last."
        yield Finding("sampling", "warning", f"{message} The rates are uncertain; sample more often.")
    elif pace > _CLOSURE and not all(map(is_linear, fit.model.laws.values())):
        message = (
            f"The step is {pace:.2g} of the drift's time scale. For a curved drift the correction is then approximate,"
        )
        yield Finding("sampling", "warning", f"{message} and may leave errors of 5% or more. Sample more often.")
    elif pace > COARSE:
        message = (
            f"The step is {pace:.2g} of the drift's time scale. The estimates allow for that; Euler's would be biased."
        )
        yield Finding("sampling", "info", message)
    spans = sum(float(np.ptp(record.series.times[rows])) for rows in record.series.slices()) * slowest
    if 0 < spans < _FEW_RELAXATIONS and len(fit.model.variables) == 1 and not fit.model.inputs and fit.model.noise_laws:
        message = f"The record covers only {spans:.2g} of the drift's time scale. So short a record tends to overstate"
        yield Finding("short_record", "info", f"{message} how fast a state returns, by more than its interval shows.")


def findings_of(fit: Fit, result: Result, undetermined: list[str]) -> Iterator[Finding]:
    model, record = result.model, fit.record
    yield from _misfits(fit)
    given = zip(model.parameters, *limits_of(model.parameters, record.analysis), strict=True)
    pressed = [name for name, low, high in given if low < high and model.constants.get(name) in (low, high)]
    yield from optimum_findings(undetermined, pressed, fit.converged)
    if record.outliers.any():
        yield outlier_finding(record.outliers, "far from the rows on both sides")
    if model.noise_laws:
        constant = all(law.op == "par" for law in model.noise_laws.values())
        rest = (
            "The noise is constant, so Stratonovich's gives the same law."
            if constant
            else "Stratonovich's drift is less by ½·g·∂g/∂x."
        )
        yield Finding("ito", "info", f"The SDE is in Itô's convention. {rest}")
        if sizes := ", ".join(f'{size:.3g} for "{state}"' for state, size in model.observation_noise.items()):
            message = (
                f"Apart from the process noise, the measurements have errors with a standard deviation of {sizes}."
            )
            yield Finding("measurement_noise", "info", message)
        elif wanted(record):
            yield Finding("measurement_noise", "info", "The data show no measurement error, so the model has none.")
    pairs = [
        (first, second)
        for first, second in combinations(model.states, 2)
        if correlation_name(first, second) in fit.names
    ]
    if listed := ", ".join(f'{model.noise_correlation.loc[a, b]:.2f} between "{a}" and "{b}"' for a, b in pairs):
        yield Finding("correlation", "info", f"The process noise is correlated: {listed}.")
    yield from _sampling(fit)
