"""Whether the rows are samples of a continuous path, or Euler's steps themselves.

Records that a simulation or a digital controller made one step a row are common, and correcting them for sampling
would add the very bias that it removes from others. Under `likelihood: auto`, Euler's likelihood is therefore used
where it is a slight change and fits better.
"""

import numpy as np

from empdyn.base.expression import is_linear
from empdyn.base.findings import Finding
from empdyn.discovery.sde.doubts import COARSE, paces_of
from empdyn.discovery.sde.optimum import Fit

MARGIN = 0.5
_SKEWED = 4.0
_MOST_ROWS = 100_000


def may_be_stepped(fit: Fit) -> bool:
    """Whether Euler's likelihood is worth trying. Only a curved drift can tell the two apart."""
    record, model = fit.record, fit.model
    steps = np.diff(record.series.times)[record.rows.segments[1:] < 0]
    plain = model.order == 1 and not model.measurements and np.ptp(steps) < 1e-3 * record.step
    if record.analysis.likelihood != "auto" or not plain or all(map(is_linear, model.laws.values())):
        return False
    return bool(np.isfinite(fit.deviance)) and paces_of(fit)[1] * record.step < COARSE and _skewing(fit) < _SKEWED


def _skewing(fit: Fit) -> float:
    """The evidence, as a deviance, that the changes are skewed as those of a continuous path are.

    Euler's steps are normal. Within a step of a path the noise follows the state, which gives the change a skewness
    of 3·(∂g/∂x)·√Δt. The likelihood ratio is the first term of Edgeworth's series.
    """
    record, model, evidence = fit.record, fit.model, 0.0
    arguments, own = record.arguments(np.roll(fit.trace.filtered, 1, axis=0)), np.arange(len(model.states))
    for run, rows in zip(record.series.runs, record.series.slices(), strict=True):
        rows = slice(rows.start, min(rows.stop, rows.start + _MOST_ROWS))
        amplitudes, slopes = model.noise_program.linearize(arguments[rows], model.values(run))
        skewness = np.clip(3 * np.sign(amplitudes) * slopes[:, own, own] * np.sqrt(record.step), -1, 1)
        residuals = fit.residuals[rows]
        evidence += np.nansum(skewness * (residuals**3 - 3 * residuals) / 3 - skewness**2 / 6)
    return float(evidence)


def stepped(fit: Fit, gain: float) -> Finding:
    """What to say of a fit by Euler's likelihood that the user did not ask for."""
    message = (
        "The rows fit better as steps of Euler's scheme, as a simulation writes them, than as samples of a continuous "
        f"path (by a deviance of {gain:.1f}), so the Euler likelihood is used. If they are samples, give "
        f"`likelihood: corrected`: it changes the law by about {paces_of(fit)[1] * fit.record.step / 2:.1%}."
    )
    return Finding("sampling", "info", message)
