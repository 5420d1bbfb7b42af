"""Formulas in the parser's notation, as a table prints them."""

import re
from collections.abc import Mapping

from empdyn.output.text import SUPERSCRIPTS

_QUOTED = r"`(?:[^`]|``)*`"
_TOKEN = re.compile(
    rf"(?P<name>{_QUOTED}|[^\W\d]\w*)|\*\*(?P<power>\d+)(?![.\d])|(?P<digits>[\d.]+)e(?P<exponent>[-+]\d+)|\*\*|[-*']"
)
_MARKS = {"**": "^", "*": "·", "-": "−", "'": "′"}
_LONGEST = 420


def equations_in(text: str) -> list[str]:
    """The equations of a text that joins them with semicolons."""
    return [part.strip() for part in re.findall(rf"(?:{_QUOTED}|[^;\n])+", text)]


def form_of(equation: str) -> str:
    """The equation without its coefficients."""
    return re.sub(r"(?<![\w*.])-?\d+\.?\d*(e[-+]\d+)?", "", equation).replace(" - ", " + ")


def printed(text: str, symbols: Mapping[str, str]) -> str:
    """The formula with the signs of print, and with `symbols` for the names that have one."""

    def token(match: re.Match[str]) -> str:
        if name := match["name"]:
            name = name[1:-1].replace("``", "`") if name[0] == "`" else name
            # The left side of an SDE joins a d to its state.
            if name[0] == "d" and name[1:] in symbols and re.match(r"'? = \(", text[match.end() :]):
                return "d" + symbols[name[1:]]
            return symbols.get(name, name)
        if match["power"]:
            return match["power"].translate(SUPERSCRIPTS)
        if match["exponent"]:
            return f"{match['digits']}×10{str(int(match['exponent'])).translate(SUPERSCRIPTS)}"
        return _MARKS[match[0]]

    pretty = _TOKEN.sub(token, text).replace("′′", "″")
    pretty = re.sub(r"\(0\) dt(?: \+ )?", lambda zero: "" if "+" in zero[0] else "0", pretty)
    pretty = re.sub(r"(?<= )\(([^\s()]+)\) (?=dt|dW|noise)", r"\1 ", pretty)
    return pretty if len(pretty) <= _LONGEST else pretty[:_LONGEST].rpartition(" ")[0] + " …"
