"""The daemon, and the reference that judges it, against results of other implementations."""

import json
from urllib.parse import parse_qsl, urlsplit

import numpy as np
import pytest

from support import reference
from support.environment import shared_path

FOLDER = shared_path("peer-results")
CASES = json.loads((FOLDER / "cases.json").read_text())["cases"]

pytestmark = pytest.mark.parametrize("case", CASES, ids=lambda case: case["expected"].split(".")[0])


def assert_agrees(result, case):
    expected = np.load(FOLDER / case["expected"])
    assert result.squeeze().shape == expected.squeeze().shape
    assert np.abs(result.squeeze() - expected.squeeze()).max() < case["tolerance"] * np.abs(expected).max()


def test_the_daemon_agrees_with_the_peer(daemon, case):
    body = (FOLDER / case["input"]).read_bytes() if case["input"] else None
    assert_agrees(daemon.request("POST" if body else "GET", case["request"], body).array, case)


def test_the_reference_agrees_with_the_peer(case):
    request = urlsplit(case["request"])
    parameters = {
        name: json.loads(text) if text[0].isdigit() else text for name, text in parse_qsl(request.query)
    }
    if case["input"]:
        volume = np.load(FOLDER / case["input"])
    else:
        volume = np.zeros([parameters.pop(name) for name in ("nz", "ny", "nx")])
    assert_agrees(reference.run(request.path.removeprefix("/v1/"), volume, **parameters), case)
