"""Every operation against the float64 reference, over shapes, geometries, boundaries and parameters."""

from itertools import combinations_with_replacement

import numpy as np
import pytest

from support.accuracy import assert_right, check
from support.jobs import BOUNDARIES, EVERY_CHANNEL, IN_SPACE, ON_VOXELS, OPERATIONS, required, thorough
from support.volumes import SKEWED_STEPS, coloured_noise, noise, scene, with_steps

pytestmark = pytest.mark.unsanitized

SHAPES = [
    (16, 20, 24),
    (15, 21, 9),
    (13, 17, 19),
    (12, 11, 32),
    (2, 2, 14),
    (1, 30, 25),
    (22, 1, 18),
    (21, 16, 1),
    (1, 1, 64),
    (1, 45, 1),
    (50, 1, 1),
]
ANISOTROPIC = {"dx": 0.7, "dy": 1.1, "dz": 2.5}
MIXED = (14, 15, 20)


@pytest.mark.parametrize("shape", SHAPES, ids=str)
@pytest.mark.parametrize("operation", OPERATIONS)
def test_every_channel_on_even_odd_prime_and_flat_shapes(daemon, operation, shape):
    volume = scene(shape)
    check(daemon, operation, volume, **thorough(operation, volume), **ANISOTROPIC, units="physical")


@pytest.mark.parametrize("operation", OPERATIONS)
def test_defaults_on_a_volume_that_takes_many_threads(daemon, operation):
    volume = scene((45, 64, 72))
    check(daemon, operation, volume, **required(operation, volume))


@pytest.mark.parametrize(
    "shape", [(12, 16, 10), (9, 14, 11), (11, 13, 15), (1, 18, 20), (15, 16, 1)], ids=str
)
@pytest.mark.parametrize("operation", OPERATIONS)
def test_skewed_voxels(daemon, operation, shape):
    volume = scene(shape)
    check(daemon, operation, volume, **thorough(operation, volume), steps=SKEWED_STEPS, units="physical")


@pytest.mark.parametrize("boundary", BOUNDARIES)
def test_skewed_voxels_under_each_boundary(daemon, boundary):
    check(daemon, "riesz", scene(MIXED), steps=SKEWED_STEPS, boundary=boundary, pad=4)


@pytest.mark.parametrize(
    "leaning", [[], [(0, 1)], [(0, 2)], [(1, 2)], [(0, 1), (1, 2)], [(0, 2), (1, 2)]], ids=str
)
def test_the_endless_mirror_of_every_order_whichever_axes_lean(daemon, leaning):
    steps = np.diag([0.7, 1.1, 2.5])
    for place in leaning:
        steps[place] = 0.4
    check(daemon, "riesz", scene(MIXED), steps=steps, boundary="mirror", outputs=EVERY_CHANNEL["riesz"])
    check(daemon, "filter", scene(MIXED), steps=steps, lowpass=9)
    check(daemon, "spectrum", scene(MIXED), steps=steps, boundary="mirror")


@pytest.mark.parametrize("shape", [MIXED, (1, 23, 18), (19, 2, 1)], ids=str)
@pytest.mark.parametrize("pad", [None, 5])
@pytest.mark.parametrize("boundary", BOUNDARIES)
def test_the_spectrum_under_each_boundary(daemon, boundary, pad, shape):
    check(daemon, "spectrum", scene(shape), **ANISOTROPIC, boundary=boundary, pad=pad)


def test_axes_within_rounding_of_right_angles_count_as_right_angles(daemon):
    volume = noise(MIXED)
    steps = np.eye(3) + np.diag([8e-5, -8e-5], 1)
    assert_right(daemon.post("riesz", with_steps(volume, steps), format="npy").array, "riesz", volume)


@pytest.mark.parametrize("operation", ["normalize", "riesz", "monogenic", "congruency", "whiten", "spectrum"])
def test_index_units_ignore_the_spacing(daemon, operation):
    check(daemon, operation, scene(MIXED), units="index", **ANISOTROPIC)


@pytest.mark.parametrize("spacing", [1e-9, 1e-4, 1e6])
@pytest.mark.parametrize("operation", ["grid", "riesz", "monogenic", "congruency", "whiten", "spectrum"])
def test_spacing_in_any_unit(daemon, operation, spacing):
    volume = scene(MIXED)
    check(daemon, operation, volume, **thorough(operation, volume), spacing=spacing, units="physical")


@pytest.mark.parametrize("shape", [MIXED, (1, 23, 18), (19, 1, 12)], ids=str)
@pytest.mark.parametrize("boundary", BOUNDARIES)
@pytest.mark.parametrize("operation", IN_SPACE)
def test_boundaries(daemon, operation, boundary, shape):
    volume = scene(shape)
    check(daemon, operation, volume, **thorough(operation, volume), **ANISOTROPIC, boundary=boundary, pad=6)


@pytest.mark.parametrize("pad", [{}, {"pad": 0}, {"pad": 1}], ids=str)
@pytest.mark.parametrize("boundary", ["mirror", "zero"])
def test_padding_from_none_to_wider_than_the_volume(daemon, boundary, pad):
    check(daemon, "riesz", scene((3, 11, 13)), boundary=boundary, outputs="x,z", **pad)


