"""A law and its rivals, run from the start that separates them best."""

import numpy as np
import pandas as pd

from empdyn.base.ensemble import follow
from empdyn.base.result import Result
from empdyn.base.signals import NO_SIGNALS, interpolate

MOST_RIVALS = 3
_LONGEST_RUN, _POINTS = 300, 200


def contest(result: Result) -> pd.DataFrame | None:
    """time, `law` (0 for the selected one, then the rivals), state and value, over a run like the record's first."""
    if not (result.rivals and result.rivals[0].experiment and result.model.kind == "ode"):
        return None
    series, start = result.series, result.rivals[0].experiment
    rows = slice(0, min(int(series.edges[1]), _LONGEST_RUN))
    times = np.linspace(series.times[0], series.times[rows][-1], _POINTS)
    inputs = interpolate(series.times[rows], series.input_values[rows]) if series.inputs else NO_SIGNALS
    courses = []
    for index, model in enumerate([result.model, *(rival.model for rival in result.rivals[:MOST_RIVALS])]):
        initial = [start[name] for name in model.variables]
        values = follow(model, initial, times, constants=model.values(series.runs[0]), inputs=inputs).values[0]
        courses += [
            pd.DataFrame({"time": times, "law": index, "state": state, "value": column})
            for state, column in zip(model.states, values.T, strict=False)
        ]
    return pd.concat(courses, ignore_index=True)
