"""Settings for validation, forecasts and the recovery appendix."""

from datetime import date
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field, NonNegativeInt, PositiveFloat, PositiveInt

from empdyn.spec.section import Section

Direction = Literal["increasing", "decreasing"]
Stability = Literal["stable", "unstable", "saddle", "neutral", "semistable"]
FutureInput = float | list[float] | dict[float, float] | str


def _standing_for(key: str) -> BeforeValidator:
    """Lets one plain value stand for a group's main key."""
    return BeforeValidator(lambda value: {key: value} if isinstance(value, str | int | float) else value)


def _as_text(value: Any) -> Any:
    return value.isoformat() if isinstance(value, date) else value


class FoldSettings(Section):
    folds: int | None = Field(default=None, ge=0, le=1000)
    """The folds of the cross-validation: by default 5, or fewer on a very short record. 0 turns it off."""
    scheme: Literal["rolling", "sliding", "blocks"] = "rolling"
    """`rolling` (or `sliding`) forecasts windows at the end from earlier rows only; `blocks` tests every row once."""
    horizon: PositiveInt | None = None
    """Rows in a rolling test window. By default the windows share the second half, with at most 10 rows for a map."""
    window: PositiveInt | None = None
    """Rows on which a rolling fold trains. By default, all earlier ones."""
    gap: NonNegativeInt = 0
    """Rows left out between training and testing."""
    refit_derivative: bool = True
    """Whether a fit against a derivative differentiates inside each fold. `false` lets the test rows leak in."""
    repeat_search: bool = False
    """Search for the law again in each fold, so that the score also pays for the choice of its form."""
    max_rows: int = Field(default=10_000, ge=10)
    """The most rows that cross-validation, the comparison with the data and the sensitivities use."""


class BootstrapSettings(Section):
    replicates: int = Field(default=200, ge=2, le=100_000)
    """Refits to resampled data."""
    method: Literal["blocks", "parametric"] = "blocks"
    """`blocks` resamples the residuals in moving blocks; `parametric` draws new noise from the fitted model."""
    block: PositiveInt | None = None
    """Rows in a block. By default the cube root of the rows, or 1 for the shocks of a process if they are white."""


class ExpectedBehaviour(Section):
    fixed_points: NonNegativeInt | None = None
    """The number of fixed points."""
    stable: NonNegativeInt | None = None
    """The number of stable fixed points."""
    stability: list[Stability] | None = None
    """The stability of each fixed point, in the order of the first state: `[unstable, stable]`."""
    cycle: bool | None = None
    """Whether the law has a periodic orbit."""
    chaos: bool | None = None
    """Whether the largest Lyapunov exponent is positive."""
    monotonic: dict[str, Direction | dict[str, Direction]] = {}
    """That a state only rises or falls, `{N: increasing}`, or its law does with a column, `{N: {P: decreasing}}`."""
    bounded: bool | dict[str, tuple[float | None, float | None]] | None = None
    """That paths from across the data's range stay finite, or between the limits given: `{N: [0, null]}`."""


class ValidateSettings(FoldSettings):
    paths: int = Field(default=200, ge=2, le=100_000)
    """Simulated paths behind the bands over the record."""
    level: float = Field(default=0.95, gt=0, lt=1)
    """The probability inside every band and interval of this stage."""
    method: Literal["heun", "milstein", "euler"] = "heun"
    """How an SDE is stepped: Euler–Maruyama, Milstein, or `heun`, which is Milstein with a second-order drift."""
    bootstrap: Annotated[
        BootstrapSettings | None,
        _standing_for("replicates"),
        BeforeValidator(lambda value: {} if value is True else None if value in (False, 0) else value),
    ] = None
    """Bootstrap the constants: `true`, the number of replicates, or these settings."""
    finite_step: float = Field(default=1e-4, gt=0, lt=1)
    """The relative change in a constant from which a trajectory's sensitivity is found."""
    within: dict[str, tuple[float, float]] = {}
    """Where fixed points are sought. By default, the data's range widened by itself on each side, and zero."""
    hold: dict[str, float] = {}
    """The value at which an input, or time, is held for fixed points and cycles. By default, mid-range."""
    run: str | None = None
    """The run whose constants are analysed, where some vary by run. By default, the first."""
    sweep: dict[str, tuple[float, float]] = {}
    """Constants or inputs to sweep for bifurcations, each from its lowest to its highest value: `{r: [0, 4]}`."""
    sweep_points: int = Field(default=61, ge=2, le=2000)
    """Values in each sweep. Bifurcations are located between them."""
    draws: str | None = None
    """Repeat each sweep over draws of the constants: `posterior`, `bootstrap`, or a file with a column a constant."""
    expect: ExpectedBehaviour = Field(default_factory=ExpectedBehaviour)
    """Behaviour that the law should have. Each expectation is checked."""


class Scenario(Section):
    inputs: dict[str, FutureInput] = {}
    """Future inputs: a number, a formula in time, a value for each row, or `{time: value}`. By default, the last."""
    parameters: dict[str, float | str] = {}
    """Changed constants: a number, or a formula such as `0.5*r`, which keeps the uncertainty of r."""
    initial: dict[str, float | str] = {}
    """Changed starting states: a number, or a formula such as `N - 100`. By default, the estimate at the last row."""


class ForecastSettings(Scenario):
    horizon: PositiveFloat | None = None
    """How far to forecast, in the units of time. By default a quarter of the record, up to 1,000 rows."""
    until: Annotated[float | str | None, BeforeValidator(_as_text)] = None
    """The time or date at which the forecast ends, in place of `horizon`."""
    step: PositiveFloat | None = None
    """The time between the forecast's rows. By default, about that of the data."""
    paths: int = Field(default=500, ge=2, le=100_000)
    """Simulated paths behind the bands."""
    level: float = Field(default=0.95, gt=0, lt=1)
    """The probability inside the bands."""
    scenarios: dict[str, Scenario] = {}
    """Named alternatives to the baseline, each with its own `inputs`, `parameters` or `initial`."""


class AppendixSettings(Section):
    replicates: int | None = Field(default=None, ge=0, le=10_000)
    """Data sets simulated from each law for the recovery test. 0 turns it off; the default suits the record's size."""


class ValidationSettings(Section):
    validation: ValidateSettings = Field(default_factory=ValidateSettings)
    """Cross-validation, simulation and the analysis of the law's behaviour."""
    forecast: Annotated[
        ForecastSettings | None,
        _standing_for("horizon"),
        BeforeValidator(lambda value: {} if value is True else None if value is False else value),
    ] = None
    """A forecast beyond the last row: its horizon, or these settings."""
    appendix: Annotated[
        AppendixSettings,
        _standing_for("replicates"),
        BeforeValidator(lambda value: {} if value is True else 0 if value is False else value),
    ] = Field(default_factory=AppendixSettings)
    """The recovery test at the end of the report."""
