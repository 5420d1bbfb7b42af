"""The library's two main calls."""

from collections.abc import Mapping
from os import PathLike
from typing import Any, TypeAlias

import pandas as pd

from empdyn.base.result import Result
from empdyn.discovery.estimate import estimate
from empdyn.errors import SettingError
from empdyn.preprocess.prepare import prepare
from empdyn.spec.analysis import analysis_from

Data: TypeAlias = pd.DataFrame | str | PathLike[str]


def discover(data: Data, **settings: Any) -> Result:
    """Find the ODE, SDE or map behind a table or a file. The settings are the keys of the analysis file."""
    analysis = analysis_from(settings)
    return estimate(prepare(data, analysis), analysis)


def fit(equations: Mapping[str, str], data: Data, **settings: Any) -> Result:
    """Fit the constants of specified equations, such as `{"N": "r*N*(1 - N/K)"}`, to a table or a file.

    A name that is no column is a constant. A state that is no column is unobserved. `diffusion` makes it an SDE.
    """
    if not isinstance(equations, Mapping) or not equations:
        raise SettingError('`equations` must give a formula for each state, such as {"N": "r*N*(1 - N/K)"}.')
    return discover(data, equations=dict(equations), **settings)
