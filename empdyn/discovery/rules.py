"""What the user allows and demands of an equation."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

from empdyn.base.expression import ONE, UNARY, Node, walk
from empdyn.base.parser import parse_known, parse_operators
from empdyn.discovery.terms import Equation, Term, expanded, is_leaf, term_of
from empdyn.errors import SettingError, suggest
from empdyn.spec.law import SearchSettings

_SYMBOLS = {"+": "add", "-": "sub", "*": "mul", "/": "div", "^": "pow", "**": "pow"}
_ALWAYS = frozenset({"add", "sub", "mul", "neg", "var", "num", "par", "lag"})
_DEFAULT = ("/", "^", "sin", "cos", "exp", "log", "sqrt", "abs", "tanh")


def allowed_operators(search: SearchSettings) -> frozenset[str]:
    """The `Node.op` values that a search may use. A whole power is a product, and always allowed."""
    if search.degree is not None:
        return _ALWAYS
    for name in search.operators or ():
        if name not in _SYMBOLS and name not in _DEFAULT:
            hint = " Define it in search.custom_operators." if name in UNARY else suggest(name, [*"+-*", *_DEFAULT])
            raise SettingError(f'search.operators cannot hold "{name}".{hint}')
    return _ALWAYS | {_SYMBOLS.get(name, name) for name in (_DEFAULT if search.operators is None else search.operators)}


def uses_only(node: Node, operators: Collection[str]) -> bool:
    return all(
        each.op in operators or (each.op == "pow" and each.args[1].op == "num" and each.args[1].value.is_integer())
        for each in walk(node)
    )


def periodic_in(node: Node, angles: Collection[str]) -> bool:
    """Whether the angles appear only inside a sine or cosine, alone or as a difference."""
    if node.op in ("sin", "cos") and all(each.op in ("var", "sub") for each in walk(node.args[0])):
        return True
    return node.name not in angles if node.op == "var" else all(periodic_in(arg, angles) for arg in node.args)


@dataclass(frozen=True)
class Rules:
    """The constraints on one equation."""

    max_terms: int
    max_complexity: int | None
    required: tuple[Term, ...]
    known: Mapping[Term, float]
    forbidden: frozenset[str]
    signs: Mapping[str, int]
    factor: Node

    def admits_term(self, term: Term) -> bool:
        if term.shape in self.forbidden or term in self.known:
            return False
        if self.factor == ONE:
            return True
        needed, powers = term_of(self.factor), dict(term.powers)
        return all(powers.get(leaf, 0) >= n for leaf, n in needed.powers) and set(needed.atoms) <= set(term.atoms)

    def admits(self, equation: Equation) -> bool:
        given = {*self.required, *self.known}
        return (
            given <= set(equation.terms)
            and all(self.known.get(term, value) == value for term, value in equation.pairs())
            and len(equation.terms) <= max(self.max_terms, len(given))
            and all(term in given or self.admits_term(term) for term in equation.terms)
            and all(value * self.signs.get(term.shape, 0) >= 0 for term, value in equation.pairs())
            and (self.max_complexity is None or equation.complexity <= self.max_complexity)
        )


def rules_for(search: SearchSettings, states: Sequence[str], leaves: Sequence[Node]) -> dict[str, Rules]:
    """Each state's rules, with the user's terms parsed in the names of the leaves."""
    variables = {node.name for leaf in leaves if is_leaf(leaf) for node in walk(leaf) if node.op == "var"}
    operators = parse_operators(search.custom_operators)
    for key in ("required", "forbidden", "factor", "signs", "coefficients"):
        for state in getattr(search, key):
            if state not in states:
                raise SettingError(f'search.{key} names "{state}", which is no state.{suggest(state, states)}')

    def term(text: str) -> Term:
        equation = expanded(parse_known(text, variables, operators))
        if len(equation.terms) != 1:
            raise SettingError(f'"{text}" is a sum. In the settings of the search, give each term by itself.')
        return equation.terms[0]

    rules = {}
    for state in states:
        known = {term(text): value for text, value in search.coefficients.get(state, {}).items()}
        required = tuple(each for each in map(term, search.required.get(state, ())) if each not in known)
        forbidden = frozenset(term(text).shape for text in search.forbidden.get(state, ()))
        for each in (*required, *known):
            if each.shape in forbidden:
                raise SettingError(f'The term {each.shape} is both required and forbidden for "{state}".')
        signs = {
            term(text).shape: 1 if sign == "positive" else -1 for text, sign in search.signs.get(state, {}).items()
        }
        factor = parse_known(search.factor.get(state, "1"), variables, operators)
        rules[state] = Rules(search.max_terms, search.max_complexity, required, known, forbidden, signs, factor)
    return rules
