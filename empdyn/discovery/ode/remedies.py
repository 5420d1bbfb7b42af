"""What a search tries beyond the states as they are now: time itself, a delay, and a second order."""

import math
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from empdyn.base.arrays import Floats
from empdyn.base.expression import number, walk
from empdyn.base.findings import Finding
from empdyn.discovery.ode import misfit
from empdyn.discovery.ode.forcing import forcing_terms
from empdyn.discovery.ode.judge import Candidate, Judge
from empdyn.discovery.ode.problems import smoothed_problem
from empdyn.discovery.ode.quadrature import Quadrature
from empdyn.discovery.ode.record import Record
from empdyn.discovery.ode.rounds import Rounds
from empdyn.discovery.ode.starting import delay_range
from empdyn.errors import SettingError

_DELAYS = 28
_CLEAR = 30.0
_FEWEST_ROWS = 30


class _Remedy(NamedTuple):
    rounds: Rounds
    gain: float
    """The fall in score for each measurement, from the law without the remedy."""

    @property
    def helps(self) -> bool:
        return self.gain * self.rounds.judge.record.cells > _CLEAR


def _merit(judge: Judge, candidate: Candidate) -> float:
    """A score that compares between searches: every measurement counts, and so does every initial state."""
    plain = replace(judge, share=1.0, lenient=True)
    return plain.score(candidate) + judge.record.course.anchors.size * math.log(judge.record.cells)


def _finished(rounds: Rounds, base: Rounds, values: Floats, wide: bool) -> _Remedy:
    rounds.begin(wide)
    rounds.calibrate(values)
    rounds.improve(wide and rounds.few)
    judge = rounds.judge
    before = judge.fitted(base.judge.best.law) if judge.delay else base.judge.best
    gain = _merit(judge if judge.delay else base.judge, before) - _merit(judge, judge.best)
    return _Remedy(rounds, gain / judge.record.cells if not math.isnan(gain) else -math.inf)


def _afresh(base: Rounds, timed: bool = False, delay: float = 0.0, order: int | None = None) -> Rounds:
    """A new search on the same rows. The errors that a poor law showed are not kept."""
    record, analysis = base.judge.record, base.judge.analysis
    longest = 1.25 * delay
    record = replace(record, measurements={}, levels=None, longest_delay=longest, order=order or record.order)
    return replace(Rounds.over(record, analysis, base.stop, timed, delay), allowance=base.allowance / 4)


def _timed(base: Rounds, values: Floats) -> _Remedy:
    rounds, record = _afresh(base, timed=True, delay=base.judge.delay), base.judge.record
    fastest = min(math.pi, 4 / record.guide.span) / record.series.typical_step
    rounds.extra = partial(forcing_terms, rounds.leaves, fastest)
    rounds.judge.consider([base.judge.best.law])
    return _finished(rounds, base, values, wide=True)


def _delayed(base: Rounds, values: Floats, limits: tuple[float, float], wide: bool) -> _Remedy:
    """Scan the delays in integral form, search at the best, and again at the delay that its law then prefers."""
    scan = _afresh(base, delay=limits[1] / 1.25)
    record, proposer = scan.judge.record, scan.proposer
    grid, delays, scores = Quadrature(record), np.geomspace(*limits, _DELAYS), []
    for delay in delays:
        leaves = [leaf._replace(args=(leaf.args[0], number(delay))) if leaf.args else leaf for leaf in scan.leaves]
        problems = [
            smoothed_problem(grid, leaves, index, max(record.guide.span, 2)) for index in range(len(scan.states))
        ]
        best = [
            proposer.from_terms(state, each, wide=False, keep=1)
            for state, each in zip(scan.states, problems, strict=True)
        ]
        # On a cycle, a delay and that delay plus a period fit alike; the shorter is preferred.
        scores.append(sum(each[0].score for each in best if each) + 4 * math.log(delay))
    rounds = _afresh(base, delay=float(delays[np.argmin(scores)]))
    rounds.begin(wide=False)
    fit = rounds.judge.best.fit
    delay = float(np.clip(fit.constants.values[-1], *limits)) if fit.program.lags else rounds.judge.delay
    return _finished(rounds if delay == rounds.judge.delay else _afresh(base, delay=delay), base, values, wide)


def _lags(remedy: _Remedy) -> bool:
    return any(node.op == "lag" for equation in remedy.rounds.judge.best.law for node in walk(equation.node))


