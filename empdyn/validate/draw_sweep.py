"""A sweep repeated over draws of the constants, so that the diagram shows its uncertainty."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from empdyn.base.arrays import Floats
from empdyn.base.checks import check_count, check_seeding, check_share, numbers
from empdyn.base.result import Result
from empdyn.errors import SettingError, suggest
from empdyn.validate.bifurcation import family_of, fixed_points_at, sweep_of
from empdyn.validate.fixed_points import FixedPoint
from empdyn.validate.system import Bounds, Law, model_of
from empdyn.validate.uncertainty import draw

_MOST_SOLVES = 2_000_000


@dataclass(frozen=True, eq=False)
class DrawSweep:
    """A sweep over uncertain constants."""

    name: str
    draws: int
    source: str
    branches: pd.DataFrame
    """By value, branch and state: an interval, the chance of the branch's `presence`, and that it is then `stable`."""
    counts: pd.DataFrame
    """By value: the `probability` of each number of `roots`."""
    stability: pd.DataFrame
    """By value: the `probability` that some fixed point is stable."""


def sweep_draws(
    law: Law,
    name: str,
    low: float,
    high: float,
    draws: pd.DataFrame | int = 100,
    *,
    points: int = 31,
    level: float = 0.95,
    within: Bounds | None = None,
    inputs: Mapping[str, float] | None = None,
    group: object = None,
    seed: int = 0,
    threads: int | None = None,
) -> DrawSweep:
    """Sweep `name` in every draw, and leave the rest of the draw as it is.

    `draws` is a table with a column for each uncertain constant, such as a bootstrap's, or a number of draws from a
    result's approximate posterior. A constant with no column keeps its estimate.
    """
    check_count("points", points, 2)
    check_share("level", level)
    check_seeding(seed, threads)
    model, source = model_of(law), "table"
    if not isinstance(draws, pd.DataFrame):
        check_count("draws", draws, 1)
        if not isinstance(law, Result):
            raise SettingError("A model alone has no posterior. Give the result, or a table of `draws`.")
        draws, source = draw(law, draws, seed).constants, "posterior"
    if len(draws) * points > _MOST_SOLVES:
        raise SettingError(f"{len(draws):,} draws at {points} values are too many. Thin the draws.")
    group = model.runs[0] if group is None and model.by_run else group
    drawn = {own: key for own, key in zip(model.parameters, model.constant_names(group), strict=True) if key in draws}
    if not drawn:
        raise SettingError(f"The draws have no column named like a constant.{suggest('', model.constants)}")
    family = family_of(law, name, low, high, within, inputs, group, tuple(drawn))
    system, values = family.system, np.linspace(low, high, points)
    settings = np.tile(system.settings, (len(draws), 1))
    for own, key in drawn.items():
        settings[:, system.names.index(own)] = numbers(draws[key], f'The draws\' column "{key}"')
    central = sweep_of(replace(family, system=replace(system, settings=np.median(settings, axis=0))), points, threads)
    grid = np.tile(settings, (points, 1))
    grid[:, family.column] = np.repeat(values, len(draws))
    found = [fixed for _, fixed in fixed_points_at(system, grid, 12 + 12 * min(len(system.scale), 5), threads)]
    by_value = [found[row : row + len(draws)] for row in range(0, len(found), len(draws))]
    counts = pd.DataFrame({"value": grid[:, family.column], "roots": [len(fixed) for fixed in found]})
    stable = [np.mean([any(point.stability == "stable" for point in fixed) for fixed in each]) for each in by_value]
    return DrawSweep(
        name,
        len(draws),
        source,
        _branches(central.branches, values, by_value, system.scale, level),
        counts.value_counts(sort=False).sort_index().div(len(draws)).reset_index(name="probability"),
        pd.DataFrame({"value": values, "probability": stable}),
    )


def _branches(
    central: pd.DataFrame, values: Floats, found: list[list[list[FixedPoint]]], scale: Floats, level: float
) -> pd.DataFrame:
    """Give each draw's fixed points to the nearest branches of the median draw, and summarize each branch."""
    from scipy.optimize import linear_sum_assignment

    rows, size = [], len(scale)
    tracks = [(label, each) for label, each in central.groupby("branch") if len(each) > size]
    for value, draws in zip(values, found, strict=True) if tracks else ():
        # A branch that has ended still claims the points near its end, in the draws where it lasts longer.
        nearest = [track.iloc[size * np.abs(track["value"][::size] - value).argmin() :][:size] for _, track in tracks]
        levels = np.array([each["level"] for each in nearest])
        beyond = np.array([abs(each["value"].iloc[0] - value) for each in nearest]) / np.ptp(values)
        stable = np.array([each["stability"].iloc[0] == "stable" for each in nearest])
        members: list[list[list[float]]] = [[] for _ in tracks]
        for fixed in filter(None, draws):
            own = np.array([[*point.state.values(), point.stability == "stable"] for point in fixed])
            cost = (
                (((own[:, None, :-1] - levels) / scale) ** 2).sum(axis=2) + beyond**2 + 1e-9 * (own[:, -1:] != stable)
            )
            for point, track in zip(*linear_sum_assignment(cost), strict=True):
                members[track].append(own[point])
        for (label, track), held in zip(tracks, members, strict=True):
            if held:
                table = np.array(held)
                ends = np.quantile(table[:, :-1], [0.5, (1 - level) / 2, (1 + level) / 2], axis=0).T
                shares = (len(held) / len(draws), table[:, -1].mean())
                rows += [(value, label, state, *end, *shares) for state, end in zip(track["state"], ends, strict=False)]
    return pd.DataFrame(rows, columns=["value", "branch", "state", "median", "lower", "upper", "presence", "stable"])
