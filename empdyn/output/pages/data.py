"""The passages on the data, their sampling and their derivatives."""

from pathlib import PurePath

import numpy as np

from empdyn.base.series import Series
from empdyn.errors import SettingError, suggest
from empdyn.output.formulas import printed
from empdyn.output.notation import Notation
from empdyn.output.numbers import error_text, number_text, percent, score
from empdyn.output.page import Passage
from empdyn.output.pages.remarks import cited, message, remarks
from empdyn.output.plots import data as plots
from empdyn.output.table import Cell, Table, cells
from empdyn.output.text import counted, escape, listed
from empdyn.output.words import METHODS
from empdyn.preprocess.prepare import table_of
from empdyn.preprocess.survey import Survey
from empdyn.spec.analysis import Analysis


def check_names(series: Series, analysis: Analysis) -> None:
    """Refuse a label, unit or symbol for a name that the analysis does not have."""
    known = {series.time, *series.states, *series.inputs, *analysis.equations}
    for key in ("labels", "units", "symbols"):
        for name in getattr(analysis, key):
            constant = key == "symbols" and any(
                name in text for text in (*analysis.equations.values(), *analysis.diffusion.values())
            )
            # A column that is set aside in this run may keep its label.
            if name not in known and not constant and name not in (columns := list(table_of(analysis.data, analysis))):
                raise SettingError(f'`{key}` names "{name}", which is no column.{suggest(name, columns)}')


def record(series: Series, analysis: Analysis, names: Notation) -> str:
    """A noun phrase: how many rows, of what, and from when to when."""
    runs = f" in {counted(len(series.runs), 'run')}" if len(series.runs) > 1 else ""
    source = f" of {escape(PurePath(analysis.data).name)}" if analysis.data else ""
    start, end = (escape(names.moment(time)) for time in (series.times.min(), series.times.max()))
    unit, clock = names.unit(series.time), names.name(series.time) + (" " if names.unit(series.time) else " = ")
    if names.dated or (unit and unit.casefold() != names.label(series.time).casefold()):
        clock, end = "", end if names.dated else names.duration(series.times.max(), end)
    elif unit == "year" and series.times.min() > 1000:
        clock = ""
    return f"{counted(len(series), 'row')}{source}{runs}, from {clock}{start} to {end}"


def overview(series: Series, analysis: Analysis, survey: Survey, names: Notation) -> Passage:
    """What was read, and the role of each column."""
    yield f"The analysis uses {record(series, analysis, names)} (@tbl-columns, @fig-series)."
    yield remarks(series.findings)
    table = survey.columns
    dated = names.dated & (table.column == series.time)
    extremes = {
        key.capitalize(): [
            Cell(value, names.moment(value)) if is_date else value
            for value, is_date in zip(table[key], dated, strict=True)
        ]
        for key in ("minimum", "mean", "maximum")
    }
    columns = {
        "Column": table.column,
        "Label": [names.label(name) for name in table.column] if analysis.labels else None,
        "Unit": [names.unit(name) for name in table.column] if analysis.units else None,
        "Role": table.role,
        "Values": table["count"],
        "Missing": table.missing if table.missing.any() else None,
    }
    yield Table.of("columns", "The columns in use.", columns | extremes)
    yield plots.series_and_rates(series, survey, names)


