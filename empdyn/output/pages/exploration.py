"""The passages of the exploration."""

from collections import Counter
from collections.abc import Iterable

import pandas as pd

from empdyn.explore.exploration import Exploration
from empdyn.output.notation import Notation
from empdyn.output.numbers import fixed, number_text, probability
from empdyn.output.page import File, Passage
from empdyn.output.pages.remarks import exhibits, paragraph, remarks
from empdyn.output.plots import explore as plots
from empdyn.output.table import Cell, Table, cells
from empdyn.output.text import capital, listed, spelled


def hypotheses(exploration: Exploration) -> Passage:
    """What the user expected, in the user's words."""
    if exploration.hypotheses:
        yield "The analysis file states these expectations. They are recorded here, and do not steer the search."
        yield "\n".join(f"- {paragraph(text)}" for text in exploration.hypotheses)


def phase(exploration: Exploration, names: Notation) -> Passage:
    """The trajectory in the space of the states."""
    if not len(exploration.points):
        return
    if plots.is_alone(exploration):
        yield "@fig-phase sets the rate against the state. If the state alone decides it, the points lie on one curve."
    else:
        yield (
            "@fig-phase shows the path that the system takes. A closed loop suggests a cycle, and a spiral a damped "
            "one. A path that crosses itself needs noise, an input or a further state to explain it."
        )
    yield plots.phase(exploration, names)


def relations(exploration: Exploration, names: Notation) -> Passage:
    """The shape of each rate in each predictor."""
    found, table = exploration.relations, exploration.table
    yield remarks(exploration.findings)
    if not found:
        return
    figure = plots.relations(exploration, names)
    shapes = Counter({"none": "flat", "linear": "straight"}.get(each.form, "curved") for each in found)
    outcome = listed(f"{spelled(count)} {'is' if count == 1 else 'are'} {shape}" for shape, count in shapes.items())
    if len(shapes) > 1:
        outcome = f"Of the relations, {outcome}"
    else:
        outcome = f"{'The' if len(found) == 1 else 'Every'} relation is {next(iter(shapes))}"
    yield (
        f"Each {names.rate_word} was fitted as a linear, a quadratic and a cubic function of each predictor "
        f"({exhibits('relations', figure)}). {outcome}. The scores of all forms are in `tables/relation-scores.csv`."
    )
    yield figure
    order = sorted(range(len(found)), key=lambda index: len(found) > 16 and found[index].form == "none")
    found, table = tuple(found[index] for index in order), table.iloc[order]
    columns = {
        _rate_of(names): [names.column(each.state) for each in found],
        "Predictor": [names.column(each.predictor) for each in found],
        "Form": [Cell(each.form, "flat" if each.form == "none" else each.form) for each in found],
        "Coefficients": [Cell(" ".join(map(str, each.coefficients)), _numbers(each.coefficients)) for each in found],
        "Range": [f"{number_text(each.lower)} to {number_text(each.upper)}" for each in found],
        "Turns at": [_numbers(each.turning_points) or None for each in found] if table.turns.any() else None,
        "Saturation": [each.saturation for each in found] if any(each.saturation for each in found) else None,
        "R²": cells(table.r_squared, lambda value: fixed(value, 2)),
    }
    caption = "The winning form of each relation, with its coefficients from the constant upwards."
    yield Table.of("relations", caption, columns, most_rows=24)
    scores = pd.concat(each.scores.assign(state=each.state, predictor=each.predictor) for each in found)
    yield File("tables/relation-scores.csv", Table(scores.set_index(["state", "predictor"]).reset_index()).csv())


def _rate_of(names: Notation) -> str:
    return f"{capital(names.rate_word)} of"


def _numbers(values: Iterable[float]) -> str:
    return ", ".join(map(number_text, values))


def interactions(exploration: Exploration, names: Notation) -> Passage:
    """Whether the effect of one predictor depends on another."""
    tests, figure = exploration.interactions, plots.surfaces(exploration, names)
    if len(tests):
        tests = tests.sort_values(["adjusted_p_value", "p_value"], kind="stable")
        clear = [
            f"{names.name(row.first)} × {names.name(row.second)} in the {names.rate_word} of {names.name(row.state)}"
            for row in tests[tests.significant].itertuples()
        ]
        outcome = f"{spelled(len(clear), 'interaction')} are significant"
        if len(clear) < 2:
            outcome = f"one interaction is significant: {clear[0]}" if clear else "no interaction is significant"
        yield (
            "@tbl-interactions tests whether the effect of one predictor depends on another. Once the number of tests "
            f"is allowed for, {outcome}."
        )
        columns = {
            _rate_of(names): map(names.column, tests.state),
            "Product": [
                f"{names.label(a)} × {names.label(b)}" for a, b in zip(tests["first"], tests.second, strict=True)
            ],
            "Coefficient": cells(tests.coefficient, number_text),
            "p": cells(tests.p_value, probability),
            "Adjusted p": cells(tests.adjusted_p_value, probability),
            "Significant": tests.significant,
        }
        yield Table.of("interactions", "Tests of interaction, the clearest first.", columns, most_rows=12)
    if figure:
        yield "@fig-surfaces shows the response surfaces. Bent contours mean curvature or an interaction."
        yield figure
