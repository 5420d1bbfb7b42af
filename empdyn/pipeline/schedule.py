"""Running the stages that are out of date, side by side where none needs the other."""

import shutil
import sys
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from threading import Condition
from typing import TYPE_CHECKING, NamedTuple

from empdyn.base.workers import cores
from empdyn.pipeline.cache import NOTEBOOK, Cache
from empdyn.pipeline.plan import Plan
from empdyn.spec.running import STAGES, StageName
from empdyn.toolchain import julia

if TYPE_CHECKING:
    from empdyn.pipeline.kernel import Kernel

# What each of two kernels may run, in the order that it prefers. The searches share one, and with it one Julia.
_LANES: tuple[Sequence[StageName], ...] = (
    ("preprocess", "explore", "residuals", "validate", "output"),
    ("discover", "recovery", "validate", "residuals", "output"),
)


class Failure(NamedTuple):
    stage: StageName
    reason: str
    by_input: bool
    """Whether the data or the settings are the cause, as opposed to code."""


class Schedule:
    """The stages of one run. After a failure, the stages before the failed one still finish, and later ones stop."""

    def __init__(
        self, plan: Plan, cache: Cache, stages: Sequence[StageName], forced: StageName | None, quiet: bool
    ) -> None:
        self.plan, self.cache, self.stages, self.forced, self.quiet = plan, cache, stages, forced, quiet
        self.ran: list[StageName] = []
        self.failure: Failure | None = None
        self._waiting, self._changed = list(stages), Condition()
        self._finished: set[StageName] = set()
        self._stopped: set[StageName] = set()
        self._running: dict[StageName, Kernel] = {}
        self._taken = 0

    def run(self) -> None:
        analysis = self.plan.analysis
        self.cache.write_plan(self.plan)
        searching = "discover" in self.stages and not self._is_current("discover")
        if searching and analysis.backend == "pysr" and not analysis.equations:
            julia.find()
        # A second kernel imports every library again, which pays only in a whole run with a core to spare.
        side_by_side = searching and not (self.forced or analysis.templates) and (analysis.threads or cores()) > 1
        lanes = _LANES if side_by_side else (STAGES,)
        with ThreadPoolExecutor(len(lanes)) as pool:
            try:
                list(pool.map(self._work, lanes, [side_by_side] * len(lanes)))
            except BaseException:
                self._stop(STAGES)
                raise
        self.ran.sort(key=STAGES.index)

    def _is_current(self, stage: StageName) -> bool:
        return stage != self.forced and self.cache.is_current(stage, self.plan)

    def _work(self, lane: Sequence[StageName], at_once: bool) -> None:
        with ExitStack() as stack:

            def started(first: StageName) -> "Kernel":
                from empdyn.pipeline.kernel import Kernel

                return stack.enter_context(closing(Kernel(self.quiet, self.plan.template(first))))

            try:
                kernel = started(lane[0]) if at_once else None
                while stage := self._next(lane):
                    if not self._skipped(stage):
                        kernel = kernel or started(stage)
                        if not self._execute(stage, kernel):
                            kernel = None
            except BaseException:
                self._stop(STAGES)
                raise

    def _next(self, lane: Sequence[StageName]) -> StageName | None:
        with self._changed:
            while mine := [stage for stage in lane if stage in self._waiting]:
                for stage in mine:
                    if self._finished.issuperset(self.plan.needs(stage)):
                        self._waiting.remove(stage)
                        return stage
                self._changed.wait()
        return None

    def _skipped(self, stage: StageName) -> bool:
        """Say that the stage's turn has come, and count it as finished if it is unchanged."""
        with self._changed:
            current, self._taken = self._is_current(stage), self._taken + 1
            if not self.quiet:
                print(f"[{self._taken}/{len(self.stages)}] {stage}{' (unchanged)' * current}", file=sys.stderr)
            if current:
                self._finished.add(stage)
                self._changed.notify_all()
            return current

    def _execute(self, stage: StageName, kernel: "Kernel") -> bool:
        """Run the stage. Returns whether the kernel is fit for another."""
        from empdyn.pipeline.kernel import StageError

        with self._changed:
            if stage in self._stopped:
                return True
            self._running[stage] = kernel
            self.ran.append(stage)
        folder, key = self.cache.root / stage, self.plan.notebook_key(stage)
        # The mark goes first, so that a stage killed half way is never taken for a finished one.
        (folder / "done.json").unlink(missing_ok=True)
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir(exist_ok=True)
        try:
            kernel.execute(self.plan.template(stage), folder / NOTEBOOK)
            self.cache.finish(stage, key)
            failure = None
        except StageError as error:
            failure = Failure(stage, str(error), error.by_input)
        with self._changed:
            del self._running[stage]
            if failure is None:
                self._finished.add(stage)
                self._changed.notify_all()
            elif stage not in self._stopped:
                self.failure = failure
                self._stop(STAGES[STAGES.index(stage) :])
            return stage not in self._stopped

    def _stop(self, stages: Sequence[StageName]) -> None:
        with self._changed:
            self._stopped.update(stages)
            self._waiting = [stage for stage in self._waiting if stage not in stages]
            for stage, kernel in self._running.items():
                if stage in stages:
                    kernel.kill()
            self._changed.notify_all()
