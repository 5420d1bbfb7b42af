"""Settings for reading, preparing and exploring the data."""

from pydantic import PositiveFloat

from empdyn.spec.section import Names, Section


class DataSettings(Section):
    data: str | None = None
    """The data file, relative to the analysis file."""
    time: str | None = None
    """The time column. By default, the one column that holds dates or is named like a time."""
    step: PositiveFloat | None = None
    """The time between rows, where there is no time column."""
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
