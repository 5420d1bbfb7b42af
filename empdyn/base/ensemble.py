"""Many paths of any model at once, as arrays. `simulation` puts labels on this."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from empdyn.base import stepping
from empdyn.base.arrays import Floats, Ints, floats
from empdyn.base.flow import Flow, flow_of
from empdyn.base.integrator import DIVERGED, OK, STATUS_NAMES
from empdyn.base.limits import MAX_SIMULATED_VALUES
from empdyn.base.model import Model
from empdyn.base.past import MOST_PIECES, delays_of, lagged_by_rows, with_past
from empdyn.base.program import Program
from empdyn.base.signals import NO_SIGNALS, Signals
from empdyn.base.workers import thread_map
from empdyn.errors import SettingError, suggest

METHODS = {"heun": stepping.HEUN, "milstein": stepping.MILSTEIN, "euler": stepping.EULER}
# A few seconds of work: what one path may take, and what the paths of an ensemble share.
_STEPS = 4_000_000
_MOST_PLANNED_STEPS = 200_000_000
_BATCHES = 16
_ENDINGS = ("Reaches", "Diverges near", "Stalls near", "Leaves the domain of its equations near")


@dataclass(frozen=True, eq=False)
class Paths:
    """Simulated paths, and how each one ended."""

    values: Floats
    """[path, row, variable], NaN past a failure."""
    status: Ints
    """For each path, an index into `STATUS_NAMES`."""
    reached: Floats

    def outcome(
        self, time: str, times: Floats, written: Callable[[float], str] | None = None
    ) -> tuple[str, float, str]:
        """The commonest failure or "ok", its median time, and a sentence in which `written` may spell that time."""
        failed = self.status != OK
        code = int(np.bincount(self.status[failed]).argmax()) if failed.any() else OK
        reached = float(np.median(self.reached[self.status == code]))
        # Enough digits to place the moment within the span, however large its time stamps are.
        digits = 3 + int(np.log10(max(abs(reached) / (times[-1] - times[0] or 1), 1)) + 0.5)
        share = f" in {failed.sum()} of {len(failed)} paths" if 0 < failed.sum() < len(failed) else ""
        moment = (
            written(reached) if written else np.format_float_positional(reached, digits, fractional=False, trim="-")
        )
        return STATUS_NAMES[code], reached, f"{_ENDINGS[code]} {time} = {moment}{share}."


def follow(
    model: Model,
    starts: ArrayLike,
    times: ArrayLike,
    *,
    constants: ArrayLike | None = None,
    inputs: Signals = NO_SIGNALS,
    past: Signals | None = None,
    noise: bool = False,
    seed: int | Sequence[int] = 0,
    shocks: Floats | None = None,
    method: str = "heun",
    substeps: int | None = None,
    tolerance: float = 1e-8,
    max_steps: int | None = None,
    threads: int | None = None,
) -> Paths:
    """Follow a model from `starts[path, variable]` with `constants[path, parameter]`; one row serves every path.

    `past` holds the variables before `times[0]`, and by default they stood still. Without `noise`, an SDE follows
    its drift. A path depends on the seed and on its own number, never on the threads. `shocks[row, variable]`
    prescribes the standardized noise that arrives between each row and the one before, for every path.
    """
    if method not in METHODS:
        raise SettingError(f'Unknown `method` "{method}".{suggest(method, METHODS)}')
    times, starts = floats(times), np.atleast_2d(floats(starts))
    constants = np.atleast_2d(floats(model.values() if constants is None else constants))
    count, noisy = max(len(starts), len(constants)), noise and bool(model.noise_laws or model.scatter)
    starts, constants = (floats(np.broadcast_to(each, (count, each.shape[1]))) for each in (starts, constants))
    grid, rows = _map_grid(model, times, count) if model.kind == "map" else (times, slice(None))
    check_size(count, len(grid), model)
    out, status, reached = (
        np.full((count, len(grid), starts.shape[1]), np.nan),
        np.zeros(count, np.int64),
        np.zeros(count),
    )
    delays = delays_of(model, constants)
    delayed = bool(delays.size)

    def batches(work: Callable[[slice], object], first: int = 0) -> None:
        # Paths that stood still before the start each have a past of their own.
        size = 1 if delayed and past is None else max(-(-count // _BATCHES), 20_000 // len(grid), 1)
        thread_map(work, [slice(row, row + size) for row in range(first, count, size)], threads, "Simulating")

    def bound(batch: slice, *programs: Program) -> list[Flow]:
        signals = with_past(model, grid, delays, inputs, past, starts[batch][0]) if delayed else inputs
        columns = [*(model.variables if delayed else ()), *model.inputs]
        flows = [flow_of(program, constants[0], signals, columns) for program in programs]
        return [lagged_by_rows(flow, model.step or 1.0) for flow in flows] if model.kind == "map" else flows

    if model.kind != "map" and not noisy:
        absolute = absolute_tolerance(model, starts, tolerance)

        def integrated(batch: slice, budget: int) -> int:
            return stepping.ode_paths(
                bound(batch, model.program)[0], starts[batch], constants[batch], grid, delayed, float(tolerance),
                absolute, budget, out[batch], status[batch], reached[batch],
            )  # fmt: skip

        # The first path shows what the rest should need, so that a thousand stalled paths take little longer than one.
        least = 2_000 + 20 * (len(grid) + len(inputs.knots))
        used = integrated(slice(0, 1), max_steps or _STEPS + least)
        others = max_steps or least + _STEPS // count + (20 * used if status[0] == OK else 0)
        batches(lambda batch: integrated(batch, others), 1)
        return Paths(out, status, reached)

    correlation, factor = _correlation(model)
    if model.kind == "map" and noisy and (model.scatter or shocks is not None):
        normals = np.random.default_rng(seed).standard_normal(out.shape)
        if shocks is not None:
            normals[:, rows] = shocks
        before = with_past(model, grid, delays, inputs, past, starts.mean(axis=0))
        _iterate_scattered(model, starts, constants, before, normals @ factor.T, out)
        lasted = np.isfinite(out).all(axis=2).sum(axis=1)
        return Paths(out[:, rows], np.where(lasted < len(grid), DIVERGED, OK), grid[np.minimum(lasted, len(grid) - 1)])

    scheme, substeps = (stepping.MAP, 1) if model.kind == "map" else (METHODS[method], substeps or 0)
    longest = (
        0.0 if substeps else _longest_step(model, starts[0], constants[0], grid, 0.1 if method == "heun" else 0.01)
    )
    planned = len(grid) * max(substeps, 1) + len(inputs.knots) + (MOST_PIECES if delayed else 0)
    needed = (grid[-1] - grid[0]) / longest if longest else 0.0
    # A long path is no stall, unless the law is so stiff that the work would take minutes.
    planned += int(needed) if needed * count < _MOST_PLANNED_STEPS else 0
    budget = max_steps or 20 * planned + 5 * _STEPS // count
    totals = np.zeros((0, 0)) if shocks is None else floats(shocks)
    seeds = np.random.SeedSequence(seed).generate_state(count).astype(np.int64)

    def stepped(batch: slice) -> None:
        drift, amplitudes = bound(batch, model.program, model.noise_program)
        stepping.stepped_paths(
            drift, amplitudes, starts[batch], constants[batch], grid, delayed, factor * noisy, correlation,
            seeds[batch], totals, scheme, longest, substeps, budget, out[batch], status[batch], reached[batch],
        )  # fmt: skip

    batches(stepped)
    return Paths(out[:, rows], status, reached)


def check_size(paths: int, rows: float, model: Model) -> None:
    """Refuse a simulation that would not fit in memory."""
    if paths * rows * len(model.variables) > MAX_SIMULATED_VALUES:
        raise SettingError(
            f"{paths:,} paths of {rows:,.0f} rows are more than {MAX_SIMULATED_VALUES:,} values. "
            "Ask for fewer paths or times."
        )


def typical_sizes(model: Model, starts: Floats) -> Floats:
    """The magnitude of each variable, in the data or at the start."""
    seen = [max(map(abs, model.ranges.get(name, (0.0,)))) for name in model.variables]
    sizes = np.fmax(seen, np.abs(np.atleast_2d(starts)).max(axis=0))
    return np.where(sizes > 0, sizes, 1.0)


def absolute_tolerance(model: Model, starts: Floats, tolerance: float) -> Floats:
    """The error allowed in each variable where it is near zero."""
    return 1e-3 * tolerance * typical_sizes(model, starts)


def _map_grid(model: Model, times: Floats, paths: int) -> tuple[Floats, Ints]:
    """The time of every step of a map, and which of them were asked for. Calendar steps are only nearly even."""
    steps = np.diff(times) / (model.step or 1.0)
    whole = np.round(steps)
    if np.any((whole < 1) | (np.abs(steps - whole) > 0.2)):
        raise SettingError(f"This map moves in steps of {model.step or 1:g}, so `times` must be whole steps apart.")
    check_size(paths, whole.sum(), model)
    rows = np.concatenate([[0], np.cumsum(whole)]).astype(np.int64)
    return np.interp(np.arange(rows[-1] + 1), rows, times), rows


def _iterate_scattered(
    model: Model, starts: Floats, constants: Floats, before: Signals, normals: Floats, out: Floats
) -> None:
    """Iterate a map whose noise may be of any family, all paths at once, since only NumPy can sample them all."""
    columns, (count, width) = [*model.variables, *model.inputs], starts.shape
    first = len(before.knots) - out.shape[1]
    record = np.tile(before.cubics[:, :, 0], (count, 1, 1))
    record[:, first, :width] = starts
    lags = [*model.program.lags, *model.noise_program.lags]
    sources = [columns.index(lag.args[0].name) for lag in lags]
    back, own = np.round(delays_of(model, constants)[0]).astype(np.int64), len(model.program.lags)
    for row in range(first, len(before.knots) - 1):
        now = np.insert(record[:, row], width, before.knots[row], axis=1)
        lagged, normal = record[:, row - back, sources], normals[:, row - first + 1]
        levels = model.program.evaluate_each(np.hstack([now, lagged[:, :own]]), constants)
        amplitudes = model.noise_program.evaluate_each(np.hstack([now, lagged[:, own:]]), constants)
        with np.errstate(all="ignore"):
            later = levels + np.nan_to_num(amplitudes) * normal
            for state, scatter in model.scatter.items():
                j = columns.index(state)
                # The quantiles of a count take too long to find once it has run away.
                sane = (np.abs(levels[:, j]) < 1e12) | (scatter.family in ("log", "proportional"))
                later[:, j] = scatter.sample(np.where(sane, levels[:, j], np.nan), normal[:, j])
        record[:, row + 1, :width] = np.where(
            np.abs(later + now[:, :width]).max(axis=1, keepdims=True) < 1e150, later, np.nan
        )
    out[:] = record[:, first:, :width]


def _correlation(model: Model) -> tuple[Floats, Floats]:
    """The correlation of the variables' noise, and a square root of it that exists even where it is singular."""
    matrix, count = np.eye(len(model.variables)), len(model.states)
    if model.correlation is None:
        return matrix, matrix
    matrix[-count:, -count:] = model.correlation
    values, vectors = np.linalg.eigh(matrix)
    return matrix, floats((vectors * np.sqrt(np.maximum(values, 0))) @ vectors.T)


