"""Options for each equation of a law, and the laws that they combine into."""

from collections.abc import Sequence
from typing import NamedTuple

from empdyn.base.expression import Node
from empdyn.discovery.ode.judge import Judge, Law
from empdyn.discovery.terms import Equation, constants_of

_SHARING = 20.0
_BALANCED = 0.1


class Option(NamedTuple):
    """An equation with the deviance that it is expected to add to a law."""

    added: float
    equation: Equation


def swapped(law: Law, index: int, equation: Equation) -> Law:
    return (*law[:index], equation, *law[index + 1 :])


def expected_score(judge: Judge, added: float, law: Law) -> float:
    pairs = [pair for equation in law for pair in equation.pairs()]
    atoms, first = {atom for term, _ in pairs for atom in term.atoms}, dict[Node, float]()
    # A term that gives to one state about what it takes from another is likely to need one coefficient.
    constants = sum([abs(first.setdefault(term.node, rate) + rate) >= _BALANCED * abs(rate) for term, rate in pairs])
    constants += sum(len(constants_of(atom)) for atom in atoms)
    return added + judge.length(law) + judge.price(constants)


def _promising(judge: Judge, pools: Sequence[Sequence[Option]], index: int) -> list[Option]:
    """One equation's options, best first, without those that no sharing could make up for."""
    law = tuple(pool[0].equation for pool in pools)
    scores = [expected_score(judge, added, swapped(law, index, equation)) for added, equation in pools[index]]
    order = sorted(range(len(scores)), key=scores.__getitem__)[: max(60 // len(pools), 4)]
    return [pools[index][place] for place in order if scores[place] < scores[order[0]] + _SHARING]


def combined(judge: Judge, pools: Sequence[Sequence[Option]], count: int) -> list[Law]:
    """The laws of best expected score, with one option for each equation. What they share costs less."""
    if not all(pools):
        return []
    pools = [_promising(judge, pools, index) for index in range(len(pools))]
    beam = [(sum(pool[0].added for pool in pools), tuple(pool[0].equation for pool in pools))]
    for index, pool in enumerate(pools):
        grown = [(added + more - pool[0].added, swapped(law, index, new)) for added, law in beam for more, new in pool]
        beam = sorted(grown, key=lambda each: expected_score(judge, *each))
        beam = beam[: count if index == len(pools) - 1 else max(count, 24 // len(pools))]
    return [law for _, law in beam]
