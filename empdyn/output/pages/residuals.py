"""The passages on the residuals, the diffusion and generalized least squares."""

import pandas as pd

from empdyn.base.result import Result
from empdyn.output.notation import Notation
from empdyn.output.numbers import error_text, fixed, number_text, probability, to_error
from empdyn.output.page import File, Passage
from empdyn.output.pages.remarks import exhibits, message, plain_table, remarks
from empdyn.output.pages.verdict import examination_warns
from empdyn.output.plots import residuals as plots
from empdyn.output.table import Cell, Table, cells
from empdyn.output.text import capital, counted, listed
from empdyn.residuals.stage import Examination


def outcomes(examination: Examination) -> pd.DataFrame:
    """A row for each state and test."""
    tests = {panel.state: panel.tests for panel in examination.panels}
    return pd.concat(tests, names=["state"]).reset_index() if tests else pd.DataFrame(columns=["test", "passed"])


def tests(examination: Examination, result: Result, names: Notation) -> Passage:
    """The five tests and the four plots of each state."""
    table, figure = outcomes(examination), plots.diagnostics(examination.panels, names)
    run, failed = table[table.passed.notna()], table[table.passed.eq(False)]
    if run.empty:
        yield (
            "There are too few residuals, or too little variation in them, for any test."
            + (" See @fig-residuals." if figure else "")
        )
    else:
        outcome = "none" if failed.empty else "all" if len(failed) == len(run) > 1 else len(failed)
        short = " With so few rows the tests have little power, and passing them is weak evidence."
        yield (
            f"Of {counted(len(run), 'test')}, {outcome} failed ({exhibits('residual-tests', figure)})."
            + (short if result.observations < 50 * len(examination.panels) else "")
        )
        yield "\n".join(
            f"- **{test}** fails for {listed(map(names.name, rows.state))}. {message(rows.advice.iloc[0])}"
            for test, rows in failed.groupby("test", sort=False)
            if examination_warns(examination)
        )
        columns = {"State": [names.column(panel.state) for panel in examination.panels]} | {
            test: [
                Cell(row.p_value, probability(row.p_value) + (" ✗" if row.passed is False else ""))
                for row in rows.itertuples()
            ]
            for test, rows in table.groupby("test", sort=False)
        }
        best = {"Best distribution": [panel.distribution for panel in examination.panels]}
        checks = "; ".join(f"{test}, {rows.checks.iloc[0]}" for test, rows in table.groupby("test", sort=False))
        caption = "The p-value of each test; ✗ marks a failure, once the number of tests is allowed for. "
        caption += f"They check: {checks}. "
        caption += "The best of the normal, t and skew-normal distributions is chosen by AIC."
        yield Table.of("residual-tests", caption, columns | best, data=table)
        fits = pd.concat({panel.state: panel.distributions for panel in examination.panels}, names=["state"])
        yield File("tables/residual-distributions.csv", Table(fits.reset_index()).csv())
    yield remarks(
        (each for each in examination.findings if each.code != "residuals" or each.severity == "info"), result.findings
    )
    yield figure


def diffusion(examination: Examination, names: Notation) -> Passage:
    """A second estimate of the noise's size, as a check on the law's."""
    if not (estimates := examination.diffusions):
        return
    source = "the quadratic variation of the increments, less the drift"
    source = source if estimates[0].method == "quadratic_variation" else "the residuals"
    yield "## The size of the noise"
    yield f"As a check, the size of the noise was estimated again, from {source} (@fig-diffusion, @tbl-diffusion)."
    yield plots.diffusion(estimates, names)
    forms = pd.concat({each.state: each.forms for each in estimates}, names=["state", None]).reset_index(level=0)
    columns = {
        "State": map(names.column, forms.state),
        "Form": forms.form,
        "Formula": map(names.formula, forms.formula),
        "Constants": forms.constants,
        "BIC": cells(forms.bic, fixed),
        "Selected": forms.selected,
    }
    yield Table.of("diffusion", "Forms for the size of the noise.", columns, most_rows=20)


def generalized_least_squares(examination: Examination, names: Notation) -> Passage:
    """The constants with and without weights for the noise."""
    if (gls := examination.gls) is None:
        return
    yield "## Ordinary and generalized least squares"
    outcome = f"It {'converged' if gls.converged else 'did not converge'}. {message(capital(gls.stop_reason))}"
    beside = "@tbl-gls sets the last iteration beside ordinary least squares (OLS). " if len(gls.comparison) else ""
    chosen = f"iteration {gls.selected_iteration}" if gls.selected_iteration else "the unweighted fit"
    yield (
        "Generalized least squares (GLS) gives less weight to noisy rows, and estimates the weights and the constants "
        f"in turn [@carroll1988]. {outcome} "
        f"{beside}Blocked cross-validation selected {chosen} (@tbl-gls-history)."
    )
    if len(table := gls.comparison):
        columns = {"State": map(names.column, table.state), "Constant": map(names.constant, table.constant)} | {
            key.upper(): [
                Cell(value, f"{to_error(value, error)} ({error_text(error)})")
                for value, error in zip(table[key], table[f"{key}_error"], strict=True)
            ]
            for key in ("ols", "gls")
        }
        yield Table.of("gls", "Constants by OLS and by GLS, with standard errors.", columns, most_rows=30, data=table)
    history = gls.history.merge(gls.scores, how="left", on="iteration")
    columns = {
        "Iteration": history.iteration,
        "Deviance": cells(history.deviance, fixed),
        "Its change": cells(history.deviance_change, error_text),
        "Change in predictions": cells(history.prediction_change, error_text),
        "Ratio of weights": cells(history.weight_ratio, number_text),
        "Held-out score": history.score,
        "Selected": history.selected.eq(True),
    }
    yield Table.of("gls-history", "The iterations of GLS. Changes are relative.", columns, most_rows=15, data=history)
    if len(gls.excluded):
        yield "@tbl-gls-excluded lists the iterations that could not be selected."
        yield plain_table("gls-excluded", "Excluded iterations.", gls.excluded, names, 10)
