"""For each system of a suite: the true and the found equations, and their trajectories."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from html import escape as html_text
from typing import Any

import pandas as pd

from empdyn.base.expression import Node, map_leaves, number
from empdyn.base.model import Model
from empdyn.base.parser import parse
from empdyn.base.workers import progress
from empdyn.output.equations import typeset
from empdyn.output.notation import Notation
from empdyn.output.text import escape, listed
from empdyn.recovery.catalogue import TIME
from empdyn.recovery.data import generate
from empdyn.recovery.site import charts
from empdyn.recovery.site.markup import Html, Pages, code, folded, link, raw, slug, table
from empdyn.recovery.site.measured import Measured
from empdyn.recovery.statistics import ABSENT, column_of, selected
from empdyn.recovery.summary import conditions_text, groups

_VERDICTS = {
    "exact": "Exact form",
    "exact_diffusion": "Exact diffusion",
    "reconstruction": "Reconstruction",
    "generalization": "Generalization",
}
_LEGEND = (
    "In the figures, a pale band is the true path, a line is the found law's, and dots are the data. Each state is "
    "scaled to its own range. The paths are simulated from the saved equations."
)


def shown_cases(measured: Measured) -> dict[str, pd.DataFrame]:
    """For each system, every method's row for one case: the first that the suite's `gallery` allows."""
    plan, rows = measured.suite.plan, measured.rows
    if plan.catalogue is None or "equations" not in rows:
        return {}
    cases = {}
    for (system,), part in groups(selected(rows, plan.gallery or {}), ["system"]):
        first = part.iloc[0]
        cases[system] = selected(part, {key: first[key] for key in ("seed", *plan.conditions)})
    return cases


def add_gallery(pages: Pages, measured: Measured, order: int) -> None:
    suite, cases = measured.suite, shown_cases(measured)
    absent = (
        f"The true equations and starts are in {code(suite.plan.catalogue or '')}, which is not part of empdyn and was "
        "absent when this page was built. The ceiling's equations have the true form, with fitted constants."
    )
    blocks = [
        f"One case of each system in [{escape(suite.plan.title)}](/pages/{measured.path}.md), misses included.",
        _LEGEND if suite.is_available else absent,
        escape(suite.plan.credit),
        table(
            _scores(measured), f"{_VERDICTS[measured.criterion]}: the cases that pass, over all seeds and conditions."
        ),
    ]
    for name, rows in progress(f"Drawing {suite.name}", cases.items()):
        blocks += _system(pages, measured, name, rows)
    pages.add(f"systems/{suite.name}.md", blocks, suite.plan.title, subtitle="System by system", order=order, toc=False)


def anchor(system: str) -> str:
    return f"system-{slug(system)}"


def _scores(measured: Measured) -> pd.DataFrame:
    lines = [
        {"System": link(system, f"#{anchor(system)}")}
        | {
            method: f"{column_of(rows, measured.criterion).eq(True).sum()} of {len(rows)}"
            for (method,), rows in groups(part, ["method"])
        }
        for (system,), part in groups(measured.rows, ["system"])
    ]
    return pd.DataFrame(lines, dtype=object).fillna(ABSENT)


def _system(pages: Pages, measured: Measured, name: str, rows: pd.DataFrame) -> Iterator[str]:
    suite, records = measured.suite, rows.to_dict("records")
    system = suite.systems.get(name) if suite.is_available else None
    own, conditions = records[0], {key: records[0][key] for key in suite.plan.conditions}
    yield f"## {escape(system.title if system and system.title else f'System {name}')} {{#{anchor(name)}}}"
    setting = conditions_text({"seed": own["seed"], **conditions})
    yield escape(f"{system.field.capitalize()}; {setting}." if system and system.field else f"With {setting}.")
    given = {key: value for key, value in conditions.items() if pd.notna(value)}
    data = generate(system, int(own["seed"]), **given) if system else None
    found = _model(own, data.truth if data else None)
    ceiling = next((_model(record, None) for record in records if record["method"] == "ceiling"), None)
    if data or ceiling:
        yield "**True**" if data else "**The true form, fitted**"
        yield _typeset(data.truth if data else ceiling)
    yield f"**Found** ({escape(own['method'])}): {escape(_outcome(own))}"
    yield _typeset(found)
    if data:
        figure = charts.trajectories(data, _to_draw(found, data.truth))
        address = pages.add_figure(f"{suite.name}-{anchor(name)}", figure)
        yield raw(f'<img class="paths" loading="lazy" src="{address}" alt="The paths of {html_text(name)}">')
    if others := records[1:]:
        yield from folded("The other methods", table(pd.DataFrame(map(_line, others), dtype=object)))


def _to_draw(found: Model | None, truth: Model) -> Model | None:
    """The found law, if it can follow the true one's path. A map gets the true noise, so that the laws alone differ."""
    if found is None or (found.kind == "map") != (truth.kind == "map"):
        return None
    shocks = {state: truth.numeric(law) for state, law in truth.noise_laws.items()}
    return replace(found, noise_laws=shocks) if found.kind == "map" else found


def _outcome(record: Mapping[Any, Any]) -> str:
    if isinstance(record.get("failure"), str):
        return f"failed with {record['failure']}"
    met, missed = (
        [label.lower() for key, label in _VERDICTS.items() if record.get(key) is sign] for sign in (True, False)
    )
    return (
        "; ".join(f"{verb} {listed(labels)}" for verb, labels in (("passes", met), ("misses", missed)) if labels) + "."
    )


def _formulas(record: Mapping[Any, Any], key: str) -> Mapping[str, str]:
    return record[key] if isinstance(record.get(key), dict) else {}


def _line(record: Mapping[Any, Any]) -> dict[str, str]:
    texts = [f"{state}: {text}" for state, text in _formulas(record, "equations").items()]
    texts += [f"noise of {state}: {text}" for state, text in _formulas(record, "diffusion").items()]
    return {"Method": record["method"], "Outcome": _outcome(record), "Equations": Html("<br>".join(map(code, texts)))}


def _model(record: Mapping[Any, Any], truth: Model | None) -> Model | None:
    """The saved equations as a model; None for a case that failed."""
    if not (equations := _formulas(record, "equations")):
        return None
    inputs = truth.inputs if truth else ()
    variables = {*equations, *inputs, TIME}
    laws, noise_laws = (
        {state: parse(text, variables) for state, text in _formulas(record, key).items()}
        for key in ("equations", "diffusion")
    )
    step, correlation = (truth.step, truth.correlation) if truth else (None, None)
    return Model(record["kind"], laws, {}, noise_laws, inputs, TIME, step=step, correlation=correlation)


def _typeset(model: Model | None) -> str:
    """The model with its numbers rounded for reading."""
    if model is None:
        return ""

    def rounded(leaf: Node) -> Node:
        return number(float(f"{leaf.value:.4g}")) if leaf.op == "num" else leaf

    laws, noise_laws = (
        {state: map_leaves(law, rounded) for state, law in each.items()} for each in (model.laws, model.noise_laws)
    )
    return typeset(replace(model, laws=laws, noise_laws=noise_laws), Notation.of_model(model)).markdown()
