"""The page that compares the analyses of a batch."""

from collections import Counter
from collections.abc import Mapping
from typing import Any
from urllib.parse import quote

from empdyn.output.front import front_matter
from empdyn.output.text import counted, escape
from empdyn.pipeline.render import markdown_cell, render
from empdyn.pipeline.run import Report
from empdyn.spec.analysis import analysis_from

INDEX_FILES = ("index.html", "index.csv", "constants.csv")
_KINDS = {"ode": "ODE", "sde": "SDE", "map": "map"}


def index_files(
    labels: Mapping[str, str], reports: Mapping[str, Report], failures: Mapping[str, str]
) -> dict[str, bytes]:
    """The index page and its two tables. All three arguments are by the name of an analysis's folder."""
    import pandas as pd

    from empdyn.output.table import Cell, Table

    def link(name: str) -> Cell:
        target = next(iter(reports[name].documents), reports[name].folder / "results.json")
        return Cell(labels[name], labels[name], f"[{escape(labels[name])}]({quote(name)}/{target.name})")

    def law(summary: Mapping[str, Any]) -> Cell:
        text = "; ".join(summary["lines"])
        return Cell(text, text, "<br>".join(map(escape, summary["lines"])))

    def doubts(summary: Mapping[str, Any]) -> str:
        codes = (each["code"].replace("_", " ") for each in summary["findings"] if each["severity"] != "info")
        return ", ".join(dict.fromkeys(codes)) or "none"

    summaries = {name: report.summary for name, report in reports.items()}
    heads = ["Analysis", "Kind", "Law", "Log-likelihood", "Numbers fitted", "Observations", "Warnings"]
    rows: list[list[Any]] = [
        [link(name), _KINDS[each["kind"]], law(each), each["log_likelihood"], each["estimated"], each["observations"]]
        + [doubts(each)]
        for name, each in summaries.items()
    ]
    failed = [[labels[name], "failed", None, None, None, None, reason] for name, reason in failures.items()]
    forms = {
        name: str([each["kind"], each["form"]["equations"], list(each["parameters"])])
        for name, each in summaries.items()
    }
    counts = Counter(forms.values())
    numbers = {form: number for number, (form, _) in enumerate(counts.most_common(), 1)}
    constants = [
        [numbers[forms[name]], constant, link(name), *values.values()]
        for name, each in summaries.items()
        for constant, values in each["parameters"].items()
    ]
    constants.sort(key=lambda row: row[:2])

    def table(body: list[list[Any]], columns: list[str]) -> Table:
        return Table(pd.DataFrame(body, columns=columns, dtype=object))

    estimates = table(constants, ["Form", "Constant", "Analysis", "Estimate", "Std. error", "Lower", "Upper"])
    text = [
        f"Of {counted(len(labels), 'analysis', 'analyses')}, {len(reports):,} finished and {len(failures):,} failed."
    ]
    if failures:
        text += ["# Failures", *(f"- **{escape(labels[name])}**: {escape(why)}" for name, why in failures.items())]
    if reports:
        text += [
            "# Laws",
            "Log-likelihoods compare only between analyses of the same observations.",
            table(rows, heads).markdown(),
            "# Constants",
            f"The laws have {counted(len(counts), 'form')}. Constants compare within a form; intervals are at 95%.",
            estimates.markdown(),
        ]
    front = front_matter(analysis_from({"title": "Comparison of analyses"}))
    front["number-sections"] = False
    front["format"]["html"] |= {"toc": False, "page-layout": "full"}
    page, _ = render([markdown_cell("\n\n".join(text))], front, {}, ["html"], "index")
    return page | {"index.csv": table(rows + failed, heads).csv().encode(), "constants.csv": estimates.csv().encode()}
