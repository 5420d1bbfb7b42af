"""What a search or a fit returns."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from empdyn.base.arrays import Floats
from empdyn.base.display import ShownResult
from empdyn.base.findings import Finding
from empdyn.base.model import Model
from empdyn.base.series import Series
from empdyn.errors import SettingError
from empdyn.spec.analysis import Analysis


@dataclass(frozen=True, eq=False)
class Rival:
    """Another law that the data cannot tell from the chosen one."""

    model: Model
    excess: float
    """Its score less the chosen law's, on the scale of a deviance."""
    experiment: Mapping[str, float] = field(default_factory=dict)
    """The starting state from which a new run would best separate the two."""
    separation: float = 0.0
    """How far apart they would then run: a root mean square, in standard deviations of the noise."""


@dataclass(frozen=True, eq=False)
class Result(ShownResult):
    """A model with the evidence for it."""

    model: Model
    estimator: str
    """The likelihood behind the constants, such as `trajectory`. A refit uses the same one."""
    parameters: pd.DataFrame
    """By name: estimate, std_error, and the 95% interval from lower to upper. Fixed constants have no error."""
    covariance: Floats
    """Of the rows of `parameters`."""
    series: Series
    analysis: Analysis
    fitted: Floats
    """[row, variable]: an ODE's fitted trajectory, or the one-step predictions of an SDE or a map."""
    residuals: Floats
    """[row, state], standardized: white with unit variance if the model is right. NaN where there is none."""
    log_likelihood: float
    """Of the observations in their own units, so that it compares between estimators."""
    estimated: int
    """How many numbers were fitted, initial states and noise levels included."""
    findings: tuple[Finding, ...] = ()
    front: pd.DataFrame = field(default_factory=pd.DataFrame)
    """After a search, the best candidate of each complexity."""
    rivals: tuple[Rival, ...] = ()
    tables: Mapping[str, pd.DataFrame] = field(default_factory=dict)
    """Further evidence by name, such as `support`, `outliers` and `hypotheses`."""
    final_state: Mapping[str, Floats] = field(default_factory=dict)
    """For each run, the estimate of the variables at its last row."""
    final_covariance: Mapping[str, Floats] = field(default_factory=dict)
    """For each run, the joint covariance of the rows of `parameters` and then `final_state`, where it is known."""
    first_covariance: Mapping[str, Floats] = field(default_factory=dict)
    """The same for the first row of `fitted` in each run of an ODE."""
    runner_up: Model | None = None
    """The best law of another form that was judged, however far behind."""

    @property
    def observations(self) -> int:
        """The number of cells that the likelihood counts."""
        return int(np.isfinite(self.residuals).sum())

    def __repr__(self) -> str:
        return "\n".join([repr(self.model), *(f"{each.severity}: {each.message}" for each in self.findings)])


def check_result(result: object) -> None:
    """Refuse a bare model, or anything else, where the data and the uncertainty are needed too."""
    if not isinstance(result, Result):
        kind = type(result).__name__
        raise SettingError(f"This needs the result of `discover`, `fit` or `load`, with its data, not a {kind}.")


def parameter_table(names: Sequence[str], estimates: Floats, covariance: Floats, freedom: float) -> pd.DataFrame:
    """Estimates with standard errors and 95% intervals, from Student's t with `freedom` degrees of freedom."""
    from scipy.special import stdtrit

    errors = np.sqrt(np.abs(np.diag(covariance)))
    half = stdtrit(max(freedom, 1), 0.975) * errors
    columns = {"estimate": estimates, "std_error": errors, "lower": estimates - half, "upper": estimates + half}
    return pd.DataFrame(columns, index=pd.Index(list(names), name="name"))
