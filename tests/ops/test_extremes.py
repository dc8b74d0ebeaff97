"""Values at the ends of float32, values that are not numbers, and volumes with nothing in them."""

import numpy as np
import pytest

from support.accuracy import assert_map_near, assert_near, check, result_of
from support.jobs import BOUNDARIES, EVERY_CHANNEL, ON_VOXELS, OPERATIONS, required, thorough
from support.volumes import noise, scene

SHAPE = (10, 13, 12)


@pytest.mark.parametrize("scale", [1e-30, 1e30])
@pytest.mark.parametrize("operation", ON_VOXELS)
def test_data_near_the_ends_of_float32(daemon, operation, scale):
    volume = scene(SHAPE) * np.float32(scale)
    check(daemon, operation, volume, **thorough(operation, volume))


@pytest.mark.parametrize("scale", [1e-60, 1e60])
@pytest.mark.parametrize("operation", ["congruency", "whiten", "spectrum"])
def test_float64_data_beyond_float32_where_the_result_fits(daemon, operation, scale):
    check(daemon, operation, scene(SHAPE).astype(float) * scale)


def test_a_threshold_is_in_the_units_of_the_data(daemon):
    check(daemon, "congruency", scene(SHAPE) * np.float32(1e25), threshold=5e24)


@pytest.mark.parametrize("operation", ["match", "fsc"])
def test_two_volumes_of_very_different_scale(daemon, operation):
    volume = noise(SHAPE)
    check(daemon, operation, volume * np.float32(1e-25), reference=scene(SHAPE) * np.float32(1e25))


@pytest.mark.parametrize(
    ("operation", "volume", "parameters"),
    [
        ("normalize", noise(SHAPE) * np.float32(5e37), {"by": "none"}),
        ("riesz", noise(SHAPE).astype(float) * 1e50, {}),
        ("monogenic", noise(SHAPE).astype(float) * 1e50, {}),
        ("filter", noise(SHAPE), {"bfactor": -2000}),
        ("riesz", noise(SHAPE) * 1e6, {"dtype": "float16"}),
        ("grid", noise(SHAPE), {"dtype": "float16", "units": "physical", "spacing": 1e-6}),
    ],
)
def test_a_result_that_cannot_be_stored_is_refused(daemon, operation, volume, parameters):
    assert daemon.post(operation, volume, **parameters).problem(422)["code"] == "overflow"
    check(daemon, "riesz", noise(SHAPE))


def holed(dtype="f4"):
    volume = scene(SHAPE).astype(dtype) + 5
    volume[0, 0, 0], volume[4, 5, 6], volume[-1, -1, -1] = np.nan, np.inf, -np.inf
    return volume


@pytest.mark.parametrize("dtype", ["f2", "f4", ">f4", "f8"])
@pytest.mark.parametrize("nonfinite", ["zero", "mean"])
def test_nonfinite_voxels_are_replaced_and_counted(daemon, nonfinite, dtype):
    volume = holed(dtype)
    finite = np.isfinite(volume)
    mended = np.where(
        finite, volume.astype(float), volume[finite].mean(dtype=float) if nonfinite == "mean" else 0
    )
    reply = daemon.post("filter", volume, lowpass=3, nonfinite=nonfinite)
    assert reply.info["nonfinite"] == 3
    assert_near(reply.array, check(daemon, "filter", mended, lowpass=3).array)


@pytest.mark.parametrize("shape", [(5, 64, 64), (3, 240, 240), (7, 51, 70)])
@pytest.mark.parametrize("background", [np.nan, 1e-30])
def test_a_float32_volume_whose_background_is_nan_or_next_to_nothing(daemon, shape, background):
    volume = scene(shape).astype("f4")
    volume[:, : shape[1] * 2 // 3] *= background
    mended = np.nan_to_num(volume).astype("f8")
    reply = daemon.post("congruency", volume, threshold=0.01, nonfinite="zero")
    assert reply.info["nonfinite"] == np.isnan(volume).sum()
    assert_map_near(reply.array, check(daemon, "congruency", mended, threshold=0.01).array)
    assert_near(
        daemon.post("filter", volume, lowpass=3, nonfinite="zero").array,
        check(daemon, "filter", mended, lowpass=3).array,
    )


@pytest.mark.parametrize("operation", ON_VOXELS)
def test_nonfinite_voxels_can_be_an_error(daemon, operation):
    parameters = required(operation, scene(SHAPE)) | {"nonfinite": "error"}
    daemon.post(operation, holed(), **parameters).problem(422, "NaN")
    assert daemon.post(operation, scene(SHAPE), **parameters).ok().info["nonfinite"] == 0


def test_nonfinite_voxels_are_counted_in_every_frame_and_part(daemon):
    assert daemon.post("riesz", np.stack([holed(), holed()]), frames="first").ok().info["nonfinite"] == 6
    assert daemon.post("fsc", scene(SHAPE), reference=holed()).ok().info["nonfinite"] == 3


def test_nonfinite_voxels_are_counted_once_however_often_they_are_mirrored(daemon):
    assert daemon.post("riesz", holed(), boundary="mirror").ok().info["nonfinite"] == 3


@pytest.mark.parametrize("nonfinite", ["zero", "mean"])
def test_a_volume_of_nothing_but_nan_is_a_volume_of_zeros(daemon, nonfinite):
    reply = daemon.post("filter", np.full(SHAPE, np.nan, "f4"), lowpass=3, nonfinite=nonfinite)
    assert not reply.array.any()
    assert reply.info["nonfinite"] == np.prod(SHAPE)


FEATURELESS = {
    "zeros": np.zeros(SHAPE, "f4"),
    "constant": np.full(SHAPE, 1234.567, "f4"),
    "constant float64": np.full(SHAPE, 0.1),
    "single voxel": np.full((1, 1, 1), 7, "u1"),
}


@pytest.mark.parametrize("kind", FEATURELESS)
@pytest.mark.parametrize("operation", OPERATIONS)
def test_featureless_volumes_agree_with_the_reference(daemon, operation, kind):
    volume = FEATURELESS[kind]
    parameters = thorough(operation, scene(volume.shape))
    check(daemon, operation, volume, **parameters)


@pytest.mark.parametrize("kind", FEATURELESS)
@pytest.mark.parametrize("operation", ["riesz", "monogenic", "congruency", "whiten", "normalize"])
def test_featureless_volumes_give_exact_zeros(daemon, operation, kind):
    assert not daemon.post(operation, FEATURELESS[kind], outputs=EVERY_CHANNEL.get(operation)).array.any()


@pytest.mark.parametrize("boundary", BOUNDARIES)
def test_a_constant_has_no_congruency_under_any_boundary(daemon, boundary):
    assert not daemon.post("congruency", FEATURELESS["constant"], boundary=boundary, pad=4).array.any()


@pytest.mark.parametrize("by", ["magnitude", "amplitude"])
def test_normalizing_a_constant_divides_by_no_zero(daemon, by):
    assert not daemon.post("normalize", FEATURELESS["constant"], by=by).array.any()


def test_nothing_correlates_with_zeros(daemon):
    table = result_of(check(daemon, "fsc", scene(SHAPE), reference=FEATURELESS["zeros"]))
    assert set(table["correlation"]) == {None}


@pytest.mark.parametrize("values", [(0, 1), (-1, 0)], ids=str)
def test_congruency_of_a_two_valued_volume(daemon, values):
    # With -1 and 0, every voxel is 0 or the minimum: none is left to measure noise on.
    check(daemon, "congruency", np.where(scene((16, 18, 20)) > 3, *values[::-1]).astype("i1"))
