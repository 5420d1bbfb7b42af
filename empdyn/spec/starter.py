"""The commented analysis file that `empdyn init` writes."""

import json
import textwrap
from collections.abc import Iterator, Mapping
from typing import Any

import yaml

from empdyn.spec.analysis import Analysis
from empdyn.spec.reference import default_text, description

_ROLES = ("data", "time", "step", "states", "inputs", "group")
_OFFERED = ("kind", "order", "errors", "equations", "title", "authors", "units", "seed")


def starter(settings: Mapping[str, Any], set_aside: Mapping[str, str], time_is_clear: bool) -> str:
    """A file with the given settings, and the most used of the others as comments."""
    state = (settings.get("states") or ["x"])[0]
    examples: dict[str, Any] = {
        "time": "COLUMN",
        "step": 1,
        "inputs": ["COLUMN"],
        "group": "COLUMN",
        "equations": {state: "FORMULA"},
        "title": "TEXT",
        "authors": ["NAME"],
        "units": {state: "UNIT"},
    }
    lines = ["# An empdyn analysis: `empdyn run` this file. `empdyn settings` lists every key.", "format_version: 1"]
    if not time_is_clear:
        lines += ["", "# The time is not clear. Set `time` or `step` below before the first run."]
    for key in dict.fromkeys((*_ROLES, *settings, *_OFFERED)):
        field = Analysis.model_fields[key]
        lines += ["", *_comment(description(field))]
        if key == "states":
            for name, reason in list(set_aside.items())[:20]:
                lines += _comment(f"Set aside: {json.dumps(name)} ({reason}).")
        if key in settings:
            lines.append(_typed(key, settings[key]))
        else:
            example = _typed(key, examples[key]) if key in examples else f"{key}: {default_text(field)}"
            lines += [f"# {line}" for line in example.splitlines()]
    return "\n".join(lines) + "\n"


def _comment(text: str) -> Iterator[str]:
    return (f"# {line}" for line in textwrap.wrap(" ".join(text.split()), 110))


def _typed(key: str, value: Any) -> str:
    style = None if isinstance(value, list | dict) else False
    return yaml.safe_dump(
        {key: value}, allow_unicode=True, sort_keys=False, default_flow_style=style, width=110
    ).strip()
