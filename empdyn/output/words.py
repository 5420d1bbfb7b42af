"""What the report calls the kinds of law, the methods and the error families."""

from typing import NamedTuple


class Method(NamedTuple):
    short: str
    phrase: str
    """Markdown, with a citation where there is one."""


METHODS = {
    "spline": Method("Spline", "a smoothing spline [@reinsch1967; @wahba1978]"),
    "savitzky_golay": Method("Savitzky–Golay", "a Savitzky–Golay filter [@savitzky1964]"),
    "tvr": Method("TVR", "total-variation regularization [TVR, @chartrand2011]"),
    "spectral": Method("Spectral", "the Fourier transform"),
    "finite_difference": Method("Finite differences", "finite differences"),
    "sinusoids": Method("Sinusoids", "a fitted sum of sinusoids"),
    "gaussian_process": Method("Gaussian process", "a Gaussian process"),
    "given": Method("Given", "the columns that hold them"),
}
KINDS = {
    "ode": "ordinary differential equation",
    "sde": "stochastic differential equation",
    "map": "difference equation",
}
ERRORS = {
    "additive": "normal, of constant size",
    "log": "log-normal",
    "proportional": "normal, growing with the level",
    "poisson": "Poisson",
    "negative_binomial": "negative binomial",
    "binomial": "binomial",
}
PREDICTORS = {"model": "The law", "persistence": "Persistence", "autoregression": "Autoregression"}
CRITERIA = {
    "mdl": "has the shortest description length, which adds the cost of stating a law to its deviance",
    "aic": "has the lowest AIC",
    "bic": "has the lowest BIC",
    "knee": "lies at the knee, where further terms stop paying",
    "simplest": "is the simplest that makes nine tenths of the possible gain in fit",
    "best": "fits best, whatever its length",
}
