"""Constants of a found SDE that take a value in each run."""

import math
from dataclasses import replace

from empdyn.base.model import run_constant
from empdyn.discovery.sde.optimum import FINE, Fit, maximize
from empdyn.errors import SettingError, suggest


def _charge(fit: Fit) -> float:
    """For letting one constant vary."""
    return (len(fit.record.series.runs) - 1) * math.log(fit.record.observations) + 2 * math.log(len(fit.names) + 1)


def gain_by_run(fit: Fit) -> float:
    """How far the score falls once the constants that the evidence picks vary by run."""
    varied = varied_by_run(fit)
    return fit.deviance - varied.deviance - len(varied.model.by_run) * _charge(fit)


def varied_by_run(fit: Fit) -> Fit:
    """The fit with a value in each run for the constants that the user names, or that the evidence picks."""
    record, asked = fit.record, fit.record.analysis.by_run
    if not asked:
        return fit

    def split(fit: Fit, name: str) -> Fit:
        model = fit.model
        if name not in model.parameters:
            raise SettingError(
                f'`by_run` names "{name}", which the law found does not have.{suggest(name, model.parameters)}'
            )
        constants = {key: value for key, value in model.constants.items() if key != name}
        constants |= {run_constant(name, run): model.constants[name] for run in model.runs}
        return maximize(record, replace(model, constants=constants, by_run=(*model.by_run, name)))

    for name in asked if isinstance(asked, list) else ():
        fit = split(fit, name)
    charge = _charge(fit)
    while asked is True and (shared := [name for name in fit.model.parameters if name not in fit.model.by_run]):
        best = min((split(fit, name) for name in shared), key=lambda each: each.deviance)
        if best.deviance > fit.deviance - charge:
            break
        fit = best
    return maximize(record, fit.model, FINE)
