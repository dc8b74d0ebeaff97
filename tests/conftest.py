"""Fixtures for all tests. FREQNORMD names the binary, and FREQNORM_TEST_ENGINE its engine, cpu or cuda."""

import os
from contextlib import ExitStack

import pytest

# Tests run side by side, and a pool of BLAS threads in each process would only spin.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
pytest.register_assert_rewrite("support")

from support.daemon import Daemon  # noqa: E402
from support.environment import BINARY, ENGINE, SHARED  # noqa: E402


def pytest_report_header():
    return f"{BINARY} on the {ENGINE} engine; public files: {SHARED if SHARED.is_dir() else 'absent'}"


def pytest_runtest_setup(item):
    if item.get_closest_marker("gpu") and ENGINE != "cuda":
        pytest.skip("needs a GPU: make test-gpu")


@pytest.fixture(scope="session")
def daemon():
    """A daemon with default settings, shared by all tests of this process."""
    with Daemon() as shared:
        yield shared


@pytest.fixture
def start_daemon():
    """Starts daemons with settings of the test's own, as in `start_daemon(memory_bytes="64M")`."""
    with ExitStack() as stack:
        yield lambda **settings: stack.enter_context(Daemon(**settings))
