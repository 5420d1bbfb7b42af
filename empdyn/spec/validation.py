"""Settings for validation, forecasts and the recovery appendix."""

from empdyn.spec.section import Section


class ValidationSettings(Section):
    pass
