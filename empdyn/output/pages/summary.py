"""The first page, and the conclusions."""

from dataclasses import replace
from typing import TYPE_CHECKING

from empdyn.base.result import Result
from empdyn.output.constants import constants_table
from empdyn.output.equations import for_rounding, typeset
from empdyn.output.legend import legend
from empdyn.output.notation import Notation
from empdyn.output.page import Passage
from empdyn.output.pages import law
from empdyn.output.pages.data import record
from empdyn.output.pages.remarks import coded, message
from empdyn.output.pages.verdict import Check, found_nothing, troubles_of, verdict
from empdyn.output.plots import law as plots
from empdyn.output.table import Table
from empdyn.output.text import escape, spelled

if TYPE_CHECKING:
    from empdyn.validate.appendix import Recovery

CAVEAT = (
    "A fitted law is not a causal claim. It says how these quantities changed together in this record, and not what "
    "would happen if one of them were changed from outside: a cause that was not measured can give the same equation. "
    "Outside the range of the data it is an extrapolation."
)
_FIRST_PAGE_CONSTANTS = 8


def judgement(result: Result, made: list[Check]) -> str:
    """The verdict, as a paragraph."""
    if nothing := coded(result.findings, "nothing_found"):
        text = f"**No law was found.** {message(nothing[0].message)}"
        if troubles := troubles_of(made):
            # A hidden state explains a misfit, so its remedy is the one to try first.
            first = next((each for each in troubles if each.outcome == "doubt"), troubles[0])
            text += f"\n\n**The null model leaves a pattern in the data.** {message(first.advice)}"
        return text
    headline, reasons = verdict(made)
    return f"**{headline}** {message(reasons)}"


def first_page(result: Result, made: list[Check], recovery: "Recovery | None", names: Notation) -> Passage:
    """The law, how far to trust it, its constants, and the law against the data."""
    model, specified = result.model, bool(result.analysis.equations)
    data = record(result.series, result.analysis, names)
    if found_nothing(result):
        yield f"A search in {data}, found nothing better than the null model:"
    elif specified:
        yield f"The specified law, {law.kind_phrase(model)}, was fitted to {data}:"
    else:
        yield f"A search in {data}, selected {law.kind_phrase(model)}:"
    whole = typeset(model, names, for_rounding(result), values={} if specified else None, name="summary")
    # A long law would push the verdict off the page.
    count = len(whole.parts()[0].equations)
    yield replace(whole, equations=whole.equations[:count])
    if count < len(model.states):
        yield f"The section on the law gives the remaining {spelled(len(model.states) - count, 'equation')} too."
    yield legend(model, names)
    yield judgement(result, made)
    if recovery is not None and recovery.verdict != "nothing found":
        yield f"*Recovery test.* {message(recovery.message)}"
    yield plots.fit(result, names, law.FIRST_PAGE_STATES if len(model.states) <= law.FIRST_PAGE_STATES else 2)
    if len(shown := result.parameters[result.parameters.index.isin(list(model.constants))]):
        yield constants_table(
            model, shown, names, "summary", terms=not specified, errors=False, most_rows=_FIRST_PAGE_CONSTANTS
        )


def conclusions(result: Result, made: list[Check]) -> Passage:
    """Each check, and what to try where one failed."""
    yield judgement(result, made)
    yield "@tbl-checks gathers the checks" + (" of the null model." if found_nothing(result) else ".")
    columns = {
        "Question": [each.question for each in made],
        "Outcome": [each.outcome for each in made],
        "Evidence": [each.evidence for each in made],
    }
    caption = "The checks. A doubt means that another law may be the right one; a caution is a lesser reservation."
    yield Table.of("checks", caption, columns)
    if troubles := [each for each in made if each.advice]:
        yield "## What to try next"
        yield "\n".join(f"- *{escape(each.question)}* {message(each.advice)}" for each in troubles)
