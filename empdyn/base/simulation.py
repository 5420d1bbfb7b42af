"""Simulation of any model, from arguments in the forms that people write them to a table."""

import warnings
from typing import Any

import numpy as np
import pandas as pd

from empdyn.base import arguments
from empdyn.base.checks import check_count, check_seeding, check_share
from empdyn.base.ensemble import check_size, follow
from empdyn.base.model import Model
from empdyn.base.signals import values_at


def simulate(
    model: Model,
    initial: Any,
    times: Any,
    *,
    inputs: Any = None,
    history: Any = None,
    group: object = None,
    paths: int | None = None,
    seed: int | None = None,
    noise: bool | None = None,
    method: str = "heun",
    substeps: int | None = None,
    tolerance: float = 1e-8,
    max_steps: int | None = None,
    threads: int | None = None,
) -> pd.DataFrame:
    """Follow a model from `initial` at `times[0]`, and give a row for each of `times`.

    The columns are time, the variables and the inputs, after `path` if `paths` is given. Where a path fails, its
    later rows are NaN and a warning is raised; `attrs` holds the `status`, the time `reached` and a `message`.

    initial: the variables by name (a mapping, or a row of the data) or in order. Arrays give each path its own.
    inputs: a table with the time column, or for each input a number, a function of time or a value for each time.
    history: for a law with lags, the states before the start, in the same forms; for a map also the earlier rows,
        oldest first. By default the states stood still.
    group: the run whose constants to use, where some vary by run.
    seed: makes the noise repeatable, at any number of `threads`.
    noise: whether to add the process noise. By default an SDE has it, and a map has it if `paths` or `seed` is given.
    method: for an SDE, `euler` (Euler–Maruyama), `milstein`, or `heun`: Milstein's with a second-order drift.
    substeps: for an SDE, a fixed number of steps a row. By default they follow the law's own time scales.
    tolerance: for an ODE, the relative error of a step.
    max_steps: the steps after which a path has stalled. By default, a few seconds' worth.
    """
    for name, value in {"paths": paths, "substeps": substeps, "max_steps": max_steps}.items():
        if value is not None:
            check_count(name, value, 1)
    check_seeding(seed or 0, threads)
    check_share("tolerance", tolerance)
    grid = arguments.increasing_times(times)
    check_size(paths or 1, len(grid), model)
    starts = arguments.starting_states(model, initial, paths)
    signals = arguments.input_signals(model, inputs, grid)
    constants = model.values(group)
    found = follow(
        model, starts, grid, constants=constants, inputs=signals,
        past=arguments.past_signals(model, history, grid[0], starts[0], constants),
        noise=(model.kind == "sde" or paths is not None or seed is not None) if noise is None else noise,
        seed=int(np.random.default_rng().integers(2**63)) if seed is None else seed,
        method=method, substeps=substeps, tolerance=tolerance, max_steps=max_steps, threads=threads,
    )  # fmt: skip
    count = len(starts)
    driven = np.tile(values_at(signals, grid), (count, 1))
    numbers = np.column_stack([np.tile(grid, count), found.values.reshape(len(driven), -1), driven])
    table = pd.DataFrame(numbers, columns=[model.time, *model.variables, *model.inputs])
    if paths is not None or count > 1:
        table.insert(0, "path" if "path" not in table else "path number", np.repeat(np.arange(count), len(grid)))
    status, reached, message = found.outcome(model.time, grid)
    table.attrs.update(status=status, reached=reached, message=message)
    if status != "ok":
        advice = " If the span is merely long, raise `max_steps`." if status == "stalled" else ""
        warnings.warn(f"The simulation ended early. {message}{advice}", RuntimeWarning, stacklevel=3)
    return table
