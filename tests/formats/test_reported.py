"""The files in shared/reported, each of a kind that users have reported."""

import json

import numpy as np
import pytest

from format_files import convert, spacing_of
from support.accuracy import assert_near
from support.environment import shared_path

FOLDER = shared_path("reported")
METRES = {"m": 1, "cm": 1e-2, "mm": 1e-3, "um": 1e-6, "nm": 1e-9, "angstrom": 1e-10}


@pytest.mark.parametrize(
    "case", json.loads((FOLDER / "cases.json").read_text())["cases"], ids=lambda case: case["file"]
)
def test_reported_file_is_read_as_its_writer_meant(daemon, case):
    reply = convert(daemon, (FOLDER / case["file"]).read_bytes(), format="npy")
    if case.get("or_refusal") and reply.status == 422:
        reply.problem(422, "=")  # it names the parameter that settles it
        return
    with np.load(FOLDER / "values.npz") as values:
        expected = values[case["file"]]
    assert tuple(reply.ok().info[name] for name in ("frames", "nz", "ny", "nx")) == expected.shape
    assert_near(reply.array.reshape(expected.shape), expected)
    if "metres" in case:
        metres = np.multiply(spacing_of(reply), METRES[reply.info["unit"]])
        np.testing.assert_allclose(metres, case["metres"], rtol=1e-6)
