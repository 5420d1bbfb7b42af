"""The passages that state the law and its constants."""

from empdyn.base.formula import quoted
from empdyn.base.model import Model
from empdyn.base.result import Result
from empdyn.output.constants import constants_table
from empdyn.output.equations import typeset
from empdyn.output.factoring import factored
from empdyn.output.legend import MOST_IN_A_SENTENCE, legend, meanings, symbols_table
from empdyn.output.notation import Notation
from empdyn.output.numbers import error_text, number_text
from empdyn.output.page import File, Passage
from empdyn.output.pages.remarks import remarks
from empdyn.output.pages.verdict import found_nothing
from empdyn.output.plots import law as plots
from empdyn.output.source import python_source
from empdyn.output.table import Table, cells
from empdyn.output.text import listed, spelled
from empdyn.output.words import ERRORS, KINDS

FIRST_PAGE_STATES = 4
TOLD_WITH_THE_EVIDENCE = ("rivals", "hypotheses", "outliers")


def kind_phrase(model: Model) -> str:
    """Such as `a system of two second-order ordinary differential equations`."""
    delayed = model.kind == "ode" and model.program.lags
    phrase = ("second-order " if model.order == 2 else "") + (
        "delay differential equation" if delayed else KINDS[model.kind]
    )
    if len(model.states) > 1:
        return f"a system of {spelled(len(model.states), phrase)}"
    return f"{'an' if phrase[0] == 'o' else 'a'} {phrase}"


def exact_text(model: Model) -> str:
    """The equations with every digit, and the constants that vary by run."""
    varying = [f"{quoted(name)} = {value!r}" for name, value in model.constants.items() if name not in model.parameters]
    return "\n".join([*model.lines(17), *varying])


def statement(result: Result, names: Notation) -> Passage:
    """The law with its standard errors, and what the search or the fit had to say."""
    model, parameters = result.model, result.parameters
    equations = typeset(model, names, parameters, errors=True)
    *earlier, last = (f"@eq-{part.name}" for part in equations.parts())
    place = f"{earlier[0]} to {last}" if earlier else last
    if found_nothing(result):
        opening = f"No candidate did better than the null model, {place}"
    elif result.analysis.equations:
        opening = f"The law was specified as {kind_phrase(model)}. With its constants fitted it is {place}"
    else:
        opening = f"The search selected {kind_phrase(model)}, {place}"
    shared = parameters.std_error[parameters.index.isin(model.parameters)]
    yield opening + (", with standard errors in brackets." if (shared > 0).any() else ".")
    yield equations
    yield legend(model, names)
    if len(meanings(model, names)) > MOST_IN_A_SENTENCE:
        yield symbols_table(model, names)
    yield File("equations/law.txt", exact_text(model))
    yield File("equations/law.py", python_source(model))
    yield remarks(result.findings, told=result.series.findings, skip=TOLD_WITH_THE_EVIDENCE)
    if len(model.states) > FIRST_PAGE_STATES:
        figure = plots.fit(result, names)
        figure.name = "fit-all"
        yield "@fig-fit-all sets every state against the data."
        yield figure


def constants(result: Result, names: Notation) -> Passage:
    """The table of constants, and the law in its factored form."""
    model, searched = result.model, not result.analysis.equations
    if len(result.parameters):
        yield "## Constants"
        caveat = " The intervals assume that the form is right: they do not allow for its having been searched for."
        yield "@tbl-constants lists the constants." + (caveat if searched else "")
        yield constants_table(model, result.parameters, names, terms=searched, most_rows=200)
    if searched and (short := factored(result, names.is_free)):
        yield "With common factors taken out, the same law is @eq-factored, with the constants of @tbl-factored."
        values = {name: value for name, value in model.constants.items() if name not in short.parameters.index}
        yield typeset(short.model, names, result.parameters, values=values, name="factored")
        caption = "The constants of the factored law. Their errors come from the delta method."
        yield constants_table(short.model, short.parameters, names, "factored", caption)


def noise(result: Result, names: Notation) -> Passage:
    """Measurement errors, the correlation of the process noise, and the shape of an SDE."""
    model = result.model
    figures = [figure for figure in (plots.moments(result, names), plots.stationary(result, names)) if figure]
    if model.measurements or model.correlation is not None or figures:
        yield "## Noise"
    if errors := model.measurements:
        yield "@tbl-measurement gives the errors of measurement, which blur the record but do not move the system."
        shares = [each.share or None for each in errors.values()]
        constant = all(each.family == "additive" for each in errors.values())
        size = "Standard deviation" if constant else "Standard deviation at mid-range"
        columns = {
            "State": map(names.column, errors),
            "Errors": [ERRORS[each.family] for each in errors.values()],
            size: cells(model.observation_noise.values(), number_text),
            "Relative part": cells(shares, lambda share: number_text(100 * share, 2) + "%") if any(shares) else None,
        }
        yield Table.of("measurement", "Errors of measurement.", columns)
    if model.correlation is not None:
        pairs = [(i, j) for i in range(len(model.states)) for j in range(i)]
        yield "The shocks to the states are correlated (@tbl-correlation)."
        columns = {
            "First": [names.column(model.states[j]) for _, j in pairs],
            "Second": [names.column(model.states[i]) for i, _ in pairs],
            "Correlation": cells((model.correlation[pair] for pair in pairs), error_text),
        }
        yield Table.of("correlation", "Correlation of the process noise.", columns, most_rows=15)
    if figures:
        cited = listed(f"@fig-{figure.name}" for figure in figures)
        yield f"{cited} {'sets' if len(figures) == 1 else 'set'} the drift and the diffusion against the data."
        yield from figures
