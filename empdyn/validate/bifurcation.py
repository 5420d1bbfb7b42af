"""Sweeps of a constant or an input: the fixed points at each value, and the bifurcations between."""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import count

import numpy as np
import pandas as pd

from empdyn.base.arrays import Floats
from empdyn.base.checks import check_count, numbers
from empdyn.base.findings import Finding
from empdyn.base.formula import quoted
from empdyn.base.workers import thread_map
from empdyn.errors import SettingError, suggest
from empdyn.validate.continuation import Bifurcation, Family, bifurcations_on, branch_through
from empdyn.validate.fixed_points import FixedPoint, described
from empdyn.validate.roots import polished, roots_of, starting_points
from empdyn.validate.stability import CONTINUUM
from empdyn.validate.system import Bounds, Law, System, model_of, system_of

_MOST_BRANCHES = 40
_ROWS_A_BATCH = 4_000


@dataclass(frozen=True, eq=False)
class Sweep:
    """How the fixed points depend on one constant or input."""

    name: str
    nominal: float
    """Its value in the model."""
    values: pd.DataFrame
    """For each value: the number of `roots`, how many are `stable`, and a `status`."""
    branches: pd.DataFrame
    """A row for each value, branch and state, with its `level` and `stability`. A fold ends a branch."""
    bifurcations: pd.DataFrame
    """The `value` and `type` of each, the state `at` which it happens, and a `detail`."""
    findings: tuple[Finding, ...] = ()


def sweep(
    law: Law,
    name: str,
    low: float,
    high: float,
    *,
    points: int = 61,
    within: Bounds | None = None,
    inputs: Mapping[str, float] | None = None,
    group: object = None,
) -> Sweep:
    """Follow the fixed points as the constant or input `name` goes from `low` to `high`.

    Bifurcations of fixed points are located and named. Those of cycles, and global ones, are not sought.
    """
    check_count("points", points, 2)
    return sweep_of(family_of(law, name, low, high, within, inputs, group), points)


def family_of(
    law: Law, name: str, low: float, high: float, within: Bounds | None, inputs: Mapping[str, float] | None,
    group: object, changing: tuple[str, ...] = (),
) -> Family:  # fmt: skip
    """The law with `name` set free, unless sweeping it makes no sense."""
    model = model_of(law)
    known = (*model.parameters, *model.inputs)
    if name in model.variables:
        raise SettingError(f'"{name}" is a state, which follows the law and cannot be swept.{suggest("", known)}')
    if name not in known:
        raise SettingError(f'The model has no constant or input "{name}" to sweep.{suggest(name, known)}')
    low, high = numbers([low, high], f'The sweep of "{name}"')
    if low >= high:
        raise SettingError(f'The sweep of "{name}" runs from {low:g} to {high:g}. Give the lower value first.')
    system = system_of(law, within, inputs, group, (name, *changing), margin=3.0)
    family = Family(system, system.names.index(name), low, high)
    states = np.vstack([system.sample(32), system.sample(32, observed=True)])
    laws = [system.slopes(states, family.settings(share))[0] for share in (0.0, 0.37, 1.0)]
    same = all(np.allclose(laws[0], other, rtol=1e-12, atol=0.0, equal_nan=True) for other in laws[1:])
    if same and name not in [lag.args[1].name for lag in model.program.lags]:
        raise SettingError(
            f'"{name}" changes nothing in the drift, so it moves no fixed point. Sweep another constant.'
        )
    return family


