"""Running the stages that are out of date, side by side where none needs the other."""

import sys
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from threading import Condition
from typing import TYPE_CHECKING, NamedTuple

from empdyn.base.workers import cores
from empdyn.pipeline.cache import NOTEBOOK, Cache
from empdyn.pipeline.plan import Plan
from empdyn.spec.stages import STAGES, StageName
from empdyn.toolchain import julia

if TYPE_CHECKING:
    from empdyn.pipeline.kernel import Kernel


class Failure(NamedTuple):
    stage: StageName
    reason: str
    by_input: bool
    """Whether the data or the settings are the cause, as opposed to code."""


class _StoppedError(Exception):
    """A stage's turn will not come, because an earlier one has failed."""


class Schedule:
    """The stages of one run. After a failure, the stages before the failed one still finish, and later ones stop."""

    def __init__(
        self, plan: Plan, cache: Cache, stages: Sequence[StageName], forced: StageName | None, quiet: bool
    ) -> None:
        self.plan, self.cache, self.stages, self.forced, self.quiet = plan, cache, stages, forced, quiet
        self.ran: list[StageName] = []
        self.failure: Failure | None = None
        self._changed = Condition()
        self._finished: set[StageName] = set()
        self._stopped: set[StageName] = set()
        self._running: dict[StageName, Kernel] = {}
        self._kernels: list[Kernel] = []
        self._taken = 0

    def close(self) -> None:
        """Clear up after the kernels. They were killed when their work ended, so a later call has less to wait for."""
        for kernel in self._kernels:
            kernel.close()

    def run(self) -> None:
        self.cache.write_plan(self.plan)
        lanes = self._lanes()
        with ThreadPoolExecutor(len(lanes)) as pool:
            try:
                list(pool.map(self._work, lanes))
            except BaseException:
                self._stop(STAGES)
                raise
        self.ran.sort(key=STAGES.index)

    def _lanes(self) -> list[Sequence[StageName]]:
        """The stages of each kernel."""
        analysis = self.plan.analysis
        searching = "discover" in self.stages and not self._is_current("discover")
        if searching and analysis.backend == "pysr" and not analysis.equations:
            julia.find()
        # A second kernel imports every library again, which pays only in a whole run with a core to spare.
        if not searching or self.forced or analysis.templates or (analysis.threads or cores()) == 1:
            return [self.stages]
        # The searches share a kernel, and with it one Julia. With no recovery test, it has time to validate.
        second = {"discover", "recovery", "validate"} if analysis.appendix.replicates == 0 else {"discover", "recovery"}
        return [[stage for stage in STAGES if stage not in second], [stage for stage in STAGES if stage in second]]

    def _is_current(self, stage: StageName) -> bool:
        return stage != self.forced and self.cache.is_current(stage, self.plan)

    def _work(self, lane: Sequence[StageName]) -> None:
        kernel = None
        try:
            for stage in lane:
                if not self._is_unchanged(stage):
                    kernel = kernel or self._started(stage)
                    self._execute(stage, kernel)
        except _StoppedError:
            pass
        except BaseException:
            self._stop(STAGES)
            raise
        finally:
            if kernel:
                kernel.kill()

    def _started(self, first: StageName) -> "Kernel":
        from empdyn.pipeline.kernel import Kernel

        kernel = Kernel(self.quiet, self.plan.template(first))
        self._kernels.append(kernel)
        return kernel

    def _may_start(self, stage: StageName) -> bool:
        # Beside a running preprocess stage, the search needs only the series, and not its survey or its figures.
        early = stage == "discover" and "preprocess" in self.ran and "series" in self.cache.trace("preprocess")["saved"]
        return early or self._finished.issuperset(self.plan.needs(stage))

    def _wait(self, stage: StageName) -> None:
        """Return when the stage has what it needs."""
        with self._changed:
            while stage not in self._stopped and not self._may_start(stage):
                self._changed.wait(0.02 if stage == "discover" else None)
            if stage in self._stopped:
                raise _StoppedError

    def _announce(self, stage: StageName, note: str = "") -> None:
        self._taken += 1
        if not self.quiet:
            print(f"[{self._taken}/{len(self.stages)}] {stage}{note}", file=sys.stderr)

    def _finish(self, stage: StageName) -> None:
        self._finished.add(stage)
        self._changed.notify_all()

    def _is_unchanged(self, stage: StageName) -> bool:
        """Whether the stage can be skipped. It waits for earlier stages only if their values decide that."""
        if stage == self.forced or not self.cache.has_notebook(stage, self.plan):
            return False
        with self._changed:
            self._wait(stage)
            if unchanged := self._is_current(stage):
                self._announce(stage, " (unchanged)")
                self._finish(stage)
            return unchanged

    def _execute(self, stage: StageName, kernel: "Kernel") -> None:
        """Open the stage's notebook at once, and run it when its turn comes."""
        from empdyn.pipeline.kernel import StageError

        def turn() -> None:
            with self._changed:
                self._wait(stage)
                self._announce(stage)
                self.ran.append(stage)

        with self._changed:
            if stage in self._stopped:
                raise _StoppedError
            self._running[stage] = kernel
        key = self.plan.notebook_key(stage)
        try:
            kernel.execute(self.plan.template(stage), self.cache.cleared(stage) / NOTEBOOK, turn)
            self.cache.finish(stage, key)
        except StageError as error:
            with self._changed:
                if stage not in self._stopped:
                    self.failure = Failure(stage, str(error), error.by_input)
                    self._stop(STAGES[STAGES.index(stage) :])
            raise _StoppedError from None
        with self._changed:
            self._running.pop(stage, None)
            self._finish(stage)

    def _stop(self, stages: Sequence[StageName]) -> None:
        with self._changed:
            self._stopped.update(stages)
            for stage in set(stages) & set(self._running):
                self._running.pop(stage).kill()
            self._changed.notify_all()
