"""The shape of one rate in each predictor, and the interactions between predictors."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd
from numpy.polynomial import Polynomial

from empdyn.base.arrays import Floats, Ints, floats
from empdyn.explore.evidence import Evidence, Fit

FORMS = ("none", "linear", "quadratic", "cubic")
_MOST_PREDICTORS = 6
_LEAST_EFFECT = 0.02
"""The share of the rate's deviation below which a bend is taken for an error of the discretization."""
Term = tuple[str, ...]
"""A product of standardized predictors."""


@dataclass(frozen=True, eq=False)
class Relation:
    """A state's rate against one predictor, with the other predictors held at their means."""

    state: str
    predictor: str
    form: str
    """The highest degree that the data support: none, linear, quadratic or cubic."""
    coefficients: Floats
    """Of that polynomial, in ascending powers and the data's units. It holds only from `lower` to `upper`."""
    lower: float
    upper: float
    scores: pd.DataFrame
    """For each form: r_squared (of the points), aic and bic (less the lowest), and p_value (of its top power)."""
    turning_points: tuple[float, ...]
    """Where the polynomial turns, inside the range."""
    saturation: str | None
    """In words, a curve that levels off and fits better than the polynomial."""
    x: Floats
    y: Floats
    """The rate less what the other predictors explain."""
    grid: Floats
    curves: Mapping[str, Floats]


def standardized(values: Floats) -> Floats:
    return (values - values.mean()) / values.std()


