"""The search for an SDE's drift and diffusion."""

import json
import math
from dataclasses import replace

import pandas as pd

from empdyn.base.expression import size, variable
from empdyn.base.findings import Finding
from empdyn.base.formula import to_text
from empdyn.base.model import Model
from empdyn.base.result import Result
from empdyn.base.series import Series
from empdyn.base.workers import progress
from empdyn.discovery.front import Entry, choose
from empdyn.discovery.rivalry import with_rivals
from empdyn.discovery.sde import noises
from empdyn.discovery.sde.by_run import gain_by_run, varied_by_run
from empdyn.discovery.sde.form import extends, flattened, unflattened
from empdyn.discovery.sde.judge import Candidate, Judge
from empdyn.discovery.sde.optimum import FINE, maximize
from empdyn.discovery.sde.outcome import full_result, published
from empdyn.discovery.sde.proposals import Proposers
from empdyn.discovery.sde.record import record_of, with_euler_steps
from empdyn.discovery.sde.rounds import Rounds
from empdyn.discovery.sde.stepping import MARGIN, may_be_stepped, stepped
from empdyn.discovery.session import Session
from empdyn.errors import FitError
from empdyn.spec.analysis import Analysis

_SAVED = 3


def discover(series: Series, analysis: Analysis) -> Result:
    """Find the drift and the diffusion of every state."""
    record, session = record_of(series, analysis), Session(analysis.search)
    judge = Judge(record, Proposers(record, session))
    rounds, key = Rounds(judge), json.dumps(["sde", *record.variables])
    rounds.open()
    remarks = []
    with session.interruptible(), progress("Searching for an SDE") as bar:
        for law in session.resumed(key, [*judge.proposers.leaves, variable(series.time)]):
            judge.consider(unflattened(law), judge.best.fit.model)
        for _ in rounds.improvements():
            session.save(key, [flattened(each.form) for each in judge.ranked()[:_SAVED]])
            bar.update()
        if not session() and may_be_stepped(judge.best.copy().fit):
            euler = judge.under(with_euler_steps(record))
            if (gain := judge.score(judge.best) - euler.score(euler.best)) > MARGIN:
                rounds, judge = Rounds(euler, rounds.options), euler
                remarks = [stepped(euler.best.copy().fit, gain)]
        rounds.survey()
    return _reported(judge, [*remarks, *session.findings()])


def _complexity(model: Model) -> int:
    return sum(map(size, (*model.laws.values(), *model.noise_laws.values())))


def _reported(judge: Judge, remarks: list[Finding]) -> Result:
    record = judge.record
    ranked = [each for each in judge.ranked() if judge.score(each) < math.inf]
    if not ranked:
        raise FitError("No SDE was found that obeys the settings of the search. Loosen them.")
    scores = {each: judge.score(each) for each in ranked}
    if record.analysis.by_run is True:
        # Runs that differ look like one curved law when pooled, so the leader of each size is scored with them apart.
        for each in {len(each.fit.names): each for each in reversed(ranked)}.values():
            scores[each] -= gain_by_run(each.fit) if len(each.fit.names) <= len(ranked[0].fit.names) else 0.0
        ranked.sort(key=scores.__getitem__)
    models = [published(each.fit) for each in ranked]
    entries = [
        Entry("; ".join(model.lines()), _complexity(model), len(each.fit.names), each.fit.deviance, scores[each])
        for each, model in zip(ranked, models, strict=True)
    ]
    front, index = choose(entries, record.observations, record.analysis.search.select)
    chosen = ranked[index]
    fit = maximize(record, noises.with_best_family(chosen.copy().fit).model, FINE)
    result = full_result(varied_by_run(fit), ())
    others = [(each, scores[each] - scores[chosen]) for each in ranked if each is not chosen]
    result = with_rivals(result, others, lambda each: not extends(each.form, chosen.form), lambda e: published(e.fit))
    return replace(
        result,
        findings=(*remarks, *_emptiness(result.model), *result.findings),
        front=front,
        tables={**result.tables, "support": _support(chosen.with_fit(fit))},
    )


def _support(candidate: Candidate) -> pd.DataFrame:
    """For each term, about how far the deviance would rise without it."""
    states, rows = candidate.fit.model.states, []
    for index, (part, names) in enumerate(zip(candidate.form, candidate.naming.coefficient_names, strict=True)):
        kind = "drift" if index < len(states) else "diffusion"
        for term, name in zip(part.equation.terms, names, strict=True):
            if name and (kind == "drift" or len(names) > 1):
                rows.append(
                    (states[index % len(states)], kind, to_text(term.node, 4), candidate.fit.excess_without(name))
                )
    return pd.DataFrame(rows, columns=["state", "part", "term", "excess"])


def _emptiness(model: Model) -> list[Finding]:
    if any(law.op != "num" or law.value for law in model.laws.values()):
        return []
    if not model.noise_laws:
        what = "The values scatter independently about a constant level."
    elif all(law.op == "par" for law in model.noise_laws.values()):
        what = "The data show no drift, and cannot be told from a random walk."
    else:
        what = "The data wander without drift, under a noise whose size varies."
    advice = "A longer record, or a column that drives the system, might show a law."
    return [Finding("nothing_found", "warning", f"{what} {advice}")]
