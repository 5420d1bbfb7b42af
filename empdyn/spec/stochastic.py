"""Settings for stochastic differential equations."""

from empdyn.spec.section import Section


class StochasticSettings(Section):
    pass
