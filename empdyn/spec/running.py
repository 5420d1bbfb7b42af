"""Settings for how a report is made, and for batches."""

from typing import Any

from empdyn.spec.section import Section
from empdyn.spec.stages import StageName


class RunSettings(Section):
    templates: dict[StageName, str] = {}
    """Your own notebook (.py or .ipynb) for a stage, relative to the analysis file: `{explore: my-explore.py}`."""
    grid: dict[str, list[Any]] = {}
    """Values to try for any keys, such as `{kind: [ode, sde], search.degree: [2, 3]}`. Each combination is a report."""
    each_group: bool = False
    """Analyse each value of the `group` column on its own, with a report for each."""
