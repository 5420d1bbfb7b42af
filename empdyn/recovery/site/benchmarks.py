"""The benchmark pages: an overview, and one for each suite. Every number comes from the saved results."""

from collections.abc import Iterator, Sequence
from itertools import groupby

import pandas as pd

from empdyn.base.workers import progress
from empdyn.output.text import counted, escape, listed
from empdyn.recovery.scoring import PASS_MARK
from empdyn.recovery.site import charts, gallery
from empdyn.recovery.site.markup import Pages, code, folded, image, link, table
from empdyn.recovery.site.measured import Measured
from empdyn.recovery.statistics import column_of, failed
from empdyn.recovery.summary import conditions_text, groups, leaderboard_of, tables_of, targets_of

_KEY = (
    f"*Reconstruction*: the found law follows the true path with R² above {PASS_MARK:g}. *Generalization*: it does so "
    "from a start that the method never saw. *Exact form*: it has the true terms and no others. The *ceiling* is no "
    "method: it is given the true form, and only fits the constants."
)


def add_benchmarks(pages: Pages, suites: Sequence[Measured]) -> None:
    galleries, featured = _galleries(suites), []
    for order, measured in enumerate(progress("Writing the benchmark pages", suites)):
        plan, figures = measured.suite.plan, []
        for number, spec in enumerate(plan.figures, 1):
            if (figure := charts.chart(spec, measured.rows, list(plan.methods))) is not None:
                figures.append(image(pages.add_figure(f"{measured.suite.name}-{number}", figure), spec.caption))
                featured += figures[-1:] * spec.featured
        pages.add(
            f"{measured.path}.md", _suite(measured, figures, measured in galleries), plan.title, order=order, toc=False
        )
        if measured in galleries:
            gallery.add_gallery(pages, measured, order)
    boards = [
        table(leaderboard_of(spec, measured.rows), spec.caption)
        for measured in suites
        if (spec := measured.suite.plan.leaderboard)
    ]
    targets = _targets(suites)
    pages.add("benchmarks.md", _overview(suites, boards, featured, targets), "Benchmarks", toc=False)
    pages.add("_headline.md", [*boards, _KEY, _tally(targets)])


def _galleries(suites: Sequence[Measured]) -> list[Measured]:
    """The suites that ask for a gallery, and any other with a system that none shows yet."""
    chosen = []
    shown: set[tuple[str | None, str]] = set()
    for measured in sorted(suites, key=lambda each: each.suite.plan.gallery is None):
        plan = measured.suite.plan
        systems = {(plan.catalogue, name) for name in gallery.shown_cases(measured)}
        if systems and (plan.gallery is not None or systems - shown):
            chosen.append(measured)
            shown |= systems
    return chosen


def _targets(suites: Sequence[Measured]) -> pd.DataFrame:
    lines = [
        {"Suite": link(measured.suite.plan.title, f"/pages/{measured.path}.html"), **line}
        for measured in suites
        for line in targets_of(measured.suite.plan, measured.rows).to_dict("records")
    ]
    return pd.DataFrame(lines, dtype=object)


def _tally(targets: pd.DataFrame) -> str:
    outcomes = column_of(targets, "Outcome").value_counts()
    parts = [f"{outcomes[outcome]} {outcome}" for outcome in ("met", "missed", "not run") if outcome in outcomes]
    return f"The suites set {counted(len(targets), 'target')}: {listed(parts)}."


def _overview(
    suites: Sequence[Measured], boards: Sequence[str], featured: Sequence[str], targets: pd.DataFrame
) -> Iterator[str]:
    yield (
        "Every method gets the same raw records and one core, and an error counts as a miss. "
        "[Running benchmarks](/docs/benchmarks.md) defines the measures and gives each peer's set-up."
    )
    yield from ("## Leaderboard", *boards, _KEY, *featured, "## Targets", _tally(targets))
    for outcome in ("missed", "not run", "met"):
        lines = targets[column_of(targets, "Outcome") == outcome].drop(columns="Outcome", errors="ignore")
        if len(lines):
            yield f"### {outcome.capitalize()}"
            yield from folded(f"Show all {len(lines)}", table(lines)) if outcome == "met" else [table(lines)]
    yield "## Suites"
    for section, members in groupby(suites, lambda each: each.suite.plan.section):
        yield f"### {escape(section)}"
        yield "\n".join(f"- [{escape(each.suite.plan.title)}]({each.path}.md)" for each in members)


def _suite(measured: Measured, figures: Sequence[str], has_gallery: bool) -> Iterator[str]:
    suite, plan, rows = measured.suite, measured.suite.plan, measured.rows
    yield from (plan.description, escape(plan.credit))
    if has_gallery:
        yield f"[The true and found equations of each system, with their paths](/pages/systems/{suite.name}.md)."
    if plan.targets:
        yield from ("## Targets", table(targets_of(plan, rows)))
    yield "## Measured"
    if fixed := {key: value for key, value in plan.conditions.items() if not isinstance(value, list)}:
        yield escape(f"In every case: {conditions_text(fixed)}.")
    if absent := [method for method in plan.methods if method not in measured.saved]:
        yield f"No results are saved for {escape(listed(absent))}."
    yield from (table(cells, caption) for caption, cells in tables_of(plan, rows))
    yield from figures
    yield from _losses(measured, has_gallery)
    if plan.quoted:
        yield from ("## Quoted", "These figures were published by others, and were not measured here.")
        yield table(pd.DataFrame([{"What": q.what, "Value": q.value, "Source": q.source} for q in plan.quoted]))
    yield from _provenance(measured)


def _losses(measured: Measured, has_gallery: bool) -> Iterator[str]:
    """The systems that empdyn missed, who passed the very same cases, and every case that raised an error."""
    rows, criterion, lines = measured.rows, measured.criterion, []
    keys, methods = ["seed", *measured.suite.plan.conditions], measured.suite.plan.methods
    own = next((name for name, method in methods.items() if (method.use or name) == "empdyn"), None)
    for (system,), part in groups(rows, ["system"]) if own in measured.saved and criterion in rows else ():
        passed = part[part[criterion].eq(True)]
        ours = part[part["method"] == own]
        if len(misses := ours[~ours[criterion].eq(True)]):
            winners = passed.merge(misses[keys].drop_duplicates())["method"].value_counts(sort=False)
            address = f"/pages/systems/{measured.suite.name}.html#{gallery.anchor(system)}"
            lines.append(
                {
                    "System": link(system, address) if has_gallery else system,
                    "Missed": f"{len(misses)} of {len(ours)}",
                    "Of those, passed by": ", ".join(f"{name} ({count})" for name, count in winners.items()) or "none",
                }
            )
    if lines:
        what = "its law does not generalize" if criterion == "generalization" else "it does not find the exact form"
        yield from ("## What empdyn misses", table(pd.DataFrame(lines, dtype=object), f"Cases in which {what}."))
    if len(lost := rows[failed(rows)]):
        errors = lost.groupby(["method", "failure"], sort=False).size().astype(str).reset_index()
        yield from ("## Failed cases", table(errors.set_axis(["Method", "Error", "Cases"], axis=1)))


def _provenance(measured: Measured) -> Iterator[str]:
    if not measured.saved:
        return
    lines = [{"Command": code(saved.command), "Date": saved.date} for saved in measured.saved.values()]
    yield from ("## To repeat it", table(pd.DataFrame(lines, dtype=object), measured.circumstances))