def sampling(series: Series, survey: Survey, names: Notation) -> Passage:
    """Whether the rows are close enough, and evenly enough spaced, to show the dynamics."""
    found = survey.sampling
    step = names.duration(found.step)
    spacing = f"The rows are evenly spaced, with a step of {step}."
    if not found.regular:
        spacing = f"The rows are unevenly spaced: the typical step is {step}, and the steps vary by "
        spacing += f"{percent(found.step_variation)} of it."
    gaps = f" The record has {counted(len(found.gaps), 'gap')} (@tbl-gaps)." if len(found.gaps) else ""
    yield f"{spacing}{gaps} @tbl-sampling sets this against how fast each state changes."
    yield remarks(found.findings, told=series.findings)
    states = found.states
    cycles = bool(np.isfinite(states.period).any())
    columns = {
        "State": map(names.column, states.state),
        "Dominant period": cells(states.period, number_text) if cycles else None,
        "Rows a period": cells(states.rows_per_period, number_text) if cycles else None,
        "Correlation with the next row": cells(states.autocorrelation, score),
        "Noise": cells(states.noise, error_text),
        "Sampling": states.verdict,
    }
    yield Table.of("sampling", "How densely each state is sampled. Noise is a standard deviation.", columns)
    if len(found.gaps):
        columns = {
            "Run": found.gaps.run if series.group else None,
            "From": cells(found.gaps.start, names.moment),
            "To": cells(found.gaps.end, names.moment),
            "Length": found.gaps.length,
        }
        yield Table.of("gaps", "Gaps in the record.", columns, most_rows=8)


def derivatives(series: Series, analysis: Analysis, survey: Survey, names: Notation) -> Passage:
    """How the rates were estimated, and how the methods compare."""
    fits = {state: runs[0] for state, runs in survey.derivatives.fits.items() if runs}
    methods = listed(METHODS[method].phrase for method in dict.fromkeys(fit.method for fit in fits.values()))
    use = "The law is fitted to them." if analysis.against == "derivative" else "The law is not fitted to them."
    if fits:
        yield f"The rates were estimated by {methods}. {use}"
    reasons: dict[str, list[str]] = {}
    for state, comparison in survey.comparisons.items():
        reasons.setdefault(comparison.reason, []).append(names.name(state))
    figure = plots.methods_and_spectra(survey, names)
    if reasons:
        opening = f"{cited('derivatives', figure, 'compare')} the methods."
        if len(reasons) == 1:
            yield f"{opening} {message(next(iter(reasons)))}"
        else:
            yield opening
            yield "\n".join(f"- *{listed(states)}.* {message(why)}" for why, states in list(reasons.items())[:3])
        yield _methods(survey, names)
    yield remarks(survey.findings, told=[*series.findings, *survey.sampling.findings])
    yield figure
    tried = {state: each.results["tvr"] for state, each in survey.comparisons.items() if "tvr" in each.results}
    if regularized := tried | {state: fit for state, fit in fits.items() if fit.method == "tvr"}:
        yield "@fig-tvr and @tbl-tvr show how the penalty of total-variation regularization was chosen and solved for."
        yield plots.tvr_diagnostic(regularized, names)
        solves = list(regularized.values())
        columns = {
            "State": map(names.column, regularized),
            "Penalty": [each.settings["penalty"] for each in solves],
            "Order": [each.settings.get("order") for each in solves],
            "Solver": [each.solver for each in solves],
            "Status": [each.status for each in solves],
            "Solves on the grid": [
                None
                if each.trials is None
                else ", ".join(f"{n} {s}" for s, n in each.trials.status.value_counts().items())
                for each in solves
            ],
        }
        yield Table.of("tvr", "The solves of total-variation regularization.", columns)


def _methods(survey: Survey, names: Notation) -> Table:
    rows = [(state, each, row) for state, each in survey.comparisons.items() for row in each.table.itertuples()]
    notes = ["recommended" if row.method == each.recommended and not row.note else row.note for _, each, row in rows]
    columns = {
        "State": [names.column(state) for state, _, _ in rows],
        "Method": [METHODS[row.method].short for *_, row in rows],
        "Settings": [printed(row.settings.replace("_", " "), {}) for *_, row in rows],
        "Held-out error": cells((row.score for *_, row in rows), number_text),
        "Roughness": cells((row.roughness for *_, row in rows), number_text),
        "Note": notes,
    }
    caption = (
        "Methods of differentiation. The error at a held-out row is estimated by generalized cross-validation. "
        "Roughness is the derivative’s total variation, relative to that of the recommended one."
    )
    return Table.of("derivatives", caption, columns, most_rows=20)
