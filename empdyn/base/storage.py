"""results.json: a summary that any program can read, and the whole result, which `load` gives back."""

import json
import math
from collections.abc import Mapping
from dataclasses import asdict
from os import PathLike
from pathlib import Path
from typing import Any

from empdyn.base.encoding import decode, encode
from empdyn.base.expression import Node
from empdyn.base.formula import to_text
from empdyn.base.result import Result, check_result
from empdyn.errors import DataError
from empdyn.spec.analysis import analysis_from
from empdyn.spec.paths import portable
from empdyn.toolchain.files import json_text, write_atomically

FORMAT_VERSION = 1


def summary(result: Result) -> dict[str, Any]:
    """The law, its constants and the findings as plain JSON, with null for a number that is not finite."""
    model = result.model

    def texts(laws: Mapping[str, Node]) -> dict[str, str]:
        return {state: to_text(model.numeric(law)) for state, law in laws.items()}

    def numbers(values: Mapping[Any, float]) -> dict[str, float | None]:
        return {str(name): float(value) if math.isfinite(value) else None for name, value in values.items()}

    columns = ["estimate", "std_error", "lower", "upper"]
    return {
        "format_version": FORMAT_VERSION,
        "kind": model.kind,
        "order": model.order,
        "time": model.time,
        "inputs": list(model.inputs),
        "equations": texts(model.laws),
        "diffusion": texts(model.noise_laws) if model.kind == "sde" else {},
        "lines": model.lines(),
        "form": {
            "equations": {state: to_text(law) for state, law in model.laws.items()},
            "noise": {state: to_text(law) for state, law in model.noise_laws.items()},
        },
        "parameters": {str(name): numbers(row) for name, row in result.parameters[columns].iterrows()},
        "observation_noise": numbers(model.observation_noise),
        **numbers({"log_likelihood": result.log_likelihood}),
        "observations": result.observations,
        "estimated": int(result.estimated),
        "findings": [asdict(finding) for finding in result.findings],
    }


def to_json(result: Result) -> str:
    """The text of results.json."""
    whole = {"analysis": portable(result.analysis), "result": encode(result, result.analysis)}
    return json_text(summary(result) | whole)


def save(result: Result, path: str | PathLike[str]) -> None:
    """Write a result as JSON that `load` opens. The file holds the analysed columns too."""
    check_result(result)
    try:
        write_atomically(Path(path), to_json(result))
    except OSError as error:
        raise DataError(f"Cannot write {path}: {error.strerror}.") from None


def read_document(path: str | PathLike[str]) -> dict[str, Any]:
    """The JSON of a results.json, or of the one in a report's folder."""
    file = Path(path, "results.json") if Path(path).is_dir() else Path(path)
    try:
        document = json.loads(file.read_bytes())
    except OSError as error:
        raise DataError(f"Cannot read {file}: {error.strerror}.") from None
    except (ValueError, RecursionError) as error:
        raise DataError(f"{file} is not JSON, or was cut short ({error}). Give the results.json of a run.") from None
    if not isinstance(document, dict) or not {"format_version", "analysis", "result"} <= set(document):
        raise DataError(f"{file} holds no result of empdyn's. Give the results.json of a run.")
    if document["format_version"] != FORMAT_VERSION:
        raise DataError(
            f"{file} has format version {document['format_version']}, and this release reads version "
            f"{FORMAT_VERSION}. Upgrade empdyn to open it."
        )
    return document


def load(path: str | PathLike[str]) -> Result:
    """The result that a results.json holds, whole: model, data, constants, front and findings."""
    document = read_document(path)
    try:
        result = decode(document["result"], analysis_from(document["analysis"]))
    except (ValueError, TypeError, LookupError, AttributeError, RecursionError) as error:
        raise DataError(f"{path} is damaged, or comes from a later release: {error}.") from None
    if not isinstance(result, Result):
        raise DataError(f"{path} holds no result of empdyn's. Give the results.json of a run.")
    return result
