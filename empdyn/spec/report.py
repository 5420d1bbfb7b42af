"""Settings for the report."""

from typing import Annotated, Literal

from pydantic import BeforeValidator

from empdyn.spec.section import Names, Section

FigureFormat = Literal["svg", "pdf", "png"]


class ReportSettings(Section):
    title: str | None = None
    """The report's title. By default it names the data file."""
    subtitle: str | None = None
    """A line under the title."""
    authors: Names = []
    """The authors' names."""
    abstract: str | None = None
    """A paragraph under the title, such as where the data come from."""
    labels: dict[str, str] = {}
    """What to call each column in figures and tables: `{N: Population size}`."""
    units: dict[str, str] = {}
    """The unit of each column: `{N: thousands}`. The units of the constants follow from them."""
    symbols: dict[str, str] = {}
    """A short name for each column in equations, such as `{Hare: H, angle: theta}`. Greek names become letters."""
    figure_formats: Annotated[
        list[FigureFormat], BeforeValidator(lambda value: [value] if isinstance(value, str) else value)
    ] = ["svg"]
    """The formats in which each figure is saved: any of svg, pdf and png. SVG is always among them."""
    paper: Literal["a4", "us-letter"] = "a4"
    """The page size of the PDF."""
