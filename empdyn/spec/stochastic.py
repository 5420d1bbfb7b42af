"""Settings for stochastic differential equations."""

from typing import Literal

from empdyn.spec.section import Section


class StochasticSettings(Section):
    likelihood: Literal["corrected", "euler"] = "corrected"
    """An SDE's likelihood. `corrected` allows for coarse sampling and measurement error; `euler` for neither."""
    measurement_noise: bool | Literal["auto"] = "auto"
    """Whether an SDE's states are measured with error. `auto` keeps it for each state where the data support it."""
    correlated_noise: bool | Literal["auto"] = "auto"
    """Whether the process noise of an SDE's states is correlated. `auto` keeps each pair that the data support."""
