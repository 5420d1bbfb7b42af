"""Adapters. Each module has `find(data, seed, **options)`, which returns a `Model` or a `Result`."""

from collections.abc import Callable, Mapping

from empdyn.base.model import Kind, Model
from empdyn.base.parser import parse_known
from empdyn.base.result import Result
from empdyn.recovery.catalogue import TIME
from empdyn.recovery.data import Dataset
from empdyn.recovery.files import module_of


def adapter(name: str) -> Callable[..., Model | Result]:
    return module_of(__name__, name).find


def model_of(
    data: Dataset, equations: Mapping[str, str], kind: Kind = "ode", diffusion: Mapping[str, str] | None = None
) -> Model:
    """A peer's formulas, with numbers for constants, as a model."""
    variables = [*data.states, *data.inputs, TIME]
    laws, noise_laws = (
        {state: parse_known(text, variables) for state, text in texts.items()} for texts in (equations, diffusion or {})
    )
    return Model(kind, laws, {}, noise_laws, tuple(data.inputs), TIME, step=data.truth.step)
