"""Starts the real daemon, and fails the test unless it also ends cleanly."""

import os
import re
import subprocess
import tempfile
import time
from pathlib import Path

from support.client import TIMEOUT_SECONDS, Client
from support.environment import BINARY, ENGINE


def flags(settings):
    """`memory_bytes="1G"` as `--memory-bytes 1G`. None leaves a setting out."""
    arguments = []
    for name, value in settings.items():
        if value is not None:
            text = str(value).lower() if isinstance(value, bool) else str(value)
            arguments += ["--" + name.replace("_", "-"), text]
    return arguments


class Daemon(Client):
    """A daemon on a free loopback port, and a client for it.

    Keywords are its settings. `env` adds variables, `wrapper` is a command to run it under, and `popen`
    holds further arguments for subprocess.Popen.
    """

    def __init__(self, *, binary=BINARY, env=None, wrapper=(), popen=None, **settings):
        settings = {"listen": "127.0.0.1:0", "engine": ENGINE} | settings
        self._ended = False
        self._folder = tempfile.TemporaryDirectory(prefix="freqnormd-")
        self._log_path = Path(self._folder.name, "log")
        with self._log_path.open("ab") as log:
            self.process = subprocess.Popen(
                [*wrapper, binary, *flags(settings)],
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                env=os.environ | (env or {}),
                **(popen or {}),
            )
        try:
            super().__init__(self.wait_for_log(r'listening on ([^\s",]+)')[1])
        except BaseException:
            self.kill()
            raise

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        self.close()

    @property
    def log(self):
        return self._log_path.read_text(errors="replace")

    def wait_for_log(self, pattern):
        """The first match of a regular expression in the whole lines of the log, once there is one."""
        deadline = time.monotonic() + TIMEOUT_SECONDS
        while True:
            alive = self.process.poll() is None
            if match := re.search(pattern, self.log.rpartition("\n")[0]):
                return match
            assert alive and time.monotonic() < deadline, f"no {pattern!r} in the log:\n{self.log}"
            time.sleep(0.005)

    def wait(self):
        """The exit status of a daemon that is ending. The caller judges it."""
        self._ended = True
        try:
            return self.process.wait(TIMEOUT_SECONDS)
        finally:
            self.process.kill()

    def kill(self):
        self.process.kill()
        self.wait()

    def stop(self):
        """Sends SIGTERM. A crash, a leak or any other sanitizer report shows in the exit status."""
        self.process.terminate()
        status = self.wait()
        assert status == 0, f"freqnormd ended with status {status}:\n{self.log[-8000:]}"

    def close(self):
        with self._folder:
            if not self._ended:
                self.stop()
