"""A user's equations, parsed and checked against the data and the settings for their constants."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from empdyn.base.expression import Node, names, velocity
from empdyn.base.parser import parse, parse_operators
from empdyn.base.series import Series
from empdyn.errors import SettingError, suggest
from empdyn.spec.analysis import Analysis


@dataclass(frozen=True)
class Specification:
    laws: Mapping[str, Node]
    noise_laws: Mapping[str, Node]
    parameters: tuple[str, ...]
    by_run: tuple[str, ...]


def specify(series: Series, analysis: Analysis) -> Specification:
    """Parse `equations` and `diffusion`. The laws are in the order in which the user gave them."""
    states = list(analysis.equations)
    integrated = [*states, *(map(velocity, states) if analysis.order == 2 else ())]
    variables = {*integrated, series.time, *series.inputs}
    operators = parse_operators(analysis.search.custom_operators)
    laws = {state: parse(text, variables, operators) for state, text in analysis.equations.items()}
    noise_laws = {state: parse(text, variables, operators) for state, text in analysis.diffusion.items()}
    parameters = names([*laws.values(), *noise_laws.values()], "par")
    by_run = parameters if analysis.by_run is True else tuple(analysis.by_run or ())
    for key, given, known in (
        ("diffusion", noise_laws, states),
        ("initial", analysis.initial, integrated),
        ("start", analysis.start, [*parameters, *integrated]),
        ("bounds", analysis.bounds, parameters),
        ("fixed", analysis.fixed, parameters),
        ("by_run", by_run, parameters),
    ):
        for name in given:
            if name not in known:
                raise SettingError(f'`{key}` names "{name}", which the equations do not have.{suggest(name, known)}')
    for name in parameters:
        low, high = bounds_of(name, analysis)
        if low >= high:
            raise SettingError(f'The bounds of "{name}" are {low:g} to {high:g}. To give it one value, use `fixed`.')
        if not low <= analysis.fixed.get(name, analysis.start.get(name, low)) <= high:
            raise SettingError(f'The value given for "{name}" is outside its bounds, {low:g} to {high:g}.')
        if name in series.states:
            raise SettingError(f'The equations use the state "{name}". Give it an equation, or declare it in `inputs`.')
    return Specification(laws, noise_laws, parameters, tuple(name for name in by_run if name not in analysis.fixed))


def bounds_of(name: str, analysis: Analysis) -> tuple[float, float]:
    low, high = analysis.bounds.get(name, (None, None))
    return -np.inf if low is None else low, np.inf if high is None else high


def with_states(series: Series, states: tuple[str, ...]) -> Series:
    """The series with exactly these states, in this order. One that it lacks is unobserved: every cell is missing."""
    values = np.full((len(series), len(states)), np.nan)
    for column, state in enumerate(states):
        if state in series.states:
            values[:, column] = series.values[:, series.states.index(state)]
    return replace(series, values=values, states=states)
