"""Well-known numbers among the estimates. A match is a note, and never replaces an estimate."""

import math
from collections.abc import Iterator

import pandas as pd

from empdyn.base.findings import Finding

_KNOWN = {
    "π": math.pi,
    "e": math.e,
    "φ": (1 + math.sqrt(5)) / 2,
    "g": 9.80665,
    "c": 299_792_458.0,
    "h": 6.62607015e-34,
    "k_B": 1.380649e-23,
}
_FORMS: dict[str, tuple[float, float]] = {
    "{}": (1, 1),
    "2{}": (2, 1),
    "3{}": (3, 1),
    "4{}": (4, 1),
    "{}/2": (0.5, 1),
    "{}/4": (0.25, 1),
}
_FORMS |= {"{}²": (1, 2), "4{}²": (4, 2), "√{}": (1, 0.5), "1/{}": (1, -1), "1/(2{})": (0.5, -1)}
_VALUES = {
    form.format(name): factor * value**exponent
    for form, (factor, exponent) in _FORMS.items()
    for name, value in _KNOWN.items()
}
_BY_CHANCE = 0.02


def recognised(parameters: pd.DataFrame) -> Iterator[Finding]:
    """Matches whose interval is so narrow that one as wide would hold a known number by chance under 2% of the time."""
    for name, estimate, error in zip(parameters.index, parameters.estimate, parameters.std_error, strict=True):
        size, reach = abs(estimate), max(2 * error, 1e-6 * abs(estimate))
        if not 0 < error < 0.01 * size:
            continue
        label, value = min(_VALUES.items(), key=lambda item: abs(item[1] - size))
        per_unit_logarithm = sum(abs(math.log(each / size)) < 1 for each in _VALUES.values()) / 2
        if abs(value - size) <= reach and per_unit_logarithm * 2 * reach / size < _BY_CHANCE:
            match = ("−" if estimate < 0 else "") + label
            yield Finding(
                "constant", "info", f"{name} = {estimate:.7g} agrees with {match} within its narrow interval."
            )
