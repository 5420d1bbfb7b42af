"""Derivatives of sums of waves: the Fourier series, and sinusoids whose frequencies are fitted."""

from collections.abc import Iterator
from itertools import islice

import numpy as np

from empdyn.base.arrays import Floats, floats
from empdyn.base.findings import Finding
from empdyn.errors import DataError, SettingError
from empdyn.preprocess.local import on_even_grid
from empdyn.preprocess.record import Estimate, Record

MOST_WAVES = 12
_GIBBS = Finding(
    "gibbs",
    "warning",
    "The series is not periodic over the record: its end does not join its start. The spectral derivative therefore "
    "rings (the Gibbs phenomenon), most near the ends. Use spline or tvr.",
)


def _join(values: Floats) -> float:
    """How much rougher the join of the end to the start is than anywhere else, at the scale where it shows most."""
    ratios = []
    for block in {1, max(len(values) // 200, 1), max(len(values) // 30, 1)}:
        totals = np.cumsum(np.concatenate([[0], values, values[: 3 * block]]))
        means = totals[block:] - totals[:-block]
        rough = np.abs(means[2 * block :] - 2 * means[block:-block] + means[: -2 * block])
        inside = len(values) - 3 * block + 1
        ratios.append(rough[inside:-1].max() / (rough[:inside].max() + 1e-9))
    return max(ratios)


def spectral(record: Record, harmonics: int | None = None) -> Estimate:
    """Differentiate the Fourier series. It needs even times and whole periods; the last row may repeat the first."""
    if len(record) < 6:
        raise DataError(f"The method spectral needs 6 values, and there are {len(record)}.")
    values, places, step = on_even_grid(record, "spectral")

    def roughness(cycle: Floats) -> float:
        return float(np.sum(np.diff(cycle, 4, append=cycle[:4]) ** 2))

    cycle = min(values, values[:-1], key=roughness)
    rows, spectrum = len(cycle), np.fft.rfft(cycle)
    most = (rows - 1) // 2
    if harmonics is not None and harmonics > most:
        raise SettingError(f"`harmonics` cannot be {harmonics}: {rows} rows hold at most {most}.")
    if harmonics is None:
        kept = np.arange(1, most)
        left = np.cumsum(np.abs(spectrum[::-1]) ** 2)[::-1][kept + 1] / rows**2 + 1e-26
        costs = rows * np.log(left / (rows - 2 * kept - 1) ** 2) + 2 * kept
        # The last few harmonics may be small by chance, so most are kept only where nothing at all is left.
        harmonics = int(kept[np.argmin(np.where((kept <= 0.3 * rows) | (left < 1e-12), costs, np.inf))])
    spectrum[harmonics + 1 :] = 0
    rates = 2j * np.pi * np.fft.rfftfreq(rows, step)
    smoothed, slope = (np.fft.irfft(each, rows)[places % rows] for each in (spectrum, rates * spectrum))
    findings = (_GIBBS,) if _join(cycle) > 1.3 else ()
    return Estimate("spectral", smoothed, slope, 2 * harmonics + 1, {"harmonics": harmonics}, findings=findings)


def power_spectrum(times: Floats, values: Floats, taper: bool = False) -> tuple[Floats, Floats]:
    """Frequencies on a fine grid, and the power at each, of values that are interpolated to even times."""
    even, step = np.linspace(times[0], times[-1], len(times), retstep=True)
    resampled = np.interp(even, times, values) * (np.hanning(len(even) + 2)[1:-1] if taper else 1)
    size = 1 << (4 * len(times)).bit_length()
    return floats(np.fft.rfftfreq(size, step)), np.abs(np.fft.rfft(resampled, size)) ** 2


def _fitted(record: Record, places: Floats, rates: Floats) -> tuple[Floats, Floats, Floats, float]:
    """The basis, the coefficients, the slope of each wave by its phase, and the sum of squares."""
    phases = np.outer(places, rates)
    sines, cosines = np.sin(phases), np.cos(phases)
    basis = np.column_stack([np.ones(len(places)), places, sines, cosines])
    coefficients = _least_squares(basis, record.values, record.weights)
    a, b = np.split(coefficients[2:], 2)
    return (
        basis,
        coefficients,
        a * cosines - b * sines,
        float(record.weights @ (record.values - basis @ coefficients) ** 2),
    )


def _least_squares(basis: Floats, values: Floats, weights: Floats) -> Floats:
    weighted = basis.T * weights
    return floats(np.linalg.lstsq(weighted @ basis, weighted @ values, rcond=1e-13)[0])


def _growing(record: Record) -> Iterator[Estimate]:
    """A line plus ever more waves. Each starts at the residuals' highest peak; Gauss–Newton then refines them all."""
    half = (record.times[-1] - record.times[0]) / 2
    places, rates = (record.times - record.times[0]) / half - 1, np.zeros(0)
    basis, coefficients, turns, squares = _fitted(record, places, rates)
    while 3 * len(rates) + 5 < len(record):
        frequencies, power = power_spectrum(places, record.values - basis @ coefficients)
        rates = np.append(rates, 2 * np.pi * frequencies[1 + np.argmax(power[1:])])
        basis, coefficients, turns, squares = _fitted(record, places, rates)
        for _ in range(8):
            jacobian = np.column_stack([basis, turns * places[:, None]])
            change = _least_squares(jacobian, record.values - basis @ coefficients, record.weights)[-len(rates) :]
            change /= max(1, np.abs(change).max())
            before = squares
            for share in (1, 0.25):
                trial = _fitted(record, places, rates + share * change)
                if trial[3] < squares:
                    rates, (basis, coefficients, turns, squares) = rates + share * change, trial
                    break
            if squares > before * (1 - 0.3 / len(record)):
                break
        # A frequency is picked from many, so it counts as two degrees of freedom.
        freedom = min(2 + 4 * len(rates), len(record) - 1)
        slope = (coefficients[1] + turns @ rates) / half
        yield Estimate("sinusoids", basis @ coefficients, slope, freedom, {"harmonics": len(rates)})


def sinusoids(record: Record, harmonics: int | None = None) -> Estimate:
    """A line plus a few steady waves of any frequencies. It takes any times, and misleads where a rhythm changes."""
    if len(record) < (fewest := 3 * (harmonics or 1) + 3):
        raise DataError(f"The method sinusoids needs {fewest} values, and there are {len(record)}.")
    if harmonics is not None and harmonics > 4 * MOST_WAVES:
        raise SettingError(f"`harmonics` cannot be {harmonics}: sinusoids fits at most {4 * MOST_WAVES} waves.")
    waves = _growing(record)
    best = next(waves)
    for fit in islice(waves, (harmonics or MOST_WAVES) - 1):
        # The highest peak of pure noise gains about 2 ln n, and a fast false wave would ruin the slope.
        if harmonics is None and fit.cost(record) > best.cost(record) - 2 * np.log(len(record)) - 2:
            break
        best = fit
    return best
