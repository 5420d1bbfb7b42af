"""The passages on why this law and not another: the front, the terms' support, rivals and hypotheses."""

import pandas as pd

from empdyn.base.model import Model
from empdyn.base.result import Result
from empdyn.output.contest import MOST_RIVALS
from empdyn.output.equations import typeset
from empdyn.output.formulas import equations_in, form_of
from empdyn.output.notation import Notation
from empdyn.output.numbers import fixed, number_text
from empdyn.output.page import Passage
from empdyn.output.pages.remarks import cited, coded, plain_table, remarks
from empdyn.output.plots import law as plots
from empdyn.output.table import Cell, Table, cells, heading
from empdyn.output.text import capital, listed, spelled
from empdyn.output.words import CRITERIA, KINDS

_DRAWN_ELSEWHERE = ("support", "outliers", "hypotheses", "kinds", "stationary", "moments", "derivative_fit")
_MOST_DIFFERENCES = 3
_TABLES = {
    "initial_state": ("Initial state", "the state at the start of the record, which was fitted with the constants"),
    "noise": ("Sources of noise", "the noise that moves each state, and any that only blurs its measurement"),
}


def front(result: Result, names: Notation) -> Passage:
    """The candidates of a search, and how one was selected."""
    if (table := result.front).empty:
        return
    select, figure = result.analysis.search.select, plots.front(result, names)
    rule = f"is row {select}, as the analysis file asks" if isinstance(select, int) else CRITERIA[select]
    yield "## The search"
    yield (
        f"A longer law nearly always fits better, so fit alone cannot choose. {cited('front', figure, 'show')} "
        f"the best candidate of each complexity; the one selected {rule}. To take another, set "
        "`search.select` to its row."
    )
    yield figure
    chosen = equations_in(table.equations[table.selected].iloc[0])

    def differences(text: str, selected: bool) -> Cell:
        if len(chosen) < 3:
            return names.formula(text)
        # Equations with the selected one's terms differ from it in their numbers only.
        own = [line for line in equations_in(text) if form_of(line) not in set(map(form_of, chosen))]
        if len(own) > _MOST_DIFFERENCES:
            return Cell(text, f"{spelled(len(own), 'equation')} differ")
        return names.formula(text, "the selected law" if selected else "; ".join(own) or text)

    columns = {
        "Row": [Cell(row, f"✓ {row}" if selected else str(row)) for row, selected in enumerate(table.selected)],
        "Equations": list(map(differences, table.equations, table.selected)),
        "Complexity": table.complexity,
        **{heading(key): cells(table[key] - table[key].min(), fixed) for key in ("deviance", "mdl", "aic", "bic")},
    }
    caption = "The front. Each score is given above its lowest value; a difference under 6 is weak evidence."
    if len(chosen) > 2:
        caption += " Only equations whose terms differ from the selected law's are printed; `tables/front.csv` has all."
    yield Table.of("front", caption, columns, data=table.reset_index(names="row"))


def support(result: Result, names: Notation) -> Passage:
    """How much worse the fit is without each term."""
    if (table := result.tables.get("support")) is None or table.empty:
        return
    weak = int((table.excess < 10).sum())
    outcome = "Every term is firmly supported" if not weak else f"{capital(spelled(weak, 'term'))} could be doubted"
    yield f"{outcome}: @tbl-support shows how much the deviance rises when each is left out."
    columns = {
        "Equation": map(names.column, table.state),
        "Part": table.part if "part" in table else None,
        "Term": map(names.formula, table.term),
        "Rise in deviance": cells(table.excess, fixed),
        "Support": ["weak" if each < 6 else "moderate" if each < 10 else "firm" for each in table.excess],
    }
    yield Table.of("support", "Support for each term: weak under 6, and firm from 10.", columns, most_rows=40)


def _differing(rival: Model, model: Model) -> list[str]:
    """The states whose equations are worth printing: in a large system, only those with other terms."""
    same = set(map(form_of, model.lines()))
    own = [state for state, line in zip(rival.states, rival.lines(), strict=True) if form_of(line) not in same]
    return own if own and len(rival.states) > 2 else list(rival.states)


