"""What the symbols of an equation stand for."""

from empdyn.base.expression import names as leaf_names
from empdyn.base.model import Model
from empdyn.output.equations import noise_symbol
from empdyn.output.notation import Notation
from empdyn.output.table import Cell, Table
from empdyn.output.text import escape
from empdyn.output.words import ERRORS

MOST_IN_A_SENTENCE = 6


def meanings(model: Model, names: Notation) -> list[str]:
    """The columns and constants whose symbol does not say what they are."""
    labelled = [name for name in (*model.states, *model.inputs) if names.has_label(name)]
    named = (*model.states, *model.inputs, *model.parameters)
    return [name for name in named if name in labelled or names.is_renamed(name)]


def _meaning(name: str, names: Notation) -> str:
    unit = names.unit(name)
    return f"in {unit}" if unit and names.label(name) == names.symbol(name).text else names.titled(name)


def symbols_table(model: Model, names: Notation) -> Table:
    meant = meanings(model, names)
    columns = {
        "Symbol": [Cell(each.text, each.text, each.markdown) for each in map(names.symbol, meant)],
        "Name": meant,
        "Meaning": map(names.titled, meant) if any(map(names.has_label, meant)) else None,
    }
    return Table.of("symbols", "What each symbol stands for.", columns)


def legend(model: Model, names: Notation, most: int | None = MOST_IN_A_SENTENCE) -> str:
    """A sentence that explains the symbols of the equations. For more than `most`, it points to `symbols_table`."""
    parts = [f"{names.symbol(name).markdown} is {escape(_meaning(name, names))}" for name in meanings(model, names)]
    if most is not None and len(parts) > most:
        parts = ["the symbols are those of the table in the section on the law"]
    time, since = names.symbol(model.time).markdown, f" since {names.moment(0)}" if names.dated else ""
    if model.kind == "map":
        parts.append(f"the index counts steps of {names.duration(model.step or 1)}")
        if model.time in leaf_names(model.laws.values(), "var"):
            parts.append(f"{time} is {names.name(model.time)}{since}")
    else:
        plain = names.unit(model.time) or not names.is_renamed(model.time) or model.time.casefold() == "time"
        what = "time" if plain else names.name(model.time)
        parts.append(f"{time} is {what}{since}" + (f", with rates per {names.per}" if names.unit(model.time) else ""))
    if model.noise_laws:
        noise, several = f"${noise_symbol(model, names)}$", len(model.states) > 1
        meaning = "a Wiener process, read in Itô’s sense" if model.kind == "sde" else "standard normal noise"
        parts.append(f"{'each ' if several else ''}{noise} is {meaning}")
    parts += [
        f"the next {names.name(state)} scatters about the law’s value ({ERRORS[scatter.family]})"
        for state, scatter in list(model.scatter.items())[:4]
    ]
    return "" if parts == ["$t$ is time"] else "Here " + "; ".join(parts) + "."
