"""The automatic threshold of congruency, against the one that the noise alone calls for."""

import numpy as np
import pytest
from scipy import fft, ndimage

from support.accuracy import check
from support.environment import shared_path
from support.reference import congruency
from support.reference.noise import NOISE_ENERGY
from support.volumes import noise, scene

pytestmark = pytest.mark.unsanitized

CUBE = (48, 48, 48)
BLURS = [0, 0.5, 0.75, 1, (0, 1, 1), (1, 0, 0)]


def blurred_noise(shape, blur, seed=0):
    values = ndimage.gaussian_filter(noise(shape, seed), blur, mode="wrap")
    return values / values.std()


def found(daemon, volume, **parameters):
    return daemon.post("congruency", volume, **parameters).ok().info["parameters"]["threshold"]


def called_for(pure_noise, boundary="periodic", **geometry):
    mean, deviation = NOISE_ENERGY[sum(n > 1 for n in pure_noise.shape)]
    even = congruency(pure_noise, "even", threshold=0, boundary=boundary, **geometry)
    return even.std() * (mean + 3 * deviation)


def anatomy(shape):
    """Folded tissues that fill the volume, with a deviation of 1."""
    tissues = ndimage.gaussian_filter(np.digitize(blurred_noise(shape, 4, 7), [-0.6, 0.5]).astype("f4"), 0.8)
    return tissues / tissues.std()


def public_scan(name):
    image = pytest.importorskip("nibabel").load(shared_path("volumes") / name)
    return image.get_fdata(dtype="f4").T


@pytest.mark.parametrize("blur", BLURS, ids=str)
@pytest.mark.parametrize("shape", [CUBE, (1, 256, 256), (5, 128, 128), (128, 128, 3), (2, 160, 160)], ids=str)
def test_little_of_pure_noise_passes(daemon, shape, blur):
    assert (daemon.post("congruency", blurred_noise(shape, blur)).array > 0).mean() < 0.035


@pytest.mark.parametrize("blur", [0, 1])
@pytest.mark.parametrize(
    ("shape", "dz"),
    [
        ((1, 1, 20000), 1),
        ((1, 200, 200), 1),
        ((2, 99, 99), 1),
        ((4, 99, 99), 1),
        ((12, 64, 64), 6),
        ((6, 7, 900), 1),
    ],
    ids=str,
)
def test_lines_images_short_axes_and_thick_slices(daemon, shape, dz, blur):
    volume = blurred_noise(shape, (0, blur, blur))
    assert found(daemon, volume, dz=dz) == pytest.approx(called_for(volume, "mirror", dz=dz), rel=0.15)


@pytest.mark.parametrize("blur", [0, 1])
@pytest.mark.parametrize("deviation", [1, 2, 5])
@pytest.mark.parametrize(("dtype", "step"), [("i2", 1), ("f4", 0.37)])
def test_rounding_does_not_hide_a_blur(daemon, dtype, step, deviation, blur):
    volume = (step * np.round(deviation * blurred_noise(CUBE, blur))).astype(dtype)
    assert found(daemon, volume) == pytest.approx(called_for(volume), rel=0.25)


@pytest.mark.parametrize("blur", BLURS, ids=str)
@pytest.mark.parametrize("deviation", [0.1, 0.5])
def test_simulated_anatomy_is_not_noise(daemon, deviation, blur):
    added = deviation * blurred_noise(CUBE, blur)
    assert 0.5 < found(daemon, anatomy(CUBE) + added) / called_for(added) < 2


