"""A model with its inputs held still, in coordinates free of units and of conserved totals."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from empdyn.base.arrays import Bools, Floats
from empdyn.base.checks import numbers
from empdyn.base.ensemble import Paths, follow
from empdyn.base.expression import names
from empdyn.base.model import Model
from empdyn.base.result import Result
from empdyn.base.signals import NO_SIGNALS, switched
from empdyn.errors import SettingError, suggest

Bounds = Mapping[str, tuple[float, float]]
Law = Model | Result
_SAMPLES = 64
_MOST_STEPS = 100_000
_MOST_CROSSINGS = 40


@dataclass(frozen=True, eq=False)
class System:
    """A law at rest: every lag equals its source, and a map's rate is its change in one step.

    A point y stands for the state `origin + scale * (basis @ y)`. Settings are time, the inputs and the constants.
    """

    model: Model
    settings: Floats
    low: Floats
    high: Floats
    scale: Floats
    origin: Floats
    basis: Floats
    """[variable, coordinate]: the directions in which the law can move."""
    start: Floats
    """A state that the data visit: the last of a run. Without data, a point near the middle of the range."""
    span: float
    """A time in which the law is known to do something, which a stiff law's pace would not tell. 0 without data."""

    @property
    def names(self) -> tuple[str, ...]:
        """The name of each setting."""
        return (self.model.time, *self.model.inputs, *self.model.parameters)

    @property
    def constants(self) -> Floats:
        return self.settings[1 + len(self.model.inputs) :]

    @cached_property
    def held(self) -> dict[str, float]:
        """The inputs, and time, that the law reads."""
        used = names(self.model.laws.values(), "var")
        return {name: float(value) for name, value in zip(self.names, self.settings, strict=True) if name in used}

    def follow(self, starts: Floats, times: Floats, **options: Any) -> Paths:
        """Simulate with the inputs held, and give up early on a path that stalls."""
        count = len(self.model.inputs)
        inputs = switched(np.zeros(1), self.settings[None, 1 : 1 + count]) if count else NO_SIGNALS
        options = {"max_steps": _MOST_STEPS, "threads": 1, **options}
        return follow(self.model, starts, times, constants=self.constants, inputs=inputs, **options)

    @cached_property
    def lag_sources(self) -> list[int]:
        """For each lag, the position among the program's variables of what it delays."""
        return [self.model.program.variables.index(lag.args[0].name) for lag in self.model.program.lags]

    def states(self, points: Floats) -> Floats:
        return self.origin + self.scale * (points @ self.basis.T)

    def points(self, states: Floats) -> Floats:
        return ((states - self.origin) / self.scale) @ self.basis

    def inside(self, points: Floats, margin: float = 1e-9) -> Bools:
        states, slack = self.states(points), margin * self.scale
        return np.asarray(((states >= self.low - slack) & (states <= self.high + slack)).all(axis=-1))

    def sample(self, count: int, observed: bool = False) -> Floats:
        """States spread over the box, or over the part of it that was observed."""
        low, high = self.low, self.high
        if observed:
            bounds = zip(self.model.variables, low, high, strict=True)
            low, high = np.array([self.model.ranges.get(name, box) for name, *box in bounds]).T
        # Roberts' additive sequence is even in any dimension, needs no seed, and spares the import of scipy.stats.
        root = 2.0
        for _ in range(30):
            root = (1 + root) ** (1 / (len(low) + 1))
        shares = (0.5 + np.arange(1, count + 1)[:, None] / root ** np.arange(1, len(low) + 1)) % 1
        return low + (high - low) * shares

    def slopes(self, states: Floats, settings: Floats | None = None) -> tuple[Floats, Floats]:
        """The law at each state, and its derivatives by the program's variables, lags and constants."""
        settings = np.broadcast_to(self.settings if settings is None else settings, (len(states), len(self.settings)))
        now = np.hstack([states, settings[:, : 1 + len(self.model.inputs)]])
        rows = np.hstack([now, now[:, self.lag_sources]])
        return self.model.program.linearize_each(rows, settings[:, 1 + len(self.model.inputs) :])

    def at_rest(self, states: Floats, settings: Floats | None = None) -> tuple[Floats, Floats]:
        """The rates in the user's units, and their derivatives by the variables and then by the settings."""
        values, slopes = self.slopes(states, settings)
        first, count = len(self.model.program.variables), states.shape[1]
        if self.lag_sources:
            for slot, source in enumerate(self.lag_sources, first):
                slopes[:, :, source] += slopes[:, :, slot]
            slopes = np.delete(slopes, np.s_[first : self.model.program.width], axis=2)
        if self.model.kind == "map":
            values = values - states
            slopes[:, :, :count] -= np.eye(count)
        return values, slopes

    def linearized(self, points: Floats, settings: Floats | None = None) -> tuple[Floats, Floats, Floats]:
        """In these coordinates: the rates, their Jacobian, and their derivatives by the settings."""
        values, slopes = self.at_rest(self.states(points), settings)
        count, project = len(self.scale), self.basis.T / self.scale
        return values @ project.T, self.reduced(slopes[:, :, :count]), project @ slopes[:, :, count:]

    def reduced(self, matrices: Floats) -> Floats:
        """Jacobians by the variables, in these coordinates."""
        scaled = matrices * (self.scale / self.scale[:, None])
        return scaled if self.basis.shape[0] == self.basis.shape[1] else self.basis.T @ scaled @ self.basis

    @cached_property
    def typical_rates(self) -> Floats:
        """The usual size of each coordinate's rate."""
        sizes = np.abs(self.linearized(self.points(self.sample(_SAMPLES, observed=True)))[0])
        return np.array(
            [np.median(each[good]) if (good := (each > 0) & (each < np.inf)).any() else 1.0 for each in sizes.T]
        )

    @cached_property
    def pace(self) -> float:
        """The inverse of the time in which the state usually changes course."""
        jacobians = self.linearized(self.points(self.sample(_SAMPLES, observed=True)))[1]
        finite = jacobians[np.isfinite(jacobians).all(axis=(1, 2))]
        radius = float(np.median(np.abs(np.linalg.eigvals(finite)).max(axis=1))) if finite.size else 0.0
        return radius or float(self.typical_rates.max(initial=0.0)) or 1.0


