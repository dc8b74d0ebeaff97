"""Bad jobs get a 4xx that names the cause, and the next job is served."""

import gzip

import numpy as np
import pytest

from support.accuracy import check
from support.client import npy_bytes
from support.volumes import noise, with_steps

SHAPE = (6, 7, 8)
VOLUME = noise(SHAPE)
FILE = npy_bytes(VOLUME)


@pytest.fixture(autouse=True)
def _the_next_job_is_served(daemon):
    yield
    check(daemon, "riesz", VOLUME)


@pytest.mark.parametrize(
    ("path", "words"),
    [
        ("riesz?outptus=x", "outptus outputs"),
        ("riesz?dx=1&dx=2", "dx"),
        ("riesz?scales=4", "scales"),
        ("riesz?outputs=w", "outputs"),
        ("riesz?outputs=", "outputs"),
        ("riesz?outputs=x,,y", "outputs"),
        ("riesz?outputs=xxxxx", "outputs"),
        ("riesz?band=gauss", "band log-gabor"),
        ("riesz?band=log&sigma=0", "sigma"),
        ("riesz?boundary=wrap", "boundary mirror"),
        ("riesz?boundary=zero&pad=-1", "pad"),
        ("riesz?spacing=1,1,2", "dx dy dz"),
        *((f"riesz?dy={value}", "dy") for value in ("0", "-1", "nan", "inf", "1mm", "")),
        ("riesz?units=mm", "units"),
        ("riesz?dtype=float64", "dtype float16"),
        ("riesz?format=csv", "format"),
        ("riesz?nonfinite=skip", "nonfinite"),
        ("normalize?by=phase", "by amplitude"),
        ("normalize?dtype=float16", "dtype"),
        ("monogenic?outputs=congruency", "outputs amplitude"),
        ("monogenic?wavelength=0", "wavelength"),
        *((f"monogenic?bandwidth={value}", "bandwidth") for value in (0, 1)),
        ("monogenic?cutoff=-0.1", "cutoff"),
        *((f"congruency?scales={value}", "scales") for value in (1, 13, 2.5)),
        ("congruency?multiplier=0", "multiplier"),
        ("congruency?threshold=-1", "threshold"),
        ("whiten?strength=nan", "strength"),
        ("filter", "lowpass highpass bfactor power"),
        ("filter?lowpass=-2", "lowpass"),
        ("filter?lowpass=2&order=0", "order"),
        ("spectrum?format=nii", "format"),
        ("normalize?boundary=zero", "boundary"),
        ("match", "reference"),
        ("fsc", "reference"),
    ],
)
def test_a_bad_parameter_or_missing_part_is_named(daemon, path, words):
    daemon.request("POST", f"/v1/{path}", FILE).problem(400, *words.split())


@pytest.mark.parametrize(
    ("size", "status", "word"),
    [
        ({}, 400, "nx"),
        ({"nx": 0, "ny": 4, "nz": 4}, 400, "nx"),
        ({"nx": 4, "ny": 2**64, "nz": 4}, 400, "ny"),
        ({"nx": 2**22, "ny": 2**22, "nz": 2**22}, 413, "bytes"),
    ],
)
def test_a_grid_of_no_size_or_of_too_great_a_size(daemon, size, status, word):
    daemon.get("/v1/grid", **size).problem(status, word)


@pytest.mark.parametrize(
    ("operation", "parts", "word"),
    [
        ("fsc", {"reference": noise((6, 8, 7))}, "reference"),
        ("fsc", {"reference": VOLUME, "mask": np.ones((6, 7, 9))}, "mask"),
        ("fsc", {"reference": VOLUME, "mask": np.zeros(SHAPE)}, "mask"),
        ("congruency", {"mask": np.ones((5, 7, 8))}, "mask"),
        ("congruency", {"mask": np.zeros(SHAPE, "u1")}, "mask"),
        ("match", {"reference": FILE[:-9]}, "reference"),
    ],
)
def test_an_unusable_part_is_named(daemon, operation, parts, word):
    daemon.post(operation, VOLUME, **parts).problem(422, word)


def test_halves_of_different_spacing_are_refused(daemon):
    one, two = (with_steps(VOLUME, np.eye(3) * spacing) for spacing in (1, 1.2))
    daemon.post("fsc", one, reference=two).problem(422, "spacing")


def test_a_part_that_the_operation_would_ignore_is_refused(daemon):
    daemon.post("riesz", VOLUME, mask=np.ones(SHAPE)).problem(400, "mask")


def test_a_missing_volume_is_named(daemon):
    daemon.post("fsc", reference=VOLUME).problem(400, "volume")
    daemon.post("riesz", b"").problem(400, "volume")


def test_an_unknown_operation_lists_the_known_ones(daemon):
    daemon.post("reisz", VOLUME).problem(404, "riesz")


BAD_FILES = {
    "cut": (FILE[:-1], 422, "bytes"),
    "unknown": (b"no volume here " * 100, 415, "NIfTI"),
    "empty axis": (np.zeros((0, 4, 4)), 422, "0"),
    "complex": (VOLUME.astype("c8"), 422, "complex"),
    "objects": (VOLUME.astype(object), 422, "object"),
    "damaged gzip": (gzip.compress(FILE, mtime=0)[:-40], 422, "gzip"),
    "far too long": (FILE + FILE * 2000, 422, "bytes"),
    "frames not named": (noise((2, *SHAPE)), 422, "frames"),
}


@pytest.mark.parametrize("kind", BAD_FILES)
def test_a_bad_file_gets_its_cause(daemon, kind):
    body, status, word = BAD_FILES[kind]
    daemon.post("riesz", body).problem(status, word)


def test_a_little_padding_after_the_voxels_is_ignored(daemon):
    assert daemon.post("riesz", FILE + bytes(100)).ok().body == daemon.post("riesz", FILE).body


@pytest.mark.parametrize(("operation", "part"), [("fsc", "reference"), ("congruency", "mask")])
def test_a_part_that_is_stored_flipped_is_refused(daemon, operation, part):
    flipped = with_steps(VOLUME[..., ::-1], np.diag([-1, 1, 1]))
    daemon.post(operation, with_steps(VOLUME, np.eye(3)), **{part: flipped}).problem(422, part, "x axis")


def test_halves_share_the_spacing_that_one_of_them_has(daemon):
    other = VOLUME + noise(SHAPE, seed=1)
    by_header = daemon.post("fsc", VOLUME, reference=with_steps(other, np.eye(3) * 2)).json
    assert by_header["frequency"] == daemon.post("fsc", VOLUME, reference=other, spacing=2).json["frequency"]


@pytest.mark.parametrize(("scale", "dtype"), [(1e-60, "float32"), (1e-9, "float16")])
def test_a_result_that_would_round_to_nothing_is_refused(daemon, scale, dtype):
    daemon.post("riesz", VOLUME.astype("f8") * scale, dtype=dtype).problem(422, "small", dtype)


def test_an_axis_too_long_to_transform_is_refused(daemon):
    daemon.post("riesz", np.zeros((1, 1, 2**20 + 1), "u1")).problem(413, "axis")
