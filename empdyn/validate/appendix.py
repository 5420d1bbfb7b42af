"""The recovery test: whether data like the user's can identify the law that was selected."""

from collections import Counter
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from empdyn.base.expression import map_leaves, parameter
from empdyn.base.findings import Finding
from empdyn.base.model import Model
from empdyn.base.result import Result, check_result
from empdyn.spec.analysis import Analysis, analysis_from
from empdyn.validate.alternatives import best_rival, null_source
from empdyn.validate.record import Record, record_of
from empdyn.validate.refitting import attempt, each_fit, form_of, repeated
from empdyn.validate.replicates import Source, correlated_noise, memory_of
from empdyn.validate.verdict import NULL, RIVAL, SELECTED, verdict_of, wilson

_SIMULATIONS_A_REPLICATE = 5


@dataclass(frozen=True, eq=False)
class Recovery:
    """How often the law comes back from data that it made, and from data that it did not."""

    verdict: str
    """`identifiable`, `inconclusive`, `not identifiable`, `misfit` or `nothing found`."""
    message: str
    searched: bool
    """Whether a search was repeated. A specified law appears if it fits, with much the same constants."""
    sources: pd.DataFrame
    """For each law simulated: how often the selected one `appeared`, with a 95% interval. A failure counts as not."""
    constants: pd.DataFrame
    """By name: bias, and coverage by the 95% intervals, over the selected law's replicates that kept its form."""
    estimates: pd.DataFrame
    forms: pd.DataFrame
    """What was found in place of it, and how often."""
    noise: str
    findings: tuple[Finding, ...] = ()


@dataclass(frozen=True, eq=False)
class _Outcome:
    simulated: bool
    form: str = "failed"
    appeared: bool = False
    parameters: pd.DataFrame | None = None


def recovery_test(
    result: Result, analysis: Analysis | None = None, *, replicates: int | None = None
) -> Recovery | None:
    """Simulate the selected law, its best rival and a null model, and repeat the search or the fit on each data set.

    The data keep the user's times, gaps, inputs and noise level, and the residuals' autocorrelation. With no
    replicates there is no test.
    """
    check_result(result)
    analysis, series, searched = analysis or result.analysis, result.series, not result.analysis.equations
    if replicates is not None:
        analysis = analysis.model_copy(
            update={"appendix": analysis_from({"appendix": {"replicates": replicates}}).appendix}
        )
    asked = analysis.appendix.replicates
    own, false = _default_replicates(result) if asked is None else (asked, asked)
    if not own:
        return None
    record, partials = record_of(result), memory_of(result)
    noise = correlated_noise(series, partials)
    sources = {SELECTED: (Source(record, noise), _text(result.model))}
    if not _found_nothing(result):
        if (rival := best_rival(result, record)) is not None:
            rival = replace(rival, measurements=record.model.measurements)
            sources[RIVAL] = (Source(Record(rival, series, record.states), noise), _text(rival))
        sources[NULL] = null_source(record)
    tasks = [
        (name, [analysis.seed, number, index])
        for number, name in enumerate(sources)
        for index in range(own if name == SELECTED else false)
    ]
    found = each_fit(lambda task: _trial(result, sources[task[0]][0], *task), tasks, analysis.threads, "Recovery test")
    outcomes = {name: [each for task, each in zip(tasks, found, strict=True) if task[0] == name] for name in sources}
    table = pd.DataFrame([_summary(name, sources[name][1], each) for name, each in outcomes.items()])
    fits = {number: each.parameters for number, each in enumerate(outcomes[SELECTED], 1) if each.parameters is not None}
    estimates, constants = _constants(result, fits)
    forms = [
        (name, *pair) for name, each in outcomes.items() for pair in Counter(one.form for one in each).most_common()
    ]
    verdict, message = verdict_of(result, table, constants, searched)
    finding = Finding("recovery", "info" if verdict in ("identifiable", "nothing found") else "warning", message)
    return Recovery(
        verdict, message, searched, table, constants, estimates,
        pd.DataFrame(forms, columns=["source", "law", "count"]), _noise_text(result, partials), (finding,),
    )  # fmt: skip


def _default_replicates(result: Result) -> tuple[int, int]:
    """From the selected law and from each false one: enough to tell always from never, and more where they are cheap.

    Data that a law cannot fit take by far the longest.
    """
    work = result.series.values.size * len(result.series.states)
    if result.analysis.equations:
        return (20, 4) if work <= 10_000 else (10, 2)
    return (4, 3) if work <= 40_000 else (2, 1)


