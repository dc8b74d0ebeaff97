"""whiten lifts signal and not emptiness, and gives a variance of 1."""

import numpy as np
import pytest

from support.accuracy import assert_near, check
from support.jobs import BOUNDARIES
from support.scans import public_scan
from support.volumes import coloured_noise, noise, radial_frequency, scene

CUBE = (48, 48, 48)


def power_of(volume):
    return np.abs(np.fft.fftn(volume - volume.mean())) ** 2


def share_past_nyquist(volume):
    power = power_of(volume)
    return power[radial_frequency(volume.shape) > 0.5].sum() / power.sum()


def band_powers(volume, edges):
    r, power = radial_frequency(volume.shape), power_of(volume) / volume.size
    return np.histogram(r, edges, weights=power)[0] / np.histogram(r, edges)[0]


def strongest_face(white):
    faces = (np.moveaxis(white, axis, 0)[[0, -1]] for axis in range(3))
    return max(face.std() for face in faces) / white[2:-2, 2:-2, 2:-2].std()


def red(r):
    return 1 / (0.1 + 4 * r)


@pytest.mark.parametrize("floor", [1e-5, 1e-3, 1e-2])
def test_the_empty_corners_of_a_map_stay_empty(daemon, floor):
    from_centre = np.linalg.norm(np.indices(CUBE) - 23.5, axis=0)
    envelope = np.cos(np.pi / 2 * np.minimum(from_centre / 24, 1)) ** 2
    volume = envelope * coloured_noise(CUBE, lambda r: np.where(r < 0.45, red(r), floor))
    white = check(daemon, "whiten", volume).array
    assert share_past_nyquist(white) < 0.03
    powers = band_powers(white, np.linspace(0.1, 0.4, 7))
    np.testing.assert_allclose(powers, powers.mean(), rtol=0.15)


@pytest.mark.parametrize("dz", [1, 5])
@pytest.mark.parametrize("shape", [CUBE, (1, 300, 300), (4, 160, 160)], ids=str)
def test_white_noise_stays_as_it_is(daemon, shape, dz):
    volume = noise(shape)
    assert_near(daemon.post("whiten", 3 * volume + 50, dz=dz).array, volume, 0.05)


def test_a_few_slices_are_whitened_in_their_plane(daemon):
    slices = np.repeat(coloured_noise((1, 128, 128), red), 3, axis=0)
    powers = band_powers(daemon.post("whiten", slices).array[1], [0.04, 0.08, 0.12])
    assert powers[0] == pytest.approx(powers[1], rel=0.3)


@pytest.mark.parametrize("boundary", BOUNDARIES)
@pytest.mark.parametrize("shape", [(20, 31, 26), (1, 40, 33), (2, 3, 4)], ids=str)
def test_the_variance_is_1_under_every_boundary(daemon, shape, boundary):
    white = daemon.post("whiten", scene(shape) + 1000, boundary=boundary).array
    assert (white.mean(), white.var()) == pytest.approx((0, 1), abs=1e-4)


@pytest.mark.parametrize("boundary", BOUNDARIES)
def test_strength_0_only_takes_the_mean_away(daemon, boundary):
    volume = scene((20, 31, 26))
    assert_near(daemon.post("whiten", volume, strength=0, boundary=boundary).array, volume - volume.mean())


def test_the_faces_of_a_scan_that_fills_its_box_do_not_stand_out(daemon):
    volume = coloured_noise((64, 64, 64), red)[:30, :40, :50] + np.linspace(0, 20, 50)
    assert strongest_face(daemon.post("whiten", volume).array) < 1.2


@pytest.mark.parametrize("order", [None, 2])
def test_lowpass_is_that_of_filter(daemon, order):
    volume = scene(CUBE)
    white = daemon.post("whiten", volume).array
    filtered = daemon.post("filter", white, lowpass=7, order=order, spacing=1.5).array
    assert_near(
        daemon.post("whiten", volume, lowpass=7, order=order, spacing=1.5).array,
        filtered / filtered.std(),
        1e-4,
    )


def test_what_is_in_the_mask_becomes_white_whatever_lies_outside(daemon):
    shape = (48, 48, 72)
    mask = np.indices(shape)[2] < 48
    volume = coloured_noise(shape, red) + np.where(np.indices(shape)[2] < 54, 0, 30 * noise(shape, 1))
    inside = check(daemon, "whiten", volume, mask=mask.astype("u1")).array[..., :48]
    assert inside.var() == pytest.approx(1, abs=1e-4)
    np.testing.assert_allclose(band_powers(inside, np.linspace(0.1, 0.5, 5)), 1, atol=0.2)


def test_gaps_do_not_count_in_the_variance(daemon):
    volume = coloured_noise(CUBE, red)
    volume[:, :, 20:] = np.nan
    white = daemon.post("whiten", volume).array
    np.testing.assert_array_equal(np.isnan(white), np.isnan(volume))
    assert np.nanvar(white) == pytest.approx(1, abs=1e-4)


@pytest.mark.parametrize("name", ["betaGal.mrc", "emd_5625.map", "clean70SRibosome_vol.npy"])
def test_the_corners_of_a_real_map_stay_empty(daemon, name):
    assert share_past_nyquist(daemon.post("whiten", public_scan(daemon, name)[0]).array) < 0.03


@pytest.mark.parametrize("name", ["example_ct_sm.nii.gz", "anatomical.nii", "img3d.tif"])
def test_the_faces_of_a_real_scan_do_not_stand_out(daemon, name):
    assert strongest_face(daemon.post("whiten", public_scan(daemon, name)[0]).array) < 1.5
