"""The manual's page on speed, from the saved results. `python -m empdyn.recovery.site.speed` prints it."""

import sys
from pathlib import Path

from tabulate import tabulate

from empdyn.recovery.results import saved_results
from empdyn.recovery.site.measured import Measured
from empdyn.recovery.suite import load_suite
from empdyn.recovery.summary import tables_of
from empdyn.toolchain.files import shipped

_HEAD = """# Speed

<!-- Written by `python -m empdyn.recovery.site.speed > docs/speed.md`, from recovery/results/scaling. -->

The time of every public function, command and stage. The [benchmarks](benchmarks.md) also have records of a million
rows, and other tools side by side.

```sh
empdyn recovery scaling
```

## Seconds"""


def page(folder: Path | None = None) -> str:
    suite = load_suite("scaling")
    measured = Measured(suite, saved_results(folder or shipped("recovery") / "results", suite))
    blocks = [_HEAD, suite.plan.description, measured.circumstances if measured.saved else "No results are saved."]
    for caption, cells in tables_of(suite.plan, measured.rows):
        sides = ["left", *["right"] * (cells.shape[1] - 1)]
        cells["Operation"] = cells["Operation"].str.replace("--", r"-\-")
        blocks += [caption, tabulate(cells, "keys", "pipe", showindex=False, disable_numparse=True, colalign=sides)]
    return "\n\n".join(block.strip() for block in blocks) + "\n"


if __name__ == "__main__":
    sys.stdout.buffer.write(page().encode())
