"""Runs each section in a process group of its own: all prepare at once, then they are timed one by one."""

import contextlib
import multiprocessing
import os
import signal
import time
from collections.abc import Callable
from multiprocessing.connection import Connection
from pathlib import Path

from bench.report import summary
from bench.results import Outcome
from bench.session import Options, Section, Session


def serve(section: Section, options: Options, scratch: Path, runner: Connection) -> None:
    os.setpgid(0, 0)
    scratch.mkdir()
    session = Session(options, scratch, runner)
    with session.attempt("stopped"), session:
        section.measure(session)
    runner.send(("done", None))


class Running:
    def __init__(
        self, name: str, section: Section, options: Options, scratch: Path, outcome: Outcome
    ) -> None:
        self.name = name
        self.outcome = outcome
        self._pipe, theirs = multiprocessing.Pipe()
        arguments = (section, options, scratch / name, theirs)
        self._process = multiprocessing.get_context("fork").Process(target=serve, args=arguments)
        self._process.start()
        self._group = self._process.pid or 0
        os.setpgid(self._group, self._group)  # here too, so that the group exists whichever runs first
        theirs.close()
        self.ended = False

    def give_turn(self) -> None:
        self._pipe.send("go")

    def follow(self, deadline: float, changed: Callable[[], None]) -> bool:
        """Records what the section reports. True when it waits for its turn, False when it has ended."""
        while True:
            try:
                if not self._pipe.poll(max(0, deadline - time.monotonic())):
                    kind, content = "lost", "stopped at its time limit"
                else:
                    kind, content = self._pipe.recv()
            except EOFError:
                kind, content = "lost", "its process died"
            if kind == "ready":
                return True
            if kind != "done":
                self._record(kind, content)
                changed()
            if kind in ("done", "lost"):
                self.end()
                return False

    def _record(self, kind: str, content: object) -> None:
        lists: dict[str, list] = {"row": self.outcome.rows, "note": self.outcome.notes}
        lists.get(kind, self.outcome.failures).append(content)
        text = summary(self.outcome.rows[-1]) if kind == "row" else f"{kind}: {content}"
        print(f"{self.name}: {text}", flush=True)

    def end(self) -> None:
        """Kills the section and all that it started."""
        if not self.ended:
            self.ended = True
            with contextlib.suppress(ProcessLookupError):
                os.killpg(self._group, signal.SIGKILL)
            self._process.join()


def run(
    sections: list[Running], prepare_seconds: float, turn_seconds: float, changed: Callable[[], None]
) -> None:
    start = time.monotonic()
    ready = [section for section in sections if section.follow(start + prepare_seconds, changed)]
    print(f"prepared in {time.monotonic() - start:.0f} s", flush=True)
    for section in ready:
        start = time.monotonic()
        section.give_turn()
        section.follow(start + turn_seconds, changed)
        print(f"{section.name}: took {time.monotonic() - start:.0f} s", flush=True)
