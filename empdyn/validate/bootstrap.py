"""The bootstrap: refits to data remade from the fitted law."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from empdyn.base.checks import check_seeding, check_share
from empdyn.base.findings import Finding
from empdyn.base.result import Result, check_result
from empdyn.spec.analysis import analysis_from
from empdyn.validate.nearby import NearbyFits
from empdyn.validate.record import record_of
from empdyn.validate.refitting import attempt, each_fit
from empdyn.validate.replicates import Source, block_noise, memory_of, white_noise


@dataclass(frozen=True, eq=False)
class Bootstrap:
    """The spread of the constants over refits. The law's form is held fixed."""

    method: str
    draws: pd.DataFrame
    """A row for each replicate that succeeded, and a column for each constant."""
    table: pd.DataFrame
    """By name: the `estimate`, its `bias` and `std_error`, and the percentile interval from `lower` to `upper`."""
    replicates: int
    failures: int
    findings: tuple[Finding, ...] = ()


def bootstrap(
    result: Result, replicates: int = 200, *, method: str = "blocks", block: int | None = None, level: float = 0.95,
    seed: int = 0, threads: int | None = None,
) -> Bootstrap:  # fmt: skip
    """Simulate the law with new noise and refit it, many times.

    `blocks` resamples the residuals in moving blocks of `block` rows, so it assumes neither their distribution nor
    their independence. `parametric` draws the noise that the model describes.
    """
    analysis_from({"validation": {"bootstrap": {"replicates": replicates, "method": method, "block": block}}})
    check_seeding(seed, threads)
    check_share("level", level)
    check_result(result)
    series, names = result.series, list(result.model.constants)
    # Blocks of shocks that are white would carry their chance correlations into the law, as a bias.
    is_white = result.model.kind != "ode" and not any(each.size for each in memory_of(result))
    length = block or (1 if is_white else max(round(len(series) ** (1 / 3)), 2))
    noise = block_noise(result, length) if method == "blocks" else white_noise(series.values.shape)
    source = Source(record_of(result), noise)
    constants_of = NearbyFits(result, source)

    def refitted(index: int) -> tuple[Mapping[str, float] | None, str]:
        return attempt(lambda: constants_of(source.series([seed, index])))

    outcomes = each_fit(refitted, range(replicates), threads, "Bootstrapping")
    rows = {number: constants for number, (constants, _) in enumerate(outcomes, 1) if constants is not None}
    draws = pd.DataFrame(list(rows.values()), index=pd.Index(list(rows), name="replicate"), columns=names, dtype=float)
    estimates = pd.Series(result.model.constants, dtype=float)
    columns = {"estimate": estimates, "bias": draws.mean() - estimates, "std_error": draws.std()}
    columns |= {"lower": draws.quantile((1 - level) / 2), "upper": draws.quantile((1 + level) / 2)}
    table, findings = pd.DataFrame(columns).rename_axis("name"), []
    if reasons := [message for _, message in outcomes if message]:
        message = (
            f"{len(reasons)} of {replicates} bootstrap replicates failed, and the intervals, which leave them out, may "
            f"be too narrow. The first: {reasons[0]}"
        )
        findings.append(Finding("bootstrap", "warning" if len(reasons) > 0.05 * replicates else "info", message))
    ratios = table["std_error"] / result.parameters["std_error"].reindex(names).replace(0.0, np.nan)
    if len(draws) >= 30 and (wider := list(ratios.index[ratios > 1.5])):
        message = f"The bootstrap finds {', '.join(wider)} less certain than the fit does. Quote its intervals."
        findings.append(Finding("bootstrap", "warning", message))
    return Bootstrap(method, draws, table, replicates, len(reasons), tuple(findings))
