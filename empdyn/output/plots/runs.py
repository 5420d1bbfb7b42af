"""Which states and runs a figure draws, and in what colours."""

from collections.abc import Iterator, Sequence
from typing import Any, TypeVar

import numpy as np
from numpy.typing import ArrayLike

from empdyn.output.plots.marks import spread
from empdyn.output.plots.theme import COLOURS, entry

_MOST_RUNS, _MOST_NAMED = 20, 8
_Item = TypeVar("_Item")


def each_run(labels: ArrayLike) -> Iterator[tuple[Any, dict[str, Any]]]:
    """The rows of each run that is drawn, and its colour and label. The style is empty if there is one run."""
    labels = np.asarray(labels)
    runs = labels[np.sort(np.unique(labels, return_index=True)[1])]
    for index, run in enumerate(runs[spread(len(runs), _MOST_RUNS)]):
        style = {"color": COLOURS[index % len(COLOURS)], "label": entry(str(run)) if len(runs) <= _MOST_NAMED else None}
        yield labels == run, style if len(runs) > 1 else {}


def about_runs(count: int) -> str:
    """A sentence for a caption."""
    if count > _MOST_RUNS:
        return f" {_MOST_RUNS} of the {count:,} runs are drawn, in changing colours."
    return " Colours mark the runs." if count > 1 else ""


def first(items: Sequence[_Item], most: int) -> tuple[Sequence[_Item], str]:
    """As many as fit on a page, and a sentence for the caption if that is not all."""
    return items[:most], f" Only the first {most} of {len(items)} are drawn." if len(items) > most else ""
