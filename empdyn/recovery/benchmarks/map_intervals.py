"""Fit a map's true form, and count the intervals that hold the true constants."""

from empdyn.api import fit
from empdyn.base.formula import to_text
from empdyn.recovery.case import Case, Measures
from empdyn.recovery.catalogue import TIME


def run(case: Case) -> Measures:
    data = case.data()
    equations = {state: to_text(law) for state, law in data.truth.laws.items()}
    with case.timed():
        result = fit(equations, data.frame, time=TIME, inputs=data.inputs, kind="map", threads=1, **case.options)
    table = result.parameters
    truth = table.index.map(data.truth.constants)
    return {"coverage": float(((table.lower <= truth) & (truth <= table.upper)).mean())}
