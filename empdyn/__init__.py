"""Find the equation behind a time series, test it, and write it up."""

from importlib import import_module
from typing import Any

__version__ = "0.1.0"

# Names resolve on first use, so that `import empdyn` loads no numerical library.
_HOMES = {
    "EmpdynError": "errors",
    "Finding": "base.findings",
    "Model": "base.model",
    "Result": "base.result",
    "discover": "api",
    "fit": "api",
    "load": "base.storage",
    "save": "base.storage",
    "run": "pipeline.run",
    "run_batch": "pipeline.batch",
    "verify": "pipeline.verification",
    "examine": "residuals.stage",
    "cross_validate": "validate.cross_validation",
    "compare_with_data": "validate.comparison",
    "bootstrap": "validate.bootstrap",
    "sensitivities": "validate.sensitivity",
    "behaviour": "validate.behaviour",
    "fixed_points": "validate.fixed_points",
    "limit_cycles": "validate.cycles",
    "lyapunov_exponent": "validate.lyapunov",
    "sweep": "validate.bifurcation",
    "sweep_draws": "validate.draw_sweep",
    "check_behaviour": "validate.checks",
    "forecast": "validate.forecast",
    "recovery_test": "validate.appendix",
    "plot": "output.plotting",
    "read": "preprocess.reading",
    "differentiate": "preprocess.derivatives",
    "compare_derivatives": "preprocess.comparison",
    "diagnose_sampling": "preprocess.sampling",
    "explore_rates": "explore.exploration",
}
__all__ = sorted(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'empdyn' has no attribute {name!r}")
    return getattr(import_module(f"empdyn.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