@pytest.mark.parametrize("blur", [0, 0.6, 1])
@pytest.mark.parametrize(
    "name",
    [
        "mni_icbm152_t1_tal_nlin_sym_09a_converted.nii.gz",
        "avg152T1_LR_nifti2.nii.gz",
        "ct_brain_atlas_1mm.nii.gz",
        "example_ct_sm.nii.gz",
    ],
)
def test_real_anatomy_is_not_noise(daemon, name, blur):
    scan = public_scan(name)
    middle = scan[tuple(slice(max(n // 2 - 32, 0), n // 2 + 32) for n in scan.shape)]
    added = 0.1 * middle.std() * blurred_noise(middle.shape, blur)
    assert 0.5 < found(daemon, middle + added) / called_for(added) < 2


@pytest.mark.parametrize("deviation", [0.1, 0.2, 0.5])
def test_a_scan_s_own_noise_counts_with_what_is_added(daemon, deviation):
    """Its own is about a quarter of its deviation: that is how high the corner of its spectrum lies."""
    scan = public_scan("anatomical.nii")
    own = fft.dctn(scan, norm="ortho")[tuple(slice(3 * n // 4, None) for n in scan.shape)].std()
    white, added = noise(scan.shape), deviation * scan.std()
    assert found(daemon, scan + added * white) == pytest.approx(
        np.hypot(own, added) * called_for(white), rel=0.3
    )


@pytest.mark.parametrize("background", [0, 0.01, 3, -2048, 1e5, -1e8, np.nan])
@pytest.mark.parametrize("round_", [False, True])
def test_a_flat_background_does_not_count(daemon, round_, background):
    volume = anatomy(CUBE) + 0.2 * noise(CUBE)
    kept = np.linalg.norm(np.indices(CUBE) - 23.5, axis=0) < 24 if round_ else True
    padded = np.pad(np.where(kept, volume, background), (9, 14), constant_values=background)
    assert found(daemon, padded) == pytest.approx(found(daemon, volume), rel=0.12)


@pytest.mark.parametrize("background", [0, 1e3, 1e6])
def test_padding_does_not_count_where_every_block_meets_it(daemon, background):
    slab = noise((10, 64, 64))
    padded = np.pad(slab, 10, constant_values=background)
    assert found(daemon, padded) == pytest.approx(called_for(noise(CUBE)), rel=0.1)


def test_a_background_that_is_smooth_or_has_rounding_errors_does_not_count(daemon):
    inside = noise(CUBE)
    ramps = np.indices((80, 80, 80)).sum(0) / 100
    for volume in (np.cos(ramps), 1e-6 * noise(ramps.shape)):
        volume[:48, :48, :48] = inside
        assert found(daemon, volume) == pytest.approx(called_for(inside), rel=0.1)


def test_the_ringing_of_a_spline_in_the_background_does_not_collapse_the_threshold(daemon):
    scan = public_scan("ascm_out_test.nii.gz")
    assert found(daemon, scan) > 0.1 * found(daemon, scan, mask=(scan > 50).astype("u1"))


def test_the_solvent_of_a_map_has_few_edges(daemon):
    """It fades out at a radius of 50, to a background that is smooth but not constant."""
    edges = daemon.post(
        "congruency", (shared_path("volumes") / "betaGal.mrc").read_bytes(), format="npy"
    ).array
    radius = np.linalg.norm(np.indices(edges.shape) - 50, axis=0)
    assert (edges[(radius > 30) & (radius < 50)] > 0.1).mean() < 0.015


def test_a_large_volume_is_sampled_throughout(daemon):
    volume = np.zeros((130, 180, 180), "f4")
    volume[-48:, -48:, -48:] = inside = noise(CUBE)
    assert found(daemon, volume) == pytest.approx(called_for(inside), rel=0.1)


def test_scattered_gaps_do_not_count(daemon):
    volume = noise(CUBE)
    assert found(daemon, np.where(noise(CUBE, 1) > 1.8, np.nan, volume)) == pytest.approx(
        called_for(volume), rel=0.15
    )


@pytest.mark.parametrize("where", [np.s_[30:], np.s_[31], np.s_[32], np.s_[30:40, 5:15, 20:30]], ids=str)
def test_a_mask_says_where_to_measure(daemon, where):
    loud = 5 * noise(CUBE)
    volume, mask = np.concatenate([loud[:24] / 5, loud[24:]]), np.zeros(CUBE, "u1")
    mask[where] = 1
    assert found(daemon, volume, mask=mask) == pytest.approx(called_for(loud), rel=0.25)


def test_the_formula_takes_every_label_of_a_mask(daemon):
    labels = np.indices(CUBE)[0] // 12
    check(daemon, "congruency", noise(CUBE) * (1 + labels), mask=(labels**2).astype("u1"))


def test_data_without_noise_keeps_its_faintest_edge(daemon):
    radius = np.linalg.norm(np.indices(CUBE) - 23.2, axis=0)
    assert found(daemon, (100 * (radius < 20) + (radius < 9)).astype("u1")) == 0


def test_each_small_image_of_a_stack_has_its_own_threshold(daemon):
    stack = np.stack([10.0**power * noise((1, 32, 32), power + 9) for power in range(-6, 6)])
    passed = (daemon.post("congruency", stack, frames="first").array > 0).mean((1, 2, 3))
    assert 0.002 < passed.mean() < 0.025
    assert passed.max() < 0.07


def test_flips_and_turns_keep_the_threshold(daemon):
    volume = scene((21, 30, 45))
    for moved in (volume[::-1, ::-1, ::-1], volume.transpose(2, 0, 1)):
        assert found(daemon, moved.copy()) == pytest.approx(found(daemon, volume), rel=1e-4)


@pytest.mark.parametrize("shape", [(20, 36, 40), (1, 50, 60), (2, 3, 70), (40, 1, 5)], ids=str)
def test_the_formula_on_blurred_and_rounded_noise(daemon, shape):
    check(
        daemon, "congruency", np.round(4 * scene(shape) + 9 * blurred_noise(shape, (0.4, 0.7, 1))), noise_k=0
    )
