"""What ends a search early, and what lets it resume: the time limit, Ctrl-C and the checkpoint."""

import json
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from empdyn.base.expression import Node, walk
from empdyn.base.findings import Finding
from empdyn.discovery.terms import Equation, equation_from, term_of
from empdyn.errors import SettingError
from empdyn.spec.law import SearchSettings
from empdyn.toolchain.files import write_atomically

_MARK = "empdyn checkpoint 1"


class Session:
    """One search's clock and checkpoint. Calling it tells whether the search should stop."""

    def __init__(self, search: SearchSettings) -> None:
        self.deadline = time.monotonic() + (search.time_limit or float("inf"))
        self.path = Path(search.checkpoint) if search.checkpoint else None
        self.reason = ""

    def __call__(self) -> bool:
        if not self.reason and time.monotonic() > self.deadline:
            self.reason = "reached its time limit"
        return bool(self.reason)

    @contextmanager
    def interruptible(self) -> Iterator[None]:
        """Ctrl-C ends the block, and the search goes on to report its best so far."""
        try:
            yield
        except KeyboardInterrupt:
            self.reason = "was interrupted"

    def findings(self) -> list[Finding]:
        message = f"The search {self.reason}, so this is its best law so far. Let it finish before relying on it."
        return [Finding("stopped", "warning", message)] if self.reason else []

    def _saved(self) -> dict[str, Any]:
        if self.path is None or not self.path.exists():
            return {"format": _MARK}
        try:
            saved = json.loads(self.path.read_bytes())
        except (OSError, ValueError):
            saved = None
        if not isinstance(saved, dict) or saved.get("format") != _MARK:
            raise SettingError(f"search.checkpoint is {self.path}, which is no checkpoint. Name a new file.")
        return saved

    def save(self, key: str, laws: Sequence[Sequence[Equation]]) -> None:
        """Keep the leading laws under a key that names the kind of search and its states."""
        if self.path is not None:
            listed = [[[(term.node, value) for term, value in each.pairs()] for each in law] for law in laws]
            try:
                write_atomically(self.path, json.dumps(self._saved() | {key: listed}))
            except OSError as error:
                raise SettingError(f"search.checkpoint cannot be written to {self.path}: {error.strerror}.") from None

    def resumed(self, key: str, leaves: Sequence[Node]) -> list[tuple[Equation, ...]]:
        """The saved laws that use only these leaves. They are proposals: the caller judges them afresh."""
        laws = [
            tuple(equation_from((term_of(_node(node)), value) for node, value in each) for each in law)
            for law in self._saved().get(key, ())
        ]
        return [
            law
            for law in laws
            if all(node in leaves for each in law for node in walk(each.node) if node.op in ("var", "lag"))
        ]


def _node(listed: list[Any]) -> Node:
    op, args, name, value = listed
    return Node(op, tuple(map(_node, args)), name, value)
