"""The package as `make python` builds it, beside the daemon that is under test."""

import sys

import pytest

from support.environment import ENGINE, SITE

sys.path.insert(0, str(SITE))


@pytest.fixture
def freqnorm():
    package = pytest.importorskip("freqnorm", reason="run `make python`")
    package.configure(engine="auto" if ENGINE == "cuda" else "cpu")
    return package
