"""The last fit of a law, and whether its rows are samples of a continuous path or Euler's steps themselves."""

import numpy as np

from empdyn.base.expression import is_linear
from empdyn.base.findings import Finding
from empdyn.discovery.sde.doubts import COARSE, rates_of
from empdyn.discovery.sde.optimum import FINE, Fit, maximize
from empdyn.discovery.sde.record import with_euler_steps

_MARGIN = 0.5


def finished(rough: Fit) -> tuple[Fit, list[Finding]]:
    """Fit closely. Under `likelihood: auto`, Euler's likelihood is kept where it is a slight change and fits better.

    Records that a simulation or a digital controller made one step a row are common, and correcting them for sampling
    would add the very bias that it removes from others. Only a curved drift can tell the two apart.
    """
    record = rough.record
    fit = maximize(record, rough.model, FINE)
    model, steps = fit.model, np.diff(record.series.times)[record.rows.segments[1:] < 0]
    plain = model.order == 1 and not model.measurements and np.ptp(steps) < 1e-3 * record.step
    if record.analysis.likelihood != "auto" or not plain or all(map(is_linear, model.laws.values())):
        return fit, []
    if not np.isfinite(fit.deviance) or rates_of(fit)[1] * record.step > COARSE:
        return fit, []
    euler = maximize(with_euler_steps(record), model)
    if not euler.deviance < fit.deviance - _MARGIN:
        return fit, []
    euler = maximize(euler.record, euler.model, FINE)
    change = max(abs(value / (euler.model.constants[name] or 1) - 1) for name, value in model.constants.items())
    message = (
        "The rows fit better as steps of Euler's scheme, as a simulation writes them, than as samples of a continuous "
        f"path (by a deviance of {fit.deviance - euler.deviance:.1f}), so the Euler likelihood is used. If they are "
        f"samples, give `likelihood: corrected`: it changes the constants by up to {change:.0%}."
    )
    return euler, [Finding("sampling", "info", message)]
