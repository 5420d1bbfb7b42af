"""One run of one method, and what it costs."""

import time
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from threading import Event, Thread
from typing import Any

import numpy as np
import psutil

from empdyn.errors import SettingError
from empdyn.recovery.catalogue import System
from empdyn.recovery.data import Dataset, generate

Measures = dict[str, Any]
"""Numbers, truth values and texts by name."""
_SAMPLING_SECONDS = 0.05


@dataclass(frozen=True, eq=False)
class Case:
    """What a benchmark's `run` is given."""

    name: str
    system: System | None
    seed: int
    conditions: dict[str, Any]
    method: str
    options: dict[str, Any]
    cost: dict[str, float] = field(default_factory=dict)
    """Filled by `timed`."""

    def rng(self) -> np.random.Generator:
        """A generator that is the same for every method."""
        return np.random.default_rng([self.seed, zlib.crc32(self.name.encode())])

    def data(self) -> Dataset:
        """The system's record under this case's seed and conditions. It is the same for every method."""
        if self.system is None:
            raise SettingError("This benchmark needs systems. Give the suite a `catalogue`.")
        return generate(self.system, self.seed, **self.conditions)

    @contextmanager
    def timed(self) -> Iterator[None]:
        """Measure wall time, CPU time and peak memory, child processes included. The innermost use counts."""
        family, done = _Family(), Event()
        sampler = Thread(target=family.watch, args=(done,), daemon=True)
        cpu, began = family.children_seconds() + time.process_time(), time.perf_counter()
        sampler.start()
        try:
            yield
        finally:
            seconds, cpu = time.perf_counter() - began, time.process_time() + family.children_seconds() - cpu
            done.set()
            sampler.join()
            if not self.cost:
                self.cost.update(seconds=seconds, cpu_seconds=cpu, memory_mb=family.peak / 1e6)


class _Family:
    """This process and its descendants."""

    def __init__(self) -> None:
        self.me, self.peak = psutil.Process(), 0

    def children_seconds(self) -> float:
        own = self.me.cpu_times()
        seconds = own.children_user + own.children_system
        for child in self.me.children(recursive=True):
            with suppress(psutil.Error):
                seconds += sum(child.cpu_times()[:4])
        return seconds

    def watch(self, done: Event) -> None:
        members, samples = [self.me], 0
        while True:
            finished = done.wait(_SAMPLING_SECONDS)
            # Listing children reads the whole process table, which would slow the work if it were done each time.
            if (samples := samples + 1) % 20 == 0:
                members = [self.me, *self.me.children(recursive=True)]
            with suppress(psutil.Error):
                self.peak = max(self.peak, sum(member.memory_info().rss for member in members))
            if finished:
                return
