"""PySINDy: as it comes, or with its library and threshold chosen for each record."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pysindy

from empdyn.base.arrays import Floats
from empdyn.base.model import Model
from empdyn.errors import SettingError, suggest
from empdyn.recovery.catalogue import TIME
from empdyn.recovery.data import Dataset
from empdyn.recovery.peers import ode_from, parsed, plain_names, simulated_bic, smoothed

_VARIANTS = ("default", "tuned", "weak", "ensemble")
_THRESHOLDS = (0.01, 0.03, 0.1, 0.2, 0.4, 0.8)


def find(data: Dataset, seed: int, variant: str = "default", ridge: float = 0.005) -> Model:
    """`tuned` regresses on spline derivatives, `ensemble` bags that, and `weak` uses the weak form of the raw record.

    All three try four libraries at six thresholds, and keep the law whose simulation fits the record best by BIC.
    Their `ridge` steadies the regression on noisy data, but keeps small spurious terms in clean data.
    """
    if variant not in _VARIANTS:
        raise SettingError(f'No PySINDy variant "{variant}".{suggest(variant, _VARIANTS)}')
    np.random.seed(seed)  # noqa: NPY002 - PySINDy draws from NumPy's global generator
    times, names = data.frame[TIME].to_numpy(), plain_names(data)
    if variant == "default":
        inputs = data.frame[data.inputs].to_numpy() if data.inputs else None
        fit = pysindy.SINDy().fit(data.frame[data.states].to_numpy(), times, u=inputs, feature_names=names)
        return _model(data, fit.get_feature_names(), fit.coefficients())
    smooth, candidates = smoothed(data), {}
    for library in _libraries():
        terms = library.fit(smooth.features).get_feature_names(names)
        if variant == "weak":
            design, targets = _weak_form(data, library)
        else:
            design, targets = np.asarray(library.transform(smooth.features)), smooth.rates
        # On columns and targets of unit length, a threshold is a term's share of the rate, in any units.
        lengths, sizes = np.linalg.norm(design, axis=0), np.linalg.norm(targets, axis=0)
        for threshold in _THRESHOLDS:
            optimizer = pysindy.STLSQ(threshold=threshold, alpha=ridge)
            if variant == "ensemble":
                optimizer = pysindy.EnsembleOptimizer(optimizer, bagging=True)
            coefficients = optimizer.fit(design / lengths, targets / sizes).coef_ * sizes[:, None] / lengths
            model = _model(data, terms, coefficients)
            candidates[tuple(model.lines(6))] = (model, int(np.count_nonzero(coefficients)))
    return min(candidates.values(), key=lambda each: simulated_bic(data, smooth, *each))[0]


def _libraries() -> Iterator[Any]:
    yield from (pysindy.PolynomialLibrary(degree) for degree in (1, 2, 3))
    yield pysindy.PolynomialLibrary(2) + pysindy.FourierLibrary()


def _weak_form(data: Dataset, library: Any) -> tuple[Floats, Floats]:
    times, raw = data.frame[TIME].to_numpy(), data.frame[[*data.states, *data.inputs]].to_numpy()
    # PySINDy's own half-width is a twentieth of the record, which in a long one would span many cycles.
    half_width = (times[-1] - times[0]) * min(1 / 20, 15 / len(times))
    weak = pysindy.WeakPDELibrary(library, spatiotemporal_grid=times, H_xt=half_width)
    record = pysindy.AxesArray(raw, {"ax_time": 0, "ax_coord": 1})
    design = np.asarray(weak.fit_transform([record])[0])
    return design, np.asarray(weak.convert_u_dot_integral(record))[:, : len(data.states)]


def _model(data: Dataset, terms: list[str], coefficients: Floats) -> Model:
    products = [term.replace("(1 ", "(").replace(" ", "*") for term in terms]
    sums = (
        " + ".join(f"{float(value)!r}*{term}" for value, term in zip(row, products, strict=True) if value)
        for row in np.asarray(coefficients)
    )
    return ode_from(data, [parsed(data, text or "0") for text in sums])
