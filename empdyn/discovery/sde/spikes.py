"""Isolated gross errors in a rough series."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from empdyn.base.arrays import Bools, Floats, Ints

_REACH = 6.0
_NEIGHBOURS = 10


def spikes(values: Floats, edges: Ints) -> Bools:
    """The cells that leap from both their neighbours, by many times the changes around them.

    A jump that lasts is no spike: it is a shock to the state itself.
    """
    found = np.zeros(values.shape, bool)
    for j, column in enumerate(values.T):
        rows = np.flatnonzero(np.isfinite(column))
        changes = np.where(np.diff(np.searchsorted(edges, rows, "right")) == 0, np.diff(column[rows]), 0.0)
        sizes = np.abs(changes)
        if len(changes) < 2 * _NEIGHBOURS or not sizes.any():
            continue
        leaps = np.where(changes[:-1] * changes[1:] < 0, np.minimum(sizes[:-1], sizes[1:]), 0.0)
        # The 68th percentile of the sizes is a standard deviation. The neighbours' allows for noise that varies.
        suspects = np.flatnonzero(leaps > _REACH * np.quantile(sizes[sizes > 0], 0.68))
        around = sliding_window_view(np.pad(sizes, _NEIGHBOURS, "reflect"), 2 * _NEIGHBOURS + 2)[suspects]
        found[rows[suspects[leaps[suspects] > _REACH * np.quantile(around, 0.68, axis=1)] + 1], j] = True
    return found
