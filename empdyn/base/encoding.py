"""Results as JSON values, and back. Nothing is pickled, and only empdyn's own plain records are ever built."""

import base64
import dataclasses
import math
from collections.abc import Mapping
from datetime import date
from importlib import import_module
from typing import Any

import numpy as np
import pandas as pd

from empdyn.base.expression import Node
from empdyn.spec.analysis import Analysis, analysis_from
from empdyn.spec.section import Section

# Saved results name these records without their modules, so that the code can move and old files still open.
_HOMES = {
    "Finding": "empdyn.base.findings",
    "Measurement": "empdyn.base.measurement",
    "Model": "empdyn.base.model",
    "Result": "empdyn.base.result",
    "Rival": "empdyn.base.result",
    "Series": "empdyn.base.series",
}
_LONGEST_LIST = 2000


def encode(value: Any, analysis: Analysis) -> Any:
    """A value as plain JSON. Any settings in it are written as their differences from `analysis`."""

    def each(item: Any) -> Any:
        return encode(item, analysis)

    if isinstance(value, np.number | np.bool_ | np.str_):
        value = value.item()
    if isinstance(value, float) and not math.isfinite(value):
        return {"$": "float", "value": str(value)}
    if value is None or isinstance(value, str | int | float):
        return value
    if isinstance(value, Node):
        return {"$": "expression", "value": _tree(value)}
    if isinstance(value, Analysis):
        changed = {name for name in Analysis.model_fields if getattr(value, name) != getattr(analysis, name)}
        return {"$": "analysis", "value": value.model_dump(mode="json", include=changed)}
    if isinstance(value, Section) or _is_record(type(value)):
        home, name = type(value).__module__, type(value).__name__
        tag = name if _HOMES.get(name) == home else f"{home}:{name}"
        return {"$": tag, **{field: each(getattr(value, field)) for field in _fields(value)}}
    if isinstance(value, list):
        return [each(item) for item in value]
    if isinstance(value, Mapping):
        if all(isinstance(key, str) and key != "$" for key in value):
            return {key: each(item) for key, item in value.items()}
        return {"$": "dict", "value": [[each(key), each(item)] for key, item in value.items()]}
    if isinstance(value, tuple):
        return {"$": "tuple", "value": [each(item) for item in value]}
    if isinstance(value, complex):
        return {"$": "complex", "value": each([value.real, value.imag])}
    if value is pd.NA:
        return None
    if isinstance(value, date | np.datetime64):
        return {"$": "date", "value": str(value)}
    return _encode_arrays(value, each)


def _is_record(kind: Any) -> bool:
    plain = isinstance(kind, type) and (dataclasses.is_dataclass(kind) or hasattr(kind, "_fields"))
    return plain and kind.__module__.startswith("empdyn.")


def _fields(record: Any) -> list[str]:
    if isinstance(record, Section):
        return sorted(record.model_fields_set)
    return (
        list(record._fields) if hasattr(record, "_fields") else [f.name for f in dataclasses.fields(record) if f.init]
    )


def _tree(node: Node) -> list[Any]:
    return [node.op, *map(_tree, node.args)] if node.args else [node.op, node.name, float(node.value)]


def _node(tree: list[Any]) -> Node:
    op, *rest = tree
    return (
        Node(op, name=rest[0], value=float(rest[1])) if isinstance(rest[0], str) else Node(op, tuple(map(_node, rest)))
    )


def _encode_arrays(value: Any, each: Any) -> dict[str, Any]:
    def column(values: Any) -> dict[str, Any]:
        if isinstance(values.dtype, np.dtype):
            return {"$": "column", "values": each(values.to_numpy()), "dtype": values.dtype.name}
        return {"$": "column", "values": each(values.to_numpy(object)), "dtype": str(values.dtype)}

    if isinstance(value, np.ndarray):
        head = {"$": "array", "dtype": value.dtype.str, "shape": list(value.shape)}
        if value.dtype.kind in "mM" or (value.size > _LONGEST_LIST and value.dtype.kind in "biufc"):
            return {**head, "base64": base64.b64encode(value.tobytes()).decode()}
        return {**head, "values": each(value.ravel().tolist())}
    if isinstance(value, pd.RangeIndex):
        return {"$": "range", "value": [value.start, value.stop, value.step], "name": each(value.name)}
    if isinstance(value, pd.Index):
        levels = [column(value.get_level_values(level)) for level in range(value.nlevels)]
        return {"$": "index", "levels": levels, "names": each(list(value.names))}
    if isinstance(value, pd.Series):
        return {"$": "labelled", "values": column(value), "index": each(value.index), "name": each(value.name)}
    if isinstance(value, pd.DataFrame):
        parts = {"columns": each(value.columns), "index": each(value.index), "attrs": each(value.attrs)}
        return {"$": "table", **parts, "values": [column(values) for _, values in value.items()]}
    raise TypeError(f"A {type(value).__name__} cannot be saved. Use numbers, text, arrays, tables, lists and dicts.")


def decode(tree: Any, analysis: Analysis, own: bool = False) -> Any:
    """The value that `encode` was given. Unless the JSON is empdyn's `own`, only the parts of a `Result` are built."""
    if isinstance(tree, list):
        return [decode(item, analysis, own) for item in tree]
    if not isinstance(tree, dict):
        return tree
    tag = tree.get("$")
    if tag == "expression":
        return _node(tree["value"])
    if tag == "analysis":
        return analysis_from(analysis.model_dump(exclude_unset=True) | tree["value"]) if tree["value"] else analysis
    parts = {key: decode(item, analysis, own) for key, item in tree.items() if key != "$"}
    if tag is None:
        return parts
    if tag in _BUILDERS:
        return _BUILDERS[tag](**parts)
    home, _, name = tag.rpartition(":")
    if tag not in _HOMES and not (own and home.startswith("empdyn.")):
        raise ValueError(f'it holds a record of the unknown type "{tag}"')
    return getattr(import_module(home or _HOMES[name]), name)(**parts)


def _array(dtype: str, shape: list[int], **content: Any) -> np.ndarray:
    if "base64" in content:
        return np.frombuffer(bytearray(base64.b64decode(content["base64"])), dtype).reshape(shape)
    return np.fromiter(content["values"], dtype).reshape(shape)


def _index(levels: list[pd.Series], names: list[Any]) -> pd.Index:
    if len(levels) > 1:
        return pd.MultiIndex.from_arrays(levels, names=names)
    return pd.Index(levels[0], dtype=levels[0].dtype, name=names[0])


def _table(columns: pd.Index, index: pd.Index, values: list[pd.Series], attrs: dict[str, Any]) -> pd.DataFrame:
    table = pd.DataFrame(dict(enumerate(values)), index=range(len(index)))
    table.columns, table.index, table.attrs = columns, index, attrs
    return table


_BUILDERS: dict[str, Any] = {
    "float": lambda value: float(value),
    "complex": lambda value: complex(*value),
    "tuple": lambda value: tuple(value),
    "dict": lambda value: dict(value),
    "date": lambda value: pd.Timestamp(value),
    "array": _array,
    "range": lambda value, name: pd.RangeIndex(*value, name=name),
    "column": lambda values, dtype: pd.Series(values, dtype=dtype),
    "index": _index,
    "labelled": lambda values, index, name: values.set_axis(index).rename(name),
    "table": _table,
}
