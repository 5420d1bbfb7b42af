"""Laws of several kinds, fitted to one series and compared by likelihood and length."""

import math
import time
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from empdyn.base.expression import is_linear, names, size
from empdyn.base.result import Result
from empdyn.base.series import Series
from empdyn.discovery.patterns import SLIGHT
from empdyn.discovery.texture import SURELY_ROUGH, Texture
from empdyn.errors import DataError, FitError, SettingError
from empdyn.spec.analysis import Analysis

Estimator = Callable[[Series, Analysis], Result]

_HANDICAPS = {"ode": 0.0, "sde": 4.0, "map": 6.0}
"""Where two kinds describe the same process, continuous time is preferred, and so is a law without process noise."""
_LUCK = 6.0
_CURVED, _SWIFT, _FINE, _EXACT = 0.3, 0.75, 0.9, 0.99


def has_finding(result: Result, *codes: str) -> bool:
    return any(finding.code in codes for finding in result.findings)


def _doubts(result: Result) -> set[str]:
    return {finding.code for finding in result.findings if finding.severity != "info"}


def _complexity(result: Result) -> int:
    return sum(map(size, result.model.laws.values()))


def has_linear_laws(result: Result) -> bool:
    return all(map(is_linear, result.model.laws.values()))


def is_empty(result: Result) -> bool:
    return has_finding(result, "nothing_found") and not names(result.model.laws.values(), "par")


class Contest:
    """The kinds that have been fitted to one series."""

    def __init__(self, series: Series, analysis: Analysis, estimate: Estimator) -> None:
        self.series, self.analysis, self.estimate = series, analysis, estimate
        self.results: dict[str, Result] = {}
        self.failures: list[Exception] = []
        self._tried: set[str] = set()
        self._deadline = time.monotonic() + (analysis.search.time_limit or math.inf)
        self._cells = max(int(np.isfinite(series.values).sum()) - len(series.runs) * len(series.states), 2)

    def enter(self, kind: str) -> Result | None:
        """Fit one kind, within what is left of the time limit. One that cannot be fitted has lost."""
        left, search = self._deadline - time.monotonic(), self.analysis.search
        if kind in self._tried or (
            self.results and (left <= 0 or any(has_finding(each, "stopped") for each in self.results.values()))
        ):
            return self.results.get(kind)
        self._tried.add(kind)
        if search.time_limit:
            search = search.model_copy(update={"time_limit": max(left, 1e-3)})
        try:
            result = self.estimate(self.series, self.analysis.model_copy(update={"kind": kind, "search": search}))
        except (DataError, FitError) as error:
            self.failures.append(error)
            return None
        except SettingError:
            if not self.results:
                raise
            return None
        self.results[kind] = replace(
            result, analysis=result.analysis.model_copy(update={"search": self.analysis.search})
        )
        return self.results[kind]

    def bic(self, result: Result) -> float:
        """On the same number of cells for every kind: each leaves out its own few at the start of a run."""
        starts = len(self.series.runs) * len(result.model.states) if result.model.kind == "ode" else 0
        deviance = -2 * result.log_likelihood * self._cells / max(result.observations, 1)
        return deviance + (result.estimated - starts) * math.log(self._cells)

    def score(self, kind: str) -> float:
        result = self.results[kind]
        if is_empty(result) and kind == "sde":
            # Any law was picked from many, and must beat noise alone by more than that luck.
            return self.bic(result) - _LUCK
        # A slight gain for each cell is no reason to leave continuous time, however long the record.
        return self.bic(result) + 0.5 * _complexity(result) + _HANDICAPS[kind] + SLIGHT * self._cells * (kind == "map")

    def enter_stochastic(self, texture: Texture) -> None:
        """An SDE, and a map where a quick polynomial in the earlier rows promises to do better."""
        from empdyn.discovery.regression.screen import screen

        analysis = self.analysis
        # Known coefficients and factors are those of a rate.
        possible = analysis.order == 1 and not (analysis.search.coefficients or analysis.search.factor)
        sketch = screen(self.series, analysis) if possible else None
        dynamic = sketch is not None and sketch.score < sketch.null_score - _HANDICAPS["map"]
        if sketch and dynamic and sketch.reverses and texture.persistence < 0.1:
            found = self.enter("map")
            if found and not has_finding(found, "nothing_found") and not analysis.equations:
                return
        # A curve that bends within a few rows looks rough, and would be too coarsely sampled for an SDE in any case.
        swift = texture.momentum > _CURVED and texture.persistence < _SWIFT and len(self.series.states) > 1
        if swift and "ode" in self.results and sketch and not sketch.linear:
            if sketch.explained > _EXACT:
                self.enter("map")
            return
        found = self.enter("sde")
        sound = found and not analysis.equations and not is_empty(found) and not {"misfit", "sampling"} & _doubts(found)
        if sound and sketch and not sketch.lags and not sketch.reverses:
            # Such a map is the SDE's own step. It could win only by the shape of its noise, which is not the question.
            return
        if found and found.model.measurements and texture.persistence > _FINE and sketch and not sketch.reverses:
            # Finely sampled and measured with error: a map's lags would only average that error away.
            return
        if sketch and dynamic:
            # A polynomial may be a poor sketch of a map that has lags or folds, so there it need only come close.
            slack = 0.3 * (sketch.null_score - sketch.score) if sketch.reverses else -SLIGHT * self._cells
            if not found or analysis.equations or sketch.score < self.bic(found) + slack - 2:
                self.enter("map")

    def winner(self, texture: Texture) -> str:
        if not self.results:
            raise self.failures[0]
        kinds, results = dict.fromkeys(self.results), self.results
        if "map" in kinds and len(kinds) > 1:
            found = results["map"]
            # Any flow is also a map from row to row, and a long enough formula imitates that.
            imitation = texture.momentum and texture.persistent and "ode" in kinds and not has_linear_laws(found)
            longer = "ode" in kinds and (
                has_finding(found, "misfit") or _complexity(found) > _complexity(results["ode"])
            )
            if (imitation and longer) or (has_finding(found, "nothing_found") and len(found.model.states) == 1):
                del kinds["map"]
        if "sde" in kinds and "ode" in kinds and not results["sde"].model.noise_laws and not is_empty(results["sde"]):
            del kinds["sde"]
        if "sde" in kinds and "ode" in kinds and (texture.roughness < 0 or texture.momentum > _CURVED):
            # Process noise absorbs any misfit. Where the paths may be curves, an SDE must show that it leaves none.
            doubts = _doubts(results["sde"])
            if doubts & {"sampling", "not_converged"} or ("misfit" in doubts and texture.roughness < SURELY_ROUGH):
                del kinds["sde"]
        if "sde" in kinds and "ode" in kinds and is_empty(results["ode"]) and not texture.momentum:
            # The search for an SDE has weighed states that stand still too.
            del kinds["ode"]
        # A random walk that misfits is no answer, where the search for an ODE can say what the states lack.
        walks = "sde" in kinds and is_empty(results["sde"]) and has_finding(results["sde"], "misfit")
        if walks and texture.momentum and "ode" in kinds and has_finding(results["ode"], "memory", "missing_state"):
            del kinds["sde"]
        return min(kinds, key=self.score)
