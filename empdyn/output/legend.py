"""The sentence that explains an equation's symbols."""

from empdyn.base.expression import names as leaf_names
from empdyn.base.model import Model
from empdyn.output.equations import noise_symbol
from empdyn.output.notation import Notation
from empdyn.output.numbers import number_text
from empdyn.output.text import escape
from empdyn.output.words import ERRORS


def legend(model: Model, names: Notation) -> str:
    """A sentence that explains the symbols of the equations."""
    columns = [*model.states, *model.inputs]
    meant = [name for name in columns if names.is_renamed(name) or names.label(name) != names.symbol(name).text]
    parts = [f"{names.symbol(name).markdown} is {escape(names.titled(name))}" for name in meant]
    parts += [f"{names.symbol(name).markdown} is {escape(name)}" for name in model.parameters if names.is_renamed(name)]
    if len(parts) > 6:
        parts = [*parts[:3], "the other symbols are listed with the law's constants"]
    time, since = names.symbol(model.time).markdown, f" since {names.moment(0)}" if names.dated else ""
    if model.kind == "map":
        unit = f" (unit: {names.per})" if names.unit(model.time) else ""
        parts.append(f"the index counts steps of {number_text(model.step or 1, 4)}{unit}")
        if model.time in leaf_names(model.laws.values(), "var"):
            parts.append(f"{time} is {names.name(model.time)}{since}")
    else:
        what = "time" if names.dated or not names.is_renamed(model.time) else names.name(model.time)
        parts.append(f"{time} is {what}{since}" + (f", with rates per {names.per}" if names.unit(model.time) else ""))
    if model.noise_laws:
        noise, several = f"${noise_symbol(model, names)}$", len(model.states) > 1
        meaning = "a Wiener process, read in Itô’s sense" if model.kind == "sde" else "standard normal noise"
        parts.append(f"{'each ' * several}{noise} is {meaning}")
    parts += [
        f"the next {names.name(state)} scatters about the law’s value ({ERRORS[scatter.family]})"
        for state, scatter in list(model.scatter.items())[:4]
    ]
    return "Here " + "; ".join(parts) + "."