def rivals(result: Result, courses: pd.DataFrame | None, names: Notation) -> Passage:
    """Laws that fit about as well, and the experiment that would tell each from the selected one."""
    if not result.rivals:
        return
    yield "## Rival laws"
    several = len(result.rivals) > MOST_RIVALS
    yield (
        f"The data cannot tell the selected law from {spelled(len(result.rivals), 'other')}."
        + (f" Here are the closest {spelled(MOST_RIVALS)}; `results.json` holds all." if several else "")
        + (" @fig-rivals shows where they disagree." if courses is not None else "")
    )
    for index, rival in enumerate(result.rivals[:MOST_RIVALS], 1):
        side = "worse" if rival.excess >= 0 else "better"
        text = f"**Rival {index}** (@eq-rival{index}) is {fixed(abs(rival.excess))} {side} in description length."
        start = listed(
            f"{names.symbol(name).markdown} = {number_text(value)}" for name, value in rival.experiment.items()
        )
        if rival.experiment and rival.separation > 1:
            text += (
                f" A new run from {start} would separate the two by {number_text(rival.separation, 2)} times the noise."
            )
        elif rival.experiment:
            text += " The two also agree from other starts nearby, so only more precise data would separate them."
        shown = _differing(rival.model, result.model)
        if len(shown) < len(rival.model.states):
            text += " Its other equations have the terms of the selected law."
        yield text
        yield typeset(rival.model, names, states=shown, name=f"rival{index}")
    if courses is not None:
        yield plots.rivals(courses, names)


def _hypotheses(table: pd.DataFrame, names: Notation) -> Table:
    columns = {
        "Law": table.hypothesis,
        "Equations": map(names.formula, table.equations),
        "Fitted": cells(table.estimated, lambda count: str(int(count))),
        "Log-lik.": cells(table.log_likelihood, fixed),
        "AICc": cells(table.aicc, fixed),
        "BIC": cells(table.bic, fixed),
        "Weight": cells(table.weight, lambda weight: fixed(weight, 2)),
        "Status": table.status,
    }
    caption = "The laws compared, best first. “Fitted” counts the numbers that were estimated. "
    caption += "The weights come from BIC and sum to one."
    return Table.of("hypotheses", caption, columns, data=table)


def comparisons(result: Result, names: Notation) -> Passage:
    """The user's hypotheses and the kinds of law, each against the result."""
    if (table := result.tables.get("hypotheses")) is not None:
        yield "## Hypotheses"
        yield "Each hypothesis was fitted to the same cells as the law (@tbl-hypotheses)."
        yield remarks(coded(result.findings, "hypotheses"))
        yield _hypotheses(table, names)
    if (table := result.tables.get("kinds")) is not None:
        yield "## The kind of law"
        yield "More than one kind of law was fitted, and the evidence chose (@tbl-kinds)."
        columns = {
            "Kind": [KINDS.get(kind, kind) for kind in table.kind],
            "Score": cells(table.score, fixed),
            "Above the best": cells(table.excess, fixed),
            "Selected": table.selected,
        }
        yield Table.of("kinds", "Kinds of law. Lower scores are better.", columns)


def further(result: Result, names: Notation) -> Passage:
    """The outliers, and any other table that the estimator made."""
    if plots.has_outliers(result):
        yield "## Outliers"
        yield remarks(coded(result.findings, "outliers")) + " See @tbl-outliers."
        yield plain_table("outliers", "Cells that were given no weight.", result.tables["outliers"], names, 20)
    for key, table in result.tables.items():
        if len(table) and key not in _DRAWN_ELSEWHERE and not key.startswith("gls"):
            title, content = _TABLES.get(key, (heading(key), "further evidence from the estimator"))
            name = "evidence-" + key.replace("_", "-")
            yield f"## {title}"
            yield f"@tbl-{name} gives {content}."
            yield plain_table(name, f"{title}.", table, names, 20)