class Shapes:
    """A stepwise choice of squares, cubes and products, under which each relation is then tested."""

    def __init__(self, evidence: Evidence, predictors: Mapping[str, Floats], rate: Floats, level: float) -> None:
        self.evidence, self.predictors, self.rate, self.level = evidence, predictors, rate, level
        self.scaled = {name: standardized(values) for name, values in predictors.items()}
        self._columns: dict[Term, Floats] = {}
        self.names = self._likeliest(max(min(_MOST_PREDICTORS, len(evidence.target) // 4), 1))
        self.pairs = list(combinations(self.names, 2))
        self.bends: list[Term] = []
        candidates: list[Term] = [*self.pairs, *((name,) * degree for name in self.names for degree in (2, 3))]
        for _ in range(min(6, len(evidence.target) // 5)):
            fits = {term: self._test(term) for term in candidates if term not in self.bends}
            passed = [term for term, fit in fits.items() if self._matters(term, fit)]
            if not passed:
                break
            # A cube brings its square along, and is charged for it.
            self.bends.append(min(passed, key=lambda term: self._score(fits[term])))
            for term in self.bends[:-1]:
                if not self._matters(term, self._test(term)):
                    self.bends.remove(term)

    def _likeliest(self, count: int) -> list[str]:
        chosen: list[str] = []
        while len(self.scaled) > count > len(chosen):
            known = [(), *((name,) for name in chosen)]
            rest = [name for name in self.scaled if name not in chosen]
            chosen.append(min(rest, key=lambda name: self._fit([*known, (name,)]).deviance))
        return [name for name in self.scaled if name in chosen or not chosen]

    def _values(self, term: Term) -> Floats:
        return np.prod([np.ones(len(self.rate)), *(self.scaled[name] for name in term)], axis=0)

    def _column(self, term: Term) -> Floats:
        if term not in self._columns:
            self._columns[term] = self.evidence.regressor(self._values(term))
        return self._columns[term]

    def _fit(self, terms: list[Term]) -> Fit:
        return self.evidence.fit([self._column(term) for term in terms])

    def _score(self, fit: Fit) -> float:
        return fit.deviance + len(fit.coefficients) * float(np.log(len(self.evidence.target)))

    def _model(self, bends: list[Term]) -> list[Term]:
        """The constant, the linear terms and the bends, with a square before each cube."""
        implied = [each for term in bends for each in ([term[:2], term] if len(term) == 3 else [term])]
        return list(dict.fromkeys([(), *((name,) for name in self.names), *implied]))

    def _test(self, term: Term) -> Fit:
        terms = self._model([*(each for each in self.bends if each != term), term])
        return self._fit([*(each for each in terms if each != term), term])

    def _matters(self, term: Term, fit: Fit) -> bool:
        """Each relation has two chances to be called curved, so each gets half the level."""
        return fit.p_value < self.level / 2 and self._effect(term, fit) > _LEAST_EFFECT

    def _effect(self, term: Term, fit: Fit) -> float:
        return float(abs(fit.coefficients[-1]) * self._values(term).std() / (np.nanstd(self.rate) + 1e-300))

    def interactions(self) -> Iterator[dict[str, Any]]:
        for first, second in self.pairs:
            fit = self._test((first, second))
            yield {
                "first": first,
                "second": second,
                "coefficient": fit.coefficients[-1] / self.predictors[first].std() / self.predictors[second].std(),
                "p_value": fit.p_value,
                "large": self._effect((first, second), fit) > _LEAST_EFFECT,
            }

    def relation(self, state: str, name: str, shown: Ints) -> Relation:
        """`shown` are the rows to plot."""
        others = [term for term in self._model(self.bends) if set(term) - {name}]
        powers = [(name,) * degree for degree in range(4)]
        top = min(3, len(np.unique(self.predictors[name])) - 1, max(len(self.evidence.target) - len(others) - 2, 1))
        fits = [self._fit([*others, *powers[: degree + 1]]) for degree in range(top + 1)]
        degree = max((k for k in range(2, top + 1) if self._matters(powers[k], fits[k])), default=0)
        sloped = fits[1].p_value < self.level and self._effect(powers[1], fits[1]) > _LEAST_EFFECT / 4
        degree = degree or int(sloped or any(name in term for term in self.bends))
        values, scaled = self.predictors[name], self.scaled[name]
        explained = sum(c * self._values(term) for c, term in zip(fits[degree].coefficients, others, strict=False))
        partial, seen = self.rate - explained, ~np.isnan(self.rate)
        domain = [values.mean() - values.std(), values.mean() + values.std()]
        curves = [Polynomial(fit.coefficients[len(others) :], domain) for fit in fits]
        scores = pd.DataFrame(
            {
                "form": FORMS[: top + 1],
                "r_squared": [
                    1 - np.mean((partial - curve(values))[seen] ** 2) / (partial[seen].var() or np.nan)
                    for curve in curves
                ],
                "aic": [fit.deviance + 2 * len(fit.coefficients) for fit in fits],
                "bic": [self._score(fit) for fit in fits],
                "p_value": [np.nan, *(fit.p_value for fit in fits[1:])],
            }
        )
        scores[["aic", "bic"]] -= scores[["aic", "bic"]].min()
        lower, upper, shown = float(values.min()), float(values.max()), shown[seen[shown]]
        roots = np.asarray(curves[degree].deriv().roots(), complex)
        grid = np.linspace(lower, upper, 100)
        return Relation(
            state,
            name,
            FORMS[degree],
            floats(curves[degree].convert().coef),
            lower,
            upper,
            scores,
            tuple(float(root.real) for root in roots if root.imag == 0 and lower < root.real < upper),
            self._saturation(values, scaled, others, fits[degree]) if degree > 1 else None,
            values[shown],
            partial[shown],
            grid,
            {form: curve(grid) for form, curve in zip(FORMS, curves, strict=False)},
        )

    def _saturation(self, values: Floats, scaled: Floats, others: list[Term], polynomial: Fit) -> str | None:
        """Only curves that come close to their plateau inside the range are tried."""
        known = [self._column(term) for term in (*others, ())]
        scores = {}

        def consider(words: str, curve: Floats, constants: int) -> None:
            fit = self.evidence.fit([*known, self.evidence.regressor(curve)])
            scores[words] = self._score(fit) + constants * np.log(len(self.evidence.target))

        if values.min() > -0.01 * values.max():
            for half in values.max() * np.geomspace(0.015, 0.6, 16):
                consider(
                    f"levels off like a Michaelis–Menten curve, half-way near {half:.2g}", values / (half + values), 1
                )
        for centre in np.linspace(scaled.min(), scaled.max(), 7):
            for width in np.ptp(scaled) * np.geomspace(0.05, 0.4, 5):
                middle = values.mean() + centre * values.std()
                consider(
                    f"levels off like a sigmoid, steepest near {middle:.3g}", np.tanh((scaled - centre) / width), 2
                )
        best = min(scores, key=scores.__getitem__)
        return best if scores[best] < self._score(polynomial) else None
