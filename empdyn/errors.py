"""Errors that a user's input can cause."""

from collections.abc import Iterable
from difflib import get_close_matches


class EmpdynError(Exception):
    """Base of every error that a user's input can cause. The message names the value and the remedy."""


class SettingError(EmpdynError):
    """A setting or an argument is unknown, out of range, or at odds with another."""


class DataError(EmpdynError):
    """The data cannot be read, or cannot answer the question."""


class FormulaError(EmpdynError):
    """A formula cannot be parsed."""


class FitError(EmpdynError):
    """No constants were found with which the law can be followed over the data."""


def suggest(name: str, choices: Iterable[str]) -> str:
    """A sentence to append to a message about the unknown `name`: the nearest choice, or the choices."""
    known = {str(choice).casefold(): str(choice) for choice in choices}
    if close := get_close_matches(str(name).casefold(), known, n=1):
        return f' Did you mean "{known[close[0]]}"?'
    listed = ", ".join(f'"{choice}"' for choice in list(known.values())[:20])
    return f" Choose from {listed}." if listed else ""
