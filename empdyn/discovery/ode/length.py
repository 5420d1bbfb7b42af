"""The description length of an ODE's form: the one that every kind shares, with what a trajectory adds to it."""

from collections.abc import Sequence

from empdyn.base.expression import ONE, walk
from empdyn.discovery.description import law_length
from empdyn.discovery.ode.record import Record
from empdyn.discovery.terms import Equation, Term

_CAUTION, _FIRST_FUNCTION, _FIRST_CUBIC = 1.15, 2.5, 1.0
_IDLE = 3.0
_BACKWARDS = 3.0


def form_length(law: Sequence[Equation], record: Record) -> float:
    series, terms = record.series, [term for equation in law for term in equation.terms]
    # A trajectory tests a law only along one curve, where functions and high powers easily mimic plainer terms.
    length = _CAUTION * law_length(law, series.states, len(record.variables) + len(series.inputs))
    length += _FIRST_CUBIC * any(term.degree > 2 for term in terms)
    if any(term.atoms for term in terms):
        # a - b/(k + x) is the same curve as c + d·x/(k + x), which is how a scientist writes it.
        losses = (term for equation in law for term, value in equation.pairs() if value < 0)
        length += _FIRST_FUNCTION + _BACKWARDS * sum(map(_is_falling, losses))
    # A factor that hardly varies cannot be told from a constant, so the data do not speak for it.
    return length + _IDLE * sum(
        leaf in walk(term.node) and term.node != leaf for leaf in record.steady for term in terms
    )


def _is_falling(term: Term) -> bool:
    node = term.node
    return node.op == "div" and node.args[0] == ONE and node.args[1].op == "add" and "exp" not in term.shape
