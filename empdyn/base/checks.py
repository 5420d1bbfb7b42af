"""Checks of the plain arguments that a user passes to a function."""

from numbers import Integral, Real
from typing import Any

import numpy as np

from empdyn.base.arrays import Floats
from empdyn.errors import SettingError


def check_count(name: str, value: Any, least: int) -> None:
    """Refuse anything but a whole number of at least `least`."""
    if not isinstance(value, Integral) or int(value) < least:
        raise SettingError(f"`{name}` must be a whole number, at least {least}, not {value!r}.")


def check_seeding(seed: Any, threads: Any = None) -> None:
    """Refuse a `seed`, or a number of `threads`, that cannot be one."""
    check_count("seed", seed, 0)
    if threads is not None:
        check_count("threads", threads, 1)


def check_share(name: str, value: Any) -> None:
    """Refuse anything but a number between 0 and 1."""
    if not isinstance(value, Real) or not 0 < float(value) < 1:
        raise SettingError(f"`{name}` must be a number between 0 and 1, not {value!r}.")


def numbers(value: Any, what: str, missing: bool = False) -> Floats:
    """Finite numbers, and NaN too if `missing`."""
    try:
        if np.asarray(value).dtype.kind in "mM":
            raise SettingError(f"{what} holds dates or durations. Give numbers, as in `result.series.times`.")
        array = np.array(value, float)
    except (TypeError, ValueError):
        raise SettingError(f"{what} must hold numbers, not {str(value)[:60]!r}.") from None
    if np.isinf(array).any() or np.isnan(array).all() or (np.isnan(array).any() and not missing):
        raise SettingError(f"{what} is empty, or has a missing or infinite value. Give finite numbers.")
    return array
