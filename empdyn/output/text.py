"""Users' text, made inert for each place where it is shown, and small helpers for sentences."""

import re
import unicodedata
from collections.abc import Iterable

# Names that LaTeX knows. The capitals that look Latin have no command.
GREEK = dict(
    zip(
        "αβγδεζηθικλμνξπρστυφχψωΓΔΘΛΞΠΣΦΨΩ",
        re.findall(
            r"\w+",
            "alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi pi rho sigma tau upsilon phi "
            "chi psi omega Gamma Delta Theta Lambda Xi Pi Sigma Phi Psi Omega",
        ),
        strict=True,
    )
)
SUPERSCRIPTS = str.maketrans("0123456789-", "⁰¹²³⁴⁵⁶⁷⁸⁹⁻")
SUBSCRIPTS = str.maketrans("0123456789", "₀₁₂₃₄₅₆₇₈₉")
LATEX_CHARACTERS = {
    **{letter: rf"\ensuremath{{\{name}}}" for letter, name in GREEK.items()},
    **{chr(raised): rf"\textsuperscript{{{chr(plain)}}}" for plain, raised in SUPERSCRIPTS.items()},
    **{chr(lowered): rf"\textsubscript{{{chr(plain)}}}" for plain, lowered in SUBSCRIPTS.items()},
    **{
        mark: rf"\ensuremath{{{command}}}"
        for mark, command in zip(
            "−×±·≈≤≥∞√→′″∂✓✗",
            r"-,\times,\pm,\cdot,\approx,\le,\ge,\infty,\surd,\to,{}',{}'',\partial,\surd,\times".split(","),  # noqa: SIM905
            strict=True,
        )
    },
}
_LATEX = str.maketrans(
    LATEX_CHARACTERS
    | {mark: "\\" + mark for mark in "#$%&_{}"}
    | {mark: f"{{{mark}}}" for mark in "[]*"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}"}
)
_MARKUP = re.compile(r"""[\\`*_{}\[\]<>|~^$@&#"']|(?<=-)-|-(?=-)|(?<=\.)\.|^[-+:(=%!]""")
_LIST_MARKER = re.compile(r"(?i)^(\d+|[a-z]|[ivxlcdm]+|table)([.):])(?= |$)")
_JOINER = "\u2060"


def one_line(text: object) -> str:
    """The text with each run of white space as one space, and without characters that documents cannot hold."""
    kept = "".join(" " if unicodedata.category(mark) in ("Cc", "Cs") else mark for mark in str(text))
    return " ".join(kept.split())


def escape(text: object) -> str:
    """Markdown that shows the text as it is."""
    escaped = _LIST_MARKER.sub(r"\1\\\2", _MARKUP.sub(r"\\\g<0>", one_line(text)))
    # Quarto reads titles and captions a second time, after the backslashes are gone, and would then run a shortcode
    # or open a tag. An invisible joiner breaks both; the report's filter takes it out again at the very end.
    return re.sub(r"\\[{}<>]", rf"{_JOINER}\g<0>{_JOINER}", escaped)


def latex_text(text: object) -> str:
    """LaTeX that shows the text as it is."""
    return one_line(text).translate(_LATEX)


def spreadsheet_text(text: str) -> str:
    """A CSV cell that a spreadsheet will not take for a formula."""
    return "'" + text if text.lstrip().startswith(("=", "+", "-", "@")) else text


def listed(items: Iterable[str], last: str = "and") -> str:
    """`a`, `a and b`, or `a, b and c`."""
    *first, final = list(items) or [""]
    return f"{', '.join(first)} {last} {final}" if first else final


def plural(noun: str, count: float, irregular: str | None = None) -> str:
    """The noun as it follows this number."""
    return noun if count == 1 else irregular or noun + "s"


def counted(count: int, noun: str, irregular: str | None = None) -> str:
    """`1 row`, `2,000 rows`."""
    return f"{count:,} {plural(noun, count, irregular)}"


def spelled(count: int, noun: str = "") -> str:
    """As `counted`, with a small number in words."""
    words = ["no", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine"]
    return f"{words[count] if count < len(words) else f'{count:,}'} {noun and plural(noun, count)}".strip()


def sentence(text: str) -> str:
    """The text with a full stop, unless it ends a sentence already."""
    return text if not text or text.endswith((".", "?", "!")) else text + "."


def capital(text: str) -> str:
    return text[:1].upper() + text[1:]
