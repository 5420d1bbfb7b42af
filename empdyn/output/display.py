"""What the methods of a model and of a result show: see `empdyn.base.display`."""

from collections.abc import Callable

from empdyn.base.arrays import Floats
from empdyn.base.model import Model
from empdyn.base.result import Result
from empdyn.errors import SettingError, suggest
from empdyn.output.constants import constants_table
from empdyn.output.equations import Equations, for_rounding, typeset
from empdyn.output.legend import legend
from empdyn.output.notation import Notation
from empdyn.output.pages.remarks import plain_table, remarks
from empdyn.output.source import as_function, python_source
from empdyn.output.table import Table


def _parts(law: Model | Result) -> tuple[Model, Notation]:
    if isinstance(law, Result):
        return law.model, Notation.of(law.series, law.analysis)
    return law, Notation.of_model(law)


def equations(law: Model | Result, errors: bool) -> Equations:
    if isinstance(law, Result):
        return typeset(*_parts(law), law.parameters if errors else for_rounding(law), errors=errors)
    if errors:
        raise SettingError("A model has no standard errors. Ask its result for them: result.latex(errors=True).")
    return typeset(*_parts(law))


def markdown(law: Model | Result, errors: bool) -> str:
    return f"{equations(law, errors).markdown()}\n\n{legend(*_parts(law), most=None)}".strip()


def python(law: Model | Result) -> str:
    return python_source(_parts(law)[0])


def function(law: Model | Result, group: object) -> Callable[..., Floats]:
    return as_function(_parts(law)[0], group)


def summary(result: Result) -> str:
    constants = table(result, "constants").markdown() if len(result.parameters) else ""
    return "\n\n".join(filter(None, [markdown(result, errors=False), constants, remarks(result.findings)]))


def table(result: Result, name: str) -> Table:
    model, names = _parts(result)
    if name == "constants":
        return constants_table(model, result.parameters, names, terms=not result.analysis.equations)
    tables = {"front": result.front, **result.tables} if len(result.front) else dict(result.tables)
    if name not in tables:
        raise SettingError(f'This result has no table "{name}".{suggest(name, ["constants", *tables])}')
    return plain_table(name, "", tables[name], names)
