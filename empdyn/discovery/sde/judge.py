"""Candidate SDEs, each fitted to the increments and scored by its deviance and description length."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace

from empdyn.base.model import Model
from empdyn.discovery.front import RIVAL_MARGIN
from empdyn.discovery.rewrites import rewritten
from empdyn.discovery.sde import noises
from empdyn.discovery.sde.form import Form, Part, changed, model_of, refreshed, shape_of
from empdyn.discovery.sde.optimum import Fit, maximize, maximize_from_afar, tried
from empdyn.discovery.sde.proposals import Proposers
from empdyn.discovery.sde.record import Record
from empdyn.discovery.terms import Naming

_EASED = 10.0
_REJUDGED = 4


@dataclass(frozen=True, eq=False)
class Candidate:
    form: Form
    fit: Fit
    naming: Naming

    def copy(self) -> "Candidate":
        """The same without what the fit has computed for each row, which only the candidate at hand should hold."""
        return replace(self, fit=replace(self.fit))

    def with_fit(self, fit: Fit) -> "Candidate":
        return Candidate(refreshed(self.form, self.naming, fit.model), fit, self.naming)


class Judge:
    """Keeps every candidate, so that the best so far is at hand whenever the search ends."""

    def __init__(self, record: Record, proposers: Proposers) -> None:
        self.record, self.proposers = record, proposers
        self.passes = 0
        self._candidates: dict[tuple[object, ...], Candidate] = {}
        self._fitted: set[tuple[object, ...]] = set()

    def score(self, candidate: Candidate) -> float:
        if not self.proposers.admits(candidate.form):
            return math.inf
        return noises.price(candidate.fit) + self.proposers.prices.length(candidate.form)

    def ranked(self) -> list[Candidate]:
        return sorted(self._candidates.values(), key=lambda each: (self.score(each), each.fit.deviance))

    @property
    def best(self) -> Candidate:
        return self.ranked()[0]

    def keep(self, candidate: Candidate) -> Candidate:
        """Remember the candidate, unless its form has fitted better. Returns the one that is kept."""
        shape = shape_of(candidate.form)
        rival = self._candidates.get(shape)
        if rival is None or noises.price(candidate.fit) <= noises.price(rival.fit):
            self._candidates[shape] = candidate.copy()
        return self._candidates[shape]

    def glance(self, form: Form, like: Model) -> Candidate:
        """The form at its constants as they are, with the measurement errors and correlations of `like`."""
        model, naming = model_of(form, like, self.proposers.known)
        return Candidate(form, tried(self.record, model), naming)

    def consider(self, form: Form, like: Model) -> Candidate | None:
        """Fit the form, unless it has been fitted with the same kinds of noise."""
        key = (shape_of(form), tuple(noises.extras(like)))
        if key in self._fitted:
            return None
        self._fitted.add(key)
        start = self.glance(form, like)
        varying = any(part.equation.shape != ("1",) for part in form[len(like.states) :])
        fit = maximize_from_afar(start.fit, _EASED) if varying else maximize(self.record, start.fit.model)
        self.passes += fit.passes
        return self.keep(start.with_fit(fit))

    def under(self, record: Record) -> "Judge":
        """A judge of the same candidates by another likelihood. Only those that might win are fitted again."""
        other, ranked = Judge(record, self.proposers), self.ranked()
        for rank, each in enumerate(ranked):
            if rank < _REJUDGED and self.score(each) < self.score(ranked[0]) + 2 * RIVAL_MARGIN:
                other.consider(each.form, each.fit.model)
            else:
                other.keep(other.glance(each.form, each.fit.model))
        return other

    def settle(self, candidate: Candidate) -> Candidate:
        """The candidate with the measurement errors and correlations that suit it."""
        key = ("settled", shape_of(candidate.form), tuple(noises.extras(candidate.fit.model)))
        if key in self._fitted:
            return candidate
        kept = self.keep(candidate.with_fit(noises.settled(candidate.copy().fit)))
        self._fitted |= {key, (*key[:2], tuple(noises.extras(kept.fit.model)))}
        return kept

    def rerootings(self, candidate: Candidate) -> Iterator[Form]:
        """The form with the diffusions' terms moved under the root, or out of it: all at once, then one at a time.

        Where a variance nears zero, the likelihood turns on a few rows, and the proposers' pooled rows can mislead.
        """
        form, changes = candidate.form, {}
        rows = candidate.fit.working.arguments[:: len(self.record.series) // 2000 + 1, self.proposers.columns]
        for index in range(len(self.proposers.states), len(form)):
            if len(form[index].equation.terms) > 1 and (part := self.proposers.rerooted(form[index], rows)):
                changes[index] = part
        yield from [changed(form, changes)] if len(changes) > 1 else []
        yield from (changed(form, {index: part}) for index, part in changes.items())

    def simplifications(self, candidate: Candidate) -> Iterator[Form]:
        """Forms with a term dropped or an exponent made whole that might score nearly as well."""
        form, count = candidate.form, len(self.proposers.states)
        length = self.proposers.prices.length(form)
        for index, part in enumerate(form):
            for term, name in enumerate(candidate.naming.coefficient_names[index]):
                simpler = changed(form, {index: without(part, term)})
                noiseless = index >= count and len(part.equation.terms) == 1
                if name is None or not self.proposers.admits(simpler) or noiseless:
                    continue
                if candidate.fit.excess_without(name) < length - self.proposers.prices.length(simpler) + RIVAL_MARGIN:
                    yield simpler
            for (equation,) in rewritten([part.equation]):
                if len(equation.terms) == len(part.equation.terms):
                    yield changed(form, {index: part._replace(equation=equation)})


def without(part: Part, term: int) -> Part:
    """The part less one term."""
    equation = part.equation.without(term)
    if part.rooted and len(equation.terms) == 1:
        equation = equation._replace(coefficients=(math.sqrt(abs(equation.coefficients[0])),))
    return Part(equation, part.rooted and equation.shape not in ((), ("1",)))
