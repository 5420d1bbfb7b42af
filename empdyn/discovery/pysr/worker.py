"""The script that the worker process runs: a search for each line of JSON on its input, and a line back.

It imports nothing from empdyn, because PySR may live in another Python. It is written for PySR 0.16 and 1.0 onwards.
"""

import json
import os
import queue
import tempfile
import threading
from typing import Any


def _start(sources: list[str], stock: bool) -> tuple[Any, dict[str, Any]]:
    """Start Julia and load the sources. Returns its evaluator, and the options that every search shares."""
    import pysr

    if pysr.__version__.startswith("0.16."):
        from pysr.julia_helpers import init_julia

        # Compiling is most of a short search, and the highest level of optimization gains little.
        start = None if stock else {"optimize": 1}
        evaluate, loss = init_julia(julia_kwargs=start).eval, "loss"
        options: dict[str, Any] = {"procs": 0, "multithreading": False, "update": False, "julia_kwargs": start}
    else:
        evaluate, loss, options = pysr.jl.seval, "elementwise_loss", {"parallelism": "serial"}
    for source in sources:
        evaluate(f"begin\n{source}\nend")
    return evaluate, options if stock else {**options, loss: "empdyn_loss", "precision": 64}


def _search(request: dict[str, Any], options: dict[str, Any]) -> dict[str, Any]:
    import numpy as np
    import pysr
    import sympy

    named = [*request["options"]["unary_operators"], *request["options"]["binary_operators"]]
    with tempfile.TemporaryDirectory() as folder:
        model = pysr.PySRRegressor(
            **request["options"],
            **options,
            # PySR insists on a SymPy form of each operator; only the text of its equations is read.
            extra_sympy_mappings={name: sympy.Function(name) for name in named if name.isidentifier()},
            deterministic=True,
            print_precision=12,
            progress=False,
            verbosity=0,
            temp_equation_file=True,
            tempdir=folder,
        )
        weights = np.array(request["weights"]) if "weights" in request else None
        model.fit(np.array(request["rows"]), np.array(request["target"]), weights=weights)
        return {"equations": list(model.equations_["equation"]), "version": pysr.__version__}


def _listen(lines: Any, requests: "queue.Queue[dict[str, Any]]") -> None:
    for line in lines:
        requests.put(json.loads(line))
    # The input closes when the parent ends, however it ends.
    os._exit(0)


def main() -> None:
    # Julia writes to the standard output and reads the standard input, so the messages get copies of their own.
    lines, answers = os.fdopen(os.dup(0)), os.fdopen(os.dup(1), "w")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    requests: queue.Queue[dict[str, Any]] = queue.Queue()
    threading.Thread(target=_listen, args=(lines, requests), daemon=True).start()
    evaluate, options = _start(**requests.get())
    defined: set[str] = set()
    while True:
        request = requests.get()
        try:
            # Defining a function again would compile the whole search again.
            for definition in set(request["definitions"]) - defined:
                evaluate(definition)
                defined.add(definition)
            answer = _search(request, options)
        except Exception as error:  # whatever PySR or Julia raises goes back as text
            answer = {"error": f"{type(error).__name__}: {error}"}
        print(json.dumps(answer), file=answers, flush=True)


if __name__ == "__main__":
    main()
