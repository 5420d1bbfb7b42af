"""A Python in which PySR works: this one with the `pysr` extra, else conda-forge's build with its own Julia."""

import os
import sys
from importlib.metadata import version
from importlib.util import find_spec

from empdyn.toolchain.conda import Program, ToolError, install, installed

# This PySR bundles SymbolicRegression.jl, so it needs no Julia package server.
PACKAGES = ("pysr=0.16.8", "julia=1.9.4", "python=3.11", "pandas<2.2", "scikit-learn<1.6")


def find() -> Program:
    """The Python that runs PySR. Nothing is installed unasked, because the download is large."""
    if find_spec("pysr"):
        return Program([sys.executable], dict(os.environ))
    prefix = installed("julia", PACKAGES)
    if prefix is None:
        raise ToolError("`backend: pysr` needs PySR and Julia. Install them with `empdyn setup julia`.")
    # What the packages' activation scripts would set, without the user's own Python and Julia settings.
    environment = {name: value for name, value in os.environ.items() if not name.startswith(("PYTHON", "JULIA"))} | {
        "PATH": f"{prefix / 'bin'}{os.pathsep}{os.environ.get('PATH', '')}",
        "PYTHONNOUSERSITE": "1",
        "CONDA_PREFIX": str(prefix),
        "CONDA_JL_HOME": str(prefix),
        "JULIA_DEPOT_PATH": os.pathsep.join(str(prefix / "share" / depot) for depot in ("julia", "pysr/depot")),
    }
    return Program([str(prefix / "bin" / "python")], environment)


def pysr_version() -> str:
    """The version of the PySR that `find` gives."""
    return version("pysr") if find_spec("pysr") else PACKAGES[0].partition("=")[2]


def setup() -> Program:
    """Install PySR and Julia from conda-forge, unless there is a PySR already."""
    if not find_spec("pysr"):
        install("julia", PACKAGES)
    return find()
