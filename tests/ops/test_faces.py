"""Nothing crosses a face by default, and a gain of 1 returns the input under every boundary."""

import numpy as np
import pytest
from scipy import ndimage

from support.accuracy import assert_near
from support.jobs import BOUNDARIES
from support.nifti_scans import scan
from support.volumes import SKEWED_STEPS, noise, scene, with_steps

SHAPE = (20, 27, 34)

# The long ones reach across the volume many times.
DEFAULT_JOBS = [
    ("filter", {"lowpass": 4}),
    ("filter", {"lowpass": 70}),
    ("filter", {"highpass": 60, "order": 1}),
    ("filter", {"bfactor": 9000}),
    ("filter", {"power": -1}),
    ("riesz", {"band": "log-gabor", "wavelength": 50}),
    ("riesz", {"band": "log", "sigma": 15, "outputs": "x,yz,zz"}),
    ("monogenic", {"wavelength": 45, "outputs": "even,odd_x,odd_z,amplitude"}),
    ("congruency", {"scales": 6, "threshold": 0.1}),
]


def with_its_mirror_images(volume):
    return np.pad(volume, [(0, n) for n in volume.shape], "symmetric")


@pytest.mark.parametrize("steps", [np.diag([0.8, 1, 2.5]), SKEWED_STEPS], ids=["upright", "skewed"])
@pytest.mark.parametrize(("operation", "parameters"), DEFAULT_JOBS, ids=str)
def test_the_default_is_the_endlessly_mirrored_volume(daemon, operation, parameters, steps):
    volume = scene(SHAPE)
    result = daemon.post(operation, with_steps(volume, steps), format="npy", **parameters).array
    period = with_steps(with_its_mirror_images(volume), steps)
    endless = daemon.post(operation, period, format="npy", boundary="periodic", **parameters).array
    endless = endless[..., : SHAPE[0], : SHAPE[1], : SHAPE[2]]
    assert np.abs(result - endless).max() <= 1e-3 * np.abs(endless).max()


def test_a_blur_is_that_of_scipy_with_reflecting_faces(daemon):
    volume, sigma = scene(SHAPE), 6
    blurred = daemon.post("filter", volume, bfactor=8 * (np.pi * sigma) ** 2).array
    assert_near(blurred, ndimage.gaussian_filter(volume.astype(float), sigma, mode="reflect", truncate=8))


def test_the_first_slices_edges_do_not_show_in_the_last(daemon):
    volume = 0.01 * noise((48, 40, 40))
    volume[:6, 10:30, 10:30] += 1
    edges = daemon.post("congruency", volume).array
    assert edges[0].max() > 0.5
    assert edges[-1].max() < 0.2 and edges[-1].mean() < 0.01


@pytest.mark.parametrize("name", ["body CT", "example_ct_sm.nii.gz"])
def test_the_lungs_stay_out_of_the_pelvis(daemon, name):
    volume = scan(name).get_fdata(dtype="f4").T
    changed = volume.copy()
    changed[-3:] += 1000
    first_slices = [daemon.post("filter", voxels, lowpass=4).array[0] for voxels in (volume, changed)]
    assert np.abs(first_slices[0] - first_slices[1]).max() < 1


@pytest.mark.parametrize("operation", ["riesz", "spectrum"])
def test_what_is_defined_as_periodic_stays_so(daemon, operation):
    assert daemon.post(operation, scene(SHAPE)).ok().info["parameters"]["boundary"] == "periodic"


@pytest.mark.parametrize("parameters", [{"bfactor": 0}, {"power": 0}, {"lowpass": 1e-3}], ids=str)
@pytest.mark.parametrize("pad", [None, 3])
@pytest.mark.parametrize("boundary", BOUNDARIES)
def test_a_gain_of_1_returns_the_input(daemon, boundary, pad, parameters):
    volume = 300 * scene(SHAPE) - 1000
    assert_near(daemon.post("filter", volume, boundary=boundary, pad=pad, **parameters).array, volume)


def test_a_blur_under_the_smooth_boundary_leaves_a_ramp_as_it_is(daemon):
    ramp = np.broadcast_to(np.arange(64, dtype="f4"), (5, 6, 64))
    assert np.abs(daemon.post("filter", ramp, lowpass=8, boundary="smooth").array - ramp).max() < 0.5
