"""empdyn's own search. Options are settings of `empdyn.discover`; with none, it runs on its defaults."""

from typing import Any

from empdyn.api import discover
from empdyn.base.result import Result
from empdyn.recovery.catalogue import TIME
from empdyn.recovery.data import Dataset


def find(data: Dataset, seed: int, **settings: Any) -> Result:
    # Every method gets one core. The result does not depend on the number.
    return discover(data.frame, **{"time": TIME, "inputs": data.inputs, "seed": seed, "threads": 1, **settings})
