"""Threads and progress bars."""

import os
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from threading import current_thread
from typing import Any, TypeVar

from tqdm import tqdm

_Item = TypeVar("_Item")
_Value = TypeVar("_Value")
_PREFIX = "empdyn"


def cores() -> int:
    """The cores that this process may use. `EMPDYN_THREADS` gives each process of a batch its share."""
    if (share := os.environ.get("EMPDYN_THREADS", "")).isdigit() and int(share):
        return int(share)
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@cache
def _pool(threads: int, process: int) -> ThreadPoolExecutor:
    # The process is part of the key because a forked child inherits the pool without its threads.
    return ThreadPoolExecutor(threads, thread_name_prefix=_PREFIX)


def _in_worker() -> bool:
    return current_thread().name.startswith(_PREFIX)


def progress(label: str, items: Iterable[Any] | None = None, total: int | None = None) -> Any:
    """A progress bar on a terminal, shown only once the work has proved slow."""
    return tqdm(items, desc=label, total=total, delay=1.5, leave=False, disable=True if _in_worker() else None)


def thread_map(
    function: Callable[[_Item], _Value], items: Iterable[_Item], threads: int | None = None, label: str | None = None
) -> list[_Value]:
    """Apply `function` to each item, in order. A call from inside another runs on its caller's thread."""
    work, threads = list(items), threads or cores()
    serial = threads == 1 or len(work) < 2 or _in_worker()
    results = map(function, work) if serial else _pool(threads, os.getpid()).map(function, work)
    return list(progress(label, results, len(work)) if label and len(work) > 1 else results)
