"""Give a method a record of a known law, and score the law that it returns."""

from threadpoolctl import threadpool_limits

from empdyn.recovery.case import Case, Measures
from empdyn.recovery.methods import adapter
from empdyn.recovery.scoring import score


def run(case: Case) -> Measures:
    find, data = adapter(case.method), case.data()
    with threadpool_limits(1), case.timed():
        found = find(data, case.seed, **case.options)
    return score(data, found)
