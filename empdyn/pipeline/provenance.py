"""What a report was made from: the data's hash, the seed, the versions and the resolved analysis."""

import platform
from collections.abc import Mapping
from functools import cache
from importlib.metadata import version
from os.path import relpath
from pathlib import Path
from typing import Any

import yaml

from empdyn import __version__
from empdyn.output.text import escape
from empdyn.spec.analysis import Analysis
from empdyn.spec.paths import given, portable, with_paths
from empdyn.toolchain.files import code_digest
from empdyn.toolchain.julia import pysr_version

_LIBRARIES = ("numpy", "scipy", "pandas", "numba", "sympy", "statsmodels", "cvxpy", "matplotlib", "papermill")


@cache
def versions() -> dict[str, str]:
    """The versions of empdyn, Python and the libraries that results depend on."""
    return {"empdyn": __version__, "python": platform.python_version(), **{name: version(name) for name in _LIBRARIES}}


def record(analysis: Analysis, files: Mapping[str, str]) -> dict[str, Any]:
    """The `provenance` of results.json."""
    return {
        "data": Path(analysis.data or "").name,
        "sha256": dict(files),
        "seed": analysis.seed,
        "versions": versions() | ({"pysr": pysr_version()} if analysis.backend == "pysr" else {}),
        "source": code_digest(),
        "platform": f"{platform.system()} {platform.machine()}",
        "settings": with_paths(analysis.model_dump(mode="json"), lambda key, path: Path(path).name),
    }


def _yaml(settings: Mapping[str, Any], **options: Any) -> str:
    return yaml.safe_dump(settings, sort_keys=False, allow_unicode=True, **options)


def resolved_file(analysis: Analysis, folder: Path) -> str:
    """The text of resolved.yml: an analysis file that repeats the run, with its paths relative to `folder`."""

    def relative(key: str, path: str) -> str:
        target = Path(path).parent.resolve() / Path(path).name
        return relpath(target, folder.resolve()) if target.anchor == folder.anchor else path

    head = "# The analysis file and overrides of this run. results.json lists every default too.\n"
    return head + _yaml({"format_version": 1, "seed": analysis.seed, **with_paths(given(analysis), relative)})


def appendix(analysis: Analysis, files: Mapping[str, str]) -> str:
    """The report's last section, as Markdown."""
    made = record(analysis, files)
    # The hash is written in groups so that it can break across lines.
    groups = " ".join(files["data"][i : i + 16] for i in range(0, 64, 16))
    software = ", ".join(f"{name} {number}" for name, number in made["versions"].items())
    settings = {key: value for key, value in portable(analysis).items() if key != "abstract"}
    lines = [_yaml({key: value}, default_flow_style=True, width=1e9).strip()[1:-1] for key, value in settings.items()]
    return "\n".join(
        [
            "# Reproducibility {.unnumbered}\n",
            f"The data are {escape(made['data'])}, with the SHA-256 hash {groups}. The seed is {analysis.seed}. The "
            f"analysis ran on {escape(made['platform'])} with {escape(software)}.\n",
            "These settings were given, and the others kept their defaults, which `results.json` lists. "
            "`empdyn verify`, given this report's folder, repeats the analysis and says whether its results hold.\n",
            *(f"- {escape(line)}" for line in lines),
        ]
    )
