"""Numbers with the digits that they deserve. One that is not zero is never written as zero."""

import math

from empdyn.output.text import SUPERSCRIPTS

MISSING = "–"
_MOST_DIGITS = 7


def _magnitude(value: float) -> int:
    return math.floor(math.log10(abs(value)))


def digits_for(value: float, error: float) -> int:
    """The significant digits of `value` that reach the second digit of its standard error."""
    if not (math.isfinite(value) and value and math.isfinite(error) and error > 0):
        return 4
    digits = _magnitude(value) - _magnitude(float(f"{error:.1e}")) + 2
    # A place far from zero, such as a year, keeps its digits: they are all needed to follow the law.
    return min(max(digits, 2), max(_MOST_DIGITS, _magnitude(value) + 1 if abs(value) < 1e12 else 0))


def _parts(value: float, digits: int, trim: bool) -> tuple[str, int | None]:
    """The digits as text, and the power of ten where one is needed."""
    mantissa, _, power = f"{value:.{digits - 1}e}".partition("e")
    exponent = int(power)
    plain = -4 <= exponent < max(6, digits)
    text = f"{value if exponent < 3 or not plain else float(mantissa + 'e' + power):.{max(digits - 1 - exponent, 0)}f}"
    text = text if plain else mantissa
    return text.rstrip("0").rstrip(".") if trim and "." in text else text, None if plain else exponent


def number_text(value: float, digits: int = 3, trim: bool = True) -> str:
    """The number to `digits` significant digits. `trim` drops the zeros at the end."""
    if math.isnan(value):
        return MISSING
    if math.isinf(value) or not value:
        return "0" if not value else "∞" if value > 0 else "−∞"
    text, power = _parts(value, digits, trim)
    return text.replace("-", "−") + ("" if power is None else "×10" + str(power).translate(SUPERSCRIPTS))


def number_latex(value: float, digits: int = 3, trim: bool = True) -> str:
    """As `number_text`, for use inside mathematics."""
    if not math.isfinite(value) or not value:
        return "0" if not value else r"\mathrm{NaN}" if math.isnan(value) else r"\infty" if value > 0 else r"-\infty"
    text, power = _parts(value, digits, trim)
    return text if power is None else rf"{text}{{\times}}10^{{{power}}}"


def to_error(value: float, error: float) -> str:
    """The number, rounded to the second digit of a standard error."""
    return number_text(value, digits_for(value, error), trim=not error > 0)


def error_text(error: float) -> str:
    """A standard error, or another number of which two digits are enough."""
    return number_text(error, 2, trim=False)


def interval(lower: float, upper: float, error: float | None = None) -> str:
    """`lower to upper`, with enough digits to tell the two apart."""
    if math.isnan(lower) or math.isnan(upper):
        return MISSING
    error = (upper - lower) / 4 if error is None else error
    return f"{to_error(lower, error)} to {to_error(upper, error)}"


def percent(share: float) -> str:
    return f"{share:.0%}" if math.isfinite(share) else MISSING


def fixed(value: float, decimals: int = 1) -> str:
    """A score whose differences matter, and not its size."""
    return f"{value:z.{decimals}f}".replace("-", "−") if abs(value) < 1e9 else number_text(value)


def score(value: float) -> str:
    """An R² or a correlation, with enough digits that one short of 1 never reads as 1."""
    if not -10 < value < 1:
        return number_text(value, 2)
    return fixed(value, max(2, 1 - _magnitude(1 - value))) if value < 0.99999 else "> 0.99999"


def probability(value: float) -> str:
    """A p-value."""
    return "< 0.001" if value < 0.001 else number_text(value, 2)
