"""Every public function, command and stage on a small record, a usual one and one ten times as long."""

import json
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path
from statistics import median
from typing import Any

import pandas as pd

import empdyn
from empdyn.base.result import Result
from empdyn.recovery.benchmarks.waiting import python
from empdyn.recovery.case import Case, Measures
from empdyn.recovery.catalogue import TIME, catalogue
from empdyn.recovery.data import generate
from empdyn.spec.stages import STAGES

_SIZES = ("small", "usual", "large")
_NOISE = 0.02
_MOST_TURNS, _ENOUGH_SECONDS = 7, 0.25
Work = Callable[[], object]


@cache
def _frame(kind: str, rows: int) -> pd.DataFrame:
    system = catalogue("scaling")[kind]
    return generate(system, noise=_NOISE if kind == "ode" else 0, noise_model="additive", rows=rows).frame


def _fitting(kind: str, rows: int) -> Callable[[], Result]:
    system = catalogue("scaling")[kind]
    diffusion = system.diffusion if kind == "sde" else {}
    return partial(empdyn.fit, system.equations, _frame(kind, rows), kind=kind, diffusion=diffusion)


@cache
def _result(kind: str, rows: int) -> Result:
    return _fitting(kind, rows)()


@dataclass
class _Inputs:
    """What an operation works on. Each part is made when it is asked for, before the clock starts."""

    kind: str
    rows: int
    folder: Path

    @property
    def frame(self) -> pd.DataFrame:
        return _frame(self.kind, self.rows)

    @property
    def result(self) -> Result:
        return _result(self.kind, self.rows)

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
        self.command("run", self.file, "--out", "report", "--to", "html")()
        return "report"

    def command(self, *arguments: str) -> Work:
        return partial(python, ["-m", "empdyn", *arguments], self.folder)


def _on_result(name: str, *arguments: Any, **options: Any) -> Callable[[_Inputs], Work]:
    return lambda i: partial(getattr(empdyn, name), i.result, *arguments, **options)


def _written_out(result: Result) -> None:
    result.summary(), result.latex(), result.markdown(), result.python(), result.function(), result.table().latex()


_OF_A_RESULT = (
    *("examine", "cross_validate", "compare_with_data", "bootstrap", "sensitivities", "behaviour", "fixed_points"),
    *("limit_cycles", "lyapunov_exponent", "forecast", "recovery_test"),
)
FUNCTIONS: dict[str, Callable[[_Inputs], Work]] = {
    "read": lambda i: partial(empdyn.read, i.file),
    "differentiate": lambda i: partial(empdyn.differentiate, i.frame["x"], i.frame[TIME]),
    "differentiate by TVR": lambda i: partial(empdyn.differentiate, i.frame["x"], i.frame[TIME], "tvr"),
    "compare_derivatives": lambda i: partial(empdyn.compare_derivatives, i.frame["x"], i.frame[TIME]),
    "diagnose_sampling": lambda i: partial(empdyn.diagnose_sampling, i.frame),
    "explore_rates": lambda i: partial(empdyn.explore_rates, i.frame),
    "discover": lambda i: partial(empdyn.discover, i.frame),
    "fit": lambda i: _fitting(i.kind, i.rows),
    "Model.simulate": lambda i: partial(i.result.model.simulate, i.frame.iloc[0], i.frame[TIME]),
    "Result as text and code": lambda i: partial(_written_out, i.result),
    "plot": lambda i: partial(lambda result: empdyn.plot(result).savefig(i.folder / "fit.svg"), i.result),
    "save": lambda i: partial(empdyn.save, i.result, i.folder / "results.json"),
    "load": lambda i: partial(empdyn.load, i.saved),
    **{name: _on_result(name) for name in _OF_A_RESULT},
    "check_behaviour": _on_result("check_behaviour", bounded=True),
    "sweep": _on_result("sweep", "c", -0.5, 1),
    "sweep_draws": _on_result("sweep_draws", "c", -0.5, 1),
}
COMMANDS: dict[str, Callable[[_Inputs], Work]] = {
    "empdyn init": lambda i: i.command("init", i.file),
    "empdyn discover": lambda i: i.command("discover", i.file),
    "empdyn run": lambda i: i.command("run", i.file, "--out", "report"),
    "empdyn run, a batch of two": lambda i: i.command("run", i.file, "-p", "grid.seed=[1, 2]"),
    "empdyn verify": lambda i: i.command("verify", i.report),
}


def run(case: Case) -> list[Measures]:
    """A case is named for its operation, and then in brackets for its kind of law, if that is no ODE.

    A command that is not among `COMMANDS` reads no record, and is run once, as it is written.
    """
    name, _, kind = case.name.rstrip(")").partition(" (")
    kind, sizes = kind.lower() or "ode", case.options["rows"]
    if name in FUNCTIONS:
        # The first turn, which is not kept, imports and compiles.
        _timed(FUNCTIONS[name], kind, sizes[0])
        return [_row("function", case.name, [_steady(FUNCTIONS[name], kind, rows) for rows in sizes])]
    _compile()
    if name not in COMMANDS:
        seconds = _timed(lambda i: i.command(*name.split()[1:]), kind, 0)[""]
        return [{"part": "other command", "operation": name, "usual": seconds}]
    turns = [_timed(COMMANDS[name], kind, rows, staged=name == "empdyn run") for rows in sizes]
    return [
        _row("stage" if stage else "command", case.name.replace(name, stage or name), [turn[stage] for turn in turns])
        for stage in turns[0]
    ]


@cache
def _compile() -> None:
    python(["-m", "empdyn", "setup"], tempfile.gettempdir())


def _timed(operation: Callable[[_Inputs], Work], kind: str, rows: int, staged: bool = False) -> dict[str, float]:
    """The seconds of the whole, under no name, and of each stage of the report that it made."""
    with tempfile.TemporaryDirectory() as folder:
        work, began = operation(_Inputs(kind, rows, Path(folder))), time.perf_counter()
        work()
        seconds = {"": time.perf_counter() - began}
        for stage in STAGES if staged else ():
            cells = json.loads(Path(folder, "report", "notebooks", f"{stage}.ipynb").read_bytes())["cells"]
            seconds[stage] = sum(cell["metadata"]["papermill"]["duration"] for cell in cells)
    return seconds


def _steady(operation: Callable[[_Inputs], Work], kind: str, rows: int) -> float:
    """One call of a few milliseconds says little, so a quick operation is repeated."""
    turns: list[float] = []
    while len(turns) < _MOST_TURNS and sum(turns) < _ENOUGH_SECONDS:
        turns.append(_timed(operation, kind, rows)[""])
    return median(turns)


def _row(part: str, operation: str, seconds: list[float]) -> Measures:
    sized = dict(zip(_SIZES, seconds, strict=True))
    return {"part": part, "operation": operation, **sized, "growth": sized["large"] / sized["usual"]}
