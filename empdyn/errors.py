"""Errors that a user's input can cause."""

from collections.abc import Iterable, Sequence
from difflib import get_close_matches

_MOST_LISTED = 20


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


def quoted_list(words: Sequence[str]) -> str:
    """Names for a message, of which a long list gives the first few."""
    more = f" and {len(words) - _MOST_LISTED} more" if len(words) > _MOST_LISTED else ""
    return ", ".join(f'"{word}"' for word in words[:_MOST_LISTED]) + more


def suggest(name: str, choices: Iterable[str]) -> str:
    """A sentence to append to a message about the unknown `name`: the nearest choice, or the choices."""
    known = {str(choice).casefold(): str(choice) for choice in choices}
    if close := get_close_matches(str(name).casefold(), known, n=1):
        return f' Did you mean "{known[close[0]]}"?'
    return f" Choose from {quoted_list(list(known.values()))}." if known else ""
