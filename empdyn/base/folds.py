"""Folds for cross-validation that respect the order of time, in one run or several.

Each function takes a series' `edges`: the first row of each run, and then the number of rows.
"""

from dataclasses import dataclass

import numpy as np

from empdyn.base.arrays import Bools, Ints
from empdyn.base.checks import check_count
from empdyn.errors import SettingError


@dataclass(frozen=True, eq=False)
class Fold:
    """The rows to fit and the rows to predict, as masks. Rows in a gap are in neither."""

    train: Bools
    test: Bools


def blocked(edges: Ints, count: int, gap: int = 0) -> list[Fold]:
    """Test every row exactly once, in `count` consecutive blocks of each run.

    Training leaves out `gap` rows on either side of a block. It uses rows after the block, so this tests
    interpolation; `rolling` tests forecasts.
    """
    run, position, length = _layout(edges)
    check_count("folds", count, 2)
    check_count("gap", gap, 0)
    if count > len(run):
        raise SettingError(f"{count} folds need {count} rows, and there are {len(run)}. Ask for fewer folds.")
    # The rows of a run too short to divide are dealt out in turn, so that no fold is left empty.
    short = length < count
    block = np.where(short, (np.cumsum(short) - 1) % count, position * count // length)
    rows = np.arange(len(run))
    low, high = rows - np.minimum(gap, position), rows + np.minimum(gap, length - 1 - position)
    folds = []
    for index in range(count):
        tested = np.concatenate([[0], np.cumsum(block == index)])
        folds.append(Fold(train=tested[high + 1] == tested[low], test=block == index))
    if not all(fold.train.any() for fold in folds):
        raise SettingError(f"A gap of {gap} rows leaves a fold nothing to train on. Ask for a smaller gap.")
    return folds


def rolling(edges: Ints, count: int, horizon: int | None = None, window: int | None = None, gap: int = 0) -> list[Fold]:
    """Tile the end of each run with `count` test windows of `horizon` rows, and train only on earlier rows.

    Training ends `gap` rows before the test window. It takes the last `window` rows, or all if that is None. By
    default the windows share the second half of the shortest run.
    """
    _, position, length = _layout(edges)
    shortest = int(length.min())
    check_count("folds", count, 1)
    horizon = max(shortest // (2 * count), 1) if horizon is None else horizon
    training = 2 if window is None else window
    check_count("horizon", horizon, 1)
    check_count("window", training, 2)
    check_count("gap", gap, 0)
    if (needed := count * horizon + gap + training) > shortest:
        raise SettingError(
            f"{count} rolling folds with a horizon of {horizon}, a gap of {gap} and {training} training rows need "
            f"{needed} rows, and the {'shortest run' if len(edges) > 2 else 'series'} has {shortest}. "
            "Ask for fewer folds, or a shorter horizon, gap or window."
        )
    folds = []
    for index in range(count):
        ahead = position - (length - (count - index) * horizon)
        earliest = -np.inf if window is None else -gap - window
        folds.append(Fold(train=(ahead < -gap) & (ahead >= earliest), test=(ahead >= 0) & (ahead < horizon)))
    return folds


def _layout(edges: Ints) -> tuple[Ints, Ints, Ints]:
    """For each row: its run, its position in that run, and the length of that run."""
    lengths = np.diff(edges)
    run = np.repeat(np.arange(len(lengths)), lengths)
    return run, np.arange(len(run)) - np.asarray(edges)[run], lengths[run]
