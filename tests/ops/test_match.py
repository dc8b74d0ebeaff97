"""match changes sharpness and not intensities: known blurs, and references that differ in all else."""

import numpy as np
import pytest
from scipy import fft, ndimage

from support.accuracy import assert_near, check
from support.jobs import BOUNDARIES
from support.scans import public_scan
from support.volumes import coloured_noise, noise, scene, with_steps

SHAPE = (36, 44, 40)
SCANS = ["brain1_image.nrrd", "example_ct_sm.nii.gz", "avg152T1_LR_nifti2.nii.gz", "betaGal.mrc"]


def head(seed=0):
    """A textured ball of 100 in air of 0, cut by a face. Also the masks of its depth and of far air."""
    radius = np.linalg.norm(np.indices(SHAPE) - np.reshape([8, 22, 19], (3, 1, 1, 1)), axis=0)
    return (radius < 15) * (100 + 40 * texture(SHAPE, seed)), radius < 11, radius > 19


def texture(shape, seed=0):
    return coloured_noise(shape, lambda r: 1 / (0.3 + 12 * r), seed)


def rms(values):
    return np.sqrt(np.mean(np.square(values, dtype=float)))


def assert_same(result, volume, bound=1e-4):
    assert rms(result - volume) <= bound * volume.std()


@pytest.mark.parametrize("boundary", BOUNDARIES)
def test_the_scale_offset_and_padding_of_the_reference_change_nothing(daemon, boundary):
    volume = scene(SHAPE) + 20
    for model in (volume, 4 * volume - 9, np.pad(volume, 30), np.pad(volume, (0, 3), constant_values=-2048)):
        assert_same(daemon.post("match", volume, reference=model, boundary=boundary).array, volume)


@pytest.mark.parametrize("boundary", BOUNDARIES)
def test_strength_0_returns_the_input(daemon, boundary):
    volume = scene(SHAPE)
    reply = daemon.post("match", volume, reference=noise((9, 30, 22)), strength=0, boundary=boundary)
    assert_same(reply.array, volume)


@pytest.mark.parametrize("shape", [(1, 50, 60), (3, 4, 5), (20, 1, 17)], ids=str)
@pytest.mark.parametrize(("dtype", "flat"), [("<f4", np.nan), (">i2", -1000), ("u1", 255)])
def test_padding_of_the_volume_changes_nothing(daemon, shape, dtype, flat):
    model = (10 * scene(shape) + 50).astype(dtype)
    volume = np.pad(model, [(2, 5) if n > 1 else (0, 0) for n in shape], constant_values=flat)
    matched = daemon.post("match", np.asfortranarray(volume), reference=model).array
    np.testing.assert_allclose(matched, volume, atol=0.5 if np.isnan(flat) else 0.01)


def test_padded_frames_are_each_matched(daemon):
    frames = np.pad([scene(SHAPE), 3 * scene(SHAPE)], [(0, 0), (2, 0), (1, 4), (0, 3)])
    assert_same(daemon.post("match", frames, reference=scene(SHAPE), frames="first").array, frames)


def test_a_blur_is_undone_and_tissue_and_air_keep_their_means(daemon):
    sharp, tissue, air = head()
    blurred = ndimage.gaussian_filter(sharp, 1)
    matched = check(daemon, "match", blurred, reference=5 * sharp + 300).array
    assert rms(matched - sharp) < rms(blurred - sharp) / 3
    assert matched[tissue].mean() == pytest.approx(blurred[tissue].mean(), abs=1)
    assert matched[air].mean() == pytest.approx(0, abs=0.1)


def test_a_blur_is_copied_from_another_subject(daemon):
    volume = texture((64, 64, 64))
    matched = daemon.post(
        "match", volume, reference=ndimage.gaussian_filter(texture((50, 70, 80), 1), 1)
    ).array
    assert_same(matched, ndimage.gaussian_filter(volume, 1), 0.15)


