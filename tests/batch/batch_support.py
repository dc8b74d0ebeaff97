"""Runs freqnorm-batch, and makes and lists its files."""

import os
import re
import subprocess
from dataclasses import dataclass

import numpy as np

from support.client import TIMEOUT_SECONDS, npy_bytes
from support.environment import BINARY, ENGINE

PROGRAM = BINARY.with_name("freqnorm-batch")


@dataclass
class Outcome:
    status: int
    out: str
    err: str

    @property
    def counts(self):
        """Files done, up to date and failed, as the summary has them."""
        match = re.match(r"(\d+) done, (\d+) up to date, (\d+) failed", self.out)
        assert match, self
        return tuple(map(int, match.groups()))

    @property
    def failures(self):
        return [line for line in self.err.splitlines() if line.startswith("failed: ")]


class Batch:
    """Calls the program in a folder, for one server."""

    def __init__(self, folder, url):
        self.folder = folder
        self.url = url

    def start(self, *arguments, env=None, **popen):
        streams = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        variables = os.environ | {"FREQNORM_URL": self.url, "FREQNORM_ENGINE": ENGINE} | (env or {})
        command = ["env", "--default-signal=INT", PROGRAM, *arguments]  # a background pytest ignores it
        return subprocess.Popen(command, cwd=self.folder, env=variables, **(streams | popen))

    def __call__(self, *arguments, **options):
        return finish(self.start(*arguments, **options))

    def write(self, name, content):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)
        return path

    def volume(self, name, seed=0, shape=(5, 6, 7)):
        """Writes noise as an npy file, whatever its name, and returns the array."""
        array = np.random.default_rng(seed).standard_normal(shape, dtype=np.float32)
        self.write(name, npy_bytes(array))
        return array

    def files(self, folder="out"):
        """The content of every file in a folder, by its relative name, without the batch's own state."""
        top = self.folder / folder
        paths = [path for path in top.rglob("*") if path.is_file() and ".freqnorm-batch" not in path.parts]
        return {str(path.relative_to(top)): path.read_bytes() for path in paths}


def finish(process):
    try:
        out, err = process.communicate(timeout=TIMEOUT_SECONDS)
    finally:
        process.kill()
    return Outcome(process.returncode, os.fsdecode(out), os.fsdecode(err or b""))


def read_until(stream, text):
    """Consumes lines of the program's output up to the first that has the text."""
    assert any(text.encode() in line for line in stream), f"the batch never said {text!r}"
