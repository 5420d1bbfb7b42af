"""Systems with known laws."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, Literal, Self

from pydantic import Field, PositiveFloat, PositiveInt, model_validator

from empdyn.base import limits
from empdyn.base.expression import Node, names
from empdyn.base.parser import parse, parse_known
from empdyn.errors import FormulaError, suggest
from empdyn.recovery.files import content_of, located, validated
from empdyn.spec.section import Section

TIME = "t"
Drawn = float | tuple[float, float]
"""A number, or the range from which one is drawn uniformly."""


class System(Section):
    """A law, and how it is observed."""

    title: str = ""
    field: str = ""
    kind: Literal["ode", "sde", "map"] = "ode"
    equations: dict[str, str] = Field(min_length=1, max_length=limits.MAX_STATES)
    """For each state: its derivative, its drift or its next value. Time is `t`."""
    diffusion: dict[str, str] = {}
    """g in g·dW; for a map, the standard deviation of what is added at each step."""
    inputs: dict[str, str] = {}
    """Formulas in `t` for columns that drive the states."""
    constants: dict[str, Drawn] = {}
    start: dict[str, Drawn]
    second_start: dict[str, Drawn] | None = None
    """Where generalization is tested. By default, a second draw from `start`."""
    rows: int = Field(150, ge=2, le=limits.MAX_ROWS)
    duration: PositiveFloat | None = None
    step: PositiveFloat | None = None
    """The time between rows, in place of `duration`. With neither, it is 1."""
    substeps: PositiveInt = 20
    """Euler–Maruyama steps between the rows of an SDE."""
    correlation: list[list[float]] | None = None

    def parsed(self, formulas: Mapping[str, str]) -> dict[str, Node]:
        return {name: parse(text, {*self.equations, *self.inputs, TIME}) for name, text in formulas.items()}

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        try:
            used = names([*self.parsed(self.equations).values(), *self.parsed(self.diffusion).values()], "par")
            for text in self.inputs.values():
                parse_known(text, [TIME])
        except FormulaError as error:
            raise ValueError(str(error).rstrip(".")) from None
        for name in set(used) - set(self.constants):
            raise ValueError(f'"{name}" has no value in `constants`.{suggest(name, self.constants)}'.rstrip("."))
        if TIME in self.equations or TIME in self.inputs:
            raise ValueError(f'"{TIME}" is time, so give the column another name')
        for start in filter(None, (self.start or {"": 0}, self.second_start)):
            if set(start) != set(self.equations):
                raise ValueError(f"a start needs one value for each of {', '.join(self.equations)}")
        if not set(self.diffusion) <= set(self.equations):
            raise ValueError("`diffusion` names a state that has no equation")
        if self.kind != "map" and bool(self.diffusion) != (self.kind == "sde"):
            raise ValueError("`diffusion` and `kind: sde` go together")
        if self.duration and self.step:
            raise ValueError("give `duration` or `step`, not both")
        return self


def catalogue(name: str | Path, beside: Path = Path()) -> dict[str, System]:
    """The systems of a built-in catalogue, of a YAML file like those, or of a JSON list in ODEBench's format."""
    path = located(name, "systems", beside)
    content = content_of(path)
    if isinstance(content, list):
        content = dict(_listed_system(entry) for entry in validated(list[_Listed], content, path))
    return validated(dict[str, System], _with_text_keys(content), path)


def _with_text_keys(content: Any) -> Any:
    return {str(key): value for key, value in content.items()} if isinstance(content, dict) else content


class _Listed(Section, extra="ignore"):
    id: str
    rhs: list[str]
    init: tuple[list[float], list[float]]


def _listed_system(entry: _Listed) -> tuple[str, dict[str, Any]]:
    first, second = ({f"x_{index}": value for index, value in enumerate(start)} for start in entry.init)
    equations = {f"x_{index}": text for index, text in enumerate(entry.rhs)}
    return entry.id, {"equations": equations, "start": first, "second_start": second, "duration": 10}