@pytest.mark.parametrize("operation", ON_VOXELS)
def test_a_mean_of_1000_costs_no_accuracy(daemon, operation):
    volume = noise((18, 25, 28)) + np.float32(1000)
    check(daemon, operation, volume, **thorough(operation, volume))


@pytest.mark.parametrize("boundary", BOUNDARIES)
def test_a_mean_of_1000_under_each_boundary(daemon, boundary):
    check(daemon, "filter", noise(MIXED) + np.float32(1000), highpass=6, boundary=boundary, pad=5)


@pytest.mark.parametrize("dtype", ["f8", "i4", "i8"])
def test_wide_types_keep_detail_that_float32_would_round_away(daemon, dtype):
    check(daemon, "riesz", (50 * noise(MIXED).astype("f8") + 1e9).astype(dtype))


@pytest.mark.parametrize("order", [1, 2, 3, 4])
def test_every_riesz_component(daemon, order):
    names = ["".join(letters) for letters in combinations_with_replacement("xyz", order)]
    check(daemon, "riesz", noise((10, 12, 14)), outputs=",".join(names), **ANISOTROPIC)


PARAMETERS = [
    *(("normalize", {"by": by}) for by in ("direction", "magnitude", "amplitude", "none")),
    ("riesz", {"band": "log-gabor"}),
    ("riesz", {"band": "log-gabor", "wavelength": 5, "bandwidth": 0.7, "cutoff": 0, "outputs": "x,yz,xxz"}),
    ("riesz", {"band": "log", "sigma": 1.2, "outputs": "y,zz"}),
    ("monogenic", {"wavelength": 3.5, "bandwidth": 0.41, "cutoff": 0.3}),
    ("monogenic", {"wavelength": 20, "cutoff": 0}),
    *(("congruency", {"scales": scales}) for scales in (2, 3, 5, 12)),
    ("congruency", {"scales": 6, "wavelength": 4, "multiplier": 1.4, "bandwidth": 0.75, "cutoff": 0}),
    ("congruency", {"threshold": 0, "outputs": EVERY_CHANNEL["congruency"]}),
    ("congruency", {"threshold": 0.8, "outputs": EVERY_CHANNEL["congruency"]}),
    ("congruency", {"noise_k": 0.5}),
    *(("whiten", {"strength": strength}) for strength in (0, 0.5)),
    ("match", {"reference": noise((9, 30, 22)), "strength": 0.5}),
    ("filter", {"lowpass": 5, "order": 1}),
    ("filter", {"lowpass": 4, "order": 12}),
    ("filter", {"highpass": 5}),
    ("filter", {"highpass": 0.7}),
    *(("filter", {"bfactor": bfactor}) for bfactor in (30, -10)),
    *(("filter", {"power": power}) for power in (-2, -0.5, 0, 1, 2)),
    ("filter", {"lowpass": 3, "highpass": 9, "order": 2, "bfactor": -5, "power": 1}),
]


@pytest.mark.parametrize(("operation", "parameters"), PARAMETERS)
def test_parameters(daemon, operation, parameters):
    check(daemon, operation, scene(MIXED), **parameters, **ANISOTROPIC)


def test_the_noise_threshold_leaves_out_a_stripped_background(daemon):
    volume = scene((20, 24, 22)) + 10
    volume[:, :9] = 0
    volume[:, 15:] = -50
    check(daemon, "congruency", volume, outputs="congruency,asymmetry")


@pytest.mark.parametrize("dtype", ["?", "u1", "i2", "f4"])
@pytest.mark.parametrize("boundary", ["smooth", "mirror"])
def test_the_noise_threshold_comes_from_the_mask(daemon, boundary, dtype):
    volume = scene(MIXED)
    volume[:7] += 2 * noise(volume[:7].shape, 1)
    mask = np.zeros(MIXED, dtype)
    mask[8:, 2:9] = 3
    check(daemon, "congruency", volume, mask=mask, outputs="congruency,asymmetry", boundary=boundary, pad=3)


def test_a_soft_mask_multiplies_both_halves(daemon):
    volume = scene(MIXED)
    mask = np.clip(scene(MIXED, 5) / 6, 0, 1)
    check(daemon, "fsc", volume, reference=volume + 3 * noise(MIXED, 2), mask=mask)


def test_match_takes_a_reference_of_another_size_and_spacing(daemon):
    volume, model = scene(MIXED), coloured_noise((24, 18, 27), lambda r: 1 / (0.1 + r))
    steps, model_steps = np.diag([1.0, 1.2, 2.0]), np.diag([0.8, 0.8, 1.5])
    reply = daemon.post(
        "match", with_steps(volume, steps), reference=with_steps(model, model_steps), format="npy"
    )
    assert_right(
        reply.array, "match", volume, reference=model, steps=steps, reference_geometry={"steps": model_steps}
    )


def test_whitening_has_a_floor_under_empty_shells(daemon):
    check(daemon, "whiten", coloured_noise((24, 24, 24), lambda r: np.exp(-60 * r**2)), strength=0.5)


@pytest.mark.parametrize("operation", ON_VOXELS)
def test_each_frame_is_processed_on_its_own(daemon, operation):
    frames = np.stack([scene((8, 9, 12), seed) * scale + seed for seed, scale in enumerate([1, 300, 0.01])])
    reply = check(daemon, operation, frames, **required(operation, frames))
    assert reply.info["frames"] == 3
