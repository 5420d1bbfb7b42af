"""The figure for whatever the library returned."""

from collections.abc import Callable
from typing import Any

from empdyn.base.result import Result
from empdyn.errors import SettingError, suggest
from empdyn.output.notation import Notation
from empdyn.output.plots import data, dynamics, explore, law, prediction, recovery, residuals
from empdyn.output.plots.theme import Plot

_OF_A_RESULT = {"fit": law.fit, "front": law.front, "moments": law.moments, "stationary": law.stationary}
_NEEDS = {"front": "a search", "moments": "an SDE", "stationary": "a one-state SDE that settles"}
# By the name of the class, so that one figure does not load every stage's libraries.
_ALONE: dict[str, Callable[[Any, Notation], Plot | None]] = {
    "Derivative": data.derivative,
    "Exploration": explore.relations,
    "Examination": lambda found, names: residuals.diagnostics(found.panels, names),
    "CrossValidation": prediction.held_out,
    "Comparison": prediction.simulation,
    "Sensitivity": prediction.sensitivity,
    "Sweep": dynamics.sweep,
    "DrawSweep": dynamics.uncertain_sweep,
    "Recovery": recovery.estimates,
}
_WITH_THE_DATA: dict[str, Callable[[Any, Result, Notation], Plot | None]] = {
    "Forecast": prediction.forecast,
    "Behaviour": dynamics.portrait,
}


def _named(name: str, result: Result, names: Notation) -> Plot | None:
    if name == "residuals":
        from empdyn.residuals.stage import examine

        return residuals.diagnostics(examine(result).panels, names)
    if name not in _OF_A_RESULT:
        raise SettingError(f'There is no plot "{name}".{suggest(name, [*_OF_A_RESULT, "residuals"])}')
    if (figure := _OF_A_RESULT[name](result, names)) is None:
        raise SettingError(f'This result has no plot "{name}", which needs {_NEEDS[name]}.')
    return figure


def plot(outcome: Any, result: Result | None = None) -> Plot:
    """A matplotlib figure of a result, a derivative, an exploration, or the outcome of a test, a sweep or a forecast.

    `result` supplies labels, units and dates. A forecast and a law's behaviour need it, to show the data.
    """
    if isinstance(outcome, Result):
        outcome, result = "fit", outcome
    names, kind = (
        Notation(()) if result is None else Notation.of(result.series, result.analysis),
        type(outcome).__name__,
    )
    figure: Plot | None
    if kind == "Comparison" and hasattr(outcome, "recommended"):
        figure = data.methods(outcome, names)
    elif kind in _ALONE:
        figure = _ALONE[kind](outcome, names)
    elif kind != "str" and kind not in _WITH_THE_DATA:
        raise SettingError(f"A {kind} has no plot. Give a Result, or one of {', '.join([*_ALONE, *_WITH_THE_DATA])}.")
    elif result is None:
        raise SettingError("This plot shows the data too, so it needs the result: use `result.plot(…)`.")
    else:
        figure = _named(outcome, result, names) if kind == "str" else _WITH_THE_DATA[kind](outcome, result, names)
    if figure is None:
        raise SettingError(f"This {kind} holds nothing to draw. Its tables and findings say why.")
    return figure