def _trial(result: Result, source: Source, name: str, seed: list[int]) -> _Outcome:
    """A path that runs away is no data set that the user could have had, so another is drawn."""
    tries = (attempt(source.series, [*seed, number])[0] for number in range(_SIMULATIONS_A_REPLICATE))
    series = next((each for each in tries if each is not None), None)
    if series is None:
        return _Outcome(simulated=False)
    # Weighing the kinds again would double the work. Only data with no dynamics leave the kind in doubt.
    found, _ = attempt(repeated, result, series, name == NULL)
    if found is None:
        return _Outcome(simulated=True)
    if not result.analysis.equations:
        same = form_of(found.model) == form_of(result.model)
        appeared = _found_nothing(found) if _found_nothing(result) else same
        return _Outcome(True, _form_text(found.model), appeared, found.parameters if same else None)
    objection = _objection(result, found)
    return _Outcome(True, objection or "the same conclusions", not objection, found.parameters)


def _found_nothing(result: Result) -> bool:
    return any(each.code == "nothing_found" for each in result.findings)


def _objection(result: Result, found: Result) -> str:
    """Why a fit of a specified law would not lead to the conclusions of the real one, if it would not."""
    if any(each.code == "misfit" for each in found.findings):
        return "a misfit"
    if lost := [name for name in _clear_of_zero(result) if name not in _clear_of_zero(found)]:
        return f"{', '.join(lost)} not clear of zero"
    real, new = result.parameters, found.parameters["estimate"].reindex(result.parameters.index)
    far = (new - real["estimate"]).abs() > np.maximum(4 * real["std_error"], 0.01 * real["estimate"].abs())
    moved = [name for name in real.index[far] if name in result.model.constants]
    return f"other values of {', '.join(moved)}" if moved else ""


def _clear_of_zero(result: Result) -> list[str]:
    table = result.parameters
    return [name for name in table.index[(table["lower"] > 0) | (table["upper"] < 0)] if name in result.model.constants]


def _summary(name: str, law: str, outcomes: list[_Outcome]) -> dict[str, object]:
    appeared, made = sum(each.appeared for each in outcomes), sum(each.simulated for each in outcomes)
    # A false law that could not be simulated has not been tested; the selected law has failed its test.
    trials = len(outcomes) if name == SELECTED else made
    failures = sum(each.simulated and each.form == "failed" for each in outcomes) + trials - made
    counts = {"source": name, "law": law, "replicates": trials, "failures": failures, "appeared": appeared}
    return counts | dict(zip(("share", "lower", "upper"), wilson(appeared, trials), strict=True))


def _constants(result: Result, fits: dict[int, pd.DataFrame]) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The estimates of each replicate, and their summary."""
    errors = result.parameters["std_error"]
    names = [
        name for name in result.model.constants if errors.get(name, 0.0) != 0 and name not in result.analysis.fixed
    ]
    estimates, lower, upper = (
        pd.DataFrame([fit[column].reindex(names).to_numpy() for fit in fits.values()], list(fits), names, dtype=float)
        for column in ("estimate", "lower", "upper")
    )
    truth = pd.Series({name: result.model.constants[name] for name in names}, dtype=float)
    covered, trials, bias = ((lower <= truth) & (upper >= truth)).sum(), estimates.count(), estimates.mean() - truth
    shares = pd.DataFrame(list(map(wilson, covered, trials)), names, ["coverage", "lower", "upper"], dtype=float)
    columns = {"truth": truth, "mean": estimates.mean(), "bias": bias, "relative_bias": bias / truth.abs()}
    table = pd.DataFrame(columns | {"spread": estimates.std(), "covered": covered, "trials": trials}).join(shares)
    return estimates.rename_axis("replicate"), table.rename_axis("name")


def _text(model: Model) -> str:
    return "; ".join(model.lines(3))


def _form_text(model: Model) -> str:
    """The law with a c for every constant."""
    laws, noise_laws = (
        {
            state: map_leaves(law, lambda leaf: parameter("c") if leaf.op == "par" else leaf)
            for state, law in each.items()
        }
        for each in (model.laws, model.noise_laws if model.kind == "sde" else {})
    )
    return _text(replace(model, laws=laws, noise_laws=noise_laws, constants={}, scatter={}))


def _noise_text(result: Result, partials: list[np.ndarray]) -> str:
    kept = [f"{own[0]:.2f} for {state}" for state, own in zip(result.series.states, partials, strict=True) if own.size]
    model = result.model
    sources = {"process": model.noise_laws or model.scatter, "measurement": model.measurements}
    where = " and ".join(name for name, present in sources.items() if present)
    memory = f"The residuals' autocorrelation was kept: at one row, {', '.join(kept)}."
    opening = f"The data sets have the fitted {where} noise." if where else "The data sets have no noise."
    return f"{opening} {memory if kept else 'The residuals showed no autocorrelation.'}"
