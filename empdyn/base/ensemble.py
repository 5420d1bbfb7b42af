"""Many paths of any model at once, as arrays. `simulation` puts labels on this."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike

from empdyn.base import stepping
from empdyn.base.arrays import Floats, Ints, floats, matrix_root
from empdyn.base.flow import Flow, flow_of
from empdyn.base.integrator import DIVERGED, OK, STATUS_NAMES
from empdyn.base.limits import MAX_SIMULATED_VALUES
from empdyn.base.measurement import Measurement
from empdyn.base.model import Model
from empdyn.base.past import MOST_PIECES, delays_of, lagged_by_rows, with_past
from empdyn.base.program import Program
from empdyn.base.scales import absolute_tolerance, longest_step
from empdyn.base.signals import NO_SIGNALS, Signals
from empdyn.base.tallies import iterate_counts
from empdyn.base.workers import thread_map
from empdyn.errors import SettingError, suggest

Seed = int | Sequence[int]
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
    seed: Seed = 0,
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
    ensemble = _Ensemble(model, starts, constants, grid, inputs, past, threads)
    if model.kind != "map" and not noisy:
        return ensemble.integrated(float(tolerance), max_steps)
    if model.kind != "map":
        return ensemble.stepped(METHODS[method], substeps or 0, True, seed, shocks, max_steps)
    if shocks is not None:
        # The steps between the rows that were asked for have shocks too.
        prescribed, shocks = shocks, np.random.default_rng(seed).standard_normal((len(grid), starts.shape[1]))
        shocks[rows] = prescribed
    if noisy and any(each.is_count for each in model.scatter.values()):
        paths = ensemble.counted(seed, shocks)
    else:
        paths = ensemble.stepped(stepping.MAP, 1, noisy, seed, shocks, max_steps)
    return replace(paths, values=paths.values[:, rows])


@dataclass(frozen=True, eq=False)
class _Ensemble:
    """The arguments of `follow`, with a row of starts and constants for each path, and the ways to advance them."""

    model: Model
    starts: Floats
    constants: Floats
    times: Floats
    inputs: Signals
    past: Signals | None
    threads: int | None

    def integrated(self, tolerance: float, max_steps: int | None) -> Paths:
        paths, count = self._blank(), len(self.starts)
        absolute = absolute_tolerance(self.model, self.starts, tolerance)

        def work(batch: slice, budget: int) -> int:
            return stepping.ode_paths(
                self._flows(batch, self.model.program)[0], self.starts[batch], self.constants[batch], self.times,
                self._delayed, tolerance, absolute, budget, paths.values[batch], paths.status[batch],
                paths.reached[batch],
            )  # fmt: skip

        # The first path shows what the rest should need, so that a thousand stalled paths take little longer than one.
        least = 2_000 + 20 * (len(self.times) + len(self.inputs.knots))
        used = work(slice(0, 1), max_steps or _STEPS + least)
        others = max_steps or least + _STEPS // count + (20 * used if paths.status[0] == OK else 0)
        self._in_batches(lambda batch: work(batch, others), first=1)
        return paths

    def stepped(
        self, scheme: int, substeps: int, noisy: bool, seed: Seed, shocks: Floats | None, max_steps: int | None
    ) -> Paths:
        model, times, paths, count = self.model, self.times, self._blank(), len(self.starts)
        share = 0.1 if scheme == stepping.HEUN else 0.01
        longest = 0.0 if substeps else longest_step(model, self.starts[0], self.constants[0], times, share)
        planned = len(times) * max(substeps, 1) + len(self.inputs.knots) + (MOST_PIECES if self._delayed else 0)
        needed = (times[-1] - times[0]) / longest if longest else 0.0
        # A long path is no stall, unless the law is so stiff that the work would take minutes.
        planned += int(needed) if needed * count < _MOST_PLANNED_STEPS else 0
        budget = max_steps or 20 * planned + 5 * _STEPS // count
        correlation, scatter = _correlation(model), _scatter(model)
        factor = matrix_root(correlation) * noisy
        totals = np.zeros((0, 0)) if shocks is None else floats(shocks)
        seeds = np.random.SeedSequence(seed).generate_state(count).astype(np.int64)

        def work(batch: slice) -> None:
            drift, amplitudes = self._flows(batch, model.program, model.noise_program)
            stepping.stepped_paths(
                drift, amplitudes, self.starts[batch], self.constants[batch], times, self._delayed, factor,
                correlation, scatter, seeds[batch], totals, scheme, longest, substeps, budget, paths.values[batch],
                paths.status[batch], paths.reached[batch],
            )  # fmt: skip

        self._in_batches(work)
        return paths

    def counted(self, seed: Seed, shocks: Floats | None) -> Paths:
        model, times, shape = self.model, self.times, (len(self.starts), len(self.times), self.starts.shape[1])
        normals = np.random.default_rng(seed).standard_normal(shape) if shocks is None else shocks[None]
        before = self._with_past(self.starts.mean(axis=0))
        values = iterate_counts(model, self.starts, self.constants, before, normals @ matrix_root(_correlation(model)))
        lasted = np.isfinite(values).all(axis=2).sum(axis=1)
        return Paths(values, np.where(lasted < len(times), DIVERGED, OK), times[np.minimum(lasted, len(times) - 1)])

    @property
    def _delayed(self) -> bool:
        return bool(self.model.program.lags or self.model.noise_program.lags)

    def _blank(self) -> Paths:
        count, width = self.starts.shape
        return Paths(np.full((count, len(self.times), width), np.nan), np.zeros(count, np.int64), np.zeros(count))

    def _with_past(self, start: Floats) -> Signals:
        return with_past(self.model, self.times, delays_of(self.model, self.constants), self.inputs, self.past, start)

    def _flows(self, batch: slice, *programs: Program) -> list[Flow]:
        model = self.model
        signals = self._with_past(self.starts[batch][0]) if self._delayed else self.inputs
        columns = [*(model.variables if self._delayed else ()), *model.inputs]
        flows = [flow_of(program, self.constants[0], signals, columns) for program in programs]
        return [lagged_by_rows(flow, model.step or 1.0) for flow in flows] if model.kind == "map" else flows

    def _in_batches(self, work: Callable[[slice], object], first: int = 0) -> None:
        count = len(self.starts)
        size = max(-(-count // _BATCHES), 20_000 // len(self.times), 1)
        # Paths that stood still before the start each have a past of their own.
        size = 1 if self._delayed and self.past is None else size
        thread_map(work, [slice(row, row + size) for row in range(first, count, size)], self.threads, "Simulating")


def check_size(paths: int, rows: float, model: Model) -> None:
    """Refuse a simulation that would not fit in memory."""
    if paths * rows * len(model.variables) > MAX_SIMULATED_VALUES:
        raise SettingError(
            f"{paths:,} paths of {rows:,.0f} rows are more than {MAX_SIMULATED_VALUES:,} values. "
            "Ask for fewer paths or times."
        )


def _map_grid(model: Model, times: Floats, paths: int) -> tuple[Floats, Ints]:
    """The time of every step of a map, and which of them were asked for. Calendar steps are only nearly even."""
    steps = np.diff(times) / (model.step or 1.0)
    whole = np.round(steps)
    if np.any((whole < 1) | (np.abs(steps - whole) > 0.2)):
        raise SettingError(f"This map moves in steps of {model.step or 1:g}, so `times` must be whole steps apart.")
    check_size(paths, whole.sum(), model)
    rows = np.concatenate([[0], np.cumsum(whole)]).astype(np.int64)
    return np.interp(np.arange(rows[-1] + 1), rows, times), rows


def _correlation(model: Model) -> Floats:
    """The correlation of the variables' noise."""
    matrix, count = np.eye(len(model.variables)), len(model.states)
    if model.correlation is not None:
        matrix[-count:, -count:] = model.correlation
    return matrix


def _scatter(model: Model) -> Floats:
    """A map's `scatter` as `stepped_paths` takes it."""
    errors = (model.scatter.get(name, Measurement()) for name in model.variables)
    return floats([(0, 0, each.share) if each.family == "log" else (each.floor, each.share, 0) for each in errors])
