"""The passages on how the law behaves: fixed points, cycles, sweeps and the user's expectations."""

import pandas as pd

from empdyn.base.result import Result
from empdyn.output.notation import Notation
from empdyn.output.numbers import number_text
from empdyn.output.page import File, Passage
from empdyn.output.pages.remarks import paragraph, plain_table, remarks
from empdyn.output.plots import dynamics as plots
from empdyn.output.table import Cell, Table
from empdyn.output.text import counted, listed
from empdyn.validate.validation import Validation

_WIDEST = 4


def behaviour(validation: Validation, result: Result, names: Notation) -> Passage:
    """Fixed points and their stability, cycles and chaos."""
    found = validation.behaviour
    points, figure = found.fixed_points, plots.portrait(found, result, names)
    cited = listed(label for label, shown in (("@tbl-fixed-points", points), ("@fig-portrait", figure)) if shown)
    yield "## Long-run behaviour"
    yield paragraph(found.summary) + (f" See {cited}." if cited else "")
    yield remarks(found.findings)
    if points:
        variables = list(points[0].state)
        columns: dict[str | Cell, list[object]] = {
            "At": [", ".join(number_text(value) for value in point.state.values()) for point in points]
        }
        caption = "Fixed points" + (" of the drift" if result.model.kind == "sde" else "")
        if len(variables) <= _WIDEST:
            columns = {names.column(name): [point.state[name] for point in points] for name in variables}
        else:
            caption += ", with the variables in the order of the equations"
        columns |= {
            "Type": [point.kind for point in points],
            "Leading eigenvalue": [str(each).replace("-", "−") for each in found.table["leading eigenvalue"]],
            "Within the data": [point.inside for point in points],
        }
        held = listed(f"{names.name(name)} at {number_text(value)}" for name, value in found.inputs.items())
        caption += (f", holding {held}" if held else "") + ". One outside the range of the data is an extrapolation."
        yield Table.of("fixed-points", caption, columns, most_rows=16, data=found.table)
    yield figure


def sweeps(validation: Validation, names: Notation) -> Passage:
    """The fixed points as one constant or input changes."""
    if validation.sweeps or validation.draw_sweeps:
        yield "## Bifurcations"
    for index, swept in enumerate(validation.sweeps, 1):
        name, values, changes = f"sweep-{index}", swept.values, swept.bifurcations
        figure, failed = plots.sweep(swept, names, name), int((values.status != "ok").sum())
        yield (
            f"{names.mention(swept.name)} was swept from {number_text(values.value.min())} to "
            f"{number_text(values.value.max())}"
            f"{f' (@fig-{name})' if figure else ''}. "
            + (
                f"@tbl-{name} lists {counted(len(changes), 'bifurcation')}, "
                if len(changes)
                else "No bifurcation was found, "
            )
            + f"and `tables/{name}-values.csv` has the status of each value"
            + (f", {failed} of which are not “ok”." if failed else ".")
        )
        yield remarks(swept.findings)
        yield figure
        if len(changes):
            caption = f"Bifurcations in {names.mention(swept.name)} [@kuznetsov2004]."
            yield plain_table(name, caption, changes, names, 20)
        yield from _files(name, values=values, branches=swept.branches)
    for index, drawn in enumerate(validation.draw_sweeps, 1):
        name = f"draws-{index}"
        yield f"@fig-{name} repeats the sweep of {names.mention(drawn.name)} over draws of the other constants."
        yield plots.uncertain_sweep(drawn, names, name)
        yield from _files(name, branches=drawn.branches, counts=drawn.counts, stability=drawn.stability)


def _files(name: str, **tables: pd.DataFrame) -> Passage:
    return (File(f"tables/{name}-{key}.csv", Table(table).csv()) for key, table in tables.items())


def expectations(validation: Validation, names: Notation) -> Passage:
    """The behaviour that the user expected, against what the law does."""
    if len(checks := validation.checks):
        yield "## Expected behaviour"
        met = checks.passed.eq(True).sum()
        yield f"The law meets {met} of {counted(len(checks), 'expectation')} (@tbl-expectations)."
        yield plain_table("expectations", "Checks of expected behaviour.", checks, names)
