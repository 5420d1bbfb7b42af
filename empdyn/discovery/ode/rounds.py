"""Rounds of proposing and judging, in which the best law so far is the smoother for the next proposals."""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field

import numpy as np

from empdyn.base.arrays import Floats
from empdyn.base.expression import Node, call, number, variable
from empdyn.discovery.description import constant_count
from empdyn.discovery.evolution import evolve
from empdyn.discovery.ode import noise, outliers
from empdyn.discovery.ode.judge import Candidate, Judge, Law, form_of
from empdyn.discovery.ode.record import Fit, Record
from empdyn.discovery.ode.response import Quadrature, fitted_problems, smoothed_problem
from empdyn.discovery.problem import Problem
from empdyn.discovery.proposer import Proposal, Proposer
from empdyn.discovery.rewrites import rewritten
from empdyn.discovery.terms import Equation, Term, constants_of, equation_from
from empdyn.spec.analysis import Analysis

_MOST_ROUNDS = 12
_WORTH_JUDGING = 16.0
_FEW_VARIABLES = 4
_LONG = 24.0

Option = tuple[float, Equation]
"""An equation with the deviance that it is expected to add to a law."""


def _swapped(law: Law, index: int, equation: Equation) -> Law:
    return (*law[:index], equation, *law[index + 1 :])


