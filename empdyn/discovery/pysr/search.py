"""One PySR search for one equation, with the analysis's search settings."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from empdyn.base.arrays import Floats
from empdyn.base.expression import Node, call, parameter
from empdyn.base.parser import Operator, parse_operators
from empdyn.discovery.pysr.process import WORKER
from empdyn.discovery.pysr.translation import BUILT_IN, from_pysr, julia_definition
from empdyn.errors import SettingError
from empdyn.spec.analysis import Analysis
from empdyn.spec.law import SearchSettings
from empdyn.toolchain.files import digest, write_atomically

_OPERATORS = ("/", "^", "sin", "cos", "exp", "log", "sqrt", "abs", "tanh")
_MOST_ROWS = 1000
_POPULATIONS = 8
PARSIMONY = 0.001


def propose(rows: Floats, target: Floats, weights: Floats, leaves: Sequence[Node], analysis: Analysis) -> list[Node]:
    """PySR's front for the target as a function of the `leaves`, whose values are `rows`, in the data's units."""
    usable = np.flatnonzero(np.isfinite(rows).all(axis=1) & np.isfinite(target) & (weights > 0))
    if len(usable) > _MOST_ROWS:
        # PySR's time grows with the rows, and the judge sees them all anyway.
        usable = np.sort(np.random.default_rng(analysis.seed).choice(usable, _MOST_ROWS, replace=False))
    if len(usable) < 2:
        return []
    rows, target, weights = rows[usable], target[usable], weights[usable] / weights[usable].mean()
    scales = np.array(
        [1.0 if leaf.name in analysis.angles else _size(x, weights) for leaf, x in zip(leaves, rows.T, strict=True)]
    )
    height = _size(target, weights)
    columns = [call("mul", parameter(value=1 / scale), leaf) for leaf, scale in zip(leaves, scales, strict=True)]

    operators, definitions = _operators(analysis.search)
    data = {"rows": (rows / scales).tolist(), "target": (target / height).tolist(), "weights": weights.tolist()}
    front: list[str] = []
    for restart in range(analysis.search.restarts):
        request = {**data, "definitions": definitions, "options": _options(analysis, operators, restart)}
        front += _resumed(request, analysis.search.checkpoint)
    return [call("mul", parameter(value=height), from_pysr(text, columns, operators)) for text in dict.fromkeys(front)]


def _size(values: Floats, weights: Floats) -> float:
    return float(np.sqrt(np.mean(weights * values**2))) or 1.0


def _allowed(search: SearchSettings) -> Sequence[str]:
    if search.degree is not None:
        return ()
    return _OPERATORS if search.operators is None else search.operators


def _operators(search: SearchSettings) -> tuple[dict[str, Operator], list[str]]:
    """The search's functions by their names in Julia, and the definitions of the user's own."""
    wanted = [f"empdyn_{'pow' if name == '^' else name}" for name in _allowed(search)]
    operators, definitions = {name: BUILT_IN[name] for name in wanted if name in BUILT_IN}, []
    for given, operator in parse_operators(search.custom_operators).items():
        if len(operator.arguments) > 2:
            raise SettingError(f'PySR takes operators of one or two arguments, and "{given}" has more.')
        name, definition = julia_definition(operator)
        operators[name] = operator
        definitions.append(definition)
    return operators, definitions


def _options(analysis: Analysis, operators: dict[str, Operator], restart: int) -> dict[str, Any]:
    """The search settings as arguments of `PySRRegressor`."""
    search = analysis.search
    unary, binary = ([name for name, each in operators.items() if len(each.arguments) == count] for count in (1, 2))
    return {
        "unary_operators": unary,
        "binary_operators": ["+", "-", "*", *(["/"] if "/" in _allowed(search) else []), *binary],
        "constraints": {"empdyn_pow": (-1, 1)} if "empdyn_pow" in operators else {},
        "populations": _POPULATIONS,
        "population_size": search.population,
        "tournament_selection_n": min(10, search.population - 1),
        "topn": min(12, search.population - 1),
        "niterations": search.iterations,
        # PySR refuses less than 7. The judge applies the limit itself.
        "maxsize": max(search.max_complexity or 25, 7),
        "parsimony": PARSIMONY * search.parsimony,
        "timeout_in_seconds": search.time_limit,
        "random_state": int(np.random.SeedSequence([analysis.seed, restart]).generate_state(1)[0]),
    }


def _resumed(request: dict[str, Any], checkpoint: str | None) -> list[str]:
    """The front of a search, which is kept beside the checkpoint so that a resumed run does not repeat it."""
    if checkpoint is None:
        return WORKER.ask(request)
    saved = Path(f"{checkpoint}.pysr") / f"{digest(request)}.json"
    if not saved.is_file():
        write_atomically(saved, json.dumps(WORKER.ask(request)))
    return json.loads(saved.read_text())
