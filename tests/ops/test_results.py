"""How results are laid out and described: channels, frames, types and tables."""

import csv

import numpy as np
import pytest

from support.accuracy import assert_near, check
from support.client import multipart
from support.jobs import EVERY_CHANNEL, IN_SPACE, required
from support.volumes import noise, scene

SHAPE = (6, 9, 10)
DEFAULT_CHANNELS = {
    "grid": ["magnitude", "ratio_x", "ratio_y", "ratio_z"],
    "normalize": ["x", "y", "z"],
    "riesz": ["x", "y", "z"],
    "monogenic": ["amplitude", "phase"],
    "congruency": ["congruency"],
}


@pytest.mark.parametrize("operation", DEFAULT_CHANNELS)
def test_default_channels(daemon, operation):
    assert daemon.post(operation, noise(SHAPE)).ok().info["channels"] == DEFAULT_CHANNELS[operation]


@pytest.mark.parametrize("operation", EVERY_CHANNEL)
def test_each_channel_can_be_had_alone_and_all_in_any_order(daemon, operation):
    volume = scene(SHAPE)
    names = EVERY_CHANNEL[operation].split(",")[::-1]
    assert check(daemon, operation, volume, outputs=",".join(names)).info["channels"] == names
    for name in names:
        assert check(daemon, operation, volume, outputs=name).array.shape == SHAPE


@pytest.mark.parametrize("shape", [(12, 14), (30,), (1, 5, 12, 14), (5, 12, 14, 1)], ids=str)
def test_missing_axes_have_length_one_and_extra_ones_are_dropped(daemon, shape):
    volume = noise(shape)
    as_3d = volume.reshape((1, 1, *volume.squeeze().shape)[-3:])
    np.testing.assert_array_equal(daemon.post("riesz", volume).array, check(daemon, "riesz", as_3d).array)


def test_frames_may_be_the_last_axis(daemon):
    frames = noise((3, *SHAPE))
    last = daemon.post("riesz", np.moveaxis(frames, 0, -1).copy(), frames="last").array
    np.testing.assert_array_equal(last, check(daemon, "riesz", frames).array)


def test_a_raw_result_is_the_npy_without_its_header(daemon):
    frames = noise((2, *SHAPE))
    raw = daemon.post("monogenic", frames, frames="first", format="raw").ok().body
    assert raw == daemon.post("monogenic", frames, frames="first").array.tobytes()


@pytest.mark.parametrize("operation", ["grid", *IN_SPACE])
def test_float16_is_the_float32_result_rounded(daemon, operation):
    volume = scene((7, 9, 11))
    parameters = required(operation, volume)
    single, half = (
        daemon.post(operation, volume, dtype=name, **parameters).array for name in (None, "float16")
    )
    assert (single.dtype, half.dtype) == (np.float32, np.float16)
    np.testing.assert_array_equal(half, single.astype("f2"))


def test_float16_reaches_its_subnormals_and_its_largest_value(daemon):
    for value in (3e-7, -6e-5, 65519):
        reply = daemon.post("filter", np.full(SHAPE, value, "f4"), lowpass=3, dtype="float16")
        np.testing.assert_array_equal(reply.array, np.float16(value))
    daemon.post("filter", np.full(SHAPE, 65520, "f4"), lowpass=3, dtype="float16").problem(422, "float16")


def test_an_axis_of_its_own_overrides_the_common_spacing(daemon):
    info = check(daemon, "riesz", noise(SHAPE), spacing=2, dz=5).info
    assert [info[name] for name in ("nx", "ny", "nz", "dx", "dy", "dz")] == [10, 9, 6, 2, 2, 5]


def test_the_resolved_parameters_are_reported(daemon):
    parameters = daemon.post("congruency", scene(SHAPE), dx=1, dy=2, dz=4, scales=3).ok().info["parameters"]
    expected = {"scales": 3, "wavelength": 6, "multiplier": 2.1, "bandwidth": 0.55, "boundary": "mirror"}
    assert {name: parameters[name] for name in expected} == pytest.approx(expected)


@pytest.mark.parametrize(("operation", "column"), [("spectrum", "power"), ("fsc", "correlation")])
@pytest.mark.parametrize("frames", [1, 2])
def test_csv_holds_the_same_table_as_json(daemon, operation, column, frames):
    volume = noise((frames, *SHAPE)) + 1
    parameters = required(operation, volume) | {"frames": "first"}
    document = daemon.post(operation, volume, **parameters).json
    tables = document["frames"] if frames > 1 else [document]
    reply = daemon.post(operation, volume, format="csv", **parameters)
    assert reply.headers.get_content_type() == "text/csv"
    rows = list(csv.DictReader(reply.text.splitlines()))
    for name in ("frequency", column, "count"):
        assert_near([float(row[name]) for row in rows], np.concatenate([t[name] for t in tables]), 1e-7)


def test_a_null_correlation_is_an_empty_csv_field(daemon):
    text = daemon.post("fsc", noise(SHAPE), reference=np.zeros(SHAPE), format="csv").text
    assert {row["correlation"] for row in csv.DictReader(text.splitlines())} == {""}


def test_parameters_may_be_fields_of_the_form(daemon):
    volume, mask = scene(SHAPE), np.ones(SHAPE, "u1")
    form = multipart({"mask": mask, "volume": volume}, {"scales": 3, "dz": 2})
    expected = check(daemon, "congruency", volume, mask=mask, scales=3, dz=2).body
    assert daemon.request("POST", "/v1/congruency", *form).ok().body == expected
