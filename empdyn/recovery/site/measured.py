"""A suite together with its saved results."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import pandas as pd

from empdyn.recovery import results
from empdyn.recovery.site.markup import slug
from empdyn.recovery.suite import Suite, built_in_suites

_SECTIONS = ("ODEs", "SDEs", "Maps", "Derivatives", "Pure noise", "R package", "Validation", "Speed")


@dataclass(frozen=True, eq=False)
class Measured:
    suite: Suite
    saved: dict[str, results.Saved]

    @cached_property
    def rows(self) -> pd.DataFrame:
        return results.as_table({method: each.rows for method, each in self.saved.items()})

    @property
    def path(self) -> str:
        """Of its page within `pages`, without the extension."""
        return f"suites/{slug(self.suite.plan.section)}/{self.suite.name}"

    @property
    def circumstances(self) -> str:
        """The hardware and the versions behind the results, as a sentence."""
        machines = dict.fromkeys(each.hardware for each in self.saved.values())
        versions = dict.fromkeys(" ".join(pair) for each in self.saved.values() for pair in each.versions.items())
        return f"Measured on {'; '.join(machines)}, with {', '.join(versions)}."

    @property
    def criterion(self) -> str:
        """The measure by which a law counts as recovered: generalization, unless the suite is after exact forms."""
        shown = [measure for table in self.suite.plan.tables for measure in table.show.values()]
        used = not shown or any(measure.endswith(" generalization") for measure in shown)
        return "generalization" if used and "generalization" in self.rows else "exact"


def everything_measured(folder: Path) -> list[Measured]:
    """The built-in suites by section; within one, those with a leaderboard and then those with targets first."""

    def place(suite: Suite) -> tuple[int, bool, bool, str]:
        section = (*_SECTIONS, suite.plan.section).index(suite.plan.section)
        return section, suite.plan.leaderboard is None, not suite.plan.targets, suite.name

    return [Measured(suite, results.saved_results(folder, suite)) for suite in sorted(built_in_suites(), key=place)]
