"""Every public function, command and stage on a small record, a usual one and one ten times as long."""

import json
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import pandas as pd

import empdyn
from empdyn.base.result import Result
from empdyn.recovery.benchmarks.waiting import python
from empdyn.recovery.case import Case, Measures
from empdyn.recovery.catalogue import catalogue
from empdyn.recovery.data import generate
from empdyn.spec.running import STAGES

_SIZES = ("small", "usual", "large")


@cache
def _frame(kind: str, rows: int) -> pd.DataFrame:
    return generate(
        catalogue("scaling")[kind], noise=0.02 if kind == "ode" else 0, noise_model="additive", rows=rows
    ).frame


@cache
def _fit(kind: str, rows: int) -> Result:
    return _fresh_fit(kind, rows)


def _fresh_fit(kind: str, rows: int) -> Result:
    system = catalogue("scaling")[kind]
    return empdyn.fit(
        system.equations, _frame(kind, rows), kind=kind, diffusion=system.diffusion if kind == "sde" else {}
    )


@dataclass
class _Inputs:
    """What an operation works on. Each part is made when it is first asked for, before the clock starts."""

    kind: str
    rows: int
    folder: Path

    @property
    def frame(self) -> pd.DataFrame:
        return _frame(self.kind, self.rows)

    @property
    def result(self) -> Result:
        return _fit(self.kind, self.rows)

    @property
    def file(self) -> str:
        self.frame.to_csv(self.folder / "data.csv", index=False)
        return str(self.folder / "data.csv")

    @property
    def saved(self) -> Path:
        empdyn.save(self.result, self.folder / "results.json")
        return self.folder / "results.json"

    @property
    def report(self) -> str:
        return str(empdyn.run(self.file, out=self.folder / "report", formats=(), quiet=True).folder)

    def command(self, *arguments: str) -> tuple[Any, ...]:
        return python, ["-m", "empdyn", *arguments], self.folder


# Each gives the function to time, and then its arguments.
OPERATIONS: dict[str, Callable[[_Inputs], tuple[Any, ...]]] = {
    "read": lambda i: (empdyn.read, i.file),
    "differentiate": lambda i: (empdyn.differentiate, i.frame["x"], i.frame["t"]),
    "differentiate by TVR": lambda i: (empdyn.differentiate, i.frame["x"], i.frame["t"], "tvr"),
    "compare_derivatives": lambda i: (empdyn.compare_derivatives, i.frame["x"], i.frame["t"]),
    "diagnose_sampling": lambda i: (empdyn.diagnose_sampling, i.frame),
    "explore_rates": lambda i: (empdyn.explore_rates, i.frame),
    "discover": lambda i: (empdyn.discover, i.frame),
    "fit": lambda i: (_fresh_fit, i.kind, len(i.frame)),
    "simulate": lambda i: (i.result.model.simulate, i.frame.iloc[0].drop("t").to_dict(), i.frame["t"]),
    "save": lambda i: (empdyn.save, i.result, i.folder / "results.json"),
    "plot": lambda i: (lambda result: empdyn.plot(result).savefig(i.folder / "fit.svg"), i.result),
    "load": lambda i: (empdyn.load, i.saved),
    **{
        name: lambda i, name=name: (getattr(empdyn, name), i.result)
        for name in (
            *("examine", "cross_validate", "compare_with_data", "bootstrap", "sensitivities", "behaviour"),
            *("fixed_points", "limit_cycles", "lyapunov_exponent", "forecast", "recovery_test"),
        )
    },
    "check_behaviour": lambda i: (lambda law: empdyn.check_behaviour(law, bounded=True), i.result),
    "sweep": lambda i: (empdyn.sweep, i.result, "c", -0.5, 1),
    "sweep_draws": lambda i: (empdyn.sweep_draws, i.result, "c", -0.5, 1),
    "empdyn init": lambda i: i.command("init", i.file),
    "empdyn discover": lambda i: i.command("discover", i.file),
    "empdyn run": lambda i: i.command("run", i.file, "--out", "report"),
    "empdyn run, a batch of two": lambda i: i.command("run", i.file, "-p", "grid.seed=[1, 2]"),
    "empdyn verify": lambda i: i.command("verify", i.report),
}


def run(case: Case) -> list[Measures]:
    """A case is named for its operation, and then in brackets for its kind of law, if that is no ODE."""
    name, _, kind = case.name.rstrip(")").partition(" (")
    seconds: dict[str, list[float]] = {}
    # The first turn, which is not kept, imports and compiles.
    for rows in (case.options["rows"][0], *case.options["rows"]):
        with tempfile.TemporaryDirectory() as folder:
            function, *arguments = OPERATIONS[name](_Inputs(kind.lower() or "ode", rows, Path(folder)))
            began = time.perf_counter()
            function(*arguments)
            seconds.setdefault(case.name, []).append(time.perf_counter() - began)
            for stage in STAGES if name == "empdyn run" else ():
                cells = json.loads(Path(folder, "report", "notebooks", f"{stage}.ipynb").read_bytes())["cells"]
                spent = sum(cell["metadata"]["papermill"]["duration"] for cell in cells)
                seconds.setdefault(f"stage {stage}{case.name.removeprefix(name)}", []).append(spent)
    return [
        {"operation": operation, **dict(zip(_SIZES, times[1:], strict=True)), "growth": times[-1] / times[-2]}
        for operation, times in seconds.items()
    ]
