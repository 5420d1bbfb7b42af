"""The laws from which the recovery test simulates to see how often the selected one appears when it is false."""

from dataclasses import replace

import numpy as np
import pandas as pd

from empdyn.base.expression import ZERO, Node, number, size, variable, with_numbers
from empdyn.base.measurement import Measurement
from empdyn.base.model import Model
from empdyn.base.program import assemble
from empdyn.base.result import Result
from empdyn.discovery.terms import Equation, named
from empdyn.validate.record import Record
from empdyn.validate.refitting import equation_of, form_of
from empdyn.validate.replicates import Source, autoregressions, correlated_noise, white_noise


def best_rival(result: Result, record: Record) -> Model | None:
    """A law that the data cannot tell from this one, else the runner-up, else this one without its weakest term.

    A longer runner-up is passed over. It lost for its length, and some longer law mimics any law as closely as one
    likes, so no data would ever pass a test against it. So is one that lacks several terms, and is no near miss.
    """
    model, others = result.model, [rival.model for rival in result.rivals]
    second = result.runner_up
    if second and _length(second) <= _length(model) and len(model.constants) - len(second.constants) in (0, 1):
        others.append(second)
    for other in others:
        if other.variables == model.variables and form_of(other) != form_of(model):
            return other
    return _without_weakest_term(result, record)


def _length(model: Model) -> int:
    return sum(map(size, model.laws.values()))


def _without_weakest_term(result: Result, record: Record) -> Model | None:
    """The other terms make up for it by least squares on the rates. A refit of so wrong a law would often go wild."""
    model, rows = result.model, np.arange(record.first_row(0), record.series.rows(0).stop)
    equations, options = [equation_of(model, law) for law in model.laws.values()], []
    # A term that does not move with the fitted constants is known, and not in doubt.
    free = [name for name in model.constants if name not in result.analysis.fixed]
    moved = model.with_constants({name: model.constants[name] * (1 + 1e-6 * n**2) for n, name in enumerate(free, 1)})
    for index, equation in enumerate(equations):
        other = equation_of(moved, model.laws[model.states[index]])
        if len(equation.terms) < 2:
            continue
        program = assemble([term.node for term in equation.terms], model.program.variables)
        columns = np.nan_to_num(program.evaluate(record.arguments(0, rows, program)), posinf=0.0, neginf=0.0)
        sizes, target = np.maximum(np.abs(columns).max(axis=0), 1e-300), columns @ equation.coefficients
        for term in [n for n, pair in enumerate(equation.pairs()) if pair not in other.pairs()]:
            design, kept = np.delete(columns / sizes, term, axis=1), equation.without(term).terms
            weights = np.linalg.lstsq(design, target, rcond=None)[0]
            loss = np.linalg.norm(target - design @ weights) / (np.linalg.norm(target) or 1.0)
            options.append((loss, index, Equation(kept, tuple(weights / np.delete(sizes, term)))))
    if not options:
        return None
    _, index, equations[index] = min(options, key=lambda option: option[0])
    naming = named(equations, taken=[*model.program.variables, *model.parameters])
    laws = dict(zip(model.states, naming.laws, strict=True))
    known = dict(zip(model.parameters, record.constants(0), strict=True))
    noise_laws = {state: with_numbers(law, known) for state, law in model.noise_laws.items()}
    return replace(model, laws=laws, noise_laws=noise_laws, constants=naming.values, by_run=())


def null_source(record: Record) -> tuple[Source, str]:
    """Data with the same spread and no law behind them, and their description.

    For an ODE that is red noise about the mean, and for an SDE a random walk. A map gets whichever of white noise
    and a random walk is nearer to each state.
    """
    model, series = record.model, record.series
    table, runs = pd.DataFrame(series.values, columns=model.states), series.run_of_row
    means = table.groupby(runs).transform("mean").fillna(0.0)
    spread, changes = (table - means).std().fillna(0.0), table.groupby(runs).diff()
    blank = replace(
        model, constants={}, by_run=(), order=1, noise_laws={}, measurements={}, scatter={}, correlation=None
    )
    still: dict[str, Node] = dict.fromkeys(model.states, ZERO)
    if model.kind == "ode":
        errors = {state: _scatter(model, state, table[state], spread[state]) for state in model.states}
        noise = correlated_noise(series, autoregressions((table - means).to_numpy(), series, 2.0, most=1))
        null = Record(replace(blank, laws=still, measurements=errors), series, means.to_numpy())
        return Source(null, noise), "no dynamics: red noise about the mean"
    if model.kind == "sde":
        rates = changes.div(np.sqrt(pd.Series(series.times).groupby(runs).diff()), axis=0).pow(2).mean() ** 0.5
        blank = replace(blank, laws=still, noise_laws={state: number(sd) for state, sd in rates.fillna(0.0).items()})
        description = "no drift: a random walk"
    else:
        steps = (changes.pow(2).mean() ** 0.5).fillna(np.inf)
        laws = {
            state: variable(state) if steps[state] < spread[state] else number(means[state].mean()) for state in still
        }
        blank = replace(
            blank, laws=laws, noise_laws={state: number(min(steps[state], spread[state])) for state in still}
        )
        description = "no dynamics: " + ("a random walk" if (steps < spread).any() else "white noise")
    return Source(Record(blank, series, record.states[:, : len(still)]), white_noise(series.values.shape)), description


def _scatter(model: Model, state: str, values: pd.Series, spread: float) -> Measurement:
    """All of a column's spread as measurement error, of a family that allows the same values as its own."""
    errors = model.measurements.get(state, Measurement())
    if errors.family == "log":
        return Measurement("log", share=float(np.log(values).std()))
    if errors.family in ("poisson", "negative_binomial"):
        return Measurement("negative_binomial", share=float(spread / max(values.mean(), 1e-9)))
    return errors if errors.family == "binomial" else Measurement(floor=spread)
