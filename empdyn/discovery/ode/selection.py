"""The end of a search: the front, the chosen law fitted to every row, and the evidence for it."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from empdyn.base.findings import Finding
from empdyn.base.formula import to_text
from empdyn.base.model import Model
from empdyn.base.result import Result
from empdyn.base.series import Series
from empdyn.discovery.front import RIVAL_MARGIN, Entry, choose
from empdyn.discovery.ode import noise
from empdyn.discovery.ode.conservation import conserving
from empdyn.discovery.ode.fitting import blank_model, finished
from empdyn.discovery.ode.judge import DELAY, Candidate, Judge, Law, contains
from empdyn.discovery.ode.record import Record, unbounded
from empdyn.discovery.ode.rivals import rival_finding, with_experiments
from empdyn.discovery.ode.rounds import Rounds
from empdyn.errors import FitError
from empdyn.spec.analysis import Analysis
from empdyn.spec.law import ErrorFamily

_MOST_RIVALS = 5


def model_of(judge: Judge, candidate: Candidate, series: Series) -> Model:
    naming = judge.named(candidate.law)
    form = blank_model(series, judge.analysis, dict(zip(series.states, naming.laws, strict=True)))
    fitted = dict(zip(candidate.fit.program.parameters, candidate.fit.constants.values.tolist(), strict=True))
    return replace(form, constants=naming.values | {name: fitted[name] for name in fitted if name.startswith(DELAY)})


def _drops(judge: Judge, law: Law) -> list[tuple[int, int, Law]]:
    return [
        (index, position, (*law[:index], equation.without(position), *law[index + 1 :]))
        for index, (equation, rules) in enumerate(zip(law, judge.rules, strict=True))
        for position, term in enumerate(equation.terms)
        if term not in rules.known and term not in rules.required
    ]


def _fill_front(judge: Judge) -> None:
    """Judge ever shorter laws, each without the term that its predecessor was least sure of."""
    current = judge.best
    while drops := _drops(judge, current.law):
        naming, fit = judge.named(current.law), current.fit
        places = [
            list(naming.values).index(naming.coefficient_names[index][position] or "") for index, position, _ in drops
        ]
        with np.errstate(all="ignore"):
            weights = [fit.constants.values[place] ** 2 * fit.form[place + 1, place + 1] for place in places]
        current = judge.consider([drops[int(np.argmin(weights))][2]], margin=math.inf)[0]
        if current.fit.deviance == math.inf:
            return


def _support(judge: Judge, chosen: Candidate, states: Sequence[str]) -> pd.DataFrame:
    """How much the deviance rises without each term. Where the rest cannot follow the data, its lower bound."""
    drops, model = _drops(judge, chosen.law), judge.named(chosen.law)
    rest = judge.consider([law for *_, law in drops], chosen.fit.shot.levels, math.inf if len(drops) <= 12 else 100.0)
    rows = []
    for (index, position, _), each in zip(drops, rest, strict=True):
        reached = np.isfinite(each.fit.deviances)
        excess = each.fit.deviances[reached][-1] - chosen.fit.deviances[reached][-1] if reached.any() else math.inf
        term = to_text(chosen.law[index].terms[position].node, 3)
        rows.append((states[index], term, model.coefficient_names[index][position], max(judge.share * excess, 0.0)))
    return pd.DataFrame(rows, columns=["state", "term", "constant", "excess"])


def selected(rounds: Rounds, whole: Record, series: Series, analysis: Analysis) -> Result:
    judge = rounds.judge
    if not rounds.stop():
        _fill_front(judge)
    candidates = [each for each in judge.ranked() if each.fit.deviance < math.inf]
    least = candidates[0].fit.deviance

    def entry(each: Candidate) -> Entry:
        complexity = sum(equation.complexity for equation in each.law)
        return Entry("", complexity, each.constants, each.fit.deviance, judge.score(each) + (1 - judge.share) * least)

    front, index = choose([entry(each) for each in candidates], judge.record.cells, analysis.search.select)
    by_score = {entry.mdl: each for entry, each in zip(map(entry, candidates), candidates, strict=True)}
    front["equations"] = ["; ".join(model_of(judge, by_score[score], series).lines()) for score in front.mdl]
    chosen = candidates[index]
    result = _on_every_row(judge, chosen, whole, series, analysis)

    def completed(each: Candidate) -> Model:
        return replace(
            model_of(judge, each, series), measurements=result.model.measurements, ranges=result.model.ranges
        )

    others = [each for each in candidates if not contains(each.law, chosen.law)]
    close = [
        (completed(each), excess)
        for each in others[:_MOST_RIVALS]
        if (excess := judge.score(each) - judge.score(chosen)) < RIVAL_MARGIN
    ]
    rivals, findings = with_experiments(result, close), list(result.findings)
    if not any(equation.terms for equation in chosen.law):
        findings.append(
            Finding(
                "nothing_found",
                "warning",
                "No law explains the data better than states that stand still. "
                "Try more rows, or inputs that drive them.",
            )
        )
    elif rivals:
        findings.append(rival_finding(rivals))
    if len(judge.record.series) < len(whole.series):
        findings.append(
            Finding(
                "sampled",
                "info",
                f"The search, the front and the terms' support used {len(judge.record.series):,} rows that stand "
                "for the record; the constants use every row.",
            )
        )
    tables = {**result.tables, **({} if rounds.stop() else {"support": _support(judge, chosen, series.states)})}
    runner_up = completed(others[0]) if others else None
    return replace(result, front=front, rivals=rivals, findings=tuple(findings), tables=tables, runner_up=runner_up)


def _family(sample: Record, whole: Record, analysis: Analysis) -> ErrorFamily:
    """The errors that the sample chose, if the whole record allows them."""
    allowed = noise.families(whole, analysis)
    return sample.family if sample.family in allowed else allowed[-1]


def _on_every_row(judge: Judge, chosen: Candidate, whole: Record, series: Series, analysis: Analysis) -> Result:
    model, record = model_of(judge, chosen, series), judge.record
    limits = {
        name: (chosen.fit.constants.lower[-1], chosen.fit.constants.upper[-1])
        for name in model.parameters
        if name.startswith(DELAY)
    }
    model, findings = conserving(model, record, chosen.fit)
    constants = unbounded([model.constants[name] for name in model.parameters], len(series.runs))
    for name, (low, high) in limits.items():
        constants.lower[model.parameters.index(name)], constants.upper[model.parameters.index(name)] = low, high
    if len(record.series) == len(whole.series):
        fit = record.fit(model.program, constants, near=chosen.fit.shot.levels)
    else:
        record = replace(whole, longest_delay=record.longest_delay)
        fit = record.fit(model.program, constants)
    if fit.deviance == math.inf:
        raise FitError("The law found on a sample of the rows cannot be followed over all of them. Try `kind: sde`.")
    if record.longest_delay:
        fit = record.loosened(fit)
    plain = analysis.model_copy(update={"start": {}, "bounds": {}, "fixed": {}})
    if record is judge.record:
        record, fit = noise.likeliest(record, fit, analysis)
    else:
        record, fit = noise.settled(record, fit, _family(judge.record, record, analysis), analysis.trials, 1)
    result = finished(model, record, fit, series, plain)
    return replace(result, analysis=analysis, findings=(*result.findings, *findings))
