"""A suite: which methods meet which systems, under which conditions, and how the outcome is summed up."""

import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import product
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from empdyn.base import limits
from empdyn.errors import SettingError, suggest
from empdyn.recovery.case import Case
from empdyn.recovery.catalogue import System, catalogue
from empdyn.recovery.data import Observation
from empdyn.recovery.files import built_in, content_of, located, validated
from empdyn.recovery.statistics import checked
from empdyn.spec.section import Names, Section
from empdyn.toolchain.files import shipped

Measure = Annotated[str, AfterValidator(checked)]
"""A statistic and a column, such as `median seconds`."""
Where = dict[str, Any]
"""For some columns, the value or values that a row must have."""
Seeds = Annotated[int, Field(ge=1, le=limits.MAX_BENCHMARK_CASES)]


class Subset(Section):
    """Part of a suite, or a smaller stand-in for it."""

    systems: Names | None = None
    conditions: dict[str, Any] = {}
    seeds: Seeds | None = None
    methods: Names | None = None


class Method(Section, extra="allow"):
    """Any further keys are the method's options."""

    use: str | None = None
    only: Subset = Field(default_factory=Subset)
    """The cases that a costly method is held to."""


def _by_name(methods: Any) -> Any:
    if isinstance(methods, list):
        return {str(name): {} for name in methods}
    return {name: options or {} for name, options in methods.items()} if isinstance(methods, dict) else methods


class Table(Section):
    caption: str = ""
    by: Names = ["method"]
    where: Where = {}
    show: dict[str, Measure]


class Figure(Section):
    caption: str = ""
    x: str
    """A column, for lines; or a statistic and a column, for one point for each value of `by`."""
    y: Measure
    by: str = "method"
    panels: str | None = None
    where: Where = {}
    log: list[Literal["x", "y"]] = []
    x_label: str | None = None
    y_label: str | None = None
    featured: bool = False
    """Whether the website's overview shows it too."""


class Target(Section):
    what: str
    where: Where = {}
    measure: Measure
    over: Where | None = None
    """Makes the measure a ratio to the same measure of these rows, whose keys replace those of `where`."""
    at_least: float | None = None
    at_most: float | None = None

    @model_validator(mode="after")
    def _bounded(self) -> Self:
        if self.at_least is None and self.at_most is None:
            raise ValueError("a target needs `at_least` or `at_most`")
        return self


class Quote(Section):
    what: str
    value: str
    source: str


class Plan(Section):
    """What a suite's file holds."""

    title: str
    section: str = "Other"
    description: str = ""
    credit: str = ""
    benchmark: str = "laws"
    catalogue: str | None = None
    outside: bool = False
    """Whether the catalogue is a file that is not part of empdyn, and so may be absent."""
    systems: Names | None = None
    conditions: dict[str, Any] = {}
    seeds: Seeds = 1
    methods: Annotated[dict[str, Method], BeforeValidator(_by_name), Field(min_length=1)]
    warm_up: bool = False
    omit: Names = []
    """Patterns, such as `drift_*`, of measures that are not saved."""
    quick: Subset | None = None
    tables: list[Table] = []
    leaderboard: Table | None = None
    """A table for the website's overview, ranked by its first measure."""
    figures: list[Figure] = []
    targets: list[Target] = []
    quoted: list[Quote] = []
    gallery: Where | None = None
    """The cases whose equations and trajectories the website shows. By default, the first of each system."""

    @model_validator(mode="after")
    def _named_for_files(self) -> Self:
        for name in self.methods:
            if not name or name.startswith(".") or set(name) & set('/\\:*?"<>|'):
                raise ValueError(f'the method "{name}" needs a name that a file can have')
        return self


def outside_file(name: str, *folders: Path) -> Path | None:
    """A file that is not part of empdyn: in one of the folders, or among the outside data."""
    shared = os.environ.get("EMPDYN_OUTSIDE_DATA") or shipped("recovery").parents[1] / "shared" / "data"
    return next((path for folder in (*folders, shared) if (path := Path(folder) / name).is_file()), None)


@dataclass(frozen=True, eq=False)
class Suite:
    name: str
    plan: Plan
    path: Path
    given_catalogue: Path | None = None

    @property
    def is_built_in(self) -> bool:
        return self.path.resolve().parent == (shipped("recovery") / "suites").resolve()

    @property
    def catalogue_path(self) -> Path | None:
        """Where the systems are; None if there are none, or if an outside file is absent."""
        if self.given_catalogue or self.plan.catalogue is None:
            return self.given_catalogue
        if not self.plan.outside:
            return located(self.plan.catalogue, "systems", self.path.parent)
        return outside_file(self.plan.catalogue, self.path.parent)

    @property
    def is_available(self) -> bool:
        return not self.plan.outside or self.catalogue_path is not None

    @cached_property
    def systems(self) -> dict[str, System]:
        if not self.is_available:
            raise SettingError(
                f"The suite {self.name} needs {self.plan.catalogue}, which is not part of empdyn. "
                "Give its path with --catalogue."
            )
        return catalogue(self.catalogue_path) if self.catalogue_path else {}

    def cases(self, method: str, subsets: Sequence[Subset] = ()) -> list[Case]:
        """One method's cases. Each of the subsets overrides what comes before it."""
        entry, plan = self.plan.methods[method], self.plan
        replaced = self.given_catalogue is not None and not plan.outside
        names = (None if replaced else plan.systems) or list(self.systems) or [""]
        conditions, seeds, known = dict(plan.conditions), plan.seeds, list(self.systems) or names
        for subset in (entry.only, *subsets):
            names, seeds = subset.systems or names, subset.seeds or seeds
            conditions |= subset.conditions
        for name in set(names) - set(known):
            raise SettingError(f'The suite {self.name} has no system "{name}".{suggest(name, known)}')
        cases: list[Case] = []
        for chosen in _crossed(conditions):
            if self.systems:
                validated(Observation, chosen, Path(self.name))
            if len(cases) + seeds * len(names) > limits.MAX_BENCHMARK_CASES:
                raise SettingError(f"The suite {self.name} has more than {limits.MAX_BENCHMARK_CASES:,} cases.")
            cases += [
                Case(name, self.systems.get(name), seed, chosen, entry.use or method, dict(entry.model_extra or {}))
                for seed, name in product(range(seeds), dict.fromkeys(names))
            ]
        return cases


def _number(level: Any) -> Any:
    """YAML takes 1e-3 for a text."""
    return float(level) if isinstance(level, str) and re.fullmatch(r"-?\d+(\.\d*)?[eE][-+]?\d+", level) else level


def _crossed(conditions: dict[str, Any]) -> Iterator[dict[str, Any]]:
    levels = [map(_number, values if isinstance(values, list) else [values]) for values in conditions.values()]
    return (dict(zip(conditions, values, strict=True)) for values in product(*levels))


def load_suite(name: str | Path, given_catalogue: Path | None = None) -> Suite:
    """A built-in suite by its name, or any by its path. A catalogue's path gives a plain suite of its systems."""
    path = located(name, "suites")
    content = content_of(path)
    if isinstance(content, list) or (isinstance(content, dict) and not set(content) & set(Plan.model_fields)):
        conditions = {"noise": [0.01, 0.05] if all(each.kind == "ode" for each in catalogue(path).values()) else 0}
        content = {"title": path.stem, "conditions": conditions, "seeds": 3, "methods": ["empdyn", "ceiling"]}
        given_catalogue = path.absolute()
    return Suite(path.stem, validated(Plan, content, path), path, given_catalogue)


def built_in_suites() -> list[Suite]:
    return [load_suite(name) for name in built_in("suites")]
