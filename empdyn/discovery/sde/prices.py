"""What the form of an SDE adds to its deviance."""

import math
from collections.abc import Collection, Iterable

import numpy as np

from empdyn.base.arrays import Floats
from empdyn.base.expression import ONE, is_linear, names, variable, walk
from empdyn.discovery.description import constant_count
from empdyn.discovery.patterns import memory_of
from empdyn.discovery.proposer import Proposer
from empdyn.discovery.sde.form import Form, Part
from empdyn.discovery.sde.record import Record
from empdyn.discovery.terms import Equation, Term, equation_from, term_of

_ANY_DRIFT = 3.5
"""A random walk seems to revert to its mean far more often than χ² says (Dickey and Fuller), so a drift pays extra."""
_VARYING_DIFFUSION = 3.0
_ROOT, _BARE_CURVE = 2.5, 3.0
"""The usual noise laws are a straight amplitude or a polynomial variance, so any other pays for each odd term."""
_FUNCTION, _WAVE = 3.0, 5.0
"""Noise blurs a law's shape, and one of the library's many functions of a state then imitates a polynomial by
chance. So it pays extra, and a sine of a state that is no angle pays most."""
_MOST_CAUTION = 6.0
_LEVEL = 3.0
"""The level to which a linear drift returns depends on where the units have their zero, so its form is rebated."""
_WILD = 12.0


def _relaxes(state: str, drift: Equation) -> bool:
    return {term_of(ONE), term_of(variable(state))} <= set(drift.terms) and is_linear(drift.node)


class Prices:
    """Description lengths, from those of the proposer of drifts."""

    def __init__(self, record: Record, proposer: Proposer) -> None:
        self.record, self.states, self._proposer = record, record.series.states, proposer
        self._parsimony = record.analysis.search.parsimony
        self.tails = dict.fromkeys(self.states, 1.0)
        """How much more than normal ones the squares of each state's residuals scatter. They mislead as much more."""
        self.inflation = self.caution = 1.0
        """Factors on the price of a first term, and of the others. They exceed 1 while the residuals have memory."""

    def calibrate(self, residuals: Floats) -> None:
        """Set the prices by the residuals of the best law so far.

        Residuals with memory show that no such law is the whole truth. A long record would then make every detail
        seem significant, so a term must gain more, the more is left unexplained.
        """
        for state, column in zip(self.states, residuals.T, strict=True):
            # A few wild residuals say that the variance is wrong there, and must not bar its correction.
            squares = column[np.isfinite(column)] ** 2
            squares = np.minimum(squares, _WILD * np.quantile(squares, 0.9) + 1e-300)
            self.tails[state] = max(float(np.var(squares / (squares.mean() + 1e-150))) / 2, 1.0)
        memories = [memory_of(column) for column in residuals.T]
        self.caution = min(math.sqrt(max(each.ratio for each in memories)), _MOST_CAUTION)
        self.inflation = min(max(each.inflation for each in memories), self.caution)

    def scatter(self, state: str) -> float:
        """The factor on the price of a diffusion's terms."""
        return max(self.caution, self.tails[state])

    def length(self, form: Form) -> float:
        """The description length of the form and its constants."""
        count = len(self.states)
        drifts = [part.equation for part in form[:count]]
        length, firsts = self._proposer.length(self.states, drifts), 0.0
        for state, equation in zip(self.states, drifts, strict=True):
            fitted = [term for term in equation.terms if term not in self._proposer.rules[state].known]
            length += self._constants(fitted) + self._imitations(fitted)
            length += self._parsimony * (_ANY_DRIFT * bool(equation.terms) - _LEVEL * _relaxes(state, equation))
            firsts += (self._constants([term_of(ONE)]) + self._parsimony * _ANY_DRIFT) * bool(fitted)
        length = self.inflation * firsts + self.caution * (length - firsts)
        return length + sum(map(self.of_diffusion, self.states, form[count:]))

    def _imitations(self, terms: Iterable[Term], inputs: Collection[str] = ()) -> float:
        """The charge for each function of a state, and for each wave in a state or in one of these inputs."""
        length, amounts = 0.0, set(self.record.variables) - set(self.record.series.angles)
        for term in terms:
            waves = [node for node in walk(term.node) if node.op in ("sin", "cos")]
            count = sum(bool((amounts | set(inputs)) & set(names([node], "var"))) for node in waves)
            length += max(_WAVE * count, _FUNCTION * bool(amounts & set(names(term.atoms, "var"))))
        return self._parsimony * length

    def _constants(self, terms: Iterable[Term]) -> float:
        count, rows = sum(map(constant_count, terms)), self.record.observations / len(self.states)
        return count * math.log(rows) * rows / max(rows - count - 1, 1)

    def of_diffusion(self, state: str, part: Part) -> float:
        terms = part.equation.terms
        if not terms:
            return 0.0
        curves = sum(len(term.atoms) + sum(n for _, n in term.powers) > 1 for term in terms)
        root = _ROOT * (1 + sum(len(term.atoms) for term in terms))
        # A constant noise is the starting point, and its form costs nothing.
        varying = equation_from(pair for pair in part.equation.pairs() if pair[0].shape != "1")
        prior = _VARYING_DIFFUSION + (root if part.rooted else _BARE_CURVE * curves) if varying.terms else 0.0
        form = self._proposer.length([state], [varying]) + self._parsimony * prior
        form += self._imitations(varying.terms, set(self.record.series.inputs) - set(self.record.series.angles))
        least = self._constants(terms[:1]) / constant_count(terms[0])
        return least + self.scatter(state) * (form + self._constants(terms) - least)
