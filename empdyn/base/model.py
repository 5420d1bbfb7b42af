"""The one model type: an ODE, an SDE or a map, discovered or specified."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
import pandas as pd

from empdyn.base.arrays import Floats
from empdyn.base.display import Shown
from empdyn.base.expression import ZERO, Node, names, variable, velocity, with_numbers
from empdyn.base.formula import quoted, to_text
from empdyn.base.measurement import Measurement
from empdyn.base.program import Program, assemble
from empdyn.errors import SettingError, suggest

if TYPE_CHECKING:
    import sympy

Kind = Literal["ode", "sde", "map"]


def run_constant(name: str, run: str) -> str:
    """The name under which a constant that varies by run holds its value for one run."""
    return f"{name}[{run}]"


@dataclass(frozen=True, eq=False)
class Model(Shown):
    """A law with its constants, in the user's units. An SDE is read in Itô's sense."""

    kind: Kind
    laws: Mapping[str, Node]
    """For each state: its derivative (the second, if `order` is 2), its drift, or its next value."""
    constants: Mapping[str, float]
    """The value of every named constant. One that varies by run has an entry for each: see `run_constant`."""
    noise_laws: Mapping[str, Node] = field(default_factory=dict)
    """For each state of an SDE, g in g·dW; of a map, the standard deviation of what is added at each step."""
    inputs: tuple[str, ...] = ()
    time: str = "t"
    order: int = 1
    step: float | None = None
    """The time between the rows of a map."""
    by_run: tuple[str, ...] = ()
    runs: tuple[str, ...] = ()
    angles: tuple[str, ...] = ()
    measurements: Mapping[str, Measurement] = field(default_factory=dict)
    """The errors of each column that is measured with error."""
    correlation: Floats | None = None
    """The correlation matrix of the states' process noise; None where they are independent."""
    ranges: Mapping[str, tuple[float, float]] = field(default_factory=dict)
    """The lowest and highest value of each variable and input in the data. Beyond them the law is extrapolated."""
    scatter: Mapping[str, Measurement] = field(default_factory=dict)
    """For the states of a map whose noise is not additive: how the next value scatters about the law's."""

    @property
    def states(self) -> tuple[str, ...]:
        return tuple(self.laws)

    @property
    def variables(self) -> tuple[str, ...]:
        """What is integrated: the states, and then their velocities if the law is of second order."""
        return self.states + (tuple(map(velocity, self.states)) if self.order == 2 else ())

    @cached_property
    def parameters(self) -> tuple[str, ...]:
        """The constants' names as the laws use them, in the order that the programs take them."""
        return names([*self.laws.values(), *self.noise_laws.values()], "par")

    @cached_property
    def program(self) -> Program:
        """The rate (or next value) of each variable, from the variables, time and the inputs."""
        positions = [variable(name) for name in self.variables[len(self.states) :]]
        return self._assembled([*positions, *self.laws.values()])

    @cached_property
    def noise_program(self) -> Program:
        """The noise amplitude of each variable, from the same arguments as `program`. Its lags are its own."""
        positions = [ZERO] * (len(self.variables) - len(self.states))
        return self._assembled([*positions, *(self.noise_laws.get(state, ZERO) for state in self.states)])

    def _assembled(self, expressions: list[Node]) -> Program:
        return assemble(expressions, [*self.variables, self.time, *self.inputs], self.parameters)

    def constant_names(self, group: object = None) -> list[str]:
        """The key in `constants` of each of `parameters`, for one run."""
        if self.by_run and group is None:
            raise SettingError(f"{', '.join(self.by_run)} varies by run, so give `group`: one of {list(self.runs)}.")
        if self.by_run and str(group) not in self.runs:
            raise SettingError(f'No run "{group}".{suggest(str(group), self.runs)}')
        return [run_constant(name, str(group)) if name in self.by_run else name for name in self.parameters]

    def values(self, group: object = None) -> Floats:
        """The values of `parameters`, for one run."""
        return np.array([self.constants[name] for name in self.constant_names(group)], float)

    def with_constants(self, changes: Mapping[str, float]) -> "Model":
        """The same law with some constants changed."""
        for name in changes:
            if name not in self.constants:
                raise SettingError(f'The model has no constant "{name}".{suggest(name, self.constants)}')
        return replace(self, constants={**self.constants, **{name: float(value) for name, value in changes.items()}})

    def numeric(self, node: Node) -> Node:
        """An expression of this model with numbers for the constants that all runs share."""
        return with_numbers(node, self.constants)

    @cached_property
    def equations(self) -> dict[str, "sympy.Expr"]:
        """The derivative, the drift or the next value of each state, in SymPy."""
        return self._symbolic(self.laws)

    @cached_property
    def diffusion(self) -> dict[str, "sympy.Expr"]:
        """g in g·dW for each state, in SymPy; empty unless the model is an SDE."""
        return self._symbolic(self.noise_laws) if self.kind == "sde" else {}

    def _symbolic(self, laws: Mapping[str, Node]) -> dict[str, "sympy.Expr"]:
        from empdyn.base.symbolic import to_sympy

        return {state: to_sympy(self.numeric(law)) for state, law in laws.items()}

    @property
    def observation_noise(self) -> dict[str, float]:
        """The standard deviation of each column's measurement error, in its units, at the middle of its range."""
        return {
            state: float(errors.deviation(np.abs(self.ranges.get(state, (0.0, 0.0))).mean()))
            for state, errors in self.measurements.items()
        }

    @property
    def noise_correlation(self) -> pd.DataFrame:
        """The correlation of the states' process noise."""
        matrix = np.eye(len(self.states)) if self.correlation is None else self.correlation
        return pd.DataFrame(matrix, index=list(self.states), columns=list(self.states))

    def simulate(self, initial: Any, times: Any, **options: Any) -> pd.DataFrame:
        """Follow the law from `initial` over `times`. For the options, see `empdyn.base.simulation.simulate`."""
        from empdyn.base.simulation import simulate

        return simulate(self, initial, times, **options)

    def lines(self, digits: int = 4) -> list[str]:
        """One line of plain text for each equation."""
        lines = []
        for state, law in self.laws.items():
            name, right = quoted(state), to_text(self.numeric(law), digits)
            noise = to_text(self.numeric(self.noise_laws[state]), digits) if state in self.noise_laws else None
            if self.kind == "sde":
                left = name + "'" * (self.order - 1)
                lines.append(f"d{left} = ({right}) dt" + (f" + ({noise}) dW" if noise else ""))
            elif self.kind == "map":
                added = f" + ({noise}) noise" if noise else ""
                other = f", with {self.scatter[state].family.replace('_', ' ')} noise" if state in self.scatter else ""
                lines.append(f"{name}[k+1] = {right}{added}{other}")
            else:
                lines.append(name + "'" * self.order + f" = {right}")
        return lines

    def __repr__(self) -> str:
        return "\n".join(self.lines())
