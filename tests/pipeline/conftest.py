"""A small analysis with short templates of its own, so that these tests are about the machinery and stay quick."""

import numpy as np
import pandas as pd
import pytest
import yaml

from empdyn.spec.stages import STAGES

HEAD = """# %% tags=["parameters"]
folder = "."
# %% [markdown]
# # Stage {0}
# %%
from empdyn.pipeline.stage import open_stage

stage = open_stage(folder, "{0}")
"""
BODIES = {
    "preprocess": """from empdyn.preprocess.prepare import prepare
series = stage.compute("series", prepare, stage.analysis.data, stage.analysis)
left_behind = 1
""",
    "explore": """from pathlib import Path
assert "left_behind" not in globals()
Path("tables").mkdir()
stage.load("series").frame().to_csv("tables/rows.csv")
""",
    "discover": """from empdyn.discovery.estimate import estimate
result = stage.compute("result", estimate, stage.load("series"), stage.analysis)
""",
    "output": """# %% tags=["first-page"]
print("The law is", stage.load("result").model)
""",
}


def growth(rate, seed=0):
    """Forty steps of x → rate·x + 1, with a little noise."""
    values, random = [0.0], np.random.default_rng(seed)
    for _ in range(39):
        values.append(rate * values[-1] + 1 + 0.05 * random.normal())
    return pd.DataFrame({"t": range(40), "x": values})


def write_project(folder):
    folder.mkdir(exist_ok=True)
    for stage in STAGES:
        (folder / f"{stage}.py").write_text(HEAD.format(stage) + BODIES.get(stage, ""))
    growth(0.8).to_csv(folder / "growth.csv", index=False)
    settings = {"data": "growth.csv", "kind": "map", "equations": {"x": "a*x + b"}, "errors": "additive"}
    settings["templates"] = {stage: f"{stage}.py" for stage in STAGES}
    (folder / "analysis.yml").write_text(yaml.safe_dump(settings))
    return folder / "analysis.yml"


@pytest.fixture(scope="session")
def make():
    """The makers of test inputs."""
    return type("Make", (), {"project": staticmethod(write_project), "growth": staticmethod(growth)})


@pytest.fixture
def project(tmp_path):
    """The analysis file of a fresh project."""
    return write_project(tmp_path / "my project")