def _longest_step(model: Model, start: Floats, constants: Floats, times: Floats, share: float) -> float:
    """A share of the time scale on which the drift or the noise changes, where the path is likely to be."""
    span, count = float(times[-1] - times[0]), len(start)
    around = {name: (x - (abs(x) or 1), x + (abs(x) or 1)) for name, x in zip(model.variables, start, strict=True)}
    box = {**around, **model.ranges, model.time: (times[0], times[-1])}
    rates = [0.0]
    for program in (model.program, model.noise_program):
        names = [*program.variables, *(lag.args[0].name for lag in program.lags)]
        low, high = np.array([box.get(name, (-1.0, 1.0)) for name in names]).T
        values, slopes = program.linearize(
            low + (high - low) * np.random.default_rng(0).random((32, len(low))), constants
        )
        values, slopes = np.nan_to_num(values, posinf=0, neginf=0), np.nan_to_num(slopes, posinf=0, neginf=0)
        if program is model.program:
            local = np.abs(np.linalg.eigvals(slopes[:, :, :count])).max(axis=1)
        else:
            local = (np.diagonal(slopes, axis1=1, axis2=2) ** 2).max(axis=1)
        in_time = np.abs(slopes[:, :, count]).mean(axis=0) / np.maximum(np.abs(values).mean(axis=0), 1e-300)
        rates += [float(np.sort(local)[24]), float(in_time.max())]
    return min(share / max(rates), span) if max(rates) > 0 else span
