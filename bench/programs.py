"""The long-lived programs beside the daemon. Each speaks lines of JSON on its standard output."""

import json
import select
import subprocess
import sys
from pathlib import Path
from typing import Any, Self

ANSWER_SECONDS = 60


class Program:
    def __init__(self, *command: str | Path) -> None:
        self._command = command
        self._process = self._start()

    def _start(self) -> subprocess.Popen[str]:
        return subprocess.Popen(self._command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)

    def restart_if_ended(self) -> None:
        if self._process.poll() is not None:
            self._process = self._start()

    @classmethod
    def python(cls, module: str, *arguments: str | Path) -> Self:
        return cls(sys.executable, "-m", module, *arguments)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def read(self, seconds: float = ANSWER_SECONDS) -> Any:
        """A program that is late is ended, since its answer would pass for that of the next question."""
        assert self._process.stdout
        if not select.select([self._process.stdout], [], [], max(seconds, 0))[0]:
            self.close()
            raise TimeoutError("no answer in time")
        if not (line := self._process.stdout.readline()):
            raise ChildProcessError(f"ended with status {self._process.wait()}")
        return json.loads(line)

    def ask(self, *words: object) -> Any:
        print(*words, file=self._process.stdin, flush=True)
        return self.read()

    def close(self) -> None:
        self._process.kill()
        self._process.wait()


def server_url(port: int) -> str:
    return f"http://127.0.0.1:{port}"
