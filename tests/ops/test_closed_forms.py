"""Results that are known on paper, so that the daemon and the reference cannot share a mistake."""

from itertools import combinations_with_replacement

import numpy as np
import pytest

from support.accuracy import assert_near
from support.volumes import SKEWED_STEPS, noise, wave_angle, with_steps

SHAPE = (18, 20, 25)
CYCLES = np.array([3, -2, 1])
ANGLE = wave_angle(SHAPE, CYCLES)
COSINE, SINE = np.cos(ANGLE), np.sin(ANGLE)
WAVEVECTOR = CYCLES / SHAPE[::-1]
FREQUENCY = np.linalg.norm(WAVEVECTOR)


def test_the_grid_has_one_patched_bin_and_it_is_exactly_zero(daemon):
    reply = daemon.get("/v1/grid", nx=256, ny=256, nz=192)
    grid = reply.array
    assert (grid.shape, grid.dtype) == ((4, 192, 256, 256), np.float32)
    assert reply.info["patched"] == 1
    assert grid[:, 96, 128, 128].tolist() == [0, 0, 0, 0]
    assert np.count_nonzero(grid[0] == 0) == 1
    assert np.isfinite(grid).all()
    np.testing.assert_allclose(grid[:, 96 + 6, 128 - 3, 128 + 2], [7, 2 / 7, -3 / 7, 6 / 7], rtol=1e-6)


@pytest.mark.parametrize("channel", ["ratio_x", "ratio_y", "ratio_z"])
def test_each_ratio_is_patched_when_asked_for_alone(daemon, channel):
    reply = daemon.get("/v1/grid", nx=5, ny=4, nz=3, outputs=channel)
    assert reply.array[1, 2, 2] == 0
    assert reply.info["patched"] == 1


def test_the_frequency_vectors_are_shifted(daemon):
    size = {"nx": 4, "ny": 5, "nz": 1, "format": "json"}
    vectors = daemon.get("/v1/grid", **size).json
    assert [vectors[axis] for axis in "xyz"] == [[-2, -1, 0, 1], [-2, -1, 0, 1, 2], [0]]
    assert daemon.get("/v1/grid", **size, units="physical", dx=0.5).json["x"] == [-1, -0.5, 0, 0.5]


def test_the_spectrum_of_a_cosine_is_two_peaks_about_the_centre(daemon):
    centre = np.array(SHAPE) // 2
    expected = np.zeros(SHAPE, complex)
    expected[tuple(centre + CYCLES[::-1])] = ANGLE.size / 2 * np.exp(0.4j)
    expected[tuple(centre - CYCLES[::-1])] = ANGLE.size / 2 * np.exp(-0.4j)
    spectrum = daemon.post("normalize", np.cos(ANGLE + 0.4), by="none").array
    assert spectrum.dtype == np.complex64
    assert_near(spectrum, expected)


@pytest.mark.parametrize(
    "steps", [np.eye(3), np.diag([0.5, 1.2, 3.0]), SKEWED_STEPS], ids=["1", "thick", "skew"]
)
def test_riesz_of_a_cosine_is_a_sine_along_the_wave(daemon, steps):
    # These steps are upper triangular, which makes the world's axes those of the result.
    wavevector = np.linalg.solve(steps.T, WAVEVECTOR)
    direction = wavevector / np.linalg.norm(wavevector)
    file = with_steps(COSINE, steps)
    assert_near(daemon.post("riesz", file, format="npy").array, np.multiply.outer(direction, SINE))

    outputs = "direction_x,direction_y,direction_z"
    found = daemon.post("monogenic", file, format="npy", boundary="periodic", outputs=outputs).array
    assert np.abs(found[:, SINE > 0.5].T - direction).max() < 1e-4


def test_turning_the_volume_in_the_scanner_changes_nothing(daemon):
    rotation = np.linalg.qr(noise((3, 3)).astype(float))[0]
    plain, turned = (
        daemon.post("riesz", with_steps(noise(SHAPE), steps), format="npy").array
        for steps in (SKEWED_STEPS, rotation @ SKEWED_STEPS)
    )
    assert_near(turned, plain)


def test_a_nyquist_wave_has_no_odd_part(daemon):
    stripes = np.cos(wave_angle((6, 6, 8), (4, 0, 0)))
    x, xx = daemon.post("riesz", stripes, outputs="x,xx").array
    assert np.abs(x).max() < 1e-6
    assert_near(xx, -stripes)


def test_second_order_components_sum_to_minus_the_volume(daemon):
    volume = noise((12, 14, 16))
    assert_near(daemon.post("riesz", volume, outputs="xx,yy,zz").array.sum(0), volume.mean() - volume)


@pytest.mark.parametrize("order", [1, 2, 3, 4])
def test_the_components_of_one_order_keep_the_energy(daemon, order):
    volume = noise((9, 11, 15))
    names = ["".join(letters) for letters in combinations_with_replacement("xyz", order)]
    components = daemon.post("riesz", volume, outputs=names).array.astype(float)
    assert (components**2).sum() == pytest.approx(volume.var() * volume.size, rel=1e-5)


def test_a_wave_at_the_centre_of_the_band_keeps_its_amplitude_and_phase(daemon):
    band = {"wavelength": 1 / FREQUENCY, "cutoff": 0, "boundary": "periodic"}
    amplitude, phase = daemon.post("monogenic", 5 * COSINE + 40, **band).array
    assert_near(amplitude, np.full(SHAPE, 5))
    assert_near(phase, np.arccos(COSINE))


@pytest.mark.parametrize(
    ("parameters", "gain", "mean_gain"),
    [
        ({"lowpass": 1 / FREQUENCY}, 0.5, 1),
        ({"highpass": 2 / FREQUENCY, "order": 1}, 0.8, 0),
        ({"bfactor": 4 / FREQUENCY**2}, 1 / np.e, 1),
        ({"power": 2}, (2 * np.pi * FREQUENCY) ** 2, 0),
    ],
)
def test_filters_scale_a_wave_by_their_gain(daemon, parameters, gain, mean_gain):
    assert_near(
        daemon.post("filter", COSINE + 3, boundary="periodic", **parameters).array,
        gain * COSINE + 3 * mean_gain,
    )


def test_the_shells_hold_every_bin_and_all_the_energy(daemon):
    volume = noise(SHAPE).astype(float) + 2
    table = daemon.post("spectrum", volume, dz=1.7).json
    assert sum(table["count"]) == volume.size
    assert (table["frequency"][0], table["count"][0]) == (0, 1)
    assert np.dot(table["power"], table["count"]) == pytest.approx((volume**2).sum(), rel=1e-5)


def test_a_bin_exactly_between_two_shells_goes_to_the_upper(daemon):
    # The shells are 1/4 wide. Along x, bins lie at 0.5, 1, 1.5 and 2 widths; (1.5, 2) lies at 2.5.
    assert daemon.post("spectrum", noise((1, 4, 8))).json["count"] == [1, 14, 14, 3]


@pytest.mark.parametrize("factor", [3, -0.5])
def test_a_volume_correlates_fully_with_a_multiple_of_itself(daemon, factor):
    volume = noise(SHAPE) + 1
    table = daemon.post("fsc", volume, reference=factor * volume).json
    np.testing.assert_allclose(table["correlation"], np.sign(factor), atol=1e-5)
    assert table["resolution"] == {"0.143": None, "0.5": None}
