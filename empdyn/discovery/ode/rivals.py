"""Laws that fit as well as the chosen one, and the experiment that would tell them apart."""

from collections.abc import Sequence

import numpy as np

from empdyn.base.arrays import Floats
from empdyn.base.ensemble import follow
from empdyn.base.findings import Finding
from empdyn.base.model import Model
from empdyn.base.result import Result, Rival
from empdyn.base.signals import NO_SIGNALS, interpolate
from empdyn.discovery.ode.conduct import hypercube

_STARTS, _ROWS = 24, 25
_REACH = 0.5


def _starts(model: Model) -> Floats:
    """Starts that reach half the observed range beyond it. An amount stays positive."""
    low, high = np.array([model.ranges[name] for name in model.variables]).T
    wider = np.where(low >= 0, np.maximum(low - _REACH * (high - low), low / 2), low - _REACH * (high - low))
    return hypercube(wider, high + _REACH * (high - low), _STARTS)


def with_experiments(result: Result, others: Sequence[tuple[Model, float]]) -> tuple[Rival, ...]:
    """Each model and its excess as a rival, with the start from which a run like the first would part them most."""
    if not others:
        return ()
    model, series = result.model, result.series
    rows = slice(0, min(int(series.edges[1]), 300))
    times, starts = np.linspace(series.times[0], series.times[rows][-1], _ROWS), _starts(model)
    inputs = interpolate(series.times[rows], series.input_values[rows]) if series.inputs else NO_SIGNALS

    def paths(each: Model) -> Floats:
        constants = each.values(series.runs[0])
        found = follow(
            each, starts, times, constants=constants, inputs=inputs, tolerance=1e-5, max_steps=2000, threads=1
        )
        return found.values[:, :, : len(model.states)]

    chosen, noise = paths(model), np.array([model.observation_noise[state] for state in model.states])
    # A path that leaves far behind what was seen is no experiment; a gap counts only up to that distance.
    span = 3 * np.array([np.ptp(model.ranges[state]) for state in model.states])
    feasible = (np.abs(chosen - starts[:, None, : len(span)]) < span).all(axis=(1, 2))
    rivals = []
    for other, excess in others:
        gaps = np.fmin(np.abs(paths(other) - chosen), span) / noise
        separations = np.sqrt(np.mean(gaps**2, axis=(1, 2))) * (feasible if feasible.any() else 1)
        best = int(np.argmax(separations))
        rivals.append(
            Rival(
                other, excess, dict(zip(model.variables, starts[best].tolist(), strict=True)), float(separations[best])
            )
        )
    return tuple(rivals)


def rival_finding(rivals: Sequence[Rival]) -> Finding:
    first = rivals[0]
    count = "Another law fits" if len(rivals) == 1 else f"{len(rivals)} other laws fit"
    start = ", ".join(f"{name} = {value:.3g}" for name, value in first.experiment.items())
    advice = (
        f"A new run from {start} would part the two by about {first.separation:.2g} times the noise."
        if first.separation > 1
        else "They also agree from other starts nearby, so only more precise data would part them."
    )
    return Finding("rivals", "warning", f"{count} about as well, such as {'; '.join(first.model.lines(3))}. {advice}")
