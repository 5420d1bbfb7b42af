"""The judge of proposed laws: the likelihood of the trajectory, plus a description length."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from empdyn.base.arrays import Floats
from empdyn.base.expression import Node, call, names, parameter, walk
from empdyn.base.workers import thread_map
from empdyn.discovery.ode import faintness, misfit
from empdyn.discovery.ode.conduct import WORST_CONDUCT, misconduct
from empdyn.discovery.ode.length import form_length
from empdyn.discovery.ode.record import Fit, Record, unbounded
from empdyn.discovery.ode.ties import tied_constants
from empdyn.discovery.rules import Rules
from empdyn.discovery.terms import Equation, Naming, equation_from, named
from empdyn.spec.analysis import Analysis

Law = tuple[Equation, ...]
DELAY = "tau"
_LENIENCY = 15.0
_HOPELESS = 1.2
_BATCH = 8
_MARGIN = 14.0


@dataclass(frozen=True, eq=False)
class Candidate:
    """A fitted law. Its deviances are infinite at the rungs that it did not reach."""

    law: Law
    fit: Fit
    length: float
    rebate: float = 0.0
    """How much lower the deviance is if successive residuals may be correlated."""
    ties: float = 0.0
    """The number of constants, or the parts of one, that ties between coefficients make up for."""

    @property
    def constants(self) -> int:
        return len(self.fit.constants.values)


def form_of(law: Law) -> tuple[object, ...]:
    """What two laws have in common when only their constants differ."""
    atoms = [atom for equation in law for term in equation.terms for atom in term.atoms]
    return (*(equation.shape for equation in law), len(set(atoms)))


def contains(law: Law, other: Law) -> bool:
    """Whether a law has every term of the other."""
    return all(set(short.shape) <= set(long.shape) for long, short in zip(law, other, strict=True))


def alike(law: Law, other: Law) -> bool:
    """Whether the laws differ by one term, or the first only adds to the other."""
    differing = [
        term
        for first, second in ((law, other), (other, law))
        for mine, theirs in zip(first, second, strict=True)
        for term in mine.terms
        if term.shape not in theirs.shape
    ]
    return len(differing) <= 1 or contains(law, other)


def _drives(drivers: Sequence[str], states: Sequence[str], laws: Sequence[Node]) -> bool:
    """Whether one of the drivers stands in the equation of a state that is not among them."""
    others = [law for state, law in zip(states, laws, strict=True) if state not in drivers] if drivers else []
    return not set(drivers).isdisjoint(names(others, "var"))


def _with_free_delay(node: Node, name: str) -> Node:
    if node.op == "lag":
        return call("lag", node.args[0], parameter(name))
    return node._replace(args=tuple(_with_free_delay(arg, name) for arg in node.args)) if node.args else node


@dataclass
class Judge:
    """Fits laws to one record and remembers each form's best fit."""

    record: Record
    analysis: Analysis
    rules: Sequence[Rules]
    delay: float = 0.0
    """Where the delay of lagged terms starts. It is fitted with the other constants."""
    share: float = 1.0
    """The share of the measurements that count as independent."""
    lenient: bool = True
    """Whether a law may be scored with jumps in its trajectory, which tells the better of two poor laws."""
    work: int = 0
    """A count of the arithmetic in the fits so far, which unlike seconds is the same on every machine."""
    judged: dict[tuple[object, ...], Candidate] = field(default_factory=dict)
    attempts: dict[tuple[object, ...], int] = field(default_factory=dict)

    def named(self, law: Law) -> Naming:
        series = self.record.series
        taken = {*series.states, *series.inputs, series.time}
        naming = named(law, [rules.known for rules in self.rules], taken)
        name = DELAY + "_" * (DELAY in taken)
        if self.delay and (laws := [_with_free_delay(node, name) for node in naming.laws]) != naming.laws:
            return replace(naming, laws=laws, values=naming.values | {name: self.delay})
        return naming

    def length(self, law: Law) -> float:
        return self.analysis.search.parsimony * form_length(law, self.record)

    def fitted(self, law: Law, near: Floats | None = None, bar: float = math.inf) -> Candidate:
        """Fit one law, and give up once it cannot score below `bar`."""
        record, naming, length = self.record, self.named(law), self.length(law)
        constants = unbounded(list(naming.values.values()), len(record.series.runs))
        if self.delay and any(node.op == "lag" for each in naming.laws for node in walk(each)):
            low, high = given if isinstance(given := self.analysis.search.delays, tuple) else (0.0, math.inf)
            constants.lower[-1], constants.upper[-1] = max(self.delay / 2, low), min(record.longest_delay, high)
        cutoff = (bar - length - self.price(len(naming.values))) / self.share
        fit = record.fit(record.assembled(naming.laws, list(naming.values)), constants, near=near, cutoff=cutoff)
        law = tuple(naming.updated(dict(zip(naming.values, fit.constants.values.tolist(), strict=True))))
        if not all(rules.admits(equation) for rules, equation in zip(self.rules, law, strict=True)):
            fit = fit._replace(deviances=fit.deviances + np.inf)
        if fit.deviances[0] == math.inf:
            return Candidate(law, fit, length + WORST_CONDUCT)
        residuals = record.residuals(fit.shot.levels)
        length = self.length(law) + faintness.charge(naming, record, fit, residuals)
        if _drives(misfit.unfollowed(record, residuals), record.series.states, naming.laws):
            # Its path is then a fiction, whose slightest jumps a huge coefficient can turn into any curve.
            fit.deviances[-1] = math.inf
        if fit.deviance == math.inf:
            return Candidate(law, fit, length + WORST_CONDUCT)
        rebate, saved = misfit.rebate(record, residuals), tied_constants(naming, record, fit)
        return Candidate(law, fit, length + misconduct(record, fit), rebate, saved)

    def price(self, constants: int, ties: float = 0.0) -> float:
        """The charge for constants: Schwarz's, and Hurvich and Tsai's correction for a small sample."""
        cells = self.record.cells
        count = constants + self.record.course.anchors.size + len(self.record.series.states)
        room = cells - count - 1
        correction = 2 * count * (count + 1) / room if room > 0 else 1e3 * (count + 1) ** 2
        return (constants - ties) * math.log(max(cells * self.share, 8)) + correction

    def deviance(self, candidate: Candidate) -> float:
        *loose, tight = candidate.fit.deviances.tolist()
        tight -= candidate.rebate
        return min(tight, min(loose, default=math.inf) + _LENIENCY) if self.lenient else tight

    def score(self, candidate: Candidate) -> float:
        return self.share * self.deviance(candidate) + self.charges(candidate)

    def charges(self, candidate: Candidate) -> float:
        return candidate.length + self.price(candidate.constants, candidate.ties)

    def ranked(self) -> list[Candidate]:
        return sorted(self.judged.values(), key=self.score)

    @property
    def best(self) -> Candidate:
        return min(self.judged.values(), key=self.score)

    def null(self) -> Candidate:
        """The law with no terms but those that the user demands, fitted at every rung."""
        pairs = ([*rules.known.items(), *((term, 0.0) for term in rules.required)] for rules in self.rules)
        return self.consider([tuple(map(equation_from, pairs))], margin=math.inf)[0]

    def hopeless(self) -> bool:
        """Whether the best law must be put back on course all the time, and even then does little better than none."""
        loose, firm = self.best.fit.deviances[:2].tolist()
        scale = _HOPELESS * self.record.cells
        return bool(firm - loose > scale and self.null().fit.deviances[0] - loose < scale)

    def consider(self, laws: Iterable[Law], near: Floats | None = None, margin: float = _MARGIN) -> list[Candidate]:
        """Judge the laws, most promising first, and return the best fit so far of each one's form.

        A form is fitted again, from its new constants, only while that might pay.
        """
        given: dict[tuple[object, ...], Law] = {}
        for law in laws:
            given.setdefault(form_of(law), law)
        fresh = [(form, law) for form, law in given.items() if self._is_open(form, law, margin)]
        for first in range(0, len(fresh), _BATCH):
            batch, bar = fresh[first : first + _BATCH], math.inf
            if self.judged:
                # The bar is applied to deviances before their rebate, which is large only in a small sample.
                best = self.best
                bar = self.score(best) + margin + self.share * best.rebate + 600 / (self.record.cells + 20)
            # Threads pay only where a fit is long beside the Python that prepares it.
            threads = self.analysis.threads if self.record.cells >= 400 else 1
            fits = thread_map(lambda item: self.fitted(item[1], near, bar), batch, threads)  # noqa: B023
            for (form, _), candidate in zip(batch, fits, strict=True):
                self.work += self.record.cells * (len(self.record.variables) + candidate.constants) ** 2
                self.attempts[form] = self.attempts.get(form, 0) + 1
                if form not in self.judged or self._is_better(candidate, self.judged[form]):
                    self.judged[form] = candidate
        return [self.judged[form] for form in given]

    def _is_better(self, new: Candidate, old: Candidate) -> bool:
        return (self.score(new), new.fit.deviances[0]) < (self.score(old), old.fit.deviances[0])

    def _is_open(self, form: tuple[object, ...], law: Law, margin: float) -> bool:
        if form not in self.judged:
            return True
        unfinished = self.judged[form].fit.deviance == math.inf
        nonlinear = any(term.atoms for equation in law for term in equation.terms)
        return (unfinished and margin == math.inf) or ((unfinished or nonlinear) and self.attempts[form] < 2)

    def moved_to(self, record: Record, leaders: Sequence[Candidate]) -> None:
        """Change the record, which voids every score, and fit the leaders again."""
        self.record, self.judged, self.attempts = record, {}, {}
        self.consider([each.law for each in leaders], leaders[0].fit.shot.levels)
