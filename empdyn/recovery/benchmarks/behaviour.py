"""Bifurcation points, periods and Lyapunov exponents against their known values."""

import math
from typing import Any

import empdyn
from empdyn.base.model import Model
from empdyn.base.parser import parse
from empdyn.recovery.case import Case, Measures


def run(case: Case) -> Measures:
    """The method's options hold each system: its equations, what to find, and the known answer."""
    entry: dict[str, Any] = case.options[case.name]
    laws = {state: parse(text, entry["equations"]) for state, text in entry["equations"].items()}
    model = Model(entry.get("kind", "ode"), laws, {"r": 1.0}, ranges=entry.get("ranges", {}))
    if entry["find"] == "exponent":
        candidates = [empdyn.lyapunov_exponent(model).exponent]
    elif entry["find"] == "period":
        candidates = [cycle.period for cycle in empdyn.limit_cycles(model)]
    else:
        table = empdyn.sweep(model, "r", *entry["sweep"]).bifurcations
        candidates = list(table["value"][table["type"] == entry["find"]])
    # Every point that is given this name counts, so a spurious one spoils the score.
    found = max(candidates, key=lambda value: abs(value - entry["known"]), default=math.nan)
    error = abs(found / entry["known"] - 1)
    quantity = entry["find"] if entry["find"] in ("exponent", "period") else "bifurcation"
    return {"quantity": quantity, "known": entry["known"], "found": found, "error": error, "close": error < 1e-3}
