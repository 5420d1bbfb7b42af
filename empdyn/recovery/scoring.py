"""The one scorer: how a found law compares with the true one."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from empdyn.base.arrays import Floats
from empdyn.base.expression import ZERO, Node, names
from empdyn.base.formula import to_text
from empdyn.base.model import Model
from empdyn.base.result import Result
from empdyn.recovery.case import Measures
from empdyn.recovery.data import Dataset, evaluated, with_lags, without_lags
from empdyn.recovery.forms import constant_errors

PASS_MARK = 0.9
"""The R² above which a trajectory counts as reproduced."""
_POINTS = 200
_DIGITS = 6


def score(data: Dataset, found: Model | Result) -> Measures:
    """Every measure that suits the true law's kind. docs/benchmarks.md defines them."""
    truth, model = data.truth, found.model if isinstance(found, Result) else found
    measures: Measures = {
        "kind": model.kind,
        "right_kind": model.kind == truth.kind,
        "empty": _is_empty(model),
        "equations": _written(model, model.laws),
    }
    if model.noise_laws:
        measures["diffusion"] = _written(model, model.noise_laws)
    if isinstance(found, Result):
        measures |= {f"finding_{finding.code}": True for finding in found.findings if finding.severity != "info"}
    # A next value and a rate are different things, so a map is never compared with a law in continuous time.
    comparable = (model.kind == "map") == (truth.kind == "map") and set(model.states) == set(truth.states)
    comparable = comparable and model.order == 1
    errors = _form_errors(data, model, truth.laws, model.laws) if comparable else None
    measures["exact"] = errors is not None
    if errors is not None and len(errors):
        measures["coefficient_error"] = float(errors.max())
    if comparable:
        measures |= _agreement("drift", data, model, truth.laws, model.laws)
    if truth.kind == "sde":
        errors = _form_errors(data, model, truth.noise_laws, model.noise_laws, signless=True) if comparable else None
        measures["exact_diffusion"] = errors is not None
        if comparable:
            measures |= _agreement("diffusion", data, model, truth.noise_laws, model.noise_laws)
    if truth.kind == "ode":
        for name, second in (("reconstruction", False), ("generalization", True)):
            fit = _trajectory_fit(data, model, second) if comparable else np.nan
            measures |= {name: bool(fit > PASS_MARK), f"{name}_r2": fit}
    return measures


def r_squared(true: Floats, predicted: Floats) -> float:
    """1 − SSE/SST, summed over the columns and so weighted by their variances. NaN if the truth is constant."""
    with np.errstate(all="ignore"):
        spread = np.sum((true - true.mean(axis=0)) ** 2) if np.ptp(true, axis=0).any() else np.nan
        return float(1 - np.sum((predicted - true) ** 2) / spread)


def _trajectory_fit(data: Dataset, model: Model, second: bool) -> float:
    true = data.followed(data.truth, second) if second else data.complete[data.states].to_numpy()
    return r_squared(true, data.followed(model, second))


def _written(model: Model, laws: Mapping[str, Node]) -> dict[str, str]:
    return {state: to_text(model.numeric(law), _DIGITS) for state, law in laws.items()}


def _is_empty(model: Model) -> bool:
    """Whether the model has no dynamics: no rate at all, or a next value that is a constant or the present one."""
    if model.kind == "map":
        return all(not names([law], "var") or law.name == state for state, law in model.laws.items())
    return all(model.numeric(law) == ZERO for law in model.laws.values())


def _agreement(
    name: str, data: Dataset, model: Model, true_laws: Mapping[str, Node], found_laws: Mapping[str, Node]
) -> Measures:
    """R² and RMSE of the found function against the true one, along the clean record."""
    true, found = (
        evaluated(source, {state: laws.get(state, ZERO) for state in data.states}, data.complete)
        for source, laws in ((data.truth, true_laws), (model, found_laws))
    )
    if name == "diffusion":
        # A noise amplitude has no sign, and one that is undefined gives no noise.
        true, found = np.abs(true), np.abs(np.nan_to_num(found))
    known = with_lags(model, with_lags(data.truth, data.complete)).notna().all(axis=1).to_numpy()
    parts = {"": slice(None)}
    if 1 < len(data.states) <= 4:
        parts |= {f"_{state}": slice(index, index + 1) for index, state in enumerate(data.states)}
    measures: Measures = {}
    for suffix, part in parts.items():
        right, guess = true[known, part], found[known, part]
        with np.errstate(all="ignore"):
            measures[f"{name}_rmse{suffix}"] = float(np.sqrt(np.mean((guess - right) ** 2)))
        measures[f"{name}_r2{suffix}"] = r_squared(right, guess)
    return measures


def _form_errors(
    data: Dataset, model: Model, true_laws: Mapping[str, Node], found_laws: Mapping[str, Node], signless: bool = False
) -> Floats | None:
    # Each variable is drawn on its own, so that laws which agree only along the trajectory are told apart.
    record = with_lags(model, with_lags(data.truth, data.complete))
    draws = np.random.default_rng(0).uniform(record.min(), record.max(), (_POINTS, record.shape[1]))
    points, errors = pd.DataFrame(draws, columns=record.columns), []
    for state in data.states:
        true = without_lags(data.truth.numeric(true_laws.get(state, ZERO)))
        found = without_lags(model.numeric(found_laws.get(state, ZERO)))
        if (each := constant_errors(true, found, points, signless)) is None:
            return None
        errors.append(each)
    return np.concatenate(errors)
