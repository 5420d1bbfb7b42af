"""Which kind of law lies behind a series: an ODE seen through noise, an SDE, a map, or none.

The series' texture says which kind to try first. Others are fitted only while that one leaves a doubt, and those that
were fitted are compared by likelihood and length.
"""

import math
from dataclasses import replace

import numpy as np
import pandas as pd

from empdyn.base.expression import names, walk
from empdyn.base.findings import Finding
from empdyn.base.result import Result
from empdyn.base.series import Series
from empdyn.discovery.contest import Contest, Estimator, has_finding, has_linear_laws, is_empty
from empdyn.discovery.patterns import persistence_of
from empdyn.discovery.specified import specify
from empdyn.discovery.texture import FEWEST_ROWS, ROUGH, SURELY_ROUGH, Texture, texture_of
from empdyn.errors import SettingError
from empdyn.spec.analysis import Analysis

_NAMES = {"ode": "an ODE", "sde": "an SDE", "map": "a map"}
_FEW, _SHORT, _LONG = 50, 500, 2000
_FAINT, _STRONG = 0.45, 0.6
"""Degrees of momentum."""
_CLEAN, _FINE = 0.96, 0.98
"""Degrees of persistence."""
_PREDICTABLE, _DRIVEN = 0.8, 4.0


def settled_kind(series: Series, analysis: Analysis) -> tuple[str, list[Finding]]:
    """The kind that the settings leave, or "auto", with the reason where `kind` itself does not give it."""
    if analysis.kind in ("ode", "map") and (analysis.diffusion or analysis.likelihood == "euler"):
        key = "diffusion" if analysis.diffusion else "likelihood: euler"
        raise SettingError(f"`{key}` belongs to an SDE, but `kind` is {analysis.kind}. Remove one of them.")
    if analysis.diffusion and not analysis.equations:
        raise SettingError("`diffusion` needs `equations` for the drift. To search for both, give `kind: sde` alone.")
    if analysis.by_run and series.group is None:
        raise SettingError("`by_run` needs `group`, the column that tells the runs apart.")
    for key in ("start", "bounds", "fixed"):
        if getattr(analysis, key) and not (analysis.equations or analysis.hypotheses):
            raise SettingError(
                f"`{key}` names constants of `equations`, and there are none. See `search.coefficients`."
            )
    if analysis.kind != "auto" or analysis.against == "derivative":
        return analysis.kind, []
    unobserved = [state for state in analysis.equations if state not in series.states]
    reasons = (
        ("sde", analysis.diffusion, "`diffusion` is given"),
        ("sde", analysis.likelihood == "euler", "the Euler likelihood is asked for"),
        ("map", analysis.max_lag, "`max_lag` is set"),
        ("ode", analysis.search.delays, "delays are allowed"),
        ("ode", analysis.initial or analysis.initial_time is not None, "initial values are given"),
        ("ode", unobserved and not _stochastic(analysis), "a state is unobserved and no `diffusion` is given"),
    )
    for kind, holds, reason in reasons:
        if holds:
            return kind, [Finding("kind", "info", f"The law is taken to be {_NAMES[kind]}, since {reason}.")]
    return "auto", []


def _stochastic(analysis: Analysis) -> bool:
    """Whether a setting says that there is process noise."""
    return analysis.measurement_noise != "auto" or analysis.correlated_noise is True


def _remembers(result: Result) -> bool:
    """Whether an ODE's residuals run in stretches, as they do where noise pushes the state itself about."""
    runs, counts = result.series.run_of_row, np.isfinite(result.residuals).sum(axis=0)
    return any(
        count and persistence_of(column, runs) > max(2.5 / math.sqrt(count), 0.1)
        for column, count in zip(result.residuals.T, counts, strict=True)
    )


def _predictability(result: Result) -> float:
    """The share of the changes between rows that the law foresees, for the state where that is greatest."""
    values = result.series.values
    misses, changes = (values - result.fitted[:, : values.shape[1]])[1:], np.diff(values, axis=0)
    both = np.isfinite(misses + changes)
    return float(np.max(1 - (misses**2).sum(axis=0, where=both) / ((changes**2).sum(axis=0, where=both) + 1e-300)))


