"""The library's reference page, from its source. `python -m empdyn.recovery.site.reference` prints it."""

import ast
import inspect
import re
import sys
import textwrap
from collections.abc import Iterator
from dataclasses import is_dataclass
from itertools import groupby, pairwise
from typing import Any

import empdyn
from empdyn.base.simulation import simulate

_HEAD = """# Library

<!-- Written by `python -m empdyn.recovery.site.reference > docs/library.md`. Edit the docstrings instead. -->

Every public name of `empdyn`. Keyword settings are the keys of the analysis file, which [Settings](settings.md) lists.
`Floats` is a NumPy array of floats."""
_PARTS = {
    "Discover and fit": ("api",),
    "Models and results": ("base", "errors"),
    "Data and derivatives": ("preprocess", "explore"),
    "Residuals": ("residuals",),
    "Validation and forecasts": ("validate",),
    "Reports": ("pipeline", "output"),
}
_WIDTH = 88


def page() -> str:
    public = {name: getattr(empdyn, name) for name in empdyn.__all__}
    blocks, titles = [_HEAD], [*_PARTS, "Other"]

    def part(name: str) -> str:
        package = public[name].__module__.split(".")[1]
        return next((title for title, packages in _PARTS.items() if package in packages), "Other")

    for title, names in groupby(sorted(public, key=lambda name: titles.index(part(name))), part):
        blocks.append(f"## {title}")
        for name in names:
            blocks += [f"### `empdyn.{name}`", *_described(public[name])]
            if name == "Model":
                blocks += ["### `Model.simulate`", *_described(simulate)]
    blocks.append("## What the functions return")
    for kind in sorted(_returned(list(public.values())), key=lambda kind: (kind.__name__, kind.__module__)):
        blocks += [f"### `{kind.__name__}`", f"From `{kind.__module__}`.", *_described(kind)]
    return "\n\n".join(blocks) + "\n"


def _tree(thing: Any) -> Any:
    return ast.parse(textwrap.dedent(inspect.getsource(inspect.unwrap(thing)))).body[0]


def _described(thing: Any) -> Iterator[str]:
    tree = _tree(thing)
    if not inspect.isclass(thing):
        yield f"```text\n{_signature(tree)}\n```"
    # A line that starts with an argument's name becomes an item of a list.
    yield re.sub(r"(?m)^([a-z_]+(?:, [a-z_]+)*): ", r"- `\1`: ", ast.get_docstring(tree) or "")
    if inspect.isclass(thing) and (members := list(_members(thing))):
        yield "\n".join(members)


def _signature(function: ast.FunctionDef) -> str:
    arguments = re.sub(r"^self(, )?", "", ast.unparse(function.args))
    returns = f" -> {ast.unparse(function.returns)}".replace("'", "") if function.returns else ""
    # Lines break only between arguments.
    tied = re.sub(r"(?<!,) | (?!\*|\w+:)", "\0", f"{function.name}({arguments.replace('=', ' = ')}){returns}")
    return textwrap.fill(tied, _WIDTH, subsequent_indent="    ", break_long_words=False).replace("\0", " ")


def _members(kind: type) -> Iterator[str]:
    """Fields, with the docstring that follows each, then properties and methods."""
    for owner in (each for each in kind.__mro__ if each.__module__.startswith("empdyn.")):
        for node, following in pairwise([*_tree(owner).body, None]):
            if isinstance(node, ast.AnnAssign):
                head = f"{ast.unparse(node.target)}: {ast.unparse(node.annotation)}"
                text = following.value.value if isinstance(following, ast.Expr) else ""  # type: ignore[attr-defined]
            elif isinstance(node, ast.FunctionDef):
                is_property = any("property" in ast.unparse(each) for each in node.decorator_list)
                head, text = node.name if is_property else _signature(node), ast.get_docstring(node) or ""
            else:
                continue
            if not head.startswith("_"):
                yield " ".join(f"- `{head}`{': ' * bool(text)}{text}".split())


def _returned(public: list[Any]) -> set[type]:
    """The project's record types that the public names return or hold, and those that these hold in turn."""
    found: set[type] = set()
    waiting = list(public)
    while waiting:
        thing = waiting.pop()
        tree = _tree(thing)
        fields = [node.annotation for node in tree.body if isinstance(node, ast.AnnAssign)]
        for annotation in fields if inspect.isclass(thing) else filter(None, [tree.returns]):
            for name in re.findall(r"\w+", ast.unparse(annotation)):
                kind = getattr(sys.modules[thing.__module__], name, None)
                if isinstance(kind, type) and is_dataclass(kind) and kind not in public and kind not in found:
                    found.add(kind)
                    waiting.append(kind)
    return found


if __name__ == "__main__":
    sys.stdout.buffer.write(page().encode())
