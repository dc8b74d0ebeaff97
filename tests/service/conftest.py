"""Fixtures for the tests of the service."""

import subprocess

import pytest

from support.client import TIMEOUT_SECONDS, npy_bytes
from support.environment import BINARY
from support.volumes import noise


@pytest.fixture
def volume():
    return noise((9, 12, 14))


@pytest.fixture
def body(volume):
    return npy_bytes(volume)


@pytest.fixture
def freqnormd(tmp_path):
    """Runs the program to its end, in the test's folder."""

    def run(*arguments, **options):
        command = [BINARY, *map(str, arguments)]
        return subprocess.run(
            command,
            capture_output=True,
            text=True,
            cwd=tmp_path,
            timeout=TIMEOUT_SECONDS,
            check=False,
            **options,
        )

    return run