def fixed_points_at(
    system: System, settings: Floats, starts: int, threads: int | None = None
) -> list[tuple[Floats, list[FixedPoint]]]:
    """For each row of settings, the roots and their descriptions."""
    points, size = starting_points(system, starts), max(_ROWS_A_BATCH // starts, 1)

    def solved(batch: Floats) -> list[tuple[Floats, list[FixedPoint]]]:
        return [described(system, *each) for each in zip(roots_of(system, batch, points), batch, strict=True)]

    batches = [settings[row : row + size] for row in range(0, len(settings), size)]
    return [each for batch in thread_map(solved, batches, threads, "Sweeping") for each in batch]


@np.errstate(all="ignore")
def sweep_of(family: Family, points: int, threads: int | None = None) -> Sweep:
    system, shares = family.system, np.linspace(0, 1, points)
    settings = np.array([family.settings(share) for share in shares])
    found = fixed_points_at(system, settings, 40 + 20 * min(len(system.scale), 4), threads)
    roots, labels, events, unfinished = _connected(family, shares, found)
    values, rows = [], []
    for row, setting in enumerate(settings):
        fixed = found[row][1] + described(system, roots[row][len(found[row][1]) :], setting)[1]
        value = float(setting[family.column])
        stable = sum(point.stability == "stable" for point in fixed)
        values.append((value, len(fixed), stable, _status(system, setting, fixed)))
        for point, label in zip(fixed, labels[row], strict=False):
            rows += [(value, label, state, level, point.stability) for state, level in point.state.items()]
    branches = pd.DataFrame(rows, columns=["value", "branch", "state", "level", "stability"])
    branches["branch"] = pd.factorize(branches["branch"])[0] + 1
    name, table = system.names[family.column], _table(family, events)
    listed = "; ".join(f"{kind} at {value:.5g}" for kind, value in zip(table["type"][:6], table["value"], strict=False))
    message = f"As {name} goes from {family.low:g} to {family.high:g}: {listed or 'no fixed point bifurcates'}."
    findings = [Finding("bifurcation", "info", message)]
    if unfinished:
        message = f"Only {_MOST_BRANCHES} branches were followed. Narrow `within` to find the others' bifurcations."
        findings.append(Finding("bifurcation", "warning", message))
    summary = pd.DataFrame(values, columns=["value", "roots", "stable", "status"])
    return Sweep(name, float(system.settings[family.column]), summary, branches, table, tuple(findings))


def _connected(
    family: Family, shares: Floats, found: list[tuple[Floats, list[FixedPoint]]]
) -> tuple[list[Floats], list[list[int]], list[Bifurcation], bool]:
    """Join the roots into branches, adding those that only continuation finds. Each root gets its branch's label."""
    roots, labels = [each for each, _ in found], [[0] * len(each) for each, _ in found]
    seeds = [
        (row, index)
        for row in np.argsort(np.abs(shares - 0.382), kind="stable")
        for index, point in enumerate(found[row][1])
        if "hyperbolic" not in point.kind and point.kind != CONTINUUM
    ]
    events: list[Bifurcation] = []
    followed = label = 0
    for row, index in seeds:
        if labels[row][index]:
            continue
        if (followed := followed + 1) > _MOST_BRANCHES:
            break
        branch = branch_through(family, np.append(roots[row][index], shares[row]))
        events += bifurcations_on(family, branch)
        for crossed, piece, point in _crossings(family, branch, shares):
            apart = np.abs(roots[crossed] - point).max(axis=1)
            if apart.size and apart.min() < 1e-4:
                labels[crossed][int(apart.argmin())] = labels[crossed][int(apart.argmin())] or label + 1 + piece
            else:
                roots[crossed] = np.vstack([roots[crossed], point])
                labels[crossed].append(label + 1 + piece)
        label += len(branch) + 1
        labels[row][index] = labels[row][index] or label
    # What no branch passes through stands alone.
    alone = count(-1, -1)
    return roots, [[each or next(alone) for each in row] for row in labels], events, followed > _MOST_BRANCHES


def _crossings(family: Family, branch: Floats, shares: Floats) -> list[tuple[int, int, Floats]]:
    """Where a branch meets the swept values: the value's row, the number of folds passed so far, and the root."""
    before, after = branch[:-1, -1, None], branch[1:, -1, None]
    steps, rows = np.nonzero((np.minimum(before, after) <= shares) & (shares <= np.maximum(before, after)))
    if not len(steps):
        return []
    pieces = np.concatenate([[0], np.cumsum(np.diff(np.sign(after - before)[:, 0]) != 0)])
    weights = np.nan_to_num((shares[rows, None] - before[steps]) / (after - before)[steps])
    guesses = (1 - weights) * branch[steps, :-1] + weights * branch[steps + 1, :-1]
    points, blur = polished(family.system, guesses, np.array([family.settings(share) for share in shares[rows]]))
    return [
        (int(row), pieces[step], point) for row, step, point, b in zip(rows, steps, points, blur, strict=True) if b < 1
    ]


def _status(system: System, settings: Floats, fixed: list[FixedPoint]) -> str:
    if fixed:
        return "continuum" if any(point.kind == CONTINUUM for point in fixed) else "ok"
    defined = np.isfinite(system.slopes(system.sample(64), settings)[0]).all(axis=1).any()
    return "no fixed point" if defined else "undefined"


def _table(family: Family, events: list[Bifurcation]) -> pd.DataFrame:
    """The bifurcations inside the sweep, each once although every branch through it finds it."""
    system, kept, rows = family.system, list[Floats](), []
    for point, kind, detail in sorted(events, key=lambda event: event.point[-1]):
        repeated = any(abs(point[-1] - each[-1]) < 1e-5 and np.abs(point - each).max() < 1e-3 for each in kept)
        if repeated or not (-1e-7 <= point[-1] <= 1 + 1e-7 and system.inside(point[:-1])):
            continue
        kept.append(point)
        value, state = float(family.settings(point[-1])[family.column]), system.states(point[:-1])
        state[np.abs(state) < 1e-6 * system.scale] = 0.0
        at = ", ".join(
            f"{quoted(name)} = {level:.4g}" for name, level in zip(system.model.variables, state, strict=True)
        )
        rows.append((0.0 if abs(value) < 1e-8 * (family.high - family.low) else value, kind, at, detail))
    return pd.DataFrame(rows, columns=["value", "type", "at", "detail"])
