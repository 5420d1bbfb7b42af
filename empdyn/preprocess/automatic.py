"""The choice of a differentiation method from the data alone."""

from collections.abc import Iterator
from contextlib import suppress

from empdyn.errors import DataError, FitError
from empdyn.preprocess.gaussian_process import MOST_ROWS, gaussian_process
from empdyn.preprocess.local import finite_difference
from empdyn.preprocess.record import Estimate, Record
from empdyn.preprocess.spline import adapted, by_order, is_rough, spline
from empdyn.preprocess.waves import sinusoids, spectral

_FEWEST_TO_CHOOSE = 40
_MOST_PROCESS_FREEDOM = 60
_MARGIN = 6.0
"""The deviance by which a special form must beat the spline, which assumes least."""


def _has_kinks(sample: Record, splines: dict[int, Estimate]) -> bool:
    """Whether the roughness gathers at a few places. This spares other signals TVR's many solves."""
    local, gain = adapted(sample, splines[2], 1.0)
    gathered = gain > splines[2].freedom + 5 and local.cost(sample) < min(fit.cost(sample) for fit in splines.values())
    return gathered and local.freedom < len(sample) / 3 and not is_rough(sample)


def _rivals(record: Record, splines: dict[int, Estimate]) -> Iterator[tuple[Estimate, float, str]]:
    """Each form that may suit the record, with the margin that it needs and what it would show."""
    if len(record) <= MOST_ROWS:
        waves = sinusoids(record)
        yield waves, _MARGIN, f"A line and {waves.settings['harmonics']} steady wave(s) describe the signal"
        if splines[3].freedom < _MOST_PROCESS_FREEDOM:
            process = gaussian_process(record, splines[3].freedom)
            yield process, 0, "The signal is smooth at one time scale, and a Gaussian process describes it"
    with suppress(DataError):
        if not (series := spectral(record)).findings:
            yield series, _MARGIN, "The record holds whole periods, and its Fourier series describes it"
    if _has_kinks(record.sample, splines):
        from empdyn.preprocess.tvr import tvr

        with suppress(FitError):
            yield (
                tvr(record, order=1),
                _MARGIN,
                "The slope jumps at a few kinks. TVR keeps them, and describes the signal",
            )


def choose(record: Record, quick: bool = False) -> tuple[Estimate, str]:
    """The estimate that should have the least error, and the reason. With `quick`, only splines are tried."""
    if len(record) < 4:
        return finite_difference(record), "There are too few values to smooth."
    splines = by_order(record.sample)
    plain = spline(record, tuned=splines)
    reason = f"A spline of order {plain.settings['order']} assumes only that the signal is smooth"
    reason += ", and its smoothing follows the local roughness." if "penalty_range" in plain.settings else "."
    if quick or len(record) < _FEWEST_TO_CHOOSE:
        return plain, reason
    best, least, reason = plain, plain.cost(record), f"{reason} No special form fits clearly better."
    for rival, margin, shown in _rivals(record, splines):
        # Cross-validation flatters a fit that nearly interpolates, so a special form must also be frugal.
        if rival.freedom < min(plain.freedom + 2, len(record) / 3) and rival.cost(record) + margin < least:
            best, least = rival, rival.cost(record) + margin
            reason = (
                f"{shown} better than a spline, with {rival.freedom:.0f} degrees of freedom to its {plain.freedom:.0f}."
            )
    return best, reason
