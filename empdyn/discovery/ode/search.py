"""Find the ODE behind a series."""

import json
import math
from dataclasses import replace

from empdyn.base.findings import Finding
from empdyn.base.result import Result
from empdyn.base.series import Series
from empdyn.base.workers import progress
from empdyn.discovery import counts, outliers
from empdyn.discovery.ode.by_run import varying_by_run
from empdyn.discovery.ode.fitting import with_origin
from empdyn.discovery.ode.record import Record
from empdyn.discovery.ode.remedies import remedied
from empdyn.discovery.ode.rounds import Rounds
from empdyn.discovery.ode.selection import selected
from empdyn.discovery.ode.smoother import guides
from empdyn.discovery.ode.thinning import thinned
from empdyn.discovery.session import Session
from empdyn.errors import FitError, SettingError, suggest
from empdyn.spec.analysis import Analysis

_CLEARLY = 50.0


def discover(series: Series, analysis: Analysis) -> Result:
    """Search for a law, and fit the one chosen to every row."""
    counts.check_family(series, analysis)
    session = Session(analysis.search)
    findings: list[Finding] = []
    if analysis.by_run:
        result = varying_by_run(series, analysis, lambda run: searched(run, analysis, session)[1])
    else:
        record, rounds, findings = searched(series, analysis, session)
        result = selected(rounds, record, series, analysis)
    return replace(result, findings=(*result.findings, *findings, *session.findings()))


def searched(series: Series, analysis: Analysis, session: Session) -> tuple[Record, Rounds, list[Finding]]:
    """The whole record, the finished search on it or on a sample of it, and what the search has to remark."""
    whole = with_origin(series, analysis)
    kept = outliers.screened(whole, analysis)
    record, *coarse = (Record(kept, guide, analysis.order, initial=analysis.initial) for guide in guides(kept))
    for name in analysis.initial:
        if name not in record.variables:
            raise SettingError(f'`initial` names "{name}", which is no state.{suggest(name, record.variables)}')
    sample = thinned(record)
    values = whole.values if sample is record else sample.series.values
    rounds, findings = Rounds.over(sample, analysis, session), list[Finding]()
    key = json.dumps(["ode", *record.variables])
    with session.interruptible(), progress("Searching for an ODE", total=4) as bar:

        def reached() -> None:
            session.save(key, [each.law for each in rounds.judge.ranked()[:20]])
            bar.update()

        rounds.judge.consider(session.resumed(key, rounds.leaves))
        rounds.begin()
        for other in coarse if sample is record else ():
            (second := Rounds.over(other, analysis, session)).begin()
            if second.judge.score(second.judge.best) < rounds.judge.score(rounds.judge.best) - _CLEARLY:
                record, rounds = other, second
        reached()
        rounds.calibrate(values)
        rounds.improve(rounds.few)
        reached()
        if rounds.unsatisfied() and not rounds.judge.hopeless():
            rounds.widen()
            rounds.calibrate(values)
        if analysis.backend == "pysr" or (rounds.unsatisfied() and not rounds.judge.hopeless()):
            rounds.improve(wide=True, evolving=True)
            rounds.calibrate(values)
        reached()
        rounds.conclude()
        rounds, findings = remedied(rounds, values)
        reached()
    rounds.judge.lenient = bool(rounds.judge.delay)
    if not rounds.judge.judged or rounds.judge.score(rounds.judge.best) == math.inf:
        if session.reason == "was interrupted":
            raise KeyboardInterrupt
        raise FitError("No law that the search's settings allow can be followed over the data. Loosen them.")
    return record, rounds, findings
