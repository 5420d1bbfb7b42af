"""The document's metadata for Quarto: title, authors, and the look of each format."""

from pathlib import PurePath
from typing import Any

from empdyn.output.text import LATEX_CHARACTERS, escape
from empdyn.spec.analysis import Analysis

_LATEX_HEADER = r"""\AddToHook{env/longtable/begin}{\footnotesize}
\DeclareRobustCommand{\_}{\textunderscore\allowbreak}
\usepackage{newunicodechar}"""


def front_matter(analysis: Analysis) -> dict[str, Any]:
    """The metadata of a report whose folder holds a copy of the templates' `assets`."""
    source = PurePath(analysis.data).name if analysis.data else "a time series"
    title = analysis.title or f"Dynamics in {source}"
    texts = {"title": title, "subtitle": analysis.subtitle, "abstract": analysis.abstract}
    characters = (rf"\newunicodechar{{{mark}}}{{{latex}}}" for mark, latex in LATEX_CHARACTERS.items())
    printed = {"echo": False, "toc": False}
    return {
        **{key: escape(text) for key, text in texts.items() if text},
        # A literal name is not split into given and family names, which would reorder or drop some of its words.
        **({"author": [{"name": {"literal": escape(name)}} for name in analysis.authors]} if analysis.authors else {}),
        "lang": "en-GB",
        "bibliography": "assets/references.bib",
        "citeproc": True,
        "link-citations": True,
        "number-sections": True,
        "number-depth": 2,
        "filters": [{"at": "post-finalize", "path": "assets/finish.lua"}],
        "format": {
            "html": {
                "embed-resources": True,
                "html-math-method": "mathml",
                "css": "assets/report.css",
                "toc": True,
                "toc-depth": 2,
                "code-fold": True,
            },
            "typst": {
                **printed,
                "papersize": analysis.paper,
                "margin": {"x": "2.4cm", "y": "2.2cm"},
                "fontsize": "10pt",
                "page-numbering": "1",
                "include-in-header": "assets/header.typ",
            },
            "latex": {
                **printed,
                "papersize": analysis.paper.removeprefix("us-"),
                "geometry": "margin=2.4cm",
                "fontsize": "10pt",
                "fig-pos": "H",
                "include-in-header": {"text": "\n".join([_LATEX_HEADER, *characters])},
            },
            "docx": printed,
        },
    }
