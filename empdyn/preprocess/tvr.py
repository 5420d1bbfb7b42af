"""Total-variation regularization, for derivatives with jumps. It takes any times.

The unknown is the smoothed state x, not its derivative: minimize ½ Σ wᵢ(yᵢ − xᵢ)² + λ·TV(x⁽ᵏ⁾). Every matrix is then
banded, no point is pinned, and the derivative is taken at the rows themselves.
"""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.interpolate import make_interp_spline

from empdyn.base.arrays import Floats, floats
from empdyn.base.findings import Finding
from empdyn.base.workers import progress
from empdyn.errors import DataError, FitError, SettingError
from empdyn.preprocess.record import Estimate, Record
from empdyn.preprocess.spline import by_order

SOLVERS = ("clarabel", "scs", "osqp")
_OPTIONS: dict[str, dict[str, float]] = {
    "clarabel": {},
    "scs": {"eps_abs": 1e-6, "eps_rel": 1e-6, "max_iters": 5_000},
    "osqp": {"eps_abs": 1e-6, "eps_rel": 1e-6, "max_iter": 20_000},
}
_EXACT_ROWS, _WINDOW, _OVERLAP = 5_000, 15_000, 1_500
_FOLDS, _RATIO = 3, 3.0


@dataclass(frozen=True, eq=False)
class Solution:
    state: Floats
    solver: str
    status: str


def _bandwidth(record: Record, order: int, penalty: float) -> float:
    """Roughly the time over which this λ smooths."""
    return float((penalty / max(record.noise, 1e-9)) ** (1 / (order + 0.5)))


def _differences(count: int) -> sparse.csr_array:
    return sparse.diags_array([-1.0, 1.0], offsets=[0, 1], shape=(count - 1, count), format="csr")


def _gaps(times: Floats, order: int) -> Floats:
    """What turns differences of the derivative below this order into divided differences."""
    return (times[order:] - times[:-order]) / order


def solve(
    record: Record, order: int, penalty: float, solvers: Sequence[str] = SOLVERS, rough: bool = False
) -> Solution:
    """Try the solvers in turn until one is optimal, or with `rough` nearly so. The answer of least cost stands."""
    import cvxpy as cp

    # The unknown is the correction to the data, in units of its likely size, so that tolerances mean the same always.
    size = min(penalty, max(record.noise, 0.01))
    correction, count = cp.Variable(len(record)), len(record)
    # High differences of the state would lose every digit, so the derivatives between are unknowns of like size.
    level, links, reach = correction + record.values / size, [], max((penalty / size) ** (1 / (order + 1)), 1)
    for k in range(1, order):
        below, level = level, cp.Variable(count - k)
        links.append(cp.multiply(_gaps(record.times, k) / reach, level) == _differences(count - k + 1) @ below)
    divided = sparse.diags_array(1 / _gaps(record.times, order)) @ _differences(count - order + 1)
    jumps = penalty / size / reach ** (order - 1) * _differences(count - order) @ divided
    misfit = cp.quad_form(correction, sparse.diags_array(record.weights / 2, format="csc"), assume_PSD=True)
    problem = cp.Problem(cp.Minimize(misfit + cp.norm1(jumps @ level)), links)
    answers, statuses = {}, []
    for solver in solvers:
        try:
            with warnings.catch_warnings(action="ignore"):
                problem.solve(solver.upper(), **_OPTIONS[solver])
        except cp.SolverError:
            statuses.append(f"{solver} failed")
            continue
        statuses.append(f"{solver}: {problem.status}")
        if correction.value is not None and np.isfinite(correction.value).all():
            state = record.values + size * floats(correction.value)
            answers[floats(problem.objective.value).item()] = Solution(state, solver, problem.status)
            if problem.status == "optimal" or (rough and problem.status == "optimal_inaccurate"):
                break
    if not answers:
        raise FitError(f"No solver could do TVR ({'; '.join(statuses)}). Try a lower `order`, or the method spline.")
    return answers[min(answers)]


def _windowed(record: Record, order: int, penalty: float, solvers: Sequence[str]) -> Solution:
    """A long record in overlapping windows, which bounds the solver's memory."""
    state, parts = np.empty(len(record)), []
    for first in progress("TVR", range(0, len(record), _WINDOW)):
        lead = min(first, _OVERLAP)
        parts.append(solve(record[first - lead : first + _WINDOW + _OVERLAP], order, penalty, solvers))
        state[first : first + _WINDOW] = parts[-1].state[lead : lead + _WINDOW]
    return replace(max(parts, key=lambda part: part.status != "optimal"), state=state)


