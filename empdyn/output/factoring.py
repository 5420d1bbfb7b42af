"""A sum of terms in the form that a scientist would write, such as r·x·(1 − x/K).

Every rule is an identity, so the new form is the same law. The new constants are functions of the old, and their
errors follow from the covariance by the delta method.
"""

from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from itertools import count
from typing import NamedTuple

import numpy as np
import pandas as pd

from empdyn.base.expression import (
    ONE,
    Node,
    call,
    factors,
    map_leaves,
    names,
    number,
    parameter,
    power,
    product,
    summands,
    total,
    variable,
)
from empdyn.base.model import Model
from empdyn.base.program import assemble
from empdyn.base.result import Result


@dataclass(frozen=True, eq=False)
class Factored:
    model: Model
    parameters: pd.DataFrame
    """The new constants, with the columns of a result's `parameters`."""


class _Term(NamedTuple):
    node: Node
    coefficient: Node
    value: float
    powers: Counter[Node]
    others: tuple[Node, ...]


_Define = Callable[[str, Node], Node]
"""Takes the letter for a new constant and its formula in the old ones, and gives its leaf."""


def _terms(law: Node, model: Model) -> Iterator[_Term]:
    for sign, node in summands(law):
        head, *rest = factors(node)
        if head.op != "num" and head.name not in model.constants:
            yield _Term(node if sign > 0 else call("neg", node), ONE, 1.0, Counter(), (node,))
            continue
        powers: Counter[Node] = Counter()
        others = []
        for part in rest:
            base, exponent = (part.args[0], part.args[1]) if part.op == "pow" else (part, ONE)
            if base.op == "var" and exponent.op == "num" and exponent.value.is_integer() and exponent.value > 0:
                powers[base] += int(exponent.value)
            else:
                others.append(part)
        node, coefficient = (node, head) if sign > 0 else (call("neg", node), call("neg", head))
        yield _Term(node, coefficient, sign * model.numeric(head).value, powers, tuple(others))


def _monomial(powers: Counter[Node]) -> list[Node]:
    return [power(*each) for each in powers.items()]


def _size(term: _Term) -> Node:
    return term.coefficient if term.value > 0 else call("neg", term.coefficient)


def _signed(positive: bool, node: Node) -> Node:
    return node if positive else call("neg", node)


def _relaxation(state: Node, terms: list[_Term], define: _Define) -> Node | None:
    """a + b·u − k·x is k·(m + g·u − x): x moves towards a level at the rate k."""
    own = next((term for term in terms if term.powers == Counter([state]) and not term.others), None)
    rest = [term for term in terms if term is not own]
    if own is None or own.value >= 0 or not 0 < len(rest) < 3:
        return None
    if any(term.others or term.powers.total() > 1 for term in rest):
        return None
    rate = define("k", _size(own))
    level = [
        product([define("g" if term.powers else "m", call("div", term.coefficient, _size(own))), *term.powers])
        for term in rest
    ]
    return product([rate, call("sub", total(level), state)])


def _gompertz(lead: _Term, group: list[_Term], define: _Define) -> Node | None:
    """a·x − b·x·log x is r·x·log(K/x)."""
    (other, *more), state = group, next(iter(lead.powers))
    if more or other.powers != lead.powers or other.others != (call("log", state),) or other.value >= 0:
        return None
    rate = define("r", _size(other))
    capacity = define("K", call("exp", call("div", lead.coefficient, _size(other))))
    return product([rate, *_monomial(lead.powers), call("log", call("div", capacity, state))])


def _threshold(lead: _Term, group: list[_Term], define: _Define) -> Node | None:
    """−a·x + b·x² − c·x³ is r·x·(x/A − 1)·(1 − x/K), where its roots A and K are real."""
    quotients = [term.powers - lead.powers for term in group]
    if len(group) != 2 or len(variables := {*quotients[0], *quotients[1]}) != 1:
        return None
    (state,), (linear, square) = variables, sorted(group, key=lambda term: term.powers.total())
    a, b, c = lead.value, linear.value, square.value
    if sorted(each.total() for each in quotients) != [1, 2] or not (a < 0 < b and c < 0 and b * b > 4 * a * c):
        return None
    root = call("sqrt", call("sub", power(_size(linear), 2), product([number(4), _size(lead), _size(square)])))
    rate = define("r", _size(lead))
    low, high = (
        call(
            "div",
            state,
            define(letter, call("div", call(op, _size(linear), root), product([number(2), _size(square)]))),
        )
        for letter, op in (("A", "sub"), ("K", "add"))
    )
    return product([rate, *_monomial(lead.powers), call("sub", low, ONE), call("sub", ONE, high)])


