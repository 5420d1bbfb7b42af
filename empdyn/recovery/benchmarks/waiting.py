"""How long a user waits for a command on the lynx–hare record, beside the least that its tools allow.

Each method is a new process, as at a terminal. Run as a script, this module is the floor: six trivial notebooks
through the same kernel, papermill and Quarto as a report.
"""

import subprocess
import sys
import tempfile
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from empdyn.recovery.case import Case, Measures

_RECORD = "hudson-bay-lynx-hare.csv"


def run(case: "Case") -> "Measures":
    from empdyn.recovery.suite import outside_file
    from empdyn.toolchain.conda import ToolError

    data = outside_file(_RECORD)
    if data is None:
        raise ToolError(f"it needs {_RECORD}. Set EMPDYN_OUTSIDE_DATA to the folder that holds it.")
    report = ["-m", "empdyn", "run", str(data), *case.options.get("arguments", ())]
    arguments = {
        "floor": ["-m", __name__],
        "imports": ["-c", "import numba, pandas, sympy"],
        "discover": ["-m", "empdyn", "discover", str(data)],
        "report": report,
        "title": [*report, "-p", "title=Another title"],
    }
    with tempfile.TemporaryDirectory() as folder:
        if case.method == "title":
            python(report, folder)
        with case.timed():
            python(arguments[case.method], folder)
    return {}


def python(arguments: list[str], folder: str | Path) -> None:
    """Run this Python in a folder, to its end."""
    done = subprocess.run([sys.executable, *arguments], cwd=folder, capture_output=True, text=True)
    if done.returncode:
        raise RuntimeError(done.stderr.strip()[-200:])


def _floor(folder: Path) -> None:
    from empdyn.output.front import front_matter
    from empdyn.pipeline.kernel import Kernel
    from empdyn.pipeline.render import merged, render
    from empdyn.spec.analysis import analysis_from

    template, notebooks = folder / "trivial.py", {f"stage{n}": folder / f"{n}.ipynb" for n in range(6)}
    template.write_text('# %% tags=["parameters"]\nfolder = "."\n# %% [markdown]\n# # A stage\n# %%\nprint(1 + 1)\n')
    with closing(Kernel()) as kernel:
        for notebook in notebooks.values():
            kernel.execute(template, notebook)
    documents, _ = render(merged(notebooks), front_matter(analysis_from({})), {}, ["html", "pdf"], "report")
    for name, content in documents.items():
        (folder / name).write_bytes(content)


if __name__ == "__main__":
    _floor(Path.cwd())
