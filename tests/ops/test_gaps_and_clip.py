"""NaN means no data, and `clip` is a window on the input."""

import io

import mrcfile
import nibabel
import numpy as np
import pytest
from matplotlib.image import imread
from scipy import ndimage

from support.accuracy import assert_near, result_of
from support.jobs import BOUNDARIES, IN_SPACE, ON_VOXELS, required, thorough
from support.nifti_scans import scan
from support.volumes import coloured_noise, scene

SHAPE = (30, 37, 44)
OFFSETS = np.indices(SHAPE) - np.reshape(SHAPE, (3, 1, 1, 1)) / 2
BALL = (OFFSETS**2).sum(0) < 13**2


def in_nan(volume, inside=BALL):
    return np.where(inside, volume, np.nan).astype(np.asarray(volume).dtype)


@pytest.mark.parametrize("operation", IN_SPACE)
def test_nan_and_inf_come_back_as_nan_and_nothing_else_does(daemon, operation):
    volume = in_nan(scene(SHAPE))
    volume[15, 18, 20:22] = np.inf, -np.inf
    reply = daemon.post(operation, volume, **thorough(operation, scene(SHAPE)))
    gaps = ~np.isfinite(volume)
    assert reply.info["nonfinite"] == gaps.sum()
    assert reply.info["parameters"]["nonfinite"] == "keep"
    for channel in reply.array.reshape(-1, *SHAPE):
        assert np.isnan(channel[gaps]).all() and np.isfinite(channel[~gaps]).all()


@pytest.mark.parametrize("dtype", ["f2", "f4", ">f4", "f8"])
@pytest.mark.parametrize("boundary", BOUNDARIES[:3])
def test_a_constant_in_nan_stays_constant_and_has_no_edges(daemon, boundary, dtype):
    volume = np.where(BALL, 700, np.nan).astype(dtype)
    assert (daemon.post("filter", volume, lowpass=6, boundary=boundary).array[BALL] == 700).all()
    assert not daemon.post("congruency", volume, boundary=boundary).array[BALL].any()


def test_two_constants_with_a_gap_between_them_have_no_rim(daemon):
    x = np.indices(SHAPE)[2]
    volume = in_nan(np.where(x < 22, 100, 200).astype("f4"), np.abs(x - 21.5) > 8)
    assert np.nanmax(np.abs(daemon.post("filter", volume, lowpass=5).array - volume)) < 2


def test_the_rim_of_a_smooth_field_is_no_edge(daemon):
    field = coloured_noise(SHAPE, lambda f: np.exp(-200 * f**2))
    field += 5 * field.std()
    rim = BALL & ~ndimage.binary_erosion(BALL)
    kept, zeroed = (
        daemon.post("congruency", in_nan(field), threshold=0, nonfinite=way).array[rim]
        for way in (None, "zero")
    )
    assert zeroed.mean() > 0.4
    assert kept.mean() < zeroed.mean() / 2.5


@pytest.mark.parametrize("name", ["estimates", "beta_0001.nii.gz"])
def test_a_statistical_map_has_no_rim_of_false_edges(daemon, name):
    image = scan(name)
    inside = np.isfinite(image.get_fdata().T)
    edges = daemon.post("congruency", image.to_bytes(), format="npy").array
    core = ndimage.binary_erosion(inside)
    assert np.isnan(edges[~inside]).all()
    assert edges[inside & ~core].mean() < 0.15


def test_only_the_frames_with_gaps_have_them(daemon):
    frames = np.stack([scene(SHAPE), in_nan(scene(SHAPE)), np.full(SHAPE, np.nan, "f4")])
    result = daemon.post("filter", frames, lowpass=4, frames="first").array
    np.testing.assert_array_equal(np.isnan(result), np.isnan(frames))
    assert_near(result[0], daemon.post("filter", frames[0], lowpass=4).array)


def test_gaps_pass_through_float16_headers_and_pictures(daemon, tmp_path):
    volume = in_nan(scene(SHAPE))
    halves = daemon.post("filter", volume, lowpass=4, dtype="float16").array
    np.testing.assert_array_equal(np.isnan(halves), ~BALL)
    (tmp_path / "map.mrc").write_bytes(daemon.post("filter", volume, lowpass=4, format="mrc").ok().body)
    with mrcfile.open(tmp_path / "map.mrc") as written:
        data, header = written.data[BALL], written.header
        stated = [header.dmin, header.dmax, header.dmean, header.rms]
    assert stated == pytest.approx([data.min(), data.max(), data.mean(), data.std()], rel=1e-4)

    picture = imread(io.BytesIO(daemon.post("filter", volume, lowpass=4, format="png").ok().body))
    assert len(np.unique(picture[..., 0])) > 100
    assert (picture == picture[0, 0]).all(axis=-1).mean() > 0.5


@pytest.mark.parametrize("operation", ON_VOXELS)
def test_clip_is_the_same_as_clipping_first(daemon, operation):
    volume = scene((12, 13, 14))
    given = required(operation, volume)
    clipped = {
        name: np.clip(value, 0.5, 6) if name == "reference" else value for name, value in given.items()
    }
    ours = result_of(daemon.post(operation, volume, clip="0.5,6", **given))
    theirs = result_of(daemon.post(operation, np.clip(volume, 0.5, 6), **clipped))
    for column in ("power", "correlation"):
        if isinstance(ours, dict) and column in ours:
            ours, theirs = np.array(ours[column]), np.array(theirs[column])
    assert_near(ours, theirs, 1e-4)


@pytest.mark.parametrize("slope", [2.5, -2.5])
def test_clip_is_in_the_units_that_the_header_scales_to(daemon, slope):
    stored = (40 * scene((12, 13, 14))).astype("i2")
    image = nibabel.Nifti1Image(stored.T, np.eye(4))
    image.header.set_slope_inter(slope, -100)
    result = daemon.post("filter", image.to_bytes(), bfactor=0, clip="-160,240", format="npy").array
    assert_near(result, np.clip(stored * slope - 100, -160, 240))


@pytest.mark.parametrize(("clip", "low", "high"), [("2,", 2, None), (",2", None, 2), (" 1 , 3 ", 1, 3)])
def test_clip_may_leave_a_side_open_and_keeps_gaps(daemon, clip, low, high):
    volume = in_nan(scene(SHAPE))
    result = daemon.post("filter", volume, bfactor=0, clip=clip).array
    np.testing.assert_allclose(result, np.clip(volume, low, high), atol=1e-5)


@pytest.mark.parametrize("clip", ["", "5", "3,1", "2,2", "1,2,3", "a,b", "nan,1", "1;2"])
def test_a_bad_window_is_refused(daemon, clip):
    daemon.post("riesz", scene((4, 5, 6)), clip=clip).problem(400, "clip")
