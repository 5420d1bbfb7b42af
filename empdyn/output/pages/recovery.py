"""The passages of the recovery test."""

import pandas as pd

from empdyn.output.notation import Notation
from empdyn.output.numbers import error_text, number_text, percent, to_error
from empdyn.output.page import File, Passage
from empdyn.output.pages.remarks import cited, message, paragraph, remarks
from empdyn.output.plots import recovery as plots
from empdyn.output.table import Cell, Table, cells
from empdyn.validate.appendix import Recovery

_OTHER_LAWS = (
    " A wrong law also recovers itself, so data were made from other laws too, to see how often this one appears when "
    "it is false."
)


def _shares(table: pd.DataFrame) -> list[Cell]:
    return [Cell(None, f"{percent(row.lower)} to {percent(row.upper)}") for row in table.itertuples()]


def forms(recovery: Recovery | None, names: Notation) -> Passage:
    """How often the law comes back when it is true, and how often when it is false."""
    if recovery is None:
        yield "The test was turned off. Set `appendix.replicates` above 0 to run it."
        return
    if (table := recovery.sources).empty:
        return
    task = "search" if recovery.searched else "fit"
    yield (
        f"Data were simulated at the record's own times, with its gaps and inputs, and the same {task} was run on each "
        f"set. {message(recovery.noise)}{_OTHER_LAWS if len(table) > 1 else ''} @tbl-recovery has the counts."
    )
    columns = {
        "Data made from": table.source,
        "Its equations": map(names.formula, table.law),
        "Sets": table.replicates,
        "Failed": table.failures if table.failures.any() else None,
        "This law appeared": table.appeared,
        "95% interval": _shares(table),
    }
    caption = "How often the selected law came out, with a binomial interval for its share [@wilson1927]."
    yield Table.of("recovery", caption, columns, data=table)
    if len(found := recovery.forms) > len(table):
        yield "@tbl-recovered-forms shows every form that came out."
        columns = {
            "Data made from": found.source,
            "Terms found": map(names.formula, found.law),
            "Times": found["count"],
        }
        yield Table.of("recovered-forms", "The laws that were found in the simulated data.", columns, most_rows=10)


def constants(recovery: Recovery | None, names: Notation) -> Passage:
    """The bias of the constants, and how often their intervals held the truth."""
    if recovery is None or (table := recovery.constants).empty:
        return
    figure = plots.estimates(recovery, names)
    yield f"{cited('recovered-constants', figure, 'show')} how well the constants came back."
    columns = {
        "Constant": map(names.constant, table.index),
        **{
            head: [Cell(value, to_error(value, spread)) for value, spread in zip(table[key], table.spread, strict=True)]
            for head, key in (("True", "truth"), ("Mean found", "mean"))
        },
        "Bias": cells(table.relative_bias, lambda share: number_text(100 * share, 2) + "%"),
        "Spread": cells(table.spread, error_text),
        "Covered": [Cell(row.coverage, f"{row.covered} of {row.trials}") for row in table.itertuples()],
        "95% interval": _shares(table),
    }
    caption = "The constants found in data made from the selected law. 95% of their intervals should cover the truth."
    yield Table.of("recovered-constants", caption, columns, most_rows=40, data=table.reset_index())
    yield figure
    yield File("tables/recovered-estimates.csv", Table(recovery.estimates).csv())


def verdict(recovery: Recovery | None) -> Passage:
    if recovery is not None:
        yield remarks(each for each in recovery.findings if each.message != recovery.message)
        yield f"**Verdict: {recovery.verdict}.** {paragraph(recovery.message)}"
