"""Rounds of proposing and judging, in which the best law so far is the smoother for the next proposals."""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace

import numpy as np

from empdyn.base.arrays import Floats
from empdyn.base.expression import Node, call, number, variable
from empdyn.discovery.description import law_length
from empdyn.discovery.front import RIVAL_MARGIN
from empdyn.discovery.ode import misfit, noise
from empdyn.discovery.ode.judge import Candidate, Judge, Law, alike, form_of
from empdyn.discovery.ode.options import Option, combined, expected_score, swapped
from empdyn.discovery.ode.pools import Pools
from empdyn.discovery.ode.problems import fitted_problems, relaxing_problem, smoothed_problem
from empdyn.discovery.ode.quadrature import Quadrature
from empdyn.discovery.ode.record import Record
from empdyn.discovery.problem import Problem
from empdyn.discovery.proposer import Proposer
from empdyn.discovery.rewrites import rewritten
from empdyn.discovery.rules import Rules
from empdyn.discovery.terms import Equation, Term
from empdyn.spec.analysis import Analysis

_MOST_ROUNDS = 12
_WORTH_JUDGING = 16.0
_FEW_VARIABLES = 4
_LONG = 14.0
_LEAP = 50.0
_SURCHARGES = (0.0, 8.0, 20.0)


