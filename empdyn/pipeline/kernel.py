"""papermill on a kernel that the stages of a run share: a new one for each would import every library again."""

import logging
import os
import re
import signal
import subprocess
import sys
import tempfile
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

from jupyter_client.kernelspec import KernelSpec
from jupyter_client.manager import AsyncKernelManager
from jupyter_core.utils import run_sync

from empdyn import errors
from empdyn.errors import EmpdynError, SettingError
from empdyn.pipeline.render import METADATA
from empdyn.toolchain.conda import ToolError
from empdyn.toolchain.files import PACKAGE

_USER_ERRORS = {*(name for name in vars(errors) if name.endswith("Error")), ToolError.__name__}
# A failure is told once, by StageError.
logging.getLogger("papermill").addHandler(logging.NullHandler())


class StageError(EmpdynError):
    """A stage's notebook has failed."""

    def __init__(self, message: str, by_input: bool = False) -> None:
        super().__init__(message)
        self.by_input = by_input


class _Manager(AsyncKernelManager):
    """Starts this Python, whatever the user's `python3` kernel is, and remembers the clients that papermill leaves."""

    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        self.clients: list[Any] = []

    @property
    def kernel_spec(self) -> KernelSpec:
        options = ["--HistoryManager.enabled=False", "--IPKernelApp.capture_fd_output=False"]
        return KernelSpec(argv=[sys.executable, "-P", "-m", "ipykernel_launcher", "-f", "{connection_file}", *options])

    def client(self, **options: Any) -> Any:
        self.clients.append(super().client(**options))
        return self.clients[-1]


class Kernel:
    """A running kernel. `close` ends it."""

    def __init__(self, quiet: bool = False, first: Path | None = None) -> None:
        """Start a kernel. It imports what the `first` template does, while papermill is still loading here."""
        # A socket's path may have about a hundred characters, which a long TMPDIR would pass.
        short = None if len(tempfile.gettempdir()) < 60 or os.name == "nt" else "/tmp"
        self._scratch = tempfile.TemporaryDirectory(prefix="empdyn-", dir=short, ignore_cleanup_errors=True)
        scratch = self._scratch.name
        sockets = {} if os.name == "nt" else {"transport": "ipc", "ip": f"{scratch}/k"}
        self._manager = _Manager(connection_file=f"{scratch}/kernel.json", **sockets)
        # The user's IPython start-up files stay out of the results, and the kernel finds this same empdyn.
        environment = os.environ | {"IPYTHONDIR": scratch, "PYDEVD_DISABLE_FILE_VALIDATION": "1"}
        start = Path(scratch, "start.py")
        start.write_text(
            f"import sys\nsys.path.append({str(PACKAGE.parent)!r})\n"
            f"from empdyn.pipeline.inside import begin\nbegin({_imports(first) if first else []})\n",
            "utf-8",
        )
        run_sync(self._manager.start_kernel)(
            extra_arguments=[f"--IPKernelApp.file_to_run={start}"],
            env=environment,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL if quiet else None,
        )

    def execute(self, template: Path, output: Path, turn: Callable[[], None] = lambda: None) -> None:
        """Run a template in the folder of `output`, and write the executed notebook there, also if it fails.

        `turn` may hold the template back. By then papermill is connected and the kernel has made the imports.
        """
        import nbformat
        import papermill

        notebook = _read_template(template)
        enter = "from empdyn.pipeline.inside import enter\n"
        enter += f"enter({str(output.parent)!r}, get_ipython(), {_imports(template)})"
        notebook.cells.insert(0, nbformat.v4.new_code_cell(enter, metadata={"tags": ["empdyn-enter"]}))
        has_parameters = any("parameters" in cell.metadata.get("tags", ()) for cell in notebook.cells)
        executed = notebook

        def remember(notebook: Any) -> None:
            nonlocal executed
            executed = notebook

        try:
            papermill.execute_notebook(
                notebook,
                None,
                # From the stage's working directory and from notebooks/ alike, this leads to the report's folder.
                parameters={"folder": ".."} if has_parameters else None,
                km=self._manager,
                progress_bar=False,
                start_timeout=300,
                on_notebook_start=remember,
                on_cell_executed=lambda cell_index, **_: None if cell_index else turn(),
            )
        except papermill.PapermillExecutionError as error:
            raise _explained(error, template) from None
        except RuntimeError:  # how nbclient and jupyter_client tell of a dead kernel
            raise StageError("Its Python process died. The usual cause is a lack of memory.") from None
        finally:
            while self._manager.clients:
                self._manager.clients.pop().stop_channels()
            executed.cells = [cell for cell in executed.cells if "empdyn-enter" not in cell.metadata.get("tags", ())]
            executed.metadata.pop("papermill", None)
            output.write_text(nbformat.v4.writes(executed), "utf-8")

    def kill(self) -> None:
        """End the kernel at once. Any thread may call this."""
        with suppress(RuntimeError, OSError):
            run_sync(self._manager.signal_kernel)(getattr(signal, "SIGKILL", signal.SIGTERM))

    def close(self) -> None:
        # Everything has been saved, and a kernel inside compiled code would not heed a request to stop.
        if self._manager.has_kernel:
            run_sync(self._manager.shutdown_kernel)(now=True)
        self._scratch.cleanup()


def _imports(template: Path) -> list[tuple[str, list[str]]]:
    """What a template imports from empdyn: each module with its names."""
    lines = re.findall(r"(?m)^from (empdyn[\w.]*) import ([\w, ]+)", template.read_text("utf-8", "replace"))
    return [(module, names.split(", ")) for module, names in lines]


def _read_template(path: Path) -> Any:
    import jupytext
    import nbformat

    try:
        notebook = jupytext.read(path, fmt="py:percent" if path.suffix == ".py" else None)
    except Exception as error:  # jupytext's and nbformat's errors share no base
        raise SettingError(f"Cannot read the template {path}: {error}. Give a .ipynb or a percent .py file.") from None
    notebook = nbformat.v4.upgrade(notebook)
    notebook.metadata = nbformat.from_dict(METADATA)
    return notebook


def _explained(error: Any, template: Path) -> StageError:
    if error.ename in _USER_ERRORS:
        return StageError(str(error.evalue), by_input=True)
    return StageError(f"{template.name} raised {error.ename}: {str(error.evalue)[:500].rstrip('.')}.")
