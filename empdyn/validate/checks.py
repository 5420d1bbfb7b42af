"""Checks of the behaviour that a user expects of a law."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import pandas as pd

from empdyn.base.ensemble import Paths
from empdyn.errors import SettingError, suggest
from empdyn.spec.analysis import analysis_from
from empdyn.spec.validation import ExpectedBehaviour
from empdyn.validate.behaviour import Behaviour, behaviour_of
from empdyn.validate.stability import CONTINUUM
from empdyn.validate.system import Bounds, Law, System, system_of

_Row = tuple[str, str, str, bool]
_STATES = 500
_PATHS = 24


def check_behaviour(
    law: Law, *, within: Bounds | None = None, inputs: Mapping[str, float] | None = None, group: object = None,
    **expected: Any,
) -> pd.DataFrame:  # fmt: skip
    """Check expectations, given as the keys of `validation.expect`, such as `fixed_points=2, bounded=True`.

    Monotonicity and boundedness are tried at many states in the data's range, which is evidence and not proof.
    """
    expect = analysis_from({"validation": {"expect": expected}}).validation.expect
    system = system_of(law, within, inputs, group)
    return checked(system, behaviour_of(system, group, 0), expect)


def checked(system: System, found: Behaviour, expect: ExpectedBehaviour) -> pd.DataFrame:
    """A row for each expectation: what was expected, what was found, and whether it passed."""
    points, endless = found.fixed_points, any(each.kind == CONTINUUM for each in found.fixed_points)
    facts = (
        ("number of fixed points", expect.fixed_points, "a continuum" if endless else len(points)),
        ("number of stable fixed points", expect.stable, sum(each.stability == "stable" for each in points)),
        ("stability of the fixed points", expect.stability, [each.stability for each in points]),
        ("has a cycle", expect.cycle, bool(found.cycles)),
        ("is chaotic", expect.chaos, found.lyapunov is not None and found.lyapunov.chaotic),
    )
    rows = [(name, _text(wanted), _text(fact), wanted == fact) for name, wanted, fact in facts if wanted is not None]
    rows += _monotonic(system, expect)
    if expect.bounded is not None:
        rows += _bounded(system, expect)
    return pd.DataFrame(rows, columns=["check", "expected", "found", "passed"])


def _text(value: object) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    return ", ".join(value) or "none" if isinstance(value, list) else str(value)


def _position(name: str, known: tuple[str, ...], key: str) -> int:
    if name not in known:
        raise SettingError(f'`{key}` names "{name}", which the law does not have.{suggest(name, known)}')
    return known.index(name)


def _monotonic(system: System, expect: ExpectedBehaviour) -> Iterator[_Row]:
    model, states = system.model, system.sample(_STATES, observed=True)
    settings, rng = np.tile(system.settings, (_STATES, 1)), np.random.default_rng(0)
    for column, name in enumerate(model.inputs, 1):
        if name in model.ranges:
            settings[:, column] = rng.uniform(*model.ranges[name], _STATES)
    rates, slopes = system.at_rest(states, settings)
    if model.kind == "map":
        slopes[:, :, : states.shape[1]] += np.eye(states.shape[1])
    for state, wanted in expect.monotonic.items():
        row = _position(state, model.states, "monotonic")
        if isinstance(wanted, str):
            yield _direction(f"{state} over time", wanted, rates[:, row])
            continue
        for name, direction in wanted.items():
            column = _position(name, (*model.variables, *system.names), "monotonic")
            yield _direction(f"the law of {state} in {name}", direction, slopes[:, row - len(model.states), column])


def _direction(what: str, wanted: str, slopes: np.ndarray) -> _Row:
    slopes = slopes[np.isfinite(slopes)]
    rising, falling = (np.sum(sign * slopes > 1e-12 * np.abs(slopes).max(initial=0.0)) for sign in (1, -1))
    if rising and falling:
        found = f"increasing over {rising / len(slopes):.0%} of the range"
    else:
        found = "increasing" if rising else "decreasing" if falling else "constant"
    return f"direction of {what}", wanted, found, found == wanted


def _bounded(system: System, expect: ExpectedBehaviour) -> Iterator[_Row]:
    model = system.model
    duration = max(10 * system.span, 500 / system.pace)
    times = (model.step or 1.0) * np.arange(2_000) if model.kind == "map" else np.linspace(0, duration, 2_000)
    paths = system.follow(system.sample(_PATHS, observed=True), system.settings[0] + times, tolerance=1e-6)
    if isinstance(expect.bounded, bool):
        escaped = int(_escaping(system, paths).sum())
        found = f"no: {escaped} of {_PATHS} paths run away or fail" if escaped else "yes"
        yield "is bounded", _text(expect.bounded), found, expect.bounded == (not escaped)
        return
    for name, (low, high) in (expect.bounded or {}).items():
        column = _position(name, model.variables, "bounded")
        low, high = -np.inf if low is None else low, np.inf if high is None else high
        least, most = np.nanmin(paths.values[:, :, column]), np.nanmax(paths.values[:, :, column])
        slack, failed = 1e-4 * system.scale[column], int(np.count_nonzero(paths.status))
        found = f"{least:.4g} to {most:.4g}" + (f"; {failed} of {_PATHS} paths fail" if failed else "")
        passed = bool(low - slack <= least and most <= high + slack and not failed)
        yield f"range of {name}", f"{low:g} to {high:g}", found, passed


def _escaping(system: System, paths: Paths) -> np.ndarray:
    """The paths that fail, or that are still growing in their second half."""
    sizes = np.abs(paths.values / system.scale)[:, :, ~np.isin(system.model.variables, system.model.angles)]
    early, late = (half.max(axis=(1, 2), initial=0.0) for half in np.array_split(sizes, 2, axis=1))
    return (paths.status != 0) | (late > 1.3 * np.maximum(early, 1.0))
