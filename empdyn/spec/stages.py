"""The names of a report's stages. They stand apart from the schema so that `--help` can list them at once."""

from typing import Literal, get_args

StageName = Literal["preprocess", "explore", "discover", "residuals", "validate", "recovery", "output"]
STAGES: tuple[StageName, ...] = get_args(StageName)
"""In the order in which they run."""
