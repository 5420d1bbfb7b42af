"""A charge for terms that are faint beside the others of their equation.

The terms of a real law are mostly of like size. A term that fits noise is as small as the noise allows, and beside a
pair that nearly cancel, every other term is small.
"""

import math

import numpy as np

from empdyn.base.arrays import Floats
from empdyn.base.expression import walk
from empdyn.discovery.ode import misfit
from empdyn.discovery.ode.record import RESOLUTION, Fit, Record
from empdyn.discovery.terms import Naming

_PER_LOGARITHM = 0.7
_UNRESOLVED, _LARGE_MISS = 40.0, 30.0


def charge(naming: Naming, record: Record, fit: Fit, residuals: Floats) -> float:
    """On the scale of a deviance. Without noise, a small miss may be a solver's, and no fainter term may mend it."""
    shares = _shares(naming, record, fit)
    length = -_PER_LOGARITHM * float(np.log(np.maximum(shares, RESOLUTION)).sum())
    if not record.noiseless or fit.program.lags:
        return length
    miss = misfit.relative_miss(record, residuals)
    if misfit.systematic(record, residuals):
        departures = np.append(shares, [abs(each - round(each)) for each in _exponents(naming, fit)])
        length += _UNRESOLVED * int((departures < max(5 * miss, RESOLUTION)).sum())
        # To shrink such a miss is worth half as much as to remove it: any flexible law can do the first.
        length += misfit.FACTS * residuals.shape[1] * math.log(misfit.SMALL / miss) if miss > RESOLUTION else 0.0
    return length + _LARGE_MISS * math.log(max(miss / misfit.SMALL, 1))


def _shares(naming: Naming, record: Record, fit: Fit) -> Floats:
    """The root mean square of each fitted term along the trajectory, over that of the largest in its equation."""
    program, values, series = fit.program, fit.constants.values, record.series
    rows = np.column_stack([fit.shot.levels, series.times, series.input_values])
    # A state's past takes the same values as its present.
    pasts = [program.variables.index(lag.args[0].name) for lag in program.lags]
    slopes = program.linearize(np.hstack([rows, rows[:, pasts]])[:: len(series) // 150 + 1], values)[1]
    with np.errstate(all="ignore"):
        sizes = np.abs(values) * np.linalg.norm(slopes[:, :, program.width :].sum(axis=1), axis=0)
        equations = [
            sizes[[program.parameters.index(name) for name in names if name]] for names in naming.coefficient_names
        ]
        return np.nan_to_num(np.concatenate([each / each.max(initial=0) for each in equations]))


def _exponents(naming: Naming, fit: Fit) -> list[float]:
    return [
        fit.constants.values[fit.program.parameters.index(node.args[1].name)]
        for atom in naming.atoms.values()
        for node in walk(atom)
        if node.op == "pow" and node.args[1].op == "par"
    ]
