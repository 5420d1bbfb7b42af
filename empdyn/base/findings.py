"""Statistical doubts and remarks, which travel with a result."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Finding:
    """Something that a reader should know. The message is plain text, and says what to try next."""

    code: str
    severity: Literal["info", "warning", "error"]
    message: str
