"""Proposals for one equation at a time, from the term library. Every kind of law is searched for through these."""

import math
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from functools import lru_cache
from heapq import heappop, heappush
from typing import NamedTuple
from zlib import crc32

import numpy as np

from empdyn.base.arrays import Floats, Ints, floats
from empdyn.base.expression import ONE, Node, variable
from empdyn.discovery.description import constant_count, law_length, place_of
from empdyn.discovery.library import Library, build_library, evaluate
from empdyn.discovery.problem import Problem, refine
from empdyn.discovery.rules import rules_for
from empdyn.discovery.subsets import TIERS, best_subsets
from empdyn.discovery.terms import Equation, Term, equation_from, term_of
from empdyn.spec.law import SearchSettings

_PLAIN_SEEDS = 250


class Proposal(NamedTuple):
    """An equation with its score in a problem: deviance plus description length."""

    score: float
    equation: Equation
    deviance: float = math.nan


def _key(shape: str) -> int:
    return (crc32(shape.encode()) << 24) ^ crc32(shape[::-1].encode())


@lru_cache(maxsize=64)
def _shortest_subsets(lengths: tuple[float, ...], largest: int) -> Ints:
    """The subsets of least total length, padded with -1. A rich term is tried beside each, however badly it fits."""
    order = sorted(range(len(lengths)), key=lengths.__getitem__)
    found: list[list[int]] = []
    waiting: list[tuple[float, tuple[int, ...]]] = [(0.0, (0,))] if order and largest else []
    while waiting and len(found) < _PLAIN_SEEDS:
        ranks = heappop(waiting)[1]
        found.append([order[rank] for rank in ranks] + [-1] * (largest - len(ranks)))
        for following in ((*ranks[:-1], ranks[-1] + 1), (*ranks, ranks[-1] + 1)):
            if following[-1] < len(order) and len(following) <= largest:
                heappush(waiting, (sum(lengths[order[rank]] for rank in following), following))
    return np.array(found, np.int64).reshape(len(found), largest)


