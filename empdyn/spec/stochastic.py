"""Settings for stochastic differential equations."""

from typing import Literal

from empdyn.spec.section import Section


class StochasticSettings(Section):
    likelihood: Literal["auto", "corrected", "euler"] = "auto"
    """An SDE's likelihood. `corrected` allows for coarse sampling and measurement error, and `euler` for neither.
    `auto` is `corrected`, unless the step is short and the rows fit better as Euler's steps themselves."""
    measurement_noise: bool | Literal["auto"] = "auto"
    """Whether an SDE's states are measured with error. `auto` keeps it for each state where the data support it."""
    correlated_noise: bool | Literal["auto"] = "auto"
    """Whether the process noise of an SDE's states is correlated. `auto` keeps each pair that the data support."""
