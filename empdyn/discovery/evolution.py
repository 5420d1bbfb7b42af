"""Proposals from outside the term library, by evolving expression trees.

Each generation mutates the terms of the living equations. The subset search then recombines old and new terms, which
is a crossover with the best coefficients already found, and the most promising children have their inner constants
optimized.
"""

from collections.abc import Callable, Sequence
from random import Random

from empdyn.discovery.mutation import Mutator
from empdyn.discovery.problem import Problem
from empdyn.discovery.proposer import Proposal, Proposer
from empdyn.discovery.terms import Equation, equation_from, expanded
from empdyn.spec.analysis import Analysis

_BROOD = 4
_PATIENCE = 4


def evolve(
    proposer: Proposer,
    state: str,
    problem: Problem,
    seeds: Sequence[Equation],
    analysis: Analysis,
    stop: Callable[[], bool] = lambda: False,
) -> list[Proposal]:
    """The best equations that evolution finds from the seeds, in order of score, with their constants optimized."""
    search = analysis.search
    if search.iterations == 0:
        return []
    if analysis.backend == "pysr":
        found = _by_pysr(proposer, state, problem, analysis)
    else:
        found = []
        for restart in range(search.restarts if search.degree is None else 0):
            found += _generations(
                proposer, state, problem, seeds, Random(f"{analysis.seed} {restart} {len(seeds)}"), stop
            )
    return _fittest(found, len(found))


def _fittest(proposals: Sequence[Proposal], count: int) -> list[Proposal]:
    best: dict[tuple[str, ...], Proposal] = {}
    for proposal in sorted(proposals, key=lambda each: each.score):
        if proposal.score < float("inf"):
            best.setdefault(proposal.equation.shape, proposal)
    return list(best.values())[:count]


def _generations(
    proposer: Proposer,
    state: str,
    problem: Problem,
    seeds: Sequence[Equation],
    random: Random,
    stop: Callable[[], bool],
) -> list[Proposal]:
    size, mutator = proposer.search.population, Mutator(proposer, problem.rows, random)
    living = _fittest([proposer.refined(state, problem, seed) for seed in seeds], size)
    tried, idle = {proposal.equation.shape for proposal in living}, 0
    for _ in range(proposer.search.iterations):
        if not living or stop() or idle >= max(_PATIENCE, proposer.search.iterations // 3):
            break
        parents = [living[int(len(living) * random.random() ** 3)].equation for _ in range(size)]
        terms = [term for parent in parents for _ in range(_BROOD) for term in mutator.offspring(parent)]
        elders = [proposal.equation for proposal in living[:8]]
        children = proposer.from_terms(state, problem, wide=False, seeds=elders, extra=terms, keep=size // 2, width=10)
        novel = [child.equation for child in children if child.equation.shape not in tried][: max(size // 8, 2)]
        # A small change to an inner constant shows its worth only once optimized, so some children skip the contest.
        novel += [child for parent in parents[: size // 8] if (child := mutator.varied(parent)).shape not in tried]
        tried.update(child.shape for child in novel)
        record = living[0].score
        living = _fittest([*living, *(proposer.refined(state, problem, child) for child in novel)], size)
        idle = 0 if living[0].score < record - 1 else idle + 1
    return living


def _by_pysr(proposer: Proposer, state: str, problem: Problem, analysis: Analysis) -> list[Proposal]:
    from empdyn.discovery.pysr import propose

    rules, front = proposer.rules[state], propose(problem.rows, *problem.pointwise, proposer.leaves, analysis)
    equations = []
    for found in map(expanded, front):
        pairs = [(term, value) for term, value in found.pairs() if term not in rules.known]
        equations.append(equation_from([*pairs, *rules.known.items(), *((term, 0.0) for term in rules.required)]))
    refined = [proposer.refined(state, problem, equation) for equation in equations]
    return refined + proposer.from_terms(state, problem, wide=False, seeds=[each.equation for each in refined])
