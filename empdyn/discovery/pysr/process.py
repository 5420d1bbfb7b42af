"""The one worker process in which PySR and Julia run. It starts on first use and serves every equation."""

import atexit
import json
import subprocess
import sys
import tempfile
from contextlib import suppress
from pathlib import Path
from threading import Lock
from typing import Any

from empdyn.toolchain import julia
from empdyn.toolchain.conda import ToolError
from empdyn.toolchain.files import shipped


class Worker:
    """A process that is started when it is asked, and again after it has been stopped."""

    def __init__(self, stock: bool = False) -> None:
        """With `stock`, PySR keeps its own loss, precision and compiler settings, as a benchmark's peer should."""
        self.stock = stock
        self.version: str | None = None
        """PySR's, once it has answered."""
        atexit.register(self.stop)
        self._lock = Lock()
        self._process: subprocess.Popen[str] | None = None

    def ask(self, request: dict[str, Any]) -> list[str]:
        """The front of one search, as PySR prints it."""
        with self._lock:
            try:
                answer = self._exchange(request)
            except BaseException:
                # After an interrupt, the next answer would belong to this request.
                self.stop()
                raise
        if "error" in answer:
            raise ToolError(f"PySR failed: {answer['error'][:1000]}")
        self.version = answer["version"]
        return answer["equations"]

    def _exchange(self, request: dict[str, Any]) -> dict[str, Any]:
        messages = [request]
        if self._process is None:
            self._process = self._start()
            sources = [path.read_text("utf-8") for path in sorted(shipped("julia").glob("*.jl"))]
            messages.insert(0, {"sources": sources, "stock": self.stock})
        assert self._process.stdin and self._process.stdout
        with suppress(BrokenPipeError):
            print(*map(json.dumps, messages), sep="\n", file=self._process.stdin, flush=True)
        if answer := self._process.stdout.readline():
            return json.loads(answer)
        self._log.seek(0)
        raise ToolError(f"The PySR process ended: {self._log.read().decode(errors='replace')[-1000:].strip()}")

    def _start(self) -> "subprocess.Popen[str]":
        program = julia.find()
        print("Starting Julia for PySR, which can take two minutes.", file=sys.stderr)
        self._log = tempfile.TemporaryFile()  # noqa: SIM115  (it lives as long as the process)
        return subprocess.Popen(
            [*program.command, "-P", str(Path(__file__).with_name("worker.py"))],
            env=program.environment,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self._log,
            text=True,
        )

    def stop(self) -> None:
        """End the process, if there is one."""
        if self._process is not None:
            self._process.kill()
            self._process.communicate()
            self._log.close()
            self._process = None


WORKER = Worker()
