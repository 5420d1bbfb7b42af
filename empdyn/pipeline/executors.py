"""Many independent jobs, on local processes or on a Dask cluster. Neither assumes a shared disk."""

import os
import signal
import sys
import threading
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from typing import Any, NamedTuple

from empdyn import __version__
from empdyn.base.workers import cores, progress
from empdyn.errors import EmpdynError, SettingError

_DIED = "Its worker process died on every attempt. The usual cause is a lack of memory."
_ATTEMPTS = 2


class Outcome(NamedTuple):
    """What became of one item."""

    index: int  # type: ignore[assignment]
    value: Any
    error: str | None = None


def execute(
    function: Callable[[Any], Any],
    items: Iterable[Any],
    *,
    scheduler: str | None = None,
    workers: int | None = None,
    label: str = "",
) -> Iterator[Outcome]:
    """Apply an importable function to each item, and give the outcomes as they come.

    An item that raises fails alone, and one whose worker dies is tried again. With one worker and no scheduler, the
    work is done in this process.
    """
    work = list(items)
    if not work:
        return iter(())
    if scheduler:
        outcomes = _on_dask(function, work, scheduler)
    elif (count := min(workers or cores(), len(work))) > 1:
        outcomes = _on_processes(function, work, count)
    else:
        outcomes = (_attempt(function, index, item) for index, item in enumerate(work))
    return iter(progress(label, outcomes, len(work)))


def _attempt(function: Callable[[Any], Any], index: int, item: Any, version: str = __version__) -> Outcome:
    if version != __version__:
        return Outcome(index, None, f"The worker has empdyn {__version__}, not {version}. Install the same release.")
    try:
        return Outcome(index, function(item))
    except EmpdynError as error:
        return Outcome(index, None, str(error))
    except Exception as error:  # one item's fault must not end the others
        return Outcome(index, None, f"{type(error).__name__}: {error}")


def _prepare_worker(parent: int) -> None:
    # Ctrl-C reaches every process of the terminal, and one message from the parent is enough.
    signal.signal(signal.SIGINT, signal.SIG_DFL)

    def end_with_parent() -> None:
        while os.getppid() == parent:
            time.sleep(0.5)
        os._exit(1)

    threading.Thread(target=end_with_parent, daemon=True).start()


def _on_processes(function: Callable[[Any], Any], work: Sequence[Any], count: int) -> Iterator[Outcome]:
    # loky's workers, unlike the standard library's, do not run the user's script again.
    from loky import BrokenProcessPool, ProcessPoolExecutor

    # The processes already fill the cores.
    threads = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")
    threads["EMPDYN_THREADS"] = str(max(cores() // count, 1))

    # A pool for each process, because a death breaks a whole pool and hides which item caused it.
    def new_pool() -> ProcessPoolExecutor:
        return ProcessPoolExecutor(1, initializer=_prepare_worker, initargs=(os.getpid(),), env=threads)

    idle = [new_pool() for _ in range(count)]
    waiting = deque((index, 1) for index in range(len(work)))
    running: dict[Future[Outcome], tuple[ProcessPoolExecutor, int, int]] = {}
    try:
        while waiting or running:
            while waiting and idle:
                pool, (index, attempt) = idle.pop(), waiting.popleft()
                running[pool.submit(_attempt, function, index, work[index])] = pool, index, attempt
            for future in wait(running, return_when=FIRST_COMPLETED).done:
                pool, index, attempt = running.pop(future)
                died = isinstance(future.exception(), BrokenProcessPool)
                idle.append(new_pool() if died else pool)
                if not died:
                    yield future.result()
                elif attempt < _ATTEMPTS:
                    waiting.append((index, attempt + 1))
                else:
                    yield Outcome(index, None, _DIED)
    finally:
        for pool in (*idle, *(each[0] for each in running.values())):
            pool.shutdown(kill_workers=bool(running))


class _Parcel:
    """Keeps Dask from looking inside an item for keys and tasks of its own."""

    def __init__(self, *arguments: Any) -> None:
        self.arguments = arguments

    def __call__(self) -> Outcome:
        # Dask counts a task as one thread.
        os.environ.setdefault("EMPDYN_THREADS", "1")
        return _attempt(*self.arguments)


def _on_dask(function: Callable[[Any], Any], work: Sequence[Any], address: str) -> Iterator[Outcome]:
    try:
        from distributed import Client, KilledWorker, as_completed
    except ModuleNotFoundError:
        raise SettingError("--scheduler needs Dask. Install it with `pip install distributed`.") from None
    try:
        client = Client(address, timeout=15, set_as_default=False)
    except (OSError, ValueError) as error:
        raise SettingError(f"No Dask scheduler answers at {address}: {error}") from None
    with client:
        if not client.nthreads():
            print(f"Waiting for workers to join {address}.", file=sys.stderr)
        parcels = [_Parcel(function, index, item, __version__) for index, item in enumerate(work)]
        futures = {client.submit(parcel, pure=False): index for index, parcel in enumerate(parcels)}
        for future in as_completed(list(futures), loop=client.loop):
            index = futures.pop(future)
            try:
                outcome = future.result()
            except KilledWorker:
                outcome = Outcome(index, None, _DIED)
            except Exception as error:  # such as a worker without empdyn, or a scheduler that has gone
                outcome = Outcome(index, None, f"{type(error).__name__}: {error}")
            future.release()
            yield outcome
