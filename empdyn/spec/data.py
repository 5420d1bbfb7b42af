"""Settings for reading, preparing and exploring the data."""

from datetime import date
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field, PositiveFloat, PositiveInt, field_validator, model_validator

from empdyn.spec.section import Names, Section

Method = Literal["tvr", "savitzky_golay", "spline", "finite_difference", "spectral", "sinusoids", "gaussian_process"]
METHOD_OPTIONS = {
    "tvr": ("penalty", "order", "solvers"),
    "savitzky_golay": ("window", "order"),
    "spline": ("penalty", "order"),
    "finite_difference": ("order",),
    "spectral": ("harmonics",),
    "sinusoids": ("harmonics",),
    "gaussian_process": (),
}


def _fraction(value: Any) -> Any:
    if not isinstance(value, str) or "/" not in value:
        return value
    above, _, below = value.partition("/")
    try:
        return float(above) / float(below)
    except (ValueError, ZeroDivisionError):
        raise ValueError("write a number, or a fraction such as 1/12") from None


def _plain(value: Any) -> Any:
    """YAML makes dates and truth values of words that a user meant as they stand in the data."""
    if isinstance(value, list | tuple):
        return [str(each) if isinstance(each, date | bool) else each for each in value]
    return str(value) if isinstance(value, date | bool) else value


Values = Annotated[Names, BeforeValidator(_plain)]


class DerivativeSettings(Section):
    method: Method | Literal["auto"] = "auto"
    """How derivatives are estimated. `auto` chooses the method and its smoothing from the data."""
    penalty: PositiveFloat | None = None
    """λ of `tvr` or `spline`, for values scaled to unit deviation and time in typical steps. By default, chosen."""
    order: int | None = Field(default=None, ge=1, le=8)
    """`tvr`, `spline`: the derivative that is kept regular. `savitzky_golay`, `finite_difference`: the degree."""
    window: int | None = Field(default=None, ge=3)
    """Rows in the window of `savitzky_golay`: an odd number. By default, chosen."""
    harmonics: PositiveInt | None = None
    """The harmonics that `spectral` keeps, or the waves that `sinusoids` fits. By default, chosen."""
    solvers: Annotated[list[Literal["clarabel", "scs", "osqp"]], Field(min_length=1)] | None = None
    """The solvers that `tvr` tries in turn. By default, Clarabel, SCS and OSQP."""
    compare: list[Method] = ["spline", "savitzky_golay", "finite_difference", "spectral"]
    """The methods that the report compares, beside the one in use."""

    @model_validator(mode="after")
    def _options_fit_the_method(self) -> "DerivativeSettings":
        for option in ("penalty", "order", "window", "harmonics", "solvers"):
            if getattr(self, option) is not None and option not in METHOD_OPTIONS.get(self.method, ()):
                takers = " or ".join(method for method, options in METHOD_OPTIONS.items() if option in options)
                raise ValueError(f"`{option}` needs the method {takers}, not {self.method}")
        return self


class ExploreSettings(Section):
    level: float = Field(default=0.01, gt=0, lt=1)
    """The chance of calling a straight relation curved, and of reporting any interaction where there is none."""
    predictors: Names | None = None
    """The states, inputs or time against which each rate is explored. By default, the states and inputs."""
    hypotheses: Names = []
    """What you expect to find, in words. They are printed in the report beside what was found."""


class FileSettings(Section):
    sheet: PositiveInt | str | None = None
    """The sheet of a workbook, by name or counted from 1. By default, the one sheet that holds a table."""
    encoding: str | None = None
    """The encoding of a text file, such as cp1252 or utf-16. By default, UTF-8."""
    separator: str | None = None
    """What separates cells: one character, `tab` or `space`. By default, inferred."""
    decimal: Literal[".", ","] | None = None
    """The decimal mark. By default, inferred."""
    header: Literal[False] | PositiveInt | None = None
    """The line that holds the column names, counted from 1, or `false` for none. By default, inferred."""
    columns: Names | None = None
    """Names for all the columns, in order. Without a header they are x1, x2 and so on."""
    missing: Values = []
    """Further cells that mean a missing value, such as -999. Blanks, NA, NaN, null and the like always do."""
    day_first: bool | None = None
    """Whether 01/02/2024 is the first of February. Needed only where the dates do not show it."""

    def label_column(self) -> str | None:
        """The name in the file of a column whose cells stay as they are written, such as `5%` or `none`."""
        return None


class DataSettings(FileSettings):
    data: str | None = None
    """The data file, relative to the analysis file."""
    time: str | None = None
    """The time column. By default, the one column that holds dates or is named like a time."""
    step: Annotated[PositiveFloat, BeforeValidator(_fraction)] | None = None
    """The time between rows, where there is no time column: a number, or a fraction such as 1/12."""
    time_unit: str | None = None
    """The unit of time. It labels numbers; dates are converted to it (second to year). By default, inferred."""
    states: Names | None = None
    """The columns whose law is sought. By default, every numeric column with no other role."""
    inputs: Names = []
    """Columns that drive the states and have no law of their own."""
    group: str | None = None
    """The column that tells separate runs apart."""
    weights: str | None = None
    """A column of relative precisions for the rows."""
    angles: Names = []
    """States that are angles in radians. They are unwrapped, and enter a law only through sines and cosines."""
    rename: dict[str, str] = {}
    """New names for columns, such as `{Volume_Species1: c}`. Every other setting uses the new names."""
    derive: dict[str, str] = {}
    """Further columns, each from a formula, such as `{size: log(N)}`."""
    rows: tuple[PositiveInt | None, PositiveInt | None] | None = None
    """The first and last data row to use, counted from 1. `null` leaves an end open."""
    where: dict[str, Values] = {}
    """Keep the rows where a column has one of the values, or meets every comparison: `{set: 4, N: "> 0"}`."""
    time_range: Annotated[tuple[float | str | None, float | str | None], BeforeValidator(_plain)] | None = None
    """The first and last time to use, as numbers or dates. `null` leaves an end open."""
    derivative: DerivativeSettings = Field(default_factory=DerivativeSettings)
    """Derivatives for exploration and for `against: derivative`. A method's name may stand for the group."""
    explore: ExploreSettings = Field(default_factory=ExploreSettings)
    """The exploration of each rate."""

    def label_column(self) -> str | None:
        return next((old for old, new in self.rename.items() if new == self.group), self.group)

    @field_validator("derivative", mode="before")
    @classmethod
    def _method_alone(cls, value: Any) -> Any:
        return {"method": value} if isinstance(value, str) else value
