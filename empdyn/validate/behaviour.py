"""What a law does in the long run: its fixed points, cycles and Lyapunov exponent, together and in plain words."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from empdyn.base.checks import check_seeding
from empdyn.base.findings import Finding
from empdyn.validate.cycles import Cycle, cycles_of
from empdyn.validate.fixed_points import FixedPoint, fixed_points_of
from empdyn.validate.lyapunov import Lyapunov, exponent_of
from empdyn.validate.stability import CONTINUUM
from empdyn.validate.system import Bounds, Law, System, system_of

_INTERVALS = 100


@dataclass(frozen=True, eq=False)
class Portrait:
    """The rates on a grid of one or two variables. A map's rate is its change in one step."""

    variables: tuple[str, ...]
    grid: pd.DataFrame
    rates: pd.DataFrame


@dataclass(frozen=True, eq=False)
class Behaviour:
    """A law's long-run behaviour with its inputs held."""

    fixed_points: tuple[FixedPoint, ...]
    table: pd.DataFrame
    cycles: tuple[Cycle, ...]
    lyapunov: Lyapunov | None
    inputs: Mapping[str, float]
    portrait: Portrait | None
    summary: str
    findings: tuple[Finding, ...] = ()


def behaviour(
    law: Law,
    *,
    within: Bounds | None = None,
    inputs: Mapping[str, float] | None = None,
    group: object = None,
    seed: int = 0,
) -> Behaviour:
    """Find a law's fixed points and cycles, and a quick estimate of its largest Lyapunov exponent."""
    check_seeding(seed)
    return behaviour_of(system_of(law, within, inputs, group), group, seed)


def behaviour_of(system: System, group: object, seed: int) -> Behaviour:
    fixed = fixed_points_of(system)
    cycles = cycles_of(system, fixed)
    # A flow in the plane cannot be chaotic, so its exponent need not be told from zero with any care.
    is_planar = system.model.kind == "ode" and system.basis.shape[1] <= 2 and not system.lag_sources
    intervals = _INTERVALS // 5 if is_planar and system.model.time not in system.held else _INTERVALS
    exponent = exponent_of(system, intervals, seed) if system.basis.size else None
    findings = []
    if exponent is not None and exponent.chaotic:
        message = (
            f"Errors double about every {np.log(2) / exponent.exponent:.3g} units of {system.model.time}, so judge "
            "this chaotic law by short forecasts and by its statistics, not by one long path."
        )
        findings.append(Finding("chaos", "info", message))
    summary = " ".join(_sentences(system, fixed, cycles, exponent, group))
    exponent = exponent if exponent is not None and np.isfinite(exponent.exponent) else None
    return Behaviour(
        tuple(fixed), _table(system, fixed), tuple(cycles), exponent, system.held, _portrait(system, fixed), summary,
        tuple(findings),
    )  # fmt: skip


def _table(system: System, fixed: Sequence[FixedPoint]) -> pd.DataFrame:
    def text(value: complex) -> str:
        real = 0.0 if abs(value.real) < 1e-9 * max(abs(value), system.pace) else value.real
        return f"{real:.4g}" + (f" ± {abs(value.imag):.4g}i" if value.imag else "")

    rows = [[*each.state.values(), each.stability, each.kind, text(each.eigenvalues[0]), each.inside] for each in fixed]
    columns = [*system.model.variables, "stability", "type", "leading eigenvalue", "in data range"]
    return pd.DataFrame(rows, columns=columns)


def _portrait(system: System, fixed: Sequence[FixedPoint]) -> Portrait | None:
    """Over the data's range, stretched to the fixed points near it."""
    model = system.model
    if len(model.variables) > 2:
        return None
    axes = []
    for name, *box in zip(model.variables, system.low, system.high, strict=True):
        low, high = box if name in model.angles else model.ranges.get(name, box)
        width = high - low or box[1] - box[0]
        near = [low, high, *(x for each in fixed if low - width / 2 < (x := each.state[name]) < high + width / 2)]
        axes.append(np.linspace(min(near) - width / 20, max(near) + width / 20, 201 if len(system.low) == 1 else 25))
    grid = np.column_stack([axis.ravel() for axis in np.meshgrid(*axes)])
    rates, usual = system.at_rest(grid)[0], system.at_rest(system.sample(200, observed=True))[0]
    # A pole beyond the data would flatten the rest of the picture.
    rates[(np.abs(rates) > 3 * np.nan_to_num(np.abs(usual)).max(axis=0)).any(axis=1)] = np.nan
    return Portrait(model.variables, *(pd.DataFrame(each, columns=list(model.variables)) for each in (grid, rates)))


def _counted(points: Sequence[FixedPoint]) -> str:
    tally, plural = Counter(each.stability for each in points), "s" * (len(points) > 1)
    if len(tally) == 1:
        kind = "saddle point" if "saddle" in tally else f"{points[0].stability} fixed point"
        return f"{len(points)} {kind}{plural}"
    kinds = (f"{count} {word}{'s' * (word == 'saddle' and count > 1)}" for word, count in tally.items())
    return f"{len(points)} fixed points ({', '.join(kinds)})"


def _sentences(
    system: System, fixed: Sequence[FixedPoint], cycles: Sequence[Cycle], exponent: Lyapunov | None, group: object
) -> list[str]:
    model = system.model
    if not system.basis.size:
        return ["The law has no drift, so every state is at rest."]
    conditions = [f"{name} held at {value:.4g}" for name, value in system.held.items()]
    if system.basis.shape[1] < len(system.low):
        conditions.append("what it conserves kept as in the data")
    if model.by_run:
        conditions.append(f"the constants of run {model.runs[0] if group is None else group}")
    subject = "drift" if model.kind == "sde" else "law"
    opening = f"With {' and '.join(conditions)}, the {subject}" if conditions else f"The {subject}"
    alone = [each for each in fixed if each.kind != CONTINUUM]
    found = [_counted(alone)] if alone else []
    found += ["a continuum of fixed points"] if len(alone) < len(fixed) else []
    sentences = [f"{opening} has {' and '.join(found) or 'no fixed point'} in the region searched."]
    for cycle in cycles:
        if cycle.stable:
            sentences.append(f"It has a stable cycle of period {cycle.period:.4g}.")
        else:
            sentences.append(f"It has a family of neutral cycles; one of them has period {cycle.period:.4g}.")
    if exponent is not None and exponent.status != "ok":
        ending = {"diverged": "grows without bound", "stalled": "cannot be followed"}.get(exponent.status)
        sentences.append(f"In the long run, a path from the last state {ending or 'leaves the domain of the law'}.")
    elif exponent is not None and exponent.chaotic:
        sentences.append(f"It is chaotic, with a largest Lyapunov exponent of {exponent.exponent:.2g}.")
    return sentences
