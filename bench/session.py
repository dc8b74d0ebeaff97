"""What a section is given: the options, a scratch folder, its turn, and a way to report."""

import contextlib
import os
import subprocess
import traceback
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

from bench.programs import Program, server_url
from bench.rows import Row
from bench.workload import Shape
from support.daemon import Daemon


@dataclass(frozen=True)
class Options:
    build: Path  # the folder that holds the programs
    engine: str
    peers: list[str]
    shapes: list[Shape]
    ct_volumes: int
    compile_seconds: float


@dataclass(frozen=True)
class Section:
    title: str
    method: str  # for the report
    measure: Callable[["Session"], None]
    needs_gpu: bool = False
    worst_first: bool = False


class Session(contextlib.ExitStack):
    """Lives in the section's own process, and ends whatever was entered into it."""

    def __init__(self, options: Options, scratch: Path, runner: Connection) -> None:
        super().__init__()
        self.options = options
        self.scratch = scratch
        self._runner = runner

    def start_daemon(self, **settings: Any) -> Daemon:
        return Daemon(binary=self.options.build / "freqnormd", **{"engine": self.options.engine} | settings)

    def run_command(self, *words: str | Path, env: dict[str, str] | None = None) -> None:
        """Runs freqnormd with a command, such as `run`."""
        environment = os.environ | {"FREQNORM_ENGINE": self.options.engine} | (env or {})
        program = self.options.build / "freqnormd"
        subprocess.run([program, *words], env=environment, stdout=subprocess.DEVNULL, check=True)

    def start_no_work_server(self) -> str:
        """Gives its URL."""
        return server_url(self.enter_context(Program(self.options.build / "no_work_server")).read())

    def wait_for_turn(self) -> None:
        """Ends the preparation, which all sections do at once. On return this one runs alone."""
        self._runner.send(("ready", None))
        self._runner.recv()

    def add(self, row: Row) -> None:
        self._runner.send(("row", row))

    def note(self, text: str) -> None:
        self._runner.send(("note", text))

    def fail(self, text: str) -> None:
        self._runner.send(("failure", text))

    @contextlib.contextmanager
    def attempt(self, what: str) -> Iterator[None]:
        """Reports a failure and carries on after the block."""
        try:
            yield
        except Exception as error:
            traceback.print_exc()
            self.fail(f"{what}: {type(error).__name__}: {error}")