def _lagged(series: Series, analysis: Analysis) -> tuple[str, str] | None:
    """The kind of specified equations that use lag(), with the reason."""
    lags = [node.args[1] for law in specify(series, analysis).laws.values() for node in walk(law) if node.op == "lag"]
    if not lags:
        return None
    if series.typical_step == 1 and all(lag.op == "num" and lag.value.is_integer() for lag in lags):
        return "either", ""
    return "ode", "its lag() is read as a delay in time. For a lag in rows, give `kind: map`"


def by_evidence(series: Series, analysis: Analysis, estimate: Estimator) -> Result:
    """The law of the kind that the data favour, with a finding that says why."""
    contest, texture = Contest(series, analysis, estimate), texture_of(series, analysis.order)
    lagged = _lagged(series, analysis) if analysis.equations else None
    if lagged:
        contest.enter("ode")
        if lagged[0] == "either" and (texture.roughness > ROUGH or not texture.persistent or not contest.results):
            contest.enter("map")
    elif _stochastic(analysis):
        contest.enter_stochastic(texture)
    elif analysis.equations and _may_be_a_curve(texture):
        contest.enter("ode")
    elif _seems_stochastic(texture, analysis.order, len(series.states)):
        contest.enter_stochastic(texture)
        if not contest.results or (analysis.equations and texture.rows < _LONG) or _leaves_doubt(contest, texture):
            contest.enter("ode")
    else:
        found = contest.enter("ode")
        if not found or (_remembers(found) and _looks_stochastic(found, texture)):
            contest.enter_stochastic(texture)

    kind = contest.winner(texture)
    result = contest.results[kind]
    reason = (
        f"The law is taken to be {_NAMES[kind]}, since {lagged[1]}."
        if lagged and lagged[1]
        else _reason(contest, texture, kind)
    )
    findings, tables = [Finding("kind", "info", reason), *result.findings], dict(result.tables)
    if kind == "sde" and has_linear_laws(result) and not is_empty(result) and _is_autoregression(result):
        message = "At even steps this linear SDE is the same process as an autoregression of first order."
        findings.append(Finding("equivalent", "info", f"{message} `kind: map` gives it in that form."))
    if len(contest.results) > 1:
        scores = pd.Series({each: contest.score(each) for each in contest.results})
        columns = {
            "kind": scores.index,
            "score": scores,
            "excess": scores - scores[kind],
            "selected": scores.index == kind,
        }
        tables["kinds"] = pd.DataFrame(columns).reset_index(drop=True)
    return replace(result, findings=tuple(findings), tables=tables)


def _may_be_a_curve(texture: Texture) -> bool:
    """Equations with no diffusion are meant as an ODE, unless the data plainly say otherwise."""
    diffuses = texture.rows >= _SHORT and not texture.momentum and texture.roughness > -ROUGH
    return texture.persistent and texture.roughness < 2 * ROUGH and not diffuses


def _plainly_rough(texture: Texture) -> bool:
    """Whether the paths are rough although the rows are so close that no curve could bend between them."""
    return texture.roughness > 4 * SURELY_ROUGH and texture.persistence > _FINE and not texture.rough_inputs


def _seems_stochastic(texture: Texture, order: int, states: int) -> bool:
    """Whether to begin with the laws that have process noise."""
    if not texture.persistent or _plainly_rough(texture):
        return True
    if not texture.momentum:
        return texture.roughness > (-ROUGH if texture.rows < _LONG else -SURELY_ROUGH)
    # A lone random walk often seems to have a little momentum, and is quickly ruled out.
    if states == order == 1 and texture.rows >= _FEW and texture.momentum < _STRONG and texture.roughness > ROUGH / 3:
        return True
    # Where the noise is this small beside the signal, a curve would show far more momentum.
    if texture.rows >= _LONG and texture.persistence > _CLEAN and texture.momentum < _FAINT and order == 1:
        return texture.roughness > -SURELY_ROUGH
    # A fast curve looks rough too, but its changes go on. The search for an ODE is dear on a long record that has none.
    weak = texture.momentum < _STRONG or order == 2
    return (
        weak
        and texture.rows > _SHORT
        and texture.roughness > (SURELY_ROUGH if texture.rows < _LONG or order == 2 else 0)
    )


