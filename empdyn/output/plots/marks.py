"""Curves, points and bands, thinned so that the figure of a long record stays small."""

import math
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from numpy.typing import ArrayLike

from empdyn.base.arrays import Floats
from empdyn.output.plots.theme import BLUE, GREY, INK


def line(panel: Axes, x: ArrayLike, y: ArrayLike, most: int = 1500, **style: Any) -> None:
    """A curve over an ordered x. A long one keeps the lowest and highest point of each stretch, and so its outline."""
    x, y = np.asarray(x), np.asarray(y, float)
    if len(y) > most:
        size = math.ceil(2 * len(y) / most)
        stretches = np.pad(y, (0, -len(y) % size), constant_values=np.nan).reshape(-1, size)
        missing = np.isnan(stretches)
        ends = [np.where(missing, np.inf, sign * stretches).argmin(axis=1) for sign in (1, -1)]
        kept = np.unique(np.concatenate([[0, len(y) - 1], *(size * np.arange(len(stretches)) + end for end in ends)]))
        x, y = x[kept], y[kept]
    panel.plot(x, y, **{"linewidth": 1.1 if len(y) < 1000 else 0.7, **style})


def spread(count: int, most: int) -> Any:
    """At most `most` of `count` rows. They are drawn at random: a fixed stride would alias a cycle."""
    return slice(None) if count <= most else np.sort(np.random.default_rng(0).choice(count, most, replace=False))


def dots(panel: Axes, x: ArrayLike, y: ArrayLike, most: int = 500, **style: Any) -> None:
    """Points, smaller where there are many, and a sample of them with both extremes where there are too many."""
    seen = np.isfinite(np.asarray(y, float))
    x, y = np.asarray(x)[seen], np.asarray(y, float)[seen]
    if len(y) > most:
        kept = np.union1d(spread(len(y), most), [y.argmin(), y.argmax()])
        x, y = x[kept], y[kept]
    panel.plot(x, y, "o", **{"markersize": 3.6 if len(y) < 80 else 2.2, "color": INK, **style})


def band(panel: Axes, x: ArrayLike, lower: ArrayLike, upper: ArrayLike, most: int = 500, **style: Any) -> None:
    """A shaded interval over an ordered x. A long one keeps its outline."""
    x, lower, upper = np.asarray(x), np.asarray(lower, float), np.asarray(upper, float)
    if len(x) > most:
        starts = np.arange(0, len(x), math.ceil(len(x) / most))
        x, lower, upper = x[starts], np.fmin.reduceat(lower, starts), np.fmax.reduceat(upper, starts)
    panel.fill_between(x, lower, upper, **{"color": BLUE, "alpha": 0.2, "linewidth": 0, **style})


def keep_in_view(panel: Axes, *columns: ArrayLike, reach: float = 1.0) -> None:
    """Stop a curve that runs away from flattening what it is compared with."""
    values: Floats = np.concatenate([np.ravel(each) for each in columns]).astype(float)
    if (values := values[np.isfinite(values)]).size and (span := np.ptp(values)) > 0:
        drawn = panel.dataLim.intervaly
        low, high = max(drawn[0], values.min() - reach * span), min(drawn[1], values.max() + reach * span)
        if low < high:
            panel.set_ylim(low - 0.05 * (high - low), high + 0.05 * (high - low))


def zero_line(panel: Axes, level: float = 0.0) -> None:
    panel.axhline(level, color=GREY, linewidth=0.6, zorder=1)
