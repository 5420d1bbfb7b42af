"""Proposals from outside the term library, by evolving expression trees.

Each generation mutates the terms of the living equations, and fits new functions among plain terms. The subset search
then recombines old and new terms, which is a crossover with the best coefficients already found, and the most
promising children have their inner constants optimized.
"""

from collections.abc import Callable, Sequence
from random import Random

from empdyn.discovery.mutation import Mutator
from empdyn.discovery.problem import Problem, refine
from empdyn.discovery.proposer import Proposal, Proposer
from empdyn.discovery.rewrites import rewritten
from empdyn.discovery.terms import Equation, equation_from, expanded
from empdyn.spec.analysis import Analysis

_BROOD = 2
_PATIENCE = 4
_SHORT = 3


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
    ranked = list(best.values())
    short = set(_by_size(ranked))
    return [proposal for rank, proposal in enumerate(ranked) if rank < count or proposal.equation in short]


def _by_size(ranked: Sequence[Proposal]) -> list[Equation]:
    """The two best equations of each size up to `_SHORT` terms."""
    sizes = range(1, _SHORT + 1)
    return [each for n in sizes for each in [p.equation for p in ranked if len(p.equation.terms) == n][:2]]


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
        # The best of each size breed as well: a long equation that fits by brute force has no way to the right form.
        elders = list(dict.fromkeys([*(proposal.equation for proposal in living[:5]), *_by_size(living)]))
        parents = [living[int(len(living) * random.random() ** 3)].equation for _ in range(size // 2)]
        parents += random.choices(elders, k=size // 2)
        terms = [term for parent in parents for _ in range(_BROOD) for term in mutator.offspring(parent)]
        brief = _by_size(living) or elders
        for scaffold in (mutator.scaffold(random.choice(brief)) for _ in range(size)):
            terms += [term for term in refine(scaffold, problem, proposer.leaves, iterations=7)[0].terms if term.atoms]
        children = proposer.from_terms(state, problem, wide=False, seeds=elders, extra=terms, keep=8, each=3, width=8)
        children = [child for child in children if child.equation.shape not in tried]
        short = [child.equation for child in children if len(child.equation.terms) <= _SHORT]
        novel = list(dict.fromkeys([*(child.equation for child in children[: max(size // 10, 2)]), *short]))
        # A small change to an inner constant shows its worth only once optimized, so some children skip the contest.
        novel += [child for parent in parents[: size // 4] if (child := mutator.varied(parent)).shape not in tried]
        novel += [child for (child,) in rewritten([living[0].equation]) if child.shape not in tried]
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
