"""The ways in which a model and a result show themselves, in Jupyter and on request."""

from collections.abc import Callable
from importlib import import_module
from typing import Any


def _output(module: str = "display") -> Any:
    # The output layer draws on the base, so the base finds it only when something is to be shown.
    return import_module(f"empdyn.output.{module}")


class Shown:
    """The forms of a law's equations, for a model and for a result."""

    def latex(self, *, errors: bool = False) -> str:
        """The equations as an `aligned` environment. For a result, `errors` puts standard errors under the numbers."""
        return str(_output().equations(self, errors).latex())

    def markdown(self, *, errors: bool = False) -> str:
        """The equations as display mathematics, with a sentence that explains their symbols."""
        return str(_output().markdown(self, errors))

    def python(self) -> str:
        """The source of a module that needs only NumPy, with every digit of the constants."""
        return str(_output().python(self))

    def function(self, group: object = None) -> Callable[..., Any]:
        """`law(t, state, *inputs, *lagged)`, which suits SciPy's `solve_ivp`."""
        return _output().function(self, group)

    def _repr_markdown_(self) -> str:
        return self.markdown()


class ShownResult(Shown):
    """A result's tables, plots and summary."""

    def summary(self) -> str:
        """The law, its constants and the findings, as Markdown."""
        return str(_output().summary(self))

    def table(self, name: str = "constants") -> Any:
        """`constants`, `front`, or one of `tables`, with the methods `markdown`, `latex`, `html` and `csv`."""
        return _output().table(self, name)

    def plot(self, what: Any = "fit") -> Any:
        """A matplotlib figure: `fit`, `front`, `residuals`, or for an SDE `moments` or `stationary`.

        `what` may also be anything that was computed from this result, such as a forecast or a sweep.
        """
        return _output("plotting").plot(what, self)

    def _repr_markdown_(self) -> str:
        return self.summary()