def test_the_shading_of_the_reference_is_not_painted_on(daemon):
    volume = 100 + 10 * texture(SHAPE)
    shading = 30 * np.cos(np.pi * (np.arange(SHAPE[2]) + 0.5) / SHAPE[2])
    assert_same(daemon.post("match", volume, reference=volume + shading).array, volume, 0.01)


def test_the_rounding_of_integers_is_not_sharpened(daemon):
    sharp = 20 * texture(SHAPE)
    blurred = ndimage.gaussian_filter(sharp, 1.2).round()
    as_integers = check(daemon, "match", blurred.astype("i2"), reference=sharp).array
    as_floats = daemon.post("match", blurred, reference=sharp).array
    assert rms(as_integers - sharp) < 0.9 * rms(as_floats - sharp)


def test_a_coarser_reference_takes_no_fine_detail_away(daemon):
    volume = texture((64, 64, 64))
    coarse = fft.idctn(fft.dctn(volume)[:32, :32, :32])
    reply = daemon.post(
        "match", with_steps(volume, np.eye(3)), reference=with_steps(coarse, 2 * np.eye(3)), format="npy"
    )
    assert_same(reply.array, volume, 0.03)


def test_a_reference_in_another_unit_is_refused(daemon):
    volume, model = (with_steps(noise((8, 8, 8)), size * np.eye(3)) for size in (1, 1000))
    daemon.post("match", volume, reference=model).problem(422, "spacing", "1000")


@pytest.mark.parametrize("boundary", BOUNDARIES)
def test_intensity_reference_takes_over_scale_and_offset(daemon, boundary):
    volume = scene(SHAPE)
    model = np.pad(4 * volume - 1000, 5)
    reply = check(daemon, "match", volume, reference=model, intensity="reference", boundary=boundary, pad=4)
    assert_same(reply.array, 4 * volume - 1000)


def test_a_constant_reference_has_no_sharpness_to_give(daemon):
    volume, flat = scene(SHAPE), np.full(SHAPE, 7, "f4")
    assert_same(daemon.post("match", volume, reference=flat).array, volume)
    assert_near(daemon.post("match", volume, reference=flat, intensity="reference").array, flat)


def test_only_what_is_in_the_mask_is_measured(daemon):
    sharp = texture((48, 48, 64))
    blurred = ndimage.gaussian_filter(sharp, 0.7)
    mask = np.indices(sharp.shape)[2] < 40
    volume = np.where(mask, blurred, 2 * sharp)
    matched = check(daemon, "match", volume, reference=sharp, mask=mask.astype("u1")).array
    assert rms((matched - sharp)[..., :30]) < rms(blurred - sharp) / 3


def test_gaps_stay_and_count_once(daemon):
    model = texture(SHAPE)
    volume = ndimage.gaussian_filter(model, 0.7)
    volume[10:14, 10:14, 10:14] = np.nan
    reply = daemon.post("match", volume, reference=model, intensity="reference", boundary="smooth")
    np.testing.assert_array_equal(np.isnan(reply.array), np.isnan(volume))
    assert np.nanstd(reply.array) == pytest.approx(model.std(), rel=1e-4)
    assert reply.info["nonfinite"] == 64


@pytest.mark.parametrize("name", SCANS)
def test_a_real_scan_is_matched_to_itself_however_that_is_scaled_padded_or_blurred(daemon, name):
    scan, spacing = public_scan(daemon, name)
    sizes = dict(zip(("dx", "dy", "dz"), spacing, strict=True))
    for model in (4 * scan, np.pad(scan, 30)):
        assert_same(daemon.post("match", scan, reference=model, **sizes).array, scan, 1e-3)
    blurred = ndimage.gaussian_filter(scan, spacing.min() / spacing[::-1])
    assert rms(daemon.post("match", blurred, reference=scan, **sizes).array - scan) < rms(blurred - scan) / 4
