"""The constants of a law, refitted to data that it has made itself."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

from empdyn.base.result import Result
from empdyn.base.series import Series
from empdyn.discovery.estimate import refit
from empdyn.discovery.ode.attempts import constants_for
from empdyn.discovery.ode.noise import reweighted
from empdyn.discovery.ode.record import Record
from empdyn.discovery.ode.smoother import guides
from empdyn.discovery.reporting import own_settings
from empdyn.validate.replicates import Source


@dataclass(frozen=True, eq=False)
class NearbyFits:
    """Gives the constants for each data set of a source.

    Most of a trajectory fit goes on finding its way to the data. Here the true path is known and the answer lies
    beside it, so the last steps are enough. That does not serve where the past of a delay is read from the data.
    """

    result: Result
    source: Source

    def __call__(self, series: Series) -> Mapping[str, float]:
        result = self.result
        short = result.estimator == "trajectory" and not result.model.program.lags
        found = self._last_steps(series) if short and result.analysis.initial_time is None else None
        return found or refit(result, series, warm=True).model.constants

    @cached_property
    def _record(self) -> Record:
        model, series, initial = self.result.model, self.result.series, self.result.analysis.initial
        guide = guides(series)[0]
        return Record(series, guide, model.order, model.measurements, self.source.clean, initial, accuracy=1e-5)

    def _last_steps(self, series: Series) -> dict[str, float] | None:
        model, analysis = self.result.model, own_settings(self.result)
        keys, start = constants_for(model, len(series.runs), model.constants, analysis)
        record = self._record.with_values(series.values)
        unbroken = 100 * record.ladder[-1:]
        fit = record.fit(model.program, start, unbroken)
        if fit.deviance < math.inf:
            record = reweighted(record, fit.shot.levels, record.family, analysis.trials)
            fit = record.fit(model.program, fit.constants, unbroken, thorough=True)
        return dict(zip(keys, fit.constants.values.tolist(), strict=True)) if fit.deviance < math.inf else None
