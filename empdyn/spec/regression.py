"""Settings for maps, fits to a derivative, and the residuals stage."""

from typing import Any, Literal

from pydantic import Field, PositiveFloat, PositiveInt, model_validator

from empdyn.spec.section import Section

DiffusionMethod = Literal["quadratic_variation", "residuals"]
DiffusionForm = Literal["constant", "linear", "quadratic", "smooth", "symbolic"]


class NoiseSettings(Section):
    method: DiffusionMethod = "quadratic_variation"
    """Where the diffusion comes from: the increments less the drift, or the residuals of the derivative."""
    form: DiffusionForm = "symbolic"
    """The diffusion's form in the states and inputs. `smooth` is a rolling median along one of them."""
    window: int | None = Field(default=None, ge=3)
    """Rows in the rolling median. By default, it grows with the number of rows."""


class GlsSettings(Section):
    iterations: int = Field(default=10, ge=0, le=1000)
    """The most rounds of reweighting. 0 keeps ordinary least squares."""
    tolerance: PositiveFloat = 1e-3
    """The relative change below which the weighted deviance and the predictions have settled."""
    folds: int = Field(default=5, ge=2, le=100)
    """Blocks of the cross-validation that chooses the iterate."""
    weight_ratio: float = Field(default=1000.0, ge=1)
    """The most by which the largest weight may exceed the smallest."""


class ResidualSettings(Section):
    lags: PositiveInt | None = None
    """Lags of the Ljung–Box and ARCH-LM tests. By default a fifth of the rows, and at most 10."""
    level: float = Field(default=0.05, gt=0, lt=1)
    """The chance that any of the tests fails when the model is right."""
    gls: bool | Literal["auto"] = "auto"
    """Whether to set OLS beside iterative GLS. `auto` does so for SDEs, maps and fits against a derivative."""


class RegressionSettings(Section):
    against: Literal["observations", "derivative"] = "observations"
    """What a law is fitted to. `derivative` is the classical route: regression on the derivative (see `derivative`)."""
    derivative_columns: dict[str, str] = {}
    """The column that holds a state's derivative, such as `{x: dx_dt}`. It implies `against: derivative`."""
    max_lag: int | None = Field(default=None, ge=0, le=100)
    """The most earlier rows that a map may use. By default the evidence decides, up to 12."""
    noise: NoiseSettings = Field(default_factory=NoiseSettings)
    """How the classical route and the residuals stage estimate the diffusion."""
    gls: GlsSettings = Field(default_factory=GlsSettings)
    """Iterative generalized least squares."""
    residuals: ResidualSettings = Field(default_factory=ResidualSettings)
    """The tests of the residuals."""

    @model_validator(mode="before")
    @classmethod
    def _against_given_derivative(cls, settings: Any) -> Any:
        given = isinstance(settings, dict) and settings.get("derivative_columns")
        return {**settings, "against": "derivative"} if given else settings