def _falls_short(rounds: Rounds) -> bool:
    fit, record = rounds.judge.best.fit, rounds.judge.record
    if fit.deviance < math.inf and misfit.systematic(record, record.residuals(fit.shot.levels)):
        return False
    return fit.deviance == math.inf or misfit.largest_miss(rounds.judge.record, fit.shot.levels)[2] > misfit.SLIGHT


def _is_forced(rounds: Rounds) -> bool:
    """Whether a term or two in time remove the misfit. Many would trace any curve that repeats."""
    clock = rounds.leaves[-1]
    terms = {term for equation in rounds.judge.best.law for term in equation.terms if clock in walk(term.node)}
    return len(terms) <= 2 and not _falls_short(rounds)


def remedied(rounds: Rounds, values: Floats) -> tuple[Rounds, list[Finding]]:
    """The search whose law is to be reported, and what the remedies that were not adopted have shown."""
    record, search = rounds.judge.record, rounds.judge.analysis.search
    limits = delay_range(record)
    if search.delays:
        chosen = limits if search.delays is True else search.delays
        if not chosen[0] <= chosen[1] <= 2.5 * limits[1]:
            raise SettingError(
                f"search.delays must give the shortest delay, then a longest of at most {2.5 * limits[1]:g}."
            )
        if (delayed := _delayed(rounds, values, chosen, wide=True)).gain > 0 and _lags(delayed):
            rounds = delayed.rounds
            rounds.conclude()
    short = _falls_short(rounds) and len(record.series) >= _FEWEST_ROWS and not rounds.stop()
    timed = (
        _timed(rounds, values)
        if search.explicit_time is True or (search.explicit_time and short and search.degree is None and rounds.few)
        else None
    )
    diagnoses: dict[str, _Remedy] = {}
    # A restricted search is expected to fall short, and many states would make these further searches slow.
    if short and len(record.variables) <= 2 and not rounds.judge.delay and search.degree is None:
        if record.order == 1:
            diagnoses["missing_state"] = _finished(
                _afresh(rounds, order=2), rounds, values, wide=len(record.variables) == 1
            )
        if not search.delays and _lags(delayed := _delayed(rounds, values, limits, wide=False)):
            diagnoses["memory"] = delayed
    rival = max((each.gain for each in diagnoses.values()), default=0.0)
    if timed and timed.gain > 0 and (search.explicit_time is True or (timed.gain > rival and _is_forced(timed.rounds))):
        timed.rounds.conclude()
        second = diagnoses.get("missing_state")
        return timed.rounds, [_finding("missing_state", second)] if second and second.gain > 0.9 * timed.gain else []
    helping = sorted(((code, each) for code, each in diagnoses.items() if each.helps), key=lambda item: -item[1].gain)
    findings = [_finding(code, each) for code, each in helping if code == "missing_state" or each.gain == rival]
    if not findings and not rounds.judge.delay and _turns_back(record):
        message = (
            "The state both rises and falls, which no ODE in one state can do: a state is missing, or the system has "
            "memory. Try `order=2`, `search.delays: true`, an input, or a specified model with an unobserved state."
        )
        findings.append(Finding("missing_state", "warning", message))
    return rounds, findings


def _turns_back(record: Record) -> bool:
    """Whether a lone state with no input goes both up and down by far more than its noise."""
    if len(record.variables) > 1 or record.series.inputs:
        return False
    blur = 6 * float(np.median(record.guide.deviations))
    for levels in (record.guide.levels[part, 0] for part in record.series.slices()):
        rise, fall = (levels - np.minimum.accumulate(levels)).max(), (np.maximum.accumulate(levels) - levels).max()
        if min(rise, fall) > max(blur, 0.25 * np.ptp(levels)):
            return True
    return False


def _finding(code: str, remedy: _Remedy) -> Finding:
    if code == "memory":
        return Finding(
            code,
            "warning",
            f"The system seems to have memory: a law with a delay of about {remedy.rounds.judge.delay:.3g} fits far "
            "better than any without. Set `search.delays: true` to find it. A missing state can look the same.",
        )
    return Finding(
        code,
        "warning",
        "A state seems to be missing: the rates also depend on where the states are heading, and a law of second order "
        "fits far better. If the missing state is a velocity, set `order=2`. Otherwise measure it, or specify a model "
        "in which it is unobserved.",
    )