@dataclass
class Rounds:
    """A search among laws in one set of variables."""

    judge: Judge
    leaves: list[Node]
    proposer: Proposer
    stop: Callable[[], bool]
    extra: Callable[[Problem, Equation], Iterable[Term]] = lambda problem, equation: ()
    """Terms from outside the library, for an equation as it stands."""
    _seen: set[object] = field(default_factory=set)

    @classmethod
    def over(
        cls, record: Record, analysis: Analysis, stop: Callable[[], bool], timed: bool = False, delay: float = 0.0
    ) -> "Rounds":
        series = record.series
        leaves = [variable(name) for name in (*record.variables, *series.inputs)]
        leaves += [call("lag", variable(name), number(delay)) for name in series.states if delay]
        rows = Quadrature(record).table(leaves, record.path)
        if timed:
            # Time stands still for the library, whose terms in it come from `extra` alone.
            leaves, rows = [*leaves, variable(series.time)], np.pad(rows, ((0, 0), (0, 1)))
        proposer = Proposer(series.states, leaves, rows, analysis.search, series.angles)
        return cls(Judge(record, analysis, list(proposer.rules.values()), delay), leaves, proposer, stop)

    @property
    def states(self) -> tuple[str, ...]:
        return self.judge.record.series.states

    @property
    def few(self) -> bool:
        """Whether the wide library is small enough to be searched from the start."""
        return len(self.leaves) <= _FEW_VARIABLES

    def begin(self, wide: bool = True) -> None:
        """Find a first law that follows the data, with few terms from outside the polynomials."""
        rules = self.judge.rules
        self.judge.consider(
            [tuple(equation_from([*each.known.items(), *((term, 0.0) for term in each.required)]) for each in rules)]
        )
        self._open(wide=False)
        if wide and self.few and not self.stop():
            self._open(wide=True)
        self.improve(wide=False)

    def calibrate(self, values: Floats) -> None:
        """Estimate the errors and the outliers among `values` about the best law, and judge the leaders again."""
        judge = self.judge
        if judge.score(judge.best) == math.inf or self.stop():
            return
        record, fit = noise.likeliest(judge.record, self.smoothing(judge.best), judge.analysis)
        if (again := outliers.rescreened(record, values, fit.shot.levels, judge.analysis)) is not record:
            record, fit = noise.likeliest(again, fit, judge.analysis)
        if fit.deviance < math.inf:
            judge.moved_to(record, 12)

    def misfits(self) -> bool:
        record, fit = self.judge.record, self.judge.best.fit
        return fit.deviance == math.inf or bool(noise.misfitting(record, record.residuals(fit.shot.levels)))

    def unsatisfied(self) -> bool:
        """Whether the best law misfits, or is so long that it may stand in for a form that the library lacks."""
        law = self.judge.best.law
        return self.misfits() or any(
            self.proposer.length([s], [e]) > _LONG for s, e in zip(self.states, law, strict=True)
        )

    def conclude(self) -> None:
        """Score by unbroken trajectories alone, and count correlated residuals as fewer."""
        judge = self.judge
        before, judge.lenient = judge.best, False
        if judge.best is not before:
            self.improve(self.few)
        if judge.best.fit.deviance < math.inf:
            judge.share = noise.independence(judge.record, judge.record.residuals(judge.best.fit.shot.levels))
        if judge.share < 1:
            self.improve(self.few)

    def _open(self, wide: bool) -> None:
        """Judge first laws, from each equation's integral form over short windows and over long ones."""
        record = self.judge.record
        grid, laws = Quadrature(record), []
        for memory in (max(record.guide.span, 2), 4 * max(record.guide.span, 2)):
            pools = []
            for index, state in enumerate(self.states):
                problem = smoothed_problem(grid, self.leaves, index, memory)
                extra = self.extra(problem, Equation())
                pools.append(self.proposer.from_terms(state, problem, wide=wide, extra=extra, keep=6))
            laws += self._combined(
                [
                    [self._option(each, state, problem) for each in pool]
                    for state, pool in zip(self.states, pools, strict=True)
                ],
                4,
            )
            # The shortest equations are the likeliest to be integrable, and one law at least must be.
            for most in (0, 1, 2, 3):
                laws.append(
                    tuple(min(pool, key=lambda each: max(len(each.equation.terms), most)).equation for pool in pools)
                )
        self.judge.consider(laws)

    def _option(self, proposal: Proposal, state: str, problem: Problem) -> Option:
        equation = proposal.equation
        constants = sum(map(constant_count, equation.terms)) * math.log(problem.observations)
        return proposal.score - self.proposer.length([state], [equation]) - constants, equation

    def _combined(self, pools: Sequence[Sequence[Option]], count: int) -> list[Law]:
        """The laws of best expected score, with one option for each equation. Terms that they share cost less."""
        judge, each_constant = self.judge, self.judge.price(2) - self.judge.price(1)

        def score(option: tuple[float, Law]) -> float:
            added, law = option
            atoms = {atom for equation in law for term in equation.terms for atom in term.atoms}
            constants = sum(len(equation.terms) for equation in law) + sum(len(constants_of(atom)) for atom in atoms)
            return added + judge.length(law) + constants * each_constant

        beam = [(sum(pool[0][0] for pool in pools), tuple(pool[0][1] for pool in pools))]
        for index, pool in enumerate(pools):
            grown = [
                (added + more - pool[0][0], _swapped(law, index, new)) for added, law in beam for more, new in pool
            ]
            beam = sorted(grown, key=score)[: count if index == len(pools) - 1 else 2 * count]
        return [law for _, law in beam]

    def smoothing(self, candidate: Candidate) -> Fit:
        """The candidate's fit with as much freedom to jump as the data ask for."""
        fit, ladder = candidate.fit, self.judge.record.ladder
        rung = int(np.argmin(fit.deviances + np.array([6.0, 3.0, 0.0])))
        if ladder[rung] == fit.rung:
            return fit
        return self.judge.record.fit(fit.program, fit.constants, ladder[: rung + 1])

    def improve(self, wide: bool, evolving: bool = False) -> None:
        """Change one equation at a time, and then several, until the best law stays the best."""
        judge = self.judge
        for _ in range(_MOST_ROUNDS):
            best = judge.best
            key = (form_of(best.law), wide, evolving, judge.record, judge.share, judge.lenient)
            if key in self._seen or judge.score(best) == math.inf or self.stop():
                return
            self._seen.add(key)
            self._round(best, wide, evolving)
            evolving = False

    def _round(self, best: Candidate, wide: bool, evolving: bool) -> None:
        judge, fit = self.judge, self.smoothing(best)
        problems = fitted_problems(Quadrature(judge.record), self.leaves, fit, judge.share)
        pools = [self._proposals(best.law, index, problem, wide, evolving) for index, problem in enumerate(problems)]
        nodes, before = fit.shot.nodes, judge.score(best)
        judge.consider(self._combined([options for _, options in pools], 2), nodes)
        if judge.score(judge.best) < before - 40 and not evolving:
            return
        swaps = sorted(
            ((gain, index, option[1]) for index, pool in enumerate(pools) for gain, option in zip(*pool, strict=True)),
            key=lambda swap: swap[:2],
        )
        # The more a fit costs, the more the proposals' own ranking is trusted.
        affordable = max(int(3e6 / (judge.record.cells * (len(self.states) + best.constants) ** 1.5)), 6)
        swaps = [swap for swap in swaps if swap[0] < _WORTH_JUDGING][:affordable]
        judged: list[list[Option]] = [[(0.0, equation)] for equation in best.law]
        laws = {
            form_of(law := _swapped(best.law, index, equation)): (index, law) for _, index, equation in reversed(swaps)
        }
        ordered = list(reversed(laws.values()))
        for (index, _), each in zip(ordered, judge.consider([law for _, law in ordered], nodes), strict=True):
            added = judge.share * (judge.deviance(each) - judge.deviance(best))
            if added < 60 and each is not best:
                judged[index].append((added, each.law[index]))
        if len(judged) > 1:
            judge.consider(self._combined([pool[:12] for pool in judged], min(8, affordable // 2)), nodes)
        for leader in judge.ranked()[: 3 if affordable > 40 else 1]:
            if ("rewritten", leader) not in self._seen and not self.stop():
                self._seen.add(("rewritten", leader))
                judge.consider(self.neighbours(leader)[: affordable // 2], nodes)

    def neighbours(self, candidate: Candidate) -> list[Law]:
        """Laws a small simplification away."""
        rules = self.judge.rules
        laws = rewritten(candidate.law)
        return [law for law in laws if all(each.admits(equation) for each, equation in zip(rules, law, strict=True))]

    def _proposals(
        self, law: Law, index: int, problem: Problem, wide: bool, evolving: bool
    ) -> tuple[list[float], list[Option]]:
        """Equations for one state, best first, with the change in score that each is expected to bring."""
        state, proposer, current = self.states[index], self.proposer, law[index]
        familiar = [term for other, equation in enumerate(law) if other != index for term in equation.terms]
        standing = proposer.refined(state, problem, current)
        found = proposer.from_terms(
            state,
            problem,
            wide=wide,
            seeds=[current],
            extra=self.extra(problem, current),
            familiar=familiar,
            keep=14,
            each=5,
        )
        shared = {atom for term in familiar for atom in term.atoms}
        proposals = [standing]
        for proposal in found:
            atoms = {atom for term in proposal.equation.terms for atom in term.atoms if constants_of(atom)}
            if atoms - shared and proposal.score > standing.score + _WORTH_JUDGING / 2:
                # Inner constants on their grids may hide how well a short equation fits.
                if proposer.length([state], [proposal.equation]) > standing.score - self._option(
                    standing, state, problem
                )[0] and len(proposal.equation.terms) > len(current.terms):
                    continue
                proposal = proposer.refined(state, problem, proposal.equation)
            proposals.append(proposal)
        if evolving:
            seeds = [each.equation for each in sorted(proposals, key=lambda each: each.score)[:12]]
            proposals += evolve(proposer, state, problem, seeds, self.judge.analysis, self.stop)[:12]
        proposals = sorted(
            (each for each in proposals if each.score < math.inf or each is standing), key=lambda each: each.score
        )
        return [each.score - standing.score for each in proposals], [
            self._option(each, state, problem) for each in proposals
        ]