def _driven_by_drift(result: Result) -> bool:
    """Whether the drift carries some state across its range far sooner than the noise would."""
    model, series, count = result.model, result.series, len(result.model.states)
    rows = np.column_stack([result.fitted, series.times, series.input_values])[: series.edges[1]]
    rows, values = rows[np.isfinite(rows).all(axis=1)][:: len(rows) // 2000 + 1], model.values(series.runs[0])
    drift, noise = (
        np.nan_to_num(each.evaluate(rows, values)[:, -count:]) ** 2 for each in (model.program, model.noise_program)
    )
    spreads = rows[:, len(model.variables) - count : len(model.variables)].std(axis=0)
    return bool(len(rows) and (np.sqrt(drift.mean(axis=0)) * spreads > _DRIVEN * noise.mean(axis=0)).any())


def _leaves_doubt(contest: Contest, texture: Texture) -> bool:
    """Whether an ODE might yet beat the SDE or the map that was fitted first."""
    best = contest.results[contest.winner(texture)]
    if not texture.persistent or _plainly_rough(texture):
        return False
    # Coarse steps make a fast curve look rough, but then the law foresees nearly all of each change.
    foreseen = best.model.order == 1 and texture.persistence > 0.1 and _predictability(best) > _PREDICTABLE
    if texture.rough_inputs or foreseen:
        return True
    if best.model.kind == "sde" and not best.model.noise_laws:
        return True
    if (
        best.model.kind == "sde"
        and best.model.measurements
        and texture.roughness < SURELY_ROUGH
        and _driven_by_drift(best)
    ):
        return True
    walks = is_empty(best) and not best.model.measurements
    return (
        texture.rows < _SHORT
        and not walks
        and bool(best.model.measurements or texture.momentum or texture.roughness < ROUGH)
    )


def _looks_stochastic(ode: Result, texture: Texture) -> bool:
    """Whether what an ODE leaves is rough. A wrong or incomplete ODE leaves smooth residuals, and stays an ODE."""
    if has_finding(ode, "slight_misfit"):
        return False
    # Real laws are approximate, and a few dozen rows cannot tell that from process noise.
    curved = texture.momentum > _STRONG or texture.rows < _FEW
    if texture.roughness > (ROUGH if curved else texture.momentum * ROUGH / 2 if texture.momentum else -ROUGH):
        return True
    # What a second-order SDE's noise does to its path is smooth, and measurement error soon hides the rest.
    return ode.model.order == 2 and has_finding(ode, "misfit")


def _is_autoregression(result: Result) -> bool:
    model, steps = result.model, np.diff(result.series.times)[np.diff(result.series.run_of_row) == 0]
    constant = all(law.op == "par" for law in model.noise_laws.values())
    plain = model.order == 1 and not model.measurements and bool(names(model.laws.values(), "var"))
    return constant and plain and bool(np.ptp(steps) < 1e-6 * steps.mean())


def _reason(contest: Contest, texture: Texture, kind: str) -> str:
    result = contest.results[kind]
    if not texture.persistent:
        look = "No state stays near its previous value, as it would in continuous time"
    elif texture.roughness > ROUGH:
        look = "From row to row the paths are rough, as if noise pushed the states themselves about"
    elif not texture.momentum:
        look = "A change in a state does not tend to go on, as it would along a curve"
    elif "ode" not in contest.results:
        look = "A change in a state goes on too little for the paths to be smooth curves under noise"
    elif texture.rows < FEWEST_ROWS:
        look = "So few rows can show no noise in the dynamics"
    else:
        look = "The data look like smooth curves under independent noise"
    sentences = [f"{look}."]
    for other in (each for each in contest.results if each != kind):
        excess = contest.score(other) - contest.score(kind)
        verdict = f"scores worse by {excess:.0f}" if excess >= 0.5 else "describes no other dynamics"
        verdict = (
            "leaves the pattern in the data unexplained"
            if excess < 0.5 and is_empty(contest.results[other])
            else verdict
        )
        sentences.append(f"{_NAMES[other][0].upper()}{_NAMES[other][1:]} was fitted too, and {verdict}.")
    if is_empty(result):
        sentences.append("No law of any kind does better than noise alone.")
    else:
        seen = " seen through measurement noise" if kind == "ode" else ""
        sentences.append(f"The law is therefore taken to be {_NAMES[kind]}{seen}. Set `kind` to choose another.")
    return " ".join(sentences)
