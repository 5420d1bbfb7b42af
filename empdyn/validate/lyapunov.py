"""The largest Lyapunov exponent, from two nearby paths whose distance is often reset (Benettin et al., 1980)."""

import math
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from empdyn.base.arrays import Floats
from empdyn.base.checks import check_count, check_seeding
from empdyn.base.integrator import OK, STATUS_NAMES
from empdyn.base.past import delays_of
from empdyn.base.signals import Signals, interpolate
from empdyn.validate.system import Law, System, system_of

# Paths that part must stay close enough to be linear; paths that merge, far enough apart to outlast rounding.
_PARTING, _MERGING = 1e-7, 1e-4
_GROWTH_AN_INTERVAL = 5.0
_WARM_UP = 12


@dataclass(frozen=True)
class Lyapunov:
    """The rate at which nearby paths part, per unit of time."""

    exponent: float
    std_error: float
    """Of the average over a finite time. It leaves out the uncertainty of the constants."""
    status: str
    duration: float

    @property
    def chaotic(self) -> bool:
        """Whether paths stay finite and part faster than chance or a steady shear explains."""
        return self.status == "ok" and self.exponent > max(3 * self.std_error, 25 / self.duration)


def lyapunov_exponent(
    law: Law, *, inputs: Mapping[str, float] | None = None, group: object = None, intervals: int = 1000, seed: int = 0
) -> Lyapunov:
    """The largest exponent on the attractor that the data's last state leads to, with the inputs held.

    The two paths of an SDE or a noisy map feel the same noise. More `intervals` give a smaller error.
    """
    check_count("intervals", intervals, 10)
    check_seeding(seed)
    return exponent_of(system_of(law, None, inputs, group), intervals, seed)


@np.errstate(all="ignore")
def exponent_of(system: System, intervals: int, seed: int) -> Lyapunov:
    model, span, is_map = system.model, system.span, system.model.kind == "map"
    reach = float(delays_of(model, system.constants).max(initial=0.0))
    unit = (model.step or 1.0) if is_map else 1 / system.pace
    longest = max(100 * unit, min(span / 10, 1e4 * unit if model.kind == "ode" else 0.0), 0.0 if is_map else 10 * reach)
    # A lag makes a stretch of the past part of the state.
    back = -unit * np.arange(round(reach), -1, -1) if is_map else np.linspace(-reach, 0, 33 if reach else 1)
    pair = np.tile(system.start, (2, len(back), 1))
    pair[1] += system.scale * (system.basis @ np.sqrt(np.arange(2, 2 + system.basis.shape[1])))
    now, interval, status, gains, lengths = system.settings[0], unit, OK, list[float](), list[float]()
    for index in range(-_WARM_UP, intervals):
        sizes = np.maximum(system.scale, np.abs(pair[0, -1]))
        separation = _MERGING if sum(gains[-4:]) < -4 else _PARTING
        pair[1] = pair[0] + (pair[1] - pair[0]) * separation / (_distance(pair, sizes) or 1.0)
        before = _distance(pair, system.scale)
        length = unit * max(round(interval / unit), len(back)) if is_map else max(interval, 1.01 * reach)
        pair, status = _advanced(system, pair, now + back, length, [seed, index + _WARM_UP])
        if status != OK:
            break
        # Paths that have merged to the last digit are parted again.
        gain = math.log(max(_distance(pair, system.scale) / before, 1e-8)) if before else 0.0
        pair[1] += np.all(pair[1] == pair[0]) * system.scale * system.basis.sum(axis=1)
        pair -= 2 * np.pi * np.round(pair[0, -1] / (2 * np.pi)) * np.isin(model.variables, model.angles)
        now = now + length if model.time in system.held else now
        gains.append(gain)
        lengths.append(length)
        if index < 0:
            rate = abs(sum(gains[-4:])) / sum(lengths[-4:])
            interval = min(3 * length, longest, _GROWTH_AN_INTERVAL / max(rate, 1e-300))
    if len(gains) < _WARM_UP + 10:
        return Lyapunov(math.nan, math.nan, STATUS_NAMES[status], float(sum(lengths)))
    batches = [np.mean(batch) / lengths[-1] for batch in np.array_split(gains[_WARM_UP:], 10)]
    exponent, duration = sum(gains[_WARM_UP:]) / sum(lengths[_WARM_UP:]), float(sum(lengths[_WARM_UP:]))
    return Lyapunov(float(exponent), float(np.std(batches, ddof=1) / math.sqrt(10)), STATUS_NAMES[status], duration)


def _distance(pair: Floats, sizes: Floats) -> float:
    return float(np.linalg.norm((pair[1] - pair[0]) / sizes))


def _advanced(system: System, pair: Floats, earlier: Floats, length: float, seed: list[int]) -> tuple[Floats, int]:
    """Both paths `length` later, each as its values at the `earlier` times moved on by as much."""
    model, times = system.model, np.append(earlier[-1], earlier + length)
    # Counts are left unscattered: a whole number cannot show a small separation.
    noise = all(each.family in ("log", "proportional") for each in model.scatter.values())
    if model.kind != "sde" and len(earlier) == 1 and not (model.noise_laws or model.scatter):
        both = [system.follow(pair[:, -1], times, tolerance=1e-9)]
    else:
        # The same seed and the same steps give both the same noise.
        substeps = math.ceil(20 * length * system.pace) if model.kind == "sde" and len(earlier) == 1 else None
        pasts: list[Signals | None] = [interpolate(earlier, path) if len(earlier) > 1 else None for path in pair]
        both = [
            system.follow(path[-1], times, past=past, noise=noise, seed=seed, substeps=substeps, tolerance=1e-10)
            for path, past in zip(pair, pasts, strict=True)
        ]
    return np.concatenate([each.values[:, 1:] for each in both]), int(max(each.status.max() for each in both))
