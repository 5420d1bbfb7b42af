"""The cache inside a report's folder.

.empdyn/plan.json           the run in progress, for its notebooks to read
.empdyn/values/KEY.json     a computed value, under a fingerprint of all that went into it
.empdyn/STAGE/              the stage's working directory: its figures and tables, and its executed notebook
.empdyn/STAGE/trace.json    the values that its notebook has loaded and saved so far
.empdyn/STAGE/done.json     the same with the notebook's key, written last of all
"""

import json
import shutil
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from empdyn.pipeline.plan import STATE, Plan
from empdyn.spec.analysis import analysis_from
from empdyn.spec.paths import given
from empdyn.spec.stages import STAGES, StageName
from empdyn.toolchain.files import files_under, write_atomically

NOTEBOOK = "notebook.ipynb"


def read_json(path: Path) -> Any:
    """A file of the cache; None if it is absent or damaged, so that its content is made again."""
    try:
        return json.loads(path.read_bytes())
    except (FileNotFoundError, ValueError):
        return None


@dataclass(frozen=True)
class Cache:
    """The cache of the report in `folder`."""

    folder: Path

    @property
    def root(self) -> Path:
        return self.folder / STATE

    def write_plan(self, plan: Plan) -> None:
        write_atomically(self.root / "plan.json", json.dumps(vars(plan) | {"analysis": given(plan.analysis)}))

    def read_plan(self) -> Plan:
        plan = Plan(**read_json(self.root / "plan.json"))
        return replace(plan, analysis=analysis_from(plan.analysis))  # type: ignore[arg-type]

    def value_path(self, key: str) -> Path:
        return self.root / "values" / f"{key}.json"

    def trace(self, stage: StageName) -> dict[str, Any]:
        """`saved`: the key, digest and findings of each value, by name. `loaded`: the digest of each, or None."""
        return read_json(self.root / stage / "trace.json") or {"saved": {}, "loaded": {}}

    def write_trace(self, stage: StageName, trace: dict[str, Any]) -> None:
        write_atomically(self.root / stage / "trace.json", json.dumps(trace))

    def saved_by(self, stages: Sequence[StageName]) -> dict[str, Any]:
        """What these stages had saved when they finished, or have saved so far, by name."""
        records = [read_json(self.root / each / "done.json") or self.trace(each) for each in stages]
        return {name: entry for record in records for name, entry in record["saved"].items()}

    def finish(self, stage: StageName, key: str) -> None:
        record = self.trace(stage) | {"key": key, "files": list(self.products(stage))}
        write_atomically(self.root / stage / "done.json", json.dumps(record))

    def cleared(self, stage: StageName) -> Path:
        """The stage's folder, empty."""
        folder = self.root / stage
        # The mark goes first, so that a stage killed half way is never taken for a finished one.
        (folder / "done.json").unlink(missing_ok=True)
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir(exist_ok=True)
        return folder

    def has_notebook(self, stage: StageName, plan: Plan) -> bool:
        """Whether the stage has been finished with this data, settings, template and code, and still has its files."""
        record = read_json(self.root / stage / "done.json") or {}
        return record.get("key") == plan.notebook_key(stage) and record["files"] == list(self.products(stage))

    def is_current(self, stage: StageName, plan: Plan) -> bool:
        """Whether the stage's notebook would come out as it did, given the stages before it as they are now."""
        if not self.has_notebook(stage, plan):
            return False
        record = read_json(self.root / stage / "done.json")
        earlier = self.saved_by(plan.needs(stage))
        return all(earlier.get(name, {}).get("digest") == seen for name, seen in record["loaded"].items()) and all(
            self.value_path(entry["key"]).is_file() for entry in record["saved"].values()
        )

    def products(self, stage: StageName) -> dict[str, Path]:
        """The stage's notebook and the files that it wrote, by their places in the report's folder."""
        files = files_under(self.root / stage)
        return {
            f"notebooks/{stage}.ipynb" if name == NOTEBOOK else name: path
            for name, path in files.items()
            if name not in ("trace.json", "done.json")
        }

    def prune(self) -> None:
        """Delete the values that no stage holds any longer."""
        held = {entry["key"] for stage in STAGES for entry in self.trace(stage)["saved"].values()}
        for path in files_under(self.root / "values").values():
            if path.stem not in held:
                path.unlink()