def _common_factor(lead: _Term, group: list[_Term], define: _Define) -> Node:
    """a·x − b·x² − c·x·y is r·x·(1 − x/K₁ − y/K₂): each K is the level at which that effect cancels the first."""
    rate, inside = define("r", _size(lead)), [ONE]
    for term in group:
        quotient = term.powers - lead.powers
        if len(quotient) == 1:
            ((base, exponent),) = quotient.items()
            scale = define("K", power(call("div", _size(lead), _size(term)), 1 / exponent))
            part = power(call("div", base, scale), exponent)
        else:
            part = product([define("b", call("div", _size(term), _size(lead))), *_monomial(quotient)])
        inside.append(_signed(term.value * lead.value > 0, part))
    return _signed(lead.value > 0, product([rate, *_monomial(lead.powers), total(inside)]))


def _rewritten(state: str, model: Model, define: _Define) -> Node | None:
    terms = [term for term in _terms(model.laws[state], model) if term.value]
    flows = model.kind != "map" and model.order == 1
    if flows and (relaxed := _relaxation(variable(state), terms, define)):
        return relaxed

    def multiples(lead: _Term, plain: bool = True) -> list[_Term]:
        return [
            term for term in terms if term is not lead and term.powers >= lead.powers and plain != bool(term.others)
        ]

    def merit(lead: _Term) -> tuple[int, bool, int]:
        # Best is the factor that leaves the most terms in a single variable, such as x′ in x′·(1 − x²).
        simple = sum(len(term.powers - lead.powers) == 1 for term in multiples(lead))
        return simple, any(term.value * lead.value < 0 for term in multiples(lead)), len(multiples(lead))

    leads = [term for term in terms if term.powers.total() == 1 and not term.others]
    if (lead := max(leads, key=merit, default=None)) is None:
        return None
    if (group := multiples(lead)) and merit(lead)[0]:
        factored: Node | None = _threshold(lead, group, define) or _common_factor(lead, group, define)
    else:
        factored = _gompertz(lead, group, define) if (group := multiples(lead, plain=False)) else None
    rest = [term.node for term in terms if term is not lead and not any(term is each for each in group)]
    return None if factored is None else total([factored, *rest])


def factored(result: Result, is_free: Callable[[str], bool] = lambda name: True) -> Factored | None:
    """The law with common factors taken out, or None if no rule applies. `is_free` vetoes names for new constants."""
    model, definitions = result.model, list[tuple[str, Node]]()

    def define(letter: str, formula: Node) -> Node:
        definitions.append((letter, formula))
        return parameter(f"\0{len(definitions) - 1}")

    laws = {state: _rewritten(state, model, define) or law for state, law in model.laws.items()}
    if not definitions:
        return None
    taken = {*model.parameters, *model.variables, *model.inputs, model.time}
    repeats, chosen = Counter(letter for letter, _ in definitions), {}
    for index, (letter, _) in enumerate(definitions):
        choices = (f"{letter}{n or ''}" for n in count(int(repeats[letter] > 1)))
        chosen[f"\0{index}"] = name = next(each for each in choices if each not in taken and is_free(each))
        taken.add(name)
    table = _propagated(result, dict(zip(chosen.values(), (formula for _, formula in definitions), strict=True)))
    if not np.isfinite(table.estimate).all():
        return None
    laws = {state: _renamed(law, chosen) for state, law in laws.items()}
    constants = {**model.constants, **table.estimate.to_dict()}
    return Factored(replace(model, laws=laws, constants=constants), table)


def _renamed(law: Node, chosen: dict[str, str]) -> Node:
    return map_leaves(
        law, lambda leaf: parameter(chosen[leaf.name]) if leaf.op == "par" and leaf.name in chosen else leaf
    )


def _propagated(result: Result, formulas: dict[str, Node]) -> pd.DataFrame:
    old, used = result.parameters, names(formulas.values(), "par")
    values, slopes = assemble(list(formulas.values()), [], used).linearize([[]], old.estimate[list(used)])
    rows = old.index.get_indexer(used)
    covariance = slopes[0] @ result.covariance[np.ix_(rows, rows)] @ slopes[0].T
    errors = np.sqrt(np.abs(np.diag(covariance)))
    # The result's intervals hold the right quantile for its degrees of freedom.
    quantile = ((old.upper - old.lower) / (2 * old.std_error)).iloc[rows].median()
    reach = np.where(errors > 0, quantile * errors, errors)
    columns = {"estimate": values[0], "std_error": errors, "lower": values[0] - reach, "upper": values[0] + reach}
    return pd.DataFrame(columns, index=pd.Index(list(formulas), name="name"))
