"""Settings for maps, fits to a derivative, and the residuals stage."""

from empdyn.spec.section import Section


class RegressionSettings(Section):
    pass
