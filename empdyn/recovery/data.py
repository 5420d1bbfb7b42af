"""Records of a known law: the one simulator behind every benchmark."""

import warnings
import zlib
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
import pandas as pd
from pydantic import Field, NonNegativeFloat, PositiveFloat

from empdyn.base import limits
from empdyn.base.arrays import Floats
from empdyn.base.expression import Node, variable
from empdyn.base.formula import to_text
from empdyn.base.model import Model
from empdyn.base.program import assemble
from empdyn.errors import DataError
from empdyn.recovery.catalogue import TIME, Drawn, System
from empdyn.spec.section import Section

_SPARE_STEPS = 100_000


class Observation(Section, extra="ignore"):
    """The conditions of a suite that say how a system is observed."""

    noise: NonNegativeFloat = 0.0
    noise_model: Literal["proportional", "additive", "pooled", "absolute", "log"] = "proportional"
    rows: int | None = Field(None, ge=2, le=limits.MAX_ROWS)
    step: PositiveFloat | None = None
    drop: float = Field(0.0, ge=0, lt=1)


@dataclass(frozen=True, eq=False)
class Dataset:
    """One record. A method sees `frame` alone; the rest is for scoring."""

    frame: pd.DataFrame
    clean: pd.DataFrame
    """The rows of `frame` without measurement noise."""
    truth: Model
    complete: pd.DataFrame
    """The clean record before any row was dropped."""
    second_start: Floats
    stepping: Mapping[str, Any]
    """The options of the simulation, its seed among them."""

    @property
    def states(self) -> list[str]:
        return list(self.truth.states)

    @property
    def inputs(self) -> list[str]:
        return list(self.truth.inputs)

    @property
    def rates(self) -> Floats:
        """The true derivative, drift or next value, as [row, state]."""
        return evaluated(self.truth, self.truth.laws, self.complete)[self.clean.index]

    def followed(self, model: Model, second: bool = False, shocks: bool = False) -> Floats:
        """A model's path at every time of the complete record, from the true first or second start.

        With `shocks`, it meets the same random numbers as the record did; without, it has no noise.
        """
        start = self.second_start if second else self.complete[self.states].to_numpy()[0]
        order = np.array([self.states.index(state) for state in model.states])
        options = self.stepping if shocks else {"noise": False, "max_steps": _SPARE_STEPS + 50 * len(self.complete)}
        return simulated(model, start[order], self.complete, **options)[:, np.argsort(order)]


def generate(system: System, seed: int = 0, **conditions: object) -> Dataset:
    """Draw a system's constants and starts from the seed, simulate it, and observe it under the conditions."""
    seen = Observation.model_validate(conditions)
    # The equations are part of the seed, so that the systems of a catalogue do not all get the same noise.
    salt = zlib.crc32(repr([system.equations, system.diffusion]).encode())
    draws, path, errors, gaps = np.random.default_rng([seed, salt]).spawn(4)
    constants, start = _drawn(system.constants, draws), _drawn(system.start, draws)
    second = _drawn(system.second_start or system.start, draws)
    rows = seen.rows or system.rows
    step = seen.step or system.step or (system.duration / (rows - 1) if system.duration else 1.0)
    truth = Model(
        system.kind,
        system.parsed(system.equations),
        constants,
        system.parsed(system.diffusion),
        tuple(system.inputs),
        TIME,
        step=step if system.kind == "map" else None,
        correlation=None if system.correlation is None else np.array(system.correlation),
    )
    states, complete = list(truth.states), _driving(system, step * np.arange(rows, dtype=float))
    first, other = (np.array([each[state] for state in states]) for each in (start, second))
    stepping: dict[str, Any] = {"seed": int(path.integers(2**31))}
    stepping |= {"method": "euler", "substeps": system.substeps} if system.kind == "sde" else {"tolerance": 1e-11}
    values = simulated(truth, first, complete, **stepping)
    if not np.isfinite(values).all():
        raise DataError("The true law blows up or is undefined within the record. Shorten it, or change the start.")
    complete = complete.assign(**dict(zip(states, values.T, strict=True)))[[TIME, *states, *system.inputs]]
    measured = complete.assign(**dict(zip(states, _measured(values, seen, errors).T, strict=True)))
    kept = np.sort(gaps.permutation(rows)[: round(rows * (1 - seen.drop))])
    frame = measured.iloc[kept].reset_index(drop=True)
    return Dataset(frame, complete.iloc[kept], truth, complete, other, stepping)


def _drawn(ranges: Mapping[str, Drawn], rng: np.random.Generator) -> dict[str, float]:
    return {
        name: rng.uniform(min(each), max(each)) if isinstance(each, tuple) else each for name, each in ranges.items()
    }


def _driving(system: System, times: Floats) -> pd.DataFrame:
    values = assemble(list(system.parsed(system.inputs).values()), [TIME]).evaluate(times[:, None])
    return pd.DataFrame(np.column_stack([times, values]), columns=[TIME, *system.inputs])


def simulated(model: Model, start: Floats, grid: pd.DataFrame, **options: Any) -> Floats:
    """A model's states at the times of `grid`, which also holds its inputs. NaN after a blow-up."""
    inputs = grid[[TIME, *model.inputs]] if model.inputs else None
    with warnings.catch_warnings(action="ignore"):
        paths = model.simulate(start, grid[TIME].to_numpy(), inputs=inputs, threads=1, **options)
    return paths[list(model.states)].to_numpy()


def _measured(values: Floats, seen: Observation, rng: np.random.Generator) -> Floats:
    errors = seen.noise * rng.standard_normal(values.shape)
    if seen.noise_model == "log":
        return values * np.exp(errors)
    scales = {"proportional": values, "additive": values.std(axis=0), "pooled": values.std(), "absolute": 1.0}
    return values + errors * scales[seen.noise_model]


def without_lags(node: Node) -> Node:
    """The expression with each lag as a variable of its own, named by its text."""
    if node.op == "lag":
        return variable(to_text(node))
    return node._replace(args=tuple(map(without_lags, node.args)))


def with_lags(model: Model, record: pd.DataFrame) -> pd.DataFrame:
    """The record with a column for each of the model's lags, NaN where one reaches back before the first row."""
    times, lagged = record[TIME].to_numpy(), {}
    for lag in (*model.program.lags, *model.noise_program.lags):
        column, delay = model.numeric(lag).args
        back = delay.value * (times[1] - times[0] if model.kind == "map" else 1)
        past = np.interp(times - back, times, record[column.name])
        lagged[to_text(model.numeric(lag))] = np.where(times - back < times[0] - 1e-9 * back, np.nan, past)
    return record.assign(**lagged)


def evaluated(model: Model, laws: Mapping[str, Node], record: pd.DataFrame) -> Floats:
    """Some of a model's expressions at each row of an evenly spaced record, as [row, expression]."""
    table = with_lags(model, record)
    nodes = [without_lags(model.numeric(law)) for law in laws.values()]
    return assemble(nodes, list(table.columns)).evaluate(table.to_numpy())
