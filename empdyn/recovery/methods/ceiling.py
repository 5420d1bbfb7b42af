"""The ceiling: the true form is given, and its constants are fitted from their true values."""

from collections.abc import Mapping
from typing import Any

from empdyn.base.expression import Node
from empdyn.base.formula import to_text
from empdyn.base.result import Result
from empdyn.recovery.data import Dataset
from empdyn.recovery.forms import freed
from empdyn.recovery.methods import empdyn


def find(data: Dataset, seed: int, **settings: Any) -> Result:
    truth = data.truth
    start = {name: truth.constants[name] for name in truth.parameters}

    def formulas(laws: Mapping[str, Node], prefix: str) -> dict[str, str]:
        if truth.parameters:
            return {state: to_text(law) for state, law in laws.items()}
        # A law that is written with numbers alone has them fitted, but for the ones of `1 - x` and the like.
        forms = {state: freed(law, f"{prefix}{index}_", keep=(1,)) for index, (state, law) in enumerate(laws.items())}
        start.update(pair for form in forms.values() for pair in form.values.items())
        return {state: to_text(form.node) for state, form in forms.items()}

    given: dict[str, Any] = {"kind": truth.kind, "equations": formulas(truth.laws, "c")}
    if truth.kind == "sde":
        given["diffusion"] = formulas(truth.noise_laws, "g")
    return empdyn.find(data, seed, **{**given, "start": start, **settings})
