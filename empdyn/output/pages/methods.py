"""The methods that made a result, in words fit for a paper."""

from empdyn import __version__
from empdyn.base.result import Result
from empdyn.output.page import Passage
from empdyn.output.text import listed
from empdyn.output.words import CRITERIA, ERRORS
from empdyn.residuals.stage import Examination
from empdyn.validate.validation import Validation

_ESTIMATORS = {
    "trajectory": (
        "The constants and the initial states were fitted by maximum likelihood: the equations were integrated and "
        "compared with the observations, with no use of estimated derivatives. The fit used the Levenberg–Marquardt "
        "method [@marquardt1963] with multiple shooting [@bock1984]."
    ),
    "transition": (
        "Drift and diffusion were fitted together by maximum likelihood on the raw increments. A continuous–discrete "
        "Kalman filter [@jazwinski1970] allowed for the time between rows and for any error of measurement. The "
        "equation is read in Itô’s sense [@kloeden1992]."
    ),
    "euler": (
        "Drift and diffusion were fitted together by the Euler likelihood of the raw increments, which takes both as "
        "constant between rows. The equation is read in Itô’s sense [@kloeden1992]."
    ),
    "one_step": "The constants were fitted by the likelihood of each row given the rows before it.",
    "filter": (
        "The constants were fitted by the likelihood of each row given the rows before it, with a Kalman filter "
        "[@jazwinski1970] for errors of measurement and missing cells."
    ),
    "derivative": (
        "The constants were fitted by regression on the derivative. An estimated derivative is smoothed, which can "
        "bias the constants."
    ),
}


def _search(result: Result) -> str:
    analysis = result.analysis
    text = "Candidate laws were proposed by sparse regression on a library of terms [@brunton2016]"
    if result.estimator == "trajectory":
        text += ", in integral form [@schaeffer2017]"
    if analysis.backend == "pysr":
        text += ", and by PySR [@cranmer2023]"
    elif analysis.search.iterations:
        text += ", and, where those left structure in the residuals, by evolving expressions [@schmidt2009]"
    text += ". They were scored by their likelihood and their description length [@rissanen1978]."
    if isinstance(select := analysis.search.select, int):
        return f"{text} The law was then chosen from the front by its row."
    return text if select == "mdl" else f"{text} The law selected {CRITERIA[select]}."


def methods(result: Result, examination: Examination | None, validation: Validation | None) -> Passage:
    """How the law was found, fitted and tested, with its sources."""
    fitting = [] if result.analysis.equations else [_search(result)]
    fitting.append(_ESTIMATORS.get(result.estimator, ""))
    if families := dict.fromkeys(ERRORS[each.family] for each in result.model.measurements.values()):
        fitting.append(f"Errors of measurement were taken as {listed(families, 'or')}.")
    fitting.append("Standard errors come from a quadratic approximation at the estimates, and intervals are at 95%.")
    yield " ".join(fitting)
    testing = []
    if examination:
        testing.append(
            "Standardized residuals were tested for autocorrelation [@ljung1978], clustered variance [@engle1982], a "
            "variance that depends on the state [@breusch1979], normality [@jarque1980] and runs [@wald1940], with "
            "statsmodels [@seabold2010] and the correction of @holm1979."
        )
    if validation and validation.cross_validation:
        testing.append("Predictions were scored on held-out rows, with the constants fitted afresh in each fold.")
    testing.append(
        f"The analysis was made with empdyn {__version__} and the seed {result.analysis.seed}. Its workflow follows "
        "that of the R package EmpiricalDynamics."
    )
    yield " ".join(testing)
