"""Whether the results in a report's folder still hold."""

import json
import math
import re
import tempfile
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any

from empdyn.base.storage import read_document
from empdyn.errors import EmpdynError, SettingError
from empdyn.pipeline.build import build
from empdyn.pipeline.plan import plan_for
from empdyn.pipeline.provenance import versions
from empdyn.spec.analysis import analysis_from
from empdyn.spec.file import settings_of
from empdyn.spec.paths import CHECKPOINT

# Another processor or library rounds differently, and an optimizer then stops at a slightly different place.
_SHARE_OF_ERROR = 0.01
_RELATIVE = 1e-6
_NUMBER = re.compile(r"(?<![\w.])[0-9]+\.?[0-9]*(?:e[-+]?[0-9]+)?")


@dataclass(frozen=True)
class Verdict:
    """The outcome of running an analysis again."""

    differences: tuple[str, ...]
    """How the results differ."""
    changes: tuple[str, ...]
    """How the data, the templates or the software differ, whether or not that mattered."""

    @property
    def holds(self) -> bool:
        return not self.differences


def verify(folder: str | PathLike[str], data: str | PathLike[str] | None = None, quiet: bool = False) -> Verdict:
    """Run the analysis of a report's folder again, with no cache, and compare. The folder is not written to.

    The results hold if the law's form and the warnings are the same, and each constant is within a hundredth of its
    standard error. `data` is where the data file is now, if it has moved.
    """
    resolved = Path(folder) / "resolved.yml"
    if not resolved.is_file():
        raise SettingError(f"{folder} holds no resolved.yml. Give the folder of one report that `empdyn run` wrote.")
    old = read_document(folder)
    plan = plan_for(analysis_from(settings_of(resolved, {CHECKPOINT: None} | ({"data": data} if data else {}))), ())
    with tempfile.TemporaryDirectory(prefix="empdyn-") as scratch:
        built = build(plan, Path(scratch), (), quiet=quiet)
    made = old.get("provenance", {})
    changes = [
        f"The file of `{key}` has changed." for key, now in plan.files.items() if made.get("sha256", {}).get(key) != now
    ]
    for name, then in made.get("versions", {}).items():
        changes += [f"{name} was {then} and is {now}."] if (now := versions().get(name, then)) != then else []
    if built.failure:
        return Verdict((f"The {built.failure.stage} stage now fails: {built.failure.reason}",), tuple(changes))
    try:
        return Verdict(tuple(differences_between(old, json.loads(built.files["results.json"]))), tuple(changes))
    except (KeyError, TypeError) as error:
        raise EmpdynError(f"The results.json in {folder} has been edited, and lacks {error}.") from None


def differences_between(old: Mapping[str, Any], new: Mapping[str, Any]) -> Iterator[str]:
    """How the summaries of two results.json differ, beyond rounding."""

    def form(document: Mapping[str, Any]) -> tuple[Any, ...]:
        return document["kind"], _NUMBER.sub("#", str(document["form"])), list(document["parameters"])

    def numbers(document: Mapping[str, Any]) -> list[float]:
        return [float(each) for each in _NUMBER.findall(str(document["form"]))]

    def warnings(document: Mapping[str, Any]) -> set[str]:
        return {each["code"] for each in document["findings"] if each["severity"] != "info"}

    # Some numbers, such as a map's noise, stand in the form itself and have no standard error.
    pairs = zip(numbers(old), numbers(new), strict=False)
    if form(old) != form(new) or not all(_close(then, now, 1e-3, 0) for then, now in pairs):
        yield f"The law was {'; '.join(old['lines'])} and is now {'; '.join(new['lines'])}."
    else:
        for name, then in old["parameters"].items():
            now, error = new["parameters"][name], then["std_error"] or 0.0
            if not _close(then["estimate"], now["estimate"], _RELATIVE, _SHARE_OF_ERROR * error):
                yield f"{name} was {then['estimate']} and is now {now['estimate']}."
            elif not _close(then["std_error"], now["std_error"], 0.05, _RELATIVE * abs(then["estimate"] or 0)):
                yield f"The standard error of {name} was {then['std_error']} and is now {now['std_error']}."
        if old["parameters"] == new["parameters"] and any(old[key] != new[key] for key in ("equations", "diffusion")):
            yield f"The saved equations are not those of the rerun, which are {'; '.join(new['lines'])}."
    for code in sorted(warnings(old) ^ warnings(new)):
        yield f'The warning "{code}" {"has gone" if code in warnings(old) else "is new"}.'


def _close(then: float | None, now: float | None, relative: float, absolute: float) -> bool:
    return then == now if then is None or now is None else math.isclose(then, now, rel_tol=relative, abs_tol=absolute)
