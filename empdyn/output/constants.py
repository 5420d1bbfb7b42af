"""The table of a law's constants."""

from collections.abc import Iterable

import pandas as pd

from empdyn.base.expression import Node, summands
from empdyn.base.expression import names as leaf_names
from empdyn.base.formula import to_text
from empdyn.base.model import Model
from empdyn.output.equations import inline
from empdyn.output.latex import Writer
from empdyn.output.notation import Notation
from empdyn.output.numbers import error_text, interval, to_error
from empdyn.output.table import Cell, Table, cells
from empdyn.output.units import constant_units


def _places(model: Model) -> dict[str, list[tuple[str, Node]]]:
    """For each constant, the states and the terms in which it stands."""
    places: dict[str, list[tuple[str, Node]]] = {}
    for state, law in [*model.laws.items(), *model.noise_laws.items()]:
        for _, term in summands(law):
            for name in leaf_names([term], "par"):
                places.setdefault(name, []).append((state, term))
    return places


def constants_table(
    model: Model,
    parameters: pd.DataFrame,
    names: Notation,
    name: str = "constants",
    caption: str = "The constants.",
    *,
    terms: bool = False,
    errors: bool = True,
    most_rows: int | None = None,
) -> Table:
    """Estimates with their intervals and units; with `terms`, also where each stands."""
    units, places, rows = constant_units(model, names), _places(model), list(parameters.itertuples())
    bare = [name if name in model.parameters else name.partition("[")[0] for name in parameters.index]
    writer = Writer(names, discrete=model.kind == "map")
    where = [places.get(name, [(None, None)])[0] for name in bare]
    terms = terms and any(term for _, term in where)
    known = [None if row.std_error != 0 else "fixed" for row in rows]
    columns: dict[str, Iterable[object] | None] = {
        "Constant": map(names.constant, parameters.index),
        "Equation": [state and names.column(state) for state, _ in where] if terms and len(model.states) > 1 else None,
        "Term": [
            term and Cell(to_text(term), str(names.formula(to_text(term))), inline(writer.pieces(term)))
            for _, term in where
        ]
        if terms
        else None,
        "Estimate": [Cell(row.estimate, to_error(row.estimate, row.std_error)) for row in rows],
        "Std. error": cells(parameters.std_error, error_text) if errors else None,
        "95% interval": [
            Cell(None, note or interval(row.lower, row.upper, row.std_error))
            for row, note in zip(rows, known, strict=True)
        ],
        "Unit": [units.get(name) for name in bare] if units else None,
    }
    if not any(map(names.unit, [model.time, *model.states, *model.inputs])) or set(units.values()) == {"none"}:
        del columns["Unit"]
    elif any("[" in unit for unit in units.values()):
        caption += " Square brackets stand for the unit of a column."
    data = parameters.assign(unit=[units.get(name) for name in bare]).reset_index()
    return Table.of(name, caption, columns, most_rows=most_rows, data=data)
