"""Settings for the report."""

from empdyn.spec.section import Section


class ReportSettings(Section):
    pass
