"""Proposals for the drift and the diffusion, from the shared proposers on pooled rows."""

import math
from collections.abc import Callable, Hashable, Iterable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from empdyn.base.arrays import Floats
from empdyn.base.expression import variable
from empdyn.discovery.evolution import evolve
from empdyn.discovery.library import evaluate
from empdyn.discovery.problem import Problem, weighted_problem
from empdyn.discovery.proposer import Proposer
from empdyn.discovery.rules import allowed_operators
from empdyn.discovery.sde.forcing import is_forcing
from empdyn.discovery.sde.form import Form, Part, changed
from empdyn.discovery.sde.prices import Prices
from empdyn.discovery.sde.record import Record
from empdyn.discovery.sde.working import Pooled
from empdyn.discovery.terms import Equation, constants_of, equation_from

_MOST_DIFFUSION_TERMS = 4
_REWEIGHTINGS = 4


class Option(NamedTuple):
    """A proposed drift or diffusion."""

    change: float
    """The expected change in the score, which is negative for a gain."""
    part: Part


class Proposers:
    """Proposes the parts of an SDE in the variables, the inputs and, where the user allows it, time."""

    def __init__(self, record: Record, stop: Callable[[], bool]) -> None:
        series, search = record.series, record.analysis.search
        arguments = [*record.variables, series.time, *series.inputs]
        columns = record.columns(timed=search.explicit_time is True)
        self.record, self.states, self.columns, self.stop = record, series.states, columns, stop
        self.leaves = [variable(arguments[column]) for column in columns]
        rows = record.arguments(record.levels)[:, self.columns]
        # What the user demands of a state's equation is demanded of its drift.
        free: dict[str, object] = {key: {} for key in ("required", "forbidden", "factor", "signs", "coefficients")}
        plain = search.model_copy(update=free | {"max_terms": min(search.max_terms, _MOST_DIFFUSION_TERMS)})
        self.drifts = Proposer(self.states, self.leaves, rows, search, series.angles)
        self.diffusions = Proposer(self.states, self.leaves, rows, plain, series.angles)
        self.known = [self.drifts.rules[state].known for state in self.states]
        self._roots = (False, True) if "sqrt" in allowed_operators(search) else (False,)
        self.prices = Prices(record, self.drifts)

    def admits(self, form: Form) -> bool:
        return all(
            self.drifts.rules[state].admits(part.equation) for state, part in zip(self.states, form, strict=False)
        )

    def _values(self, part: Part, rows: Floats) -> Floats:
        with np.errstate(all="ignore"):
            return evaluate([part.law(part.equation.node)], self.leaves, rows)[:, 0]

    def rerooted(self, part: Part, rows: Floats) -> Part | None:
        """The like of a diffusion whose variance, in place of its amplitude, has these terms; or the reverse."""
        amplitudes = np.abs(np.nan_to_num(self._values(part, rows)))
        columns = evaluate([term.node for term in part.equation.terms], self.leaves, rows)
        if len(self._roots) == 1 or not np.isfinite(columns).all() or amplitudes.min() > 0.6 * np.median(amplitudes):
            return None
        sizes = np.abs(columns).max(axis=0)
        values = np.linalg.lstsq(columns / sizes, amplitudes if part.rooted else amplitudes**2)[0] / sizes
        return Part(part.equation._replace(coefficients=tuple(values.tolist())), not part.rooted)

    def _proposed(
        self, proposer: Proposer, state: str, problem: Problem, seed: Equation, evolved: bool
    ) -> list[Equation]:
        found = [each.equation for each in proposer.from_terms(state, problem, seeds=[seed], keep=6, width=10)]
        if any(term.atoms for equation in found[:4] for term in equation.terms):
            # A function that fits well can crowd the polynomials out of the beam.
            found += [each.equation for each in proposer.from_terms(state, problem, wide=False, keep=3, width=10)[:3]]
        if evolved:
            found += [
                each.equation
                for each in evolve(proposer, state, problem, found[:8], self.record.analysis, self.stop)[:4]
            ]
        inner = [any(map(constants_of, (atom for term in equation.terms for atom in term.atoms))) for equation in found]
        return [
            proposer.refined(state, problem, equation).equation if flag and rank < 10 else equation
            for rank, (equation, flag) in enumerate(zip(found, inner, strict=True))
        ]

    def for_drift(self, form: Form, index: int, pooled: Pooled, evolved: bool) -> list[Option]:
        """Drifts for one state, the most promising first."""
        if not len(pooled.rows):
            return []
        state, time, prices = self.states[index], self.record.series.time, self.prices
        # Pooling blurs time, so a periodic forcing stays as it is and the rest is proposed anew.
        waves = [pair for pair in form[index].equation.pairs() if is_forcing(pair[0], time)]
        current = Part(equation_from(pair for pair in form[index].equation.pairs() if pair not in waves))
        target = np.nan_to_num(self._values(current, pooled.rows)) + pooled.corrections
        problem = weighted_problem(pooled.rows, target, pooled.precisions)
        problem = replace(
            problem, observations=pooled.observations / prices.inflation, rest=problem.rest + pooled.within
        )

        def score(part: Part) -> float:
            misses = target - self._values(part, pooled.rows)
            squares = pooled.precisions @ misses**2 + problem.rest + 1e-300
            return pooled.observations * math.log(squares) + prices.length(changed(form, {index: part}))

        found = self._proposed(self.drifts, state, problem, current.equation, evolved)
        return [
            Option(change, Part(equation_from([*part.equation.pairs(), *waves])))
            for change, part in _ranked(map(Part, found), current, score)
        ]

    def for_diffusion(self, form: Form, index: int, pooled: Pooled, evolved: bool, measured: bool) -> list[Option]:
        """Diffusions for one state, the most promising first. Both the amplitude and the variance are searched for.

        Where the state is `measured` with error, a variance may vanish in places.
        """
        state, current = self.states[index - len(self.states)], form[index]
        if not len(pooled.rows):
            return []
        reference = np.nan_to_num(self._values(current, pooled.rows) ** 2)
        reference = np.maximum(reference, 1e-6 * np.median(reference) + 1e-100)
        estimates = reference * (1 + pooled.corrections)
        # A variance that dips below zero at the edge of the data is lifted by the judge's fit.
        lowest = 0.02 * np.average(estimates, weights=pooled.precisions)

        def score(part: Part) -> float:
            variances = self._values(part, pooled.rows) ** 2
            if part.rooted:
                variances = np.fmax(variances, 0.2 * reference if measured else lowest)
            if not (variances > 0).all():
                return math.inf
            # A cell's estimate is about a scaled χ². Measurement error can take it below zero, which says no more.
            deviance = 2 * pooled.precisions @ (np.maximum(estimates, 0) / variances + np.log(variances))
            deviance += 2 * pooled.precisions @ (np.minimum(estimates, 0) / reference * (2 - variances / reference))
            return float(deviance) + self.prices.of_diffusion(state, part)

        def problem_at(variances: Floats, rooted: bool) -> Problem:
            if rooted:
                problem = weighted_problem(pooled.rows, estimates, pooled.precisions / variances**2)
            else:
                target = (variances + estimates) / (2 * np.sqrt(variances))
                problem = weighted_problem(pooled.rows, target, 4 * pooled.precisions / variances)
            unexplained = max(pooled.observations - len(estimates), 0.05 * pooled.observations)
            return replace(problem, observations=pooled.observations, rest=self.prices.scatter(state) * unexplained)

        def part_of(equation: Equation, rooted: bool) -> Part:
            if rooted and len(equation.terms) == 1:
                equation = equation._replace(coefficients=(math.sqrt(abs(equation.coefficients[0])),))
            return Part(equation, rooted and equation.shape != ("1",))

        def polished(equation: Equation, rooted: bool, weights: Floats) -> Part:
            """Reweight by the equation's own variances, which also lifts them where they fall below zero."""
            parts = [part_of(equation, rooted)]
            for _ in range(2):
                own = np.fmax(self._values(parts[-1], pooled.rows) ** 2, 0.05 * weights)
                equation = self.diffusions.refined(state, problem_at(own, rooted), equation).equation
                parts.append(part_of(equation, rooted))
            return min(parts, key=score)

        parts, best, weights = [], current, reference
        for turn in range(_REWEIGHTINGS):
            for rooted in self._roots:
                problem = problem_at(weights, rooted)
                found = self._proposed(self.diffusions, state, problem, best.equation, evolved and turn == 0)
                fresh = sorted((each for each in found if each.terms), key=lambda each: score(part_of(each, rooted)))  # noqa: B023
                parts += [part_of(each, rooted) for each in fresh]
                # The proposer's own favourites are among these, since a variance below zero has no score.
                chosen = dict.fromkeys([*fresh[:2], *(each for each in found[:2] if each.terms)])
                parts += [polished(each, rooted, weights) for each in chosen if each.shape != ("1",)]
            leader = min([best, *parts], key=score)
            if score(leader) > score(best) - 10:
                break
            best, weights = leader, np.fmax(self._values(leader, pooled.rows) ** 2, 0.02 * weights)

        def law_of(part: Part) -> Hashable:
            """One term has several spellings: an amplitude has no sign, and a root can stand inside or outside."""
            if len(part.equation.terms) != 1:
                return part.shape
            squares = np.nan_to_num(self._values(part, pooled.rows)) ** 2
            return tuple(np.round(squares / (squares.max() + 1e-300), 6))

        return _ranked(parts, current, score, law_of)


def _ranked(
    parts: Iterable[Part],
    current: Part,
    score: Callable[[Part], float],
    law_of: Callable[[Part], Hashable] = lambda part: part.shape,
) -> list[Option]:
    """The best of each shape but the current one, and of each law that several shapes can spell."""
    best: dict[tuple[object, ...], Option] = {}
    with np.errstate(all="ignore"):
        scored = [Option(score(part), part) for part in (current, *parts)]
        for option in sorted((each for each in scored if math.isfinite(each.change)), key=lambda each: each.change):
            best.setdefault(option.part.shape, option)
        own = best.get(current.shape)
        spelled = {law_of(option.part): option for option in reversed(best.values())}
    options = sorted((each for each in spelled.values() if each is not own), key=lambda each: each.change)
    base = own.change if own else min((option.change for option in options), default=0.0) + 1
    return [Option(option.change - base, option.part) for option in options]
