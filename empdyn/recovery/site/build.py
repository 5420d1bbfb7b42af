"""Building the website: write the generated pages, and have Quarto render them with the manual."""

import re
import shutil
import sys
import tempfile
from collections.abc import Mapping
from pathlib import Path

import yaml

from empdyn.pipeline.folder import claimed
from empdyn.recovery.site.benchmarks import add_benchmarks
from empdyn.recovery.site.examples import add_examples
from empdyn.recovery.site.markup import Pages
from empdyn.recovery.site.measured import everything_measured
from empdyn.toolchain.files import digest, shipped
from empdyn.toolchain.quarto import quarto

# What the pages are made of, and what they may link to.
_SOURCES = ("_quarto.yml", "index.md", "README.md", "LICENSE", "docs", "recovery", "analyses", "templates")


def write_pages(root: Path, results: Path | None = None, examples: bool = True) -> None:
    """Write the folder `pages` of the Quarto project at `root`. No benchmark is run."""
    pages = Pages({".gitignore": b"*\n"})
    add_benchmarks(pages, everything_measured(results or shipped("recovery") / "results"))
    add_examples(pages, examples)
    _publish(root / "pages", pages.files)


def build(out: Path, results: Path | None = None, examples: bool = True) -> Path:
    """Build the website into `out`, and return its first page. A file there that empdyn did not write is kept."""
    with claimed(out) as folder:
        folder.check(["index.html"])
    # Quarto writes beside its sources, which may be read-only, and empties its output folder. So it gets a copy.
    with tempfile.TemporaryDirectory() as temporary:
        root = Path(temporary)
        copy_sources(root)
        project = yaml.safe_load((root / "_quarto.yml").read_bytes())
        del project["project"]["pre-render"]
        (root / "_quarto.yml").write_text(yaml.safe_dump(project, sort_keys=False))
        write_pages(root, results, examples)
        print("Rendering the website with Quarto.", file=sys.stderr)
        for warning in dict.fromkeys(re.findall(r"(?m)^\W*WARN.*$", quarto(["render"], root))):
            print(warning, file=sys.stderr)
        made = root / project["project"]["output-dir"]
        _publish(
            out, {path.relative_to(made).as_posix(): path.read_bytes() for path in made.rglob("*") if path.is_file()}
        )
    return out / "index.html"


def copy_sources(root: Path) -> None:
    """Copy the Quarto project, from the checkout or the installed package."""
    for path in (shipped("recovery").parent / name for name in _SOURCES):
        if path.exists():
            _copy(path, root / path.name)


def _copy(source: Path, target: Path) -> None:
    """Contents alone, so that the copy of a read-only installation can be written to."""
    if source.is_file():
        shutil.copyfile(source, target)
        return
    target.mkdir()
    for path in source.iterdir():
        if not path.name.startswith((".", "__")):
            _copy(path, target / path.name)


def _publish(path: Path, files: Mapping[str, bytes]) -> None:
    with claimed(path) as folder:
        folder.publish(files, digest(sorted(files)))
