"""The form in which the search holds an SDE."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from itertools import combinations
from typing import NamedTuple

from empdyn.base.expression import ZERO, Node, call, factors, product
from empdyn.base.model import Model
from empdyn.discovery.rivalry import terms_of
from empdyn.discovery.sde.likelihood import correlation_name
from empdyn.discovery.sde.noises import extras
from empdyn.discovery.terms import Equation, Naming, Term, named


class Part(NamedTuple):
    """The drift or the diffusion of one state."""

    equation: Equation
    rooted: bool = False
    """Whether the diffusion is the square root of the equation. A lone term's coefficient stands outside the root."""

    @property
    def shape(self) -> tuple[object, ...]:
        return self.rooted, self.equation.shape

    def law(self, node: Node) -> Node:
        """The drift or the amplitude, given the equation as an expression."""
        if not self.rooted or node == ZERO:
            return node
        if len(self.equation.terms) > 1:
            return call("sqrt", node)
        head, *rest = factors(node)
        return call("mul", head, call("sqrt", product(rest))) if rest else head


Form = tuple[Part, ...]
"""The drift of each state, and then the diffusion of each."""


def shape_of(form: Form) -> tuple[object, ...]:
    return tuple(part.shape for part in form)


def extends(form: Form, other: Form) -> bool:
    """Whether the form has every term of the other, and more."""
    return terms_of(part.equation for part in form) > terms_of(part.equation for part in other)


def flattened(form: Form) -> list[Equation]:
    """The form as equations alone, for a checkpoint: two for each part, of which a rooted one fills the second."""
    return [part.equation if part.rooted == rooted else Equation() for part in form for rooted in (False, True)]


def unflattened(equations: Sequence[Equation]) -> Form:
    pairs = zip(equations[::2], equations[1::2], strict=True)
    return tuple(Part(rooted, True) if rooted.terms else Part(plain) for plain, rooted in pairs)


def changed(form: Form, changes: dict[int, Part]) -> Form:
    return tuple(changes.get(index, part) for index, part in enumerate(form))


def model_of(form: Form, like: Model, known: Sequence[Collection[Term]]) -> tuple[Model, Naming]:
    """The form as a model with the states, measurement errors and correlations of another.

    `known` are the terms of each drift whose coefficients the user gave.
    """
    count = len(like.states)
    taken = {*like.variables, like.time, *like.inputs}
    naming = named([part.equation for part in form], [*known, *[()] * count], taken)
    laws = [part.law(node) for part, node in zip(form, naming.laws, strict=True)]
    noise_laws = {state: law for state, law in zip(like.states, laws[count:], strict=True) if law != ZERO}
    void = {correlation_name(*pair) for pair in combinations(like.states, 2) if not set(pair) <= set(noise_laws)}
    constants = naming.values | {name: value for name, value in extras(like).items() if name not in void}
    drifts = dict(zip(like.states, laws[:count], strict=True))
    return replace(like, laws=drifts, noise_laws=noise_laws, constants=constants), naming


def refreshed(form: Form, naming: Naming, model: Model) -> Form:
    """The form with the constants of its fitted model."""
    equations = naming.updated(model.constants)
    return tuple(part._replace(equation=equation) for part, equation in zip(form, equations, strict=True))