def model_of(law: Law) -> Model:
    """The model of a result, or the model itself."""
    if not isinstance(law, Model | Result):
        raise SettingError(f"This needs a model, or the result of `discover` or `fit`, not a {type(law).__name__}.")
    return law.model if isinstance(law, Result) else law


def system_of(
    law: Law,
    within: Bounds | None = None,
    inputs: Mapping[str, float] | None = None,
    group: object = None,
    changing: tuple[str, ...] = (),
    margin: float = 1.0,
) -> System:
    """Hold the inputs and time, and choose the box. A total counts as conserved only if `changing` cannot break it."""
    model = model_of(law)
    within, inputs, drivers = within or {}, inputs or {}, (model.time, *model.inputs)
    for argument, given, known in (("within", within, model.variables), ("The held inputs", inputs, drivers)):
        for name in given:
            if name not in known:
                raise SettingError(
                    f'{argument} names "{name}", which is not among {list(known)}.{suggest(name, known)}'
                )
    ranges = dict(model.ranges)
    if isinstance(law, Result):
        ranges[model.time] = (law.series.times.min(), law.series.times.max())
    held = [inputs.get(name, np.mean(ranges.get(name, 0.0))) for name in drivers]
    low, high = np.array([_box(model, name, within, margin) for name in model.variables]).T
    group = model.runs[0] if group is None and model.by_run else group
    settings = np.concatenate([numbers(held, "The held inputs"), model.values(group)])
    zeros, span = np.zeros(len(low)), _span(law) if isinstance(law, Result) else 0.0
    whole = System(model, settings, low, high, (high - low) / 4, zeros, np.eye(len(low)), zeros, span)
    whole, basis = replace(whole, start=_usual_state(law, whole, group)), _directions(whole, changing)
    return whole if basis.shape[1] == len(low) else replace(whole, basis=basis, origin=whole.start)


def _span(result: Result) -> float:
    """The first run's duration, or the part of it in which a variable crosses its range a few dozen times."""
    rows = result.series.rows(0)
    path = pd.DataFrame(result.fitted[rows])
    crossings = (path.diff().abs().sum() / (path.max() - path.min())).max()
    return float(np.ptp(result.series.times[rows]) / np.fmax(crossings / _MOST_CROSSINGS, 1))


def _usual_state(law: Law, system: System, group: object) -> Floats:
    if isinstance(law, Result) and law.final_state:
        state = law.final_state.get(str(group), next(iter(law.final_state.values())))
        if np.isfinite(state).all():
            return np.asarray(state[: len(system.low)], float)
    return system.sample(8, observed=True).mean(axis=0)


def _box(model: Model, name: str, within: Bounds, margin: float) -> tuple[float, float]:
    if name in within:
        bounds = numbers(within[name], f'`within` for "{name}"')
        if bounds.shape != (2,) or bounds[0] >= bounds[1]:
            raise SettingError(f'`within` for "{name}" is {within[name]}. Give its lowest value and then its highest.')
        return bounds[0], bounds[1]
    if name in model.angles:
        # Half open, so that π and −π are one point.
        return -np.pi + 1e-6, np.pi + 1e-7
    if name not in model.ranges:
        return -10.0, 10.0
    low, high = model.ranges[name]
    width = margin * (high - low or abs(high) or 1.0)
    return min(low - width, -0.05 * width), max(high + width, 0.05 * width)


def _directions(system: System, changing: tuple[str, ...]) -> Floats:
    """An orthonormal basis for every rate that the law can have."""
    states = np.vstack([system.sample(_SAMPLES + len(system.low), observed) for observed in (True, False)])
    settings, rng = np.tile(system.settings, (len(states), 1)), np.random.default_rng(0)
    for j in [system.names.index(name) for name in changing]:
        settings[:, j] += (abs(settings[0, j]) or 1.0) * rng.random(len(states))
    rates = system.at_rest(states, settings)[0] / system.scale
    rates = rates[np.isfinite(rates).all(axis=1)]
    if len(rates) <= len(system.low):
        return system.basis
    rates /= np.maximum(np.abs(rates).max(axis=1, keepdims=True), 1e-300)
    _, sizes, directions = np.linalg.svd(rates, full_matrices=False)
    return directions[sizes > 1e-12 * sizes[0]].T