class Proposer:
    """Proposes equations for `states` in the `leaves` (variables and lags), whose values in the data are `rows`."""

    def __init__(
        self,
        states: Sequence[str],
        leaves: Sequence[Node],
        rows: Floats,
        search: SearchSettings,
        angles: Collection[str] = (),
    ) -> None:
        self.leaves, self.rows, self.search, self.angles = list(leaves), rows, search, angles
        self.rules = rules_for(search, states, leaves)
        self._libraries: dict[tuple[str, bool], tuple[Library, Floats, Floats, list[int]]] = {}

    def length(self, states: Sequence[str], equations: Sequence[Equation]) -> float:
        """The description length of the equations' form, without their constants."""
        return self.search.parsimony * law_length(equations, states, len(self.leaves))

    def _prices(self, state: str, terms: Iterable[Term]) -> tuple[Floats, Floats, list[int]]:
        """Each term's description length, its number of constants, and the key of its form."""
        rules, listed, choices = self.rules[state], list(terms), len(self.leaves)
        lengths = [
            self.search.parsimony * place_of(term, state, choices).length if rules.admits_term(term) else np.inf
            for term in listed
        ]
        return (
            np.array(lengths),
            np.array([constant_count(term) for term in listed], float),
            [_key(t.shape) for t in listed],
        )

    def _term(self, state: str, library: Library, index: int) -> Term:
        factor = self.rules[state].factor
        return library.term(index) if factor == ONE else term_of(factor, library.term(index).node)

    def _library(self, state: str, wide: bool) -> tuple[Library, Floats, Floats, list[int]]:
        if (state, wide) not in self._libraries:
            library = build_library(self.leaves, self.rows, variable(state), self.search, self.angles, wide)
            firsts, places = np.unique(library.shapes, return_inverse=True)
            lengths, counts, keys = self._prices(state, (self._term(state, library, index) for index in firsts))
            # A multiplier may cancel against its atom, and leave a form that the library already has.
            lengths[np.setdiff1d(np.arange(len(keys)), np.unique(keys, return_index=True)[1])] = np.inf
            self._libraries[state, wide] = library, lengths[places], counts[places], [keys[i] for i in places]
        return self._libraries[state, wide]

    def from_terms(
        self,
        state: str,
        problem: Problem,
        *,
        wide: bool = True,
        seeds: Sequence[Equation] = (),
        extra: Iterable[Term] = (),
        familiar: Collection[Term] = (),
        keep: int = 12,
        each: int = 1,
        width: int = 12,
        most: int | None = None,
    ) -> list[Proposal]:
        """The `keep` best equations, and `each` best of every smaller size, plain or not, in order of score.

        Without `wide` they are polynomials, apart from `extra` terms and those of the `seeds`, from which the search
        also starts. `familiar` terms stand elsewhere in the law, and are cheap. `most` lowers the limit on terms. Inner
        constants are left on their grids: see `refined`.
        """
        rules = self.rules[state]
        library, lengths, counts, keys = self._library(state, wide)
        given = [*rules.known, *rules.required]
        added = list(dict.fromkeys([*(term for seed in seeds for term in seed.terms), *familiar, *extra]))
        more_lengths, more_counts, more_keys = self._prices(state, added)
        for i, term in enumerate(added):
            if term in familiar and more_lengths[i] < np.inf:
                more_lengths[i], more_counts[i] = min(more_lengths[i], 2 * self.search.parsimony), 1
        lengths = np.append(lengths, more_lengths) + np.append(counts, more_counts) * math.log(problem.observations)
        forms = np.array(keys + more_keys, np.int64)

        with np.errstate(all="ignore"):
            others = evaluate([rules.factor, *(term.node for term in (*added, *given))], self.leaves, problem.rows)
            stock = library.columns(problem.rows)
            design = problem.transform(
                np.hstack([stock * others[:, :1] if rules.factor != ONE else stock, others[:, 1:]])
            )
            known, required = np.split(np.nan_to_num(design[:, len(lengths) :]), [len(rules.known)], axis=1)
            target = problem.target - known @ np.array(list(rules.known.values()))
            free, aim = design[:, : len(lengths)], target
            before = np.sqrt(np.einsum("ij,ij->j", free, free))
            if rules.required:
                basis = np.linalg.qr(required)[0]
                free, aim = free - basis @ (basis.T @ free), target - basis @ (basis.T @ target)
            norms = np.sqrt(np.einsum("ij,ij->j", free, free)) if rules.required else before
            usable = np.flatnonzero(np.isfinite(norms + lengths) & (norms > 1e-7 * before) & (norms > 0))
        # In order of form, the library's columns stand beside their neighbours on a grid.
        usable = usable[np.argsort(forms[usable], kind="stable")]
        gridded = np.append((np.diff(forms[usable]) == 0) & (usable[1:] < len(library)), False).astype(np.int64)
        unit = np.take(free, usable, axis=1) / norms[usable]

        largest = max(min((most or rules.max_terms) - len(given), int(problem.observations) // 3), 0)
        position = {added[usable[i] - len(library)]: i for i in np.flatnonzero(usable >= len(library)).tolist()}
        rich = np.array([*library.rich, *(bool(term.atoms) for term in added)], np.int64)[usable]
        origins: list[list[int]] = [[]]
        for seed in seeds:
            members = [position[term] for term in seed.terms if term in position][:largest]
            origins += [members, *(members[:i] + members[i + 1 :] for i in range(len(members)))]
        starts = np.array([origin + [-1] * (largest - len(origin)) for origin in origins], np.int64)
        if rich.any():
            plain = np.flatnonzero((rich == 0) & (usable < len(library)))
            plain = plain[np.argsort(usable[plain])]
            shortest = _shortest_subsets(tuple(np.round(lengths[usable[plain]]).tolist()), largest)
            starts = np.vstack([starts, np.append(plain, -1)[shortest]])
        gram, moments, squares = floats(unit.T @ unit), floats(aim @ unit), float(aim @ aim)
        floor, count = problem.rest + 1e-14 * squares + 1e-300, float(problem.observations)
        scores, sets = best_subsets(
            gram, moments, squares, floor, count, lengths[usable], forms[usable], rich, gridded, starts, width, 3
        )

        def equation(members: Ints) -> Equation:
            values = np.linalg.solve(gram[np.ix_(members, members)], moments[members]) / norms[usable[members]]
            terms = [
                self._term(state, library, i) if i < len(library) else added[i - len(library)] for i in usable[members]
            ]
            pairs = [*zip(terms, values, strict=True), *rules.known.items()]
            if rules.required:
                left = target - design[:, usable[members]] @ values
                pairs += zip(rules.required, np.linalg.lstsq(required, left)[0], strict=True)
            return equation_from(pairs)

        proposals: list[Proposal] = []
        taken: Counter[int] = Counter()
        ranked = np.argsort(scores, axis=None, kind="stable")[: np.isfinite(scores).sum()]
        longest = 0
        for group, slot in (divmod(place, width) for place in ranked.tolist()):
            size, tier = divmod(group, TIERS)
            if len(proposals) >= keep and (size > longest or taken[group] >= (each if tier == 1 else 1 + each // 3)):
                continue
            if rules.admits(candidate := equation(sets[group, slot, :size])):
                score = float(scores[group, slot])
                proposals.append(Proposal(score, candidate, score - lengths[usable[sets[group, slot, :size]]].sum()))
                taken[group], longest = taken[group] + 1, max(longest, size)
        return proposals

    def refined(self, state: str, problem: Problem, equation: Equation) -> Proposal:
        """The equation with all its constants optimized, inner ones too. One that breaks a rule scores infinity."""
        rules = self.rules[state]
        equation, squares = refine(equation, problem, self.leaves, rules.known)
        constants = sum(constant_count(term) for term in equation.terms if term not in rules.known)
        deviance = problem.observations * math.log(squares + problem.rest + 1e-300)
        score = deviance + self.length([state], [equation]) + constants * math.log(problem.observations)
        return Proposal(score if rules.admits(equation) else math.inf, equation, deviance)
