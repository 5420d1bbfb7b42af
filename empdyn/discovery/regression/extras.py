"""Terms that a regression suggests, and that the library's grids would miss."""

import numpy as np

from empdyn.base.expression import ONE, Node, call, number, parameter, variable
from empdyn.discovery.regression.lattice import leaves_in
from empdyn.discovery.regression.table import Table
from empdyn.discovery.terms import Equation, Term, equation_from, shape_of, term_of

_MOST_FACTORS = 4


def growth_terms(table: Table, state: str) -> list[Term]:
    """Terms x·exp(a·y)·exp(b·z)…, from a regression of the logarithm of the growth factor."""
    own = variable(state)
    level = table.rows[:, table.leaves.index(own)]
    growing = (level > 0) & (table.target > 0)
    if growing.mean() < 0.5 or growing.sum() < 2 * len(table.leaves) + 2:
        return []
    rows, growth = table.rows[growing], np.log(table.target[growing] / level[growing])
    spreads = rows.std(axis=0) + 1e-300
    columns = (rows - rows.mean(axis=0)) / spreads
    order, terms = np.argsort(-np.abs(np.linalg.lstsq(columns, growth)[0]), kind="stable"), []
    for size in range(1, min(len(order), _MOST_FACTORS) + 1):
        rates = np.linalg.lstsq(columns[:, order[:size]], growth)[0] / spreads[order[:size]]
        powers = (call("mul", parameter(value=rate), table.leaves[i]) for i, rate in zip(order, rates, strict=False))
        terms.append(term_of(own, *(call("exp", power) for power in powers)))
    return terms


def as_growth(equation: Equation, state: str) -> Equation:
    """For a lone term x·exp(a·y)·exp(b·z)… or x/(k + y), the terms x, xy, xz….

    Growth that slows with density is as common a map as the logistic one, and so is given the same length.
    """
    if len(equation.terms) != 1 or (term := equation.terms[0]).powers != ((variable(state), 1),) or not term.atoms:
        return equation
    leaves = [leaves_in([atom])[0] for atom in term.atoms]
    for atom, leaf in zip(term.atoms, leaves, strict=True):
        usual = call("exp", call("mul", parameter(), leaf)), call("div", ONE, call("add", parameter(), leaf))
        if shape_of(atom) not in map(shape_of, usual):
            return equation
    return equation_from((term_of(variable(state), leaf), 1.0) for leaf in (ONE, *leaves))


def forcing_terms(table: Table, time: Node) -> list[Term]:
    """Sines of time, at the frequency that best explains what a quadratic in the other leaves does not."""
    times = table.rows[:, table.leaves.index(time)]
    others = np.delete(table.rows, table.leaves.index(time), axis=1)
    others = (others - others.mean(axis=0)) / (others.std(axis=0) + 1e-300)
    basis = np.linalg.qr(np.column_stack([np.ones(len(table)), others, others**2]))[0]
    left, step = table.target - basis @ (basis.T @ table.target), np.median(np.abs(np.diff(times)))
    if not step or np.ptp(times) > 1e6 * step:
        return []
    spread = np.bincount(np.round((times - times.min()) / step).astype(int), left)
    padded = 8 * len(spread)
    strengths = np.abs(np.fft.rfft(spread, padded))[4:]
    frequency = 2 * np.pi * (4 + np.argmax(strengths)) / padded / step
    # Phases are counted from the start of the record where time zero lies far before it.
    origin = times.min() if abs(times.min()) > np.ptp(times) else 0.0
    times = times - origin
    phase = np.arctan2(left @ np.cos(frequency * times), left @ np.sin(frequency * times))
    angle = call("mul", parameter(value=frequency), call("sub", time, number(origin)) if origin else time)
    shifted = call("add", angle, parameter(value=phase))
    return [term_of(call("sin", angle)), term_of(call("cos", angle)), term_of(call("sin", shifted))]
