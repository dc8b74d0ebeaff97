"""Other programs' conventions, by closed forms: what test_peer_results.py checks by their own results."""

import numpy as np
import pytest
from scipy import integrate, special

from support.accuracy import assert_near
from support.volumes import wave_angle

pytestmark = pytest.mark.unsanitized


def log_gabor(frequency, wavelength):
    """With the bandwidth that Kovesi and Bridge both use."""
    return np.exp(-(np.log(frequency * wavelength) ** 2) / (2 * np.log(0.55) ** 2))


@pytest.mark.parametrize("shape", [(9, 15, 21), (12, 12, 12)], ids=["odd", "even cube"])
def test_diplibs_riesz_points_along_the_cycles_per_volume(daemon, shape):
    angle = wave_angle(shape, (6, -2, 3) if shape[0] % 2 else (4, -2, 4))
    direction = np.array([6, -2, 3]) / 7 if shape[0] % 2 else np.array([2, -1, 2]) / 3
    result = daemon.post("riesz", np.cos(angle), units="index", dz=3).array
    assert_near(result, np.multiply.outer(direction, np.sin(angle)))


@pytest.mark.parametrize("cycles", [(1, 2, 0), (4, -3, 2), (9, 7, -6)], ids=str)
def test_bridges_monogenic_signal_has_no_cutoff(daemon, cycles):
    shape = (15, 16, 21)
    angle, wavevector = wave_angle(shape, cycles), np.divide(cycles, shape[::-1])
    frequency = np.linalg.norm(wavevector)
    parameters = {"wavelength": 3, "cutoff": 0, "boundary": "periodic", "outputs": "even,odd_x,odd_y,odd_z"}
    signal = [np.cos(angle), *np.multiply.outer(wavevector / frequency, np.sin(angle))]
    result = daemon.post("monogenic", np.cos(angle), **parameters).array
    assert_near(result, log_gabor(frequency, 3) * np.array(signal))


def test_teamtomos_grid_is_numpys_shifted_frequencies(daemon):
    vectors = [np.fft.fftshift(np.fft.fftfreq(n, d)) for n, d in [(15, 2.5), (20, 1), (17, 0.8)]]
    k = np.array(np.meshgrid(*vectors, indexing="ij")[::-1])
    length = np.linalg.norm(k, axis=0)
    result = daemon.get("/v1/grid", nx=17, ny=20, nz=15, units="physical", dx=0.8, dy=1, dz=2.5).array
    np.testing.assert_allclose(result, [length, *(k / np.where(length > 0, length, 1))], rtol=1e-6)


def test_kovesis_congruency_of_a_slanted_square_wave(daemon):
    """phasecongmono with its defaults. Each band's response is a sum over the wave's harmonics."""
    shape, cycles, threshold = (1, 60, 81), np.array([2, 1, 0]), 0.05
    harmonics = np.arange(1, 20, 2)
    angles = np.multiply.outer(harmonics, wave_angle(shape, cycles))
    frequencies = harmonics * np.linalg.norm(cycles / shape[::-1])
    gains = log_gabor(frequencies, 3 * 2.1 ** np.arange(4)[:, None]) / (1 + (frequencies / 0.45) ** 30)
    bands = np.tensordot(gains / harmonics, np.exp(1j * angles), 1)  # odd and even as one complex number
    amplitudes, energy = np.abs(bands), np.abs(bands.sum(0))
    width = (amplitudes.sum(0) / (amplitudes.max(0) + 1e-4) - 1) / 3
    agreement = np.maximum(1 - 1.5 * np.arccos(energy / (amplitudes.sum(0) + 1e-4)), 0)
    expected = (
        special.expit(10 * (width - 0.5)) * agreement * np.maximum(energy - threshold, 0) / (energy + 1e-4)
    )

    image = np.tensordot(1 / harmonics, np.sin(angles), 1)
    result = daemon.post("congruency", image, threshold=threshold, boundary="periodic").array
    assert expected.max() > 0.5
    assert np.abs(result - expected).max() < 0.005 * expected.max()


@pytest.mark.parametrize("x", [16, 1], ids=["middle", "beside a face"])
def test_ibsis_riesz_of_a_log_of_an_impulse(daemon, x):
    """Map 9.a. The response to -i u_x H(k) is (x / r) 4 pi times the integral of k^2 H(k) j_1(2 pi k r)."""
    impulse = np.zeros((32, 32, 32), "u1")
    impulse[16, 16, x] = 255
    offsets = np.indices(impulse.shape) - np.reshape([16, 16, x], (3, 1, 1, 1))
    distance = np.linalg.norm(offsets, axis=0)
    radii, which = np.unique(distance, return_inverse=True)
    k = np.linspace(0, 1, 500)  # in cycles per voxel, of which sigma is 1.5
    gain = -((2 * np.pi * k) ** 2) * np.exp(-2 * (np.pi * 1.5 * k) ** 2)
    profile = integrate.simpson(
        4 * np.pi * k**2 * gain * special.spherical_jn(1, 2 * np.pi * np.outer(radii, k)), x=k
    )
    expected = 255 * offsets[2] / np.maximum(distance, 1) * profile[which].reshape(impulse.shape)

    result = daemon.post("riesz", impulse, spacing=2, band="log", sigma=3, boundary="zero", outputs="x").array
    assert np.abs(result - expected).max() < 0.01 * np.abs(expected).max()
