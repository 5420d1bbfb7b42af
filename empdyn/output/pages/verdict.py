"""How far to trust a law: each check with its outcome and next step, and one sentence for them all."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

import numpy as np

from empdyn.base.findings import Finding
from empdyn.base.result import Result
from empdyn.output.notation import Notation
from empdyn.output.numbers import percent, score
from empdyn.output.text import capital, counted, listed, plural, sentence, spelled

if TYPE_CHECKING:
    from empdyn.residuals.stage import Examination
    from empdyn.validate.appendix import Recovery
    from empdyn.validate.cross_validation import CrossValidation
    from empdyn.validate.validation import Validation

Outcome = Literal["passed", "caution", "doubt", "failed"]
"""A failure rules the law out, a doubt means that another may be right, and a caution is any lesser reservation."""
_CHECKED = ("misfit", "missing_state", "memory", "rivals", "nothing_found")
_WARNINGS = {
    "outliers": "some measurements were set aside as outliers",
    "stopped": "the search was stopped early",
    "bound": "a constant stopped at its bound",
    "unidentified": "the data do not determine every constant",
    "not_converged": "the fit did not converge",
}
_SETTLE_FIRST = "Settle the doubts above first: more simulated data sets (`appendix.replicates`) will not remove them."


@dataclass(frozen=True)
class Check:
    """One question put to the law. The texts are plain; `short` is a clause for the verdict."""

    question: str
    outcome: Outcome
    evidence: str
    short: str = ""
    advice: str = ""


def _some(labels: list[str]) -> str:
    return listed(labels if len(labels) < 5 else [*labels[:3], f"{len(labels) - 3} more"])


def _messages(findings: tuple[Finding, ...], code: str) -> str:
    return " ".join(each.message for each in findings if each.code == code)


def _of_the_fit(result: Result) -> Iterator[Check]:
    question = "Does it follow the data?"
    if misfit := _messages(result.findings, "misfit"):
        yield Check(question, "failed", "It departs from them systematically.", "it does not fit the data", misfit)
    else:
        yield Check(question, "passed", "No systematic misfit was found.")
    for code, short in (
        ("missing_state", "a state seems to be missing"),
        ("memory", "the system seems to have memory"),
    ):
        if advice := _messages(result.findings, code):
            yield Check("Are all the states there?", "doubt", capital(short) + ".", short, advice)


def _of_the_form(result: Result, names: Notation) -> Iterator[Check]:
    question = "Is it the only such law?"
    if result.rivals:
        short = (
            f"{spelled(len(result.rivals), 'other law')} {'fits' if len(result.rivals) == 1 else 'fit'} about as well"
        )
        record = "a run from another starting state" if result.rivals[0].experiment else "more rows"
        advice = f"Record {record}, or fix the terms that you know in `search.required`."
        yield Check(question, "doubt", capital(short) + ".", short, advice)
    elif not result.analysis.equations:
        yield Check(question, "passed", "No other candidate fits about as well.")
    table = result.parameters[result.parameters.index.isin(list(result.model.constants))]
    if len(table := table[table.std_error != 0]):
        question = "Are its constants determined?"
        if loose := [str(names.constant(name)) for name in table.index[~(table.lower * table.upper > 0)]]:
            short = f"the data cannot tell {_some(loose)} from zero"
            advice = "Drop that term or fix its constant, or record the system over a wider range."
            unknown = not np.isfinite(table.std_error).all()
            yield Check(question, "doubt" if unknown else "caution", capital(short) + ".", short, advice)
        else:
            yield Check(question, "passed", "No 95% interval includes zero.")


def _of_the_warnings(result: Result) -> Iterator[Check]:
    """No warning may hide behind a clean verdict."""
    warnings = [each for each in result.findings if each.severity != "info" and each.code not in _CHECKED]
    for each in warnings[:5]:
        grave = each.severity == "error" or each.code == "unidentified"
        evidence, _, advice = each.message.partition(". ")
        short = _WARNINGS.get(each.code, f"the {'data' if each in result.series.findings else 'fit'} raised a warning")
        yield Check("Is anything else amiss?", "doubt" if grave else "caution", sentence(evidence), short, advice)


def examination_warns(examination: "Examination") -> bool:
    """Whether failed tests count against the law. Those on a smoothed derivative fail however right it is."""
    return any(each.code == "residuals" and each.severity != "info" for each in examination.findings)


def _of_the_residuals(examination: "Examination") -> Iterator[Check]:
    question = "Do the residuals look like noise?"
    tests = [row for panel in examination.panels for row in panel.tests.itertuples() if row.passed is not None]
    failed = [row for row in tests if not row.passed]
    if failed and not examination_warns(examination):
        return
    if failed:
        kinds = list(dict.fromkeys(row.Index for row in failed))
        named = f"the {listed(kinds)} {plural('test', len(kinds))}" if len(kinds) < 4 else spelled(len(kinds), "test")
        short = f"its residuals fail {named}"
        yield Check(question, "caution", f"{len(failed)} of {len(tests)} tests failed.", short, failed[0].advice)
    elif tests:
        yield Check(question, "passed", f"All {len(tests)} tests passed.")


def _of_the_folds(tested: "CrossValidation") -> Iterator[Check]:
    question = "Does it predict held-out rows?"
    if tested.failures:
        short = f"it could not be refitted or followed in {tested.failures} of {len(tested.folds)} folds"
        advice = "Use fewer folds or a shorter horizon, or try a simpler law."
        yield Check(question, "doubt", capital(short) + ".", short, advice)
        return
    if beaten := _messages(tested.findings, "forecast_skill"):
        advice = "Try a longer record, or look for a missing input or a change of regime."
        yield Check(question, "doubt", beaten, "a simple rule forecasts better", advice)
    elif np.isfinite(tested.r_squared):
        errors = tested.scores.pivot_table("rmse", "state", "method", dropna=False)
        ratio = float((errors["model"] / errors["persistence"]).mean())
        evidence = f"R² is {score(tested.r_squared)}; its error is {percent(ratio)} of that of repeating the last value"
        yield Check(question, "passed", evidence + (", so it adds little over that." if ratio >= 1 else "."))
    for each in tested.findings:
        if tested.searched and each.code == "folds" and each.severity != "info":
            advice = "Record more rows, or specify the form of the law."
            short = "the search finds other forms in parts of the record"
            yield Check("Is its form the same in each fold?", "doubt", each.message, short, advice)


def _of_prediction(validation: "Validation") -> Iterator[Check]:
    if validation.cross_validation is not None:
        yield from _of_the_folds(validation.cross_validation)
    if (compared := validation.comparison) is not None and compared.scores.coverage.notna().any():
        question, coverage = "Do its simulations cover the data?", compared.scores.coverage.min()
        evidence = f"The {percent(compared.level)} band holds {percent(coverage)} of the rows"
        evidence += " of the worst state." if len(compared.scores) > 1 and coverage < 1 else "."
        if compared.failed > compared.paths / 10:
            short = f"{percent(compared.failed / compared.paths)} of its simulations blow up or stall"
            yield Check(question, "doubt", capital(short) + ".", short, "Use it only inside the range of the data.")
        elif coverage < compared.level - 0.2:
            advice = "Compare the bands with the data: the noise may be of another form, or a term may be missing."
            yield Check(question, "caution", evidence, f"its bands hold only {percent(coverage)} of the data", advice)
        else:
            yield Check(question, "passed", evidence)
    if len(expected := validation.checks):
        question, met = "Does it behave as expected?", int(expected.passed.eq(True).sum())
        evidence = f"It meets {met} of {counted(len(expected), 'expectation')}."
        if met < len(expected):
            advice = "Constrain the search with `search.signs` or `search.required`, or specify the law."
            yield Check(question, "doubt", evidence, "it does not behave as expected", advice)
        else:
            yield Check(question, "passed", evidence)
    if validation.forecast is not None:
        outcomes = validation.forecast.outcomes
        # A scenario that diverges is an answer to the user's question, and no fault of the law.
        if len(stopped := outcomes[(outcomes.status != "ok") & (outcomes.scenario == "baseline")]):
            stop = stopped.message.iloc[0].rstrip(".")
            short, advice = (
                f"in the forecast it {stop[:1].lower()}{stop[1:]}",
                "Shorten `forecast.horizon`: the law was not fitted that far out.",
            )
            yield Check("Can it be followed to the horizon?", "caution", sentence(stop), short, advice)


def _of_recovery(recovery: "Recovery", doubted: bool) -> Iterator[Check]:
    question = "Can such data identify it?"
    if recovery.verdict == "identifiable":
        yield Check(question, "passed", "It came back from data simulated from it.")
    elif recovery.verdict == "inconclusive":
        short, advice = "the recovery test is inconclusive", "Simulate more data sets, with `appendix.replicates`."
        yield Check(question, "caution", capital(short) + ".", short, _SETTLE_FIRST if doubted else advice)
    elif recovery.verdict == "not identifiable":
        advice = "Record more rows or further runs, or specify the form of the law."
        yield Check(question, "doubt", "It failed the recovery test.", "data like these cannot identify it", advice)


def checks(
    result: Result,
    names: Notation,
    examination: "Examination | None" = None,
    validation: "Validation | None" = None,
    recovery: "Recovery | None" = None,
) -> list[Check]:
    """Every check that the given results allow. Of a null model, they ask only whether it leaves a pattern."""
    fit, residuals = list(_of_the_fit(result)), list(_of_the_residuals(examination) if examination else ())
    if found_nothing(result):
        return [*fit, *residuals]
    made = [*fit, *_of_the_form(result, names), *_of_the_warnings(result), *residuals]
    made += _of_prediction(validation) if validation else ()
    doubted = any(each.outcome in ("doubt", "failed") for each in made)
    return [*made, *(_of_recovery(recovery, doubted) if recovery else ())]


def found_nothing(result: Result) -> bool:
    return any(each.code == "nothing_found" for each in result.findings)


def troubles_of(made: list[Check]) -> list[Check]:
    """The checks that did not pass, the worst first."""
    return [each for outcome in ("failed", "doubt", "caution") for each in made if each.outcome == outcome]


def verdict(made: list[Check]) -> tuple[str, str]:
    """A headline and its reasons, in plain text."""
    if not (troubles := troubles_of(made)):
        return "The law passed every check.", "Nothing speaks against it within the range of these data."
    headline = {
        "failed": "Do not rely on this law.",
        "doubt": "Treat this law as provisional.",
        "caution": "The law holds, with reservations.",
    }[troubles[0].outcome]
    reasons = capital("; ".join(dict.fromkeys(each.short for each in troubles)))
    return headline, f"{reasons}. The law passed {len(made) - len(troubles)} of {counted(len(made), 'check')}."
