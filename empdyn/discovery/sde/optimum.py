"""The constants at which a model's transition likelihood is greatest."""

from dataclasses import dataclass
from functools import cache, cached_property

import numpy as np

from empdyn.base.arrays import Floats
from empdyn.base.expression import factors, walk
from empdyn.base.model import Model
from empdyn.discovery.scoring import Evaluation, information, minimize
from empdyn.discovery.sde.likelihood import Likelihood, Trace, correlation_name, noise_name
from empdyn.discovery.sde.record import Record
from empdyn.discovery.sde.working import Working, working_of
from empdyn.discovery.starts import limits_of

ROUGH, FINE = 3.0, 1e-4
"""Gains in deviance below which a fit takes its last step: while candidates are compared, and for the one reported."""
_ALMOST_ONE = 1 - 1e-8
_FLOOR = 0.02


@dataclass(frozen=True, eq=False)
class Fit:
    record: Record
    model: Model
    deviance: float
    names: tuple[str, ...]
    """The constants that are fitted."""
    information: Floats | None = None
    """Of those constants; None where they were only tried."""
    converged: bool = False
    passes: int = 1
    """How many times the filter ran through the record."""

    @cached_property
    def trace(self) -> Trace:
        return Likelihood(self.record, self.model).trace()

    @cached_property
    def residuals(self) -> Floats:
        """[row, state]: the standardized errors of prediction, NaN where there is none."""
        return np.where(self.record.counted, self.trace.standardized, np.nan)

    @cached_property
    def working(self) -> Working:
        return working_of(self.record, self.model, self.trace)

    def excess_without(self, name: str) -> float:
        """About how far the deviance would rise with this constant at zero: Wald's statistic."""
        if self.information is None or not np.isfinite(self.information).all():
            return np.inf
        sizes, index = np.sqrt(np.diag(self.information)) + 1e-150, self.names.index(name)
        inverse = np.linalg.inv(self.information / np.outer(sizes, sizes) + 1e-13 * np.eye(len(sizes)))
        return float((self.model.constants[name] * sizes[index]) ** 2 / inverse[index, index])


def amplitudes(model: Model) -> list[str]:
    """The constants that only multiply a noise amplitude. Their sign means nothing, so they are kept positive."""
    uses = [leaf.name for law in (*model.laws.values(), *model.noise_laws.values()) for leaf in walk(law)]
    heads = [factor.name for law in model.noise_laws.values() for factor in factors(law) if factor.op == "par"]
    return [name for name in dict.fromkeys(heads) if heads.count(name) == uses.count(name)]


def limits(record: Record, model: Model) -> dict[str, tuple[float, float]]:
    """The bounds of every constant that is fitted."""
    bounds, positive = {}, amplitudes(model)
    for run in record.series.runs:
        keys = model.constant_names(run)
        for name, key, low, high in zip(
            model.parameters, keys, *limits_of(model.parameters, record.analysis), strict=True
        ):
            # The likelihood is flat in an amplitude at zero, where scoring would stall.
            near_zero = 1e-4 * model.constants[key] if name in positive and model.constants[key] > 0 else low
            if low < high:
                bounds[key] = max(low, near_zero), high
    for state in model.states:
        bounds[noise_name(state)] = 0.0, np.inf
        bounds |= {correlation_name(state, other): (-_ALMOST_ONE, _ALMOST_ONE) for other in model.states}
    return {name: bounds[name] for name in model.constants if name in bounds}


def tried(record: Record, model: Model, least: float = 0.0) -> Fit:
    """The model with its constants as they are."""
    return Fit(record, model, Likelihood(record, model, (), least).deviance(np.zeros(0)), tuple(limits(record, model)))


def maximize(record: Record, model: Model, tolerance: float = ROUGH, least: float = 0.0) -> Fit:
    """Fit by Fisher scoring from the model's own constants. The deviance is infinite if they are impossible."""
    bounds = limits(record, model)
    likelihood = Likelihood(record, model, list(bounds), least)
    low, high = np.array(list(bounds.values())).reshape(-1, 2).T
    linearized: list[Evaluation] = []

    @cache
    def evaluation(point: tuple[float, ...]) -> Evaluation:
        @cache
        def blocks() -> list[tuple[Floats, Floats]]:
            # A triangular factor holds all that scoring needs of a stretch of rows, so it can be kept.
            linearized.append(evaluation(point))
            stretches = (np.column_stack(each.block()) for each in likelihood.slopes(np.array(point)))
            triangles = [np.asarray(np.linalg.qr(each, mode="r")) for each in stretches]
            return [(triangle[:, :-1], triangle[:, -1]) for triangle in triangles]

        return Evaluation(likelihood.deviance(np.array(point)), blocks)

    def objective(values: Floats) -> Evaluation:
        return evaluation(tuple(values))

    if not bounds:
        return Fit(record, model, likelihood.deviance(likelihood.start), (), np.zeros((0, 0)), True)
    # Derivatives are cheap on a short record, where a ridge in the likelihood also hides more.
    tolerance = min(tolerance, max(record.observations / 5000, 0.1))
    values, _, converged = minimize(objective, likelihood.start, low, high, 25 if tolerance > FINE else 150, tolerance)
    values, last, _ = minimize(objective, values, low, high, 1, tolerance / 100)
    matrix = information(linearized[-1], len(values))[0] if linearized else None
    passes = evaluation.cache_info().currsize + len(linearized) * (len(values) + 1)
    return Fit(record, likelihood.at(values), last.deviance, tuple(bounds), matrix, converged, passes)


def maximize_from_afar(start: Fit, margin: float) -> Fit:
    """A start's variance can fall to zero at a few rows. A floor under it lets the fit find its way out.

    The floor is used first where it takes more than `margin` off the deviance.
    """
    record, model = start.record, start.model
    if tried(record, model, _FLOOR).deviance < start.deviance - margin:
        model = maximize(record, model, least=_FLOOR).model
    return maximize(record, model)
