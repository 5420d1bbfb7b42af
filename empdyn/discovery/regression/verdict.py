"""From judged laws to a choice, with the front, the rivals and the support of each term."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import pandas as pd

from empdyn.base.expression import Node, names, with_numbers
from empdyn.base.findings import Finding
from empdyn.base.formula import quoted, to_text
from empdyn.base.model import Model
from empdyn.base.result import Result
from empdyn.base.series import Series
from empdyn.discovery.front import Entry, choose
from empdyn.discovery.regression.law import Law
from empdyn.discovery.regression.pool import Pool, Scored
from empdyn.discovery.regression.table import Constants, packed
from empdyn.discovery.rivalry import terms_of, with_rivals
from empdyn.discovery.terms import named
from empdyn.errors import SettingError, suggest

_MOST_SWAPS = 60


class Candidate(NamedTuple):
    """A law for every state."""

    score: float
    laws: tuple[Law, ...]
    deviance: float
    constants: int

    @property
    def key(self) -> tuple[object, ...]:
        return tuple(law.key for law in self.laws)

    @property
    def terms(self) -> set[tuple[int, str]]:
        return terms_of(law.equation for law in self.laws)


def combined(parts: Sequence[Scored]) -> Candidate:
    scores, laws, _, deviances, constants, _ = zip(*parts, strict=True)
    return Candidate(sum(scores), laws, sum(deviances), sum(constants))


def candidates_of(pools: Sequence[Pool]) -> list[Candidate]:
    """The best laws with one at a time swapped, and for each size the best laws that are no larger."""
    best, ranked = [pool.best() for pool in pools], [pool.ranked() for pool in pools]
    systems = [
        [*best[:index], other, *best[index + 1 :]]
        for index, pool in enumerate(pools)
        for other in (*ranked[index][:_MOST_SWAPS], *pool.leaders())
    ]
    for size in range(max(len(each.law.equation.terms) for each in best)):
        small = [[each for each in laws if len(each.law.equation.terms) <= size] for laws in ranked]
        systems += [[laws[0] for laws in small]] if all(small) else []
    return list({candidate.key: candidate for candidate in map(combined, systems)}.values())


def with_names(
    laws: Sequence[Law], series: Series, by_run: Sequence[str] | bool = ()
) -> tuple[dict[str, Node], Constants]:
    """The laws with named constants, and those constants. `by_run` may name some that are to vary by run."""
    taken = {*series.states, *series.inputs, series.time}
    naming = named([law.equation for law in laws], [law.known for law in laws], taken)
    by_run = () if isinstance(by_run, bool) else by_run
    for name in by_run:
        if name not in naming.values:
            raise SettingError(f'`by_run` names "{name}", which the law does not have.{suggest(name, naming.values)}')
    varying = [names([node], "par")[i] for node, law in zip(naming.laws, laws, strict=True) for i in law.varying]
    values = dict(naming.values)
    for node, law in zip(naming.laws, laws, strict=True):
        values |= law.run_values(names([node], "par"), series.runs)
    constants = packed(naming.laws, values, series.runs, [*varying, *by_run])
    return dict(zip(series.states, naming.laws, strict=True)), constants


@dataclass(frozen=True, eq=False)
class Verdict:
    """The outcome of a search. `judge` scores any laws as the candidates were scored."""

    candidates: Sequence[Candidate]
    chosen: Candidate
    front: pd.DataFrame
    judge: Callable[[Sequence[Law]], Candidate]
    empty: Sequence[str]
    """The states for which nothing was found."""


def decide(
    candidates: Sequence[Candidate],
    judge: Callable[[Sequence[Law]], Candidate],
    pools: Sequence[Pool],
    left: Callable[[str], str],
) -> Verdict:
    """Choose as `search.select` says. `left` writes the left side of a state's equation."""
    ranked = sorted((each for each in candidates if each.score < math.inf), key=lambda each: each.score)

    def entry(candidate: Candidate) -> Entry:
        lines = []
        for pool, law in zip(pools, candidate.laws, strict=True):
            naming = named([law.equation], [law.known])
            lines.append(f"{left(quoted(pool.state))} = {to_text(with_numbers(naming.laws[0], naming.values), 4)}")
        complexity = sum(law.equation.complexity for law in candidate.laws)
        return Entry("; ".join(lines), complexity, candidate.constants, candidate.deviance, candidate.score)

    cells = max(round(sum(pool.table.observations for pool in pools)), 2)
    front, index = choose([entry(each) for each in ranked], cells, pools[0].analysis.search.select)
    empty = [pool.state for pool, law in zip(pools, ranked[index].laws, strict=True) if pool.is_null(law)]
    return Verdict(ranked, ranked[index], front, judge, empty)


def support(verdict: Verdict, states: Sequence[str]) -> pd.DataFrame:
    """For each fitted term, the rise in deviance without it."""
    laws, rows = verdict.chosen.laws, []
    for index, (state, law) in enumerate(zip(states, laws, strict=True)):
        for position, term in enumerate(law.equation.terms):
            if term not in law.known:
                without = verdict.judge([*laws[:index], law.without(position), *laws[index + 1 :]])
                rows.append((state, to_text(term.node, 4), without.deviance - verdict.chosen.deviance))
    return pd.DataFrame(rows, columns=["state", "term", "excess"])


def with_verdict(result: Result, verdict: Verdict, nothing: Mapping[str, str], shift: float = 0.0) -> Result:
    """The result with the search's evidence. `nothing` says in words what each state's null law means."""
    chosen, series = verdict.chosen, result.series

    def model(candidate: Candidate) -> Model:
        laws, constants = with_names(candidate.laws, series)
        own = {name: result.model.constants[name] for name in names(result.model.noise_laws.values(), "par")}
        return replace(result.model, laws=laws, constants=constants.named() | own, by_run=constants.by_run)

    def is_unlike(candidate: Candidate) -> bool:
        return len(verdict.empty) < len(series.states) and not candidate.terms > chosen.terms

    others = [(each, each.score - chosen.score) for each in verdict.candidates if each.terms != chosen.terms]
    result = with_rivals(result, others, is_unlike, model)
    findings = [
        Finding(
            "nothing_found",
            "warning",
            f'No law for "{state}" does better than {nothing[state]}. '
            "If you expect one, add the inputs that drive it, or more rows.",
        )
        for state in verdict.empty
    ]
    front = verdict.front.assign(**{name: verdict.front[name] + shift for name in ("deviance", "mdl", "aic", "bic")})
    return replace(
        result,
        findings=(*findings, *result.findings),
        front=front,
        tables={"support": support(verdict, series.states), **result.tables},
    )
