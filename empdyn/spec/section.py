"""The base of every group of settings."""

from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, ConfigDict


class Section(BaseModel):
    """Immutable settings that refuse unknown keys. The docstring under a field is its line in the reference."""

    model_config = ConfigDict(
        extra="forbid",
        frozen=True,
        use_attribute_docstrings=True,
        coerce_numbers_to_str=True,
        allow_inf_nan=False,
        defer_build=True,
    )


def _listed(value: Any) -> Any:
    return [value] if isinstance(value, str | int | float) else value


Names = Annotated[list[str], BeforeValidator(_listed)]
"""A list of texts, for which one text may stand."""
