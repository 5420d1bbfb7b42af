"""How much the fitted law's output depends on each constant."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from empdyn.base.arrays import Floats, Ints
from empdyn.base.checks import check_count, check_share
from empdyn.base.program import Program
from empdyn.base.result import Result
from empdyn.errors import SettingError, suggest
from empdyn.validate.record import Record, record_of

_ROWS = 300


@dataclass(frozen=True, eq=False)
class Sensitivity:
    """A sensitivity is ∂output/∂constant. An elasticity is the same in relative changes, so it has no units."""

    table: pd.DataFrame
    """By parameter and state: root mean squares over the record, the elasticity relative to the output's own."""
    curves: pd.DataFrame
    """The same at each time, with signs. The elasticity is NaN where the output passes through zero."""
    of: str
    """The output: an ODE's `trajectory`, an SDE's `drift` or a map's `one-step prediction`."""
    step: float
    """The relative change behind a trajectory's central differences. 0 where the derivatives are exact."""


def sensitivities(result: Result, *, step: float = 1e-4, group: object = None, max_rows: int = 10_000) -> Sensitivity:
    """Sensitivities and elasticities over one run. A constant of the noise is listed with the noise amplitude's."""
    check_share("step", step)
    check_count("max_rows", max_rows, 2)
    record, model, runs = record_of(result), result.model, result.series.runs
    if group is not None and str(group) not in runs:
        raise SettingError(f'No run "{group}".{suggest(str(group), runs)}')
    run = 0 if group is None else runs.index(str(group))
    rows = np.arange(record.first_row(run), record.series.rows(run).stop)[:max_rows]
    rows, constants, count = rows[:: -(-len(rows) // _ROWS)], record.constants(run), len(model.states)
    times, labels = result.series.times[rows], list(model.states)
    if model.kind == "ode":
        changes = step * np.where(constants == 0, 1.0, np.abs(constants))
        sets = constants + np.vstack([np.zeros(len(constants)), np.diag(changes), -np.diag(changes)])
        paths = record.follow(run, rows[0], times, constants=sets, tolerance=1e-10).values[:, :, :count]
        outputs, (above, below) = paths[0], np.split(paths[1:], 2)
        slopes = (above - below) / (2 * changes[:, None, None])
    else:
        parts = [_at_rows(record, run, rows, program) for program in (model.program, model.noise_program)]
        outputs, slopes = (np.concatenate([part[n][..., -count:] for part in parts], axis=-1) for n in (0, 1))
        labels += [f"noise of {state}" for state in model.states]
    table, curves = [], []
    for name, value, by_output in zip(model.parameters, constants, slopes, strict=True):
        for column, (label, output, slope) in enumerate(zip(labels, outputs.T, by_output.T, strict=True)):
            if not _size(slope) > 0:
                continue
            table.append((name, label, _size(slope), abs(value) * _size(slope) / (_size(output) or np.nan)))
            elasticity = value * slope / np.where(np.abs(output) > 0.02 * _size(output), output, np.nan)
            if column < count:
                curves += [(name, label, *each) for each in zip(times, slope, elasticity, strict=True)]
    return Sensitivity(
        pd.DataFrame(table, columns=["parameter", "state", "sensitivity", "elasticity"]),
        pd.DataFrame(curves, columns=["parameter", "state", "time", "sensitivity", "elasticity"]),
        {"ode": "trajectory", "sde": "drift", "map": "one-step prediction"}[model.kind],
        step if model.kind == "ode" else 0.0,
    )


def _size(values: Floats) -> float:
    finite = values[np.isfinite(values)]
    return float(np.sqrt(np.mean(finite**2))) if finite.size else 0.0


def _at_rows(record: Record, run: int, rows: Ints, program: Program) -> tuple[Floats, Floats]:
    """A program at the data's states, and its derivatives as [constant, row, variable]."""
    values, slopes = program.linearize(record.arguments(run, rows, program), record.constants(run))
    return values, np.moveaxis(slopes[:, :, program.width :], 2, 0)
