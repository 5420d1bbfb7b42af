"""Executed notebooks, merged into one and rendered by Quarto."""

import json
import re
import shutil
import tempfile
from collections.abc import Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import yaml

from empdyn.errors import SettingError, suggest
from empdyn.toolchain.files import files_under, shipped
from empdyn.toolchain.quarto import quarto

Cell = dict[str, Any]
FORMATS = {"html": ("html", "html"), "pdf": ("typst", "pdf"), "latex": ("latex", "tex"), "docx": ("docx", "docx")}
"""Quarto's name and the file's ending for each of our formats."""
METADATA = {"kernelspec": {"name": "python3", "display_name": "Python 3", "language": "python"}}
_OTHER_NAMES = {"tex": "latex", "word": "docx"}
FIGURES = {"latex": "pdf", "docx": "png"}
"""The figures of the formats that cannot hold SVG."""
_TROUBLE = re.compile(r"(?m)^.*(?:Unable to resolve crossref|Could not convert TeX|Could not fetch|not found).*$")


def formats_from(names: str | Iterable[str]) -> list[str]:
    """The formats in a list of names, or in a text with commas."""
    listed = re.split(r"[,\s]+", (names if isinstance(names, str) else ",".join(names)).lower())
    formats = [_OTHER_NAMES.get(name, name) for name in listed if name]
    for name in formats:
        if name not in FORMATS:
            raise SettingError(f'There is no format "{name}".{suggest(name, FORMATS)}')
    return list(dict.fromkeys(formats))


def markdown_cell(text: str) -> Cell:
    return {"cell_type": "markdown", "metadata": {}, "source": text}


def merged(notebooks: Mapping[str, Path]) -> list[Cell]:
    """The cells of the stages in reading order: the first page, the stages, the references, the recovery appendix."""
    parts: dict[str, list[Cell]] = {"first-page": [], "body": [], "references": [], "appendix": []}
    for stage, path in notebooks.items():
        for cell in json.loads(path.read_bytes())["cells"]:
            tags = set(cell["metadata"].get("tags", ()))
            if tags & {"parameters", "injected-parameters"}:
                continue
            cell["metadata"] = {"tags": sorted(tags)}
            if "outputs" in cell:
                cell["outputs"] = [output for output in cell["outputs"] if output.get("name") != "stderr"]
            parts[min(tags & set(parts), default="appendix" if stage == "recovery" else "body")].append(cell)
    return [cell for part in parts.values() for cell in part]


def render(
    cells: Sequence[Cell], metadata: Mapping[str, Any], files: Mapping[str, Path], formats: Sequence[str], stem: str
) -> tuple[dict[str, bytes], list[str]]:
    """The documents by file name, and Quarto's complaints about them. `files` are what the cells refer to."""

    def one(name: str) -> tuple[bytes, list[str]]:
        target, ending = FORMATS[name]
        front = {**metadata, "format": {target: metadata["format"][target]}}
        # Each has a folder of its own, because two Quartos in one folder delete each other's files.
        with tempfile.TemporaryDirectory(prefix="empdyn-") as scratch:
            folder = Path(scratch)
            for place, path in {**files, **_assets()}.items():
                (folder / place).parent.mkdir(parents=True, exist_ok=True)
                shutil.copyfile(path, folder / place)
            (folder / "_quarto.yml").write_text("project: {type: default}\n")
            (folder / f"{stem}.ipynb").write_text(_notebook(cells, front, files, FIGURES.get(name)))
            log = quarto(["render", f"{stem}.ipynb", "--to", target], folder)
            return (folder / f"{stem}.{ending}").read_bytes(), [line.strip() for line in _TROUBLE.findall(log)]

    with ThreadPoolExecutor(len(formats) or 1) as pool:
        results = dict(zip(formats, pool.map(one, formats), strict=True))
    documents = {f"{stem}.{FORMATS[name][1]}": content for name, (content, _) in results.items()}
    return documents, list(dict.fromkeys(line for _, lines in results.values() for line in lines))


def _assets() -> dict[str, Path]:
    return {f"assets/{name}": path for name, path in files_under(shipped("templates") / "assets").items()}


def _notebook(cells: Sequence[Cell], front: Mapping[str, Any], files: Mapping[str, Path], figures: str | None) -> str:
    head = {"cell_type": "raw", "metadata": {}, "source": f"---\n{yaml.safe_dump(front, width=1e9)}---"}
    numbered = [{**cell, "id": f"cell-{number}"} for number, cell in enumerate([head, *cells])]
    # Quarto reads a cell's source as a list of lines.
    for cell in numbered:
        cell["source"] = "".join(cell["source"]).splitlines(keepends=True)
    text = json.dumps({"cells": numbered, "metadata": METADATA, "nbformat": 4, "nbformat_minor": 5})

    def swapped(match: re.Match[str]) -> str:
        return f"({other})" if (other := f"{match[1]}.{figures}") in files else match[0]

    return re.sub(r"\((figures/[^()\s]+)\.svg\)", swapped, text) if figures else text
