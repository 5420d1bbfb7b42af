"""The choice of a differentiation method from the data alone."""

from contextlib import suppress

from empdyn.errors import DataError, FitError
from empdyn.preprocess.local import finite_difference
from empdyn.preprocess.record import Estimate, Record
from empdyn.preprocess.spline import adapted, by_order, is_rough, spline
from empdyn.preprocess.waves import sinusoids, spectral

_FEWEST_TO_CHOOSE = 40
_MOST_FOR_WAVES = 20_000
_MARGIN = 6.0
"""The deviance by which a special form must beat the spline, which assumes least."""


def _has_kinks(sample: Record, splines: dict[int, Estimate]) -> bool:
    """Whether the roughness gathers at a few places. This spares other signals TVR's many solves."""
    local, gain = adapted(sample, splines[2], 1.0)
    gathered = gain > splines[2].freedom + 5 and local.cost(sample) < min(fit.cost(sample) for fit in splines.values())
    return gathered and local.freedom < len(sample) / 3 and not is_rough(sample)


def choose(record: Record, quick: bool = False) -> tuple[Estimate, str]:
    """The estimate that should have the least error, and the reason. With `quick`, only splines are tried."""
    if len(record) < 4:
        return finite_difference(record), "There are too few values to smooth."
    splines = by_order(record.sample)
    best = spline(record, tuned=splines)
    reason = f"A spline of order {best.settings['order']} assumes only that the signal is smooth"
    reason += ", and its smoothing follows the local roughness" if "penalty_range" in best.settings else ""
    if quick or len(record) < _FEWEST_TO_CHOOSE:
        return best, reason + "."
    reason += ". Waves or kinks fit no better."
    rivals = []
    if len(record) <= _MOST_FOR_WAVES:
        waves = sinusoids(record)
        rivals.append((waves, f"A line and {waves.settings['harmonics']} steady wave(s) describe the signal"))
    with suppress(DataError):
        if not (series := spectral(record)).findings:
            rivals.append((series, "The record holds whole periods, and its Fourier series describes it"))
    if _has_kinks(record.sample, splines):
        from empdyn.preprocess.tvr import tvr

        with suppress(FitError):
            rivals.append(
                (tvr(record, order=1), "The slope jumps at a few kinks. TVR keeps them, and describes the signal")
            )
    # Cross-validation flatters a fit that nearly interpolates, so a special form must also be the more frugal.
    if rivals := [pair for pair in rivals if pair[0].freedom < min(best.freedom + 2, len(record) / 3)]:
        rival, why = min(rivals, key=lambda pair: pair[0].cost(record))
        if rival.cost(record) < best.cost(record) - _MARGIN:
            return (
                rival,
                f"{why} better than a spline, with {rival.freedom:.0f} degrees of freedom to its {best.freedom:.0f}.",
            )
    return best, reason
