"""A negative B-factor is bounded, and a band that the volume cannot hold is refused."""

import shutil
import subprocess

import mrcfile
import numpy as np
import pytest

from support.accuracy import assert_near
from support.volumes import coloured_noise, noise, radial_frequency, scene, wave_angle, with_steps

pytestmark = pytest.mark.unsanitized

VOXEL = 0.834


def simulated_map(side=64):
    """Signal that falls off with a B-factor of 100, over a floor of noise."""
    shape = (side,) * 3
    signal = coloured_noise(shape, lambda f: np.exp(-100 * (f / VOXEL) ** 2 / 4))
    return (signal + 0.1 * signal.std() * noise(shape, 1)).astype("f4")


def inner_correlation(one, other):
    inner = (slice(8, -8),) * 3
    return np.corrcoef(one[inner].ravel(), other[inner].ravel())[0, 1]


def test_sharpening_with_a_lowpass_restores_the_signal_and_nothing_beyond_it(daemon):
    volume = simulated_map()
    sharpened = daemon.post("filter", volume, bfactor=-100, lowpass=3.2, spacing=VOXEL).array
    truth = coloured_noise(volume.shape, lambda f: f / VOXEL < 1 / 3.2)
    assert inner_correlation(sharpened, truth) > 0.9


@pytest.mark.skipif(not shutil.which("relion_image_handler"), reason="RELION is not installed")
@pytest.mark.parametrize("side", [64, 90])
def test_sharpening_agrees_with_relion(daemon, tmp_path, side):
    volume = simulated_map(side)
    mrcfile.write(tmp_path / "map.mrc", volume, voxel_size=VOXEL)
    command = f"relion_image_handler --i map.mrc --o sharp.mrc --bfactor -100 --lowpass 3.2 --angpix {VOXEL}"
    subprocess.run(command.split(), cwd=tmp_path, check=True, capture_output=True)
    ours = daemon.post("filter", (tmp_path / "map.mrc").read_bytes(), bfactor=-100, lowpass=3.2, format="npy")
    assert inner_correlation(ours.array, mrcfile.read(tmp_path / "sharp.mrc")) >= 0.98


@pytest.mark.parametrize(("cycles", "edge"), [(6, 1), (7, 1), (8, 0.5), (9, 0), (15, 0)])
def test_the_lowpass_is_a_cosine_two_shells_wide(daemon, cycles, edge):
    wave = np.cos(wave_angle((32, 32, 32), (cycles, 0, 0)))
    result = daemon.post("filter", wave, bfactor=-20, lowpass=4, boundary="periodic").array
    assert np.abs(result - edge * np.exp(5 * (cycles / 32) ** 2) * wave).max() < 1e-5


def test_the_gain_stops_growing_at_the_nyquist_ellipsoid(daemon):
    volume = noise((16, 16, 16))
    result = daemon.post("filter", volume, bfactor=-30, boundary="periodic").array
    gain = np.exp(30 * np.minimum(radial_frequency(volume.shape), 0.5) ** 2 / 4)
    assert_near(np.fft.fftn(result), gain * np.fft.fftn(volume))


def test_next_to_no_sharpening_changes_next_to_nothing(daemon):
    volume = noise((20, 22, 24))
    assert_near(daemon.post("filter", volume, bfactor=-0.01).array, volume, 1e-3)


@pytest.mark.parametrize(
    ("operation", "parameters"),
    [
        ("monogenic", {"wavelength": 0.1}),
        ("monogenic", {"wavelength": 0.3}),
        ("monogenic", {"wavelength": 5000}),
        ("congruency", {"wavelength": 0.3}),
        ("riesz", {"wavelength": 0.3, "band": "log-gabor"}),
        ("filter", {"highpass": 0.3}),
    ],
    ids=str,
)
def test_a_band_that_the_volume_cannot_hold_is_refused(daemon, operation, parameters):
    scan = daemon.get("/v1/sample", nx=30, ny=32, nz=20, format="nii").ok().body
    daemon.post(operation, scan, **parameters).problem(400, next(iter(parameters)), "1 x 1 x 1 mm")


def test_the_limit_is_a_gain_of_a_thousandth_at_the_best_bin(daemon):
    # The corner is at r = sqrt(3) / 2, and the gain is about (r highpass)^8.
    limit = 1e-3 ** (1 / 8) / (np.sqrt(3) / 2)
    daemon.post("filter", scene((200, 8, 8)), highpass=1.01 * limit, boundary="periodic").ok()
    daemon.post("filter", scene((200, 8, 8)), highpass=0.99 * limit, boundary="periodic").problem(400)


def test_a_narrow_band_is_found_on_a_long_line(daemon):
    daemon.post("monogenic", noise((1, 1, 9000)), wavelength=7.3, bandwidth=0.99).ok()


@pytest.mark.parametrize("shape", [(1, 1, 1), (1, 1, 2), (2, 2, 2)])
@pytest.mark.parametrize("operation", ["monogenic", "congruency"])
def test_a_default_band_is_never_refused(daemon, operation, shape):
    daemon.post(operation, with_steps(noise(shape), np.diag([1e-3, 1, 500]))).ok()


def test_a_lowpass_beyond_nyquist_is_no_error(daemon):
    volume = scene((9, 10, 11))
    assert_near(daemon.post("filter", volume, lowpass=0.1).array, volume)
