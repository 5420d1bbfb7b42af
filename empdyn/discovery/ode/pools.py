"""The options that one round gathers for each equation of a law."""

import math
from collections.abc import Callable, Iterable
from itertools import combinations, takewhile

from empdyn.discovery.evolution import evolve
from empdyn.discovery.ode.judge import Judge, Law
from empdyn.discovery.ode.options import Option, expected_score, swapped
from empdyn.discovery.ode.problems import Neighbourhood
from empdyn.discovery.problem import Problem
from empdyn.discovery.proposer import Proposal, Proposer
from empdyn.discovery.rewrites import images, rewritten
from empdyn.discovery.terms import Equation, Term, constants_of, equation_from

_LEADING = 14
_SIMPLIFIED = 5
_MIRRORED = 48
_SYMMETRY = 24.0


class Pools:
    """Options with their deviances measured from that of each equation as it stands, and times `scale`."""

    def __init__(self, judge: Judge, proposer: Proposer, law: Law, problems: Neighbourhood, scale: float) -> None:
        self.judge, self.proposer, self.law, self.scale = judge, proposer, law, scale
        self.parts = list(zip(judge.record.series.states, problems.equations, strict=True))
        self.transfer = problems.transfer
        standing = [proposer.refined(*part, equation) for part, equation in zip(self.parts, law, strict=True)]
        self.origins = [each.deviance if math.isfinite(each.deviance) else math.nan for each in standing]
        self.pools = [[Option(0.0, equation)] for equation in law]

    def _options(self, index: int, proposals: Iterable[Proposal]) -> list[Option]:
        usable = [each for each in proposals if each.score < math.inf]
        if usable and math.isnan(self.origins[index]):
            self.origins[index] = usable[0].deviance
        return [Option(self.scale * (each.deviance - self.origins[index]), each.equation) for each in usable]

    def _sorted(self, index: int) -> list[Option]:
        def score(option: Option) -> float:
            return expected_score(self.judge, option.added, swapped(self.law, index, option.equation))

        return sorted(self.pools[index], key=score)

    def from_terms(self, wide: bool, extra: Callable[[Problem, Equation], Iterable[Term]]) -> None:
        """Add subsets of the library. Inner constants are taken off their grids, unless another equation has them."""
        for index, ((state, problem), current) in enumerate(zip(self.parts, self.law, strict=True)):
            familiar = [term for other, equation in enumerate(self.law) if other != index for term in equation.terms]
            shared = {atom for term in familiar for atom in term.atoms}
            more = extra(problem, current)
            for found in self.proposer.from_terms(
                state, problem, wide=wide, seeds=[current], extra=more, familiar=familiar, keep=20, each=6
            ):
                if any(
                    constants_of(atom) and atom not in shared for term in found.equation.terms for atom in term.atoms
                ):
                    found = self.proposer.refined(state, problem, found.equation)
                self.pools[index] += self._options(index, [found])

    def simplify(self) -> None:
        """Add simpler forms of the leading options that have inner constants, which may have to leave their grids."""
        for index in range(len(self.law)):
            rich = [each for _, each in self._sorted(index)[:_LEADING] if any(constants_of(t.node) for t in each.terms)]
            for equation in rich[:_SIMPLIFIED]:
                for (simpler,) in rewritten([equation]):
                    self._offered(index, simpler)

    def symmetric(self) -> list[Law]:
        """Laws in which a leading option has its images in other equations, best first. The images become options."""
        states, found = [state for state, _ in self.parts], []
        leading = [self._sorted(index)[: _MIRRORED // len(states) ** 2] for index in range(len(states))]
        for source, options in enumerate(leading):
            for added, equation in (each for each in options if each.equation.terms):
                for group in images(equation, source, states):
                    law, total = swapped(self.law, source, equation), added
                    for target, image in group.items():
                        option = self._offered(target, image)
                        law, total = swapped(law, target, option.equation), total + option.added
                    found.append((expected_score(self.judge, total, law), law))
        bar = expected_score(self.judge, 0.0, self.law) + _SYMMETRY
        return [law for score, law in sorted(found, key=lambda each: each[0]) if score < bar]

    def _offered(self, index: int, equation: Equation) -> Option:
        """The option of this form, which is refined and added if it is new."""
        shape = equation.shape
        if known := [each for each in self.pools[index] if each.equation.shape == shape]:
            return known[0]
        options = self._options(index, [self.proposer.refined(*self.parts[index], equation)])
        self.pools[index] += options
        return options[0] if options else Option(math.inf, equation)

    def exchanging(self) -> list[Law]:
        """The law with one more plain term, which passes an amount between two states. Neither alone may show it."""
        laws = []
        for gaining, losing in combinations(range(len(self.law)), 2):
            found = self.proposer.from_terms(
                self.parts[gaining][0], self.transfer(gaining, losing), wide=False, keep=3, width=3, most=1
            )
            gainer, loser = self.law[gaining], self.law[losing]
            # Those that follow the empty equation score worse than no exchange.
            for each in takewhile(lambda each: each.equation.terms, found):
                if (term := each.equation.terms[0]) not in (*gainer.terms, *loser.terms):
                    rate = each.equation.coefficients[0]
                    law = swapped(self.law, gaining, equation_from([*gainer.pairs(), (term, rate)]))
                    laws.append(swapped(law, losing, equation_from([*loser.pairs(), (term, -rate)])))
        return laws

    def evolve(self, indices: Iterable[int], stop: Callable[[], bool]) -> None:
        for index in indices:
            seeds = [each for rank, (_, each) in enumerate(self._sorted(index)) if rank < 10 or len(each.terms) <= 3]
            found = evolve(self.proposer, *self.parts[index], seeds, self.judge.analysis, stop)
            self.pools[index] += self._options(index, found[:16])

    def ordered(self, sharing: bool) -> list[list[Option]]:
        """The pools, best first.

        With `sharing`, a function that one equation might take up is offered to the others, since two may afford what
        one cannot.
        """
        pools = [self._sorted(index) for index in range(len(self.law))]
        for index, part in enumerate(self.parts if sharing else ()):
            others = [each for other, pool in enumerate(pools) if other != index for _, each in pool[:20]]
            if offered := {term.shape: term for each in reversed(others) for term in each.terms if term.atoms}:
                terms = list(offered.values())
                found = self.proposer.from_terms(*part, wide=False, seeds=[self.law[index]], familiar=terms, keep=6)
                taken = [each for each in found if set(each.equation.terms) & set(terms)]
                pools[index][_LEADING:_LEADING] = self._options(index, taken[:6])
        return pools