@dataclass
class Rounds:
    """A search among laws in one set of variables."""

    judge: Judge
    leaves: list[Node]
    proposer: Proposer
    stop: Callable[[], bool]
    extra: Callable[[Problem, Equation], Iterable[Term]] = lambda problem, equation: ()
    """Terms from outside the library, for an equation as it stands."""
    allowance: float = 2.5e8
    _centres: list[Law] = field(default_factory=list)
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

    @property
    def weary(self) -> bool:
        """Whether so much has been fitted that the data are unlikely to hold a law, and going on would only be slow."""
        return self.judge.work > self.allowance or self.stop()

    def begin(self, wide: bool = True) -> None:
        """Find a first law that follows the data, with few terms from outside the polynomials."""
        self.judge.null()
        # Richer laws come later, since one of them that fitted early would draw every round to its own neighbourhood.
        if self.few and len(self.states) > 1 and self.proposer.search.degree is None:
            proposer, search = self.proposer, self.proposer.search.model_copy(update={"degree": 2})
            quadratic = Proposer(self.states, self.leaves, proposer.rows, search, proposer.angles)
            plain = replace(self, proposer=quadratic, _seen=set())
            plain._open(wide=False)
            plain.improve(wide=False)
        self._open(wide=False)
        self.improve(wide=False)
        if wide and self.few and not self.stop():
            self._open(wide=True)

    def calibrate(self, values: Floats) -> None:
        """Estimate the errors and the outliers among `values` about the best law, and judge the leaders again."""
        judge = self.judge
        if judge.score(judge.best) == math.inf or self.stop():
            return
        # A short record may suit one law with one family of errors, and another law with another.
        best_few = judge.ranked()[: 120 // (judge.record.cells + 20)]
        sizes = {each.constants: each for each in reversed(judge.ranked()) if each.constants <= judge.best.constants}
        leaders = sorted(dict.fromkeys([*sizes.values(), *best_few]), key=judge.score)
        leaders = leaders[: max(min(1000 // judge.record.cells, 8), 1)]
        found = [
            (each, *noise.likeliest(judge.record, judge.record.loosened(each.fit), judge.analysis))
            for each in leaders
            if judge.score(each) < math.inf
        ]
        leader, record, fit = min(found, key=lambda f: f[2].deviance + noise.price(f[1]) + judge.charges(f[0]))
        if (again := noise.rescreened(record, values, fit.shot.levels, judge.analysis)) is not record:
            record, fit = noise.likeliest(again, fit, judge.analysis)
        if fit.deviance < math.inf:
            judge.moved_to(record, [leader, *judge.ranked()[: 12 if self.few else 2]])

    def misfitting(self) -> list[str]:
        record, fit = self.judge.record, self.judge.best.fit
        if fit.deviance == math.inf:
            return list(self.states)
        return misfit.misfitting(record, record.residuals(fit.shot.levels))

    def unsatisfied(self) -> list[int]:
        """The equations that misfit, or are so long that they may stand in for a form not yet proposed."""
        failing, law = self.misfitting(), self.judge.best.law
        return [
            index
            for index, (state, equation) in enumerate(zip(self.states, law, strict=True))
            if state in failing or (self.few and law_length([equation], [state], 2) > _LONG)
        ]

    def _temper(self) -> None:
        """Stop at once from chasing a solver's error with further terms, and resume if it proves to be none."""
        judge, record = self.judge, self.judge.record
        if judge.score(best := judge.best) < math.inf:
            residuals = record.residuals(best.fit.shot.levels)
            if misfit.systematic(record, residuals):
                judge.share = misfit.independence(record, residuals)
            elif judge.lenient and not misfit.misfitting(record, residuals):
                judge.share = 1.0

    def conclude(self) -> None:
        """Score by unbroken trajectories, unless there is a delay, and count correlated residuals as fewer.

        Where they are not correlated, the law may be exact, and its rivals are followed up as well.
        """
        judge = self.judge
        before, judge.lenient = judge.best, bool(judge.delay)
        judge.null()
        if judge.best is not before:
            self.improve(self.few)
        if judge.best.fit.deviance < math.inf:
            judge.share = misfit.independence(judge.record, judge.record.residuals(judge.best.fit.shot.levels))
        if judge.share < 1:
            self.improve(self.few)
        elif len(self.states) > 1:
            self._branch(RIVAL_MARGIN, wide=False)

    def _open(self, wide: bool) -> None:
        """Judge first laws, from each equation's integral form over short windows and over long ones."""
        record, proposer = self.judge.record, self.proposer
        grid, laws = Quadrature(record), []
        for memory in (max(record.guide.span, 2), 4 * max(record.guide.span, 2)):
            pools = []
            for index, state in enumerate(self.states):
                problem = smoothed_problem(grid, self.leaves, index, memory)
                found = proposer.from_terms(state, problem, wide=wide, extra=self.extra(problem, Equation()), keep=6)
                pools.append([Option(each.deviance, each.equation) for each in found])
            laws += combined(self.judge, pools, 4)
            # The shortest equations are the likeliest to be integrable, and one law at least must be.
            for most in (1, 2, 3) if all(pools) else ():
                laws.append(tuple(min((e for _, e in pool), key=lambda e: max(len(e.terms), most)) for pool in pools))
        self.judge.consider(laws)

    def improve(self, wide: bool, evolving: bool = False) -> None:
        """Change one equation at a time, and then several, until the best law stays the best."""
        judge = self.judge
        asked = evolving and judge.analysis.backend == "pysr"
        for _ in range(_MOST_ROUNDS if (self.few or not wide) and not self.weary else 3):
            self._temper()
            best = judge.best
            key = (form_of(best.law), wide, evolving, judge.record, judge.share, judge.lenient)
            if (
                key in self._seen
                or judge.score(best) == math.inf
                or (self.weary if wide and not asked else self.stop())
            ):
                return
            self._seen.add(key)
            self._round(best, wide, evolving)
            evolving = False
            if judge.hopeless():
                return

    def widen(self) -> None:
        """Leave the best law's neighbourhood: try fast states, and start rounds from other good laws."""
        judge, proposer = self.judge, self.proposer
        best, grid = judge.best, Quadrature(judge.record)
        if judge.score(best) == math.inf or self.weary:
            return
        fit, laws = judge.record.loosened(best.fit), []
        for index in self.unsatisfied()[:_FEW_VARIABLES] if judge.record.order == 1 else ():
            levels = fit.shot.levels.copy()
            levels[:, index] = judge.record.guide.levels[:, index]
            for pace in (0.4, 1.5):
                problem = relaxing_problem(grid, self.leaves, index, levels, pace)
                found = proposer.from_terms(self.states[index], problem, wide=False, keep=3, each=2)
                laws += [swapped(best.law, index, each.equation) for each in found]
        judge.consider(laws)
        self.improve(wide=True)
        self._branch(_LEAP, wide=True)

    def _branch(self, margin: float, wide: bool) -> None:
        """Start rounds from laws that score within `margin` of the best, and are unlike those started from so far.

        Later starts are ever shorter: errors in two equations may make up for each other, and hide the way out.
        """
        judge = self.judge
        for surcharge in _SURCHARGES if self.few else ():
            bar = judge.score(judge.best) + margin
            near = [each for each in judge.judged.values() if judge.score(each) < bar]
            near.sort(key=lambda each: judge.score(each) + surcharge * each.constants)  # noqa: B023
            fresh = (each for each in near if not any(alike(each.law, law) for law in self._centres))
            if self.weary or (centre := next(fresh, None)) is None:
                break
            self._round(centre, wide, evolving=False)
            self.improve(wide=True)

    def _round(self, best: Candidate, wide: bool, evolving: bool) -> None:
        judge, fit = self.judge, self.judge.record.loosened(best.fit)
        self._centres.append(best.law)
        # Proposals need enough observations to tell long equations apart, however few the judge counts.
        share = max(judge.share, min(30 * len(self.states) / judge.record.cells, 1.0))
        problems = fitted_problems(Quadrature(judge.record), self.leaves, fit, share)
        near, before = fit.shot.levels, judge.score(judge.best)
        options = Pools(judge, self.proposer, best.law, problems, judge.share / share)
        options.from_terms(wide, self.extra)
        options.simplify()
        joint = [*options.symmetric()[:4], *options.exchanging()[:6]] if self.few else []
        if evolving:
            asked = judge.analysis.backend == "pysr"
            options.evolve(range(len(best.law)) if asked else self.unsatisfied()[:_FEW_VARIABLES], self.stop)
        pools = options.ordered(sharing=wide and self.few)
        judge.consider([*combined(judge, [pool[:20] for pool in pools], 3), *joint], near)
        if judge.score(judge.best) < before - _LEAP and not evolving:
            return
        # The more a fit costs, the more the proposals' own ranking is trusted.
        affordable = max(int(4e6 / (judge.record.cells * (len(self.states) + best.constants) ** 1.5)), 6)
        bar = expected_score(judge, 0.0, best.law) + _WORTH_JUDGING
        swaps: dict[object, tuple[float, int, Law]] = {}
        for index, pool in enumerate(pools):
            for added, equation in pool:
                law = swapped(best.law, index, equation)
                if (score := expected_score(judge, added, law)) < bar:
                    swaps.setdefault(form_of(law), (score, index, law))
        ordered = sorted(swaps.values(), key=lambda swap: swap[:2])[:affordable]
        judged = [[Option(0.0, equation)] for equation in best.law]
        for (_, index, _), each in zip(ordered, judge.consider([law for *_, law in ordered], near), strict=True):
            added = judge.share * (judge.deviance(each) - judge.deviance(best))
            if added < _LEAP and each is not best:
                judged[index].append(Option(added, each.law[index]))
        if len(judged) > 1:
            judge.consider(combined(judge, [pool[:16] for pool in judged], min(8, affordable // 2)), near)
        for leader in judge.ranked()[: 4 if affordable > 40 else 1]:
            if leader not in self._seen and not self.stop():
                self._seen.add(leader)
                allowed = [law for law in rewritten(leader.law) if all(map(Rules.admits, judge.rules, law))]
                judge.consider(allowed[: affordable // 2], near)