def _held_out(record: Record, order: int, penalty: float, solvers: Sequence[str]) -> dict[str, object]:
    """The RMSE at rows that the solver never saw, with the worst status among the folds."""
    place = np.arange(len(record))
    inner = (place > 0) & (place < len(record) - 1)
    squares, solutions = 0.0, []
    try:
        for fold in range(_FOLDS):
            held = inner & (place % _FOLDS == fold)
            train, test = record[~held], record[held]
            # The best λ grows with the root of the number of rows.
            solutions.append(solve(train, order, penalty * np.sqrt(len(train) / len(record)), solvers, rough=True))
            curve = make_interp_spline(train.times, solutions[-1].state, k=1 if order == 1 else 3)
            squares += float(test.weights @ (test.values - curve(test.times)) ** 2)
    except FitError:
        return {"order": order, "penalty": penalty, "score": np.nan, "solver": "none", "status": "failed"}
    worst = max(solutions, key=lambda each: each.status != "optimal")
    score = np.sqrt(squares / inner.sum())
    return {"order": order, "penalty": penalty, "score": score, "solver": worst.solver, "status": worst.status}


def _trials(record: Record, orders: Sequence[int], solvers: Sequence[str]) -> pd.DataFrame:
    """A geometric grid about the λ that the noise and the bandwidth suggest, extended while its end is the best."""
    pilot = by_order(record, 2)[2]
    noise = pilot.prediction_error(record) * np.sqrt(max(1 - pilot.freedom / len(record), 0))
    width = (record.times[-1] - record.times[0]) / pilot.freedom
    rows = []
    for order in progress("Choosing λ", orders):
        centre = max(noise, 1e-7) * width ** (order + 0.5)
        found = {k: _held_out(record, order, centre * _RATIO**k, solvers) for k in range(-2, 3)}
        for _ in range(8):
            scores = pd.Series({k: trial["score"] for k, trial in found.items()}, dtype=float).fillna(np.inf)
            best = int(scores.idxmin())
            beyond = best + (1 if best == max(found) else -1)
            if beyond in found or scores.nsmallest(2).iloc[1] < 1.0002 * scores[best]:
                break
            found[beyond] = _held_out(record, order, centre * _RATIO**beyond, solvers)
        rows += [found[k] for k in sorted(found)]
    return pd.DataFrame(rows)


def tvr(
    record: Record, penalty: float | None = None, order: int | None = None, solvers: Sequence[str] | None = None
) -> Estimate:
    """Order 1 gives a piecewise constant derivative; 2 and 3 suit smooth signals. Without λ, rows are held out."""
    solvers, trials = solvers or SOLVERS, None
    if order is not None and order > 3:
        raise SettingError(f"`order` cannot be {order} for TVR. Give 1, 2 or 3, or use the method spline.")
    fewest = (order or 1) + 2 if penalty else 2 * (order or 1) + 4
    if len(record) < fewest:
        raise DataError(f"TVR with these settings needs {fewest} values, and there are {len(record)}.")
    if penalty is None:
        trials = _trials(
            record.sample, [order] if order else [k for k in (1, 2, 3) if len(record) >= 2 * k + 4], solvers
        )
        if trials.score.isna().all():
            raise FitError("No solver could do TVR at any λ. Try the method spline.")
        best = trials.loc[trials.score.idxmin()]
        order, penalty = int(best.order), float(best.penalty)
    order, block = order or 1, 1
    if len(record) > _EXACT_ROWS:
        # Smoothing over hundreds of rows is ill conditioned, and block means then lose nothing.
        block = int(np.clip(_bandwidth(record, order, penalty) / 40, 1, record.sample.block))
    means = record.averaged(block)
    solution = _windowed(means, order, penalty, solvers)
    if order == 1:
        slope = np.interp(record.times, means.times, np.gradient(solution.state, means.times))
        state = make_interp_spline(means.times, solution.state, k=1)(record.times)
    else:
        curve = make_interp_spline(means.times, solution.state, k=3)
        state, slope = curve(record.times), curve(record.times, 1)
    top = solution.state
    for k in range(1, order + 1):
        top = np.diff(top) / _gaps(means.times, k)
    sizes = np.abs(np.diff(top))
    # The freedom of a trend filter is its number of jumps, and the polynomial that it starts with.
    freedom = min(order + 1 + int(np.sum(sizes > max(1e-3 * sizes.max(), 1e-9))), len(record) - 1)
    settings = {"order": order, "penalty": penalty} | ({"block": block} if block > 1 else {})
    doubt = f"TVR ended with the status {solution.status} from {solution.solver}. Try a lower `order` or `penalty`."
    findings = () if solution.status == "optimal" else (Finding("solver", "warning", doubt),)
    return Estimate("tvr", state, slope, freedom, settings, solution.solver, solution.status, trials, findings)
